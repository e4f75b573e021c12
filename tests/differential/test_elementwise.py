"""Elementwise ops, comparisons and conversions."""

import numpy as np
import pytest
from harness import check, check_model, expect_error, quantized
from ml_dtypes import bfloat16
from samples import BOOL, F16, F32, F64, I8, I16, I32, I64, U8, U16, U32, random
from tflite_writer import NONE, RELU, RELU6, RELU_N1_TO_1, Model, const, fed, options, out

C64, C128 = np.complex64, np.complex128
ZERO = {U8: 120, I8: -9, I16: 0}
SCALE = {U8: 0.04, I8: 0.04, I16: 0.04 / 256}
SHAPES = [
    ([2, 3, 37], [2, 3, 37]),
    ([], []),
    ([5, 19], []),
    ([3], [2, 5, 7, 3]),
    ([3, 1, 5], [2, 1, 4, 1]),
    ([0, 3], [3]),
]
HIGH_RANK = ([2, 1, 3, 1, 2, 3], [3, 1, 4, 2, 1])
# A result that is rounded to so few bits may fall on either side.
TOLERANCE = {F16: 1e-3}


def cases(table):
    """Each op with each of its types."""
    pairs = [(op, dtype) for ops, dtypes in table.items() for op in ops.split() for dtype in dtypes]
    return pytest.mark.parametrize(("op", "dtype"), pairs, ids=lambda x: x if isinstance(x, str) else x.__name__)


def real(dtype, shape, factor=1.0):
    return quantized(dtype, shape, SCALE[dtype] * factor, ZERO[dtype])


def result(dtype, factor=1.0):
    return out(dtype, SCALE[dtype] * factor, ZERO[dtype] // 2)


def nonzero(array):
    return np.where(array == 0, array.dtype.type(3), array)


@cases(
    {
        "ABS CEIL COS ELU EXP FLOOR GELU HARD_SWISH LOG LOGISTIC NEG RELU RELU6 RELU_0_TO_1 RELU_N1_TO_1": [F32],
        "ROUND RSQRT SIGN SIN SQRT SQUARE TANH": [F32],
        "FLOOR NEG ROUND LOGISTIC TANH": [F16],
        "SIGN": [F64, I32],
        "ABS": [I16, I32],
        "NEG": [I32, I64],
        "LOGICAL_NOT": [BOOL],
    }
)
def test_unary(op, dtype):
    low = 0.01 if op in ("LOG", "SQRT", "RSQRT") else -8
    for shape in ([2, 3, 67], [], [0, 2]):
        check(op, [random(dtype, shape, low, 8)], out(dtype), tolerance=TOLERANCE.get(dtype))


@cases({"ABS CEIL EXP FLOOR LOG LOGISTIC NEG ROUND RSQRT SIGN SQRT SQUARE TANH": [F32]})
def test_unary_of_special_values(op, dtype):
    check(op, [np.array([0, np.inf, -np.inf, np.nan, 0.5, 1.5, -2.5, 200, -200], dtype)], out(dtype))


@cases(
    {
        "RELU RELU6": [U8, I8, I16],
        "RELU_0_TO_1 RELU_N1_TO_1 HARD_SWISH": [U8, I8],
        "GELU": [U8, I8, I16],
        "ABS EXP LOG": [I8, I16],
        "ELU": [I8],
    }
)
def test_quantized_unary(op, dtype):
    for factor in (1, 0.6, 7):
        check(op, [real(dtype, [3, 700])], result(dtype, factor))


@cases({"SQRT RSQRT": [I8, I16]})
def test_quantized_roots(op, dtype):
    x = fed(random(dtype, [3, 700], ZERO[dtype]), SCALE[dtype], ZERO[dtype])
    check(op, [x], result(dtype, 0.7))


@cases({"LOGISTIC TANH": [U8, I8, I16]})
@pytest.mark.parametrize("span", [1.3, 8, 16, 41])
def test_quantized_sigmoids(op, dtype, span):
    limits = np.iinfo(dtype)
    x = fed(np.arange(limits.min, limits.max + 1).astype(dtype), span / 2 ** (limits.bits - 1), ZERO[dtype])
    formats = {"LOGISTIC": {U8: (2**-8, 0), I8: (2**-8, -128)}, "TANH": {U8: (2**-7, 128), I8: (2**-7, 0)}}
    check(op, [x], out(dtype, *formats[op].get(dtype, (2**-15, 0))))


@pytest.mark.parametrize("alpha", [0.2, 0, 1.7, -0.5])
def test_leaky_relu(alpha):
    table = options("LeakyReluOptions", alpha=alpha)
    check("LEAKY_RELU", [random(F32, [5, 33])], out(F32), table)
    for dtype in (U8, I8, I16):
        check("LEAKY_RELU", [real(dtype, [5, 99])], result(dtype, 0.8), table)


def test_approximate_gelu():
    table = options("GeluOptions", approximate=True)
    check("GELU", [random(F32, [301], -6, 6)], out(F32), table)
    for dtype in (I8, I16):
        check("GELU", [real(dtype, [301])], result(dtype), table)


@cases(
    {
        "ADD": [F32, F16, I16, I32, I64],
        "SUB": [F32, I32, I64],
        "MUL": [F32, F16, I16, I32, I64, U32, C64],
        "DIV": [F32, I32],
    }
)
def test_arithmetic(op, dtype):
    activations = [NONE] if dtype == C64 else [NONE, RELU, RELU6, RELU_N1_TO_1]
    for i, (a, b) in enumerate([*SHAPES, HIGH_RANK]):
        table = options(f"{op.title()}Options", fused_activation_function=activations[i % len(activations)])
        low = 0 if dtype == U32 else -9
        inputs = [random(dtype, a, low, 9), nonzero(random(dtype, b, low, 9))]
        check(op, inputs, out(dtype), table, tolerance=TOLERANCE.get(dtype))


@cases({"ADD SUB MUL DIV": [U8, I8, I16]})
def test_quantized_arithmetic(op, dtype):
    for i, (a, b) in enumerate([*SHAPES, HIGH_RANK]):
        table = options(f"{op.title()}Options", fused_activation_function=i % 4)
        x, y = random(dtype, a), random(dtype, b)
        if op == "DIV":  # LiteRT's integer division overflows on the smallest dividends.
            x, y = (np.where(np.abs(v.astype(I32) - ZERO[dtype]) < 4, dtype(50), v) for v in (x, y))
        inputs = [fed(x, SCALE[dtype], ZERO[dtype]), fed(y, SCALE[dtype] * 0.7, ZERO[dtype])]
        check(op, inputs, result(dtype, 1.9), table)


@pytest.mark.parametrize("op", ["ADD", "SUB"])
def test_int16_with_scales_that_are_powers_of_two(op):
    inputs = [quantized(I16, [99], 2**-12), quantized(I16, [99], 2**-15)]
    check(op, inputs, out(I16, 2**-12), options(f"{op.title()}Options"))


@pytest.mark.parametrize(("dtype", "zero_point"), [(U8, 128), (I8, 0)])
def test_product_of_int16_in_8_bits(dtype, zero_point):
    inputs = [quantized(I16, [99], 2**-15), quantized(I16, [99], 2**-15)]
    check("MUL", inputs, out(dtype, 2**-7, zero_point), options("MulOptions"))


@cases(
    {
        "MAXIMUM MINIMUM": [F32, F16, I8, U8, I16, I32, I64],
        "SQUARED_DIFFERENCE": [F32, I32],
        "FLOOR_DIV": [F32, I8, I16, I32],
        "FLOOR_MOD": [F32, I8, I16, I32, I64],
        "BITWISE_XOR RIGHT_SHIFT": [I8, U8, I16, U16, I32, U32],
        "LOGICAL_AND LOGICAL_OR": [BOOL],
    }
)
def test_binary(op, dtype):
    low = 0 if dtype in (U8, U16, U32) else -40
    for a, b in SHAPES:
        second = random(dtype, b, low, 40)
        check(op, [random(dtype, a, low * 3, 120), nonzero(second) if "FLOOR" in op else second], out(dtype))


@cases({"MAXIMUM MINIMUM": [U8, I8, I16]})
def test_quantized_extremes(op, dtype):
    for a, b in SHAPES:
        check(op, [real(dtype, a), real(dtype, b)], out(dtype, SCALE[dtype], ZERO[dtype]), steps=0)


def test_quantized_squared_difference():
    for a, b in SHAPES:
        check("SQUARED_DIFFERENCE", [real(I8, a), real(I8, b, 0.6)], out(I8, 0.2, -128))


def test_pow():
    for a, b in SHAPES:
        check("POW", [random(F32, a, 0.1, 3), random(F32, b, -3, 3)], out(F32))
        check("POW", [random(I32, a, -5, 5), random(I32, b, 0, 9)], out(I32))
    for exponent in (2.0, 3.0, 0.5, -1.0, 0.0):
        check("POW", [random(F32, [40], -3, 3), exponent], out(F32))


@pytest.mark.parametrize("dtype", [F32, F64])
def test_atan2(dtype):
    check("ATAN2", [random(dtype, [3, 21]), random(dtype, [3, 21])], out(dtype))


@pytest.mark.parametrize("alpha", [[1, 1, 19], [19], [4, 5, 19], [1], [4, 1, 1]], ids=str)
def test_prelu(alpha):
    check("PRELU", [random(F32, [2, 4, 5, 19]), const(random(F32, alpha))], out(F32))
    for dtype in (U8, I8):
        check("PRELU", [real(dtype, [2, 4, 5, 19]), const(random(dtype, alpha), 0.01, ZERO[dtype])], result(dtype, 1.2))


@pytest.mark.parametrize("count", [2, 3, 7])
def test_add_n(count):
    for dtype in (F32, I32):
        check("ADD_N", [random(dtype, [3, 11]) for _ in range(count)], out(dtype))


COMPARISONS = "EQUAL NOT_EQUAL LESS LESS_EQUAL GREATER GREATER_EQUAL"


@cases({COMPARISONS: [F32, I32, I64], "EQUAL NOT_EQUAL": [BOOL], "LESS": [F16]})
def test_comparison(op, dtype):
    for a, b in SHAPES:
        check(op, [random(I32, shape, -2, 2).astype(dtype) for shape in (a, b)], out(BOOL))


@cases({COMPARISONS: [U8, I8]})
def test_quantized_comparison(op, dtype):
    for factor in (1, 0.37, 0.01):
        check(op, [real(dtype, [90, 1], factor), real(dtype, [90], factor * 0.5)], out(BOOL))


@pytest.mark.parametrize("op", ["EQUAL", "NOT_EQUAL"])
def test_string_comparison(op):
    words = np.array([b"", b"a", b"ab", b"b", b"a"], object)
    check(op, [words.reshape(5, 1), words], out(BOOL))


@pytest.mark.parametrize("dtype", [F32, BOOL, I8, U8, I16, I32, U32, I64])
def test_select(dtype):
    for condition in ([4, 3, 7], [4], []):
        check("SELECT", [random(BOOL, condition), random(dtype, [4, 3, 7]), random(dtype, [4, 3, 7])], out(dtype))
    for a, b in SHAPES:
        check("SELECT_V2", [random(BOOL, b), random(dtype, a), random(dtype, b)], out(dtype))


CAST_TYPES = [F32, F16, F64, I8, U8, I16, U16, I32, U32, I64, BOOL, C64]


@pytest.mark.parametrize("source", CAST_TYPES)
def test_cast(source):
    for target in CAST_TYPES:
        signed = np.dtype(source).kind == "i" or (np.dtype(source).kind in "fc" and np.dtype(target).kind != "u")
        x = random(source, [3, 23], -120 if signed else 0, 120)
        x[0, 0] = 0
        check("CAST", [x], out(target), variants=False, tolerance=0)


def test_cast_through_bfloat16():
    x = random(F32, [70], -300, 300)
    model = Model()
    model.main.add("CAST", [model.main.add("CAST", [x], out(bfloat16))], out(F32))
    check_model(model, tolerance=0)


def test_cast_wraps_integers_and_ignores_scales():
    check("CAST", [np.array([2**40 + 300, -129, 256], I64)], out(U8))
    check("CAST", [real(U8, [40])], out(F32))


@pytest.mark.parametrize("dtype", [U8, I8, I16])
def test_quantize_and_dequantize(dtype):
    scales = [SCALE[dtype] * factor for factor in (1, 0.5, 3)]
    for shape in ([2, 3, 41], [], [0]):
        check("QUANTIZE", [random(F32, shape, -7, 7)], result(dtype))
        check("DEQUANTIZE", [real(dtype, shape)], out(F32), tolerance=1e-7)
    for axis, shape in enumerate(([3, 5, 70], [4, 3, 5], [9, 11, 3])):
        zero_points = [ZERO[dtype], 0, ZERO[dtype] // 2]
        check("QUANTIZE", [random(F32, shape, -7, 7)], out(dtype, scales, zero_points, axis=axis, shape=shape))
        if dtype != I16:
            check("DEQUANTIZE", [const(random(dtype, shape), scales, zero_points, axis=axis)], out(F32), tolerance=1e-7)


@pytest.mark.parametrize(
    ("source", "target"),
    [
        (U8, U8),
        (U8, I8),
        (I8, U8),
        (I8, I8),
        (I8, I16),
        (U8, I16),
        (I16, I8),
        (I16, I16),
        (I16, I32),
        (I32, I8),
        (I32, I16),
    ],
)
def test_requantize(source, target):
    for factor in (1, 0.3, 2):
        x = fed(random(source, [300]), SCALE.get(source, 0.01), ZERO.get(source, 0))
        check("QUANTIZE", [x], out(target, SCALE.get(target, 1e-5) * factor, ZERO.get(target, 0)))


def test_dequantize_narrow_weights():
    check("DEQUANTIZE", [const(random(F16, [7, 33], -99, 99))], out(F32), tolerance=0)
    check("DEQUANTIZE", [const(random(I8, [7, 3], -8, 7), 0.5, type="INT4")], out(F32), tolerance=0)


@pytest.mark.parametrize(("low", "high", "bits"), [(-1, 1, 8), (0, 6, 4), (-0.3, 2.2, 16), (-3, 0, 2)])
def test_fake_quant(low, high, bits):
    check(
        "FAKE_QUANT",
        [random(F32, [200], -4, 7)],
        out(F32),
        options("FakeQuantOptions", min=low, max=high, num_bits=bits),
    )


@cases({"REAL IMAG COMPLEX_ABS": [C64, C128]})
def test_complex_parts(op, dtype):
    check(op, [random(dtype, [3, 100])], out(F32 if dtype == C64 else F64))


@pytest.mark.parametrize("dtype", [F32, F64, I32, I64])
def test_bucketize(dtype):
    table = options("BucketizeOptions", boundaries=[-3, 0, 0, 2.5, 7])
    check("BUCKETIZE", [random(dtype, [4, 30], -9, 9)], out(I32), table)


def test_bad_models():
    x, ints = random(F32, [2, 3]), random(I32, [2, 3])
    expect_error("broadcast", "ADD", [x, random(F32, [2])], out(F32))
    expect_error("expected float32", "MUL", [x, ints], out(F32))
    expect_error("1 inputs", "SUB", [x], out(F32))
    expect_error("declared int32", "TANH", [x], out(I32))
    expect_error("int32 without quantisation", "EXP", [ints], out(I32))
    expect_error("no quantisation", "ADD", [real(I8, [3]), real(I8, [3])], out(I8))
    expect_error("no quantisation", "QUANTIZE", [x], out(I8))
    expect_error("float32", "LOGICAL_AND", [x, x], out(F32))
    for op in ("DIV", "FLOOR_DIV", "FLOOR_MOD"):
        expect_error("divided by 0", op, [ints, np.zeros(3, I32)], out(I32))
    expect_error("negative power", "POW", [ints, -1], out(I32))
    expect_error("condition", "SELECT", [random(BOOL, [3]), x, x], out(F32))
    expect_error("string", "CAST", [x], out("STRING"))
    expect_error("not sorted", "BUCKETIZE", [x], out(I32), options("BucketizeOptions", boundaries=[2, 1]))
    expect_error("bits", "FAKE_QUANT", [x], out(F32), options("FakeQuantOptions", min=0, max=1, num_bits=40))
    expect_error("range", "FAKE_QUANT", [x], out(F32), options("FakeQuantOptions", num_bits=8))
