"""Compares Tensorling and LiteRT with PyTorch, on what make_hub_models.py has left in a folder.

An error is the length of the difference from PyTorch's output, over the length of that output.
"""

import sys
from pathlib import Path
from typing import Any

import numpy as np
from ai_edge_litert import interpreter as litert
from numpy.typing import NDArray
from tensorling import lite

FLOAT_LIMIT = 1e-4
QUANTISED_MARGIN = 1.25  # Over LiteRT's error, as most of the error is in the file's weights.


def error_of(module: Any, path: Path, source: dict[str, NDArray[Any]]) -> float:
    runner = module.Interpreter(path).get_signature_runner()
    (output,) = runner(**{f"args_{i}": source[f"input_{i}"] for i in range(len(source) - 1)}).values()
    return float(np.linalg.norm(output - source["output"]) / np.linalg.norm(source["output"]))


def main() -> None:
    sources = sorted(Path(sys.argv[1]).glob("*.npz"))
    passed = bool(sources)
    print(f"{'':20}{'Tensorling':>12}{'LiteRT':>12}")
    for file in sources:
        for ending in ("", "_dynamic"):
            path = file.with_name(f"{file.stem}{ending}.tflite")
            ours, theirs = (error_of(module, path, dict(np.load(file))) for module in (lite, litert))
            matches = ours <= (QUANTISED_MARGIN * theirs if ending else FLOAT_LIMIT)
            print(f"{path.stem:20}{ours:12.1e}{theirs:12.1e}{'' if matches else '  FAILED'}", flush=True)
            passed &= matches
    sys.exit(not passed)


if __name__ == "__main__":
    main()
