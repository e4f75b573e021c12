"""Converts a case for the peers that cannot load its file: python convert.py CASE_AS_JSON [onnx].

It leaves in the case's folder what it could make of frozen.pb, model.onnx and model.ncnn.{param,bin}.
"""

import importlib.metadata
import json
import subprocess
import sys
from pathlib import Path

import tensorflow as tf
from cases import TENSORFLOW, TFLITE, Case, load_arrays
from engines import load_tensorflow


def freeze(case: Case, folder: Path) -> list[str]:
    """Only what lies between the inputs and the outputs, with fixed shapes. Gives the names of its inputs."""
    session = load_tensorflow(case, threads=1)
    nodes = [name.split(":")[0] for name in case.outputs]
    definition = tf.compat.v1.graph_util.convert_variables_to_constants(session, session.graph_def, nodes)
    arrays = load_arrays(folder / "inputs.npz")
    with tf.Graph().as_default() as graph:
        inputs = [tf.compat.v1.placeholder(x.dtype, x.shape, f"in{i}") for i, x in enumerate(arrays)]
        feeds, fetches = (
            [name if ":" in name else f"{name}:0" for name in side] for side in (case.inputs, case.outputs)
        )
        outputs = tf.import_graph_def(definition, dict(zip(feeds, inputs, strict=True)), fetches)
        names = [tf.identity(output, f"out{i}").op.name for i, output in enumerate(outputs)]
    frozen = tf.compat.v1.graph_util.extract_sub_graph(graph.as_graph_def(), names)
    (folder / "frozen.pb").write_bytes(frozen.SerializeToString())
    return [x.name for x in inputs]


def main() -> None:
    case = Case(**json.loads(sys.argv[1]))
    folder = Path(case.scratch)
    to_onnx = [sys.executable, "-m", "tf2onnx.convert", "--opset", "17", "--output", "model.onnx"]
    if case.format == TFLITE:
        to_onnx += ["--tflite", case.model]
    if case.format == TENSORFLOW:
        outputs = [f"out{i}:0" for i in range(len(case.outputs))]
        to_onnx += [
            "--graphdef",
            "frozen.pb",
            "--inputs",
            ",".join(freeze(case, folder)),
            "--outputs",
            ",".join(outputs),
        ]
    if "onnx" not in sys.argv[2:]:
        return
    subprocess.run(to_onnx, cwd=folder, check=True)
    if case.large and not case.quantised:
        pnnx = importlib.metadata.distribution("pnnx").locate_file("pnnx/pnnx")  # Its Python part needs PyTorch.
        subprocess.run([str(pnnx), "model.onnx", "fp16=0"], cwd=folder, check=True)


if __name__ == "__main__":
    main()
