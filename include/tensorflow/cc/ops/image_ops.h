// Ops on pictures and boxes. op_wrapper.h explains the rows.
#ifndef TENSORFLOW_CC_OPS_IMAGE_OPS_H_
#define TENSORFLOW_CC_OPS_IMAGE_OPS_H_

#include "tensorflow/cc/ops/const_op.h"

namespace tensorflow {
namespace ops {

// clang-format off
TL_OP(AdjustContrast, AdjustContrastv2, (Input, images)(Input, contrast_factor), output, )
TL_OP(AdjustHue, , (Input, images)(Input, delta), output, )
TL_OP(AdjustSaturation, , (Input, images)(Input, scale), output, )
TL_MULTI_OP(CombinedNonMaxSuppression, , (Input, boxes)(Input, scores)(Input, max_output_size_per_class)
      (Input, max_total_size)(Input, iou_threshold)(Input, score_threshold), (Output, nmsed_boxes)(Output, nmsed_scores)
      (Output, nmsed_classes)(Output, valid_detections), (PadPerClass, Bool)(ClipBoxes, Bool))
TL_OP(CropAndResize, , (Input, image)(Input, boxes)(Input, box_ind)(Input, crop_size), crops, (Method, String)
      (ExtrapolationValue, Float))
TL_OP(DecodeAndCropJpeg, , (Input, contents)(Input, crop_window), image, (Channels, Int)(Ratio, Int)
      (FancyUpscaling, Bool)(TryRecoverTruncated, Bool)(AcceptableFraction, Float)(DctMethod, String))
TL_OP(DecodeBmp, , (Input, contents), image, (Channels, Int))
TL_OP(DecodeGif, , (Input, contents), image, )
TL_OP(DecodeImage, , (Input, contents), image, (Channels, Int)(Dtype, Type)(ExpandAnimations, Bool))
TL_OP(DecodeJpeg, , (Input, contents), image, (Channels, Int)(Ratio, Int)(FancyUpscaling, Bool)
      (TryRecoverTruncated, Bool)(AcceptableFraction, Float)(DctMethod, String))
TL_OP(DecodePng, , (Input, contents), image, (Channels, Int)(Dtype, Type))
TL_OP(DrawBoundingBoxes, , (Input, images)(Input, boxes), output, )
TL_OP(DrawBoundingBoxesV2, , (Input, images)(Input, boxes)(Input, colors), output, )
TL_OP(EncodeJpeg, , (Input, image), contents, (Format, String)(Quality, Int)(Progressive, Bool)(OptimizeSize, Bool)
      (ChromaDownsampling, Bool)(DensityUnit, String)(XDensity, Int)(YDensity, Int)(XmpMetadata, String))
TL_OP(EncodePng, , (Input, image), contents, (Compression, Int))
TL_OP(ExtractJpegShape, , (Input, contents), image_shape, (OutputType, Type))
TL_OP(HSVToRGB, , (Input, images), output, )
TL_OP(NonMaxSuppression, , (Input, boxes)(Input, scores)(Input, max_output_size), selected_indices,
      (IouThreshold, Float))
TL_OP(NonMaxSuppressionV2, , (Input, boxes)(Input, scores)(Input, max_output_size)(Input, iou_threshold),
      selected_indices, )
TL_OP(NonMaxSuppressionV3, , (Input, boxes)(Input, scores)(Input, max_output_size)(Input, iou_threshold)
      (Input, score_threshold), selected_indices, )
TL_MULTI_OP(NonMaxSuppressionV4, , (Input, boxes)(Input, scores)(Input, max_output_size)(Input, iou_threshold)
      (Input, score_threshold), (Output, selected_indices)(Output, valid_outputs), (PadToMaxOutputSize, Bool))
TL_MULTI_OP(NonMaxSuppressionV5, , (Input, boxes)(Input, scores)(Input, max_output_size)(Input, iou_threshold)
      (Input, score_threshold)(Input, soft_nms_sigma), (Output, selected_indices)(Output, selected_scores)
      (Output, valid_outputs), (PadToMaxOutputSize, Bool))
TL_OP(NonMaxSuppressionWithOverlaps, , (Input, overlaps)(Input, scores)(Input, max_output_size)
      (Input, overlap_threshold)(Input, score_threshold), selected_indices, )
TL_OP(RGBToHSV, , (Input, images), output, )
TL_OP(ResizeArea, , (Input, images)(Input, size), resized_images, (AlignCorners, Bool))
TL_OP(ResizeBicubic, , (Input, images)(Input, size), resized_images, (AlignCorners, Bool)(HalfPixelCenters, Bool))
TL_OP(ResizeBilinear, , (Input, images)(Input, size), resized_images, (AlignCorners, Bool)(HalfPixelCenters, Bool))
TL_OP(ResizeNearestNeighbor, , (Input, images)(Input, size), resized_images, (AlignCorners, Bool)
      (HalfPixelCenters, Bool))
// clang-format on

}  // namespace ops
}  // namespace tensorflow

#endif
