"""The ops that parse Example and SequenceExample messages."""

import numpy as np
import pytest
from tf_harness import F32, I64, check, check_graph, expect_error, tf


def feature(*values):
    if not values:
        return {}
    kind = {bytes: "bytes_list", float: "float_list", int: "int64_list"}[type(values[0])]
    return {kind: {"value": values}}


def example(**features):
    return tf.train.Example(features={"feature": {k: feature(*v) for k, v in features.items()}}).SerializeToString()


def sequence(context, **lists):
    return tf.train.SequenceExample(
        context=tf.train.Example.FromString(context).features,
        feature_lists={"feature_list": {k: {"feature": [feature(*step) for step in v]} for k, v in lists.items()}},
    ).SerializeToString()


EXAMPLES = np.array(
    [
        example(x=[1.5, 2.5], ids=[1, -2, 2**40, 4], words=[b"a", b""], unused=[1]),
        b"",
        example(x=[], words=[b"b"]) + example(ids=[5, 6], words=[b"c", b"d", b"e"]),
    ],
    object,
)
SEQUENCES = np.array(
    [
        sequence(EXAMPLES[0], steps=[[1.0, 2.0], [3.0, 4.0]], tags=[[b"a"], [], [b"b", b"c"]]),
        sequence(b"", tags=[[b"d"]]),
        sequence(example(words=[b"b"], x=[0.5, 1.0]), steps=[[5.0, 6.0]]),
    ],
    object,
)
FEATURES = {
    "x": tf.io.FixedLenFeature([2], tf.float32, [7, 8]),
    "words": tf.io.VarLenFeature(tf.string),
    "absent": tf.io.VarLenFeature(tf.float32),
    "numbers": tf.io.RaggedFeature(tf.int64, "ids"),
}


@pytest.mark.parametrize("x", [EXAMPLES, EXAMPLES[:0], EXAMPLES[:1].reshape(()), EXAMPLES[1:2].reshape(())])
def test_examples(x):
    padded = {"ids": tf.io.FixedLenSequenceFeature([2], tf.int64, allow_missing=True, default_value=9)}
    check_graph(lambda x: tf.io.parse_example(x, FEATURES), x, shaped=True)
    check_graph(lambda x: tf.io.parse_example(x, padded), x)


def test_old_example_ops():
    dense = {"dense_keys": ["x"], "dense_defaults": [np.zeros([2], F32)], "dense_shapes": [[2]]}
    sparse = {"sparse_keys": ["ids", "words"], "sparse_types": [tf.int64, tf.string]}
    check("ParseExample", serialized=EXAMPLES, names=[], **dense, **sparse)
    check("ParseSingleExample", serialized=EXAMPLES[:1].reshape(()), num_sparse=2, **dense, **sparse)


@pytest.mark.parametrize("x", [SEQUENCES, SEQUENCES[:1].reshape(()), SEQUENCES[1:2].reshape(())])
def test_sequences(x):
    lists = {
        "steps": tf.io.FixedLenSequenceFeature([2], tf.float32, allow_missing=True),
        "tags": tf.io.VarLenFeature(tf.string),
    }
    check_graph(lambda x: tf.io.parse_sequence_example(x, FEATURES, lists), x, shaped=True)
    check_graph(
        lambda x: tf.io.parse_sequence_example(x, None, {"tags": tf.io.RaggedFeature(tf.string)}), x, shaped=True
    )


def test_old_sequence_ops():
    common = {
        "context_sparse_keys": ["words"],
        "context_sparse_types": [tf.string],
        "context_dense_keys": ["x"],
        "context_dense_defaults": [np.zeros([2], F32)],
        "context_dense_shapes": [[2]],
        "feature_list_sparse_keys": ["tags"],
        "feature_list_sparse_types": [tf.string],
        "feature_list_dense_keys": ["steps"],
        "feature_list_dense_types": [tf.float32],
        "feature_list_dense_shapes": [[2]],
        "feature_list_dense_missing_assumed_empty": ["steps"],
    }
    counts = {f"N{part}_{layout}": 1 for part in ("context", "feature_list") for layout in ("sparse", "dense")}
    check("ParseSequenceExample", serialized=SEQUENCES, debug_name=[], **counts, **common)
    for i in (0, 1):
        check("ParseSingleSequenceExample", serialized=SEQUENCES[i : i + 1].reshape(()), debug_name="", **common)


def test_wrong_examples():
    def parse(shape, dtype):
        return lambda x: tf.io.parse_example(x, {"ids": tf.io.FixedLenFeature(shape, dtype)})

    expect_error('feature "ids" of example 1: it is missing', parse([4], I64), EXAMPLES)
    expect_error("it has 4 values, expected shape [3]", parse([3], I64), EXAMPLES)
    expect_error("it holds int64, expected float32", parse([4], F32), EXAMPLES)
    expect_error("is no serialised tf.train.Example", parse([4], I64), np.array([EXAMPLES[0][:-3]], object))
