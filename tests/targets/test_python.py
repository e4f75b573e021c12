"""`pip install` into a clean environment, of the target's wheel, or else of the sdist and of the repository."""

import json
import os
import re
import sys
import tarfile
import zipfile
from pathlib import Path

import numpy as np
import pytest
from unpacked import CLIENTS, ROOT, TARGET, VERSION, WINDOWS, output_of, run

PLATFORM = "win_amd64" if WINDOWS else "manylinux_2_28_x86_64"
WHEEL = ROOT / f"dist/tensorling-{VERSION}-cp311-abi3-{PLATFORM}.whl"
SDIST = ROOT / f"dist/tensorling-{VERSION}.tar.gz"
DEMO = ROOT / "demo"


def only(*targets):
    return pytest.mark.skipif(TARGET not in targets, reason=f"for {targets}")


def check_installed(python, command, scores):
    report = json.loads(python(CLIENTS / "three_formats.py", DEMO))
    assert report["version"] == VERSION
    assert "boot.png" in report["error"]
    np.testing.assert_allclose(report["scores"], [scores] * 5, atol=1e-5)
    assert "Ankle boot" in command("classify", DEMO / "fashion.tflite", DEMO / "boot.png", "--top", 1)


def install_here(requirement, scores):
    output_of(sys.executable, "-m", "venv", "--without-pip", "clean")
    output_of(sys.executable, "-m", "pip", "--python", "clean", "install", "--no-compile", requirement, timeout=3000)
    check_installed(
        lambda *words: output_of("clean/bin/python", "-I", *words),
        lambda *words: output_of("clean/bin/tensorling", *words),
        scores,
    )


@only("linux", "win64")
def test_the_wheel_is_small_and_typed():
    assert WHEEL.stat().st_size <= 8_000_000
    with zipfile.ZipFile(WHEEL) as wheel:
        assert {"tensorling/py.typed", "tensorling/_native.pyi"} <= set(wheel.namelist())
        metadata = wheel.read(f"tensorling-{VERSION}.dist-info/METADATA").decode()
    assert re.findall(r"^Requires-Dist: (\w+)[^;\n]*$", metadata, re.MULTILINE) == ["numpy"]


@only("linux")
def test_auditwheel_agrees_with_the_tag():
    report = " ".join(output_of(sys.executable, "-m", "auditwheel", "show", WHEEL).split())
    assert int(re.search(r'following platform tag: "manylinux_2_(\d+)_x86_64"', report)[1]) <= 28


@only("linux")
def test_the_linux_wheel_runs_each_format(scores):
    install_here(WHEEL, scores)


@only("win64")
def test_the_windows_wheel_runs_each_format(scores):
    home = ROOT / ".deps/toolchains/python-win64"
    # NumPy needs Microsoft's C library in place of Wine's.
    wine = {"WINEDLLOVERRIDES": "ucrtbase=n,b", "WINEPATH": f"Z:{home};Z:{home}/Library/bin"}
    run(home / "python.exe", "-m", "venv", "--without-pip", "--system-site-packages", "clean", **wine)

    def python(*words, **more):
        return run(Path("clean/Scripts/python.exe").absolute(), *words, **wine, **more)

    (pip,) = home.glob("Lib/ensurepip/_bundled/pip-*.whl")
    python("-m", "pip", "--isolated", "install", "--no-index", f"Z:{WHEEL}", PYTHONPATH=f"Z:{pip}")
    check_installed(python, lambda *words: run("clean/Scripts/tensorling.exe", *words), scores)


@only("source")
def test_the_sdist_holds_what_the_source_archive_does(sdk):
    with tarfile.open(SDIST) as sdist:
        held = {name.partition("/")[2] for name in sdist.getnames()}
    needed = {str(path.relative_to(sdk.folder)) for path in sdk.folder.rglob("*") if path.is_file()}
    assert any(name.startswith(".deps/highway") for name in needed)
    assert not {name for name in needed - held if not Path(name).name.startswith(".git")}


@pytest.mark.skipif(not os.environ.get("TENSORLING_INSTALLS"), reason="./run installs")
class TestWholeBuilds:
    def test_the_sdist_with_no_library_downloaded(self, scores, monkeypatch):
        monkeypatch.delenv("TENSORLING_DEPS_DIR", raising=False)
        monkeypatch.setenv("SKBUILD_CMAKE_ARGS", "-DFETCHCONTENT_FULLY_DISCONNECTED=ON")
        install_here(SDIST, scores)

    def test_the_repository(self, scores):
        install_here(f"git+{ROOT.as_uri()}", scores)
