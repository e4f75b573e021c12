"""Models that do next to nothing: the time of a call on one is the binding's."""

from pathlib import Path

import numpy as np
import tflite_writer

PROTOTXT = """
layer { name: "x" type: "Input" top: "x" input_param { shape { dim: 1 dim: 1 } } }
layer { name: "y" type: "ReLU" bottom: "x" top: "y" }
"""


def _field(number: int, *parts: bytes) -> bytes:
    body = b"".join(parts)
    return bytes([number << 3 | 2, len(body)]) + body


def _attribute(name: bytes, value: bytes) -> bytes:
    return _field(5, _field(1, name), _field(2, value))


def write_empty_models(folder: Path) -> None:
    if folder.exists():
        return
    folder.mkdir(parents=True)
    lite = tflite_writer.Model()
    lite.main.add(
        "RELU", [tflite_writer.fed(np.zeros((1, 1), np.float32))], tflite_writer.out(np.float32, shape=(1, 1))
    )
    (folder / "empty.tflite").write_bytes(lite.serialize())
    is_float, one = b"\x30\x01", _field(2, b"\x08\x01")
    shape = _attribute(b"shape", _field(7, one, one))
    x = _field(1, _field(1, b"x"), _field(2, b"Placeholder"), _attribute(b"dtype", is_float), shape)
    y = _field(1, _field(1, b"y"), _field(2, b"Relu"), _field(3, b"x"), _attribute(b"T", is_float))
    (folder / "empty.pb").write_bytes(x + y)
    (folder / "empty.prototxt").write_text(PROTOTXT)
    (folder / "empty.caffemodel").write_bytes(_field(1, b"empty") + b"\xa2\x06\x03" + _field(1, b"y"))
