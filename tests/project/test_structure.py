"""Rules about the source tree."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
LAYERS = ["base", "graph", "ops", "import", "passes", "cpu", "device", "runtime", "api"]
CUDA_SEAM = ("device/seam.h", "device/arithmetic.h", "device/shared_library.h", "base/error.h")


def includes(folder):
    """Yields each file under `folder` with each header of src/ that it includes."""
    for file in sorted(folder.rglob("*")):
        if file.suffix in (".h", ".cc", ".cu", ".cuh"):
            for header in re.findall(r'^\s*#\s*include ["<](.*)[">]', file.read_text(), re.MULTILINE):
                assert ".." not in header, file
                if (ROOT / "src" / header).is_file():
                    yield str(file.relative_to(ROOT)), header


def test_every_folder_has_a_place():
    assert {path.name for path in (ROOT / "src").iterdir() if path.is_dir()} <= {*LAYERS, "cuda"}


@pytest.mark.parametrize("layer", LAYERS)
def test_a_layer_includes_only_those_before_it(layer):
    allowed = tuple(f"{name}/" for name in LAYERS[: LAYERS.index(layer) + 1])
    assert not [use for use in includes(ROOT / "src" / layer) if not use[1].startswith(allowed)]


def test_cuda_sees_only_the_seam():
    assert not [use for use in includes(ROOT / "src/cuda") if not use[1].startswith(("cuda/", *CUDA_SEAM))]


def test_the_command_line_runs_models_through_the_public_api():
    uses = list(includes(ROOT / "cli"))
    assert uses
    assert not [use for use in uses if not use[1].startswith(("base/", "import/tflite/flat.h", "import/caffe/net.h"))]


def test_public_headers_are_ascii():
    assert not [file for file in (ROOT / "include").rglob("*.h*") if not file.read_bytes().isascii()]


def test_the_cpp_header_wraps_the_whole_c_api():
    functions = re.findall(
        r"^TL_API .*?(tl_\w+)\(", (ROOT / "include/tensorling/tensorling.h").read_text(), re.MULTILINE
    )
    used = re.findall(r"tl_\w+", (ROOT / "include/tensorling/tensorling.hpp").read_text())
    assert functions
    assert not set(functions) - set(used)
