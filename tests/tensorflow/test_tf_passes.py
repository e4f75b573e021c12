"""Graphs that no converter has optimised give TensorFlow's results, in the steps that a converter would leave."""

import numpy as np
import pytest
import tensorling_ctypes as tl
from tf_harness import F32, Case, assert_same, check_graph, random, tf


def steps_of(build, shape=(2, 9, 10, 4), shaped=False):
    """Checks the results, and gives the ops of the steps in their order."""
    case = Case(build, [random(F32, shape, -4, 4)], {}, shaped)
    session = tl.Session(tl.Model(case.graph.as_graph_def().SerializeToString()), device="cpu")
    session.select_tensors(list(case.feeds), case.fetches)
    session.profile()
    assert_same(session.run(list(case.feeds.values())), case.theirs()[0])
    return [part.split()[0] for step in session.steps() for part in step.name.split(" + ")]


def numbers(*shape):
    return random(F32, shape, 0.5, 2)


def conv(x, **options):
    return tf.nn.conv2d(x, random(F32, [3, 3, 4, 6]), 1, "SAME", **options)


PRODUCTS = {
    "conv": (conv, "Conv"),
    "depthwise": (lambda x: tf.nn.depthwise_conv2d(x, numbers(3, 3, 4, 1), [1] * 4, "SAME"), "Depthwise"),
    "transposed": (lambda x: tf.nn.conv2d_transpose(x, numbers(3, 3, 5, 4), [2, 18, 20, 5], 2), "TransposedConv"),
    "volume": (lambda x: tf.nn.conv3d(tf.expand_dims(x, 0), numbers(2, 2, 2, 4, 3), [1] * 5, "SAME"), "Conv3D"),
    "matrix": (lambda x: tf.matmul(x, numbers(4, 7)), "Dense"),
    "transposed matrix": (lambda x: tf.matmul(x, numbers(7, 4), transpose_b=True), "Dense"),
    "tensordot": (lambda x: tf.tensordot(x, numbers(4, 7), 1), "Dense"),
    "sequence": (lambda x: tf.nn.conv1d(tf.reshape(x, [2, 90, 4]), numbers(3, 4, 5), 1, "SAME"), "Conv"),
}


@pytest.mark.parametrize("name", PRODUCTS)
def test_constants_fold_into_a_product(name):
    product, step = PRODUCTS[name]

    def build(x):
        y = product(x)
        n = y.shape[-1]
        y = (numbers(n) - tf.nn.bias_add(y, numbers(n))) * numbers(1, n) / 3 + 0.5
        return tf.minimum(tf.maximum(tf.identity(-y) * 1, -1), 6)

    assert steps_of(build, shaped=True) == [step]


def test_what_cannot_fold_stays():
    assert len(steps_of(lambda x: conv(x) * numbers(10, 1))) == 2
    assert len(steps_of(lambda x: conv(x) + numbers(1, 1, 1, 1, 6))) == 2
    assert len(steps_of(lambda x: tf.nn.relu(conv(x)) * numbers(6))) == 2
    assert len(steps_of(lambda x: conv(x) * np.full(6, np.inf, F32))) == 2
    assert len(steps_of(lambda x: (y := conv(x), y * numbers(6)))) == 2
    assert len(steps_of(lambda x: tf.reshape(conv(x), [-1, 3]) + numbers(3))) == 2


def test_channels_first():
    def build(x):
        y = tf.transpose(x, [0, 3, 1, 2])
        for _ in range(2):
            y = tf.transpose(tf.nn.conv2d(tf.transpose(y, [0, 2, 3, 1]), numbers(1, 1, 4, 4), 1, "SAME"), [0, 3, 1, 2])
            y = tf.nn.relu(tf.nn.bias_add(y, numbers(4), "NCHW"))
        return tf.transpose(y, [0, 2, 3, 1])

    assert steps_of(build) == ["Conv", "Conv"]


def test_chains_merge():
    assert len(steps_of(lambda x: ((x / 255 - numbers(4)) / numbers(4)) * numbers(1, 4) + numbers(4))) == 2
    assert len(steps_of(lambda x: x * numbers(4) * 3)) == 1
    assert len(steps_of(lambda x: x * numbers(4) * numbers(10, 1))) == 2


@pytest.mark.parametrize("whole", [tf.floor, tf.math.ceil, lambda x: tf.cast(tf.maximum(x, 1), tf.int32)])
def test_arithmetic_that_is_rounded_keeps_its_last_bit(whole):
    sizes = np.arange(1, 200, dtype=F32)
    check_graph(lambda x: whole(x * np.full_like(sizes, 300) / sizes), sizes)


@pytest.mark.parametrize(
    "build",
    [
        lambda x: tf.nn.relu6(x + 3) * x / 6,
        lambda x: x * (tf.nn.relu6(3 + x) * (1 / 6)),
        lambda x: x / 6 * tf.nn.relu6(x + 3),
        lambda x: tf.clip_by_value(x / 6 + 0.5, 0, 1) * x,
        lambda x: tf.sigmoid(x) * tf.identity(x),
        lambda x: x * tf.tanh(tf.nn.softplus(x)),
        tf.nn.gelu,
        lambda x: tf.nn.gelu(x, approximate=True),
        lambda x: x * (1 + tf.math.erf(x / np.sqrt(2))) * 0.5,
        lambda x: x * (0.5 * (1 + tf.tanh(0.7978845608 * (0.044715 * (x * x * x) + x)))),
        lambda x: tf.maximum(x, 0.1 * x),
        lambda x: tf.maximum(x * (numbers(4) / 2), x),
        lambda x: tf.minimum(x, x * 3),
        lambda x: tf.nn.relu(x) - numbers(4) * tf.nn.relu(-x),
        lambda x: tf.nn.relu(x) + numbers(4) * (x - tf.abs(x)) * 0.5,
        lambda x: tf.maximum(0.0, x) + numbers(9, 10, 4) * tf.minimum(0.0, x),
        lambda x: 0.625 * x + 0.375 * tf.abs(x),
        lambda x: tf.where(x > 0, x, x * numbers(4)),
        lambda x: tf.where(x <= 0, x * 0.3, x),
    ],
)
def test_activations_become_one_step(build):
    assert len(steps_of(build)) == 1


@pytest.mark.parametrize(
    ("build", "count"),
    [
        (lambda x: x * tf.nn.relu6(x + 3) * 0.16667, 2),
        (lambda x: tf.nn.relu6(x + 2) * x / 6, 3),
        (lambda x: x * (1 + tf.math.erf(x / 1.4)), 4),
        (lambda x: tf.maximum(x, 2 * x), 2),
        (lambda x: tf.where(x > 1, x, x * 0.3), 3),
    ],
)
def test_lookalikes_keep_their_meaning(build, count):
    assert len(steps_of(build)) == count


def test_common_subexpressions():
    assert len(steps_of(lambda x: tf.reduce_sum(tf.tanh(x), 1) * tf.reduce_sum(tf.tanh(x), 1))) == 3
    assert (
        len(steps_of(lambda x: tf.reduce_sum(x, 1, True) * tf.reduce_sum(x, 2, True) + tf.reduce_max(x, 2, True))) == 5
    )


@pytest.mark.parametrize("padding", ["SAME", "VALID"])
@pytest.mark.parametrize("rates", [[2, 3], [3]])
@pytest.mark.parametrize("sizes_known", [False, True])
def test_dilation(padding, rates, sizes_known):
    def build(x):
        x.set_shape([None] * (len(rates) + 1) + [4])
        y = tf.nn.with_space_to_batch(
            x, rates, padding, lambda y, _, mode: tf.nn.convolution(y, kernel, 1, mode), kernel.shape
        )
        return tf.nn.relu(y + numbers(5))

    kernel = random(F32, [3] * len(rates) + [4, 5])
    steps = steps_of(build, (2, *(9, 10)[-len(rates) :], 4), sizes_known)
    assert steps == (["Conv"] if sizes_known or padding == "VALID" else ["SpaceToBatch", "Conv"])


def test_dilation_that_crops_more_than_it_pads():
    def build(x):
        y = tf.nn.conv2d(tf.space_to_batch(x, [2, 2], [[1, 2], [0, 0]]), numbers(2, 2, 4, 3), 1, "VALID")
        return tf.batch_to_space(y, [2, 2], [[2, 0], [0, 1]])

    assert steps_of(build) == ["SpaceToBatch", "BatchToSpace", "Conv"]
