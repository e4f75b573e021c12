"""Races Tensorling against LiteRT and OpenVINO on .tflite files, and checks its outputs against LiteRT's.

With no model it takes the large networks in build/bench-models. A folder stands for the models under it. The engines
take turns on the same inputs, and each time is a median, less what that engine's Python call costs on an empty model.
"""

import argparse
import json
import math
import os
import statistics
import sys
import time
from dataclasses import asdict, dataclass, field
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
sys.path[:0] = [str(ROOT / "tools")]

import numpy as np  # noqa: E402
from engines import ENGINES, Array, Engine, LiteRT, Tensorling, empty_model  # noqa: E402
from tensorling_ctypes import Model, instruction_set  # noqa: E402

TURNS = 5
REST = 0.02  # Seconds for the last engine's workers to stop spinning.


@dataclass
class Row:
    model: str
    threads: int
    milliseconds: dict[str, float] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def ratio(self, peer: str) -> float | None:
        times = self.milliseconds
        return times[peer] / times[Tensorling.name] if peer in times and Tensorling.name in times else None


def make_inputs(path: Path) -> list[Array]:
    """Smooth random values, as pictures and sounds are. A corpus case beside the model gives shapes and ranges."""
    case = path.with_name("case.json")
    ports = Model(path).inputs()
    specs = json.loads(case.read_text())["inputs"] if case.exists() else [{} for _ in ports]
    random = np.random.default_rng(0)
    inputs = []
    for port, spec in zip(ports, specs, strict=True):
        shape, fill = tuple(spec.get("shape", port.shape)), spec.get("fill", {})
        low, high = (np.iinfo(port.dtype).min, np.iinfo(port.dtype).max) if port.scale else (0, 1)
        low, high = fill.get("lo", low), fill.get("hi", high + 1) - (fill.get("kind") == "ints" or "hi" not in fill)
        walk = np.abs(np.cumsum(random.normal(0, 0.1, math.prod(shape))) % 2 - 1)
        inputs.append((low + walk * (high - low)).reshape(shape).astype(port.dtype))
    return inputs


def distance(got: list[Array], want: list[Array]) -> float:
    """The largest relative L2 error among the outputs."""
    if [(x.shape, x.dtype) for x in got] != [(x.shape, x.dtype) for x in want]:
        return math.inf
    pairs = [(a.astype("c16"), b.astype("c16")) for a, b in zip(got, want, strict=True)]
    return float(np.max([np.linalg.norm(a - b) / max(float(np.linalg.norm(b)), 1e-6) for a, b in pairs]))


def nudged(inputs: list[Array]) -> list[Array]:
    """Changes floats by far less than a step of 8 bits, which is enough to make many roundings fall the other way."""
    random = np.random.default_rng(1)
    return [x * random.uniform(0.9999, 1.0001, x.shape).astype(x.dtype) if x.dtype.kind == "f" else x for x in inputs]


def check(path: Path, inputs: list[Array]) -> str | None:
    """Floats must be within 2e-4 of LiteRT's; a quantised model within 2e-2, or twice LiteRT's own rounding noise."""
    litert = LiteRT(path, inputs, 1)
    ours, theirs = Tensorling(path, inputs, 1).first_outputs(), litert.first_outputs()
    error, allowed = distance(ours, theirs), 2e-2 if litert.is_quantized() else 2e-4
    if not error <= allowed and litert.is_quantized():
        others = [
            engine.first_outputs()
            for engine in [*LiteRT.other_kernel_sets(path, inputs), LiteRT(path, nudged(inputs), 1)]
        ]
        allowed = max(allowed, *(2 * distance(other, theirs) for other in others))
    return None if error <= allowed else f"WRONG: error {error:.2g}, allowed {allowed:.2g}"


def medians(engines: list[Engine], seconds: float) -> list[float]:
    """For each engine the median of its best turn, so that none is judged by a spell of bad luck with the scheduler."""
    best = [math.inf for _ in engines]
    for _ in range(TURNS):
        for index, engine in enumerate(engines):
            time.sleep(REST)
            engine.invoke()
            times = []
            now = time.perf_counter()
            end = now + seconds / TURNS
            while now < end:
                engine.invoke()
                before, now = now, time.perf_counter()
                times.append(now - before)
            best[index] = min(best[index], 1e3 * statistics.median(times))
    return best


def race(path: Path, threads: int, seconds: float, overheads: dict[str, float]) -> Row:
    row = Row(path.parent.name if path.stem == "model" else path.stem, threads)
    inputs = make_inputs(path)
    engines = []
    for kind in (kind for kind in ENGINES if kind.name in overheads):
        try:
            engines.append(kind(path, inputs, threads))
            engines[-1].invoke()
        except Exception:
            if kind is Tensorling:
                raise
            engines = [engine for engine in engines if not isinstance(engine, kind)]
            row.notes.append(f"{kind.name} refused it")
    for engine, taken in zip(engines, medians(engines, seconds), strict=True):
        row.milliseconds[engine.name] = max(taken - overheads[engine.name], 1e-5)
    if LiteRT.name in row.milliseconds and (problem := check(path, inputs)):
        row.notes.append(problem)
        del row.milliseconds[Tensorling.name]
    return row


def report(row: Row, names: list[str]) -> str:
    times = "".join(f"{row.milliseconds[name]:12.4f}" if name in row.milliseconds else f"{'-':>12}" for name in names)
    ratios = "".join(f"{ratio:11.2f}x" if (ratio := row.ratio(name)) else f"{'-':>12}" for name in names[1:])
    return f"{row.model:26}{row.threads:8}{times}{ratios}  {'; '.join(row.notes)}".rstrip()


def summarise(rows: list[Row], peer: str) -> None:
    for threads in sorted({row.threads for row in rows}):
        ratios = [(ratio, row.model) for row in rows if row.threads == threads and (ratio := row.ratio(peer))]
        if ratios:
            mean, (least, model) = statistics.geometric_mean(r for r, _ in ratios), min(ratios)
            figures = f"{mean:.2f}x in geometric mean over {len(ratios)} models, least {least:.2f}x ({model})"
            print(f"{threads} thread(s), against {peer}: {figures}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", type=Path, default=[ROOT / "build/bench-models"])
    parser.add_argument("--threads", nargs="+", type=int, default=[1, 2])
    parser.add_argument("--peers", nargs="+", choices=[kind.name for kind in ENGINES[1:]])
    parser.add_argument("--seconds", type=float, default=0.5, help="for each engine, model and thread count")
    parser.add_argument("--json", type=Path, help="also write the rows to this file")
    args = parser.parse_args()
    paths = [path for given in args.models for path in (sorted(given.rglob("*.tflite")) if given.is_dir() else [given])]
    kinds = [kind for kind in ENGINES if kind is Tensorling or not args.peers or kind.name in args.peers]
    names = [kind.name for kind in kinds]

    with empty_model() as (empty, inputs):
        overheads = dict(zip(names, medians([kind(empty, inputs, 1) for kind in kinds], 0.1), strict=True))
    print(f"{instruction_set()}, {os.cpu_count()} cores;", ", ".join(f"{kind.name} {kind.version()}" for kind in kinds))
    print("Subtracted from each call:", ", ".join(f"{name} {1e3 * ms:.2f} us" for name, ms in overheads.items()))
    print(f"{'milliseconds':26}{'threads':>8}" + "".join(f"{name:>12}" for name in names + names[1:]))
    rows = []
    for path in paths:
        for threads in args.threads:
            rows.append(race(path, threads, args.seconds, overheads))
            print(report(rows[-1], names), flush=True)
    for peer in names[1:]:
        summarise(rows, peer)
    if args.json:
        args.json.write_text(json.dumps([asdict(row) for row in rows], indent=1))
    sys.exit(any(Tensorling.name not in row.milliseconds for row in rows))


if __name__ == "__main__":
    main()
