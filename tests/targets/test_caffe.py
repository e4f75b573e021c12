"""Caffe's C++ API in the SDK of every target."""

import shutil
from pathlib import Path

import caffe_writer
import numpy as np
import pytest
from unpacked import EXE, WINDOWS, output_of, run, tool


@pytest.mark.parametrize("flags", ["-O0 -g -D_GLIBCXX_DEBUG", "-O2 -DNDEBUG"], ids=["debug", "release"])
def test_the_example_classifies_with_the_same_library(sdk, flags):
    Path("sdk").symlink_to(sdk.folder)
    output_of(
        tool("CXX_COMPILER"),
        "-std=c++11",
        *flags.split(),
        "-Isdk/include",
        "sdk/examples/classification.cc",
        "-Lsdk/lib",
        "-lcaffe",
        *(["-include", "windows.h", "-static"] if WINDOWS else ["-Wl,-rpath,$ORIGIN"]),
        "-o",
        f"classification{EXE}",
    )
    shutil.copy(sdk.library("caffe"), ".")
    # On Windows, `main` gets its arguments in the ANSI code page.
    shutil.copytree(sdk.folder / "demo", "modèle")
    Path("modèle/mean").write_bytes(caffe_writer.blob(np.full((1, 1, 28, 28), 73, "float32")))
    paths = [f"modèle/{name}" for name in ("fashion.prototxt", "fashion.caffemodel", "mean", "labels.txt", "boot.png")]
    score, label = run(f"./classification{EXE}", *paths).splitlines()[1].split(" - ")
    assert label == '"Ankle boot"'
    assert float(score) > 0.9
    assert "absent" in run(f"./classification{EXE}", paths[0], "absent", *paths[2:], status=1)
