"""Quantised ops, whose ranges are tensors, and the ops that imitate them in float."""

import numpy as np
import pytest
from tf_harness import F32, I32, U8, check, check_graph, const, expect_error, fed, random, tf, unlisted

MODES = ["MIN_COMBINED", "MIN_FIRST", "SCALED"]
TYPES = [tf.quint8, tf.qint8, tf.quint16, tf.qint16]
RANGES = [(-1.3, 2.1), (0.5, 3), (-4, -1), (0, 0)]


def levels(*shape, dtype=tf.quint8, limit=None):
    stored = dtype.as_numpy_dtype
    return fed(random(np.dtype(stored)[0], shape, limit and -limit, limit), dtype)


def ends(low_name, high_name, low=-1.3, high=2.1):
    return {low_name: F32(low), high_name: F32(high)}


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("dtype", TYPES)
def test_quantize(mode, dtype):
    for low, high in RANGES:
        options = {"mode": mode, **ends("min_range", "max_range", low, high), "narrow_range": low == -4}
        check("QuantizeV2", input=random(F32, [300], -5, 5), T=dtype, **options)
        check("Dequantize", input=levels(300, dtype=dtype), **options)


@pytest.mark.parametrize("round_mode", ["HALF_AWAY_FROM_ZERO", "HALF_TO_EVEN"])
def test_ties(round_mode):
    x = np.arange(-130, 130, 0.5, F32)
    check(
        "QuantizeV2",
        input=x,
        **ends("min_range", "max_range", -128, 127),
        T=tf.qint8,
        mode="SCALED",
        round_mode=round_mode,
    )


@pytest.mark.parametrize("mode", ["MIN_COMBINED", "SCALED"])
@pytest.mark.parametrize("axis", [0, 2])
def test_ranges_along_an_axis(mode, axis):
    options = {"min_range": random(F32, [3], -2, 0), "max_range": random(F32, [3], 0.5, 2), "mode": mode, "axis": axis}
    check("QuantizeV2", input=random(F32, [3, 40, 3], -2, 2), T=tf.qint8, **options)
    check("Dequantize", input=levels(3, 40, 3, dtype=tf.qint8), shaped=True, **options)


def test_requantize():
    operands = {"input": levels(500, dtype=tf.qint32, limit=300000), **ends("input_min", "input_max", -9000, 9000)}
    check("RequantizationRange", **operands)
    check("QuantizeDownAndShrinkRange", out_type=tf.quint8, **operands)
    check(
        "Requantize", **ends("requested_output_min", "requested_output_max", -0.7, 1.1), out_type=tf.quint8, **operands
    )
    check(
        "Dequantize",
        input=levels(9, dtype=tf.qint32, limit=2**30),
        **ends("min_range", "max_range", -9, 9),
        mode="MIN_FIRST",
    )


@pytest.mark.parametrize("padding", ["SAME", "VALID"])
@pytest.mark.parametrize(("channels", "stride"), [(3, 2), (32, 1)])
def test_convolution(padding, channels, stride):
    kernel = const(random(U8, [3, 3, channels, 20]), tf.quint8)
    ranges = ends("min_input", "max_input") | {"min_filter": -0.5, "max_filter": 0.4}
    steps = 4 if channels == 32 else 0  # Winograd's method rounds, here sums of about 100000.
    check(
        "QuantizedConv2D",
        input=levels(1, 12, 12, channels),
        filter=kernel,
        **ranges,
        strides=[1, stride, stride, 1],
        padding=padding,
        steps=steps,
    )


@pytest.mark.parametrize("transpose", [False, True])
def test_matmul(transpose):
    ranges = ends("min_a", "max_a") | ends("min_b", "max_b", -2, 0.5)
    check(
        "QuantizedMatMul",
        a=levels(40, 40),
        b=levels(40, 40),
        **ranges,
        transpose_a=transpose,
        transpose_b=not transpose,
    )


def real(op):
    """Sums have more levels than their operands have precision, so they are compared as real numbers."""

    def build(**keywords):
        y, low, high = getattr(tf.raw_ops, op)(**keywords)
        return tf.cast(tf.bitcast(y, tf.int32), F32) * high, low, high

    return build


def test_arithmetic():
    operands = {"x": levels(70, 5), "y": levels(5), **ends("min_x", "max_x"), **ends("min_y", "max_y", -3, 0.5)}
    check("QuantizedMul", **operands)
    check_graph(real("QuantizedAdd"), tolerance=1e-3, **operands)
    ranges = ends("min_input", "max_input") | ends("min_bias", "max_bias", -3, 0.5)
    check("QuantizedBiasAdd", input=levels(70, 5), bias=levels(5), **ranges, out_type=tf.qint32, steps=512)


@pytest.mark.parametrize("op", ["QuantizedRelu", "QuantizedRelu6"])
def test_activations(op):
    for low, high in [(-3, 9), (1, 2), (-2, -1)]:
        check(op, features=levels(300), **ends("min_features", "max_features", low, high))


def test_images():
    x, window = levels(2, 7, 6, 3), {"ksize": [1, 3, 2, 1], "strides": [1, 2, 1, 1], "padding": "SAME"}
    for op in ("QuantizedMaxPool", "QuantizedAvgPool"):
        check(op, input=x, **ends("min_input", "max_input"), **window)
    check("QuantizedReshape", tensor=x, shape=[-1, 3], **ends("input_min", "input_max"))
    check("QuantizedResizeBilinear", images=x, size=[14, 12], **ends("min", "max"), steps=1)
    ranges = {"input_mins": [F32(-1), F32(-2)], "input_maxes": [F32(1), F32(1.3)]}
    check("QuantizedConcat", concat_dim=1, values=[levels(2, 200), levels(2, 3)], **ranges)


def test_normalization():
    x = levels(2, 5, 4, 3)
    check("QuantizedInstanceNorm", x=x, **ends("x_min", "x_max"), steps=1)
    check(
        "QuantizedInstanceNorm",
        x=x,
        **ends("x_min", "x_max"),
        output_range_given=True,
        given_y_min=-1,
        given_y_max=1.5,
        steps=1,
    )
    operands = {"t": x, **ends("t_min", "t_max")}
    for name in ("m", "v", "beta", "gamma"):
        operands |= {name: levels(3), **ends(f"{name}_min", f"{name}_max", 0.5, 2)}
    options = {"out_type": tf.qint32, "variance_epsilon": 0.01, "scale_after_normalization": True}
    check_graph(real("QuantizedBatchNormWithGlobalNormalization"), tolerance=2e-3, **operands, **options)


@pytest.mark.parametrize("options", [{}, {"num_bits": 4, "narrow_range": True}])
def test_fake_quant(options):
    x = random(F32, [50, 3], -5, 5)
    for low, high in RANGES:
        check("FakeQuantWithMinMaxVars", inputs=x, **ends("min", "max", low, high), **options)
    check("FakeQuantWithMinMaxArgs", inputs=x, min=-1.3, max=2.1, **options)
    check(
        "FakeQuantWithMinMaxVarsPerChannel",
        inputs=x,
        min=random(F32, [3], -2, 0),
        max=random(F32, [3], 1, 2),
        **options,
    )


@pytest.mark.parametrize("range_given", [False, True])
@pytest.mark.parametrize("signed", [False, True])
def test_quantize_and_dequantize(range_given, signed):
    operands = {"input": random(F32, [3, 50], -3 * signed, 2), "range_given": range_given, "signed_input": signed}
    check("QuantizeAndDequantizeV4", **ends("input_min", "input_max"), round_mode="HALF_UP", **operands)
    check_graph(unlisted("QuantizeAndDequantize"), input_min=-1.3, input_max=2.1, **operands)
    check("QuantizeAndDequantizeV3", **ends("input_min", "input_max", -3, 1), num_bits=I32(5), **operands)
    lists = {"input_min": random(F32, [3], -2, 0), "input_max": random(F32, [3], 1, 2), "axis": 0}
    check("QuantizeAndDequantizeV3", narrow_range=True, num_bits=6, **lists, **operands)
    check("QuantizeAndDequantizeV2", **ends("input_min", "input_max"), narrow_range=True, **operands)


def test_errors():
    x = random(F32, [2, 3])
    expect_error("expected it to rise", "QuantizeV2", input=x, **ends("min_range", "max_range", 1, 0), T=tf.quint8)
    expect_error(
        "an end of its range", "FakeQuantWithMinMaxVarsPerChannel", inputs=x, min=x[:, 0].copy(), max=x[:, 0].copy()
    )
