"""Holds Tensorling to TensorFlow on generated graphs.

    check("Softmax", logits=random(F32, [2, 5]))
    check("Split", axis=0, value=const(random(I32, [4])), num_split=2)
    check_graph(lambda x: tf.nn.relu(x) + 1, random(F32, [3]))
    expect_error("cannot be broadcast", "AddV2", x=random(F32, [2]), y=random(F32, [3]))

A NumPy array is fed, also inside a list; const() and Python values are constants or attributes. Placeholders declare no
shape unless `shaped=True`. Floats must agree to `tolerance` in relative L2, integers to `steps`, and the rest exactly.
"""

import numpy as np
import pytest
import tensorflow as tf
import tensorling_ctypes as tl
from samples import BOOL, F16, F32, F64, I8, I16, I32, I64, U8, U16, U32, U64, difference, random, rng

__all__ = ["BOOL", "F16", "F32", "F64", "I8", "I16", "I32", "I64", "U8", "U16", "U32", "U64", "random", "rng", "tf"]

TOLERANCE = 1e-5

# Grappler would cost time, and put other ops in the place of those under test.
CONFIG = tf.compat.v1.ConfigProto(intra_op_parallelism_threads=1, inter_op_parallelism_threads=1)
CONFIG.graph_options.rewrite_options.disable_meta_optimizer = True
CONFIG.graph_options.optimizer_options.opt_level = -1

covered_ops = set()  # Those in the cases that have passed.


class const:
    """An array that goes into the graph as a constant. `dtype` may be one that NumPy lacks, such as tf.quint8."""

    def __init__(self, value, dtype=None):
        self.value, self.dtype = value, dtype


class fed(const):
    """An array that is fed as `dtype`."""


def plain(value):
    """As our API takes and gives it: quantised types as their integers, and strings as objects."""
    array = np.asarray(value, object if isinstance(value, bytes) else None)
    if array.dtype.names:
        return array.view(array.dtype[0])
    if array.dtype.kind in "OSU":
        texts = [x.encode() if isinstance(x, str) else x for x in array.ravel().tolist()]
        return np.array(texts, object).reshape(array.shape)
    return array


class Case:
    """The graph that `build` makes from the arguments."""

    def __init__(self, build, arguments, keywords, shaped=False):
        self.graph, self.feeds, self.shaped = tf.Graph(), {}, shaped
        with self.graph.as_default():
            results = build(*self._place(list(arguments)), **{k: self._place(v) for k, v in keywords.items()})
            results = tf.nest.flatten(results, expand_composites=True)
            self.fetches = [tf.convert_to_tensor(result).name for result in results]

    def _place(self, value):
        if isinstance(value, np.ndarray | np.generic):
            value = fed(value)
        if isinstance(value, fed):
            array = plain(value.value)
            dtype = value.dtype or (tf.string if array.dtype == object else array.dtype)
            placeholder = tf.compat.v1.placeholder(dtype, array.shape if self.shaped else None)
            self.feeds[placeholder.name] = array
            return placeholder
        if isinstance(value, const):
            return tf.constant(value.value, value.dtype)
        return [self._place(item) for item in value] if isinstance(value, list) else value

    def theirs(self, runs=1):
        with tf.compat.v1.Session(graph=self.graph, config=CONFIG) as session:
            return [[plain(x) for x in session.run(self.fetches, self.feeds)] for _ in range(runs)]

    def ours(self, runs=1):
        session = tl.Session(tl.Model(self.graph.as_graph_def().SerializeToString()), threads=2)
        session.select_tensors(list(self.feeds), self.fetches)
        return [session.run(list(self.feeds.values())) for _ in range(runs)]

    def cover(self):
        definition = self.graph.as_graph_def()
        covered_ops.update(node.op for node in definition.node)
        covered_ops.update(node.op for function in definition.library.function for node in function.node_def)


def assert_same(ours, theirs, tolerance=TOLERANCE, steps=0):
    assert len(ours) == len(theirs)
    for index, (a, b) in enumerate(zip(ours, theirs, strict=True)):
        problem = difference(a, plain(b), tolerance, steps)
        assert problem is None, f"output {index}: {problem}"


def check_graph(build, *arguments, tolerance=TOLERANCE, steps=0, runs=2, shaped=False, **keywords):
    """Compares all that `build` returns, in each of `runs` runs of one session. Gives our last results."""
    case = Case(build, arguments, keywords, shaped)
    for ours, theirs in zip(case.ours(runs), case.theirs(runs), strict=True):
        assert_same(ours, theirs, tolerance, steps)
    case.cover()
    return ours


def check(op, /, **keywords):
    """As check_graph, for one op of tf.raw_ops."""
    return check_graph(getattr(tf.raw_ops, op), **keywords)


def unlisted(op):
    """Builds an op of one output that tf.raw_ops lacks, or that only the graphs of old versions may hold."""
    from tensorflow.python.framework import op_def_library, op_def_registry

    def build(**keywords):
        old = tf.compat.v1.GraphDef()
        old.versions.producer = 8
        tf.import_graph_def(old)
        definition = op_def_registry.get(op)
        counts = {argument.number_attr for argument in definition.input_arg}
        defaults = {a.name: None for a in definition.attr if a.HasField("default_value") and a.name not in counts}
        return op_def_library.apply_op(op, "node", **defaults | keywords)

    return build


def run_ours(build, /, *arguments, runs=1, **keywords):
    """Our results of each run, for what cannot be compared with TensorFlow's. The caller judges them."""
    case = Case(getattr(tf.raw_ops, build) if isinstance(build, str) else build, arguments, keywords)
    results = case.ours(runs)
    case.cover()
    return results


def expect_error(text, build, /, *arguments, **keywords):
    """`build` is the name of a raw op, or a function as for check_graph."""
    with pytest.raises(tl.Error) as caught:
        run_ours(build, *arguments, **keywords)
    assert text in str(caught.value)


def removed(op):
    """A raw op that only old files hold, as a function for run_ours."""

    def build(**keywords):
        tf.import_graph_def(tf.compat.v1.GraphDef(versions={"producer": 1}))
        return getattr(tf.raw_ops, op)(**keywords)

    return build
