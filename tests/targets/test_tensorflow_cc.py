"""TensorFlow's C++ API in the SDK of every target."""

import shutil
from pathlib import Path

import pytest
from unpacked import EXE, WINDOWS, output_of, run, tool

# The emulated system has an older C++ library than the compiler.
LINUX_OPTIONS = ["-Wl,-rpath,$ORIGIN", "-static-libstdc++", "-static-libgcc"]


@pytest.mark.parametrize(
    ("flags", "library"),
    [("-O0 -g -D_GLIBCXX_DEBUG", "tensorflow_cc"), ("-O2 -DNDEBUG", "tensorflow")],
    ids=["debug", "release"],
)
def test_the_example_classifies_with_either_library(sdk, flags, library):
    options = ["-include", "windows.h", "-static"] if WINDOWS else LINUX_OPTIONS
    Path("sdk").symlink_to(sdk.folder)
    output_of(
        tool("CXX_COMPILER"),
        "-std=c++11",
        *flags.split(),
        "-Isdk/include",
        "sdk/examples/label_image.cc",
        *([f"sdk/lib/lib{library}.dll.a"] if WINDOWS else ["-Lsdk/lib", f"-l{library}"]),
        *options,
        "-o",
        f"label_image{EXE}",
    )
    shutil.copy(sdk.library(library), ".")
    shutil.copytree(sdk.folder / "demo", "demo")
    assert run(f"./label_image{EXE}").startswith("Ankle boot: 0.9")
    assert "scores" in run(f"./label_image{EXE}", "--output=score", status=1)
