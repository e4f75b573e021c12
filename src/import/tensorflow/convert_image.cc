// Resizing, colours and boxes.
#include <limits>

#include "import/tensorflow/node_context.h"
#include "ops/colour.h"
#include "ops/reduce.h"
#include "ops/resample.h"
#include "ops/resize.h"
#include "ops/suppression.h"

namespace tl::tf {
namespace {

ValueId AsFloat(NodeContext& node, ValueId x) { return node.graph.CastTo(DType::kF32, x); }

// Computes in float32, whatever the types of the image and of the result.
void EmitOnFloats(NodeContext& node, const Op& op, std::vector<ValueId> inputs) {
  inputs[0] = AsFloat(node, inputs[0]);
  node.Return(node.graph.CastTo(node.output_type(), node.graph.Compute(op, std::move(inputs))));
}

Resize ResizeOf(NodeContext& node, Resize::Mode mode) {
  const Resize op = {mode, node.Bool("align_corners", false), node.Bool("half_pixel_centers", false)};
  Require(!op.align_corners || !op.half_pixel_centers, "it has both align_corners and half_pixel_centers");
  return op;
}

void ConvertBilinear(NodeContext& node) { EmitOnFloats(node, ResizeOf(node, Resize::Mode::kBilinear), node.inputs()); }
void ConvertNearest(NodeContext& node) { node.Emit(ResizeOf(node, Resize::Mode::kNearest)); }

void ConvertBicubic(NodeContext& node) {
  const FilteredResize op = {FilteredResize::Mode::kCubic, node.Bool("align_corners", false),
                             node.Bool("half_pixel_centers", false)};
  EmitOnFloats(node, op, node.inputs());
}

void ConvertArea(NodeContext& node) {
  EmitOnFloats(node, FilteredResize{FilteredResize::Mode::kArea, node.Bool("align_corners", false)}, node.inputs());
}

void ConvertScaleAndTranslate(NodeContext& node) {
  const int kernel = node.Choice(
      "kernel_type", {"lanczos3", "lanczos1", "lanczos5", "gaussian", "box", "triangle", "keyscubic", "mitchellcubic"});
  EmitOnFloats(node, ScaleAndShift{static_cast<ScaleAndShift::Kernel>(kernel), node.Bool("antialias", true)},
               node.inputs());
}

void ConvertCropAndResize(NodeContext& node) {
  const CropAndResize op = {.nearest = node.Choice("method", {"bilinear", "nearest"}) == 1,
                            .outside = node.Float("extrapolation_value", 0)};
  EmitOnFloats(node, op, node.inputs());
}

void ConvertGlimpse(NodeContext& node) {
  Glimpse op = {.normalized = node.Bool("normalized", true), .centered = node.Bool("centered", true)};
  op.of_middle = node.op() == "ExtractGlimpse" || (op.normalized && op.centered);
  const bool uniform = node.Bool("uniform_noise", true);
  if (node.String("noise", "uniform").empty()) {
    op.noise = uniform ? Glimpse::Noise::kUniform : Glimpse::Noise::kGaussian;
  } else {
    op.noise = static_cast<Glimpse::Noise>(node.Choice("noise", {"uniform", "gaussian", "zero"}));
  }
  node.Emit(op);
}

void ConvertProjectiveTransform(NodeContext& node) {
  Builder& graph = node.graph;
  const Project op = {
      .nearest = node.Choice("interpolation", {"NEAREST", "BILINEAR"}) == 0,
      .edge = static_cast<Project::Edge>(node.Choice("fill_mode", {"CONSTANT", "REFLECT", "WRAP", "NEAREST"}))};
  const DType dtype = node.output_type();
  const ValueId outside = node.input_count() > 3 ? graph.CastTo(dtype, node.input(3)) : graph.Scalar(dtype, 0);
  if (op.nearest) return node.Emit(op, {node.input(0), node.input(1), node.input(2), outside});
  EmitOnFloats(node, op, {node.input(0), node.input(1), node.input(2), AsFloat(node, outside)});
}

template <Recolour::Kind kKind>
void ConvertRecolour(NodeContext& node) {
  node.Emit(Recolour{kKind});
}

void ConvertContrast(NodeContext& node) {
  Builder& graph = node.graph;
  const ValueId x = AsFloat(node, node.input(0));
  const ValueId mean =
      graph.Compute(Reduce{.kind = Reduce::Kind::kMean, .keep_dims = true}, {x, graph.Integers({-3, -2})});
  ValueId y = graph.Add(graph.Mul(graph.Sub(x, mean), graph.Reshaped(node.input(1), {})), mean);
  if (node.input_count() > 2) {
    y = graph.Apply(Binary::Kind::kMaximum, graph.Apply(Binary::Kind::kMinimum, y, node.input(3)), node.input(2));
  }
  node.Return(graph.CastTo(node.output_type(), y));
}

// Each version has one more input or output than the last.
void ConvertSuppression(NodeContext& node) {
  Builder& graph = node.graph;
  std::vector<ValueId> inputs = node.inputs();
  for (int i = 0; i < node.input_count(); ++i) {
    if (i != 2) inputs[i] = AsFloat(node, inputs[i]);
  }
  if (inputs.size() == 3) inputs.push_back(graph.Scalar(DType::kF32, node.Float("iou_threshold", 0.5F)));
  if (inputs.size() == 4) inputs.push_back(graph.Scalar(DType::kF32, std::numeric_limits<float>::lowest()));
  const NonMaxSuppression op = {.soft = inputs.size() == 6,
                                .limit = NonMaxSuppression::Limit::kExceeded,
                                .padded = node.output_count() > 1 && node.Bool("pad_to_max_output_size", false),
                                .given_overlaps = node.op() == "NonMaxSuppressionWithOverlaps"};
  std::vector<DType> types = {DType::kI32, DType::kI32};
  if (op.soft) types.insert(types.begin() + 1, DType::kF32);
  std::vector<ValueId> results = graph.Emit(op, inputs, types);
  if (op.soft) results[1] = graph.CastTo(node.output_type(1), results[1]);
  results.resize(node.output_count());
  node.Return(results);
}

void ConvertCombinedSuppression(NodeContext& node) {
  node.Emit(
      SuppressInClasses{.pad_per_class = node.Bool("pad_per_class", false), .clip = node.Bool("clip_boxes", true)});
}

void ConvertDrawBoxes(NodeContext& node) { EmitOnFloats(node, DrawBoxes{}, node.inputs()); }

constexpr OpEntry kImageOps[] = {
    {"ResizeBilinear", "images: T, size: int32 -> resized_images: float", ConvertBilinear},
    {"ResizeNearestNeighbor", "images: T, size: int32 -> resized_images: T", ConvertNearest},
    {"ResizeBicubic", "images: T, size: int32 -> resized_images: float", ConvertBicubic},
    {"ResizeArea", "images: T, size: int32 -> resized_images: float", ConvertArea},
    {"ScaleAndTranslate", "images: T, size: int32, scale: float, translation: float -> resized_images: float",
     ConvertScaleAndTranslate},
    {"CropAndResize", "image: T, boxes: float, box_ind: int32, crop_size: int32 -> crops: float", ConvertCropAndResize},
    {"ExtractGlimpse ExtractGlimpseV2", "input: float, size: int32, offsets: float -> glimpse: float", ConvertGlimpse},
    {"ImageProjectiveTransformV2", "images: dtype, transforms: float, output_shape: int32 -> transformed_images: dtype",
     ConvertProjectiveTransform},
    {"ImageProjectiveTransformV3",
     "images: dtype, transforms: float, output_shape: int32, fill_value: float -> transformed_images: dtype",
     ConvertProjectiveTransform},

    {"RGBToHSV", "images: T=float -> output: T=float", ConvertRecolour<Recolour::Kind::kRgbToHsv>},
    {"HSVToRGB", "images: T=float -> output: T=float", ConvertRecolour<Recolour::Kind::kHsvToRgb>},
    {"AdjustHue", "images: T=float, delta: float -> output: T=float", ConvertRecolour<Recolour::Kind::kShiftHue>},
    {"AdjustSaturation", "images: T=float, scale: float -> output: T=float",
     ConvertRecolour<Recolour::Kind::kScaleSaturation>},
    {"AdjustContrast", "images: T, contrast_factor: float, min_value: float, max_value: float -> output: float",
     ConvertContrast},
    {"AdjustContrastv2", "images: T=float, contrast_factor: float -> output: T=float", ConvertContrast},
    {"DrawBoundingBoxes", "images: T=float, boxes: float -> output: T=float", ConvertDrawBoxes},
    {"DrawBoundingBoxesV2", "images: T=float, boxes: float, colors: float -> output: T=float", ConvertDrawBoxes},

    {"NonMaxSuppression", "boxes: float, scores: float, max_output_size: int32 -> selected_indices: int32",
     ConvertSuppression},
    {"NonMaxSuppressionV2",
     "boxes: T=float, scores: T=float, max_output_size: int32, iou_threshold: T_threshold=float -> selected_indices: "
     "int32",
     ConvertSuppression},
    {"NonMaxSuppressionV3",
     "boxes: T=float, scores: T=float, max_output_size: int32, iou_threshold: T_threshold=float, score_threshold: "
     "T_threshold=float -> selected_indices: int32",
     ConvertSuppression},
    {"NonMaxSuppressionV4",
     "boxes: T=float, scores: T=float, max_output_size: int32, iou_threshold: T_threshold=float, score_threshold: "
     "T_threshold=float -> selected_indices: int32, valid_outputs: int32",
     ConvertSuppression},
    {"NonMaxSuppressionV5",
     "boxes: T=float, scores: T=float, max_output_size: int32, iou_threshold: T=float, score_threshold: T=float, "
     "soft_nms_sigma: T=float -> selected_indices: int32, selected_scores: T=float, valid_outputs: int32",
     ConvertSuppression},
    {"NonMaxSuppressionWithOverlaps",
     "overlaps: float, scores: float, max_output_size: int32, overlap_threshold: float, score_threshold: float -> "
     "selected_indices: int32",
     ConvertSuppression},
    {"CombinedNonMaxSuppression",
     "boxes: float, scores: float, max_output_size_per_class: int32, max_total_size: int32, iou_threshold: float, "
     "score_threshold: float -> nmsed_boxes: float, nmsed_scores: float, nmsed_classes: float, valid_detections: int32",
     ConvertCombinedSuppression},
};

}  // namespace

std::span<const OpEntry> ImageOps() { return kImageOps; }

}  // namespace tl::tf
