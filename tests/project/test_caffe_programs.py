"""Programs written for Caffe, beside the libraries that Caffe used to bring."""

import os
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
from caffe_writer import blob, caffemodel
from PIL import Image

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("TENSORLING_BUILD", ROOT / "build")).resolve()


def run(*words, status=0):
    loud = os.environ | {"TF_CPP_MIN_LOG_LEVEL": "0"}
    done = subprocess.run(list(map(str, words)), capture_output=True, text=True, timeout=120, env=loud)
    assert done.returncode == status, done.stdout + done.stderr
    return done


def test_the_classification_example(tmp_path, monkeypatch):
    """The net's scores are twice the colours of the upper left pixel."""
    monkeypatch.chdir(tmp_path)
    Path("net").write_text("""
        input: "x" input_shape { dim: [10, 3, 2, 1] }
        layer { name: "corner" type: "InnerProduct" bottom: "x" top: "y" inner_product_param { num_output: 3 } }
    """)
    Path("weights").write_bytes(caffemodel({"corner": [2 * np.eye(6, dtype="f")[::2], np.zeros(3, "f")]}))
    Path("mean").write_bytes(blob(np.float32([[[[0, 2]], [[2, 2]], [[3, 3]]]]), legacy=True))
    Path("labels").write_bytes("blue\r\ngreen\r\nred\r\n\r\n".encode("utf-8-sig"))
    exif = Image.Exif()
    exif[0x0112] = 8  # The right pixel goes to the top.
    Image.fromarray(np.uint8([[[0, 0, 0], [30, 50, 10]]])).save("p.png", exif=exif)

    example = [BUILD / "bin/classification", "net", "weights", "mean"]
    lines = run(*example, "labels", "p.png").stdout.splitlines()
    assert lines[1:] == ['96.0000 - "green"', '54.0000 - "red"', '18.0000 - "blue"']
    Path("two").write_text("a\nb\n")
    assert "two must have a label for each class" in run(*example, "two", "p.png", status=1).stderr
    assert "none.jpg: cannot read it" in run(*example, "labels", "none.jpg", status=1).stderr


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
