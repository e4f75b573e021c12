"""Ops that call subgraphs, and the resources that graphs share."""

import threading

import numpy as np
import pytest
import tensorling_ctypes as tl
from flatbuffers import flexbuffers
from harness import check_model, expect_model_error, run_ours
from samples import BOOL, F32, I8, I32, I64, random
from tflite_writer import Model, const, fed, frames, options, out, type_code


def strings(*texts):
    return np.array([text.encode() for text in texts], object)


def binary_graph(model, op, shape=(2, 3), **how):
    graph = model.subgraph([out(F32, shape=shape), out(F32, shape=shape)])
    graph.add(op, graph.inputs, out(F32, shape=shape), **how)
    return graph


def if_model(condition, result=F32):
    model = Model()
    joined = binary_graph(model, "CONCATENATION", options=options("ConcatenationOptions"))
    how = options("IfOptions", then_subgraph_index=binary_graph(model, "MUL").index, else_subgraph_index=joined.index)
    chosen = model.main.add("IF", [condition, random(F32, [2, 3]), random(F32, [2, 3])], out(result), how)
    model.main.add("NEG", [chosen], out(result))
    return model


def test_if_with_branches_of_different_shapes():
    check_model(if_model(frames([[True], [False], [False], [True]])))


def test_bad_if():
    expect_model_error("expected one bool", if_model(fed([True, False])))
    expect_model_error("expected int32", if_model(fed([True]), I32))
    for index, message in [(0, "cycle"), (9, "no subgraph 9"), (-1, "no subgraph -1")]:
        model = if_model(fed([True]))
        model.main.operators[0].options.thenSubgraphIndex = index
        expect_model_error(message, model)


def test_case():
    model = Model()
    branches = [binary_graph(model, op).index for op in ("ADD", "MUL", "SUB")]
    inputs = [frames([0, 1, 2, 3, -1]), random(F32, [2, 3]), random(F32, [2, 3])]
    how = options("StablehloCaseOptions", branch_subgraph_indices=branches)
    model.main.add("STABLEHLO_CASE", inputs, out(F32, shape=[2, 3]), how)
    check_model(model)


def loop(model, graph, count, values, step):
    """Adds `count` iterations of step(body, values) to `graph`, and returns the values after them."""
    values = [count, *values]

    def like():
        return [out(x.type, shape=x.shape) for x in values]

    condition, body = model.subgraph(like()), model.subgraph(like())
    condition.add("GREATER", [condition.inputs[0], 0], out(BOOL, shape=[]))
    body.outputs = [body.add("SUB", [body.inputs[0], 1], out(I32, shape=[])), *step(body, *body.inputs[1:])]
    how = options("WhileOptions", cond_subgraph_index=condition.index, body_subgraph_index=body.index)
    return graph.add("WHILE", values, like(), how)[1:]


def loop_model(values, step):
    model = Model()
    model.main.outputs = loop(model, model.main, frames([3, 0, 1, 8, 2]), [fed(x) for x in values], step)
    return model


def test_while_with_a_value_that_grows():
    def step(body, grown, part):
        return [body.add("CONCATENATION", [grown, part], out(grown.type), options("ConcatenationOptions")), part]

    check_model(loop_model([random(F32, [1, 3]), random(F32, [2, 3])], step))


def test_while_whose_values_change_places():
    def step(body, a, b, c):
        return [b, c, body.add("ADD", [a, b], out(F32, shape=[5]))]

    values = [random(F32, [5]) for _ in range(3)]
    expected = values
    for _ in range(8):
        expected = [expected[1], expected[2], expected[0] + expected[1]]
    np.testing.assert_array_equal(
        run_ours(loop_model(values, step).serialize(), [(None, [I32(8), *values])])[0], expected
    )


def test_nested_while():
    model = Model()

    def inner(body, x):
        return [body.add("MUL", [x, 1.25], out(F32, shape=[4]))]

    def outer(body, x):
        return loop(model, body, body.inputs[0], [x], inner)

    model.main.outputs = loop(model, model.main, frames([4, 1]), [fed(random(F32, [4]))], outer)
    check_model(model)


@pytest.mark.parametrize("shape", [[9], [9, 1, 5]])
@pytest.mark.parametrize("gap", [1, 0])
def test_while_that_writes_a_list(shape, gap):
    """With a gap of 1, this is how converters spell list[i] = item."""

    def step(body, items, item):
        def position(index, rest):
            first = body.add("RESHAPE", [index, [1]], out(I32, shape=[1]))
            if len(shape) == 1:
                return first
            return body.add("CONCATENATION", [first, [rest] * 2], out(I32, shape=[3]), options("ConcatenationOptions"))

        index = body.inputs[0]
        head = body.add("SLICE", [items, [0] * len(shape), position(index, -1)], out(F32))
        after = position(body.add("ADD", [index, gap], out(I32)), 0)
        tail = body.add("SLICE", [items, after, [-1] * len(shape)], out(F32))
        joined = body.add("CONCATENATION", [head, item, tail], out(F32), options("ConcatenationOptions"))
        return [joined, body.add("MUL", [item, 2.0], out(F32))]

    check_model(loop_model([random(F32, shape), random(F32, [1, *shape[1:]])], step))


def test_endless_while_can_be_cancelled():
    model = loop_model([random(F32, [2])], lambda body, x: [x])
    model.graphs[2].outputs = model.graphs[2].inputs
    session = tl.Session(tl.Model(model.serialize()))
    threading.Timer(0.2, session.cancel).start()
    with pytest.raises(tl.Error, match="cancelled"):
        session.run([I32(1), random(F32, [2])])
    np.testing.assert_array_equal(session.run([I32(0), np.ones(2, F32)]), [[1, 1]])


def test_bad_while():
    values = [random(F32, [2])]
    expect_model_error("gives 1 results, expected 2", loop_model(values, lambda body, x: []))
    expect_model_error("is int32", loop_model(values, lambda body, x: [body.add("CAST", [x], out(I32))]))
    model = loop_model(values, lambda body, x: [x])
    model.graphs[1].outputs = model.graphs[1].inputs[:1]
    expect_model_error("expected one bool", model)


def call(graph, callee, inputs, count=1):
    how = options("StableHLOCompositeOptions", name="test.part", decomposition_subgraph_index=callee.index)
    how.compositeAttributes = list(flexbuffers.Dumps({"epsilon": 0.5}))
    return graph.add("STABLEHLO_COMPOSITE", inputs, [out(F32, shape=[2, 3]) for _ in range(count)], how)


def test_composite():
    model = Model()
    product = binary_graph(model, "MUL")
    outer = model.subgraph([out(F32, shape=[2, 3]), out(F32, shape=[2, 3])])
    call(outer, product, [*call(outer, product, outer.inputs), outer.inputs[0]])
    call(model.main, outer, [random(F32, [2, 3]), random(F32, [2, 3])])
    check_model(model, variants=True)


def test_composite_that_returns_arguments_constants_and_one_value_twice():
    model = Model()
    x, y, constant = (random(F32, [2, 3]) for _ in range(3))
    callee = binary_graph(model, "ADD")
    callee.outputs = [*callee.output_tensors() * 2, callee.inputs[1], const(constant)]
    call(model.main, callee, [x, y], 4)
    np.testing.assert_array_equal(run_ours(model.serialize(), [(None, [x, y])])[0], [x + y, x + y, y, constant])


def test_composites_that_double_at_each_level_load_in_bounded_time():
    model = Model()
    callee = binary_graph(model, "ADD")
    for _ in range(50):
        graph = model.subgraph([out(F32, shape=[2, 3]), out(F32, shape=[2, 3])])
        call(graph, callee, [*call(graph, callee, graph.inputs), graph.inputs[0]])
        callee = graph
    x = random(F32, [2, 3])
    call(model.main, model.graphs[3], [x, x])
    np.testing.assert_allclose(run_ours(model.serialize(), [(None, [x, x])])[0][0], 7 * x, rtol=1e-6)


def test_composite_with_wrong_operands():
    model = Model()
    call(model.main, binary_graph(model, "ADD"), [random(F32, [2, 3])])
    expect_model_error("STABLEHLO_COMPOSITE", model)


def handle(graph, name="v", container=""):
    how = options("VarHandleOptions", container=container, shared_name=name)
    return graph.add("VAR_HANDLE", [], out("RESOURCE", shape=[]), how)


def initializer(model):
    graph = model.subgraph([])
    graph.outputs = []
    model.main.add("CALL_ONCE", [], [], options("CallOnceOptions", init_subgraph_index=graph.index))
    return graph


@pytest.mark.parametrize(("dtype", "scale"), [(F32, None), (I32, None), (I64, None), (I8, 0.5)])
def test_variable_is_initialised_once(dtype, scale):
    model = Model()
    setup = initializer(model)
    for container in "ab":
        setup.add("ASSIGN_VARIABLE", [handle(setup, container=container), const(random(dtype, [2, 3]), scale)], [])
    main = model.main
    a, b = handle(main, container="a"), handle(main, container="b")
    main.outputs = [main.add("READ_VARIABLE", [x], out(dtype, scale, shape=[2, 3])) for x in (a, b)]
    main.add("ASSIGN_VARIABLE", [a, frames([random(dtype, [2, 3]) for _ in range(3)], scale)], [])
    main.add("ASSIGN_VARIABLE", [b, main.outputs[0]], [])
    check_model(model, steps=0)


def test_reset_runs_the_initialiser_again():
    model = Model()
    setup, main = initializer(model), model.main
    setup.add("ASSIGN_VARIABLE", [handle(setup), [10]], [])
    main.outputs = [main.add("ADD", [main.add("READ_VARIABLE", [handle(main)], out(I32, shape=[1])), 1], out(I32))]
    main.add("ASSIGN_VARIABLE", [handle(main), *main.outputs], [])
    session = tl.Session(tl.Model(model.serialize()))
    for _ in range(2):
        assert [session.run()[0][0] for _ in range(3)] == [11, 12, 13]
        session.reset_state()


def test_variable_of_any_shape_is_shared_between_signatures():
    model = Model()
    writer, reader = model.main, model.subgraph()
    x, y = fed(random(F32, [2]), signature=[-1]), fed(1.0)
    writer.add("ASSIGN_VARIABLE", [handle(writer), x], [])
    model.signature("write", writer, {"x": x}, {"y": writer.add("NEG", [x], out(F32))})
    value = reader.add("READ_VARIABLE", [handle(reader)], out(F32))
    model.signature("read", reader, {"y": y}, {"sum": reader.add("ADD", [value, y], out(F32))})
    read = ("read", {"y": np.array(2, F32)})
    check_model(model, [("write", {"x": random(F32, [2])}), read, ("write", {"x": random(F32, [7])}), read, read])


@pytest.mark.parametrize(
    ("value", "message"),
    [(None, "before it is assigned"), (np.zeros(3, F32), "holds float32[3]"), (np.zeros(2, I32), "holds int32[2]")],
)
def test_bad_variable(value, message):
    model = Model()
    if value is not None:
        model.main.add("ASSIGN_VARIABLE", [handle(model.main), value], [])
    model.main.add("READ_VARIABLE", [handle(model.main)], out(F32, shape=[2]))
    expect_model_error(message, model)


def table_model(keys, values, queries, default):
    model = Model()
    how = options("HashtableOptions", table_id=7, key_dtype=type_code(keys.dtype), value_dtype=type_code(values.dtype))
    setup = initializer(model)
    filled, table = (graph.add("HASHTABLE", [], out("RESOURCE", shape=[1]), how) for graph in (setup, model.main))
    setup.add("HASHTABLE_IMPORT", [filled, const(keys), const(values)], [])
    setup.add("HASHTABLE_IMPORT", [filled, const(keys[:1]), const(values[1:2])], [])
    found = model.main.add("HASHTABLE_FIND", [table, queries, const(default)], out(default.dtype))
    model.main.outputs = [found, model.main.add("HASHTABLE_SIZE", [table], out(I64))]
    return model


WORDS, NUMBERS = strings("one", "", "three", "one", "two"), np.array([1, 0, 3, -(2**40), 3], I64)


def test_table_from_strings():
    check_model(table_model(WORDS, NUMBERS, strings("two", "on", "", "one").reshape(2, 2), np.array([-1], I64)), runs=2)


def test_table_to_strings():
    check_model(table_model(NUMBERS, WORDS, np.array([3, 9, -(2**40), 0], I64), strings("none")), runs=2)


def test_bad_table():
    expect_model_error("maps string to int64", table_model(WORDS, NUMBERS, NUMBERS, NUMBERS[:1]))
    expect_model_error("the values [4]", table_model(WORDS, NUMBERS[1:], WORDS, NUMBERS[:1]))
    model = table_model(WORDS, NUMBERS, WORDS, NUMBERS[:1])
    del model.main.operators[0]
    expect_model_error("before it is filled", model)


def test_thousands_of_stages_fit_a_small_stack():
    """Each reshape to a fed shape ends a stage."""
    model = Model()
    x, shape = random(F32, [2, 3]), np.array([3, 2], I32)
    y, fed_shape = fed(x), fed(shape)
    for _ in range(6000):
        y = model.main.add("RESHAPE", [y, fed_shape], out(F32))
    data = model.serialize()
    results = []
    thread = threading.Thread(target=lambda: results.extend(run_ours(data, [(None, [x, shape])])))
    usual = threading.stack_size(256 << 10)
    thread.start()
    threading.stack_size(usual)
    thread.join()
    np.testing.assert_array_equal(results[0][0], x.reshape(3, 2))
