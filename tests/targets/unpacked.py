"""An unpacked archive, and the means to build and run programs for its target."""

import hashlib
import os
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
from ai_edge_litert.interpreter import Interpreter
from caffe_writer import blob

ROOT = Path(__file__).resolve().parents[2]
CLIENTS = Path(__file__).parent / "clients"
TARGET = os.environ.get("TENSORLING_TARGET", "")
WINDOWS = TARGET.startswith("win")
EXE = ".exe" if WINDOWS else ""
VERSION = re.search(r"project\(Tensorling VERSION (\S+)", (ROOT / "CMakeLists.txt").read_text())[1]
LIBRARIES = ["tensorling", "tensorflowlite_c", "tensorflow", "tensorflow_cc", "caffe"]


def output_of(*words, status=0, stdin=b"", timeout=300, **environment):
    done = subprocess.run(
        list(map(str, words)), input=stdin, capture_output=True, timeout=timeout, env=os.environ | environment
    )
    text = (done.stdout + done.stderr).decode(errors="replace")
    assert done.returncode == status, text
    return text if status else done.stdout.decode(errors="replace")


def run(program, *words, **options):
    return output_of(ROOT / "build" / TARGET / "exec", program, *words, **options)


def tool(name):
    """The path of the target's C_COMPILER, CXX_COMPILER, OBJDUMP or the like."""
    found = "".join(file.read_text() for file in (ROOT / "build" / TARGET).glob("CMakeFiles/*/CMakeC*Compiler.cmake"))
    if match := re.search(rf'^set\(CMAKE_{name} "(.+)"', found, re.MULTILINE):
        return match[1]
    return re.search(
        rf"^CMAKE_{name}:\w+=(.+)", (ROOT / "build" / TARGET / "CMakeCache.txt").read_text(), re.MULTILINE
    )[1]


def listed_exports(library):
    if library in ("tensorling", "caffe"):
        header = (ROOT / "include/tensorling/tensorling.h").read_text()
        header += (ROOT / "include/caffe/detail/c_api.h").read_text() if library == "caffe" else ""
        return sorted(re.findall(r"^TL_API .*?(tl_\w+)\(", header, re.MULTILINE))
    folder = {"tensorflowlite_c": "tflite", "tensorflow_cc": "tensorflow"}.get(library, library)
    return sorted(re.findall(r"^\w+", (ROOT / "src/api" / folder / "exports.txt").read_text(), re.MULTILINE))


def demo_scores():
    """What LiteRT makes of an input that is 0.5 throughout."""
    oracle = Interpreter(str(ROOT / "demo/fashion.tflite"))
    oracle.allocate_tensors()
    oracle.set_tensor(oracle.get_input_details()[0]["index"], np.full((1, 28, 28, 1), 0.5, "float32"))
    oracle.invoke()
    return oracle.get_tensor(oracle.get_output_details()[0]["index"])[0]


def check_scores(text, scores):
    np.testing.assert_allclose(np.array(text.split(), float), scores, atol=1e-5)


def check_classification(program):
    """Runs examples/classification.cc on the demo. It has no argument for the scale, so a layer is added."""
    demo = ROOT / "demo"
    scale = 'layer { name: "scale" type: "Power" bottom: "picture" top: "picture" power_param { scale: 0.0111111 } }\n'
    first = 'layer {\n  name: "conv1"'
    Path("net.prototxt").write_text((demo / "fashion.prototxt").read_text().replace(first, scale + first))
    Path("mean.binaryproto").write_bytes(blob(np.full((1, 1, 28, 28), 73, "float32"), legacy=True))
    weights, *more = (shutil.copy(demo / name, name) for name in ("fashion.caffemodel", "labels.txt", "boot.png"))
    arguments = [weights, "mean.binaryproto", *more]
    assert re.search(r'0\.99\d\d - "Ankle boot"', run(program, "net.prototxt", *arguments))
    assert "none.prototxt" in run(program, "none.prototxt", *arguments, status=1)


def check_sums(listing):
    """Returns the names in a SHA256SUMS file, having checked each."""
    sums = {name: digest for digest, name in (line.split("  ", 1) for line in listing.read_text().splitlines())}
    assert sums == {name: hashlib.sha256((listing.parent / name).read_bytes()).hexdigest() for name in sums}
    return set(sums)


class Sdk:
    def __init__(self, parent):
        platform = {"linux": "linux-x86_64", "aarch64": "linux-aarch64"}.get(TARGET, TARGET)
        name = f"tensorling-{VERSION}-{platform}"
        self.archive = ROOT / "dist" / (name + (".zip" if WINDOWS else ".tar.gz"))
        shutil.unpack_archive(self.archive, parent)
        assert [path.name for path in parent.iterdir()] == [name]
        self.folder = parent / name
        self.cli = self.folder / f"bin/tensorling{EXE}"
        self.model = self.folder / "demo/fashion.tflite"
        self.picture = self.folder / "demo/boot.png"

    def library(self, name):
        return self.folder / (f"bin/{name}.dll" if WINDOWS else f"lib/lib{name}.so")

    def binaries(self):
        return [self.cli, *self.folder.glob("bin/*.dll"), *self.folder.glob("lib/*.so")]

    def deploy(self, folder="."):
        """Puts the libraries beside a program, and the model there as model.tflite."""
        for name in LIBRARIES:
            shutil.copy(self.library(name), folder)
        shutil.copy(self.model, Path(folder) / "model.tflite")
