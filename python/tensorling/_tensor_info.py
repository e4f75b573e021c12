from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from ._errors import UnsupportedError


def dtype_of(name: str) -> np.dtype[Any]:
    """NumPy's form of one of the engine's types."""
    if name == "resource":
        raise UnsupportedError("a resource handle has no form in NumPy")
    if name == "bfloat16":
        try:
            import ml_dtypes  # noqa: F401 (importing it teaches NumPy the name)
        except ImportError:
            raise UnsupportedError("NumPy has bfloat16 only with the package ml_dtypes: install it") from None
    return np.dtype(object if name == "string" else name)


class TensorInfo(NamedTuple):
    """An input or an output, as the model declares it."""

    name: str
    type: str
    """Such as "float32" or "string"."""
    shape: tuple[int | None, ...] | None
    """None for a size that is not fixed, or in place of the tuple if even the rank is not."""
    scale: float
    """real = scale * (stored - zero_point). It is 0 unless the tensor is quantised with one scale."""
    zero_point: int

    @property
    def dtype(self) -> np.dtype[Any]:
        """Strings are objects of the class bytes."""
        return dtype_of(self.type)

    def __repr__(self) -> str:
        sizes = ["..."] if self.shape is None else ["?" if size is None else str(size) for size in self.shape]
        quantisation = f" (scale {self.scale:g}, zero point {self.zero_point})" if self.scale else ""
        return f"{self.name!r}: {self.type}[{', '.join(sizes)}]{quantisation}"
