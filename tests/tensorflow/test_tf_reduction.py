"""Ops that combine, count or rank elements."""

import itertools

import numpy as np
import pytest
import tensorling_ctypes as tl
from tf_harness import (
    BOOL,
    F16,
    F32,
    F64,
    I16,
    I32,
    I64,
    U8,
    assert_same,
    check,
    check_graph,
    const,
    covered_ops,
    expect_error,
    random,
    run_ours,
    tf,
)


def small(dtype, shape, low=-3, high=4):
    return random(dtype, shape, low, high)


@pytest.mark.parametrize("op", ["Sum", "Mean", "Prod", "Max", "Min", "EuclideanNorm", "All", "Any"])
def test_reduce(op):
    types = [BOOL] if op in ["All", "Any"] else [F32, F64, I32, I64]
    types += [np.complex64] if op in ["Sum", "Mean", "EuclideanNorm"] else []
    reduce = getattr(tf.raw_ops, op)
    forms = list(itertools.product([[], 1, [0, -1], [0, 1, 2]], [False, True]))
    for dtype in types:
        x = small(dtype, [2, 3, 4])
        check_graph(lambda x: [reduce(input=x, axis=tf.constant(a, I32), keep_dims=k) for a, k in forms], x)
    check(op, input=x, axis=np.array([2], I64))
    check(op, input=np.zeros([0, 3], types[0]), axis=0)
    expect_error("axis 3", op, input=x, axis=3)


@pytest.mark.parametrize("shape", [[70, 3], [5, 300], [300, 40]])
def test_extremes_keep_nan(shape):
    x = random(F32, shape)
    x[0, 0] = x[3, -1] = x[-1, 1] = np.nan
    for dtype in [F32, F64]:
        extremes = [tf.reduce_max, tf.reduce_min]
        check_graph(lambda x, each=extremes: [f(x, axis) for f in each for axis in [0, 1, None]], x.astype(dtype))


@pytest.mark.parametrize("op", ["ArgMax", "ArgMin"])
def test_arg_reduce(op):
    for dtype, index in [(F32, I64), (I32, I32), (U8, I64), (F16, I32)]:
        check(op, input=small(dtype, [3, 9, 2], 0), dimension=I32(1), output_type=index)
    check("ArgMax", input=random(F32, [3, 9]), dimension=-1, output_type=I16)


@pytest.mark.parametrize("op", ["Cumsum", "Cumprod", "CumulativeLogsumexp"])
def test_cumulative(op):
    forms = list(itertools.product([0, -1], [False, True], [False, True]))
    types = {"Cumsum": [F32, I32, np.complex64], "Cumprod": [F32, I64]}.get(op, [F32, F64])
    function = getattr(tf.raw_ops, op)
    for dtype in types:
        check_graph(
            lambda x: [function(x=x, axis=a, exclusive=e, reverse=r) for a, e, r in forms], small(dtype, [4, 5])
        )


@pytest.mark.parametrize("kind", ["Sum", "Prod", "Max", "Min", "Mean"])
def test_segments(kind):
    ids = np.array([1, 1, 2, 5, 5, 5], I32)
    for data in [small(F32, [6, 2, 3]), small(I32, [6])]:
        check(f"Segment{kind}", data=data, segment_ids=ids)
        if kind != "Mean":
            sorted_case = {"data": data, "segment_ids": ids, "num_segments": 7}
            # TensorFlow has the second versions only for XLA.
            assert_same(run_ours(f"Segment{kind}V2", **sorted_case)[0], check(f"UnsortedSegment{kind}", **sorted_case))
            check(f"UnsortedSegment{kind}", data=data, segment_ids=np.array([3, -1, 0, 3, 1, 0]), num_segments=I32(5))
    check(f"Segment{kind}", data=small(F32, [0, 2]), segment_ids=ids[:0])
    expect_error("sorted", f"Segment{kind}", data=small(F32, [6]), segment_ids=ids[::-1].copy())


def test_empty_segments_of_half_floats_are_finite():
    check("UnsortedSegmentMax", data=small(F16, [2]), segment_ids=[0, 2], num_segments=3)


def test_bins():
    values = small(I32, [3, 8], 0, 9)
    for weights in [small(F32, [3, 8]), np.zeros([0], I64)]:
        flat = weights.ravel()
        check("Bincount", arr=values, size=I32(6), weights=weights)
        check("DenseBincount", input=values, size=6, weights=weights)
        check("DenseBincount", input=values.ravel(), size=11, weights=flat)
        check("RaggedBincount", splits=np.array([0, 0, 5, 5, 24, 24]), values=values.ravel(), size=7, weights=flat)
        for shape in [[3, 8], [24]]:
            where = np.argwhere(np.ones(shape))
            check(
                "SparseBincount",
                indices=where,
                values=values.ravel(),
                dense_shape=np.array(shape),
                size=7,
                weights=flat,
            )
    check("DenseBincount", input=values, size=6, weights=np.zeros([0], F32), binary_output=True)
    expect_error("expected 0 or more", "Bincount", arr=values - 20, size=6, weights=np.zeros([0], F32))
    for dtype in [F32, I32]:
        check("HistogramFixedWidth", values=small(dtype, [50], -9, 9), value_range=np.array([-4, 6], dtype), nbins=5)
        check("Bucketize", input=small(dtype, [4, 5]), boundaries=[-1.0, 0.0, 0.0, 2.5])
        for op in ["LowerBound", "UpperBound"]:
            check(op, sorted_inputs=np.sort(small(dtype, [2, 9])), values=small(dtype, [2, 5], -5, 5), out_type=I64)


def test_ranks():
    scores = small(I32, [6, 9]).astype(F32)
    check("TopKV2", input=scores, k=I32(4))
    check("TopKV2", input=scores, k=const(0), index_type=I64)
    for n, reverse in itertools.product([0, 3, 8], [False, True]):
        check("NthElement", input=scores, n=n, reverse=reverse)
    scores[1, 2], scores[2, 0] = np.nan, np.inf
    targets = np.array([0, 1, 2, -1, 9, 5], I32)
    for k in [0, 3, 9]:
        check("InTopK", predictions=scores, targets=targets, k=k)
        check("InTopKV2", predictions=scores, targets=targets, k=I32(k))


def test_top_k_of_old_graphs():
    """TensorFlow no longer builds it."""
    model = tl.Model(b"""
        node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } } }
        node { name: "y" op: "TopK" input: "x"
               attr { key: "T" value { type: DT_FLOAT } } attr { key: "k" value { i: 2 } } }
    """)
    session = tl.Session(model)
    session.select_tensors(["x"], ["y:0", "y:1"])
    x = random(F32, [3, 5])
    assert_same(session.run([x]), check("TopKV2", input=x, k=2))
    covered_ops.add("TopK")
