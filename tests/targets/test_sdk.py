"""What holds for the SDK of every target."""

import json
import shlex
import shutil
from pathlib import Path

import pytest
from unpacked import (
    EXE,
    LIBRARIES,
    ROOT,
    TARGET,
    WINDOWS,
    check_classification,
    check_scores,
    check_sums,
    output_of,
    run,
    tool,
)


def test_the_checksums_cover_every_file(sdk):
    files = {str(path.relative_to(sdk.folder)) for path in sdk.folder.rglob("*") if path.is_file()}
    assert check_sums(sdk.folder / "SHA256SUMS") == files - {"SHA256SUMS"}
    assert {"LICENSE", "THIRD_PARTY_NOTICES.md", "tensorling.pri", "docs/sdk.md"} <= files
    assert sdk.archive.name in check_sums(ROOT / "dist/SHA256SUMS")


def test_nothing_names_the_checkout(sdk):
    assert not [path for path in sdk.folder.rglob("*") if path.is_file() and bytes(ROOT) + b"/" in path.read_bytes()]


@pytest.mark.parametrize("library", LIBRARIES)
def test_a_library_is_at_most_6_mb(sdk, library):
    assert sdk.library(library).stat().st_size <= 6_000_000


def test_the_command_line_classifies(sdk):
    report = run(sdk.cli, "classify", sdk.model, sdk.picture, "--top", 1, "--json")
    assert "Ankle boot" in json.dumps(json.loads(report))


@pytest.mark.parametrize("model", ["fashion_saved_model", "fashion.pb", "fashion.prototxt"])
def test_a_model_in_a_folder_with_a_unicode_name(sdk, model):
    shutil.copytree(sdk.folder / "demo", "模型 é")
    options = ["--mean", 73, "--std", 90, "--labels", "模型 é/labels.txt"]
    options += ["--weights", "模型 é/fashion.caffemodel"] if model.endswith(".prototxt") else []
    assert "Ankle boot" in run(sdk.cli, "classify", f"模型 é/{model}", sdk.picture, "--top", 1, *options)


def test_the_examples_build_with_cmake(sdk, scores):
    toolchain = ROOT / f"cmake/toolchains/{TARGET}.cmake"
    options = [f"-DCMAKE_FIND_ROOT_PATH={sdk.folder}", f"-DTensorling_DIR={sdk.folder}/lib/cmake/Tensorling"]
    options += ["-DCMAKE_EXE_LINKER_FLAGS=-static"] if WINDOWS else []
    output_of("cmake", "-G", "Ninja", "-S", sdk.folder / "examples", "--toolchain", toolchain, *options)
    # label_image, which takes long to compile, has a test of its own.
    examples = ["first_c", "first_cpp", "tflite_c", "tflite_cpp"]
    others = ["tensorflow_c", "classification", *(["copy_dlls"] if WINDOWS else [])]
    output_of("cmake", "--build", ".", "--target", *examples, *others)
    for example in examples:
        check_scores(run(f"./{example}{EXE}", shutil.copy(sdk.model, "model.tflite")), scores)
    check_classification(f"./classification{EXE}")


def test_an_example_builds_with_pkg_config(sdk, scores):
    Path("sdk").symlink_to(sdk.folder)
    for library in LIBRARIES:
        output_of("pkgconf", "--exists", library, PKG_CONFIG_LIBDIR="sdk/lib/pkgconfig")
    flags = shlex.split(output_of("pkgconf", "--cflags", "--libs", "tensorling", PKG_CONFIG_LIBDIR="sdk/lib/pkgconfig"))
    output_of(tool("C_COMPILER"), "sdk/examples/first.c", *flags, "-o", f"first{EXE}", "-Wl,-rpath,$ORIGIN")
    sdk.deploy()
    check_scores(run(f"./first{EXE}", "model.tflite"), scores)


def test_one_line_gives_a_flutter_project_its_library(sdk):
    Path("CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 3.14)
        project(Runner NONE)
        include("{sdk.folder}/flutter/tensorling.cmake")
    """)
    output_of("cmake", "-G", "Ninja", "-B", "build")
    output_of("cmake", "--install", "build", "--prefix", "bundle")
    blob = Path("bundle/blobs/libtensorflowlite_c-" + ("win.dll" if WINDOWS else "linux.so"))
    assert blob.read_bytes() == sdk.library("tensorflowlite_c").read_bytes()
