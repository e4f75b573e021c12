"""Stands in for `ai_edge_litert.interpreter` and `tflite_runtime.interpreter`: change the import, and nothing else."""

from __future__ import annotations

import enum
import os
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np

from . import _native
from ._tensor_info import dtype_of

if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Mapping, Sequence

    from numpy.typing import ArrayLike, NDArray

__all__ = ["Interpreter", "InterpreterWithCustomOps", "OpResolverType", "SignatureRunner", "load_delegate"]

_NO_DELEGATES = "Tensorling takes no delegates, as it runs the whole model itself; TENSORLING_DEVICE=cuda uses the GPU"
_SPECIAL_TYPES = {"STRING": np.bytes_, "INT4": np.int8, "RESOURCE": np.object_, "VARIANT": np.object_}


class OpResolverType(enum.Enum):
    """Each gives the same kernels here."""

    AUTO = 0
    BUILTIN = 1
    BUILTIN_REF = 2
    BUILTIN_WITHOUT_DEFAULT_DELEGATES = 3


def load_delegate(library: str, options: Mapping[str, Any] | None = None) -> NoReturn:
    """Raises the ValueError by which scripts learn that a delegate is not there."""
    raise ValueError(f"Failed to load delegate from {library}\n{_NO_DELEGATES}")


def _int32(numbers: Sequence[int]) -> NDArray[np.int32]:
    return np.array(numbers, np.int32)


def _scalar_type(name: str) -> Any:
    if name == "NOTYPE":
        raise ValueError("the tensor's type is unknown")
    return _SPECIAL_TYPES.get(name) or dtype_of(name.lower()).type


def _sparsity_details(sparsity: _native._Sparsity | None) -> dict[str, Any]:
    if sparsity is None:
        return {}
    order, block_map, levels = sparsity
    described = [
        {"format": 0, "dense_size": level}
        if isinstance(level, int)
        else {"format": 1, "array_segments": _int32(level[0]), "array_indices": _int32(level[1])}
        for level in levels
    ]
    blocks = {"block_map": _int32(block_map)} if block_map else {}
    return {"traversal_order": _int32(order), **blocks, "dim_metadata": described}


class Interpreter:
    """Runs a TensorFlow Lite model, for one thread at a time.

    Args:
        model_path: The file. Give this or `model_content`.
        model_content: The file's bytes.
        experimental_delegates: It must be empty.
        num_threads: The default is TENSORLING_THREADS, or else one.
        experimental_preserve_all_tensors: Lets `get_tensor` read the tensors between layers, which are then not fused.

    The other arguments tune LiteRT's kernels and delegates, and change nothing here.
    """

    def __init__(
        self,
        model_path: str | os.PathLike[str] | None = None,
        model_content: bytes | None = None,
        experimental_delegates: Iterable[object] | None = None,
        num_threads: int | None = None,
        experimental_op_resolver_type: OpResolverType = OpResolverType.AUTO,
        experimental_preserve_all_tensors: bool = False,
        experimental_disable_delegate_clustering: bool = False,
        experimental_default_delegate_latest_features: bool = False,
        experimental_compress_quantization_zero_points: bool = False,
        experimental_disable_delegate_node_fusion: bool = False,
        experimental_force_delegate_node_profiling: bool = False,
    ) -> None:
        if not isinstance(experimental_op_resolver_type, OpResolverType):
            raise ValueError(f"expected an OpResolverType, and got {experimental_op_resolver_type!r}")
        if num_threads is not None and (not isinstance(num_threads, int) or num_threads < 1):
            raise ValueError(f"num_threads is {num_threads!r}, expected None or an int of 1 or more")
        if bool(model_path) == bool(model_content):
            raise ValueError("give one of `model_path` and `model_content`")
        if experimental_delegates:
            raise ValueError(_NO_DELEGATES)
        source = os.fsencode(model_path) if model_path else bytes(memoryview(model_content or b""))
        self._native = _native.Interpreter(
            source, bool(model_path), num_threads or -1, experimental_preserve_all_tensors
        )
        self._compress_zero_points = experimental_compress_quantization_zero_points
        self._tensor_counts, self._inputs, self._outputs, signatures = self._native.layout()
        self._signatures = {
            key: (graph, dict(sorted(inputs)), dict(sorted(outputs))) for key, graph, inputs, outputs in signatures
        }
        self._storage: dict[int, dict[int, tuple[int, _native._Sparsity | None]]] = {}

    @property
    def experimental_compress_quantization_zero_points(self) -> bool:
        return self._compress_zero_points

    def allocate_tensors(self) -> None:
        """Plans the run. Call it before the first `set_tensor`, and after resizing."""
        self._native.allocate(0)

    def resize_tensor_input(self, input_index: int, tensor_size: ArrayLike, strict: bool = False) -> None:
        """With `strict`, only the sizes that are -1 in the input's "shape_signature" may change."""
        shape = np.array(tensor_size, np.int32)
        if shape.ndim != 1:
            raise ValueError(f"a shape has one axis, and this has {shape.ndim}")
        self._native.resize(input_index, 0, tuple(shape.tolist()), strict)

    def set_tensor(self, tensor_index: int, value: ArrayLike) -> None:
        """Copies a value of the tensor's own type and shape into it."""
        self._native.set_tensor(tensor_index, 0, value)

    def invoke(self) -> None:
        """Runs the model. Other threads run meanwhile, and Ctrl-C ends it."""
        self._native.invoke(0)

    def get_tensor(self, tensor_index: int, subgraph_index: int = 0) -> NDArray[Any]:
        """A copy of an input, an output, a variable or a constant."""
        array = self._native.get_tensor(tensor_index, subgraph_index)
        return array if array.ndim or array.dtype == object else array[()]  # LiteRT gives a lone number as a scalar.

    def tensor(self, tensor_index: int) -> Callable[[], NDArray[Any]]:
        """A function that gives the tensor's own memory as an array. No such array may be alive during `invoke`."""

        def view() -> NDArray[Any]:
            _, kind, shape, *_ = self._native.details(tensor_index, 0)
            return np.frombuffer(self._native.view(tensor_index, 0), _scalar_type(kind)).reshape(shape)

        return view

    def reset_all_variables(self) -> None:
        """Zeroes recurrent state."""
        self._native.reset_variables(0)

    def num_subgraphs(self) -> int:
        return len(self._tensor_counts)

    def get_input_details(self) -> list[dict[str, Any]]:
        """For each input: its name, index, shape, shape_signature, dtype, quantisation and sparsity."""
        return [self._get_tensor_details(index, 0) for index in self._inputs]

    def get_output_details(self) -> list[dict[str, Any]]:
        """As `get_input_details`."""
        return [self._get_tensor_details(index, 0) for index in self._outputs]

    def get_tensor_details(self, subgraph_index: int = 0) -> list[dict[str, Any]]:
        """As `get_input_details`, for every tensor of the file."""
        if not 0 <= subgraph_index < self.num_subgraphs():
            raise ValueError(f"there is no subgraph {subgraph_index}: the model has {self.num_subgraphs()}")
        indices = range(self._tensor_counts[subgraph_index])
        typed = [index for index in indices if self._native.details(index, subgraph_index)[1] != "NOTYPE"]
        return [self._get_tensor_details(index, subgraph_index) for index in typed]

    def get_signature_list(self) -> dict[str, dict[str, list[str]]]:
        """The names of each signature's "inputs" and "outputs"."""
        full = self._get_full_signature_list()
        return {key: {side: list(ports) for side, ports in sides.items()} for key, sides in full.items()}

    def get_signature_runner(self, signature_key: str | None = None) -> SignatureRunner:
        """The key may be left out if the model has just one signature."""
        if signature_key is None:
            if len(self._signatures) != 1:
                raise ValueError(f"give a signature_key: the model has {list(self._signatures) or 'none'}")
            (signature_key,) = self._signatures
        return SignatureRunner(self, signature_key)

    # These three are private in LiteRT too, but scripts call them.

    def _get_full_signature_list(self) -> dict[str, dict[str, dict[str, int]]]:
        return {key: {"inputs": dict(ins), "outputs": dict(outs)} for key, (_, ins, outs) in self._signatures.items()}

    def _get_tensor_details(self, tensor_index: int, subgraph_index: int = 0) -> dict[str, Any]:
        name, kind, shape, signature, scales, zero_points, axis = self._native.details(tensor_index, subgraph_index)
        if subgraph_index not in self._storage:
            self._storage[subgraph_index] = self._native.storage(subgraph_index)
        block_size, sparsity = self._storage[subgraph_index].get(tensor_index, (0, None))
        return {
            "name": name,
            "index": int(tensor_index),
            "shape": _int32(shape),
            "shape_signature": _int32(signature or shape),
            "dtype": _scalar_type(kind),
            "quantization": (scales[0], zero_points[0]) if len(scales) == 1 else (0.0, 0),
            "quantization_parameters": {
                "scales": np.array(scales, np.float32),
                "zero_points": _int32(zero_points),
                "quantized_dimension": axis,
                "block_size": block_size,
            },
            "sparsity_parameters": _sparsity_details(sparsity),
        }

    def _get_ops_details(self) -> list[dict[str, Any]]:
        def types(indices: Sequence[int]) -> list[Any]:
            return [_scalar_type(self._native.details(index, 0)[1]) for index in indices if index != -1]

        return [
            {
                "index": index,
                "op_name": name,
                "inputs": _int32(inputs),
                "outputs": _int32(outputs),
                "operand_types": types(inputs),
                "result_types": types(outputs),
            }
            for index, (name, inputs, outputs) in enumerate(self._native.operators())
        ]


class InterpreterWithCustomOps(Interpreter):
    """An `Interpreter`. The common custom ops are built in, and Python cannot register others."""

    def __init__(self, custom_op_registerers: Iterable[object] | None = None, **arguments: Any) -> None:
        if custom_op_registerers:
            raise ValueError("Tensorling cannot call a registerer: leave it out, as the common custom ops are built in")
        super().__init__(**arguments)


class SignatureRunner:
    """Runs one signature: `runner(x=array)` resizes, allocates and invokes, and gives the outputs by name."""

    def __init__(self, interpreter: Interpreter | None = None, signature_key: str | None = None) -> None:
        if interpreter is None:
            raise ValueError("a SignatureRunner needs an interpreter")
        if signature_key is None or signature_key not in interpreter._signatures:
            raise ValueError(f"there is no signature {signature_key!r}; the model has {list(interpreter._signatures)}")
        self._interpreter = interpreter
        self._graph, self._inputs, self._outputs = interpreter._signatures[signature_key]

    def __call__(self, /, **inputs: Any) -> dict[str, NDArray[Any]]:
        if inputs.keys() != self._inputs.keys():
            raise ValueError(f"the signature takes {list(self._inputs)}, and is given {list(inputs)}")
        native, graph = self._interpreter._native, self._graph
        for name, value in inputs.items():
            native.resize(self._inputs[name], graph, tuple(value.shape), False)
        native.allocate(graph)
        for name, value in inputs.items():
            native.set_tensor(self._inputs[name], graph, value)
        native.invoke(graph)
        return {name: self._interpreter.get_tensor(index, graph) for name, index in self._outputs.items()}

    def get_input_details(self) -> dict[str, dict[str, Any]]:
        """As the interpreter's, by name."""
        return {name: self._interpreter._get_tensor_details(i, self._graph) for name, i in self._inputs.items()}

    def get_output_details(self) -> dict[str, dict[str, Any]]:
        """As the interpreter's, by name."""
        return {name: self._interpreter._get_tensor_details(i, self._graph) for name, i in self._outputs.items()}
