"""Models whose outputs are their inputs, so that a test sees exactly what the command line fed them."""

from pathlib import Path

import flatbuffers
import metadata
import numpy as np
from ai_edge_litert import schema_py_generated as schema


def write_identity(path, *inputs, signature=None, block=None, custom_op=None):
    """Each input is a dict with shape and, optionally, dtype and quantization. A size of -1 is variable.

    Inputs are named in0, in1, ... and outputs out0, out1, ...; a signature calls them x0, ... and y0, ...
    """
    graph = schema.SubGraphT(tensors=[], inputs=[], outputs=[], operators=[])
    model = schema.ModelT(version=3, subgraphs=[graph], buffers=[schema.BufferT()])

    def add(name, shape, dtype="float32", quantization=None):
        tensor = schema.TensorT(name=name, shape=[abs(size) for size in shape])
        tensor.type = getattr(schema.TensorType, dtype.upper())
        tensor.shapeSignature = list(shape) if -1 in shape else None
        if quantization:
            tensor.quantization = schema.QuantizationParametersT(scale=[quantization[0]], zeroPoint=[quantization[1]])
        graph.tensors.append(tensor)
        return len(graph.tensors) - 1

    # x = RESHAPE(x, SHAPE(x)), which holds for every type and size.
    ops = schema.BuiltinOperator
    codes = [ops.SHAPE, ops.CUSTOM if custom_op else ops.RESHAPE]
    model.operatorCodes = [schema.OperatorCodeT(deprecatedBuiltinCode=code, builtinCode=code) for code in codes]
    model.operatorCodes[1].customCode = custom_op
    for i, spec in enumerate(inputs):
        x, y = add(f"in{i}", **spec), add(f"out{i}", **spec)
        sizes = add(f"sizes{i}", [len(spec["shape"])], "int32")
        measure = schema.OperatorT(opcodeIndex=0, inputs=[x], outputs=[sizes])
        measure.builtinOptionsType = schema.BuiltinOptions.ShapeOptions
        measure.builtinOptions = schema.ShapeOptionsT(outType=schema.TensorType.INT32)
        graph.operators += [measure, schema.OperatorT(opcodeIndex=1, inputs=[x, sizes], outputs=[y])]
        graph.inputs.append(x)
        graph.outputs.append(y)

    if signature:
        ends = [
            [schema.TensorMapT(name=f"{letter}{i}", tensorIndex=tensor) for i, tensor in enumerate(tensors)]
            for letter, tensors in (("x", graph.inputs), ("y", graph.outputs))
        ]
        model.signatureDefs = [schema.SignatureDefT(signatureKey=signature, inputs=ends[0], outputs=ends[1])]
    if block:
        model.metadata = [schema.MetadataT(name=metadata.BLOCK_NAME, buffer=len(model.buffers))]
        model.buffers.append(schema.BufferT(data=np.frombuffer(block, np.uint8)))
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), b"TFL3")
    Path(path).write_bytes(builder.Output())
    return path


def identity(shape, dtype="float32", quantization=None, **options):
    """Writes model.tflite, with one input."""
    return write_identity("model.tflite", {"shape": shape, "dtype": dtype, "quantization": quantization}, **options)
