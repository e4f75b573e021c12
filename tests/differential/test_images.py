"""Pooling and resizing."""

import struct

import numpy as np
import pytest
from arrays import data, each_type, like, moves, pick
from harness import check, check_model, expect_error
from samples import F32, I8, I16, U8, random
from tflite_writer import NONE, RELU, RELU6, RELU_N1_TO_1, SAME, VALID, Model, fed, options, out


def window(padding, stride, size, activation=NONE):
    return options(
        "Pool2DOptions",
        padding=padding,
        stride_h=stride[0],
        stride_w=stride[1],
        filter_height=size[0],
        filter_width=size[1],
        fused_activation_function=activation,
    )


def any_window(padding, activation):
    return window(padding, (pick(1, 3), pick(1, 3)), (pick(1, 5), pick(1, 5)), activation)


def any_image():
    return [pick(1, 2), pick(5, 12), pick(5, 12), pick(1, 40)]


@pytest.mark.parametrize("op", ["MAX_POOL_2D", "AVERAGE_POOL_2D"])
@each_type([F32, I8, U8, I16])
@pytest.mark.parametrize("padding", [SAME, VALID])
def test_pools(op, dtype, padding):
    for activation in (NONE, RELU, RELU_N1_TO_1, RELU6):
        check(op, [data(dtype, any_image())], like(dtype), any_window(padding, activation), steps=0)


@pytest.mark.parametrize("padding", [SAME, VALID])
@pytest.mark.parametrize("activation", [NONE, RELU_N1_TO_1])
def test_l2_pool(padding, activation):
    check("L2_POOL_2D", [random(F32, any_image(), -2, 2)], out(F32), any_window(padding, activation))


@pytest.mark.parametrize("op", ["MAX_POOL_2D", "AVERAGE_POOL_2D"])
@pytest.mark.parametrize(
    ("shape", "padding", "size"),
    [([2, 7, 7, 70], VALID, 7), ([1, 3, 4, 2], SAME, 9), ([0, 4, 4, 2], SAME, 2), ([1, 2, 2, 1], VALID, 3)],
)
def test_pool_edges(op, shape, padding, size):
    check(op, [random(F32, shape)], out(F32), window(padding, (1, 1), (size, size)))


def mediapipe(padding, height, width):
    return struct.pack("<10i", padding + 1, width, height, width, height, *[0] * 5)


@pytest.mark.parametrize(("padding", "height", "width"), [(VALID, 2, 2), (SAME, 2, 2), (SAME, 3, 2), (VALID, 4, 5)])
def test_argmax_and_unpooling(padding, height, width):
    """The places themselves are no public format, so they are judged by where they put the values. Many are ties."""
    x = random(I8, [2, 3 * height, 4 * width, 21], 1, 4).astype(F32)
    pooled = [2, 3, 4, 21]
    model = Model()
    outputs = [out(F32, shape=pooled), out(F32, shape=pooled)]
    values, places = model.main.add("MaxPoolingWithArgmax2D", [x], outputs, mediapipe(padding, height, width))
    y = model.main.add("MaxUnpooling2D", [values, places], out(F32, shape=x.shape), mediapipe(VALID, height, width))
    model.main.outputs = [values, y]
    check_model(model, tolerance=0, variants=True)


@each_type([F32, I8, U8, I16])
@pytest.mark.parametrize(("corners", "centres"), [(False, False), (True, False), (False, True)])
@pytest.mark.parametrize("channels", [1, 3, 21])
def test_resize_bilinear(dtype, corners, centres, channels):
    table = options("ResizeBilinearOptions", align_corners=corners, half_pixel_centers=centres)
    for size in ([pick(1, 30), pick(1, 30)], [1, 1]):
        x = data(dtype, [2, pick(1, 12), pick(1, 12), channels])
        check("RESIZE_BILINEAR", [x, size], like(dtype), table)


@each_type([F32, I8, U8, I16])
@pytest.mark.parametrize("corners", [False, True])
@pytest.mark.parametrize("centres", [False, True])
def test_resize_nearest(dtype, corners, centres):
    table = options("ResizeNearestNeighborOptions", align_corners=corners, half_pixel_centers=centres)
    for _ in range(3):
        moves("RESIZE_NEAREST_NEIGHBOR", dtype, [data(dtype, any_image()), [pick(1, 30), pick(1, 30)]], table)


X = np.zeros([1, 4, 4, 2], F32)
BOTH = options("ResizeBilinearOptions", align_corners=True, half_pixel_centers=True)


@pytest.mark.parametrize(
    ("message", "op", "inputs", "table"),
    [
        ("stride is 0", "MAX_POOL_2D", [X], window(SAME, (0, 1), (2, 2))),
        ("kernel size is -1", "AVERAGE_POOL_2D", [X], window(SAME, (1, 1), (2, -1))),
        ("expected rank 4", "L2_POOL_2D", [X[0]], window(SAME, (1, 1), (2, 2))),
        ("its padding is 0", "MaxUnpooling2D", [X, X], b""),
        ("their places have", "MaxUnpooling2D", [X, fed(X[:, :2])], mediapipe(VALID, 2, 2)),
        ("to 0 x 2", "RESIZE_BILINEAR", [X, [0, 2]], None),
        ("cannot resize 0 x 4", "RESIZE_NEAREST_NEIGHBOR", [X[:, :0], [2, 2]], None),
        ("a height and a width", "RESIZE_BILINEAR", [X, [2]], None),
        ("both align_corners and", "RESIZE_BILINEAR", [X, [2, 2]], BOTH),
    ],
)
def test_bad_models(message, op, inputs, table):
    expect_error(message, op, inputs, out(F32), table)
