"""Resizing, colours and boxes."""

import numpy as np
import pytest
from tf_harness import (
    F16,
    F32,
    F64,
    I8,
    I32,
    I64,
    U8,
    U16,
    assert_same,
    check,
    check_graph,
    const,
    expect_error,
    random,
    removed,
    run_ours,
    tf,
)

SIZES = [[11, 16], [3, 4], [1, 1], [7, 2]]
GRIDS = [{}, {"align_corners": True}, {"half_pixel_centers": True}]


def at_all_sizes(op, images, **keywords):
    resize = getattr(tf.raw_ops, op)
    check_graph(lambda x: [resize(images=x, size=size, **keywords) for size in SIZES], images)


@pytest.mark.parametrize("op", ["ResizeBilinear", "ResizeNearestNeighbor", "ResizeBicubic"])
@pytest.mark.parametrize("grid", GRIDS)
def test_resize(op, grid):
    at_all_sizes(op, random(F32, [2, 7, 9, 3]), **grid)
    at_all_sizes(op, random(U8, [1, 2, 1, 12]), **grid)


@pytest.mark.parametrize("dtype", [I8, U16, I32, I64, F16, F64])
def test_resize_types(dtype):
    for op in ["ResizeBilinear", "ResizeNearestNeighbor", "ResizeBicubic", "ResizeArea"]:
        check(op, images=random(dtype, [1, 4, 5, 2]), size=I32([6, 3]))


@pytest.mark.parametrize("align_corners", [False, True])
def test_resize_area(align_corners):
    at_all_sizes("ResizeArea", random(F32, [2, 7, 9, 3]), align_corners=align_corners)


@pytest.mark.parametrize(
    "kernel", ["lanczos1", "lanczos3", "lanczos5", "gaussian", "box", "triangle", "keyscubic", "mitchellcubic"]
)
@pytest.mark.parametrize("antialias", [False, True])
def test_scale_and_translate(kernel, antialias):
    how = {"scale": [0.4, 1.7], "translation": [1.3, -2.2], "kernel_type": kernel, "antialias": antialias}
    at_all_sizes("ScaleAndTranslate", random(F32, [2, 17, 9, 3]), **how)


@pytest.mark.parametrize("method", ["bilinear", "nearest"])
@pytest.mark.parametrize(("dtype", "channels", "count"), [(F32, 3, 9), (U8, 35, 4), (F32, 2, 0)])
def test_crop_and_resize(method, dtype, channels, count):
    boxes = random(F32, [count, 4], -0.2, 1.2)
    boxes[:1] = [0, 0, 1, 1]
    for size in [[5, 8], [1, 1]]:
        check(
            "CropAndResize",
            image=random(dtype, [2, 9, 8, channels]),
            boxes=boxes,
            box_ind=random(I32, [count], 0, 1),
            crop_size=size,
            method=method,
            extrapolation_value=-3,
        )


@pytest.mark.parametrize("op", ["ExtractGlimpse", "ExtractGlimpseV2"])
@pytest.mark.parametrize("centered", [False, True])
@pytest.mark.parametrize("normalized", [False, True])
def test_glimpse(op, centered, normalized):
    offsets = random(F32, [12, 2]) * F32(1 if normalized else 8)
    how = {"centered": centered, "normalized": normalized, "uniform_noise": False, "noise": "zero"}
    check(op, input=random(F32, [12, 9, 8, 2]), size=[3, 4], offsets=offsets, **how)


@pytest.mark.parametrize("noise", ["uniform", "gaussian"])
def test_glimpse_noise_has_the_range_of_the_image(noise):
    x = random(F32, [1, 8, 8, 2], 3, 5)
    [[y]] = run_ours("ExtractGlimpseV2", input=x, size=[20, 20], offsets=[[9.0, 9.0]], noise=noise, uniform_noise=False)
    assert x.min() <= y.min() < 3.5
    assert 4.5 < y.max() <= x.max()


@pytest.mark.parametrize("interpolation", ["NEAREST", "BILINEAR"])
@pytest.mark.parametrize("fill_mode", ["CONSTANT", "REFLECT", "WRAP", "NEAREST"])
def test_projective_transform(interpolation, fill_mode):
    transforms = random(F32, [3, 8]) * F32([2, 2, 9, 2, 2, 9, 0.02, 0.02])
    how = {"output_shape": [9, 11], "interpolation": interpolation, "fill_mode": fill_mode}
    check("ImageProjectiveTransformV3", images=random(F32, [3, 6, 7, 2]), transforms=transforms, fill_value=2.5, **how)
    check("ImageProjectiveTransformV2", images=random(U8, [2, 6, 7, 3]), transforms=transforms[:1], steps=1, **how)


def test_colours():
    x = random(F32, [2, 20, 15, 3], 0, 1)
    x[0, 0, :3] = [[0, 0, 0], [0.5, 0.5, 0.5], [1, 1, 0]]
    for op in ["RGBToHSV", "HSVToRGB"]:
        check(op, images=x)
        check(op, images=F64(x[0, 0, 5]))
    for amount in [-0.7, 0.3, 1.0]:
        check("AdjustHue", images=x * 255, delta=amount)
        check("AdjustSaturation", images=x, scale=amount + 1)
        check("AdjustContrastv2", images=x, contrast_factor=amount)
    check("AdjustContrastv2", images=x[0], contrast_factor=F32(2))


def test_the_first_contrast_op():
    x = random(U8, [2, 4, 5, 3])
    mean = x.mean((1, 2), keepdims=True)
    [ours] = run_ours(removed("AdjustContrast"), images=x, contrast_factor=2.0, min_value=10.0, max_value=200.0)
    assert_same(ours, [F32(np.clip((x - mean) * 2 + mean, 10, 200))])


@pytest.mark.parametrize("channels", [1, 3, 4])
def test_draw_boxes(channels):
    images, boxes = random(F32, [2, 30, 20, channels]), np.sort(random(F32, [2, 13, 2, 2], -0.3, 1.3), 2)
    boxes = boxes.reshape(2, 13, 4)
    check("DrawBoundingBoxes", images=images, boxes=boxes)
    check("DrawBoundingBoxesV2", images=images, boxes=boxes, colors=random(F32, [3, 4]))


def some_boxes(*shape):
    corners = random(F32, [*shape, 2], -0.1, 0.8)
    return np.concatenate([corners, corners + random(F32, [*shape, 2], -0.1, 0.5)], -1)


@pytest.mark.parametrize(("count", "most"), [(200, 30), (40, 100), (0, 5), (5, 0)])
def test_suppression(count, most):
    given = {"boxes": some_boxes(count), "scores": random(F32, [count]).round(1), "max_output_size": I32(most)}
    limits = {"iou_threshold": 0.3, "score_threshold": -0.5}
    check("NonMaxSuppression", **given, iou_threshold=0.2)
    check("NonMaxSuppressionV2", **given, iou_threshold=0.0)
    check("NonMaxSuppressionV3", **given, **limits)
    for pad in [False, True]:
        check("NonMaxSuppressionV4", **given, **limits, pad_to_max_output_size=pad)
        for sigma in [0.0, 0.3]:
            check("NonMaxSuppressionV5", **given, **limits, soft_nms_sigma=sigma, pad_to_max_output_size=pad)
    del given["boxes"]
    overlaps = random(F32, [count, count], 0, 1)
    check("NonMaxSuppressionWithOverlaps", **given, overlaps=overlaps, overlap_threshold=0.9, score_threshold=-0.5)


def test_an_overlap_at_the_threshold_does_not_suppress():
    boxes = const(F16([[0, 0, 1, 1], [0, 0, 1, 0.5]]))
    [chosen] = check("NonMaxSuppressionV2", boxes=boxes, scores=F16([1, 2]), max_output_size=2, iou_threshold=0.5)
    assert chosen.tolist() == [1, 0]


@pytest.mark.parametrize("sets", [1, 5])
@pytest.mark.parametrize(("per_class", "total"), [(3, 40), (50, 20), (50, 300)])
@pytest.mark.parametrize("flag", [False, True])
def test_combined_suppression(sets, per_class, total, flag):
    check(
        "CombinedNonMaxSuppression",
        boxes=some_boxes(2, 60, sets),
        scores=random(F32, [2, 60, 5]),
        max_output_size_per_class=per_class,
        max_total_size=total,
        iou_threshold=0.3,
        score_threshold=0.1,
        pad_per_class=flag,
        clip_boxes=flag,
    )


def test_places_that_are_not_numbers():
    x, wild = random(F32, [3, 4, 4, 1]), F32([[np.nan], [np.inf], [-1e30]])
    [[crops]] = run_ours("CropAndResize", image=x, boxes=wild.repeat(4, 1), box_ind=[0, 1, 2], crop_size=[2, 2])
    assert not crops.any()
    [[windows]] = run_ours(
        "ExtractGlimpse", input=x, size=[2, 2], offsets=wild.repeat(2, 1), noise="zero", uniform_noise=False
    )
    assert not windows.any()
    [[drawn]] = run_ours("DrawBoundingBoxes", images=x, boxes=wild.repeat(4, 1)[:, None])
    np.testing.assert_array_equal(drawn, x)


def test_errors():
    x, box = random(F32, [1, 4, 4, 2]), some_boxes(1)
    expect_error("cannot resize 4 x 4 to 0 x 2", "ResizeBicubic", images=x, size=I32([0, 2]))
    expect_error("a scale is 0", "ScaleAndTranslate", images=x, size=[2, 2], scale=F32([0, 1]), translation=F32([0, 0]))
    expect_error("box 0 is of image 1", "CropAndResize", image=x, boxes=box, box_ind=[1], crop_size=[2, 2])
    expect_error("expected 3 channels", "RGBToHSV", images=x)
    expect_error("expected [2, 4]", "NonMaxSuppression", boxes=box, scores=F32([1, 2]), max_output_size=1)
    expect_error("threshold is 2", "NonMaxSuppression", boxes=box, scores=F32([1]), max_output_size=1, iou_threshold=2)
