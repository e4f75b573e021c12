"""Elementwise ops."""

import numpy as np
import pytest
from tf_harness import (
    BOOL,
    F16,
    F32,
    F64,
    I8,
    I16,
    I32,
    I64,
    U8,
    U16,
    U32,
    U64,
    check,
    check_graph,
    const,
    expect_error,
    random,
    tf,
)

C64, C128 = np.complex64, np.complex128
SPECIAL = np.array([0, -0.0, 1, -1, 0.5, -2.5, 1e-20, 30, -30, np.inf, -np.inf, np.nan], F32)


def between(low, high, shape=(3, 7), dtype=F32):
    return random(dtype, shape, low, high)


def complexes(shape=(3, 7), dtype=C64):
    return random(dtype, shape, -2, 2)


def check_all(op, *cases, **options):
    """Each case is the op's inputs. They share a graph, which is quicker than a graph for each."""
    function = getattr(tf.raw_ops, op).__wrapped__
    return check_graph(lambda *placed: [function(*inputs) for inputs in placed], *cases, **options)


ANYWHERE = "Abs Neg Sign Square Ceil Floor Round Rint Exp Expm1 Erf Erfc Sigmoid Tanh Sin Cos Atan Sinh Cosh Asinh"
ACTIVATIONS = "Relu Relu6 LeakyRelu Elu Selu Softplus Softsign"
POSITIVE = "Sqrt Rsqrt Log Log1p Inv Reciprocal"
TESTS = "IsNan IsInf IsFinite"


@pytest.mark.parametrize("op", f"{ANYWHERE} {ACTIVATIONS} {POSITIVE} {TESTS}".split())
def test_function(op):
    low = 0.1 if op in POSITIVE.split() else -7
    check_all(op, [between(low, 7)], [between(low, 7, dtype=F64)], [between(0, 1, [0, 2])], *[[x] for x in SPECIAL])
    if op != "Rint":
        check_all(op, [between(low, 3, dtype=F16)], tolerance=2e-3)


@pytest.mark.parametrize(
    ("ops", "low", "high"),
    [
        ("Tan Asin Acos Atanh Erfinv", -0.99, 0.99),
        ("Erfinv Log1p Expm1 Erf", -1e-12, 1e-12),
        ("Ndtri", 0.01, 0.99),
        ("Acosh Lgamma Digamma", 1, 9),
        ("Lgamma Digamma BesselI0 BesselI0e BesselI1 BesselI1e", -3.9, -3.1),
    ],
)
def test_special_function(ops, low, high):
    for op in ops.split():
        x = between(low, high, dtype=F64)
        if op == "Erfinv" and high < 1e-9:  # TensorFlow loses the digits of so small an argument.
            np.testing.assert_allclose(check_all(op, [x], tolerance=1e-2)[0], x * np.sqrt(np.pi) / 2, rtol=1e-12)
        else:
            check_all(op, [x], [x.astype(F32)])


def test_special_functions_of_several():
    for op in ["Igamma", "Igammac", "Zeta"]:
        check_all(op, [between(1.1, 5, dtype=F64), between(0.1, 5, [7], F64)])
    check("Zeta", x=np.array([1e10, 1e10 + 1], F64), q=np.array(-1, F64))
    check("Polygamma", a=np.array([0, 1, 2, 3], F64), x=between(0.5, 4, [4], F64))
    check("Betainc", a=between(0.5, 4), b=between(0.5, 4), x=between(0, 1))
    check_all("NextAfter", *[[between(-1, 1, dtype=t), between(-1, 1, dtype=t)] for t in (F32, F64)], tolerance=0)


def test_integer_functions():
    for op in ["Abs", "Neg", "Sign", "Square", "Relu", "Relu6", "Round"]:
        check_all(op, [random(I32, [9])], [random(I64, [9])])
    for op in ["Invert", "PopulationCount"]:
        check_all(op, *[[random(t, [9])] for t in (I8, U8, I16, U16, I32, U32, I64, U64)])
    check("LogicalNot", x=random(BOOL, [5]))


ARITHMETIC = """Add AddV2 Sub Mul Div RealDiv FloorDiv TruncateDiv
    FloorMod Mod TruncateMod Maximum Minimum SquaredDifference"""
COMPARISONS = "Equal NotEqual Less LessEqual Greater GreaterEqual"


@pytest.mark.parametrize("op", f"{ARITHMETIC} {COMPARISONS}".split())
def test_binary(op):
    divisors = np.array([-3, -2, -1, 1, 2, 3, 7])
    types = [F32, F64] if op == "RealDiv" else [F32, F64, I32, I64]
    check_all(op, *[[between(-9, 9, [4, 1], t), divisors.astype(t)] for t in types])


@pytest.mark.parametrize("op", f"Maximum Minimum DivNoNan MulNoNan Xdivy Xlogy Xlog1py Atan2 Pow {COMPARISONS}".split())
def test_binary_on_special_values(op):
    finite = op in ["DivNoNan", "Xdivy"]  # TensorFlow's vector and scalar code disagree about the others.
    x = SPECIAL[np.isfinite(SPECIAL)] if finite else SPECIAL
    check_all(op, [x[:, None], x], [x, const(F32(0.5))], [const(F32(0.5)), x])


def test_other_binaries():
    check("FloorDiv", x=np.array([1, 6], F32), y=np.array([0.1, 0.6], F32))
    check("Pow", x=between(-5, 5, dtype=I32), y=between(0, 6, dtype=I32))
    check("ApproximateEqual", x=between(0, 1), y=between(0, 1))
    check_graph(lambda x, y: tf.raw_ops.ApproximateEqual(x=x, y=y, tolerance=0.3), between(0, 1), between(0, 1))
    check("LeakyRelu", features=between(-1, 1), alpha=1.5)
    for op in ["LogicalAnd", "LogicalOr", "Equal"]:
        check(op, x=random(BOOL, [3, 1]), y=random(BOOL, [4]))
    for op in ["AddV2", "Sub", "Mul", "Equal"]:
        check_all(op, *[[random(t, [9]), random(t, [9])] for t in (U8, I16, U32, U64)])
    for op in ["BitwiseAnd", "BitwiseOr", "BitwiseXor", "LeftShift", "RightShift"]:
        check_all(op, *[[random(t, [80]), np.arange(-5, 75).astype(t)] for t in (I8, U8, U16, I32, U32, I64)])
    check("AddN", inputs=[between(0, 1) for _ in range(3)])
    check_graph(lambda *x: tf.math.accumulate_n(x, shape=[3, 7]), between(0, 1), between(0, 1))
    expect_error("divided by 0", "FloorMod", x=np.array([1], I32), y=np.array([0], I32))


def test_equality_of_any_shapes():
    for op in ["Equal", "NotEqual"]:
        check(op, x=random(F32, [2]), y=random(F32, [3]), incompatible_shape_error=False)
        check(op, x=random(I32, [2, 1]), y=random(I32, [3]), incompatible_shape_error=False)
        check(op, x=np.array([b"a", b"bc", b""], object), y=const(b"bc"))
    expect_error("broadcast", "Equal", x=random(F32, [2]), y=random(F32, [3]))


def test_clip_and_select():
    x = between(-2, 2)
    check_all(
        "ClipByValue",
        [SPECIAL, const(F32(-1)), const(F32(0.75))],
        [x, between(-1, 0), between(0, 1)],
        [between(-9, 9, dtype=I64), I64(-2), I64(3)],
    )
    check_all("Select", *[[random(BOOL, shape), x, -x] for shape in ([], [3], [3, 7])])
    check("SelectV2", condition=random(BOOL, [7]), t=random(I64, [3, 1]), e=I64(4))


def test_cast():
    types = [F16, F32, F64, I8, U8, I16, U16, I32, U32, I64, U64, BOOL, C64]
    for source in types:
        check_graph(lambda x: [tf.raw_ops.Cast(x=x, DstT=t) for t in types], between(0, 100, dtype=source))
    check_graph(lambda x: [tf.cast(x, t) for t in (I8, I32, I64, BOOL)], between(-9, 9))
    check_graph(lambda x: [tf.cast(x, t) for t in (I8, U8, U16, I32, U64)], random(I64, [9]))

    def narrowed(x, to):
        return [tf.cast(tf.raw_ops.Cast(x=x, DstT=to, Truncate=truncate), x.dtype) for truncate in [False, True]]

    for source, to in [(F32, tf.bfloat16), (F32, F16), (F64, F32)]:
        check_graph(narrowed, between(-9, 9, dtype=source), to, tolerance=0)


def test_complex_numbers():
    z = complexes()
    for op in [
        "Neg",
        "Sign",
        "Square",
        "Sqrt",
        "Rsqrt",
        "Exp",
        "Expm1",
        "Log",
        "Log1p",
        "Sin",
        "Cos",
        "Tanh",
        "Sigmoid",
        "Reciprocal",
        "Conj",
    ]:
        check_all(op, [z], [complexes(dtype=C128)])
    for op in ["AddV2", "Sub", "Mul", "RealDiv", "Pow", "DivNoNan", "Equal", "NotEqual"]:
        check_all(op, [z, np.where(z.real > 0, z, 1j).astype(C64)])
    for op in ["Real", "Imag", "Angle", "ComplexAbs"]:
        check_all(op, [z])
    check_graph(lambda z: [tf.abs(z), tf.math.angle(z)], complexes(dtype=C128))
    check("Complex", real=between(0, 1, [3, 1]), imag=between(0, 1, [4]))
    check("Complex", real=F64(1), imag=between(0, 1, [4], F64), Tout=C128)


def layer_norms(x, scale, offset, axis):
    mean, variance = tf.nn.moments(x, [axis], keepdims=True)
    yield tf.nn.batch_normalization(x, mean, variance, offset, scale, 1e-3)
    x = x + 1
    mean = tf.reduce_mean(x, axis, keepdims=True)
    centered = x - mean
    error = tf.square(tf.reduce_mean(centered, axis, keepdims=True))
    variance = tf.maximum(tf.reduce_mean(tf.square(centered), axis, keepdims=True) - error, 0.0)
    yield (x - mean) * (tf.math.rsqrt(variance + 1e-5) * scale) + offset
    x = x * 2
    mean, variance = tf.nn.moments(x, [axis], keepdims=True)
    factor = tf.math.rsqrt(variance + 0.1) * scale
    yield x * factor + (-mean * factor + offset)
    x = x * 3
    mean, variance = tf.nn.moments(x, [axis], keepdims=True)
    yield (x - mean) / tf.sqrt(variance + 1e-3) * scale
    x = x - 5
    mean, variance = tf.nn.moments(x, [axis], keepdims=True)
    yield from [(x - mean) * tf.math.rsqrt(variance + 1e-3), variance]


@pytest.mark.parametrize(("shape", "axis"), [([2, 5, 37], 2), ([300, 96], -1), ([2, 5, 5], 1), ([4, 3], 1)])
def test_layer_normalization(shape, axis):
    scale, offset = const(between(0.5, 2, shape[-1:])), const(between(-1, 1, shape[-1:]))
    check_graph(lambda *inputs: list(layer_norms(*inputs, axis)), between(-2, 4, shape), scale, offset)


def test_activations_that_are_spelt_out():
    def spellings(x):
        return [
            tf.nn.gelu(x),
            tf.nn.gelu(x, approximate=True),
            0.5 * x * (1 + tf.math.erf(x / 2**0.5)),
            x * (0.5 * (1 + tf.math.erf(x * 0.5**0.5))),
            x * tf.tanh(tf.nn.softplus(x)),
            # These are other functions.
            0.5 * x * tf.math.erfc(x * 0.5**0.5),
            0.5 * x * (1 + tf.math.erf(x)),
            0.5 * x * (1 + tf.tanh(0.7978846 * (x + 0.1 * x**3))),
            x * tf.tanh(tf.nn.softplus(-x)),
        ]

    check_graph(spellings, between(-5, 5, [100]))
