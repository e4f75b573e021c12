"""The fused recurrent layers. Each case runs several frames, so that its state counts."""

import numpy as np
import pytest
from harness import check, expect_error
from samples import F32, I8, I16, I32, U8, random
from tflite_writer import NONE, RELU, RELU6, RELU_N1_TO_1, TANH, const, frames, options, out, variable

ACTIVATIONS = [NONE, RELU, RELU_N1_TO_1, RELU6, TANH]
WEIGHT_TYPES = [F32, I8, U8]
LSTM_FORMS = ["", "cifg", "peephole", "projection", "norm", "cifg peephole projection norm", "peephole projection bias"]


def signal(shape):
    return frames([random(F32, shape) for _ in range(3)])


def weights(dtype, *shape):
    size = 1 / np.sqrt(shape[-1])
    if dtype == F32:
        return const(random(F32, shape, -size, size))
    return const(random(I8, shape, -127, 127).view(dtype), size / 127 * random(F32, [], 0.7, 1))


def sequence_shape(time_major, batch, width, length=4):
    return [length, batch, width] if time_major else [batch, length, width]


def gates(form, make):
    return [None if "cifg" in form else make(), make(), make(), make()]


def hidden_width(form, units):
    return units - 2 if "projection" in form else units


def lstm_weights(form, width, units, matrix, vector, bias):
    """The 17 inputs of one direction."""
    hidden = hidden_width(form, units)
    recurrent = (lambda: weights(F32, units)) if "diagonal" in form else lambda: matrix(units, hidden)
    return [
        *gates(form, lambda: matrix(units, width)),
        *gates(form, recurrent),
        *(gates(form, lambda: vector(units))[:3] if "peephole" in form else [None] * 3),
        *gates(form, lambda: bias(units)),
        matrix(hidden, units) if "projection" in form else None,
        bias(hidden) if "bias" in form else None,
    ]


def float_direction(form, dtype, batch, width, units):
    def make(*shape):
        return weights(dtype, *shape)

    states = [variable(F32, [batch, hidden_width(form, units)]), variable(F32, [batch, units])]
    return lstm_weights(form, width, units, make, make, lambda n: const(random(F32, [n]))), states


def float_lstm(form, dtype, shape, batch, units=7):
    parameters, states = float_direction(form, dtype, batch, shape[-1], units)
    norm = gates(form, lambda: const(random(F32, [units], 0.2, 1))) if "norm" in form else [None] * 4
    return [signal(shape), *parameters, *states, *norm]


def lstm_options(time_major=None, **more):
    more = {"fused_activation_function": TANH} | more
    if time_major is None:
        return options("LSTMOptions", **more)
    return options("UnidirectionalSequenceLSTMOptions", time_major=time_major, **more)


@pytest.mark.parametrize("dtype", WEIGHT_TYPES)
@pytest.mark.parametrize("form", LSTM_FORMS)
def test_lstm(form, dtype):
    check("LSTM", float_lstm(form, dtype, [3, 5], 3), out(F32), lstm_options())


# With NONE, upstream reads memory that it has not written.
@pytest.mark.parametrize("activation", ACTIVATIONS[1:])
def test_lstm_activation_and_clips(activation):
    how = lstm_options(fused_activation_function=activation, cell_clip=0.4, proj_clip=0.2)
    check("LSTM", float_lstm("projection bias", F32, [2, 9], 2, units=19)[:20], out(F32), how)


@pytest.mark.parametrize("time_major", [False, True])
@pytest.mark.parametrize("dtype", [F32, I8])
@pytest.mark.parametrize("form", [*LSTM_FORMS, "diagonal", "diagonal cifg"])
def test_sequence_lstm(form, dtype, time_major):
    inputs = float_lstm(form, dtype, sequence_shape(time_major, 3, 5), 3, units=18)
    how = lstm_options(time_major, diagonal_recurrent_tensors="diagonal" in form, asymmetric_quantize_inputs=time_major)
    check("UNIDIRECTIONAL_SEQUENCE_LSTM", inputs, out(F32), how, variants=dtype == F32)


def integer_lstm(form, shape, batch, units, cell_exponent=-11):
    """The inputs, the output and the intermediates."""
    hidden = hidden_width(form, units)
    state = variable(I8, [batch, hidden], 0.007, -5)

    def vector(n, size=0.5):
        return const(random(I16, [n], -32767), size / 32767 * random(F32, [], 0.7, 1))

    inputs = [
        frames([random(I8, shape) for _ in range(4)], 0.02, 9),
        *lstm_weights(
            form, shape[-1], units, lambda *s: weights(I8, *s), vector, lambda n: const(random(I32, [n], -9000, 9000))
        ),
        state,
        variable(I16, [batch, units], 2.0**cell_exponent),
        *(gates(form, lambda: vector(units, 2)) if "norm" in form else [None] * 4),
    ]
    inner = [out(I16, scale, shape=[0]) for scale in random(F32, [4], 2e-4, 6e-4)]
    inner.append(out(I8, 0.006, 3, shape=[0]) if "projection" in form else out(I8, 0.007, -5, shape=[0]))
    return inputs, out(I8, 0.007, -5), inner


@pytest.mark.parametrize("time_major", [None, False, True])
@pytest.mark.parametrize("form", LSTM_FORMS)
def test_integer_lstm_is_exact(form, time_major):
    batch = 1 if "peephole projection" in form and time_major is not False else 3
    shape = [batch, 21] if time_major is None else sequence_shape(time_major, batch, 21)
    inputs, output, inner = integer_lstm(form, shape, batch, 37)
    op = "LSTM" if time_major is None else "UNIDIRECTIONAL_SEQUENCE_LSTM"
    check(op, inputs, output, lstm_options(time_major), intermediates=inner, steps=0, variants=False)


@pytest.mark.parametrize("cell_exponent", range(-15, -8))
@pytest.mark.parametrize("clip", [0, 0.6])
def test_integer_lstm_cell_scales(cell_exponent, clip):
    inputs, output, inner = integer_lstm("projection bias" if clip else "", [2, 40, 8], 2, 64, cell_exponent)
    inputs[0].scale = 0.15  # Reaches the ends of the activations.
    how = lstm_options(False, cell_clip=clip, proj_clip=clip / 3)
    check("UNIDIRECTIONAL_SEQUENCE_LSTM", inputs, output, how, intermediates=inner, steps=0, variants=False)


def test_basic_lstm():
    inputs = [signal([3, 5]), variable(F32, [3, 7]), weights(F32, 28, 12), weights(F32, 28), variable(F32, [3, 7])]
    check("LSTM", inputs, [out(F32) for _ in range(4)], lstm_options(kernel_type=1))


def test_basic_integer_lstm_is_exact():
    """The multiplier needs no shift: upstream's matrix library rounds those in a way of its own."""
    inputs = [
        frames([random(U8, [4, 13]) for _ in range(6)], 1 / 128, 128),
        variable(U8, [4, 35], 1 / 128, 128),
        const(random(U8, [140, 48]), 0.02, 126),
        const(random(I32, [140], -9000, 9000), 0.02 / 128),
        variable(I16, [4, 35], 2.0**-11),
    ]
    outputs = [out(U8, 1 / 128, 128), out(I16, 2.0**-11), out(U8, 1 / 128, 128), out(I16, 2.0**-12)]
    check("LSTM", inputs, outputs, lstm_options(kernel_type=1), steps=0, variants=False)


@pytest.mark.parametrize("auxiliary", [None, "weighted", "backward"])
@pytest.mark.parametrize(
    ("form", "dtype", "time_major", "merge"),
    [
        ("", F32, True, False),
        ("cifg", F32, False, True),
        ("peephole", F32, False, False),
        ("cifg projection bias", I8, True, True),
    ],
)
def test_bidirectional_lstm(form, dtype, time_major, merge, auxiliary):
    batch = 1 if merge and not time_major else 2  # With more, upstream would read past the end of its state.
    shape = sequence_shape(time_major, batch, 5)
    (forward, forward_states), (backward, backward_states) = (
        float_direction(form, dtype, batch, 5, 9) for _ in range(2)
    )
    more = [gates(form, lambda: weights(dtype, 9, 5)) if auxiliary == "weighted" else [None] * 4 for _ in range(2)]
    inputs = [signal(shape), *forward, *backward, *forward_states, *backward_states]
    inputs += [signal(shape) if auxiliary else None, *more[0], *more[1]]
    how = options(
        "BidirectionalSequenceLSTMOptions",
        fused_activation_function=TANH,
        cell_clip=0.8,
        merge_outputs=merge,
        time_major=time_major,
    )
    check("BIDIRECTIONAL_SEQUENCE_LSTM", inputs, [out(F32) for _ in range(1 if merge else 2)], how, variants=False)


def rnn_direction(dtype, batch, width, units):
    return [
        weights(dtype, units, width),
        weights(dtype, units, units),
        weights(F32, units),
        variable(F32, [batch, units]),
    ]


@pytest.mark.parametrize("dtype", WEIGHT_TYPES)
@pytest.mark.parametrize("activation", ACTIVATIONS)
def test_rnn(activation, dtype):
    how = options("RNNOptions", fused_activation_function=activation)
    check("RNN", [signal([3, 5]), *rnn_direction(dtype, 3, 5, 17)], out(F32), how)


@pytest.mark.parametrize("dtype", [F32, I8])
@pytest.mark.parametrize("time_major", [False, True])
def test_sequence_rnn(time_major, dtype):
    inputs = [signal(sequence_shape(time_major, 3, 5)), *rnn_direction(dtype, 3, 5, 9)]
    how = options("SequenceRNNOptions", time_major=time_major, fused_activation_function=TANH)
    check("UNIDIRECTIONAL_SEQUENCE_RNN", inputs, out(F32), how)


# Upstream's batch-major kernels overlook a backward input, and its time-major hybrid one runs the sequence many times.
@pytest.mark.parametrize("merge", [False, True])
@pytest.mark.parametrize(
    ("dtype", "time_major", "auxiliary"),
    [
        (F32, True, "backward"),
        *((*form, x) for form in [(F32, True), (F32, False), (I8, False)] for x in (None, "weighted")),
    ],
)
def test_bidirectional_rnn(dtype, time_major, merge, auxiliary):
    shape = sequence_shape(time_major, 2, 5)
    inputs = [signal(shape), *rnn_direction(dtype, 2, 5, 9), *rnn_direction(dtype, 2, 5, 6)]
    inputs.append(signal(shape) if auxiliary else None)
    inputs += [weights(dtype, units, 5) if auxiliary == "weighted" else None for units in (9, 6)]
    how = options(
        "BidirectionalSequenceRNNOptions", time_major=time_major, fused_activation_function=RELU, merge_outputs=merge
    )
    check("BIDIRECTIONAL_SEQUENCE_RNN", inputs, [out(F32) for _ in range(1 if merge else 2)], how, variants=False)


@pytest.mark.parametrize("dtype", WEIGHT_TYPES)
@pytest.mark.parametrize(("rank", "memory", "activation"), [(1, 1, NONE), (2, 4, RELU), (3, 7, TANH)])
def test_svdf(rank, memory, activation, dtype):
    bias = weights(F32, 5) if rank > 1 else None
    inputs = [signal([2, 9]), weights(dtype, 5 * rank, 9), weights(dtype, 5 * rank, memory), bias]
    how = options("SVDFOptions", rank=rank, fused_activation_function=activation)
    check("SVDF", [*inputs, variable(F32, [2, 5 * rank * memory])], out(F32), how, runs=9)


@pytest.mark.parametrize("rank", [1, 2])
def test_integer_svdf_is_exact(rank):
    inputs = [
        frames([random(I8, [3, 19]) for _ in range(8)], 0.02, -7),
        weights(I8, 7 * rank, 19),
        const(random(I16, [7 * rank, 5], -9000, 9000), 1e-4),
        const(random(I32, [7], -(10**7), 10**7), 2e-8) if rank > 1 else None,
        variable(I16, [3, 7 * rank * 5], 2e-4),
    ]
    how = options("SVDFOptions", rank=rank, fused_activation_function=RELU)
    check("SVDF", inputs, out(I8, 0.03, -20), how, steps=0, variants=False)


@pytest.mark.parametrize(
    ("position", "wrong", "message"),
    [
        (2, const(np.zeros([6, 5], F32)), "input 2 has shape [6, 5]"),
        (6, None, "input 6 is missing"),
        (16, const(np.zeros([5, 6], F32)), "its projection is"),
        (18, variable(F32, [3, 4]), "hidden state"),
        (19, variable(I16, [3, 7], 1.0), "cell state"),
        (19, const(np.zeros([3, 7], F32)), "must be a variable"),
        (0, np.zeros([1, 1, 3, 5], F32), "rank 4"),
    ],
)
def test_bad_lstm(position, wrong, message):
    inputs = float_lstm("projection", F32, [3, 5], 3)
    inputs[position] = wrong
    expect_error(message, "LSTM", inputs, out(F32), lstm_options())


def test_bad_integer_lstm():
    inputs, output, inner = integer_lstm("", [1, 3], 1, 4, cell_exponent=-5)
    expect_error("2^-15 to 2^-9", "LSTM", inputs, output, lstm_options(), intermediates=inner)
    expect_error("intermediates", "LSTM", inputs, output, lstm_options())
    expect_error("8x8->8", "LSTM", inputs, output, lstm_options(), intermediates=(inner * 3)[:12])
    inputs[19].scale = 0.0007
    expect_error("power of two", "LSTM", inputs, output, lstm_options(), intermediates=inner)


def test_bad_rnn_and_svdf():
    expect_error("hidden state", "RNN", [signal([2, 5]), *rnn_direction(F32, 3, 5, 4)], out(F32))
    inputs = [signal([1, 3]), weights(F32, 4, 3), weights(F32, 4, 2), None, variable(F32, [1, 8])]
    for rank in (0, 3):
        expect_error("does not divide", "SVDF", inputs, out(F32), options("SVDFOptions", rank=rank))
