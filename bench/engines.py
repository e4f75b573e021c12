"""The engines of the race, behind one interface. Inputs are given once, so a timed call only runs the model."""

import contextlib
import importlib.metadata
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import tensorling_ctypes
import tflite_writer
from ai_edge_litert.interpreter import Interpreter, OpResolverType
from numpy.typing import NDArray

Array = NDArray[Any]


class Engine:
    name: str
    package: str
    invoke: Callable[[], object]

    def __init__(self, path: Path, inputs: list[Array], threads: int) -> None:
        raise NotImplementedError

    @classmethod
    def version(cls) -> str:
        return importlib.metadata.version(cls.package)


class Tensorling(Engine):
    name = "Tensorling"

    def __init__(self, path: Path, inputs: list[Array], threads: int) -> None:
        self._session = tensorling_ctypes.Session(tensorling_ctypes.Model(path), threads=threads)
        for index, array in enumerate(inputs):
            self._session.set_input(index, array)
        self.invoke = self._session.invoke

    @classmethod
    def version(cls) -> str:
        return tensorling_ctypes.version()

    def first_outputs(self) -> list[Array]:
        return self._session.run()


class LiteRT(Engine):
    """With XNNPACK, which is its default."""

    name, package = "LiteRT", "ai-edge-litert"

    def __init__(self, path: Path, inputs: list[Array], threads: int, kernels: Any = OpResolverType.AUTO) -> None:
        self._interpreter = Interpreter(str(path), num_threads=threads, experimental_op_resolver_type=kernels)
        details = self._interpreter.get_input_details()
        for detail, array in zip(details, inputs, strict=True):
            if tuple(detail["shape"]) != array.shape:
                self._interpreter.resize_tensor_input(detail["index"], array.shape)
        self._interpreter.allocate_tensors()
        for detail, array in zip(details, inputs, strict=True):
            self._interpreter.set_tensor(detail["index"], array)
        self.invoke = self._interpreter.invoke

    @classmethod
    def other_kernel_sets(cls, path: Path, inputs: list[Array]) -> Iterator["LiteRT"]:
        for kernels in (OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES, OpResolverType.BUILTIN_REF):
            with contextlib.suppress(RuntimeError):  # Only XNNPACK has MediaPipe's ops.
                yield cls(path, inputs, 1, kernels)

    def is_quantized(self) -> bool:
        return any(
            len(detail["quantization_parameters"]["scales"]) for detail in self._interpreter.get_tensor_details()
        )

    def first_outputs(self) -> list[Array]:
        self.invoke()
        return [self._interpreter.get_tensor(detail["index"]) for detail in self._interpreter.get_output_details()]


class OpenVINO(Engine):
    """Held to fp32: on a CPU with bf16 it would choose that."""

    name, package = "OpenVINO", "openvino"

    def __init__(self, path: Path, inputs: list[Array], threads: int) -> None:
        # Importing OpenVINO's converter reports usage over the network, and only its runtime is needed.
        sys.modules["openvino.tools.ovc"] = None  # type: ignore[assignment]
        import openvino

        core = openvino.Core()
        model = core.read_model(path)
        shapes = [openvino.PartialShape(list(array.shape)) for array in inputs]
        if shapes != [port.partial_shape for port in model.inputs]:
            model.reshape(dict(enumerate(shapes)))
        settings = {"INFERENCE_PRECISION_HINT": "f32", "INFERENCE_NUM_THREADS": threads, "PERFORMANCE_HINT": "LATENCY"}
        request = core.compile_model(model, "CPU", settings).create_infer_request()
        for index, array in enumerate(inputs):
            request.get_input_tensor(index).data[...] = array
        self.invoke = lambda: request.infer(share_outputs=True)


ENGINES: list[type[Engine]] = [Tensorling, LiteRT, OpenVINO]


@contextlib.contextmanager
def empty_model() -> Iterator[tuple[Path, list[Array]]]:
    """A model that does next to nothing, and its inputs: the time of a call on it is the binding's."""
    x = np.zeros((1, 1), np.float32)
    model = tflite_writer.Model()
    model.main.add("ABS", [tflite_writer.fed(x)], tflite_writer.out(np.float32, shape=x.shape))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "empty.tflite")
        path.write_bytes(model.serialize())
        yield path, [x]
