"""One engine in a process of its own: python worker.py ENGINE THREADS. It answers each line of JSON with another.

So engines share no thread pool, allocator or symbol, and one that crashes loses only its own time.
"""

from __future__ import annotations

import ctypes
import gc
import json
import os
import statistics
import sys
import time
from pathlib import Path
from typing import Any

from cases import Case, load_arrays, save_arrays
from engines import ENGINES, Engine


def megabytes(field: str) -> float:
    return int(Path("/proc/self/status").read_text().split(f"{field}:")[1].split()[0]) / 1024


class Worker:
    def __init__(self, name: str, threads: int) -> None:
        self.kind, self.threads = ENGINES[name], threads
        self.engine: Engine | None = None

    def start(self) -> str:
        return self.kind.start()

    def close(self) -> None:
        if not self.engine:
            return
        self.engine = None
        gc.collect()
        ctypes.CDLL(None).malloc_trim(0)

    def load(self, fields: dict[str, Any], results: str) -> dict[str, float]:
        """Gives the milliseconds from load to first result and the memory that this took, and saves that result."""
        case = Case(**fields)
        inputs = load_arrays(Path(case.scratch, "inputs.npz"))
        self.close()
        Path("/proc/self/clear_refs").write_text("5")  # Forgets the peak.
        before, start = megabytes("VmRSS"), time.perf_counter()
        self.engine = self.kind(case, inputs, self.threads)
        self.engine.invoke()
        figures = {"first": 1e3 * (time.perf_counter() - start), "memory": megabytes("VmHWM") - before}
        save_arrays(Path(results), self.engine.outputs())
        return figures

    def turn(self, seconds: float) -> float:
        """The median milliseconds of a call."""
        assert self.engine
        invoke, times = self.engine.invoke, []
        invoke()
        now = time.perf_counter()
        end = now + seconds
        while now < end:
            invoke()
            before, now = now, time.perf_counter()
            times.append(now - before)
        return 1e3 * statistics.median(times)


def main() -> None:
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # Engines print.
    worker = Worker(sys.argv[1], int(sys.argv[2]))
    for line in sys.stdin:
        method, *arguments = json.loads(line)
        try:
            answer = {"value": getattr(worker, method)(*arguments)}
        except Exception as error:
            answer = {"error": str(error)}
        print(json.dumps(answer), file=answers, flush=True)


if __name__ == "__main__":
    main()
