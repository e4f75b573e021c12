from pathlib import Path

import numpy as np
import pytest
from caffe_writer import blob
from PIL import Image

# Its scores are the means of the channels.
NET = """input: "/data" input_shape { dim: [10, 3, 4, 3] }
layer { name: "a" type: "Power" bottom: "/data" top: "/same" }
layer { name: "b" type: "Pooling" bottom: "/same" top: "means" pooling_param { pool: AVE global_pooling: true } }"""


@pytest.fixture
def colour(cli):
    Path("net.prototxt").write_text(NET)
    Image.new("RGB", (9, 7), (10, 20, 200)).save("blue.png")


def scores(cli, *words):
    (result,) = cli.json("classify", "net.prototxt", "blue.png", "--scores", "raw", *words)
    return [entry["score"] for entry in sorted(result["top"], key=lambda entry: entry["index"])]


def test_pictures_are_planar_bgr_from_0_to_255(cli, colour):
    assert scores(cli) == pytest.approx([200, 20, 10])
    assert scores(cli, "--rgb", "--mean", "1,2,3") == pytest.approx([9, 18, 197])


def test_mean_files(cli, colour):
    mean = np.array([[[[90, 110]], [[4, 6]], [[0, 2]]]], np.float32)
    Path("mean.binaryproto").write_bytes(blob(mean, legacy=True))
    np.save("mean.npy", mean[0].astype(np.float64))
    for file in ("mean.binaryproto", "mean.npy"):
        assert scores(cli, "--mean-file", file, "--scale", 2) == pytest.approx([200, 30, 18])
    Path("grey.binaryproto").write_bytes(blob(np.ones([1, 2, 2, 2], np.float32)))
    cli.refuses("classify", "net.prototxt", "blue.png", "--mean-file", "grey.binaryproto", saying=["2 values"])
    cli.refuses("classify", "net.prototxt", "blue.png", "--mean-file", "blue.png", saying=["blue.png", "binaryproto"])


def test_a_blob_named_like_a_path_goes_to_a_picture(cli, colour):
    cli("run", "net.prototxt", "--input", "/data=blue.png", "--output", "/same=out.png", "--range", "0,255")
    assert np.array_equal(Image.open("out.png"), np.full([4, 3, 3], [10, 20, 200]))


def test_the_demo_gives_one_answer_in_both_formats(cli, demo):
    (lite,) = cli.json("classify", demo / "fashion.tflite", demo / "boot.png")
    files = "--weights", demo / "fashion.caffemodel", "--labels", demo / "labels.txt"
    (caffe,) = cli.json("classify", demo / "fashion.prototxt", demo / "boot.png", *files, "--mean", 73, "--std", 90)
    assert caffe["top"] == [entry | {"score": pytest.approx(entry["score"], rel=1e-3)} for entry in lite["top"]]


def test_only_bench_and_info_do_without_weights(cli, demo):
    net = demo / "fashion.prototxt"
    assert cli.json("bench", net, "--runs", 2)
    info = cli.json("info", net)
    assert (info["format"], info["problems"]) == ("Caffe", [])
    cli.refuses("classify", net, demo / "boot.png", saying=["no weights", ".caffemodel"])
    cli.refuses("info", demo / "fashion.caffemodel", saying=["weights of a Caffe net", ".prototxt"])
    cli.refuses("bench", net, "--weights", "absent.caffemodel", saying=["absent.caffemodel"])
