"""What the tests of the ops that move data share: one body serves every element type."""

import numpy as np
import pytest
from harness import check
from samples import BOOL, F16, F32, I8, I16, I32, I64, U8, random, rng
from tflite_writer import fed, out

STRING = np.object_
QUANTIZATION = {I8: (0.1, -3), U8: (0.1, 131), I16: (0.01, 0)}
NUMBERS = [F32, I8, U8, I16, I32, I64]
PLAIN = [*NUMBERS, F16, BOOL]


def each_type(dtypes):
    return pytest.mark.parametrize("dtype", dtypes, ids=lambda dtype: dtype.__name__)


def data(dtype, shape):
    """A fed tensor, quantised if its type can be."""
    if dtype is STRING:
        texts = [b"x" * n + str(n).encode() for n in rng.integers(0, 30, int(np.prod(shape)))]
        return fed(np.array(texts, STRING).reshape(shape))
    return fed(random(dtype, shape), *QUANTIZATION.get(dtype, ()))


def like(dtype):
    return out(dtype, *QUANTIZATION.get(dtype, ()))


def moves(op, dtype, inputs, options=None, outputs=1):
    """The results must be LiteRT's exactly."""
    return check(op, inputs, [like(dtype) for _ in range(outputs)], options, tolerance=0, steps=0)


def ints(values, dtype=I32):
    return np.array(values, dtype)


def pick(low, high):
    """Both ends included."""
    return int(rng.integers(low, high, endpoint=True))


def any_shape(least_rank=1, most_rank=5):
    return [pick(1, 5) for _ in range(pick(least_rank, most_rank))]
