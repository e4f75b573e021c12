"""Programs written for Caffe, beside the libraries that Caffe used to bring."""

import os
import re
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("TENSORLING_BUILD", ROOT / "build")).resolve()


def run(*words, status=0):
    done = subprocess.run(list(map(str, words)), capture_output=True, text=True, timeout=120)
    assert done.returncode == status, done.stdout + done.stderr
    return done


def build_neighbours(folder, options):
    program = folder / "program"
    paths = [f"-I{ROOT}/include", f"-I{ROOT}/include/caffe/stand_ins", f"-L{BUILD}/lib", f"-Wl,-rpath,{BUILD}/lib"]
    source = ROOT / "tests/api/caffe_neighbours.cc"
    run("g++", "-std=c++11", "-Wall", "-Werror", source, *paths, "-lcaffe", *options.split(), "-o", program)
    done = run(program, "--mean_file", "a b", "picture", "-threshold=0.25", "--noshow", "--count=0x10")
    assert re.findall("loud|quiet|one argument", done.stderr) == ["loud", "one argument"]
    return program, done.stdout


def test_with_the_stand_ins(tmp_path):
    program, said = build_neighbours(tmp_path, "-DINCLUDE_AFTER -DTL_ONLY_STAND_INS -DTL_USE_BOOST=0")
    assert said == "a b 0.25 16 0 picture caught"
    assert run(program, "--minloglevel=2", "--", "-x").stdout == " 0.5 1 1 -x caught"
    assert "-threshold (A number.) type: double default: 0.5" in run(program, "--help", status=1).stdout
    assert "no flag 'colour'" in run(program, "--colour", status=1).stderr
    assert "cannot be '0,5'" in run(program, "--threshold", "0,5", status=1).stderr
    assert "needs a value" in run(program, "--count", status=1).stderr
    assert "Check failed: argc == 2 (1 vs. 2) arguments" in run(program, status=-6).stderr


@pytest.mark.skipif(not Path("/usr/include/glog").is_dir(), reason="./run test installs glog, gflags and Boost")
@pytest.mark.parametrize("order", ["BEFORE", "AFTER"])
def test_with_the_real_libraries(tmp_path, order):
    assert build_neighbours(tmp_path, f"-DINCLUDE_{order} -lglog -lgflags")[1] == "a b 0.25 16 0 picture caught real"


def test_every_header_exists_that_another_includes():
    for file in (ROOT / "include/caffe").rglob("*.*"):
        for header in re.findall(r'^#include "(.*)"', file.read_text(), re.MULTILINE):
            assert (ROOT / "include" / header).is_file(), file
