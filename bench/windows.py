"""Times models in the Linux library and, under Wine, in the x64 and Win32 DLLs. Needs ./run build for each target."""

import argparse
import subprocess
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
COMPILERS = {"linux": "gcc", "win64": "x86_64-w64-mingw32-gcc-posix", "win32": "i686-w64-mingw32-gcc-posix"}


def build_timer(target: str, folder: Path) -> list[str]:
    """Returns the command that runs time_library.c against the target's tensorflowlite_c."""
    build = ROOT / "build" / target
    program = folder / target / "timer.exe"
    program.parent.mkdir()
    command = [COMPILERS[target], "-O2", f"{ROOT}/bench/time_library.c", f"-I{ROOT}/include", "-o", str(program)]
    command += [f"-L{build}/lib", "-ltensorflowlite_c"]
    if target == "linux":
        subprocess.run([*command, f"-Wl,-rpath,{build}/lib"], check=True)
        return [str(program)]
    subprocess.run([*command, "-static-libgcc"], check=True)
    (program.parent / "tensorflowlite_c.dll").symlink_to(build / "bin/tensorflowlite_c.dll")
    return [str(build / "exec"), str(program)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="+", type=Path, help=".tflite files")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--rounds", type=int, default=3, help="the targets take turns; each one's best round counts")
    parser.add_argument("--seconds", type=float, default=0.5, help="of each round")
    arguments = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder:
        timers = [build_timer(target, Path(folder)) for target in COMPILERS]
        print("| Model | Linux, ms | x64, ms | Win32, ms | x64 / Linux | Win32 / Linux |\n" + "|---" * 6 + "|")
        for model in arguments.models:
            words = [str(model), str(arguments.threads), str(arguments.seconds)]
            rounds = [
                [float(subprocess.check_output(timer + words)) for timer in timers] for _ in range(arguments.rounds)
            ]
            linux, x64, x86 = map(min, zip(*rounds, strict=True))
            name = model.parent.name if model.stem == "model" else model.stem
            print(f"| {name} | {linux:.3f} | {x64:.3f} | {x86:.3f} | {x64 / linux:.2f} | {x86 / linux:.2f} |")


if __name__ == "__main__":
    main()
