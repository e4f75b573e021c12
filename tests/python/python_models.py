"""The demo's files, and small models."""

from pathlib import Path

import numpy as np
from tflite_writer import Model, const, options, out, type_code, variable

ROOT = Path(__file__).resolve().parents[2]
DEMO = ROOT / "demo"
FILES = {
    "tflite": ["fashion.tflite"],
    "frozen": ["fashion.pb"],
    "saved": ["fashion_saved_model"],
    "caffe": ["fashion.prototxt", "fashion.caffemodel"],
}
F32, I32 = np.float32, np.int32


def pictures(count, kind="tflite"):
    shape = (count, 1, 28, 28) if kind == "caffe" else (count, 28, 28, 1)
    return np.random.default_rng(0).random(shape, F32)


def unary(op, dtype, shape, result=None, more=(), **how):
    """y = op(x, *more), where a size of -1 is variable."""
    model = Model()
    x = out(dtype, shape=[abs(size) for size in shape], signature=shape, name="x", **how)
    model.main.inputs = [x]
    y = model.main.add(op, [x, *more], out(result or dtype, name="y", **how))
    model.signature("serving_default", model.main, {"x": x}, {"y": y})
    return model.serialize()


def flatten(dtype, shape, **how):
    return unary("RESHAPE", dtype, shape, more=[[-1]], **how)


def countdown():
    """Takes 1 from `n` until it is 0, which from -1 is as good as endless."""
    model = Model()
    condition, body = (model.subgraph([out(np.int64, shape=[])]) for _ in range(2))
    condition.add("NOT_EQUAL", [condition.inputs[0], const(np.int64(0))], out(bool, shape=[]))
    body.add("SUB", [body.inputs[0], const(np.int64(1))], out(np.int64, shape=[]))
    model.main.inputs = [out(np.int64, shape=[], name="n")]
    how = options("WhileOptions", cond_subgraph_index=condition.index, body_subgraph_index=body.index)
    model.main.add("WHILE", model.main.inputs, out(np.int64, shape=[], name="end"), how)
    return model.serialize()


def two_signatures():
    model = Model()
    a, b = (out(F32, shape=[1, 3], signature=[-1, 3], name=name) for name in ("first:0", "second:0"))
    model.main.inputs = [a, b]
    product = model.main.add("MUL", [a, b], out(F32, shape=[1, 3], signature=[-1, 3], name="product:0"))
    difference = model.main.add("SUB", [a, b], out(F32, shape=[1, 3], signature=[-1, 3], name="difference:0"))
    model.main.outputs = [product, difference]
    model.signature("pair", model.main, {"b": b, "a": a}, {"times": product, "minus": difference})
    other = model.subgraph([out(F32, shape=[2], name="x:0")])
    whole = other.add(
        "CAST", other.inputs, out(I32, shape=[2], name="y:0"), options("CastOptions", out_data_type=type_code(I32))
    )
    model.signature("cast", other, {"x": other.inputs[0]}, {"y": whole})
    return model.serialize()


def accumulator():
    """A recurrent cell whose state is the sum of its inputs."""
    model = Model()
    model.main.inputs = [out(F32, shape=[1, 2], name="x")]
    weights = [const(np.eye(2, dtype=F32)), const(np.eye(2, dtype=F32)), const(np.zeros(2, F32))]
    inputs = [*model.main.inputs, *weights, variable(F32, [1, 2])]
    model.main.add("RNN", inputs, out(F32, shape=[1, 2], name="sum"), options("RNNOptions"))
    return model.serialize()


def quantised():
    model = Model()
    model.main.inputs = [out(np.int8, 0.5, -3, shape=[1, 2, 2, 3], name="x")]
    scales = [0.25, 0.125]
    weights = const(np.arange(-3, 3, dtype=np.int8).reshape(2, 1, 1, 3), scales, [0, 0], name="weights")
    bias = const(np.array([8, -16], I32), [0.125, 0.0625], [0, 0], name="bias")
    how = options("Conv2DOptions", stride_w=1, stride_h=1)
    y = out(np.int8, 0.0625, 5, shape=[1, 2, 2, 2], name="y")
    model.main.add("CONV_2D", [*model.main.inputs, weights, bias], y, how)
    return model.serialize()


def sparse():
    def indices(values):
        return options("Int32Vector", values=values)

    levels = [
        options("DimensionMetadata", dense_size=2),
        options(
            "DimensionMetadata",
            format=1,
            array_segments_type=1,
            array_segments=indices([0, 1, 2]),
            array_indices_type=1,
            array_indices=indices([2, 0]),
        ),
    ]
    sparsity = options("SparsityParameters", traversal_order=[0, 1], dim_metadata=levels)
    model = Model()
    model.main.inputs = [out(F32, shape=[2, 3], name="x")]
    dense = model.main.add("DENSIFY", [const([5.0, 7.0], shape=[2, 3], sparsity=sparsity)], out(F32, shape=[2, 3]))
    model.main.add("ADD", [*model.main.inputs, dense], out(F32, shape=[2, 3], name="y"))
    return model.serialize()
