"""What the extension module calls, by name."""

from __future__ import annotations

from typing import Any, NoReturn

import numpy as np

from . import _errors
from ._errors import InvalidError
from ._tensor_info import TensorInfo
from ._tensor_info import dtype_of as dtype_of

ndarray = np.ndarray
empty = np.empty

_BY_CODE = {
    1: InvalidError,
    2: _errors.UnsupportedError,
    3: _errors.FileError,
    4: MemoryError,
    5: _errors.CancelledError,
    6: _errors.DeviceError,
}


def error_class(code: int) -> type[Exception]:
    return _BY_CODE.get(code, _errors.Error)


def refuse_missing(inputs: tuple[tuple[Any, ...], ...]) -> NoReturn:
    raise InvalidError(f"these inputs are needed, and are not given: {[TensorInfo(*fields) for fields in inputs]}")


def dense(value: Any, dtype: np.dtype[Any], name: str) -> np.ndarray[Any, Any]:
    array = np.asarray(value)
    if array.dtype != dtype:
        raise InvalidError(
            f'input "{name}" is {dtype}, and is given {array.dtype}; nothing is converted, so use astype("{dtype}")'
        )
    return array if array.flags.c_contiguous and array.flags.aligned else array.copy()


def split_strings(value: Any, name: str) -> tuple[np.ndarray[Any, Any], tuple[bytes, ...]]:
    """An array of the value's shape, and its strings."""
    # NumPy's own type for bytes would drop the zeros at the end of each.
    array = np.asarray(value, dtype=object)
    strings = []
    for item in array.ravel().tolist():
        if not isinstance(item, bytes | str):
            raise InvalidError(f'input "{name}" takes bytes or str, and is given {type(item).__name__}')
        strings.append(item.encode() if isinstance(item, str) else item)
    return np.empty(array.shape, bool), tuple(strings)


def join_strings(shape: tuple[int, ...], strings: tuple[bytes, ...]) -> np.ndarray[Any, Any]:
    return np.array(strings, dtype=object).reshape(shape)
