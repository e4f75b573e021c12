"""Ops that read or write where their operands say."""

import numpy as np
import pytest
from tf_harness import F16, F32, I32, I64, U8, check, check_graph, const, expect_error, random, rng, tf

KEYS = [
    np.s_[1],
    np.s_[-1, 1:, ::2],
    np.s_[..., -2],
    np.s_[::-1, None, 3:0:-2],
    np.s_[None, 1:2, ..., None],
    np.s_[2:1],
    np.s_[-9:9, :, ::-3],
]
POSITIONS = np.array([[[2, 1], [0, 3]], [[2, 1], [1, 0]]], I32)


def numbers(dtype, shape):
    return random(dtype, shape, 1, 9)


@pytest.mark.parametrize("dtype", [F32, U8, I64])
def test_gather(dtype):
    x = random(dtype, [3, 4, 5])
    indices = rng.integers(0, 3, [3, 2])
    check("Gather", params=x, indices=indices)
    for axis, batch_dims in [(0, 0), (-1, 0), (1, 1), (2, 1), (2, -1)]:
        check("GatherV2", params=x, indices=indices, axis=axis, batch_dims=batch_dims)
    check("GatherV2", params=x, indices=I32(3), axis=I32(1))
    check("GatherNd", params=x, indices=POSITIONS)
    check("GatherNd", params=x, indices=POSITIONS * 2 - 2, bad_indices_policy="IGNORE")
    expect_error("out of range", "Gather", params=x, indices=np.array([3]))
    expect_error("out of range", "GatherNd", params=x, indices=-POSITIONS)


def test_strided_slice():
    x = random(F32, [3, 4, 5])
    check_graph(lambda x: [x[key] for key in KEYS], x)
    check_graph(lambda x, i: [x[i], x[:, i : i + 2], x[i::-1]], x, I32(1))
    check("StridedSlice", input=x, begin=[2], end=[3], strides=[1], begin_mask=1, shrink_axis_mask=1)


def test_strided_update():
    def updates(x, y):
        return [assigned(x, key, y[key]) for key in KEYS]

    def assigned(x, key, value):
        read = x[key].op
        masks = {name: read.get_attr(name) for name in read.node_def.attr if name.endswith("_mask")}
        _, begin, end, strides = read.inputs
        return tf.raw_ops.TensorStridedSliceUpdate(input=x, begin=begin, end=end, strides=strides, value=value, **masks)

    check_graph(updates, random(F32, [3, 4, 5]), random(F32, [3, 4, 5]))
    check_graph(lambda x, y: assigned(x, np.s_[:, ::-2], y), random(I64, [3, 4, 5]), random(I64, [5]))


@pytest.mark.parametrize("dtype", [F32, I32, F16])
def test_scatter(dtype):
    x, updates = numbers(dtype, [3, 4, 2]), numbers(dtype, [2, 2, 2])
    for policy, indices in [("", POSITIONS), ("IGNORE", POSITIONS * 2 - 2)]:
        common = {"indices": indices, "updates": updates, "bad_indices_policy": policy}
        check("ScatterNd", shape=np.array([3, 4, 2], I32), **common)
        check("ScatterNdNonAliasingAdd", input=x, **common)
        for kind in ["Update", "Add", "Sub", "Max", "Min"]:
            check(f"TensorScatter{kind}", tensor=x, **common)
    for kind in ["Update", "Add", "Sub"]:
        check(f"Inplace{kind}", x=x, i=np.array([2, 0], I32), v=numbers(dtype, [2, 4, 2]), runs=1)
    expect_error("out of range", "TensorScatterUpdate", tensor=x, indices=POSITIONS + 1, updates=updates)


def test_partition_and_stitch():
    x = random(F32, [2, 3, 4])
    check("DynamicPartition", data=x, partitions=np.array([[3, 0, 0], [3, 1, 0]], I32), num_partitions=4)
    expect_error("out of range", "DynamicPartition", data=x, partitions=np.array([0, 2], I32), num_partitions=2)
    indices = [np.array([[0, 5, 2], [4, 3, 1]], I32), np.zeros([0], I32), I32(6)]
    data = [x, x[0, :0], x[0, 0]]
    check("ParallelDynamicStitch", indices=indices, data=data)
    check("DynamicStitch", indices=[const(indices[0]), const(I32(2))], data=[x, x[1, 1]])


def on_variable(resource, change, *arguments):
    """Compares what `change` gives for a variable that has just been set, and the variable after it."""

    def build(start, *rest):
        if resource:
            variable = tf.raw_ops.VarHandleOp(dtype=start.dtype, shape=[3, 4, 2], shared_name="v")
            ready = tf.raw_ops.AssignVariableOp(resource=variable, value=start * 1)
        else:
            variable = tf.raw_ops.VariableV2(dtype=start.dtype, shape=[3, 4, 2])
            ready = tf.raw_ops.Assign(ref=variable, value=start * 1)
        with tf.control_dependencies([ready]):
            result = change(variable, *rest)
        if isinstance(result, tf.Tensor):
            return result + 0
        with tf.control_dependencies([result]):
            return tf.raw_ops.ReadVariableOp(resource=variable, dtype=start.dtype)

    check_graph(build, numbers(F32, [3, 4, 2]), *arguments)


@pytest.mark.parametrize("resource", [False, True])
def test_variables(resource):
    def raw(name, first, **keywords):
        op = getattr(tf.raw_ops, "Resource" * resource + name)
        return lambda variable, *rest: op(
            **{first: variable}, **dict(zip(keywords, rest, strict=True))
        ), *keywords.values()

    rows = np.array([2, 0, 2], I32)
    for kind in ["Update", "Add", "Sub", "Mul", "Div", "Max", "Min"]:
        for updates in [numbers(F32, [3, 4, 2]), F32(3)]:
            on_variable(
                resource, *raw(f"Scatter{kind}", "resource" if resource else "ref", indices=rows, updates=updates)
            )
    for kind in ["Update", "Add", "Sub", "Max", "Min"]:
        on_variable(resource, *raw(f"ScatterNd{kind}", "ref", indices=POSITIONS, updates=numbers(F32, [2, 2, 2])))
    value = numbers(F32, [2, 4, 2])
    on_variable(resource, *raw("StridedSliceAssign", "ref", begin=[2], end=[0], strides=[-1], value=value))


def test_gather_from_variables():
    indices = rng.integers(0, 3, [3, 2])
    for batch_dims in [0, 1]:
        on_variable(
            True,
            lambda v, i, n=batch_dims: tf.raw_ops.ResourceGather(resource=v, indices=i, dtype=F32, batch_dims=n),
            indices,
        )
    on_variable(True, lambda v, i: tf.raw_ops.ResourceGatherNd(resource=v, indices=i, dtype=F32), POSITIONS)
