"""Holds Tensorling to Caffe on generated nets.

    check(layer("ReLU", "relu_param { negative_slope: 0.1 }"), x=random(F32, [2, 3]))
    check(layer("AbsVal"), lambda x: abs(x), x=random(F32, [2, 3]))

The oracle is OpenCV or, where it lacks a layer or differs from Caffe, a function that states Caffe's definition in
NumPy. That gets the inputs and then the seeded weights, and gives the outputs. If TENSORLING_CAFFE_PYTHON names a
Python that can import Caffe 1.0, each case must also agree with Caffe itself, unless it says `in_caffe=False`.
"""

import functools
import os
import subprocess
import tempfile
from pathlib import Path

import caffe_writer
import cv2
import numpy as np
import pytest
import tensorling_ctypes as tl
from samples import difference, rng

TOLERANCE = 1e-5

covered_layers = set()  # Those in the cases that have passed.


def layer(kind, settings="", bottoms="x", tops="y", name=None):
    links = [f'bottom: "{blob}"' for blob in bottoms.split()] + [f'top: "{blob}"' for blob in tops.split()]
    return f'layer {{ name: "{name or tops.split()[0]}" type: "{kind}" {" ".join(links)} {settings} }}\n'


def declare(**shapes):
    return "".join(
        layer("Input", f"input_param {{ shape {{ dim: {list(shape)} }} }}", "", name) for name, shape in shapes.items()
    )


def load(prototxt, weights=None):
    """`weights` are the bytes of a file, or arrays by layer."""
    with tempfile.TemporaryDirectory() as folder:
        net, model = Path(folder, "net.prototxt"), Path(folder, "net.caffemodel")
        net.write_bytes(prototxt if isinstance(prototxt, bytes) else prototxt.encode())
        model.write_bytes(weights if isinstance(weights, bytes) else caffe_writer.caffemodel(weights or {}))
        return tl.Model(net, model if weights or weights == b"" else "")


def run(model, outputs, runs=1, **inputs):
    session = tl.Session(model, threads=2)
    session.select_tensors(list(inputs), outputs.split())
    return [session.run(list(inputs.values())) for _ in range(runs)][-1]


def expect_error(words, prototxt, weights=None, outputs="y", **inputs):
    with pytest.raises(tl.Error) as caught:
        run(load(prototxt, weights), outputs, **inputs)
    assert all(word in str(caught.value) for word in words), caught.value


def opencv(prototxt, weights, outputs, inputs):
    files = prototxt.encode(), caffe_writer.caffemodel(weights)
    net = cv2.dnn.readNetFromCaffe(*(np.frombuffer(file, np.uint8) for file in files if file))
    for name, array in inputs.items():
        net.setInput(cv2.Mat(array, wrap_channels=False), name)
    return net.forward(outputs)


@functools.cache
def caffe_process():
    command = [os.environ["TENSORLING_CAFFE_PYTHON"], Path(__file__).with_name("caffe_oracle.py")]
    quiet = os.environ | {"GLOG_minloglevel": "2"}
    return subprocess.Popen(command, env=quiet, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def real_caffe(prototxt, weights, outputs, inputs, runs):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "net.prototxt").write_text(prototxt)
        Path(folder, "net.caffemodel").write_bytes(caffe_writer.caffemodel(weights))
        np.savez(Path(folder, "inputs.npz"), **inputs)
        print(folder, runs, *outputs, sep="\t", file=caffe_process().stdin, flush=True)
        if not caffe_process().stdout.readline():
            caffe_process.cache_clear()
            pytest.fail("Caffe has aborted")
        with np.load(Path(folder, "outputs.npz")) as results:
            return [results[name] for name in outputs]


def assert_same(ours, theirs, oracle="the definition"):
    for index, (a, b) in enumerate(zip(ours, theirs, strict=True)):
        problem = difference(a, np.asarray(b, np.float32), TOLERANCE)
        assert problem is None, f"output {index} against {oracle}: {problem}"


def behind_a_convolution(name, array):
    """An input, and a layer that makes `array` of it, but lying in memory as a convolution would leave it."""
    kind = "Pooling" if array.ndim == 4 else "Split"
    return array, layer(kind, "pooling_param { kernel_size: 1 }", f"{name}_", name)


def permuted(name, array):
    """Likewise, with its axes in any order."""
    order = rng.permutation(array.ndim)
    undo = f"permute_param {{ order: {order.argsort().tolist()} }}"
    return array.transpose(order), layer("Permute", undo, f"{name}_", name)


def check(layers, definition=None, outputs="y", in_caffe=True, runs=1, **inputs):
    """Compares the last of `runs` runs."""
    prototxt = declare(**{name: array.shape for name, array in inputs.items()}) + layers
    weights = caffe_writer.seeded_weights(prototxt)
    model = load(prototxt, weights)
    ours = run(model, outputs, runs, **inputs)
    if in_caffe and "TENSORLING_CAFFE_PYTHON" in os.environ:
        assert_same(ours, real_caffe(prototxt, weights, outputs.split(), inputs, runs), "Caffe")
    if definition:
        arrays = [*inputs.values(), *(array for arrays in weights.values() for array in arrays)]
        expected = definition(*(array.astype(np.float64) for array in arrays))
        assert_same(ours, expected if " " in outputs else [expected])
    else:
        assert_same(ours, opencv(prototxt, weights, outputs.split(), inputs), "OpenCV")

    for arrange in (behind_a_convolution, permuted):
        fronts = {f"{name}_": arrange(name, array) for name, array in inputs.items()}
        prototxt = declare(**{name: array.shape for name, (array, _) in fronts.items()})
        prototxt += "".join(front for _, front in fronts.values()) + layers
        again = run(load(prototxt, weights), outputs, runs, **{name: array for name, (array, _) in fronts.items()})
        assert_same(again, ours, f"itself, {arrange.__name__}")
    covered_layers.update(model.ops())
    return ours
