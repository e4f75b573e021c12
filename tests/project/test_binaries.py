"""What users get: the libraries' exports and needs, the examples, and the two ways to use the project from CMake."""

import os
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
from ai_edge_litert.interpreter import Interpreter

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("TENSORLING_BUILD", ROOT / "build")).resolve()


def output_of(*words):
    done = subprocess.run(list(map(str, words)), cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def check_example(*command):
    oracle = Interpreter(str(ROOT / "demo/fashion.tflite"))
    oracle.allocate_tensors()
    oracle.set_tensor(oracle.get_input_details()[0]["index"], np.full((1, 28, 28, 1), 0.5, "float32"))
    oracle.invoke()
    expected = oracle.get_tensor(oracle.get_output_details()[0]["index"])[0]
    np.testing.assert_allclose(np.array(output_of(*command).split(), float), expected, atol=1e-5)


@pytest.mark.parametrize(("library", "more"), [("tensorling", []), ("caffe", ["caffe/detail/c_api.h"])])
def test_a_library_exports_its_headers_and_nothing_else(library, more):
    headers = "".join((ROOT / "include" / name).read_text() for name in ["tensorling/tensorling.h", *more])
    declared = re.findall(r"^TL_API .*?(tl_\w+)\(", headers, re.MULTILINE)
    symbols = output_of("nm", "--dynamic", "--defined-only", BUILD / f"lib/lib{library}.so")
    assert sorted(line.split()[-1] for line in symbols.splitlines()) == sorted(declared)


@pytest.mark.parametrize(
    ("library", "include", "source"),
    [
        ("tensorflowlite_c", "tensorflow/lite", "tflite"),
        ("tensorflow", "tensorflow/c", "tensorflow"),
        ("tensorflow_cc", "tensorflow/c", "tensorflow"),
    ],
)
def test_a_stand_in_exports_its_headers_and_nothing_else(library, include, source):
    headers = "".join(file.read_text() for file in (ROOT / "include" / include).rglob("*.h"))
    declared = sorted(re.findall(r"^\w+_CAPI_EXPORT [^(]*?(\w+)\(", headers, re.MULTILINE))
    assert (ROOT / "src/api" / source / "exports.txt").read_text().split() == declared
    symbols = output_of("nm", "--dynamic", "--defined-only", BUILD / f"lib/lib{library}.so")
    assert sorted(line.split()[-1] for line in symbols.splitlines()) == declared


@pytest.mark.parametrize(
    "binary",
    ["lib/libtensorling.so", "lib/libcaffe.so", "lib/libtensorflowlite_c.so", "lib/libtensorflow.so", "bin/tensorling"],
)
def test_only_the_systems_libraries_are_needed(binary):
    needed = re.findall(r"NEEDED\s+(\S+)\.so", output_of("objdump", "--private-headers", BUILD / binary))
    assert "libc" in needed
    system = {"libc", "libm", "libdl", "libpthread", "libstdc++", "libgcc_s"}
    assert not [name for name in needed if name not in system and not name.startswith("ld-linux")]


@pytest.mark.parametrize("example", ["first_c", "first_cpp", "tensorflow_c", "tflite_c", "tflite_cpp"])
def test_examples(example):
    check_example(BUILD / "bin" / example)


@pytest.mark.skipif("TENSORLING_DART" not in os.environ, reason="./run dart installs Dart, and runs this")
def test_the_dart_example():
    library = BUILD / "lib/libtensorflowlite_c.so"
    check_example(os.environ["TENSORLING_DART"], "examples/tflite.dart", library, "demo/fashion.tflite")


def test_find_package_after_installing(tmp_path):
    prefix = tmp_path / "a prefix"
    output_of("cmake", "--install", BUILD, "--prefix", prefix)
    assert output_of(prefix / "bin/tensorling", "info").startswith("Tensorling")
    output_of("cmake", "-G", "Ninja", "-S", "examples", "-B", tmp_path / "build", f"-DCMAKE_PREFIX_PATH={prefix}")
    output_of("cmake", "--build", tmp_path / "build")
    check_example(tmp_path / "build/first_cpp")


def test_add_subdirectory(tmp_path):
    """Compiles the user's file, but only plans the rest, which would build the engine a second time."""
    (tmp_path / "CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 3.25)
        project(User CXX)
        set(CMAKE_CXX_STANDARD 11)
        add_subdirectory("{ROOT}" tensorling)
        add_executable(user "{ROOT}/examples/first.cc")
        target_link_libraries(user PRIVATE Tensorling::tensorling)
    """)
    known = re.findall(r"^(?:TENSORLING_DEPS|\w+_INCLUDE)_DIR:.*", (BUILD / "CMakeCache.txt").read_text(), re.MULTILINE)
    output_of("cmake", "-G", "Ninja", "-S", tmp_path, "-B", tmp_path / "build", *(f"-D{line}" for line in known))
    plan = output_of("ninja", "-C", tmp_path / "build", "-t", "commands", "user").splitlines()
    assert "libtensorling.so" in plan[-1]
    (compile_user,) = (command for command in plan if command.endswith("examples/first.cc"))
    assert "++11" in compile_user
    output_of("ninja", "-C", tmp_path / "build", re.search(r" -o (\S+)", compile_user)[1])
