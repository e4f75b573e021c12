"""Races Tensorling against its peers, each on the files that it loads or that a stock converter makes for it.

With no model it takes the large networks in build/bench-models, and ../shared/corpus if that is there. A folder stands
for the models under it. The engines take turns on the same inputs, and each time is a median, less what that engine's
Python call costs on an empty model. An output that differs from upstream's voids the time.
"""

import argparse
import contextlib
import json
import math
import os
import select
import signal
import subprocess
import sys
from dataclasses import asdict
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
sys.path[:0] = [str(ROOT / "tools")]

import numpy as np  # noqa: E402
from cases import CAFFE, TENSORFLOW, Case, load_arrays  # noqa: E402
from empty_models import write_empty_models  # noqa: E402
from engines import BUILD, ENGINES, OURS, REPLACED, Caffe, Ncnn, OnnxRuntime, OpenCV, OpenVINO  # noqa: E402
from find_cases import find_cases  # noqa: E402
from floor import floor  # noqa: E402
from report import Row, line, summary  # noqa: E402

TURNS = 4
LOADS = 2  # The first also pays for what an engine starts lazily.
PATIENCE = 180  # Seconds for any one answer.
FAST_TOLERANCE = 2e-2
DEFAULT_FOLDERS = [path for path in (ROOT.parent / "shared/corpus", BUILD / "bench-models") if path.exists()]
CAFFE_PYTHON = Path(os.environ.get("CAFFE_PYTHON") or ROOT / ".deps/toolchains/caffe/bin/python")


class Refused(Exception):
    pass


class Racer:
    """The race's end of a worker. It is stopped between calls, since some engines' threads spin long after a run."""

    def __init__(self, name: str, threads: int, args: argparse.Namespace) -> None:
        self.name = name
        self._command = [
            CAFFE_PYTHON if name == Caffe.name else sys.executable,
            ROOT / "bench/worker.py",
            name,
            str(threads),
        ]
        self._environment = os.environ | {
            "OMP_NUM_THREADS": str(threads),
            "OPENBLAS_NUM_THREADS": str(threads if name == Caffe.name else 1),
            "TF_ENABLE_ONEDNN_OPTS": "1",
            "TENSORLING_DEVICE": "cpu",
            "TENSORLING_THREADS": str(threads),
            "TENSORLING_PRECISION": args.precision,
        }
        if args.avx2:
            self._environment |= {"TENSORLING_MAX_ISA": "avx2", "ONEDNN_MAX_CPU_ISA": "AVX2"}
        self.version = self._start()

    def _start(self) -> str:
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        self._process = subprocess.Popen(self._command, env=self._environment, text=True, **pipes)  # type: ignore[call-overload]
        return str(self.ask("start"))

    def ask(self, method: str, *arguments: object) -> Any:
        self._process.send_signal(signal.SIGCONT)
        print(json.dumps([method, *arguments]), file=self._process.stdin, flush=True)
        text = self._process.stdout.readline() if select.select([self._process.stdout], [], [], PATIENCE)[0] else ""
        if not text:
            self.stop()
            if method != "start":
                self._start()
            raise Refused("it crashed or hung")
        self._process.send_signal(signal.SIGSTOP)
        answer = json.loads(text)
        if "error" in answer:
            raise Refused(answer["error"])
        return answer["value"]

    def stop(self) -> None:
        self._process.kill()
        self._process.wait()


def convert(case: Case, names: list[str]) -> None:
    onnx = case.format != CAFFE and (OnnxRuntime.name in names or Ncnn.name in names)
    frozen = case.format == TENSORFLOW and (OpenVINO.name in names or OpenCV.name in names)
    tried = Path(case.scratch, "tried-onnx" if onnx else "tried-frozen")
    if (onnx or frozen) and not tried.exists():
        command = [sys.executable, str(ROOT / "bench/convert.py"), json.dumps(case.to_json()), *["onnx"] * onnx]
        subprocess.run(["timeout", str(PATIENCE), *command], capture_output=True, check=False)
        tried.touch()


def mistake(case: Case, got: list[Any], want: list[Any], least_tolerance: float) -> str | None:
    if len(got) != len(want):
        return f"{len(got)} outputs"
    outputs = zip(got, want, case.tolerances, case.strides, case.zero_points, strict=True)
    for ours, theirs, tolerance, stride, zero_point in outputs:
        if tolerance is None or theirs.dtype.kind == "S":
            continue
        a = (ours.view(theirs.dtype) if ours.dtype.kind == "V" else ours).ravel()[::stride].astype("c16") - zero_point
        b = theirs.ravel().astype("c16") - zero_point
        error = np.linalg.norm(a - b) / max(float(np.linalg.norm(b)), 1e-6) if a.size == b.size else math.inf
        if not error <= max(tolerance, least_tolerance):
            return f"error {error:.2g}"
    return None


def reference(case: Case, results: dict[str, list[Any]]) -> list[Any]:
    if case.expected:
        with np.load(case.expected) as file:
            return [file[f"out{i}"] for i in range(len(case.outputs))]
    # Caffe lacks its forks' layers, and there OpenCV is the judge.
    return results.get(REPLACED[case.format]) or results.get(OpenCV.name, [])


def race(case: Case, racers: list[Racer], row: Row, args: argparse.Namespace, overheads: dict[str, float]) -> None:
    results, running = {}, []
    for racer in (racer for racer in racers if case.format in ENGINES[racer.name].formats):
        path = Path(case.scratch, f"{racer.name}.npz")
        try:
            loads = [racer.ask("load", case.to_json(), str(path)) for _ in range(LOADS)]
        except Refused as refusal:
            row.notes[racer.name] = f"FAILED: {refusal}" if racer.name in OURS else "refused"
            continue
        results[racer.name] = load_arrays(path)
        row.first[racer.name], row.memory[racer.name] = (
            min(load[key] for load in loads) for key in ("first", "memory")
        )
        running.append(racer)
    wanted = reference(case, results)
    for racer in list(running):
        fast = FAST_TOLERANCE if racer.name in OURS and args.precision == "fast" else 0
        # Peers round quantised models in their own ways, so they only have to be near.
        least = 0.25 if case.quantised and racer.name not in OURS else 2e-2 if case.quantised else fast
        if wanted and (problem := mistake(case, results[racer.name], wanted, least)):
            row.notes[racer.name] = f"{'FAILED' if racer.name in OURS else 'wrong'}: {problem}"
            running.remove(racer)
            del row.first[racer.name], row.memory[racer.name]
    for turn in range(TURNS):
        best = min((taken for name, taken in row.milliseconds.items() if name not in OURS), default=math.inf)
        for racer in running:
            # One turn is enough for a peer that is far behind.
            if turn > 0 and racer.name not in OURS and row.milliseconds[racer.name] > max(3 * best, 20):
                continue
            taken = racer.ask("turn", args.seconds / TURNS) - overheads.get(f"{racer.name} {case.format}", 0)
            row.milliseconds[racer.name] = min(row.milliseconds.get(racer.name, math.inf), max(taken, 0))
    for racer in racers:
        with contextlib.suppress(Refused):
            racer.ask("close")


def call_costs(racers: list[Racer], formats: set[str], args: argparse.Namespace) -> dict[str, float]:
    costs: dict[str, float] = {}
    folder = BUILD / "bench-cache/empty"
    write_empty_models(folder)
    for case in (case for case in find_cases([folder], folder.parent, []) if case.format in formats):
        convert(case, [racer.name for racer in racers])
        row = Row(case.name, case.format, 1)
        race(case, racers, row, argparse.Namespace(seconds=0.05, precision=args.precision), {})
        costs |= {f"{name} {case.format}": taken for name, taken in row.milliseconds.items()}
    return costs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", type=Path, default=DEFAULT_FOLDERS)
    parser.add_argument("--only", nargs="+", default=[], metavar="WORD", help="models with one of these in their path")
    parser.add_argument("--threads", nargs="+", type=int, default=[1, 2])
    parser.add_argument("--peers", nargs="+", choices=[name for name in ENGINES if name not in OURS])
    parser.add_argument("--precision", choices=["exact", "fast"], default="exact", help="ours; the peers stay at fp32")
    parser.add_argument("--avx2", action="store_true", help="cap us and OpenVINO to AVX2")
    parser.add_argument("--seconds", type=float, default=0.3, help="for each engine, model and thread count")
    parser.add_argument("--json", type=Path, help="also write the rows to this file")
    args = parser.parse_args()
    cases = list(find_cases(args.models, BUILD / "bench-cache", args.only))
    formats = {case.format for case in cases}
    names = [name for name, kind in ENGINES.items() if formats & set(kind.formats)]
    names = [name for name in names if name in OURS or name in (args.peers or names)]
    if Caffe.name in names and not CAFFE_PYTHON.exists():
        names.remove(Caffe.name)
        print("Caffe is not installed, and does not race.")
    for case in cases:
        convert(case, names)
    rows = []
    for threads in args.threads:
        racers = [Racer(name, threads, args) for name in names]
        try:
            costs = call_costs(racers, formats, args)
            print(f"{threads} thread(s);", ", ".join(f"{racer.name} {racer.version}" for racer in racers))
            print("Subtracted from each call:", ", ".join(f"{name} {1e3 * ms:.1f} us" for name, ms in costs.items()))
            for case in cases:
                row = Row(case.name, case.format, threads, case.large, case.quantised, case.file_bytes())
                race(case, racers, row, args, costs)
                row.floor = floor(case) / threads
                rows.append(row)
                print(line(row), flush=True)
        finally:
            for racer in racers:
                racer.stop()
    print(summary(rows, pinned="OpenVINO" if args.avx2 else None))
    if args.json:
        args.json.write_text(json.dumps([asdict(row) for row in rows], indent=1))
    sys.exit(any(name in row.notes for row in rows for name in OURS))


if __name__ == "__main__":
    main()
