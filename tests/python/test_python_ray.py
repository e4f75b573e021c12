"""tensorling.ray on two nodes on loopback. `./run ray` runs this."""

import os

# Ray reads these when it is imported. Without the first, it would listen on the machine's outer address.
os.environ |= {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0", "RAY_USAGE_STATS_ENABLED": "0"}

import shutil
import subprocess
import sys
import tempfile
import uuid

import numpy as np
import pyarrow.parquet
import pytest
import python_models as models
import ray
import tensorling
from python_models import DEMO, F32, ROOT, pictures
from ray.cluster_utils import Cluster
from tensorling.ray import Predictor


@pytest.fixture(scope="module")
def cluster():
    with pytest.MonkeyPatch.context() as patch, tempfile.TemporaryDirectory() as folder:
        # Even with the dashboard and usage statistics off, this server asks cloud metadata services where it is.
        patch.setattr(ray._private.node.Node, "start_api_server", lambda *_, **__: None)
        patch.setenv("RAY_TMPDIR", folder)
        patch.setenv("RAY_worker_niceness", "0")  # Or workers starve on a busy machine.
        nodes = Cluster()
        try:
            nodes.add_node(num_cpus=2, node_ip_address="127.0.0.1", include_dashboard=False)
            nodes.add_node(num_cpus=2, node_ip_address="127.0.0.1")
            yield nodes
        finally:
            nodes.shutdown()


def test_each_worker_loads_once_and_keeps_to_its_cores(cluster, tmp_path):
    class Witness(Predictor):
        def __init__(self, *arguments):
            super().__init__(*arguments)
            self.facts = {"load": str(uuid.uuid4()), "node": ray.get_runtime_context().get_node_id()}

        def __call__(self, batch):
            facts = self.facts | {"threads": self.model._options.threads}
            return super().__call__(batch) | {key: [value] * len(batch["id"]) for key, value in facts.items()}

    model = tensorling.load(shutil.copytree(DEMO / "fashion_saved_model", tmp_path / "model"), threads=7)
    x = pictures(96)
    ray.init(cluster.address)
    try:
        ray.data.DataContext.get_current().wait_for_min_actors_s = 120
        rows = ray.data.from_items([{"id": i, "image": x[i]} for i in range(96)], override_num_blocks=12).map_batches(
            Witness,
            fn_constructor_args=[model, {"picture": "image"}],
            batch_size=8,
            num_cpus=2,
            compute=ray.data.ActorPoolStrategy(size=2),
        )
        rows = sorted(rows.take_all(), key=lambda row: row["id"])
    finally:
        ray.shutdown()
    np.testing.assert_allclose([row["scores"] for row in rows], model.run({"picture": x})["scores"], atol=1e-5)
    assert "image" not in rows[0]
    assert len({row["node"] for row in rows}) == len({row["load"] for row in rows}) == 2
    assert {row["threads"] for row in rows} == {2}


def test_the_example(cluster, tmp_path):
    folder = tmp_path / "pictures"
    (folder / "more").mkdir(parents=True)
    for name in ("boot.png", "more/靴.png", os.fsdecode(b"\xff.png")):
        shutil.copy(DEMO / "boot.png", folder / name)
    (folder / "cut.png").write_bytes((DEMO / "boot.png").read_bytes()[:100])
    (folder / "notes.txt").write_text("not a picture")
    (folder / "gone.png").symlink_to("nowhere")
    words = [sys.executable, ROOT / "examples/classify_folder.py", DEMO / "fashion.prototxt", folder, tmp_path / "out"]
    words += ["--weights", DEMO / "fashion.caffemodel", "--labels", DEMO / "labels.txt", "--mean=73", "--std=90"]
    subprocess.run(words, check=True, timeout=200, env=os.environ | {"RAY_ADDRESS": cluster.address})
    rows = {os.path.basename(row["path"]): row for row in pyarrow.parquet.read_table(tmp_path / "out").to_pylist()}
    assert len(rows) == 6
    for name in ("boot.png", "靴.png", "\\udcff.png"):
        assert (rows[name]["label"], rows[name]["error"]) == ("Ankle boot", None)
    for name, cause in [("cut.png", "truncated"), ("notes.txt", "cannot identify"), ("gone.png", "No such file")]:
        assert rows[name]["label"] is None
        assert cause in rows[name]["error"]


@pytest.mark.parametrize("rows", [0, 1, 3, 7])
def test_a_fixed_batch_size_takes_any_number_of_rows(rows):
    predictor = Predictor(tensorling.load(models.unary("NEG", F32, [3, 2])))
    x = np.arange(rows * 2, dtype=F32).reshape(rows, 2)
    np.testing.assert_array_equal(predictor({"x": x})["y"], -x, strict=True)


def test_mistakes():
    predictor = Predictor(tensorling.load(models.flatten(F32, [-1, 2])))
    with pytest.raises(ValueError, match=r"needs the columns \['x'\], and the batch has \['z'\]"):
        predictor({"z": np.ones((3, 2), F32)})
    with pytest.raises(ValueError, match="expected 3 rows"):
        predictor({"x": np.ones((3, 2), F32)})
