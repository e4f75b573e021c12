"""torchvision's networks with seeded weights, and the same as TensorFlow Lite files."""

from __future__ import annotations

import operator
import sys
from pathlib import Path
from typing import Any

import numpy as np
import torch
import torchvision
from torch import fx, nn
from torch.fx.experimental.optimization import fuse

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tools"))
import tflite_writer as writer


def build(name: str) -> Any:
    """Batch norm gets the statistics of noise, so that activations neither vanish nor overflow."""
    torch.manual_seed(0)
    net = getattr(torchvision.models, name)()
    for module in net.modules():
        if isinstance(module, nn.BatchNorm2d):
            module.momentum = 1.0
            nn.init.uniform_(module.bias, 0.5, 1.5)
    with torch.no_grad():
        net.train()(torch.rand(4, 3, 224, 224))
    return net.eval()


class _Converter:
    """Writes each layer as converters from PyTorch do: NHWC, with a PAD where SAME would pad otherwise."""

    def __init__(self) -> None:
        self.model = writer.Model()

    def add(self, name: str, inputs: list[Any], table: str = "", **fields: Any) -> Any:
        options = writer.options(table, **fields) if table else None
        return self.model.main.add(name, inputs, writer.out(np.float32), options)

    def window(self, x: Any, stride: int, pad: int) -> tuple[Any, dict[str, int]]:
        if pad and stride > 1:
            x = self.add("PAD", [x, [[0, 0], [pad, pad], [pad, pad], [0, 0]]])
        padding = writer.SAME if pad and stride == 1 else writer.VALID
        return x, {"padding": padding, "stride_h": stride, "stride_w": stride}

    def layer(self, layer: Any, inputs: list[Any]) -> Any:
        x = inputs[0]
        if isinstance(layer, nn.Conv2d):
            x, fields = self.window(x, layer.stride[0], int(layer.padding[0]))
            name, table, order = ("CONV_2D", "Conv2DOptions", (0, 2, 3, 1))
            if layer.groups > 1:
                name, table, order = ("DEPTHWISE_CONV_2D", "DepthwiseConv2DOptions", (1, 2, 3, 0))
                fields["depth_multiplier"] = 1
            return self.add(name, [x, _constant(layer.weight.permute(order)), _constant(layer.bias)], table, **fields)
        if isinstance(layer, nn.ReLU | nn.ReLU6):
            activation = writer.RELU if isinstance(layer, nn.ReLU) else writer.RELU6
            self.model.main.operators[-1].options.fusedActivationFunction = activation
            return x
        if isinstance(layer, nn.MaxPool2d):  # Padding with zeros is right after a ReLU.
            x, fields = self.window(x, layer.stride, layer.padding)
            size = layer.kernel_size
            return self.add("MAX_POOL_2D", [x], "Pool2DOptions", filter_height=size, filter_width=size, **fields)
        if isinstance(layer, nn.AdaptiveAvgPool2d) or layer is nn.functional.adaptive_avg_pool2d:
            return self.add("MEAN", [x, [1, 2]], "ReducerOptions")
        if isinstance(layer, nn.Linear):
            operands = [x, _constant(layer.weight), _constant(layer.bias)]
            return self.add("FULLY_CONNECTED", operands, "FullyConnectedOptions")
        if layer is operator.add:
            return self.add("ADD", inputs, "AddOptions")
        if isinstance(layer, nn.Dropout) or layer is torch.flatten:
            return x
        raise ValueError(f"cannot convert {layer}")


def _constant(tensor: Any) -> writer.Tensor:
    return writer.const(tensor.detach().contiguous().numpy())


def to_tflite(net: Any) -> bytes:
    traced = fuse(net)  # Folds batch norm into the convolutions.
    converter = _Converter()
    values: dict[Any, Any] = {}
    for node in traced.graph.nodes:
        if node.op == "placeholder":
            values[node] = writer.fed(np.zeros((1, 224, 224, 3), np.float32))
        elif node.op != "output":
            layer = traced.get_submodule(node.target) if node.op == "call_module" else node.target
            values[node] = converter.layer(layer, [values[x] for x in node.args if isinstance(x, fx.Node)])
    return converter.model.serialize()
