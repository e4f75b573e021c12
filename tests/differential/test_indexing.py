"""Ops that read or write where indices say, and those that find indices."""

import numpy as np
import pytest
from arrays import NUMBERS, PLAIN, STRING, any_shape, data, each_type, ints, moves, pick
from harness import check, expect_error
from samples import BOOL, F16, F32, I8, I16, I32, I64, U8, U32, random
from tflite_writer import const, options, out, type_code


def positions(dtype, lead, dims):
    return np.stack([random(dtype, lead, 0, dim - 1) for dim in dims], axis=-1)


@each_type(PLAIN)
@pytest.mark.parametrize("index_type", [I16, I32, I64])
def test_gather(dtype, index_type):
    shape = any_shape()
    axis = pick(0, len(shape) - 1)
    shared = pick(0, axis)
    indices = random(index_type, shape[:shared] + any_shape(0, 2), 0, shape[axis] - 1)
    table = options("GatherOptions", axis=axis - len(shape) * pick(0, 1), batch_dims=shared)
    moves("GATHER", dtype, [data(dtype, shape), indices], table)


def test_gather_edges():
    moves("GATHER", STRING, [data(STRING, [5]), [[4, 0], [0, 2]]], options("GatherOptions"))
    moves("GATHER", F32, [data(F32, [3, 2]), ints([])], options("GatherOptions"))
    moves("GATHER", F32, [data(F32, [2, 3]), [[2], [0]]], options("GatherOptions", axis=1, batch_dims=-1))


@each_type([*NUMBERS, BOOL, STRING])
def test_gather_nd(dtype):
    for index_type in (I16, I32, I64):
        shape = any_shape()
        indices = positions(index_type, any_shape(0, 2), shape[: pick(1, len(shape))])
        moves("GATHER_ND", dtype, [data(dtype, shape), indices])


@each_type([F32, I8, U8, I32, I64, BOOL])
def test_scatter_nd(dtype):
    for _ in range(2):
        shape, lead = any_shape(), any_shape(1, 2)
        depth = pick(1, len(shape))
        updates = random(dtype, lead + shape[depth:])
        check("SCATTER_ND", [positions(I32, lead, shape[:depth]), updates, shape], out(dtype))


@each_type([F32, I8, U8, I32, I64])
def test_sparse_to_dense(dtype):
    table = options("SparseToDenseOptions")
    for indices, shape, values in (
        (positions(I32, [6], [3, 4, 2]), [3, 4, 2], [6]),
        (ints([4, 0], I64), [5], []),
        (ints(2), [3], []),
    ):
        inputs = [indices, const(ints(shape, indices.dtype)), data(dtype, values), data(dtype, [])]
        moves("SPARSE_TO_DENSE", dtype, inputs, table)


@each_type([F32, I8, U8, I32])
def test_embedding_lookup(dtype):
    moves("EMBEDDING_LOOKUP", dtype, [random(I32, [9], 0, 4), data(dtype, [5, 3, 2])])


@each_type([F32, F16])
@pytest.mark.parametrize("stored", ["INT8", "UINT8", "INT4", "INT2"])
@pytest.mark.parametrize("scales", [1, 5])
def test_hybrid_embedding_lookup(dtype, stored, scales):
    limit = {"INT4": 7, "INT2": 1}.get(stored, 127)
    values = random(I8, [5, 12], -limit, limit).view(U8 if stored == "UINT8" else I8)
    table = const(values, random(F32, [scales], 0.01, 0.1), type=stored)
    check("EMBEDDING_LOOKUP", [random(I32, [9], 0, 4), table], out(dtype), tolerance=1e-6)


def test_blockwise_embedding_lookup():
    table = const(random(I8, [5, 64], -8, 7), type="INT4", block_scales=const(random(F16, [5, 2], 0.01, 0.1)))
    check("EMBEDDING_LOOKUP", [random(I32, [9], 0, 4), table], out(F32), tolerance=1e-6, variants=False)


@each_type([F32, U8, I16, I32, I64])
@pytest.mark.parametrize(("sequence", "batch"), [(0, 2), (2, 1), (3, 0)])
def test_reverse_sequence(dtype, sequence, batch):
    shape = [3, 4, 5, 6]
    lengths = random(I64 if batch else I32, [shape[batch]], 0, shape[sequence])
    table = options("ReverseSequenceOptions", seq_dim=sequence, batch_dim=batch)
    moves("REVERSE_SEQUENCE", dtype, [data(dtype, shape), lengths], table)


@each_type([BOOL, F32, I8, U8, I32, U32, I64])
def test_where(dtype):
    for condition in (random(BOOL, any_shape()), np.zeros([3, 2], BOOL), np.array([0.0, -0.0, 128.0])):
        check("WHERE", [condition.astype(dtype)], out(I64))


@each_type([F32, I8, U8, I16, I32, I64])
@pytest.mark.parametrize("index_type", [I32, I64])
def test_unique(dtype, index_type):
    values = np.concatenate([random(I32, [30], 0, 9), [0.0, -0.0]]).astype(dtype)
    check(
        "UNIQUE", [values], [out(dtype), out(index_type)], options("UniqueOptions", idx_out_type=type_code(index_type))
    )


X = np.zeros([2, 3], F32)


@pytest.mark.parametrize(
    ("message", "op", "inputs", "table"),
    [
        ("index 2 is out of range", "GATHER", [X, ints([0, 2])], None),
        ("index -1 is out of range", "GATHER", [X, [-1]], None),
        ("axis of size 0", "GATHER", [X[:0], ints([0])], None),
        ("expected integers", "GATHER", [X, [0.0]], None),
        ("batch dimensions", "GATHER", [X, [[0]]], options("GatherOptions", axis=1, batch_dims=1)),
        ("batch_dims is 1", "GATHER", [X, [0, 0]], options("GatherOptions", batch_dims=1)),
        ("index 3 is out of range", "GATHER_ND", [X, ints([[0, 3]])], None),
        ("no positions", "GATHER_ND", [X, [[0, 0, 0]]], None),
        ("index 2 is out of range", "EMBEDDING_LOOKUP", [ints([2]), const(X.astype(I8), 0.5)], None),
        ("index 4 is out of range", "SCATTER_ND", [ints([[4], [0]]), X, [4, 3]], None),
        ("updates have shape", "SCATTER_ND", [[[0]], X, [4, 3]], None),
        ("index 5 is out of range", "SPARSE_TO_DENSE", [ints([5]), [5], 1.0, 0.0], None),
        ("for 1 positions", "SPARSE_TO_DENSE", [[0], [5], [1.0, 2.0], 0.0], None),
        ("a length is 4", "REVERSE_SEQUENCE", [X, ints([4, 0])], options("ReverseSequenceOptions", seq_dim=1)),
        ("both the batch and the sequence", "REVERSE_SEQUENCE", [X, [0, 0]], None),
    ],
)
def test_bad_models(message, op, inputs, table):
    expect_error(message, op, inputs, out(F32), table)
