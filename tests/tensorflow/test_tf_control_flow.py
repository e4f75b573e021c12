"""Functions, and conditionals and loops in both of TensorFlow's forms."""

import numpy as np
import pytest
import tensorling_ctypes as tl
from tf_harness import F32, I32, Case, assert_same, check, check_graph, expect_error, random, tf

v1 = tf.compat.v1


@pytest.fixture(params=["switch", "functions"])
def form(request):
    (v1.disable_control_flow_v2 if request.param == "switch" else v1.enable_control_flow_v2)()
    yield request.param
    v1.enable_control_flow_v2()


def check_each(build, *runs):
    """One session of ours gets each set of arguments in turn."""
    cases = [Case(build, arguments, {}) for arguments in runs]
    session = tl.Session(tl.Model(cases[0].graph.as_graph_def().SerializeToString()))
    session.select_tensors(list(cases[0].feeds), cases[0].fetches)
    for case in cases:
        assert_same(session.run(list(case.feeds.values())), case.theirs()[0])
    cases[0].cover()


def test_branches_of_different_shapes(form):
    def build(x):
        return tf.cond(tf.reduce_sum(x) > 0, lambda: (x * 2, tf.constant(1)), lambda: (x[:1] - 1, tf.size(x)))

    check_each(build, [F32([1, 2])], [F32([-1, -2, -3])], [F32([4])])


def test_a_fed_flag_may_change(form):
    def build(flag, x):
        y = tf.cond(flag, lambda: x + 1, lambda: x * 3)
        return tf.cond(tf.logical_not(flag), lambda: y - 5, lambda: y * y)

    check_each(build, *([np.bool_(flag), random(F32, [3])] for flag in (True, False, False, True)))


def test_nested_conditions(form):
    def build(a, b):
        def inner():
            return tf.cond(a * b > 4, lambda: a * b, lambda: tf.cond(b > 0, lambda: b + 10, lambda: tf.constant(7)))

        return tf.cond(a > 0, inner, lambda: a - b) + 100

    check_each(build, *([I32(a), I32(b)] for a in (-1, 1, 5) for b in (-2, 2)))


def test_the_branch_not_taken_does_not_run(form):
    def build(x, i):
        return tf.cond(i < tf.size(x), lambda: tf.gather(x, i), lambda: -1.0)

    check_each(build, [F32([1, 2]), I32(1)], [F32([1, 2]), I32(9)])


def test_a_dead_branch_may_hold_what_cannot_run(form):
    def build(x):
        training = v1.placeholder_with_default(False, [])
        return tf.cond(training, lambda: tf.raw_ops.ReluGrad(gradients=x, features=x), lambda: x + 1)

    check_graph(build, random(F32, [3]))


def test_loop_with_invariants_and_a_growing_tensor(form):
    def build(n, step):
        def body(i, total, seen):
            return i + 1, total + step * tf.cast(i, tf.float32), tf.concat([seen, [i]], 0)

        start = (0, tf.zeros_like(step), tf.zeros([0], tf.int32))
        shapes = (tf.TensorShape([]), tf.TensorShape(None), tf.TensorShape([None]))
        return tf.while_loop(lambda i, *_: i < n, body, start, shapes)

    check_each(build, *([I32(n), random(F32, [2])] for n in (3, 0, 40)))


def test_loops_and_conditions_inside_each_other(form):
    def build(n):
        def collatz(x):
            def step(x, count):
                return tf.cond(tf.equal(x % 2, 0), lambda: x // 2, lambda: 3 * x + 1), count + 1

            return tf.while_loop(lambda x, _: x > 1, step, (x, 0))[1]

        def body(i, total):
            return i + 1, total + tf.cond(tf.equal(i % 3, 0), lambda: 1, lambda: collatz(i))

        return tf.while_loop(lambda i, _: i <= n, body, (1, 0))[1]

    check_each(build, [I32(0)], [I32(12)])


def test_map_and_scan(form):
    def build(x):
        return tf.map_fn(lambda row: row * tf.reduce_max(row), x), tf.scan(lambda a, b: a * 0.5 + b, x)

    check_graph(build, random(F32, [5, 3]), shaped=True)


def test_large_nodes_with_computed_shapes(form):
    def build(x, n):
        def body(side, total):
            return side + 1, total + tf.reduce_sum(tf.raw_ops.ResizeBilinear(images=x, size=[side, side]) ** 2)

        return tf.while_loop(lambda side, _: side < n, body, (30, 0.0))

    check_each(build, *([random(F32, [1, 50, 40, 3]), I32(n)] for n in (45, 70, 45)))


def test_case(form):
    def build(index, x):
        return tf.switch_case(index, [lambda: x, lambda: x * 2, lambda: x * x])

    check_each(build, *([I32(index), random(F32, [2])] for index in (0, 1, 2, 7, -1)))


def test_stateful_forms():
    def build(x):
        def checked():
            with tf.control_dependencies([tf.raw_ops.Assert(condition=x < 100, data=[x])]):
                return x + 1

        looped = tf.while_loop(lambda i: i < 5, lambda i: [i + checked()], [0])
        return tf.cond(x > 0, checked, lambda: x), tf.switch_case(x, [checked, lambda: -x]), looped

    for x in (0, 1):
        check_graph(build, I32(x), shaped=True)


def test_switch_and_merge_by_hand():
    def build(x, a, b):
        first = tf.raw_ops.Switch(data=x, pred=a > 0)
        second = tf.raw_ops.Switch(data=first[0], pred=b > 0)
        return tf.raw_ops.Merge(inputs=[first[1] + 1, second[0] * 2, second[1] - 3])

    check_each(build, *([F32(5), I32(a), I32(b)] for a in (0, 1) for b in (0, 1)))
    expect_error("not taken", lambda x: tf.raw_ops.Switch(data=x, pred=x > 0)[0], F32(5))


def test_an_error_in_a_branch_is_reported():
    def build(x):
        return tf.cond(tf.reduce_sum(x) > 0, lambda: tf.linalg.qr(x)[0], lambda: x, name="a_name_too_long_to_be_inline")

    expect_error("Qr", build, random(F32, [2, 2]))


def test_nested_calls():
    @tf.function
    def inner(x, y):
        return tf.unstack(x * y, 2), tf.math.top_k(x, 1)

    @tf.function
    def outer(x):
        (a, b), top = inner(x, x + 1)
        tf.debugging.assert_less(a, 100.0)
        return a - b, top.indices, x

    check_graph(outer, random(F32, [2, 3]), shaped=True)
    check_graph(inner, random(F32, [2]), F32(2), shaped=True)


def test_a_graph_may_be_very_deep():
    definition = v1.GraphDef()
    definition.node.add(name="n0", op="Placeholder").attr["dtype"].type = tf.int32.as_datatype_enum
    for i in range(1, 30002):
        definition.node.add(name=f"n{i}", op="Neg", input=[f"n{i - 1}"]).attr["T"].type = tf.int32.as_datatype_enum
    assert tl.Session(tl.Model(definition.SerializeToString())).run([np.array(7, I32)]) == [-7]


@pytest.mark.parametrize("op", ["Identity", "Snapshot", "StopGradient", "PreventGradient", "GuaranteeConst"])
def test_identities(op):
    check(op, input=random(F32, [2]))


def test_checks():
    x = random(F32, [2, 3])
    check("IdentityN", input=[x, np.array([b"a"], object)])
    check("Print", input=x, data=[x], first_n=0)
    check("EnsureShape", input=x, shape=[None, 3])
    expect_error("shape [2, 3], expected [?, 4]", "EnsureShape", input=x, shape=[None, 4])
    for op in ("CheckNumerics", "CheckNumericsV2"):
        check(op, tensor=x, message="loss")
        expect_error("loss: the tensor has a NaN", op, tensor=F32([1, np.inf]), message="loss")

    def build(x):
        with tf.control_dependencies([tf.raw_ops.Assert(condition=x[0] > 0, data=["too small", x], summarize=2)]):
            return x + 1

    expect_error("assertion failed: [too small] [0 1...]", build, I32([0, 1, 2]))
