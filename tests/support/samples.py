"""Seeded random arrays, and the comparison of results, for all differential tests."""

import zlib

import numpy as np

F16, F32, F64, BOOL = np.float16, np.float32, np.float64, np.bool_
I8, I16, I32, I64 = np.int8, np.int16, np.int32, np.int64
U8, U16, U32, U64 = np.uint8, np.uint16, np.uint32, np.uint64

rng = np.random.default_rng(0)  # Seeded anew by each test's name.


def seed(name):
    rng.bit_generator.state = np.random.default_rng(zlib.crc32(name.encode())).bit_generator.state


def random(dtype, shape, low=None, high=None):
    """Uniform, both ends included. By default floats lie in [-1, 1], and integers cover their type up to 16 bits."""
    dtype = np.dtype(dtype)
    if dtype.kind == "b":
        return np.asarray(rng.integers(0, 2, shape), dtype)
    if dtype.kind in "iu":
        limits = np.iinfo(dtype if dtype.itemsize <= 2 else f"{dtype.kind}1")
        low, high = limits.min if low is None else low, limits.max if high is None else high
        return np.asarray(rng.integers(low, high, shape, dtype, endpoint=True))
    parts = rng.uniform(-1 if low is None else low, 1 if high is None else high, (2, *shape))
    return np.asarray(parts[0] + 1j * parts[1] if dtype.kind == "c" else parts[0]).astype(dtype)


def difference(ours, theirs, tolerance, steps=0):
    """Why two arrays do not agree, or None."""
    if ours.shape != theirs.shape:
        return f"shape {ours.shape}, expected {theirs.shape}"
    if ours.dtype.kind == "O":
        return None if ours.tolist() == theirs.tolist() else f"{ours.tolist()}, expected {theirs.tolist()}"
    if ours.dtype != theirs.dtype:
        return f"{ours.dtype}, expected {theirs.dtype}"
    if ours.dtype.kind in "biu":
        wrong = np.abs(ours.astype(np.int64) - theirs) > steps if steps else ours != theirs
        summary = f"{np.count_nonzero(wrong)} of {ours.size} elements differ"
    else:
        a, b = ours.astype(np.complex128), theirs.astype(np.complex128)
        finite = np.isfinite(a) & np.isfinite(b)
        wrong = ~finite & (a != b) & ~(np.isnan(a) & np.isnan(b))
        error, size = np.linalg.norm(a[finite] - b[finite]), np.linalg.norm(b[finite])
        summary = f"L2 error {error:.3g} against a norm of {size:.3g}"
        if error > tolerance * size:
            wrong = wrong | (finite & (a != b))
    return f"{summary}: {ours[wrong][:6]}, expected {theirs[wrong][:6]}" if np.any(wrong) else None
