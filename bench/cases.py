"""The models of the race, each with its inputs. Workers read this too, and Caffe's runs on Python 3.7."""

from __future__ import annotations

import math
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


def make_input(spec: dict[str, Any], photo: Path, random: np.random.Generator) -> Array:
    """From a corpus case's recipe. Without one, smooth random values, as pictures and sounds are."""
    shape, fill = spec["shape"], spec.get("fill", {"kind": "walk", "lo": 0, "hi": 1})
    if fill["kind"] == "text":
        return np.full(shape, fill["value"].encode())
    if fill["kind"] == "const":
        values = np.broadcast_to(fill["value"], shape)
    elif fill["kind"] == "normal":
        values = random.normal(0, fill["std"], shape)
    elif fill["kind"] == "ints":
        values = random.integers(fill["lo"], fill["hi"], shape)
    else:
        unit = np.abs(np.cumsum(random.normal(0, 0.1, math.prod(shape))) % 2 - 1).reshape(shape)
        if fill["kind"] == "image" and photo.exists():  # A detector's work depends on what it finds.
            planar, pixels = fill["layout"] == "nchw", np.load(photo) / 255
            height, width, channels = (*shape[-2:], shape[-3]) if planar else shape[-3:]
            rows, columns = np.arange(height) * len(pixels) // height, np.arange(width) * len(pixels[0]) // width
            pixels = pixels[np.ix_(rows, columns, np.arange(channels) % 3)]
            unit = np.broadcast_to(pixels.transpose(2, 0, 1) if planar else pixels, shape)
        values = fill["lo"] + unit * (fill["hi"] - fill["lo"])
    return np.array(values, spec["dtype"], order="C")
