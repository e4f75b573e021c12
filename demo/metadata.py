"""Writes the two parts of TensorFlow Lite metadata that a picture classifier needs."""

import io
import zipfile
from collections.abc import Mapping, Sequence

import flatbuffers
import numpy as np

BLOCK_NAME = "TFLITE_METADATA"
NORMALIZATION = 1
AXIS_LABELS = 2


def describe(mean: Sequence[float], std: Sequence[float], label_file: str) -> bytes:
    """The block to store in the model under BLOCK_NAME. Fields go by their numbers in the metadata schema."""
    builder = flatbuffers.Builder()

    def table(offsets: Mapping[int, int], small_numbers: Mapping[int, int] | None = None) -> int:
        builder.StartObject(8)
        for field, offset in offsets.items():
            builder.PrependUOffsetTRelativeSlot(field, offset, 0)
        for field, number in (small_numbers or {}).items():
            builder.PrependUint8Slot(field, number, 0)
        return int(builder.EndObject())

    def list_of(item: int) -> int:
        builder.StartVector(4, 1, 4)
        builder.PrependUOffsetTRelative(item)
        return int(builder.EndVector())

    def floats(values: Sequence[float]) -> int:
        return int(builder.CreateNumpyVector(np.array(values, "float32")))

    normalization = table({1: table({0: floats(mean), 1: floats(std)})}, {0: NORMALIZATION})
    labels = table({0: builder.CreateString(label_file)}, {2: AXIS_LABELS})
    picture = table({4: list_of(normalization)})
    scores = table({6: list_of(labels)})
    subgraph = table({2: list_of(picture), 3: list_of(scores)})
    builder.Finish(table({3: list_of(subgraph)}), b"M001")
    return bytes(builder.Output())


def attach(model: bytes, name: str, contents: bytes, compression: int = zipfile.ZIP_STORED) -> bytes:
    """The model with a file appended, as a zip archive."""
    file = io.BytesIO(model)
    with zipfile.ZipFile(file, "a") as archive:
        archive.writestr(zipfile.ZipInfo(name), contents, compression)
    return file.getvalue()
