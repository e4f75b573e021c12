"""Lookups, features of text, and random numbers."""

import numpy as np
import pytest
from harness import check, expect_error, run_ours
from samples import F32, I32, I64, U8, random
from tflite_writer import const, frames, one_op, options, out

WORDS = np.array([b"alpha", b"", b"gamma", b"pi"], object)


@pytest.mark.parametrize("values", [np.arange(24, dtype=F32).reshape(4, 2, 3), np.arange(1, 5, dtype=I64), WORDS])
def test_hashtable_lookup(values):
    check(
        "HASHTABLE_LOOKUP",
        [np.array([5, -12, 4, 900, -11, 0], I32), [-11, 0, 5, 77], values],
        [out(values.dtype), out(U8)],
    )


def test_bad_hashtable_lookup():
    expect_error("expected 2 rows", "HASHTABLE_LOOKUP", [[1], [1, 2], random(F32, [3])], [out(F32), out(U8)])


def sparse_lookup(ids, places):
    return [
        np.array(ids, I32),
        np.array(places, I32),
        [3, 2, 4],
        random(F32, [len(ids)], 0.5, 2),
        random(F32, [6, 3, 2]),
    ]


@pytest.mark.parametrize("combiner", range(3))
def test_embedding_lookup_sparse(combiner):
    inputs = sparse_lookup([1, 3, 0, 5, 5], [[0, 0, 0], [0, 0, 3], [1, 1, 0], [2, 0, 0], [2, 0, 1]])
    check("EMBEDDING_LOOKUP_SPARSE", inputs, out(F32), options("EmbeddingLookupSparseOptions", combiner=combiner))


def test_bad_embedding_lookup_sparse():
    expect_error("id 6 is outside", "EMBEDDING_LOOKUP_SPARSE", sparse_lookup([6], [[0, 0, 0]]), out(F32))
    expect_error("index 2 is outside", "EMBEDDING_LOOKUP_SPARSE", sparse_lookup([0], [[0, 2, 0]]), out(F32))


@pytest.mark.parametrize("kind", [1, 2])
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("items", [np.arange(4, dtype=I32), np.arange(200, dtype=F32).reshape(4, 50), WORDS])
def test_lsh_projection(items, weighted, kind):
    inputs = [const(random(F32, [5, 7])), items, *([random(F32, [4])] if weighted else [])]
    check("LSH_PROJECTION", inputs, out(I32), options("LSHProjectionOptions", type=kind))


def test_bad_lsh_projection():
    how = options("LSHProjectionOptions", type=1)
    expect_error("33 bits", "LSH_PROJECTION", [random(F32, [1, 33]), [1]], out(I32), how)
    expect_error("2 weights for 1", "LSH_PROJECTION", [random(F32, [1, 3]), [1], [1.0, 2.0]], out(I32), how)


@pytest.mark.parametrize("include_all", [False, True])
@pytest.mark.parametrize(("size", "skip"), [(1, 0), (2, 0), (2, 2), (3, 1), (4, 9), (7, 0)])
def test_skip_gram(size, skip, include_all):
    texts = [b"the quick\tbrown  fox \n jumps over", b"one two ", b"x", b""]
    how = options("SkipGramOptions", ngram_size=size, max_skip_size=skip, include_all_ngrams=include_all)
    check("SKIP_GRAM", [frames([np.array([text], object) for text in texts])], out("STRING"), how)


def test_bad_skip_gram():
    expect_error("its size is 0", "SKIP_GRAM", [WORDS], out("STRING"), options("SkipGramOptions"))


SEEDS = [(1, 0), (0, 77), (-5, 2**40 + 3)]


@pytest.mark.parametrize("op", ["RANDOM_UNIFORM", "RANDOM_STANDARD_NORMAL"])
@pytest.mark.parametrize(("seed", "seed2"), SEEDS)
@pytest.mark.parametrize("shape", [[2], [3, 5, 2], [4, 4]])
def test_random_fill(op, shape, seed, seed2):
    check(op, [shape], out(F32), options("RandomOptions", seed=seed, seed2=seed2), runs=3)


def test_sessions_without_a_seed_differ():
    data = one_op("RANDOM_UNIFORM", [[64]], out(F32), options("RandomOptions")).serialize()
    first, second = (run_ours(data, [(None, [])])[0][0] for _ in range(2))
    assert np.count_nonzero(first == second) < 4


@pytest.mark.parametrize("dtype", [I32, I64])
@pytest.mark.parametrize(("seed", "seed2"), SEEDS)
def test_multinomial(seed, seed2, dtype):
    logits = random(F32, [3, 9], -2, 2)
    logits[1, :4] = -np.inf
    check("MULTINOMIAL", [logits, 7], out(dtype), options("RandomOptions", seed=seed, seed2=seed2), runs=3)


def test_bad_random():
    expect_error("negative", "RANDOM_UNIFORM", [[2, -1]], out(F32))
    expect_error("no classes", "MULTINOMIAL", [np.zeros([2, 0], F32), 1], out(I64))
