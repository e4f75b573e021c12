"""Sparse and ragged tensors."""

import numpy as np
import pytest
from tf_harness import F16, F32, F64, I32, I64, check, check_graph, expect_error, random, tf

ops = tf.raw_ops


def sparse(shape, dtype=F32, density=0.5, seed=0, shuffled=False):
    choose = np.random.default_rng(seed)
    indices = np.argwhere(choose.random(shape) < density).astype(I64)
    numbers = choose.integers(1, 6, len(indices))
    values = np.array([b"w%d" % n for n in numbers], object) if dtype is object else (numbers * 1.5 - 4).astype(dtype)
    return [choose.permutation(indices) if shuffled else indices, values, np.array(shape, I64)]


def named(prefix, tensor):
    return {prefix + name: part for name, part in zip(("indices", "values", "shape"), tensor, strict=True)}


def longs(*numbers):
    return np.array(numbers, I64)


@pytest.mark.parametrize("dtype", [F32, object])
@pytest.mark.parametrize("density", [0, 0.15, 1])
def test_structure(dtype, density):
    def build(x, mixed, other, default):
        indices, values, shape = x
        return (
            ops.SparseToDense(sparse_indices=indices, output_shape=shape, sparse_values=values, default_value=default),
            [
                ops.SparseReshape(input_indices=mixed[0], input_shape=shape, new_shape=to)
                for to in ([-1, 6], [30], shape)
            ],
            ops.SparseReorder(**named("input_", mixed)),
            ops.SparseConcat(
                indices=[indices, other[0]], values=[values, other[1]], shapes=[shape, other[2]], concat_dim=-2
            ),
            [ops.SparseSlice(**named("", x), start=start, size=[2, 9, 1]) for start in ([1, 1, 0], [7, 0, 0])],
            ops.SparseSplit(split_dim=0, **named("", x), num_split=3),
            [
                ops.SparseFillEmptyRows(indices=i, values=values, dense_shape=shape, default_value=default)
                for i in (indices, mixed[0])
            ],
        )

    tensors = [sparse([5, 3, 2], dtype, density, shuffled=shuffled) for shuffled in (False, True)]
    check_graph(build, *tensors, sparse([5, 1, 2], dtype), np.array(b"-" if dtype is object else 9, dtype))


@pytest.mark.parametrize("name", ["Sum", "Mean", "SqrtN"])
@pytest.mark.parametrize(("dtype", "tolerance"), [(F32, 1e-5), (F64, 1e-12), (F16, 2e-3)])
def test_segments(name, dtype, tolerance):
    for rows, segments in (([4, 0, 0, 2, 1], [0, 0, 0, 3, 3]), ([], [])):
        inputs = {"data": random(dtype, [5, 3, 4]), "indices": longs(*rows), "segment_ids": np.array(segments, I32)}
        check("SparseSegment" + name, tolerance=tolerance, **inputs)
        check(f"SparseSegment{name}WithNumSegments", num_segments=6, tolerance=tolerance, **inputs)


@pytest.mark.parametrize("dtype", [F32, I32])
@pytest.mark.parametrize("density", [0, 0.5])
def test_arithmetic(dtype, density):
    def build(a, b, dense, row):
        pair = named("a_", a) | named("b_", b)
        reductions = (ops.SparseReduceSum, ops.SparseReduceMax, ops.SparseReduceSumSparse, ops.SparseReduceMaxSparse)
        return (
            [
                ops.SparseTensorDenseMatMul(**named("a_", a), b=dense, **{flag: True})
                for flag in ("adjoint_a", "adjoint_b")
            ],
            ops.SparseTensorDenseAdd(**named("a_", a), b=dense),
            [ops.SparseAdd(**pair, thresh=dtype(threshold)) for threshold in (0, 3)],
            [op(**pair) for op in (ops.SparseSparseMaximum, ops.SparseSparseMinimum)],
            [
                op(**named("sp_", a), dense=row)
                for op in (ops.SparseDenseCwiseAdd, ops.SparseDenseCwiseMul, ops.SparseDenseCwiseDiv)
            ],
            [
                op(**named("input_", a), reduction_axes=[axis], keep_dims=axis == 0)
                for op in reductions
                for axis in (0, -1)
            ],
            ops.SparseReduceSum(**named("input_", a), reduction_axes=[0, 1]),
        )

    dense = np.arange(20, dtype=dtype).reshape(4, 5) + 1
    check_graph(build, sparse([4, 5], dtype, density), sparse([4, 5], dtype, seed=1), dense, dense[:, :1].copy())


def test_softmax():
    check("SparseSoftmax", **named("sp_", sparse([3, 2, 4], shuffled=True)))


@pytest.mark.parametrize("dtype", [I32, object])
@pytest.mark.parametrize("operation", ["a-b", "b-a", "intersection", "union"])
def test_sets(dtype, operation):
    def build(a, b, x, y):
        return (
            ops.DenseToDenseSetOperation(set1=x, set2=y, set_operation=operation),
            ops.DenseToSparseSetOperation(set1=x, **named("set2_", b), set_operation=operation),
            ops.SparseToSparseSetOperation(**named("set1_", a), **named("set2_", b), set_operation=operation),
            ops.SetSize(**named("set_", a)),
        )

    x, y = (sparse([2, 3, size], dtype, 1, seed=size)[1].reshape(2, 3, size) for size in (4, 3))
    check_graph(build, sparse([2, 3, 4], dtype, 0.3), sparse([2, 3, 5], dtype, seed=1), x, y)


@pytest.mark.parametrize("dtype", [I64, F32, object])
@pytest.mark.parametrize("normalize", [False, True])
def test_edit_distance(dtype, normalize):
    inputs = named("hypothesis_", sparse([5, 4, 4], dtype, 0.35)) | named(
        "truth_", sparse([6, 3, 5], dtype, 0.35, seed=1)
    )
    check("EditDistance", normalize=normalize, **inputs)


def test_crosses():
    def build(a, b, words, numbers, splits):
        columns = {name: [a[i], b[i]] for i, name in enumerate(("indices", "values", "shapes"))}
        both = columns | {"dense_inputs": [words, numbers]}
        ragged = {"ragged_values": [tf.reshape(words, [-1])], "ragged_row_splits": [splits], "dense_inputs": [numbers]}
        ragged |= {"sparse_indices": [a[0]], "sparse_values": [a[1]], "sparse_shape": [a[2]], "input_order": "SDR"}
        results = [ops.SparseCrossV2(**both, sep="+")]
        for dtype, buckets in ((tf.string, 0), (tf.int64, 0), (tf.int64, 100)):
            common = {"hashed_output": dtype == tf.int64, "num_buckets": buckets, "hash_key": 956888297470}
            inputs = both if dtype == tf.int64 else {name: x[:1] for name, x in both.items()}
            results.append(ops.SparseCross(**inputs, **common, out_type=dtype, internal_type=dtype))
            results.append(ops.RaggedCross(**ragged, **common, out_values_type=dtype, out_row_splits_type=tf.int64))
        results.append(ops.SparseCrossHashed(**both, num_buckets=1000, strong_hash=False, salt=[1, 2]))
        results.append(
            ops.SparseCrossHashed(**columns, dense_inputs=[words], num_buckets=0, strong_hash=True, salt=[1, 2])
        )
        return results

    words = sparse([4, 2], object, 1)[1].reshape(4, 2)
    check_graph(
        build, sparse([4, 3], object), sparse([4, 4], I64, seed=2), words, random(I64, [4, 1]), longs(0, 1, 5, 5, 8)
    )


SPLITS = [longs(0, 2, 2, 5), longs(0, 1, 1, 4, 6, 7)]


@pytest.mark.parametrize("values", [random(F32, [7, 2]), sparse([7], object, 1)[1]])
def test_ragged(values):
    check("RaggedTensorToSparse", rt_nested_splits=SPLITS, rt_dense_values=values)
    for indices in (longs(2, 0, 2, 1), longs(2, 0, 0, 1).reshape(2, 2), np.int32(2), longs()):
        inputs = {"params_nested_splits": SPLITS, "params_dense_values": values, "indices": indices}
        check("RaggedGather", OUTPUT_RAGGED_RANK=indices.ndim + 1, **inputs)
    row_ids = [np.int64(3), longs(0, 0, 2, 2, 2), longs(0, 2, 2, 2, 3, 3, 4)]
    inner = values.shape[1:]
    for partitions, types in ((SPLITS, ["ROW_SPLITS"] * 2), (row_ids, ["FIRST_DIM_SIZE"] + ["VALUE_ROWIDS"] * 2)):
        for shape, default in (
            (np.int64(-1), values.ravel()[:1].reshape(())),
            (longs(4, -1, 2, *inner), values[:1].reshape(inner)),
        ):
            check(
                "RaggedTensorToTensor",
                shape=shape,
                values=values,
                default_value=default,
                row_partition_tensors=partitions,
                row_partition_types=types,
            )


def test_ragged_fill_and_range():
    check(
        "RaggedFillEmptyRows",
        value_rowids=longs(1, 1, 3),
        values=random(F32, [3]),
        nrows=np.int64(5),
        default_value=2.0,
    )
    for dtype in (I32, I64, F32):
        starts, limits, steps = np.array([[0, 5, 3, 9], [300, 5, 1, 2.5], [1, 1, 2, -2.5]]).astype(dtype)
        check("RaggedRange", starts=starts, limits=limits, deltas=steps)
        check("RaggedRange", starts=dtype(1), limits=limits, deltas=dtype(2), Tsplits=tf.int32)


def test_bad_structure():
    indices, values, shape = sparse([3, 4])
    expect_error("outside a dimension", "SparseReshape", input_indices=indices + 2, input_shape=shape, new_shape=[-1])
    expect_error("cannot take shape", "SparseReshape", input_indices=indices, input_shape=shape, new_shape=[5, -1])
    expect_error("values for", "SparseReorder", **named("input_", [indices, values[1:], shape]))
    expect_error(
        "outside the 1 rows",
        "SparseFillEmptyRows",
        indices=indices,
        values=values,
        dense_shape=[1, 4],
        default_value=0.0,
    )
    expect_error("rising order", "SparseSegmentSum", data=values, indices=longs(0, 1), segment_ids=longs(1, 0))
    expect_error("99", "SparseSegmentSum", data=values, indices=longs(99), segment_ids=longs(0))
    expect_error(
        "row splits must rise", "RaggedTensorToSparse", rt_nested_splits=[longs(0, 9, 2)], rt_dense_values=values[:2]
    )
    expect_error("step of row 0", "RaggedRange", starts=longs(0), limits=longs(1), deltas=longs(0))


def test_feature_columns():
    def build(words, number):
        columns = tf.feature_column
        hashed = columns.categorical_column_with_hash_bucket("words", 7)
        listed = columns.categorical_column_with_vocabulary_list("words", ["w1", "w2"], num_oov_buckets=2)
        buckets = columns.bucketized_column(columns.numeric_column("number"), [-0.5, 0.5])
        crossed = columns.indicator_column(columns.crossed_column(["words", buckets], 5))
        table = random(F32, [7, 3])
        embedded = columns.embedding_column(hashed, 3, initializer=lambda *_, **__: table, trainable=False)
        with tf.compat.v1.variable_scope("", custom_getter=lambda *_, **__: tf.constant(table)):
            y = tf.compat.v1.feature_column.input_layer(
                {"words": words, "number": number}, [embedded, crossed, columns.indicator_column(listed)]
            )
        graph = tf.compat.v1.get_default_graph()
        for node in graph.get_operations():
            if node.type.startswith(("LookupTableFind", "LookupTableSize")):
                node._add_control_input(tf.compat.v1.tables_initializer())
        return y

    check_graph(build, np.array([[b"w1", b"x"], [b"", b""], [b"w2", b""]], object), random(F32, [3, 1]), shaped=True)


@pytest.mark.parametrize("dtype", [I32, I64])
def test_a_function_is_mapped_over_ragged_rows(dtype):
    def build(values, inner, outer):
        rows = tf.RaggedTensor.from_row_splits(values, inner, validate=False)
        nested = tf.RaggedTensor.from_row_splits(rows, outer, validate=False)
        words = tf.strings.as_string(rows)
        sums = tf.map_fn(tf.reduce_sum, rows, fn_output_signature=tf.float32)
        backwards = tf.map_fn(lambda x: x[::-1], words)
        return sums, backwards, tf.map_fn(lambda x: x * 2, nested)

    splits = np.array([0, 2, 2, 3, 7], dtype), np.array([0, 3, 3, 4], dtype)
    check_graph(build, random(F32, [7, 2]), *splits, shaped=True)


@pytest.mark.parametrize(
    ("depth", "batched", "shape", "new_depth"),
    [
        (2, False, [], 2),
        (2, True, [4], 2),
        (2, True, [2, 2], 3),
        (1, True, [2, 2], 2),
        (0, True, [5], 0),
        (0, False, [], 0),
    ],
)
def test_ragged_variants(depth, batched, shape, new_depth):
    def build(values, splits, shape, new_depth=new_depth):
        handles = ops.RaggedTensorToVariant(rt_nested_splits=splits, rt_dense_values=values, batched_input=batched)
        return ops.RaggedTensorFromVariant(
            encoded_ragged=tf.reshape(handles, shape),
            input_ragged_rank=depth - batched if depth else -1,
            output_ragged_rank=new_depth,
            Tvalues=values.dtype,
        )

    splits = [np.array([0, 1, 1, 3, 4], I64), np.array([0, 2, 2, 3, 5], I64)][2 - depth :]
    check_graph(build, random(F32, [5, 3]), splits, I32(shape))
    if depth == 2:
        expect_error("levels of splits", lambda *x: build(*x, new_depth + 1), random(F32, [5, 3]), splits, I32(shape))
