"""Runs clang-tidy on all cores, on every C and C++ file of ours that the build compiles, in the same batches."""

import argparse
import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
FOLDERS = ("src", "cli", "tests", "examples", "bench", "tools", "python")


def sources_of(file: Path) -> list[Path]:
    """Those of a batch, or else the file itself."""
    if file.parent.name != "Unity":
        return [file]
    return [Path(name).resolve() for name in re.findall(r'^#include "(.+)"', file.read_text(), re.MULTILINE)]


def is_in(file: Path, places: list[Path]) -> bool:
    return any(source.is_relative_to(place.resolve()) for source in sources_of(file) for place in places)


def choose_commands(build: Path) -> dict[Path, dict[str, str]]:
    """A kernel file is compiled once per instruction set. AVX2 stands for them all."""
    chosen: dict[Path, dict[str, str]] = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        file = Path(entry["file"]).resolve()
        ours = file.suffix in (".c", ".cc", ".cxx") and is_in(file, [ROOT / folder for folder in FOLDERS])
        if ours and (file not in chosen or "-DTL_TARGET=avx2 " in entry["command"]):
            # Clang cannot read what GCC has precompiled.
            chosen[file] = entry | {"command": re.sub(r" -include (\S+|\"[^\"]+)cmake_pch\S+", "", entry["command"])}
    return chosen


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="*", type=Path, default=[ROOT], help="files or folders (default: all)")
    parser.add_argument("--build", type=Path, default=ROOT / "build")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    arguments = parser.parse_args()

    commands = choose_commands(arguments.build)
    database = arguments.build / "tidy"
    database.mkdir(exist_ok=True)
    (database / "compile_commands.json").write_text(json.dumps(list(commands.values())))
    files = [file for file in commands if is_in(file, arguments.paths)]

    def is_clean(file: Path) -> bool:
        command = ["clang-tidy-14", "--quiet", f"-p={database}", "--extra-arg=-Wno-unknown-warning-option", str(file)]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        if done.returncode:
            print(done.stdout + done.stderr, flush=True)
        return done.returncode == 0

    with ThreadPoolExecutor(arguments.jobs) as pool:
        clean = sum(pool.map(is_clean, files))
    print(f"clang-tidy: {clean} of {len(files)} files are clean")
    sys.exit(not files or clean < len(files))


if __name__ == "__main__":
    main()
