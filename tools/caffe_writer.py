"""Writes Caffe's binary files, for tests and benchmarks.

    python tools/caffe_writer.py deploy.prototxt seeded.caffemodel

gives seeded weights to a net that has none. It asks the built library for the shapes of the net's blobs.
"""

import argparse
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import tensorling_ctypes as tl
from numpy.typing import NDArray

Array = NDArray[np.float32]
Weights = Mapping[str, Sequence[Array]]
Message = dict[str, list[Any]]


def _varint(number: int) -> bytes:
    number &= 2**64 - 1
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + _varint(number >> 7)


def field(number: int, value: int | str | bytes) -> bytes:
    if isinstance(value, int):
        return _varint(number << 3) + _varint(value)
    data = value.encode() if isinstance(value, str) else value
    return _varint(number << 3 | 2) + _varint(len(data)) + data


def blob(array: NDArray[Any], legacy: bool = False) -> bytes:
    """A BlobProto, such as mean.binaryproto. The legacy form has num, channels, height and width."""
    if legacy:
        shape = b"".join(field(i + 1, size) for i, size in enumerate((1, 1, 1, 1, *array.shape)[-4:]))
    else:
        shape = field(7, field(1, b"".join(map(_varint, array.shape))))
    return shape + field(8 if array.dtype == np.float64 else 5, array.tobytes())


def caffemodel(weights: Weights, v1: bool = False) -> bytes:
    """The blobs of each layer, by its name."""
    layer, name, blobs = (2, 4, 6) if v1 else (100, 1, 7)
    return b"".join(
        field(layer, b"".join([field(name, key), *(field(blobs, blob(array, v1)) for array in arrays)]))
        for key, arrays in weights.items()
    )


def parse(text: str) -> Message:
    """A prototxt as lists of strings and messages. It trusts the text, which the library has read first."""

    def message(words: Iterator[str]) -> Message:
        fields: Message = {}
        while (name := next(words, "}")) != "}":
            word = next(words)
            values = iter(words.__next__, "]") if word == "[" else [word]
            fields.setdefault(name, []).extend(message(words) if x == "{" else x.strip("\"'") for x in values)
        return fields

    words = re.findall(r"""#.*|"[^"]*"|'[^']*'|[][{}]|[\w.+-]+""", text)
    return message(word for word in words if not word.startswith("#"))


def _parameter_shapes(kind: str, layer: Message, bottoms: list[tuple[int, ...]]) -> list[tuple[int, ...]]:
    settings: Message = {}
    for name, values in layer.items():
        if name.endswith("_param"):
            settings |= values[0]

    def number(name: str, default: int = 0) -> int:
        word = str(settings.get(name, [default])[0])
        return int({"true": "1", "false": "0"}.get(word.lower(), word))

    x, outputs = bottoms[0], number("num_output")
    axis = number("axis", 1) % max(len(x), 1)
    bias = [(outputs,)] if number("bias_term", 1) else []
    if "convolution" in kind:
        kernel = [int(size) for size in settings.get("kernel_size", [number("kernel_h"), number("kernel_w")])]
        kernel *= (len(x) - axis - 1) // len(kernel)
        if kind == "deconvolution":
            return [(x[axis], outputs // number("group", 1), *kernel), *bias]
        return [(outputs, 1 if kind == "convolutiondepthwise" else x[axis] // number("group", 1), *kernel), *bias]
    if kind == "innerproduct":
        return [(outputs, math.prod(x[axis:]))[:: -1 if number("transpose") else 1], *bias]
    if kind == "embed":
        return [(number("input_dim"), outputs), *bias]
    if kind in ("scale", "bias"):
        shape = bottoms[1] if len(bottoms) > 1 else x[axis:][: number("num_axes", 1) % 100]
        return [shape] * (2 - len(bottoms) + number("bias_term"))
    if kind in ("prelu", "normalize"):
        return [() if number("channel_shared", kind == "normalize") else x[1:2]]
    if kind in ("lstm", "rnn"):
        rows = outputs * (4 if kind == "lstm" else 1)
        statics = bottoms[2 : len(bottoms) - number("expose_hidden") * (2 if kind == "lstm" else 1)]
        shapes = [(rows, math.prod(x[2:])), (rows,), *((rows, math.prod(s[1:])) for s in statics), (rows, outputs)]
        return shapes if kind == "lstm" else [*shapes, (outputs, outputs), (outputs,)]
    return [x[1:2], x[1:2], (1,)] if kind == "batchnorm" else []


def seeded_weights(prototxt: str, seed: int = 0) -> dict[str, list[Array]]:
    """Weights that keep the activations of a deep net within a few powers of ten."""
    rng, session = np.random.default_rng(seed), tl.Session(tl.Model(prototxt.encode()))
    net, weights = parse(prototxt), {}

    def draw(kind: str, index: int, shape: tuple[int, ...]) -> Array:
        low, high = -0.2, 0.2
        if (kind, index) in (("batchnorm", 1), ("batchnorm", 2), ("scale", 0), ("normalize", 0)):
            low, high = 0.5, 1.0
        elif len(shape) > 1:
            high = math.sqrt(5 / math.prod(shape[1:]))
            low = -high
        return np.asarray(low + (high - low) * rng.random(shape, np.float32), np.float32)

    for layer in net.get("layer", net.get("layers", [])):
        if "bottom" not in layer or ["TRAIN"] in [rule.get("phase") for rule in layer.get("include", [])]:
            continue
        session.select_tensors([], layer["bottom"])
        kind = layer["type"][0].replace("_", "").lower()
        if shapes := _parameter_shapes(kind, layer, [port.shape for port in session.declared_outputs()]):
            weights[layer["name"][0]] = [draw(kind, i, shape) for i, shape in enumerate(shapes)]
    return weights


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("prototxt", type=Path)
    parser.add_argument("caffemodel", type=Path)
    arguments = parser.parse_args()
    arguments.caffemodel.write_bytes(caffemodel(seeded_weights(arguments.prototxt.read_text("utf-8-sig"))))


if __name__ == "__main__":
    main()
