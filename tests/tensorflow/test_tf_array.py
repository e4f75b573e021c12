"""Ops that read shapes, make tensors, or move elements by a fixed rule."""

import numpy as np
import pytest
from tf_harness import (
    BOOL,
    F16,
    F32,
    F64,
    I8,
    I32,
    I64,
    U8,
    check,
    check_graph,
    const,
    expect_error,
    random,
    rng,
    run_ours,
    tf,
)


def sample(dtype, shape):
    if dtype is object:
        return np.array([b"x" * n for n in rng.integers(0, 30, np.prod(shape))], object).reshape(shape)
    return random(dtype, shape)


def ints(*values):
    return np.array(values, I32)


EVERY_SIZE = pytest.mark.parametrize("dtype", [F32, U8, I64, object])


def test_shapes():
    x = random(F32, [2, 1, 3, 1])
    check_graph(lambda x: [tf.shape(x), tf.shape(x, I64), tf.size(x), tf.rank(x), tf.size(x[0, 0, 0, 0])], x)
    check("ShapeN", input=[x, x[0]], out_type=I64)
    check("BroadcastArgs", s0=ints(2, 1), s1=ints(4, 1, 3))
    check("Reshape", tensor=x, shape=ints(-1, 2))
    check("Squeeze", input=x)
    check("Squeeze", input=x, axis=[-1])
    check("ExpandDims", input=x, axis=I32(-2))
    check("Bitcast", input=x, type=U8)
    check("Bitcast", input=random(I32, [3, 2]), type=I64)
    check("DeepCopy", x=x)


def test_new_tensors():
    check("Fill", dims=ints(2, 3), value=const(b"a"))
    for dtype in [F16, BOOL, I64]:
        check("ZerosLike", x=random(dtype, [2, 3]))
        check("OnesLike", x=random(dtype, [2, 3]))
    check("Empty", shape=ints(2, 2), dtype=F32, init=True)
    for start, limit, delta, dtype in [(3, 18, 4, I32), (5, -5, -3, I64), (0, 300, 0.1, F32), (1, 0, -0.3, F64)]:
        check("Range", start=dtype(start), limit=dtype(limit), delta=dtype(delta), tolerance=1e-7)
    for count in [1, 2, 7]:
        check("LinSpace", start=F32(0.1), stop=F32(-3), num=I32(count))
    for axis in [-1, 0]:
        check("OneHot", indices=ints(0, 4, -1, 2), depth=I32(4), on_value=2.0, off_value=F32(-1), axis=axis)
    for x in [random(BOOL, [3, 4]), np.array([0, 1j, 2], np.complex64), np.array([0, -0.0, 1], F32)]:
        check("Where", condition=x)


def test_lists():
    for x in [ints(4, 1, 4, 4, 2, 1), np.array([b"a", b"", b"a"], object), np.array([0, -0.0, 1], F32), ints()]:
        check("Unique", x=x)
        check("UniqueWithCounts", x=x, out_idx=I64)
        check("UniqueV2", x=x, axis=ints())
        check("ListDiff", x=x, y=x[1:2])
    for axis in [0, 1, -1]:
        check("UniqueWithCountsV2", x=rng.integers(0, 2, [2, 2, 2]).repeat(2, axis), axis=ints(axis))
    check("InvertPermutation", x=rng.permutation(9))
    expect_error("twice", "InvertPermutation", x=ints(0, 0))
    check("UnravelIndex", indices=ints(0, 23, 7), dims=ints(2, 3, 4))
    check("UnravelIndex", indices=I32(5), dims=ints(2, 3))
    expect_error("out of range", "UnravelIndex", indices=ints(6), dims=ints(2, 3))


@EVERY_SIZE
def test_joining_and_parting(dtype):
    x = sample(dtype, [2, 6, 3])
    check("ConcatV2", values=[x, x[:, :1], x[:, :0]], axis=-2)
    check("ConcatV2", values=[x, x], axis=I64(2))
    check("Concat", concat_dim=I32(0), values=[x, x[:1]])
    check("Pack", values=[x, x[::-1].copy()], axis=-2)
    check("Unpack", value=x, num=3, axis=2)
    check("Split", axis=I32(1), value=x, num_split=3)
    check("SplitV", value=x, size_splits=np.array([1, -1, 0]), axis=-2, num_split=3)
    check("Slice", input=x, begin=ints(1, 2, 0), size=ints(1, -1, 2))


def test_parallel_concat():
    x, y = random(F32, [1, 3]), random(F32, [1, 3])
    check("ParallelConcat", values=[x, y], shape=[2, 3], shaped=True)


@EVERY_SIZE
def test_rearranging(dtype):
    x = sample(dtype, [3, 4, 5])
    margins = np.array([[0, 2], [3, 1], [1, 0]], I32)
    check("Tile", input=x, multiples=ints(2, 1, 3))
    check("BroadcastTo", input=x[:, :1], shape=ints(2, 3, 4, 5))
    check("Pad", input=x, paddings=margins)
    check("PadV2", input=x, paddings=const(margins), constant_values=x[0, 0, :1].reshape([]))
    for mode in ["REFLECT", "SYMMETRIC"]:
        check("MirrorPad", input=x, paddings=margins, mode=mode)
    check("Transpose", x=x, perm=ints(2, 0, 1))
    check("Reverse", tensor=x, dims=np.array([True, False, True]))
    check("ReverseV2", tensor=x, axis=[-1, 1])
    check("ReverseSequence", input=x, seq_lengths=np.array([0, 5, 2]), seq_dim=2)
    check("Roll", input=x, shift=[1, -7, 2, 3], axis=[0, 2, -1, 0])
    check("Roll", input=x, shift=I64(-9), axis=I32(1))


def test_conjugate_transpose():
    check("ConjugateTranspose", x=random(F32, [2, 6]).view(np.complex64), perm=[1, 0])


@pytest.mark.parametrize("dtype", [F32, I8])
def test_blocks(dtype):
    x = random(dtype, [4, 4, 6, 8])
    margins = np.array([[1, 1], [0, 2]], I32)
    check("SpaceToDepth", input=x, block_size=2)
    check("DepthToSpace", input=x, block_size=2)
    check("SpaceToBatch", input=x, paddings=margins, block_size=2)
    check("BatchToSpace", input=x, crops=margins, block_size=2)
    check("SpaceToBatchND", input=x, block_shape=ints(3, 4), paddings=margins, shaped=True)
    check("BatchToSpaceND", input=x, block_shape=[1, 4], crops=const(margins))


@pytest.mark.parametrize("op", ["SpaceToDepth", "DepthToSpace"])
def test_blocks_with_channels_first(op):
    """TensorFlow has these only for the GPU."""
    x = random(F32, [2, 4, 6, 8])
    (expected,) = check(op, input=x, block_size=2)
    ((ours,),) = run_ours(op, input=x.transpose(0, 3, 1, 2).copy(), block_size=2, data_format="NCHW")
    np.testing.assert_array_equal(ours.transpose(0, 2, 3, 1), expected)
    expect_error("NCHW_VECT_C", op, input=x, block_size=2, data_format="NCHW_VECT_C")
