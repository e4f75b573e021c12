"""Ops that join, part, slice, pad and reorder tensors."""

import numpy as np
import pytest
from arrays import NUMBERS, PLAIN, STRING, any_shape, data, each_type, ints, moves, pick
from harness import check, expect_error, quantized, run_ours
from samples import BOOL, F16, F32, I8, I16, I32, I64, U8, U32, random, rng
from tflite_writer import RELU, const, frames, one_op, options, out


def resized(shape, axis, size):
    result = list(shape)
    result[axis] = size
    return result


def any_axis(shape):
    return pick(-len(shape), len(shape) - 1)


@each_type([*PLAIN, U32])
def test_concatenation(dtype):
    for _ in range(3):
        shape = any_shape(most_rank=6)
        axis = any_axis(shape)
        parts = [data(dtype, resized(shape, axis, pick(0, 4))) for _ in range(pick(1, 6))]
        moves("CONCATENATION", dtype, parts, options("ConcatenationOptions", axis=axis))


def test_concatenation_rescales():
    parts = [quantized(U8, [9, 7], 0.1, 100), quantized(U8, [9, 3], 0.07, 3), quantized(U8, [9, 1], 0.3, 200)]
    check("CONCATENATION", parts, out(U8, 0.1, 100), options("ConcatenationOptions", axis=1))


def test_concatenation_of_scalars():
    moves("CONCATENATION", I32, [1, 2, 3], options("ConcatenationOptions"))


def test_concatenation_activates():
    """The schema has this option, but LiteRT's kernels refuse or ignore it."""
    parts = [random(F32, [5]), random(F32, [4])]
    model = one_op("CONCATENATION", parts, out(F32), options("ConcatenationOptions", fused_activation_function=RELU))
    np.testing.assert_array_equal(run_ours(model.serialize(), [(None, parts)])[0][0], np.concatenate(parts).clip(0))


@each_type([*NUMBERS, U32])
def test_pack(dtype):
    for shape in ([], [2, 0], any_shape(), any_shape()):
        count, axis = pick(1, 4), any_axis([1, *shape])
        parts = [data(dtype, shape) for _ in range(count)]
        moves("PACK", dtype, parts, options("PackOptions", values_count=count, axis=axis))


@each_type([F32, I8, U8, I16, I32, BOOL])
def test_unpack(dtype):
    for shape in ([3], any_shape(), any_shape()):
        axis = any_axis(shape)
        moves("UNPACK", dtype, [data(dtype, shape)], options("UnpackOptions", num=shape[axis], axis=axis), shape[axis])


@each_type(NUMBERS)
def test_splits(dtype):
    for index_type in (I32, I64):
        shape, parts = any_shape(), pick(1, 4)
        axis = any_axis(shape)
        x = data(dtype, resized(shape, axis, 12))
        moves("SPLIT", dtype, [axis, x], options("SplitOptions", num_splits=parts), parts)
        sizes = ints([5, 0, -1, 3] if index_type is I32 else [1, 2, 3, 6], index_type)
        moves("SPLIT_V", dtype, [x, const(sizes), axis], options("SplitVOptions", num_splits=4), 4)


@each_type([*PLAIN, U32, STRING])
def test_slice(dtype):
    for index_type in (I32, I64):
        shape = any_shape()
        begin = [pick(0, dim - 1) for dim in shape]
        size = [pick(1, dim - first) if pick(0, 3) else -1 for dim, first in zip(shape, begin, strict=True)]
        moves("SLICE", dtype, [data(dtype, shape), ints(begin, index_type), const(ints(size, index_type))])


def test_empty_slice():
    moves("SLICE", F32, [data(F32, [3, 4]), [3, 1], [0, 2]])


@each_type([*PLAIN, U32, STRING])
def test_strided_slice_types(dtype):
    moves("STRIDED_SLICE", dtype, [data(dtype, [4, 7]), [3, 1], [0, 99], [-2, 3]], options("StridedSliceOptions"))


@pytest.mark.parametrize("trial", range(60))
def test_strided_slice_masks(trial):
    """Against NumPy's indexing, which is what the op means. LiteRT is the oracle where it agrees with that."""
    x = random(F32, any_shape(most_rank=4))
    kinds = [rng.choice(["range", "range", "shrink"]) for _ in range(pick(1, x.ndim))]
    for extra in ["new"] * pick(0, 1) + ["ellipsis"] * (trial % 2):
        kinds.insert(pick(0, len(kinds)), extra)
    index, lists = [], []
    masks = dict.fromkeys(["begin_mask", "end_mask", "ellipsis_mask", "new_axis_mask", "shrink_axis_mask"], 0)
    for i, kind in enumerate(kinds):
        begin, end, stride = pick(-6, 6), pick(-6, 6), int(rng.choice([1, 1, 2, 3, -1, -2]))
        if kind == "range":
            open_begin, open_end = pick(0, 1), pick(0, 1)
            masks["begin_mask"] |= open_begin << i
            masks["end_mask"] |= open_end << i
            index.append(slice(None if open_begin else begin, None if open_end else end, stride))
        else:
            begin, stride = pick(-1, 0), 1
            masks["ellipsis_mask" if kind == "ellipsis" else f"{kind}_axis_mask"] |= 1 << i
            index.append({"shrink": begin, "new": None, "ellipsis": ...}[kind])
        lists.append((begin, end, stride))
    inputs = [x, *map(list, zip(*lists, strict=True))]
    expected = x[tuple(index)]
    table = options("StridedSliceOptions", **masks)
    ours = run_ours(one_op("STRIDED_SLICE", inputs, out(F32), table).serialize(), [(None, [x])])[0][0]
    np.testing.assert_array_equal(ours, expected, strict=True)
    # LiteRT gives an empty backward range one element, and an ellipsis at least one axis.
    if expected.size and not (trial % 2 and len(kinds) - kinds.count("new") > x.ndim):
        moves("STRIDED_SLICE", F32, inputs, table)


def test_strided_slice_follows_a_fed_index():
    """As in a loop: the shape stays, and the place moves from run to run."""
    begin = frames([ints([i, 0]) for i in (0, 2, -1)])
    table = options("StridedSliceOptions", begin_mask=2, end_mask=2, shrink_axis_mask=1)
    moves("STRIDED_SLICE", F32, [data(F32, [4, 5]), begin, ints([0, 0]), [1, 1]], table)
    moves("SLICE", F32, [data(F32, [4, 5]), frames([ints([i, 1]) for i in (0, 2)]), [2, 3]])


def test_strided_slice_offset():
    table = options("StridedSliceOptions", offset=True)
    moves("STRIDED_SLICE", F32, [data(F32, [6, 9]), ints([1, -2]), [4, -6], [2, -1]], table)


@each_type([F32, F16, I8, I16, I32, I64, BOOL])
def test_dynamic_update_slice(dtype):
    for index_type in (I32, I64):
        shape = any_shape()
        box = data(dtype, [pick(1, dim) for dim in shape])
        moves("DYNAMIC_UPDATE_SLICE", dtype, [data(dtype, shape), box, random(index_type, [len(shape)], -2, 6)])


@each_type([*NUMBERS, BOOL])
def test_pads(dtype):
    for index_type in (I32, I64):
        shape = any_shape()
        paddings = const(random(index_type, [len(shape), 2], 0, 2))
        moves("PAD", dtype, [data(dtype, shape), paddings])
        moves("PADV2", dtype, [data(dtype, shape), paddings, data(dtype, [])])


def test_pad_of_nothing():
    moves("PAD", F32, [data(F32, [0, 2]), [[1, 1], [0, 1]]])


@each_type(NUMBERS)
@pytest.mark.parametrize("mode", [0, 1])
def test_mirror_pad(dtype, mode):
    shape = any_shape()
    paddings = ints([[pick(0, dim - 1 + mode) for _ in range(2)] for dim in shape], I64 if mode else I32)
    moves("MIRROR_PAD", dtype, [data(dtype, shape), paddings], options("MirrorPadOptions", mode=mode))


@each_type(NUMBERS)
def test_dilate(dtype):
    shape = any_shape()
    moves("DILATE", dtype, [data(dtype, shape), random(I32, [len(shape)], 1, 3), data(dtype, [])])


@each_type(PLAIN)
def test_transpose(dtype):
    for shape in (any_shape(most_rank=6), any_shape(), [3, 0], [19, 3, 35]):
        axes = [int(axis) - len(shape) * pick(0, 1) for axis in rng.permutation(len(shape))]
        moves("TRANSPOSE", dtype, [data(dtype, shape), axes])


@each_type(PLAIN)
def test_reverse(dtype):
    shape = any_shape()
    moves("REVERSE_V2", dtype, [data(dtype, shape), [any_axis(shape)]])
    moves("REVERSE_V2", dtype, [data(dtype, [2, 3, 4, 2]), [2, 1]])


@each_type([F32, I8, U8, I32, I64])
@pytest.mark.parametrize("block", [1, 2, 3])
def test_depth_and_space(dtype, block):
    deep, wide = [2, 3, 5, block * block * pick(1, 3)], [2, 2 * block, 5 * block, pick(1, 3)]
    moves("DEPTH_TO_SPACE", dtype, [data(dtype, deep)], options("DepthToSpaceOptions", block_size=block))
    moves("SPACE_TO_DEPTH", dtype, [data(dtype, wide)], options("SpaceToDepthOptions", block_size=block))


@each_type(NUMBERS)
@pytest.mark.parametrize("axes", [1, 2])
def test_space_and_batch(dtype, axes):
    block, margins = random(I32, [axes], 1, 3), random(I32, [axes, 2], 0, 2)
    blocks = random(I32, [axes], 5, 6)
    space = [2, *(blocks * block - margins.sum(axis=1)).tolist(), 3]
    moves("SPACE_TO_BATCH_ND", dtype, [data(dtype, space), const(block), const(margins)])
    batches = [2 * int(block.prod()), *blocks.tolist(), 3]
    moves("BATCH_TO_SPACE_ND", dtype, [data(dtype, batches), const(block), const(margins)])


@each_type([F32, I8, U8, I16, I32, I64])
def test_diagonals(dtype):
    moves("MATRIX_DIAG", dtype, [data(dtype, any_shape(most_rank=3))])
    for shape in ([2, 3, 5], [4, 2]):
        moves("MATRIX_SET_DIAG", dtype, [data(dtype, shape), data(dtype, [*shape[:-2], min(shape[-2:])])])


X = np.zeros([2, 3], F32)
IMAGE = np.zeros([1, 3, 4, 6], F32)
HUGE = const(ints([[2**62, 2**62], [0, 0]], I64))


@pytest.mark.parametrize(
    ("message", "op", "inputs", "table"),
    [
        ("cannot join shapes [2, 3] and [3, 2]", "CONCATENATION", [X, X.T], None),
        ("expected float32", "CONCATENATION", [X, X.astype(I32)], None),
        ("axis 2 is out of range", "CONCATENATION", [X, X], options("ConcatenationOptions", axis=2)),
        ("cannot stack", "PACK", [X, X.T], options("PackOptions", values_count=2)),
        ("count 3 tensors", "PACK", [X, X], options("PackOptions", values_count=3)),
        ("does not give 1 outputs", "UNPACK", [X], options("UnpackOptions", num=1)),
        ("leave over 1", "SPLIT_V", [X, [2], 1], options("SplitVOptions", num_splits=1)),
        ("size -2 does not fit", "SPLIT_V", [X, [-2], 1], options("SplitVOptions", num_splits=1)),
        ("3 elements from 1 do not fit", "SLICE", [X, [0, 1], [1, 3]], None),
        ("from -1 do not fit", "SLICE", [X, ints([-1, 0]), [1, 3]], None),
        ("a stride is 0", "STRIDED_SLICE", [X, [0], [1], [0]], None),
        ("indexes 3 axes", "STRIDED_SLICE", [X, [0] * 3, [1] * 3, [1] * 3], None),
        (
            "index 2 is out",
            "STRIDED_SLICE",
            [X, ints([2]), [3], [1]],
            options("StridedSliceOptions", shrink_axis_mask=1),
        ),
        ("do not fit", "STRIDED_SLICE", [X, ints([1]), [2], [1]], options("StridedSliceOptions", offset=True)),
        ("do not fit", "DYNAMIC_UPDATE_SLICE", [X, X.T, [0, 0]], None),
        ("a margin is -1", "PAD", [X, [[0, -1], [0, 0]]], None),
        ("expected [2, 2]", "PAD", [X, [[0, 1]]], None),
        ("too large a size", "PAD", [X, HUGE], None),
        ("expected one element", "PADV2", [X, [[0, 1], [0, 0]], [1.0, 2.0]], None),
        ("cannot mirror 2 elements", "MIRROR_PAD", [X, [[2, 0], [0, 0]]], None),
        ("a dilation is 0", "DILATE", [X, [0, 1], 0.0], None),
        ("axis 1 twice", "TRANSPOSE", [X, [1, -1]], None),
        ("listed twice", "REVERSE_V2", [X, [0, 0]], None),
        ("6 channels", "DEPTH_TO_SPACE", [IMAGE], options("DepthToSpaceOptions", block_size=2)),
        ("block size is 0", "SPACE_TO_DEPTH", [IMAGE], None),
        ("multiple of 2", "SPACE_TO_BATCH_ND", [IMAGE, [2, 2], [[0, 0], [0, 0]]], None),
        ("cannot crop 4", "BATCH_TO_SPACE_ND", [IMAGE, [1, 1], [[2, 2], [0, 0]]], None),
        ("expected [2]", "MATRIX_SET_DIAG", [X, [1.0]], None),
    ],
)
def test_bad_models(message, op, inputs, table):
    expect_error(message, op, inputs, out(F32), table)
