"""Writes the demo's model in Caffe's form, with the weights of fashion.tflite."""

import zipfile
from pathlib import Path

import numpy as np
from ai_edge_litert import schema_py_generated as schema
from caffe_writer import Array, caffemodel

HERE = Path(__file__).parent


def layer(name: str, kind: str, bottoms: str, top: str, settings: str = "") -> str:
    lines = [
        f'name: "{name}"',
        f'type: "{kind}"',
        *(f'bottom: "{b}"' for b in bottoms.split()),
        f'top: "{top}"',
        settings,
    ]
    return "layer {\n" + "".join(f"  {line}\n" for line in lines if line) + "}\n"


def products(file: Path) -> list[list[Array]]:
    """The weights and bias of each convolution and dense layer."""
    model = schema.ModelT.InitFromPackedBuf(file.read_bytes(), 0)
    graph = model.subgraphs[0]
    kinds = schema.BuiltinOperator.CONV_2D, schema.BuiltinOperator.FULLY_CONNECTED
    nodes = [node for node in graph.operators if model.operatorCodes[node.opcodeIndex].builtinCode in kinds]
    tensors = [[graph.tensors[i] for i in node.inputs[1:]] for node in nodes]
    return [[model.buffers[t.buffer].data.view(np.float32).reshape(t.shape) for t in pair] for pair in tensors]


def main() -> None:
    *convolutions, hidden, last = products(HERE / "fashion.tflite")
    text = 'name: "Fashion"\n' + layer(
        "picture", "Input", "", "picture", "input_param { shape { dim: [1, 1, 28, 28] } }"
    )
    weights, blob, side = {}, "picture", 28
    for index, (kernel, bias) in enumerate(convolutions, 1):
        name, pool = f"conv{index}", f"pool{index}"
        weights[name] = [kernel.transpose(0, 3, 1, 2), bias]
        text += layer(
            name, "Convolution", blob, name, f"convolution_param {{ num_output: {len(bias)} kernel_size: 3 pad: 1 }}"
        )
        text += layer(f"relu{index}", "ReLU", name, name)
        text += layer(pool, "Pooling", name, pool, "pooling_param { pool: MAX kernel_size: 2 stride: 2 }")
        blob, side = pool, side // 2

    # Caffe's pooling rounds 7 pixels up to 4, where the model has 3. Caffe 1.0 has no round_mode, so a crop does it.
    text += layer("size", "DummyData", "", "size", f"dummy_data_param {{ shape {{ dim: [1, 1, {side}, {side}] }} }}")
    text += layer("crop", "Crop", f"{blob} size", "crop")

    matrix = hidden[0].reshape(len(hidden[1]), side, side, -1).transpose(0, 3, 1, 2)
    weights["hidden"] = [matrix.reshape(len(matrix), -1), hidden[1]]
    weights["logits"] = last
    text += layer("hidden", "InnerProduct", "crop", "hidden", f"inner_product_param {{ num_output: {len(matrix)} }}")
    text += layer("relu4", "ReLU", "hidden", "hidden")
    text += layer("logits", "InnerProduct", "hidden", "logits", f"inner_product_param {{ num_output: {len(last[1])} }}")
    text += layer("scores", "Softmax", "logits", "scores")

    (HERE / "fashion.prototxt").write_text(text)
    (HERE / "fashion.caffemodel").write_bytes(caffemodel(weights))
    (HERE / "labels.txt").write_bytes(zipfile.ZipFile(HERE / "fashion.tflite").read("labels.txt") + b"\n")


if __name__ == "__main__":
    main()
