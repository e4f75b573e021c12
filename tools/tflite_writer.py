"""Writes small TensorFlow Lite models.

    model = Model()
    y = model.main.add("ADD", [fed(x), const(b)], out(np.float32), options("AddOptions", fused_activation_function=1))
    model.main.outputs = [y]
    data = model.serialize()

It needs NumPy, flatbuffers and the Python schema: LiteRT's, or a schema_py_generated.py on the path.
"""

from __future__ import annotations

import importlib
import importlib.util
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import flatbuffers
import numpy as np
from flatbuffers import flexbuffers
from numpy.typing import ArrayLike, DTypeLike, NDArray

Array = NDArray[Any]

schema: Any = importlib.import_module(
    "ai_edge_litert.schema_py_generated" if importlib.util.find_spec("ai_edge_litert") else "schema_py_generated"
)

SAME, VALID = 0, 1
NONE, RELU, RELU_N1_TO_1, RELU6, TANH = range(5)
FIRST_VERSIONS = {"BROADCAST_TO": 2}  # LiteRT has no kernel for an earlier one.


@dataclass(eq=False)
class Tensor:
    """One object is one tensor, however many ops use it. The functions below make them."""

    type: str  # As the schema spells it: "FLOAT32", "INT4", "RESOURCE".
    shape: Sequence[int] | None = None  # None is written as [].
    scale: ArrayLike | None = None
    zero_point: ArrayLike = 0
    axis: int = 0
    data: Array | None = None  # Of a constant.
    frames: Sequence[Array] = ()  # Of an input: what a test feeds it, run after run. They are not written.
    name: str | None = None
    signature: Sequence[int] | None = None
    is_variable: bool = False
    sparsity: Any = None  # A SparsityParametersT; `data` then holds the stored elements alone.
    block_scales: Tensor | None = None  # Of blockwise quantisation along the last axis.


def type_name(dtype: DTypeLike) -> str:
    """A NumPy type as the schema spells it. The schema's own names pass through."""
    if isinstance(dtype, str) and dtype.isupper():
        return dtype
    return "STRING" if np.dtype(dtype).kind in "OS" else np.dtype(dtype).name.upper()


def type_code(dtype: DTypeLike) -> int:
    return int(getattr(schema.TensorType, type_name(dtype)))


def _array(values: ArrayLike) -> Array:
    """Python's own numbers become int32 and float32."""
    array = np.asarray(values)
    if isinstance(values, np.ndarray | np.generic):
        return array
    return array.astype({"i": np.int32, "f": np.float32}.get(array.dtype.kind, array.dtype))


def frames(
    values: Sequence[ArrayLike], scale: ArrayLike | None = None, zero_point: ArrayLike = 0, **more: Any
) -> Tensor:
    """An input that gets another array at each run."""
    arrays = [_array(value) for value in values]
    return Tensor(type_name(arrays[0].dtype), arrays[0].shape, scale, zero_point, frames=arrays, **more)


def fed(values: ArrayLike, scale: ArrayLike | None = None, zero_point: ArrayLike = 0, **more: Any) -> Tensor:
    return frames([values], scale, zero_point, **more)


def const(values: ArrayLike, scale: ArrayLike | None = None, zero_point: ArrayLike = 0, **more: Any) -> Tensor:
    """With type="INT4", "UINT4" or "INT2", the values are packed."""
    array = _array(values)
    more = {"type": type_name(array.dtype), "shape": array.shape} | more
    return Tensor(scale=scale, zero_point=zero_point, data=array, **more)


def out(dtype: DTypeLike, scale: ArrayLike | None = None, zero_point: ArrayLike = 0, **more: Any) -> Tensor:
    """What an op writes, or an input of a subgraph."""
    return Tensor(type_name(dtype), scale=scale, zero_point=zero_point, **more)


def variable(dtype: DTypeLike, shape: Sequence[int], scale: float | None = None, zero_point: int = 0) -> Tensor:
    return Tensor(type_name(dtype), shape, scale, zero_point, is_variable=True)


def options(table: str, /, **fields: Any) -> Any:
    """A table of the schema, with the schema's names: options("Pool2DOptions", stride_w=2)."""
    result = getattr(schema, f"{table}T")()
    attributes = {attribute.lower(): attribute for attribute in vars(result)}
    for name, value in fields.items():
        setattr(result, attributes[name.replace("_", "").lower()], value)
    return result


# An array is fed, a Python number or list is a constant, and None is an input that is left out.
Operand = Tensor | ArrayLike | None


def as_tensor(operand: Operand) -> Tensor | None:
    if operand is None or isinstance(operand, Tensor):
        return operand
    return fed(operand) if isinstance(operand, np.ndarray | np.generic) else const(operand)


@dataclass
class Operator:
    name: str  # Any that is not a builtin's is a custom op.
    inputs: list[Tensor | None]
    outputs: list[Tensor]
    options: Any = None  # A table from options(); for a custom op, bytes or a dict for FlexBuffers.
    intermediates: Sequence[Tensor] = ()
    version: int = 1


@dataclass
class Graph:
    index: int
    inputs: list[Tensor] | None = None  # By default, the fed tensors in the order of their first use.
    outputs: list[Tensor] | None = None  # By default, those of the last op.
    operators: list[Operator] = field(default_factory=list)

    def add(
        self, name: str, inputs: Sequence[Operand], outputs: Tensor | Sequence[Tensor], options: Any = None, **more: Any
    ) -> Any:
        """Appends an op, and returns `outputs`."""
        results = [outputs] if isinstance(outputs, Tensor) else list(outputs)
        self.operators.append(Operator(name, [as_tensor(x) for x in inputs], results, options, **more))
        return outputs

    def input_tensors(self) -> list[Tensor]:
        if self.inputs is not None:
            return self.inputs
        return list(dict.fromkeys(x for op in self.operators for x in op.inputs if x and x.frames))

    def output_tensors(self) -> list[Tensor]:
        if self.outputs is not None:
            return self.outputs
        return self.operators[-1].outputs if self.operators else []

    def tensors(self) -> list[Tensor]:
        """In the order of the file."""
        used = [x for op in self.operators for x in (*op.inputs, *op.outputs, *op.intermediates) if x]
        scales = [x.block_scales for x in used if x.block_scales]
        return list(dict.fromkeys([*self.input_tensors(), *used, *self.output_tensors(), *scales]))


def _stored_bytes(kind: str, data: Array) -> bytes:
    if kind == "STRING":
        texts = [bytes(text) for text in data.flat]
        offsets = np.cumsum([4 * (len(texts) + 2), *map(len, texts)])
        return np.array([len(texts), *offsets], "<i4").tobytes() + b"".join(texts)
    if bits := {"INT4": 4, "UINT4": 4, "INT2": 2}.get(kind):
        rows = np.unpackbits(data.astype(np.uint8).reshape(-1, 1), axis=1, count=bits, bitorder="little")
        return np.packbits(rows, bitorder="little").tobytes()
    return data.tobytes()


def _quantization(tensor: Tensor, index: Mapping[Tensor, int]) -> Any:
    if tensor.block_scales and tensor.data is not None and tensor.block_scales.data is not None:
        size = tensor.data.size // tensor.block_scales.data.size
        details = options("BlockwiseQuantization", scales=index[tensor.block_scales], zero_points=-1, block_size=size)
        kind = schema.QuantizationDetails.BlockwiseQuantization
        return options("QuantizationParameters", details_type=kind, details=details)
    if tensor.scale is None:
        return None
    scales = np.asarray(tensor.scale, np.float32).ravel()
    zero_points = np.broadcast_to(np.asarray(tensor.zero_point, np.int64), scales.shape).copy()
    return options("QuantizationParameters", scale=scales, zero_point=zero_points, quantized_dimension=tensor.axis)


def _set_options(table: Any, value: Any) -> None:
    if isinstance(value, dict):
        value = bytes(flexbuffers.Dumps(value))
    if isinstance(value, bytes):
        table.customOptions = np.frombuffer(value, np.uint8)
    elif value is not None:
        kind = type(value).__name__.removesuffix("T")
        if hasattr(schema.BuiltinOptions, kind):
            table.builtinOptionsType, table.builtinOptions = getattr(schema.BuiltinOptions, kind), value
        else:
            table.builtinOptions2Type, table.builtinOptions2 = getattr(schema.BuiltinOptions2, kind), value


def _code_table(name: str, version: int) -> Any:
    custom = not hasattr(schema.BuiltinOperator, name)
    code = getattr(schema.BuiltinOperator, "CUSTOM" if custom else name)
    names = {"custom_code": name} if custom else {}
    return options("OperatorCode", builtin_code=code, deprecated_builtin_code=min(code, 127), version=version, **names)


def _add_buffer(model: Any, data: bytes) -> int:
    model.buffers.append(options("Buffer", data=np.frombuffer(data, np.uint8) if data else None))
    return len(model.buffers) - 1


def _graph_table(graph: Graph, model: Any, codes: dict[tuple[str, int], int]) -> Any:
    index = {tensor: i for i, tensor in enumerate(graph.tensors())}

    def indices(tensors: Sequence[Tensor | None]) -> list[int]:
        return [index[x] if x else -1 for x in tensors]

    table = options("SubGraph", inputs=indices(graph.input_tensors()), outputs=indices(graph.output_tensors()))
    table.name, table.operators = f"graph{graph.index}", []
    table.tensors = [
        options(
            "Tensor",
            name=x.name or f"t{i}",
            type=type_code(x.type),
            shape=list(x.shape or ()),
            shape_signature=x.signature,
            has_rank=True,
            buffer=0 if x.data is None else _add_buffer(model, _stored_bytes(x.type, x.data)),
            quantization=_quantization(x, index),
            is_variable=x.is_variable,
            sparsity=x.sparsity,
        )
        for x, i in index.items()
    ]
    for op in graph.operators:
        entry = options("Operator", inputs=indices(op.inputs), outputs=indices(op.outputs))
        entry.opcodeIndex = codes.setdefault((op.name, max(op.version, FIRST_VERSIONS.get(op.name, 1))), len(codes))
        entry.intermediates = indices(op.intermediates) or None
        _set_options(entry, op.options)
        table.operators.append(entry)
    return table


@dataclass
class Signature:
    key: str
    graph: Graph
    inputs: Mapping[str, Tensor]
    outputs: Mapping[str, Tensor]

    def table(self) -> Any:
        tensors = self.graph.tensors()
        inputs, outputs = (
            [options("TensorMap", name=name, tensor_index=tensors.index(x)) for name, x in ports.items()]
            for ports in (self.inputs, self.outputs)
        )
        return options(
            "SignatureDef", signature_key=self.key, subgraph_index=self.graph.index, inputs=inputs, outputs=outputs
        )


class Model:
    def __init__(self) -> None:
        self.main = Graph(0)
        self.graphs = [self.main]
        self.signatures: list[Signature] = []
        self.metadata: dict[str, bytes] = {}

    def subgraph(self, inputs: Sequence[Tensor] | None = None) -> Graph:
        self.graphs.append(Graph(len(self.graphs), None if inputs is None else list(inputs)))
        return self.graphs[-1]

    def signature(self, key: str, graph: Graph, inputs: Mapping[str, Tensor], outputs: Mapping[str, Tensor]) -> None:
        self.signatures.append(Signature(key, graph, inputs, outputs))

    def table(self) -> Any:
        """The schema's ModelT, which a caller may alter before pack()."""
        model = options("Model", version=3, buffers=[options("Buffer")])
        codes: dict[tuple[str, int], int] = {}
        model.subgraphs = [_graph_table(graph, model, codes) for graph in self.graphs]
        model.operatorCodes = [_code_table(*code) for code in codes]
        model.signatureDefs = [signature.table() for signature in self.signatures]
        model.metadata = [
            options("Metadata", name=name, buffer=_add_buffer(model, data)) for name, data in self.metadata.items()
        ]
        return model

    def serialize(self) -> bytes:
        return pack(self.table())


class _Builder(flatbuffers.Builder):  # type: ignore[misc]
    def CreateNumpyVector(self, x: Array) -> Any:
        """The schema aligns buffers to 16 bytes, which its Python code leaves undone."""
        self.Prep(16, x.nbytes)
        return super().CreateNumpyVector(x)


def pack(table: Any) -> bytes:
    builder = _Builder(1024)
    builder.Finish(table.Pack(builder), b"TFL3")
    return bytes(builder.Output())


def one_op(
    name: str, inputs: Sequence[Operand], outputs: Tensor | Sequence[Tensor], options: Any = None, **more: Any
) -> Model:
    model = Model()
    model.main.add(name, inputs, outputs, options, **more)
    return model
