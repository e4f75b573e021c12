"""TensorList, TensorArray, Stack and Optional."""

import re
import time

import numpy as np
import pytest
from tf_harness import (
    F32,
    I32,
    I64,
    Case,
    assert_same,
    check_graph,
    covered_ops,
    expect_error,
    random,
    run_ours,
    tf,
    tl,
)

ops = tf.raw_ops


def stack(handle, shape=-1, dtype=tf.float32, **keywords):
    return ops.TensorListStack(input_handle=handle, element_shape=shape, element_dtype=dtype, **keywords)


def get(handle, index, shape=-1):
    return ops.TensorListGetItem(input_handle=handle, index=index, element_shape=shape, element_dtype=tf.float32)


def put(handle, index, item, **keywords):
    return ops.TensorListSetItem(input_handle=handle, index=index, item=item, **keywords)


def reserve(length, shape=-1):
    return ops.TensorListReserve(element_shape=shape, num_elements=length, element_dtype=tf.float32)


def from_rows(x):
    return ops.TensorListFromTensor(tensor=x, element_shape=-1)


def empty(limit=-1):
    return ops.EmptyTensorList(element_shape=-1, max_num_elements=limit, element_dtype=tf.float32)


@pytest.mark.parametrize("shape", [-1, [-1, 3], [2, 3]])
def test_unwritten_elements_are_zeros(shape):
    def build(x):
        handle = put(reserve(3, shape), 1, x)
        pattern = ops.TensorListElementShape(input_handle=handle, shape_type=tf.int64)
        return stack(handle, shape, num_elements=3), get(handle, 0, shape), get(handle, 1, shape), pattern

    check_graph(build, random(F32, [2, 3]))


@pytest.mark.parametrize("seed", range(2))
def test_every_version_keeps_its_contents(seed):
    def build(x):
        choose = np.random.default_rng(seed)
        versions, results = [(from_rows(x), 4)], []
        for step in range(80):
            handle, length = versions[-1 if choose.random() < 0.9 else choose.integers(len(versions))]
            action = choose.integers(5)
            if action == 0 and length > 1:
                handle, last = ops.TensorListPopBack(input_handle=handle, element_shape=[2], element_dtype=tf.float32)
                results.append(last)
                length -= 1
            elif action == 1:
                length = int(choose.integers(1, 7))
                handle = ops.TensorListResize(input_handle=handle, size=length)
            elif action == 2:
                handle, length = ops.TensorListPushBack(input_handle=handle, tensor=x[0] + step), length + 1
            else:
                handle = put(handle, choose.integers(length), x[1] + step)
            versions.append((handle, length))
        return results + [stack(versions[i][0], [2]) for i in choose.permutation(len(versions))]

    check_graph(build, random(F32, [4, 2]))


@pytest.mark.parametrize("x", [random(I64, [3, 2]), np.array([b"a", b"", b"long enough to be on the heap"], object)])
def test_scatter_and_gather(x):
    def build(x, indices):
        shape = tf.shape(x)[1:]
        first = ops.TensorListScatter(tensor=x, indices=indices, element_shape=shape)
        second = ops.TensorListScatterV2(tensor=x, indices=indices, element_shape=shape, num_elements=7)
        third = ops.TensorListScatterIntoExistingList(input_handle=first, tensor=x, indices=indices + 1)
        some = ops.TensorListGather(input_handle=third, indices=indices, element_shape=-1, element_dtype=x.dtype)
        return [some, ops.TensorListLength(input_handle=third)] + [
            stack(h, -1, x.dtype) for h in (first, second, third)
        ]

    check_graph(build, x, np.array([4, 0, 1], I32))


def test_split_and_concat():
    def build(x, lengths):
        parts = ops.TensorListSplit(tensor=x, element_shape=[-1, 2], lengths=lengths)
        twice = ops.TensorListConcatLists(input_a=parts, input_b=parts, element_dtype=tf.float32)
        longer = put(parts, 4, x, resize_if_index_out_of_bounds=True)
        leading = tf.constant([9, 9, 9, 2, 9], tf.int64)
        return (
            ops.TensorListConcat(input_handle=twice, element_dtype=tf.float32),
            ops.TensorListConcatV2(
                input_handle=longer, element_shape=-1, leading_dims=leading, element_dtype=tf.float32
            ),
        )

    check_graph(build, random(F32, [5, 2]), np.array([2, 0, 3], I64))


def test_a_tensor_of_lists():
    def build(x):
        lists = ops.TensorListPushBackBatch(input_handles=tf.stack([empty(), from_rows(x)]), tensor=x)
        return [stack(handle) for handle in tf.unstack(lists, 2)]

    check_graph(build, random(F32, [2, 3]))


def test_a_loop_takes_linear_time():
    def build(x):
        source = from_rows(x)

        def body(i, copy, pushed):
            item = get(source, i, []) + 1
            return i + 1, put(copy, i, item), ops.TensorListPushBack(input_handle=pushed, tensor=item)

        _, copy, pushed = tf.while_loop(lambda i, *_: i < tf.size(x), body, (0, source, empty()))
        return stack(copy), stack(pushed)

    x = random(F32, [100_000])
    start = time.process_time()
    assert_same(run_ours(build, x)[0], [x + 1, x + 1])
    assert time.process_time() - start < 5


def test_wrong_uses_of_a_list():
    x = random(F32, [2, 3])
    expect_error("outside a list of 2", lambda x: get(from_rows(x), 2), x)
    expect_error("outside a list of 2", lambda x: stack(put(from_rows(x), 2, x[0])), x)
    expect_error("do not agree", lambda x: stack(put(from_rows(x), 0, x)), x)
    expect_error("not complete", lambda n: stack(reserve(n)), np.int32(2))
    expect_error("beyond the limit", lambda n: stack(reserve(n)), np.int32(2**31 - 1))
    expect_error("is full", lambda x: stack(ops.TensorListPushBack(input_handle=empty(0), tensor=x)), x)
    variable = {"dtype": tf.float32, "shape": []}
    expect_error(
        "not the handle of a list",
        lambda x: ops.TensorArraySizeV3(
            handle=tf.compat.v1.placeholder_with_default(ops.VarHandleOp(**variable), None), flow_in=x[0, 0]
        ),
        x,
    )


def array_cases(x):
    def op(name, **keywords):
        return getattr(ops, f"TensorArray{name}V3")(**keywords)

    a, flow = ops.TensorArrayV3(size=1, dtype=tf.float32, dynamic_size=True, clear_after_read=False, element_shape=[3])
    flow = op("Scatter", handle=a, indices=[3, 0], value=x, flow_in=flow)
    flow = op("Write", handle=a, index=1, value=x[0] * 2, flow_in=flow)
    b, other = ops.TensorArrayV3(size=2, dtype=tf.float32)
    other = op("Split", handle=b, value=x, lengths=[2, 0], flow_in=other)
    results = [
        op("Read", handle=a, index=2, flow_in=flow, dtype=tf.float32),
        op("Gather", handle=a, indices=[1, 3, 0], flow_in=flow, dtype=tf.float32),
        op("Size", handle=a, flow_in=flow),
        *op("Concat", handle=b, flow_in=other, dtype=tf.float32),
    ]
    with tf.control_dependencies(results), tf.control_dependencies([op("Close", handle=a)]):
        return [tf.identity(result) for result in results]


def test_tensor_array():
    check_graph(array_cases, random(F32, [2, 3]))


def test_tensor_array_v2():
    # TensorFlow no longer builds these ops, so the graph is made from that of V3, whose array also gives a flow.
    case = Case(array_cases, [random(F32, [2, 3])], {})
    definition = case.graph.as_graph_def()
    for node in definition.node:
        node.op = re.sub("(TensorArray.*)V3", r"\1V2", node.op)
        node.input[:] = [re.sub(r"^TensorArrayV3\w*:1$", "flow", name) for name in node.input]
    definition.node.add(
        name="flow", op="Const", attr={"dtype": {"type": "DT_FLOAT"}, "value": {"tensor": tf.make_tensor_proto(0.0)}}
    )
    session = tl.Session(tl.Model(definition.SerializeToString()))
    session.select_tensors(list(case.feeds), case.fetches)
    assert_same(session.run(list(case.feeds.values())), case.theirs()[0])
    covered_ops.update(node.op for node in definition.node)


def test_an_empty_tensor_array():
    def build(size):
        handle, flow = ops.TensorArrayV3(size=size, dtype=tf.float32)
        common = {"handle": handle, "flow_in": flow, "dtype": tf.float32}
        gathered = ops.TensorArrayGatherV3(indices=tf.range(size), element_shape=[4], **common)
        return gathered, ops.TensorArrayConcatV3(element_shape_except0=[2], **common)

    check_graph(build, np.int32(0))


def test_stack():
    def build(x):
        handle = ops.StackV2(max_size=-1, elem_type=tf.float32)
        results = [x]
        for item in (x, x[0], None, None):
            with tf.control_dependencies(results):
                popped = item is None
                results.append(
                    ops.StackPopV2(handle=handle, elem_type=tf.float32)
                    if popped
                    else ops.StackPushV2(handle=handle, elem=item)
                )
        with tf.control_dependencies(results), tf.control_dependencies([ops.StackCloseV2(handle=handle)]):
            return [tf.identity(result) for result in results[1:]]

    check_graph(build, random(F32, [2, 3]))


def test_optional():
    def build(x, y):
        some = ops.OptionalFromValue(components=[x, y])
        values = ops.OptionalGetValue(optional=some, output_types=[x.dtype, y.dtype], output_shapes=[None, None])
        return values, ops.OptionalHasValue(optional=some), ops.OptionalHasValue(optional=ops.OptionalNone())

    check_graph(build, random(F32, [2]), random(I64, []))
