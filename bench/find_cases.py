"""Turns the paths that the race is given into cases."""

import json
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from cases import CAFFE, TENSORFLOW, TFLITE, Case, make_input, save_arrays
from tensorling_ctypes import Model, Port

FORMATS = {".tflite": TFLITE, ".pb": TENSORFLOW, ".prototxt": CAFFE}


def _is_quantised(case: Case, model: Model) -> bool:
    if case.format != TFLITE:
        return any(op.startswith("Quantized") for op in model.ops())
    from ai_edge_litert import schema_py_generated as schema

    graph = schema.Model.GetRootAs(Path(case.model).read_bytes()).Subgraphs(0)
    parameters = (graph.Tensors(i).Quantization() for i in range(graph.TensorsLength()))
    return any(found and found.ScaleLength() for found in parameters)


def _declared(port: Port) -> dict[str, Any]:
    """A batch of one, of all the values that a quantised input can have, or of small indices."""
    spec: dict[str, Any] = {"name": port.name, "dtype": port.dtype, "shape": [1, *port.shape[1:]][: len(port.shape)]}
    if port.scale:
        spec["fill"] = {"kind": "walk", "lo": np.iinfo(port.dtype).min, "hi": np.iinfo(port.dtype).max}
    elif port.dtype.kind in "iu":
        spec["fill"] = {"kind": "ints", "lo": 0, "hi": 2}
    return spec


def _make(path: Path, scratch: Path) -> Case:
    listed = json.loads(path.read_text()) if path.name == "case.json" else {}
    if listed:
        weights = str(path.parent / listed["weights"]) if "weights" in listed else ""
        kind = listed["format"] if listed["format"] in (TFLITE, CAFFE) else TENSORFLOW
        case = Case(path.parent.name, kind, str(path.parent / listed["model"]), weights)
    else:
        weights = str(path.with_suffix(".caffemodel")) if path.suffix == ".prototxt" else ""
        case = Case(path.stem, FORMATS[path.suffix], str(path), weights, large=True)
    model = Model(case.model, case.weights)
    inputs = listed.get("inputs") or [_declared(port) for port in model.inputs()]
    outputs = listed.get("outputs") or [{"name": port.name} for port in model.outputs()]
    case.quantised = _is_quantised(case, model)
    case.inputs, case.outputs = ([spec.get("tensor", spec["name"]) for spec in side] for side in (inputs, outputs))
    case.tolerances = [spec.get("tolerance", 2e-2 if case.quantised else 2e-4) for spec in outputs]
    stamp = zlib.crc32(f"{case.model} {Path(case.model).stat().st_mtime}".encode())
    folder = scratch / f"{case.format}-{case.name}-{stamp:08x}"
    folder.mkdir(parents=True, exist_ok=True)
    case.scratch = str(folder)
    random, photo = np.random.default_rng(0), path.parent.parent.parent / "photo.npy"
    save_arrays(folder / "inputs.npz", [make_input(spec, photo, random) for spec in inputs])
    return case


def _files(path: Path) -> Iterator[Path]:
    if (path / "case.json").exists():
        yield path / "case.json"
    elif path.is_dir():
        for child in sorted(path.iterdir()):
            yield from _files(child)
    elif path.suffix in FORMATS and (path.suffix != ".prototxt" or path.with_suffix(".caffemodel").exists()):
        yield path


def find_cases(paths: list[Path], scratch: Path, words: list[str]) -> Iterator[Case]:
    """A folder stands for the models under it. With `words`, only those with one of them in their path."""
    for path in paths:
        for file in _files(path.resolve(strict=True)):
            if not words or any(word in str(file) for word in words):
                yield _make(file, scratch)
