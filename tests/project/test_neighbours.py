"""The C++ headers beside the libraries that they stand in for."""

import subprocess
from pathlib import Path

import pytest

HERE = Path(__file__).parent


@pytest.mark.parametrize("options", [["-std=c++14"], ["-std=c++17", "-DTENSORFLOW_FIRST"]], ids=["last", "first"])
def test_tensorflow_meets_abseil_protobuf_and_eigen(options):
    folders = [f"-I{HERE.parents[1]}/include", "-isystem/usr/include/eigen3"]
    subprocess.run(["g++", "-fsyntax-only", "-Werror", *options, *folders, HERE / "clients/neighbours.cc"], check=True)
