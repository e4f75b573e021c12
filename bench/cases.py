"""The models of the race, each with its inputs. Workers read this too, and Caffe's runs on Python 3.7."""

from __future__ import annotations

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from numpy.typing import NDArray

    Array = NDArray[Any]

TFLITE, TENSORFLOW, CAFFE = "tflite", "tensorflow", "caffe"


@dataclass
class Case:
    name: str
    format: str
    model: str
    weights: str = ""
    large: bool = False  # A large network that is there for timing, and not a model that someone ships.
    quantised: bool = False
    inputs: list[str] = field(default_factory=list)  # The tensors' names.
    outputs: list[str] = field(default_factory=list)
    tolerances: list[float | None] = field(default_factory=list)
    expected: str = ""  # A corpus case's results, of which it keeps one in each stride.
    strides: list[int] = field(default_factory=list)
    zero_points: list[int] = field(default_factory=list)
    layers: list[str] = field(default_factory=list)  # Of a Caffe net, the last to write each output.
    scratch: str = ""  # A folder of its own, for the inputs and for converted forms of the model.

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    def file_bytes(self) -> int:
        model = Path(self.model)
        files = list(model.rglob("*")) if model.is_dir() else [model]
        if self.weights:
            files += Path(self.weights).parent.glob(Path(self.weights).name + "*")
        return sum(file.stat().st_size for file in set(files) if file.is_file())


def save_arrays(path: Path, arrays: list[Array]) -> None:
    np.savez(path, *(np.asarray(x).astype("S") if np.asarray(x).dtype == object else x for x in arrays))


def load_arrays(path: Path) -> list[Array]:
    with np.load(path) as file:
        return [file[f"arr_{i}"] for i in range(len(file.files))]
