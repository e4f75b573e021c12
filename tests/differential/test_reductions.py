"""Reductions, softmax and normalisations."""

import numpy as np
import pytest
from harness import check, expect_error, quantized
from samples import BOOL, F32, F64, I8, I16, I32, I64, U8, random
from tflite_writer import const, fed, frames, options, out, type_code

ZERO = {U8: 120, I8: -9, I16: 0}
REDUCTIONS = [
    ([2, 5, 7, 19], [1, 2]),
    ([3, 4, 37], [-1]),
    ([6, 5], 0),
    ([2, 3, 4, 5], [0, 2]),
    ([2, 3, 2, 3, 2, 3], [5, 1, -1, 3]),
    ([4, 3], [0, 1]),
    ([2, 3, 300], [1]),
    ([3, 2], const(np.zeros(0, I32))),
    ([], const(np.zeros(0, I32))),
    ([0, 3], [1]),
]


def reductions():
    for i, (shape, axes) in enumerate(REDUCTIONS):
        yield shape, axes, options("ReducerOptions", keep_dims=i % 2 == 1)


@pytest.mark.parametrize("dtype", [F32, I32, I64])
@pytest.mark.parametrize("op", ["SUM", "MEAN", "REDUCE_PROD", "REDUCE_MAX", "REDUCE_MIN"])
def test_reduce(op, dtype):
    low, high = ((0.5, 1.5) if dtype == F32 else (1, 2)) if op == "REDUCE_PROD" else (-50, 90)
    for shape, axes, table in reductions():
        check(op, [random(dtype, shape, low, high), axes], out(dtype), table)


@pytest.mark.parametrize("op", ["SUM", "MEAN", "REDUCE_PROD"])
def test_reduce_an_empty_axis(op):
    check(op, [random(F32, [2, 0, 3]), [1]], out(F32), options("ReducerOptions"))


@pytest.mark.parametrize("dtype", [U8, I8, I16])
@pytest.mark.parametrize(
    ("op", "factor"), [("SUM", 9), ("MEAN", 1), ("MEAN", 0.4), ("REDUCE_MAX", 1), ("REDUCE_MIN", 1)]
)
def test_quantized_reduce(op, factor, dtype):
    for shape, axes, table in reductions():
        if isinstance(axes, list | int) or factor == 1:
            check(op, [quantized(dtype, shape, 0.02, ZERO[dtype]), axes], out(dtype, 0.02 * factor, ZERO[dtype]), table)


@pytest.mark.parametrize(("dtype", "scale"), [(I8, 1 / 100), (I16, 1 / 25000)])
def test_quantized_product(dtype, scale):
    for shape, axes in (([9, 3], [1]), ([4, 9], [0]), ([2, 9, 2], [0, 2])):
        x = quantized(dtype, shape, scale, ZERO[dtype])
        check("REDUCE_PROD", [x, axes], out(dtype, scale * 1.5, ZERO[dtype]), options("ReducerOptions"))


@pytest.mark.parametrize(("op", "dtype"), [("SUM", F32), ("ARG_MAX", I32), ("CUMSUM", F32)])
def test_axis_changes_between_runs(op, dtype):
    table = options("ArgMaxOptions", output_type=type_code(I32)) if op == "ARG_MAX" else None
    table = table or options("ReducerOptions" if op == "SUM" else "CumsumOptions")
    check(op, [random(F32, [5, 5]), frames([0, 1, 0])], out(dtype), table)


@pytest.mark.parametrize("op", ["REDUCE_ANY", "REDUCE_ALL"])
def test_logical_reduce(op):
    for shape, axes, table in reductions():
        check(op, [np.asarray(random(F32, shape) > (0.9 if op == "REDUCE_ANY" else -0.9)), axes], out(BOOL), table)


@pytest.mark.parametrize("dtype", [F32, U8, I8, I32, BOOL])
@pytest.mark.parametrize("op", ["ARG_MAX", "ARG_MIN"])
def test_arg_reduce(op, dtype):
    shapes = [([2, 9, 21], 2), ([2, 40, 17], 1), ([700], -1), ([3, 300], 0), ([0, 4], 1)]
    for i, (shape, axis) in enumerate(shapes):
        index = (I32, I64)[i % 2]
        table = options("ArgMaxOptions" if op == "ARG_MAX" else "ArgMinOptions", output_type=type_code(index))
        check(op, [random(dtype, shape), const(np.array([axis], index))], out(index), table)


@pytest.mark.parametrize("dtype", [F32, I32, I64])
@pytest.mark.parametrize("exclusive", [False, True])
@pytest.mark.parametrize("reverse", [False, True])
def test_cumsum(dtype, exclusive, reverse):
    table = options("CumsumOptions", exclusive=exclusive, reverse=reverse)
    for shape, axis in (([600], 0), ([2, 90, 7], 1), ([3, 300], -2), ([2, 0], 1)):
        check("CUMSUM", [random(dtype, shape), axis], out(dtype), table)


@pytest.mark.parametrize("dtype", [F32, I32])
def test_segment_sum(dtype):
    for shape, ids in (([5, 3], [0, 0, 1, 2, 2]), ([3], [0, 1, 1]), ([2, 2, 150], [0, 0])):
        check("SEGMENT_SUM", [random(dtype, shape), ids], out(dtype))


@pytest.mark.parametrize("dtype", [F32, I32])
@pytest.mark.parametrize("kind", ["SUM", "PROD", "MAX", "MIN"])
def test_unsorted_segments(kind, dtype):
    for shape, ids, count in (([5, 3], [3, 0, -1, 3, 1], 5), ([2, 2, 300], [[1, 0], [1, 1]], [2]), ([3], [2, 2, 0], 3)):
        [ours] = check(
            f"UNSORTED_SEGMENT_{kind}", [random(dtype, shape, -9, 9), ids, count], out(dtype), tolerance=1e-6
        )
        assert np.isfinite(ours).all()


@pytest.mark.parametrize("dtype", [F32, U8, I8, I16, I32, I64])
def test_top_k(dtype):
    for shape, k in (([900], 10), ([2, 3, 17], 17), ([4, 300], 1), ([3, 5], 0), ([2, 600], 250)):
        check("TOPK_V2", [random(dtype, shape), k], [out(dtype), out(I32)], tolerance=0)
    check("TOPK_V2", [random(dtype, [3, 40]), const(I16(4))], [out(dtype), out(I16)], tolerance=0)


@pytest.mark.parametrize("k", [1, 5, 90])
def test_top_k_puts_nan_last(k):
    x = random(F32, [3, 100])
    x[0, ::3] = x[1, :97] = x[2, -1] = float("nan")
    check("TOPK_V2", [x, k], [out(F32), out(I32)], tolerance=0)


@pytest.mark.parametrize(
    ("function", "dtype", "start"),
    [
        (1, F32, 0.5),
        (1, I32, 0),
        (1, F64, 0),
        (2, I64, 1),
        (3, I8, 90),
        (3, I16, 0),
        (4, U8, 0),
        (4, F32, -9),
        (5, BOOL, 1),
        (6, BOOL, 0),
    ],
)
def test_reduce_window(function, dtype, start):
    table = options("ReduceWindowOptions", reduce_function=function)
    for shape, *window in (([9], [3], [2], [1]), ([2, 7, 8], [1, 2, 2], [1, 2, 1], [1, 1, 3])):
        inputs = [random(dtype, shape), const(dtype(start)), *(const(np.array(part, I64)) for part in window)]
        check("REDUCE_WINDOW", inputs, out(dtype), table)


ROWS = [[1, 1001], [2, 3, 21], [40, 2], [7], [3, 1], [2, 1, 2, 3, 5], [0, 4]]


@pytest.mark.parametrize("beta", [1, 0.3, 2.5])
def test_softmax(beta):
    table = options("SoftmaxOptions", beta=beta)
    for shape in ROWS:
        check("SOFTMAX", [random(F32, shape, -9, 9)], out(F32), table)
        check("SOFTMAX", [quantized(U8, shape, 0.08, 100)], out(U8, 2**-8, 0), table)
        check("SOFTMAX", [quantized(I8, shape, 0.03, 5)], out(I8, 2**-8, -128), table)
        check("SOFTMAX", [quantized(I8, shape, 0.03, 5)], out(I16, 2**-16, -32768), table)
        check("SOFTMAX", [quantized(I16, shape, 2.3e-4)], out(I16, 2**-15), table, steps=0)


def test_log_softmax():
    for shape in ROWS:
        check("LOG_SOFTMAX", [random(F32, shape, -9, 9)], out(F32))
        check("LOG_SOFTMAX", [quantized(U8, shape, 0.08, 100)], out(U8, 1 / 16, 255))
        check("LOG_SOFTMAX", [quantized(I8, shape, 0.03, 5)], out(I8, 1 / 16, 127))


def test_l2_normalization():
    table = options("L2NormOptions")
    for shape in ([1, 300], [2, 3, 4, 21], [7], [0, 4]):
        check("L2_NORMALIZATION", [random(F32, shape)], out(F32), table)
        check("L2_NORMALIZATION", [quantized(U8, shape, 0.1, 100)], out(U8, 2**-7, 128), table)
        check("L2_NORMALIZATION", [quantized(I8, shape, 0.1, 5)], out(I8, 2**-7, 0), table)
    check("L2_NORMALIZATION", [random(F32, [2, 5], 0, 1e-8)], out(F32), table)
    check("L2_NORMALIZATION", [fed(np.full([2, 5], 5, I8), 0.1, 5)], out(I8, 2**-7, 0), table)


@pytest.mark.parametrize(
    ("radius", "bias", "alpha", "beta"), [(2, 1, 1e-2, 0.75), (0, 2, 1, 0.5), (40, 0, 1, 0.5), (5, 9, 4, 1.3)]
)
def test_local_response_normalization(radius, bias, alpha, beta):
    table = options("LocalResponseNormalizationOptions", radius=radius, bias=bias, alpha=alpha, beta=beta)
    check("LOCAL_RESPONSE_NORMALIZATION", [random(F32, [2, 3, 2, 21], -4, 4)], out(F32), table)


def test_bad_models():
    x = random(F32, [2, 3])
    for op, dtype in (("SUM", F32), ("ARG_MAX", I32), ("CUMSUM", F32)):
        expect_error("axis", op, [x, 2], out(dtype))
        expect_error("axis", op, [x, np.array(-3, I32)], out(dtype))
        expect_error("integers", op, [x, 1.0], out(dtype))
    expect_error("one number", "ARG_MIN", [x, [0, 1]], out(I32))
    expect_error("empty", "ARG_MAX", [random(F32, [2, 0]), 1], out(I32))
    expect_error("float32", "REDUCE_ANY", [x, 0], out(F32))
    for k in (-1, 4):
        expect_error(f"k is {k}", "TOPK_V2", [x, k], [out(F32), out(I32)])
    expect_error("cannot address", "TOPK_V2", [random(F32, [40000]), 1], [out(F32), out(I16)])
    expect_error("sorted", "SEGMENT_SUM", [x, [1, 0]], out(F32))
    expect_error("leading dimensions", "SEGMENT_SUM", [x, [0, 0, 0]], out(F32))
    expect_error("out of range", "UNSORTED_SEGMENT_SUM", [x, [0, 2], 2], out(F32))
    expect_error("number of segments", "UNSORTED_SEGMENT_MAX", [x, [0, 0], -1], out(F32))
    expect_error(
        "stride",
        "REDUCE_WINDOW",
        [x, 0.0, [1, 1], [1, 0], [1, 1]],
        out(F32),
        options("ReduceWindowOptions", reduce_function=1),
    )
    expect_error("scalar", "SOFTMAX", [random(F32, [])], out(F32))
    expect_error("beta", "SOFTMAX", [quantized(I8, [3], 1)], out(I8, 1), options("SoftmaxOptions", beta=-1))
    expect_error(
        "radius", "LOCAL_RESPONSE_NORMALIZATION", [x], out(F32), options("LocalResponseNormalizationOptions", radius=-1)
    )
