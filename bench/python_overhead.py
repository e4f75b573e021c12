"""What Python costs: importing the package, and calling a model that does next to nothing, beside LiteRT."""

import statistics
import subprocess
import sys
import timeit
from collections.abc import Callable
from typing import Any

import numpy as np
import tensorling
from ai_edge_litert import interpreter as litert
from tflite_writer import fed, one_op, out

X = np.ones((1, 4), np.float32)
ROUNDS, CALLS = 31, 2000


def import_milliseconds(module: str) -> float:
    """The median over new processes that have imported NumPy."""
    script = f"import numpy, time; start = time.perf_counter(); import {module}; print(time.perf_counter() - start)"
    return 1e3 * statistics.median(float(subprocess.check_output([sys.executable, "-c", script])) for _ in range(9))


def tiny_model() -> bytes:
    x, y = fed(X, name="x"), out(np.float32, shape=X.shape, name="y")
    model = one_op("NEG", [x], y)
    model.signature("main", model.main, {"x": x}, {"y": y})
    return model.serialize()


def interpreter_calls(module: Any, name: str) -> dict[str, Callable[[], object]]:
    interpreter = module.Interpreter(model_content=tiny_model(), num_threads=1)
    interpreter.allocate_tensors()
    runner = module.Interpreter(model_content=tiny_model(), num_threads=1).get_signature_runner()

    def call() -> object:
        interpreter.set_tensor(0, X)
        interpreter.invoke()
        return interpreter.get_tensor(1)

    return {f"{name}: set_tensor, invoke, get_tensor": call, f"{name}: a signature runner": lambda: runner(x=X)}


def main() -> None:
    for module in ("tensorling", "ai_edge_litert.interpreter"):
        print(f"{import_milliseconds(module):7.2f} ms  import {module}")
    model = tensorling.load(tiny_model(), threads=1)
    calls: dict[str, Callable[[], object]] = {"tensorling: Model.run": lambda: model.run({"x": X})}
    calls |= interpreter_calls(tensorling.lite, "tensorling.lite") | interpreter_calls(litert, "LiteRT")
    rounds = [[timeit.timeit(call, number=CALLS) for call in calls.values()] for _ in range(ROUNDS)]
    for name, seconds in zip(calls, np.median(rounds, axis=0), strict=True):
        print(f"{1e6 * seconds / CALLS:7.2f} us  {name}")


if __name__ == "__main__":
    main()
