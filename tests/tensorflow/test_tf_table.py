"""Lookup tables."""

import numpy as np
import pytest
from tf_harness import F32, I32, I64, Case, assert_same, check_graph, expect_error, random, run_ours, tf, tl

ops = tf.raw_ops
WORDS = np.array([b"one", b"", b"three, which is too long to be kept in place", b"four"], object)
NUMBERS = np.array([5, -1, 2**40, 0], I64)


def in_turn(*steps):
    """The tensors that the steps give, when each runs after the last."""
    results, before = [], []
    for step in steps:
        with tf.control_dependencies(before):
            before = tf.nest.flatten(step())
        results += [x for x in before if isinstance(x, tf.Tensor)]
    return results


@pytest.mark.parametrize(
    ("keys", "values"), [(WORDS, NUMBERS), (NUMBERS, WORDS), (NUMBERS.astype(I32)[:3], random(F32, [3]))]
)
@pytest.mark.parametrize(
    ("make", "fill", "version"),
    [
        ("HashTable", "InitializeTable", ""),
        ("HashTableV2", "InitializeTableV2", "V2"),
        ("AnonymousHashTable", "LookupTableImportV2", "V2"),
    ],
)
def test_fixed_table(keys, values, make, fill, version):
    def build(keys, values):
        table = getattr(ops, make)(key_dtype=keys.dtype, value_dtype=values.dtype)
        queries = tf.stack([keys, keys[::-1]])
        return in_turn(
            lambda: getattr(ops, fill)(table_handle=table, keys=keys[1:], values=values[1:]),
            lambda: getattr(ops, "LookupTableFind" + version)(
                table_handle=table, keys=queries, default_value=values[0]
            ),
            lambda: getattr(ops, "LookupTableSize" + version)(table_handle=table),
        )

    check_graph(build, keys, values)


MUTABLE = ["MutableHashTable", "MutableHashTableOfTensors", "MutableDenseHashTable"]


@pytest.mark.parametrize("make", MUTABLE + [name + "V2" for name in MUTABLE] + ["Anonymous" + name for name in MUTABLE])
def test_mutable_table(make):
    version = "" if make in MUTABLE else "V2"
    shape = [2] if "OfTensors" in make else []

    def build(keys, values):
        attributes = {"value_shape": shape} if shape else {}
        if "Dense" in make:
            attributes = {"empty_key": "empty", "initial_num_buckets": 4} | ({"deleted_key": "gone"} if version else {})
        else:
            attributes["key_dtype"] = tf.string
        table = getattr(ops, make)(value_dtype=tf.int64, **attributes)

        def op(name, **keywords):
            return lambda: getattr(ops, f"LookupTable{name}{version}")(table_handle=table, **keywords)

        steps = [
            op("Size"),
            op("Insert", keys=keys[:3], values=values[:3]),
            op("Insert", keys=keys[:1], values=values[3:]),
        ]
        steps += [op("Remove", keys=keys[2:])] if version else []
        steps += [op("Find", keys=keys, default_value=values[1]), op("Size")]
        if "Dense" not in make:
            steps += [op("Find", keys=keys, default_value=-values), op("Import", keys=keys[3:], values=values[:1])]
            steps += [op("Export", Tkeys=tf.string, Tvalues=tf.int64)]
        return in_turn(*steps)

    values = random(I64, [4, *shape])
    if make != "MutableDenseHashTable":
        check_graph(build, WORDS, values)
        return
    # TensorFlow's own kernel for this op fails for want of a deleted key.
    assert_same(run_ours(build, WORDS, values)[0], [np.int64(0), values[[3, 1, 2, 1]], np.int64(3)])


def test_a_dense_table_imports_its_buckets():
    def make():
        return ops.MutableDenseHashTableV2(
            empty_key=np.int64(-7),
            deleted_key=np.int64(-8),
            value_dtype=tf.float32,
            value_shape=[2],
            initial_num_buckets=16,
        )

    def export(keys, values):
        table = make()
        return in_turn(
            lambda: ops.LookupTableInsertV2(table_handle=table, keys=keys, values=values),
            lambda: ops.LookupTableRemoveV2(table_handle=table, keys=keys[:1]),
            lambda: ops.LookupTableExportV2(table_handle=table, Tkeys=tf.int64, Tvalues=tf.float32),
        )

    def restore(keys, values):
        table = make()
        return in_turn(
            lambda: ops.LookupTableImportV2(table_handle=table, keys=keys, values=values),
            lambda: ops.LookupTableFindV2(table_handle=table, keys=NUMBERS, default_value=[1.0, 2.0]),
            lambda: ops.LookupTableSizeV2(table_handle=table),
        )

    check_graph(restore, *Case(export, [NUMBERS, random(F32, [4, 2])], {}).theirs()[0])


def test_wrong_uses_of_a_table():
    def build(keys, fill):
        table = ops.HashTableV2(key_dtype=tf.string, value_dtype=tf.int64)
        return in_turn(
            lambda: [ops.InitializeTableV2(table_handle=table, keys=keys, values=NUMBERS)] if fill else [],
            lambda: ops.LookupTableFindV2(table_handle=table, keys=keys, default_value=NUMBERS[0]),
        )

    expect_error("before it is filled", build, WORDS, False)
    expect_error("repeats", build, WORDS[[0, 1, 2, 0]], True)
    expect_error("the keys have shape [3]", build, WORDS[:3], True)


def from_file(version="V2", key_index=-2, value_index=-1, **attributes):
    def build(path):
        table = getattr(ops, "HashTable" + version)(key_dtype=tf.string, value_dtype=tf.int64)
        load = getattr(ops, "InitializeTableFromTextFile" + version)
        queries = ["a", "b", "\u00e9", "a,7", "b,8", "\u00e9,9"]
        return in_turn(
            lambda: load(table_handle=table, filename=path, key_index=key_index, value_index=value_index, **attributes),
            lambda: getattr(ops, "LookupTableFind" + version)(
                table_handle=table, keys=queries, default_value=NUMBERS[1]
            ),
        )

    return build


VOCABULARY = "a,7\nb,8\n\u00e9,9\n"


def saved(folder, contents):
    (folder / "vocabulary.txt").write_bytes(contents)
    return np.array(bytes(folder / "vocabulary.txt"), object)


@pytest.mark.parametrize(
    "attributes",
    [{}, {"version": "", "offset": 2, "vocab_size": 2}, {"key_index": 0, "value_index": 1, "delimiter": ","}],
)
def test_vocabulary_file(tmp_path, attributes):
    build = from_file(**attributes)
    clean = check_graph(build, saved(tmp_path, VOCABULARY.encode()))
    for text in (
        "\ufeff" + VOCABULARY,
        VOCABULARY[:-1],
        VOCABULARY + "\n\n",
        *(VOCABULARY.replace("\n", end) for end in ("\r\n", "\r")),
    ):
        assert_same(Case(build, [saved(tmp_path, text.encode())], {}).ours()[0], clean)


def test_bad_vocabulary_files(tmp_path):
    expect_error("UTF-16", from_file(), saved(tmp_path, VOCABULARY.encode("utf-16")))
    expect_error("line 2 is empty", from_file(), saved(tmp_path, b"a\n\nb"))
    expect_error("line 3 repeats", from_file(), saved(tmp_path, b"a\nb\na"))
    expect_error("expected 5", from_file(vocab_size=5), saved(tmp_path, b"a\nb"))
    expect_error("no column 1", from_file(value_index=1), saved(tmp_path, b"a\nb"))
    expect_error("may not choose a file", lambda: from_file()(str(tmp_path / "vocabulary.txt")))


def test_each_session_changes_its_own_table(tmp_path):
    module = tf.Module()
    module.table = tf.lookup.experimental.MutableHashTable(tf.string, tf.int64, 0)
    module.table.insert(["a"], [10])

    @tf.function(input_signature=[tf.TensorSpec([1], tf.string)])
    def count(key):
        value = module.table.lookup(key) + 1
        module.table.insert(key, value)
        return value

    tf.saved_model.save(module, tmp_path, signatures=count)
    model = tl.Model(tmp_path)
    first, second = tl.Session(model), tl.Session(model)
    assert [session.run([np.array([b"a"], object)])[0][0] for session in (first, first, second)] == [11, 12, 11]
