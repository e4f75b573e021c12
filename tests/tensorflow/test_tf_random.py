"""Random numbers."""

import math

import numpy as np
import pytest
from tf_harness import (
    F16,
    F32,
    F64,
    I32,
    I64,
    U32,
    U64,
    check,
    check_graph,
    const,
    expect_error,
    random,
    removed,
    run_ours,
    tf,
)

SEEDS = {"seed": 87654321, "seed2": -(2**40)}
SEED = {"seed": I64([3, -(2**50)])}
COUNTER = {"key": U64([2**63 + 5]), "counter": U64([2**64 - 9, 7]), "alg": 1}  # Its low half overflows.
SHAPE = [3, 7, 13]


@pytest.mark.parametrize("dtype", [F16, F32, F64])
def test_floats(dtype):
    for op in ["RandomUniform", "RandomStandardNormal", "TruncatedNormal"]:
        check(op, shape=SHAPE, dtype=dtype, **SEEDS)
    for op in ["StatelessRandomUniform", "StatelessRandomNormal", "StatelessTruncatedNormal"]:
        check(op, shape=I32(SHAPE), dtype=dtype, **SEED)
        check(op + "V2", shape=SHAPE, dtype=dtype, **COUNTER)


@pytest.mark.parametrize("shape", [[], [0, 2], [100003]])
def test_uniform_numbers_are_exact(shape):
    check("RandomUniform", shape=I64(shape), dtype=F32, tolerance=0, **SEEDS)
    check_graph(lambda: tf.cast(tf.raw_ops.RandomUniform(shape=I64(shape), dtype=tf.bfloat16, **SEEDS), F32))


@pytest.mark.parametrize("dtype", [I32, I64])
def test_integers(dtype):
    for low, high in [(-5, 100), (np.iinfo(dtype).min, np.iinfo(dtype).max)]:
        given = {"shape": SHAPE, "minval": dtype(low), "maxval": dtype(high)}
        check("RandomUniformInt", **given, **SEEDS)
        check("StatelessRandomUniformInt", **given, **SEED)
        check("StatelessRandomUniformIntV2", **given, **COUNTER)


@pytest.mark.parametrize("dtype", [I32, I64, U32, U64])
def test_bits(dtype):
    check("StatelessRandomUniformFullInt", shape=SHAPE, dtype=dtype, **SEED)
    check("StatelessRandomUniformFullIntV2", shape=SHAPE, dtype=dtype, **COUNTER)


def test_keys_and_counters():
    check("StatelessRandomGetKeyCounter", seed=I32([-1, 2]))
    check("StatelessRandomGetKeyCounterAlg", **SEED)
    check("StatelessRandomGetAlg")
    check_graph(lambda seed: tf.random.stateless_normal([5], seed), I32([1, 2]), shaped=True)


def test_unseeded_numbers_differ_between_nodes_runs_and_sessions():
    def build():
        return tf.random.uniform([8]), tf.random.uniform([8]), tf.raw_ops.NonDeterministicInts(shape=[8])

    draws = [x.tobytes() for _ in range(2) for run in run_ours(build, runs=2) for x in run]
    assert len(set(draws)) == 12


def test_nodes_with_one_seed_have_their_own_streams():
    first, second = check_graph(lambda: [tf.raw_ops.RandomUniform(shape=[5], dtype=F32, **SEEDS) for _ in range(2)])
    np.testing.assert_array_equal(first, second)


@pytest.mark.parametrize("dtype", [F16, F32, F64])
def test_multinomial(dtype):
    logits = random(dtype, [3, 9], -2, 2)
    logits[0, 2] = -np.inf
    check("Multinomial", logits=logits, num_samples=11, **SEEDS)
    check("StatelessMultinomial", logits=logits, num_samples=I32(5), output_dtype=I32, **SEED)


def test_shuffle():
    for value in [random(F32, [23]), random(I64, [6, 2, 3]), F32(1), random(F32, [0, 2]), np.array(list("abcdefg"))]:
        check("RandomShuffle", value=value, **SEEDS)
    check("StatelessShuffle", value=random(I32, [9, 2]), **COUNTER)


@pytest.mark.parametrize("dtype", [F32, F64])
def test_gamma_and_poisson(dtype):
    alpha, rate = dtype([[0.2, 1], [2.5, 70]]), dtype([[0, 0.5], [9, 300]])
    check("RandomGamma", shape=[5, 3], alpha=alpha, **SEEDS)
    check("StatelessRandomGammaV2", shape=[15, 2, 2], alpha=alpha, **SEED)
    check("StatelessRandomGammaV3", shape=[15, 2, 2], alpha=alpha, **COUNTER)
    check("RandomPoissonV2", shape=[5, 3], rate=rate, dtype=dtype, **SEEDS)
    check("StatelessRandomPoisson", shape=[15, 2, 2], lam=rate, dtype=I32, **SEED)


def test_the_first_poisson_op():
    rate = F32([3, 30])
    np.testing.assert_array_equal(
        run_ours(removed("RandomPoisson"), shape=[9], rate=rate, runs=2, **SEEDS)[1],
        check("RandomPoissonV2", shape=[9], rate=rate, dtype=F32, **SEEDS),
    )


def assert_moments(samples, mean, variance):
    """Within five standard errors."""
    assert abs(samples.mean() - mean) <= 5 * math.sqrt(variance / samples.size)
    assert abs(samples.var() - variance) <= 5 * variance * math.sqrt(8 / samples.size)


@pytest.mark.parametrize(("low", "high"), [(-1, 3), (-0.5, 0.4), (2, 9), (-8.1, -8), (-7, -6)])
def test_bounded_normal(low, high):
    x = np.linspace(low, high, 10001)
    mean = np.average(x, weights=np.exp(-x * x / 2))
    variance = np.average((x - mean) ** 2, weights=np.exp(-x * x / 2))
    means = F64([0, 10])
    given = {"means": means, "minvals": means + 2 * low, "maxvals": means + 2 * high}
    [[rows]] = run_ours("ParameterizedTruncatedNormal", shape=[2, 9000], stdevs=F64(2), **given, **SEEDS)
    [[columns]] = run_ours("StatelessParameterizedTruncatedNormal", shape=[9000, 2], stddevs=F64(2), **given, **SEED)
    for samples in [(rows.T - means) / 2, (columns - means) / 2]:
        assert low <= samples.min() <= samples.max() <= high
        assert_moments(samples, mean, variance)


def test_binomial():
    counts, chances = F64([[1], [20], [1e6]]), F64([0, 0.3, 0.9, 1])
    [[samples]] = run_ours("StatelessRandomBinomial", shape=[3000, 3, 4], counts=counts, probs=chances, **SEED)
    for i, j in np.ndindex(3, 4):
        assert_moments(samples[:, i, j], counts[i, 0] * chances[j], counts[i, 0] * chances[j] * (1 - chances[j]))


def with_state(draw):
    """Gives what is drawn, and the state after it."""

    def build(state):
        handle = tf.raw_ops.VarHandleOp(dtype=tf.int64, shape=[3], shared_name="state")
        with tf.control_dependencies([tf.raw_ops.AssignVariableOp(resource=handle, value=state)]):
            drawn = draw(handle)
        with tf.control_dependencies([drawn]):
            after = tf.raw_ops.ReadVariableOp(resource=handle, dtype=tf.int64)
        return [after] if isinstance(drawn, tf.Operation) else [drawn, after]

    return build


@pytest.mark.parametrize(
    ("op", "keywords"),
    [
        ("RngReadAndSkip", {"alg": 1, "delta": U64(7)}),
        ("RngSkip", {"algorithm": 1, "delta": 7}),
        ("StatefulUniform", {"algorithm": 1, "shape": SHAPE}),
        ("StatefulStandardNormalV2", {"algorithm": 1, "shape": SHAPE}),
        ("StatefulTruncatedNormal", {"algorithm": 1, "shape": SHAPE}),
        ("StatefulUniformFullInt", {"algorithm": 1, "shape": SHAPE}),
        ("StatefulUniformInt", {"algorithm": 1, "shape": SHAPE, "minval": 3, "maxval": 50}),
    ],
)
def test_generators_in_variables(op, keywords):
    check_graph(with_state(lambda handle: getattr(tf.raw_ops, op)(resource=handle, **keywords)), I64([-300, 4, 5]))


def test_other_generators_in_variables():
    def first_normal(handle):
        return removed("StatefulStandardNormal")(resource=handle, shape=[9000])

    def binomial(handle):
        return tf.raw_ops.StatefulRandomBinomial(resource=handle, algorithm=1, shape=[9000], counts=10.0, probs=0.5)

    for draw, mean, variance in [(first_normal, 0, 1), (binomial, 5, 2.5)]:
        [[samples, state]] = run_ours(with_state(draw), const(I64([1, 2, 3])))
        assert_moments(samples, mean, variance)
        assert state.tolist() == [1 + 256 * 9000, 2, 3]


def test_errors():
    expect_error("from 3 to 3 is empty", "RandomUniformInt", shape=[2], minval=I32(3), maxval=I32(3))
    expect_error("only Philox", "StatelessRandomUniformV2", shape=[2], **{**COUNTER, "alg": 2})
    expect_error("expected [2]", "StatelessRandomUniform", shape=[2], seed=I32([1]))
    bounds = {"minvals": F32(1), "maxvals": F32(-1)}
    expect_error("cannot draw between", "ParameterizedTruncatedNormal", shape=[2], means=0.0, stdevs=1.0, **bounds)
