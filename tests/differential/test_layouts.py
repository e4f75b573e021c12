"""Models from NCHW sources, whose transposes should cancel."""

import pytest
import tensorling_ctypes as tl
from arrays import data, each_type, like, pick
from harness import check_model, expect_model_error
from samples import F32, I8, random, rng
from tflite_writer import SAME, Model, const, options, out

TO_NCHW, TO_NHWC = [0, 3, 1, 2], [0, 2, 3, 1]


def transposes_run(model):
    session = tl.Session(tl.Model(model.serialize()))
    session.profile()
    session.run([x.frames[0] for x in model.main.input_tensors()])
    return sum(step.name == "Transpose" for step in session.steps())


def declared(dtype, shape):
    y = like(dtype)
    y.shape = shape
    return y


def transposed(model, x, axes, dtype=F32):
    return model.main.add("TRANSPOSE", [x, axes], declared(dtype, [x.shape[axis] for axis in axes]))


@each_type([F32, I8])
def test_transposes_cancel_around_a_block(dtype):
    model = Model()
    add = model.main.add
    x = transposed(model, data(dtype, [2, 5, 7, 6]), TO_NCHW, dtype)
    bias = data(dtype, [6, 1, 1])
    y = add("ADD", [const(bias.frames[0], bias.scale, bias.zero_point), x], like(dtype), options("AddOptions"))
    y = add("CONCATENATION", [y, x], like(dtype), options("ConcatenationOptions", axis=-3))
    _, y = add("SPLIT", [1, y], [like(dtype), like(dtype)], options("SplitOptions", num_splits=2))
    y = add("PAD", [y, [[0, 0], [0, 1], [2, 0], [1, 3]]], like(dtype))
    peak = add("REDUCE_MAX", [y, [2]], like(dtype), options("ReducerOptions", keep_dims=True))
    y = add("RELU", [add("MINIMUM", [y, peak], like(dtype))], declared(dtype, [2, 7, 7, 11]))
    pool = options("Pool2DOptions", padding=SAME, stride_h=1, stride_w=1, filter_height=2, filter_width=2)
    add("MAX_POOL_2D", [transposed(model, y, TO_NHWC, dtype)], like(dtype), pool)
    check_model(model, variants=True)
    assert transposes_run(model) == 0


@pytest.mark.parametrize("trial", range(20))
def test_any_chain_keeps_its_results(trial):
    """All sides are equal, so only the values can show a wrong axis. Inner values are outputs too."""
    model = Model()
    values = [data(F32, [3, 3, 3])]
    for _ in range(10):
        x, other = values[-1], values[pick(0, len(values) - 1)]
        constant = const(random(F32, [3, 3, 3][: pick(0, 3)]))
        if pick(0, 1):
            values.append(transposed(model, x, rng.permutation(3).tolist()))
        else:
            inputs = [x, constant if pick(0, 1) else other]
            values.append(model.main.add("SUB", inputs, declared(F32, [3, 3, 3]), options("SubOptions")))
    model.main.outputs = [values[-1], values[1 + trial % 9]]
    check_model(model)
    assert transposes_run(model) <= sum(op.name == "TRANSPOSE" for op in model.main.operators)


def test_a_wrong_node_is_still_refused():
    model = Model()
    x = transposed(model, data(F32, [1, 2, 3, 4]), TO_NCHW)
    y = model.main.add("CONCATENATION", [x, x], declared(F32, [1, 8, 2, 3]), options("ConcatenationOptions", axis=4))
    model.main.add("TRANSPOSE", [y, TO_NHWC], out(F32))
    expect_model_error("axis 4 is out of range", model)
