import numpy as np
import pytest
from caffe_harness import check, layer
from samples import F32, random

SHAPE = [2, 5, 4, 3]


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


@pytest.mark.parametrize(
    ("kind", "settings", "definition"),
    [
        ("AbsVal", "", None),
        ("BNLL", "", None),
        ("Sigmoid", "sigmoid_param { engine: CAFFE }", None),
        ("TanH", "", None),
        ("ReLU", "", None),
        ("ReLU", "relu_param { negative_slope: 0.1 }", None),
        ("ReLU", "relu_param { negative_slope: -2 }", None),
        ("ReLU", "relu_param { negative_slope: 3 }", None),
        ("PReLU", "", None),
        ("PReLU", "prelu_param { channel_shared: true }", lambda x, a: np.where(x > 0, x, a * x)),
        ("ELU", "", None),
        ("ELU", "elu_param { alpha: 0.3 }", lambda x: np.where(x > 0, x, 0.3 * np.expm1(x))),
        ("Dropout", "dropout_param { dropout_ratio: 0.3 }", None),
        ("Threshold", "threshold_param { threshold: 0.5 }", lambda x: x > 0.5),
        ("Exp", "", None),
        ("Exp", "exp_param { base: 2 scale: 0.5 shift: 1 }", None),
        ("Log", "log_param { shift: 9 }", lambda x: np.log(x + 9)),
        ("Log", "log_param { base: 10 scale: 0.5 shift: 5 }", lambda x: np.log10(0.5 * x + 5)),
        *[("Power", f"power_param {{ power: {p} scale: 0.5 shift: 5 }}", None) for p in (1, 2, 3, -1, 0.5, -0.75, 1.7)],
        ("Power", "power_param { power: 0 }", np.ones_like),
    ],
)
def test_activation(kind, settings, definition):
    check(layer(kind, settings), definition, x=random(F32, SHAPE, -8, 8))


@pytest.mark.parametrize(
    ("kind", "settings", "definition"),
    [
        ("ReLU6", "", lambda x: x.clip(0, 6)),
        ("Clip", "clip_param { min: -1 max: 2.5 }", lambda x: x.clip(-1, 2.5)),
        ("Swish", "", lambda x: x * sigmoid(x)),
        ("Swish", "swish_param { beta: 0.5 }", lambda x: x * sigmoid(x / 2)),
        ("Dropout", "dropout_param { dropout_ratio: 0.25 scale_train: false }", lambda x: 0.75 * x),
    ],
)
def test_activation_after_1_0(kind, settings, definition):
    check(layer(kind, settings), definition, in_caffe=False, x=random(F32, SHAPE, -8, 8))


@pytest.mark.parametrize("settings", ["", "operation: PROD", "operation: MAX", "coeff: [2, -1, 0.5]"])
def test_eltwise(settings):
    inputs = {name: random(F32, SHAPE) for name in "abc"}
    check(layer("Eltwise", f"eltwise_param {{ {settings} }}", "a b c"), **inputs)


def along(operand, axis):
    return operand.reshape(operand.shape + (1,) * (4 - axis % 4 - operand.ndim))


@pytest.mark.parametrize(("axis", "count"), [(1, 1), (0, 2), (1, -1), (2, 2), (1, 2), (-1, 1), (0, 0), (0, 4)])
def test_scale_and_bias(axis, count):
    x, settings = random(F32, SHAPE), f"axis: {axis} num_axes: {count}"
    scale = f"scale_param {{ {settings} bias_term: true }}"
    check(layer("Scale", scale), lambda x, a, b: x * along(a, axis) + along(b, axis), x=x)
    check(layer("Bias", f"bias_param {{ {settings} }}"), lambda x, b: x + along(b, axis), x=x)
    operand = random(F32, SHAPE[axis:][: count % 100])
    check(layer("Scale", scale, "x a"), lambda x, a, b: x * along(a, axis) + along(b, axis), x=x, a=operand)
    check(layer("Bias", f"bias_param {{ {settings} }}", "x b"), lambda x, b: x + along(b, axis), x=x, b=operand)


@pytest.mark.parametrize("factors", [[2, 5], [2, 5, 1, 1]])
def test_axpy(factors):
    inputs = {"a": random(F32, factors), "x": random(F32, SHAPE), "b": random(F32, SHAPE)}
    check(layer("Axpy", "", "a x b"), lambda a, x, b: a.reshape(2, 5, 1, 1) * x + b, in_caffe=False, **inputs)


@pytest.mark.parametrize("shape", [SHAPE, [6, 4], [3, 4, 5]])
def test_batch_norm(shape):
    def stored(x, mean, variance, count):
        return ((x.swapaxes(1, -1) - mean / count) / np.sqrt(variance / count + 0.01)).swapaxes(1, -1)

    def of_batch(x, *_):
        axes = (0, *range(2, x.ndim))
        return (x - x.mean(axes, keepdims=True)) / np.sqrt(x.var(axes, keepdims=True) + 1e-5)

    check(layer("BatchNorm", "batch_norm_param { eps: 0.01 }"), stored, x=random(F32, shape))
    check(layer("BatchNorm", "batch_norm_param { use_global_stats: false }"), of_batch, x=random(F32, shape))


def test_a_convolution_with_batch_norm_and_scale_in_place():
    layers = layer("Convolution", "convolution_param { num_output: 7 kernel_size: 3 bias_term: false }", name="conv")
    for kind, settings in [("BatchNorm", ""), ("Scale", "scale_param { bias_term: true }"), ("ReLU", "")]:
        layers += layer(kind, settings, "y", name=kind)
    check(layers + layer("Power", "", "y", "z"), outputs="z", x=random(F32, [2, 3, 8, 7]))


@pytest.mark.parametrize("across", [False, True])
@pytest.mark.parametrize("scaled", [False, True])
def test_mvn(across, scaled):
    def definition(x):
        axes = (1, 2, 3) if across else (2, 3)
        return (x - x.mean(axes, keepdims=True)) / (x.std(axes, keepdims=True) + 0.1 if scaled else 1)

    settings = f"mvn_param {{ across_channels: {across} normalize_variance: {scaled} eps: 0.1 }}".lower()
    check(layer("MVN", settings), definition, x=random(F32, SHAPE))


def test_normalize():
    settings = "norm_param { across_spatial: false channel_shared: false eps: 0.1 }"
    check(layer("Normalize", settings), in_caffe=False, x=random(F32, SHAPE))


def test_normalize_by_default():
    def definition(x, scale):
        return scale * x / np.sqrt((x * x).sum((1, 2, 3), keepdims=True))

    check(layer("Normalize"), definition, in_caffe=False, x=random(F32, SHAPE))


@pytest.mark.parametrize(("shape", "axis"), [(SHAPE, 1), (SHAPE, 0), (SHAPE, 2), (SHAPE, -1), ([3, 9], 1)])
def test_softmax(shape, axis):
    check(layer("Softmax", f"softmax_param {{ axis: {axis} }}"), x=random(F32, shape, -5, 5))
