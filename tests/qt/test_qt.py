"""The Qt example, built against an installed Tensorling. `./run qt` runs this under Xvfb."""

import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from tflite_writer import Model, const, fed, options, out

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("TENSORLING_BUILD", ROOT / "build")).resolve()
DEMO = ROOT / "demo"
LABELS = (DEMO / "labels.txt").read_text().splitlines()

pytestmark = pytest.mark.skipif("TENSORLING_QT" not in os.environ, reason="./run qt installs Qt, and runs this")


def output_of(*words, status=0, timeout=300, **environment):
    done = subprocess.run(
        list(map(str, words)), capture_output=True, text=True, timeout=timeout, env=os.environ | environment
    )
    assert done.returncode == status, done.stdout + done.stderr
    return done.stderr if status else done.stdout


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("labels.txt").write_text("\n".join(LABELS))


@pytest.fixture(scope="module")
def sdk(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sdk")
    output_of("cmake", "--install", BUILD, "--prefix", folder)
    output_of("cmake", "--install", BUILD, "--prefix", folder, "--component", "sdk")
    return folder


@pytest.fixture(scope="module")
def built(sdk):
    output_of("cmake", "-G", "Ninja", "-S", Path(__file__).parent, "-B", sdk / "build", f"-DCMAKE_PREFIX_PATH={sdk}")
    output_of("cmake", "--build", sdk / "build")
    return sdk / "build"


@pytest.fixture
def classify(built):
    return lambda *words, **how: output_of(built / "example/classifier", "--screenshot", "window.png", *words, **how)


def guesses(text):
    return {line.split(" ", 1)[1]: float(line.split()[0]) for line in text.splitlines()}


def demo(model="fashion.tflite"):
    return ["--model", DEMO / model, "--labels", "labels.txt", "--mean", "73", "--scale", "1/90"]


def write_echo_model(shape, kind="float32", **quantization):
    """Its scores are its input."""
    model = Model()
    count = int(np.prod(shape))
    picture = fed(np.zeros(shape, kind), **quantization)
    model.main.add("RESHAPE", [picture, [1, count]], out(kind, shape=[1, count], **quantization))
    Path("echo.tflite").write_bytes(model.serialize())


def test_the_demo(classify):
    found = guesses(classify(*demo(), DEMO / "boot.png"))
    assert len(found) == 5
    assert next(iter(found)) == "Ankle boot"
    assert Image.open("window.png").width >= 600


@pytest.mark.parametrize("model", ["fashion.pb", "fashion_saved_model", "fashion.prototxt"])
def test_each_format_gives_the_same_answer(classify, model):
    weights = ["--weights", DEMO / "fashion.caffemodel"] if model.endswith("prototxt") else []
    expected = guesses(classify(*demo(), DEMO / "boot.png"))
    assert guesses(classify(*demo(model), *weights, DEMO / "boot.png")) == pytest.approx(expected, abs=2e-4)


def test_qmake(sdk, classify):
    output_of("qmake", sdk / "examples/qt/classifier.pro", "CONFIG+=debug", "QMAKE_CXXFLAGS_DEBUG=", QT_SELECT="5")
    output_of("make", "-j2")
    words = [*demo(), DEMO / "boot.png"]
    assert output_of("./classifier", "--screenshot", "window.png", *words) == classify(*words)


def test_a_picture_is_turned_upright(classify):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.open(DEMO / "boot.png").transpose(Image.Transpose.ROTATE_90).save("靴.jpg", quality=100, exif=exif)
    upright = guesses(classify(*demo(), DEMO / "boot.png"))["Ankle boot"]
    assert guesses(classify(*demo(), "靴.jpg"))["Ankle boot"] == pytest.approx(upright, abs=0.01)


@pytest.mark.parametrize(
    ("shape", "words", "expected"),
    [
        ([1, 1, 2, 3], [], [10, 20, 30, 40, 50, 60]),
        ([1, 1, 2, 3], ["--bgr", "--mean", "1, 2, 3"], [29, 18, 7, 59, 48, 37]),
        ([1, 3, 1, 2], [], [10, 40, 20, 50, 30, 60]),
        ([1, 3, 1, 2], ["--nchw", "--bgr"], [30, 60, 20, 50, 10, 40]),
    ],
)
def test_order_layout_and_mean(classify, shape, words, expected):
    write_echo_model(shape)
    Image.fromarray(np.uint8([[[10, 20, 30], [40, 50, 60]]])).save("two.png")
    best = {f"Class {i}": expected[i] / 100 for i in np.argsort(expected)[1:]}
    assert guesses(classify("--model", "echo.tflite", "--scale", "0.01", *words, "two.png")) == pytest.approx(best)


@pytest.mark.parametrize(("words", "expected"), [([], 0.2), (["--scale", "0.001"], 0.1)])
def test_a_quantised_model(classify, words, expected):
    write_echo_model([1, 1, 1, 3], "int8", scale=0.002, zero_point=-128)
    Image.new("RGB", (1, 1), (100, 0, 0)).save("red.png")
    assert guesses(classify("--model", "echo.tflite", *words, "red.png"))["Class 0"] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--model", "none.pb"], "none.pb"),
        (["--labels", "three.txt"], "There are 3 labels, but the model has 10 classes"),
        (["--labels", "wide.txt"], "save it as UTF-8"),
        (["--scale", "0,5"], "with a decimal point"),
        (["--mean", "1/0"], "'1/0' is not a number"),
        (["--nchw"], "28 channels"),
    ],
)
def test_errors(classify, words, message):
    Path("three.txt").write_text("a\nb\nc\n")
    Path("wide.txt").write_text("\n".join(LABELS), "utf-16")
    assert message in classify(*demo(), *words, DEMO / "boot.png", status=1)


def test_the_last_drop_is_shown_as_plain_text(built):
    Path("labels.txt").write_bytes("".join(f"<b>{label} é\r\n" for label in LABELS).encode("utf-8-sig"))
    drop = [built / "window_test", "drop", DEMO / "fashion.tflite", "labels.txt"]
    shown = output_of(*drop, "labels.txt", DEMO / "boot.png")
    assert shown.count("<b>") == shown.count(" é\n") == 5
    assert "boot.png, in " in shown
    assert "labels.txt: Unsupported image format" in output_of(*drop, DEMO / "boot.png", "labels.txt")


def test_the_window_closes_during_a_run_that_never_ends(built):
    model = Model()
    shape = [1, 2, 2, 3]
    condition, body = (model.subgraph([out("float32", shape=shape)]) for _ in range(2))
    condition.add("GREATER", [const(1), const(0)], out("bool", shape=[]))
    body.outputs = body.inputs
    loop = options("WhileOptions", cond_subgraph_index=condition.index, body_subgraph_index=body.index)
    model.main.add("WHILE", [fed(np.zeros(shape, "float32"))], out("float32", shape=shape), loop)
    Path("endless.tflite").write_bytes(model.serialize())
    shown = output_of(built / "window_test", "close", "endless.tflite", "labels.txt", DEMO / "boot.png", timeout=20)
    assert "Working..." in shown
