"""What tensorflowlite_c tells of each tensor, against what LiteRT's interpreter tells."""

import ctypes as c
import os
from pathlib import Path

import numpy as np
import pytest
from ai_edge_litert.interpreter import Interpreter, OpResolverType
from tflite_writer import Model, const, fed, one_op, options, out, type_name, variable

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("TENSORLING_BUILD", ROOT / "build"))
P = c.c_void_p


class Affine(c.Structure):
    _fields_ = (("scales", P), ("zero_points", P), ("axis", c.c_int))


class Tensor(c.Structure):
    _fields_ = (
        *(("type", c.c_int), ("data", P), ("dims", P), ("scale", c.c_float), ("zero_point", c.c_int)),
        *(("allocation_type", c.c_int), ("bytes", c.c_size_t), ("allocation", P), ("name", c.c_char_p)),
        *(("delegate", P), ("handle", c.c_int), ("stale", c.c_bool), ("is_variable", c.c_bool)),
        *(("quantization", c.c_int), ("affine", c.POINTER(Affine)), ("sparsity", P), ("signature", P)),
    )


@pytest.fixture(scope="module")
def lite():
    library = c.CDLL(str(BUILD / "lib/libtensorflowlite_c.so"))
    library.TfLiteModelCreate.restype = library.TfLiteInterpreterCreate.restype = P
    library.TfLiteInterpreterGetTensor.restype = c.POINTER(Tensor)
    library.TfLiteTypeGetName.restype = library.TfLiteInterpreterGetSignatureKey.restype = c.c_char_p
    return library


def elements(array, kind=c.c_int):
    return list((kind * c.c_int.from_address(array).value).from_address(array + 4)) if array else []


def ours(lite, tensor):
    affine = tensor.affine.contents if tensor.quantization else Affine()
    return (
        *(tensor.name.decode(), lite.TfLiteTypeGetName(tensor.type).decode()),
        *(elements(tensor.dims), elements(tensor.signature) or elements(tensor.dims)),
        *((tensor.scale, tensor.zero_point), elements(affine.scales, c.c_float)),
        *(elements(affine.zero_points), affine.axis),
    )


def theirs(details):
    affine = details["quantization_parameters"]
    return (
        *(details["name"], type_name(details["dtype"])),
        *(details["shape"].tolist(), details["shape_signature"].tolist()),
        *(details["quantization"], affine["scales"].tolist()),
        *(affine["zero_points"].tolist(), affine["quantized_dimension"]),
    )


def every_type():
    model = Model()
    kinds = ["f2", "f4", "f8", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "?", "c8", "c16", "S1"]
    model.main.inputs = model.main.outputs = [fed(np.zeros((2, 1), kind)) for kind in kinds]
    return model.serialize()


def per_channel():
    x = fed(np.zeros((1, 4), "i1"), 0.5, -3, signature=[-1, 4], name="größe")
    weights, bias = const(np.ones((3, 4), "i1"), [1, 2, 4]), const(np.arange(3, dtype="i4"), [0.5, 1, 2])
    result = out("i1", 0.25, 7, shape=[1, 3], signature=[-1, 3])
    return one_op("FULLY_CONNECTED", [x, weights, bias], result, options("FullyConnectedOptions")).serialize()


def recurrent():
    inputs = [fed(np.zeros((1, 2), "f4")), np.ones((3, 2)).tolist(), np.eye(3).tolist(), [0.0, 1, 2]]
    return one_op("RNN", [*inputs, variable("f4", [1, 3])], out("f4", shape=[1, 3]), options("RNNOptions")).serialize()


def two_signatures():
    model = Model()
    for key, graph in (("second", model.main), ("first", model.subgraph())):
        x = fed(np.zeros((1, 5), "f4"), signature=[-1, 5])
        model.signature(key, graph, {"x": x}, {"y": graph.add("SHAPE", [x], out("i4", shape=[2]), SHAPE)})
    return model.serialize()


def demo():
    return (ROOT / "demo/fashion.tflite").read_bytes()


SHAPE = options("ShapeOptions", out_type=2)


@pytest.mark.parametrize("make", [every_type, per_channel, recurrent, two_signatures, demo])
def test_tensor_details(lite, make):
    data = make()
    resolver = OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES
    oracle = Interpreter(model_content=data, experimental_op_resolver_type=resolver)
    model = P(lite.TfLiteModelCreate(data, c.c_size_t(len(data))))
    interpreter = P(lite.TfLiteInterpreterCreate(model, None))
    lite.TfLiteModelDelete(model)

    def tensor(index):
        return lite.TfLiteInterpreterGetTensor(interpreter, index).contents

    def listed(what, element):
        count = getattr(lite, f"TfLiteInterpreterGet{what}Count")(interpreter)
        return [getattr(lite, f"TfLiteInterpreterGet{what}{element}")(interpreter, i) for i in range(count)]

    def check_allocated():
        assert lite.TfLiteInterpreterAllocateTensors(interpreter) == 0
        for details in oracle.get_input_details() + oracle.get_output_details():
            found = tensor(details["index"])
            assert ours(lite, found) == theirs(details)
            assert found.bytes == np.prod(details["shape"]) * np.dtype(details["dtype"]).itemsize

    # Upstream's kernels add temporaries, which have no names.
    in_file = [details for details in oracle.get_tensor_details() if details["name"]]
    assert [ours(lite, tensor(i)) for i in range(lite.TfLiteInterpreterGetTensorCount(interpreter))] == [
        theirs(details) for details in in_file
    ]
    assert listed("InputTensor", "Index") == [details["index"] for details in oracle.get_input_details()]
    assert listed("OutputTensor", "Index") == [details["index"] for details in oracle.get_output_details()]
    assert sorted(key.decode() for key in listed("Signature", "Key")) == sorted(oracle.get_signature_list())

    oracle.allocate_tensors()
    check_allocated()
    for details in in_file:
        found = tensor(details["index"])
        if found.is_variable or found.allocation_type == 1:
            assert c.string_at(found.data, found.bytes) == oracle.get_tensor(details["index"]).tobytes()

    first = oracle.get_input_details()[0]
    shape = [5 if size < 0 else size for size in first["shape_signature"].tolist()]
    oracle.resize_tensor_input(first["index"], shape)
    oracle.allocate_tensors()
    oracle.invoke()  # Upstream needs a run to find a shape that is computed from other shapes.
    assert lite.TfLiteInterpreterResizeInputTensor(interpreter, 0, (c.c_int * len(shape))(*shape), len(shape)) == 0
    check_allocated()
    lite.TfLiteInterpreterDelete(interpreter)
