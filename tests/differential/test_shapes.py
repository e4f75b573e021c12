"""Ops that read, change or fill shapes."""

import numpy as np
import pytest
from arrays import NUMBERS, PLAIN, STRING, any_shape, data, each_type, ints, moves, pick
from harness import check, expect_error
from samples import BOOL, F16, F32, F64, I8, I16, I32, I64, U8, U16, U32, random
from tflite_writer import const, options, out, type_code


@each_type([*PLAIN, STRING, np.complex64])
def test_views(dtype):
    moves("RESHAPE", dtype, [data(dtype, [2, 3, 4]), [4, -1, 1]])
    moves("SQUEEZE", dtype, [data(dtype, [1, 3, 1, 2])], options("SqueezeOptions"))
    moves("EXPAND_DIMS", dtype, [data(dtype, [2, 3]), pick(-3, 2)])


@pytest.mark.parametrize(
    ("shape", "new_shape"), [([1], []), ([], [1, 1]), ([0, 4], [-1, 2]), ([0, 4], [2, 0, -1]), ([6], [1] * 7 + [6])]
)
def test_reshape_edges(shape, new_shape):
    moves("RESHAPE", F32, [data(F32, shape), const(ints(new_shape))])


@pytest.mark.parametrize(("shape", "new_shape"), [([2, 3], [3, -1]), ([1, 1], [0]), ([1], [])])
def test_reshape_by_options(shape, new_shape):
    legacy = options("ReshapeOptions", new_shape=new_shape)
    moves("RESHAPE", F32, [data(F32, shape)], legacy)
    moves("RESHAPE", F32, [data(F32, shape), [[9, 9]]], legacy)  # An operand that is no list does not count.


@pytest.mark.parametrize("axes", [[0], [-2], [0, 2, 2]])
def test_squeeze_axes(axes):
    moves("SQUEEZE", F32, [data(F32, [1, 3, 1, 2])], options("SqueezeOptions", squeeze_dims=axes))


@pytest.mark.parametrize(
    ("source", "shape", "target"),
    [(F32, [2, 3], I32), (I32, [3], U8), (U16, [3, 2], U32), (I64, [], I16), (I8, [2, 8], I64), (F64, [0], I32)],
)
def test_bitcast(source, shape, target):
    check("BITCAST", [random(source, shape)], out(target))


@pytest.mark.parametrize("shape", [[], [0, 2], [2, 1, 3, 1, 2, 1, 2]])
@each_type([I32, I64])
def test_shape_and_rank(shape, dtype):
    check("SHAPE", [random(F32, shape)], out(dtype), options("ShapeOptions", out_type=type_code(dtype)))
    check("RANK", [random(dtype, shape)], out(I32))


@each_type([I32, I64])
def test_broadcast_args(dtype):
    check("BROADCAST_ARGS", [ints([5, 1, 3], dtype), ints([4, 1], dtype)], out(dtype))
    check("BROADCAST_ARGS", [ints([], dtype), ints([0, 2], dtype)], out(dtype))


@each_type([F32, F16, I8, I16, I32, I64, BOOL])
def test_fill(dtype):
    for shape in (any_shape(), [], [2, 0]):
        moves("FILL", dtype, [const(ints(shape, I64 if shape else I32)), data(dtype, [])])


def test_fill_with_text():
    """LiteRT's Python binding garbles a scalar string that is fed."""
    moves("FILL", STRING, [ints([2, 3]), const(np.array(b"text", STRING))])


@each_type([F32, I32, I64])
def test_zeros_like(dtype):
    moves("ZEROS_LIKE", dtype, [data(dtype, any_shape())])


@each_type([F32, I32, I64])
@pytest.mark.parametrize("bounds", [(0, 7, 1), (9, -4, -3), (2, 2, 5), (0.5, 30.3, 1.1)])
def test_range(dtype, bounds):
    moves("RANGE", dtype, [np.array(bound).astype(dtype) for bound in bounds])


@each_type([F32, I8, U8, I32, I64, BOOL])
@pytest.mark.parametrize("axis", [-1, 0, 1, 2])
def test_one_hot(dtype, axis):
    inputs = [random(I64 if axis else I32, [3, 4], -2, 6), 5, data(dtype, []), data(dtype, [])]
    moves("ONE_HOT", dtype, inputs, options("OneHotOptions", axis=axis))


@each_type([*NUMBERS, BOOL, STRING])
def test_tile(dtype):
    for index_type in (I32, I64):
        shape = any_shape()
        moves("TILE", dtype, [data(dtype, shape), random(index_type, [len(shape)], 1, 3)])


@each_type([*PLAIN, np.complex64])
def test_broadcast_to(dtype):
    shape = any_shape(most_rank=7)
    source = [dim if pick(0, 1) else 1 for dim in shape[pick(0, 1) :]]
    moves("BROADCAST_TO", dtype, [data(dtype, source), shape])


def test_repeats_to_nothing():
    moves("TILE", F32, [data(F32, [2, 3]), [0, 2]])
    moves("BROADCAST_TO", F32, [data(F32, [1, 3]), [0, 3]])


X = np.zeros([2, 3], F32)


@pytest.mark.parametrize(
    ("message", "op", "inputs", "dtype"),
    [
        ("cannot reshape [2, 3] to [4, 2]", "RESHAPE", [X, [4, 2]], F32),
        ("the model may fix its size", "RESHAPE", [X, [4, -1]], F32),
        ("more than one open", "RESHAPE", [X, [-1, -1]], F32),
        ("negative dimension", "RESHAPE", [X, [-2, -3]], F32),
        ("too large", "RESHAPE", [X, [2**30, 2**30, 2**30, -1]], F32),
        ("declared int32", "RESHAPE", [X, [6]], I32),
        ("new axis 3 is out of range", "EXPAND_DIMS", [X, 3], F32),
        ("last dimension must be 2", "BITCAST", [X], I64),
        ("cannot be broadcast", "BROADCAST_ARGS", [[2], [3]], I32),
        ("cannot broadcast", "BROADCAST_TO", [X, [1, 3]], F32),
        ("negative dimension", "FILL", [[-1], 1.0], F32),
        ("steps of 0", "RANGE", [0, 5, 0], I32),
        ("do not lead", "RANGE", [0.0, float("nan"), 1.0], F32),
        ("too long", "RANGE", [0.0, 1e30, 1e-30], F32),
        ("negative dimension", "ONE_HOT", [[1], -2, 1.0, 0.0], F32),
        ("a multiple is -1", "TILE", [X, [-1, 1]], F32),
        ("one for each axis", "TILE", [X, [1]], F32),
    ],
)
def test_bad_models(message, op, inputs, dtype):
    expect_error(message, op, inputs, out(dtype))


def test_squeeze_of_a_long_axis():
    expect_error("cannot squeeze axis 1", "SQUEEZE", [X], out(F32), options("SqueezeOptions", squeeze_dims=[1]))
