"""Classifies every picture under a folder on Ray, and writes one row for each to Parquet.

    pip install "tensorling[ray]" pillow
    python classify_folder.py demo/fashion.tflite PICTURES RESULTS --labels demo/labels.txt --mean 73 --std 90

With RAY_ADDRESS set it joins that cluster, whose nodes must all see the two folders; the model travels by itself.
"""

import argparse
import os
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import ray
import tensorling
from numpy.typing import NDArray
from PIL import Image, ImageOps
from tensorling.ray import Predictor

COLUMNS = {"path": pa.string(), "index": pa.int64(), "label": pa.string(), "score": pa.float32(), "error": pa.string()}


def printable(text: str) -> str:
    """A file's name need not be Unicode, and Parquet's text must be."""
    return text.encode(errors="backslashreplace").decode()


class Classifier:
    def __init__(self, model: tensorling.Model, labels: list[str], mean: float, std: float, bgr: bool) -> None:
        self.predictor = Predictor(model)
        self.labels, self.mean, self.std, self.bgr = labels, mean, std, bgr
        self.input, self.output = model.inputs[0], model.outputs[0]
        sizes = [size for size in (self.input.shape or ())[1:] if size]
        self.planar = len(sizes) == 3 and sizes[2] not in (1, 3)
        if len(sizes) != 3 or sizes[0 if self.planar else 2] not in (1, 3):
            raise ValueError(f"expected a model for grey or colour pictures of a fixed size, and it takes {self.input}")
        self.height, self.width, self.channels = sizes[1:] + sizes[:1] if self.planar else sizes

    def read(self, path: str) -> NDArray[Any]:
        with Image.open(path) as file:
            picture = ImageOps.exif_transpose(file)
            if picture.mode.startswith("I;16"):  # Converting would clip it.
                picture = Image.fromarray((np.asarray(picture) >> 8).astype(np.uint8))
            picture = picture.convert("L" if self.channels == 1 else "RGB")
            picture = picture.resize((self.width, self.height), Image.Resampling.BILINEAR)
        pixels = np.asarray(picture, np.float32).reshape(self.height, self.width, self.channels)
        pixels = (pixels[..., :: -1 if self.bgr else 1] - self.mean) / self.std
        if self.input.scale:
            limits = np.iinfo(self.input.dtype)
            pixels = np.clip(np.rint(pixels / self.input.scale) + self.input.zero_point, limits.min, limits.max)
        return (pixels.transpose(2, 0, 1) if self.planar else pixels).astype(self.input.dtype)

    def __call__(self, batch: dict[str, NDArray[Any]]) -> Any:
        rows: list[dict[str, Any]] = []
        pictures = []
        for path in map(os.fsdecode, batch["path"]):
            rows.append({"path": printable(path)})
            try:
                pictures.append(self.read(path))
            except Exception as error:  # Pillow's decoders raise many kinds.
                rows[-1]["error"] = printable(f"{type(error).__name__}: {error}")
        if pictures:
            scores = self.predictor.predict({self.input.name: np.stack(pictures)})[self.output.name]
            scores = scores.reshape(len(pictures), -1).astype(np.float32)
            if self.output.scale:
                scores = (scores - self.output.zero_point) * self.output.scale
            for row, its_scores in zip([row for row in rows if "error" not in row], scores, strict=True):
                best = int(its_scores.argmax())
                label = self.labels[best] if best < len(self.labels) else None
                row |= {"index": best, "label": label, "score": its_scores[best]}
        return pa.Table.from_pylist(rows, pa.schema(COLUMNS))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("model", type=Path)
    parser.add_argument("pictures", type=Path, help="a folder")
    parser.add_argument("results", type=Path, help="a new folder, for the Parquet files")
    parser.add_argument("--weights", type=Path, help="of a Caffe network")
    parser.add_argument("--labels", type=Path, help="a text file with one on each line")
    parser.add_argument("--mean", type=float, default=0, help="the model gets (pixel - mean) / std (default: 0)")
    parser.add_argument("--std", type=float, default=255, help="(default: 255)")
    parser.add_argument("--bgr", action="store_true", help="the model takes blue first, as Caffe's mostly do")
    parser.add_argument("--cpus", type=int, default=1, help="for each worker (default: 1)")
    arguments = parser.parse_args()

    paths = sorted(path for path in arguments.pictures.absolute().rglob("*") if not path.is_dir())
    if not paths:
        parser.error(f"there are no files under {arguments.pictures}")
    if arguments.results.is_file() or any(arguments.results.glob("*")):
        parser.error(f"{arguments.results} is there already")
    try:
        model = tensorling.load(arguments.model, arguments.weights)
        labels = arguments.labels.read_text("utf-8-sig").splitlines() if arguments.labels else []
        settings = (model, labels, arguments.mean, arguments.std, arguments.bgr)
        Classifier(*settings)  # Refuses an unfit model before any worker starts.
    except (tensorling.Error, OSError, ValueError) as error:
        parser.error(str(error))

    ray.init()
    # One CPU stays free to write.
    workers = max(1, (int(ray.cluster_resources()["CPU"]) - 1) // arguments.cpus)
    files = ray.data.from_items([{"path": os.fsencode(path)} for path in paths])
    files.map_batches(
        Classifier,
        fn_constructor_args=settings,
        batch_size=64,
        num_cpus=arguments.cpus,
        compute=ray.data.ActorPoolStrategy(min_size=1, max_size=workers),
    ).write_parquet(str(arguments.results.absolute()))
    print(f"Wrote {len(paths)} rows to {arguments.results}")


if __name__ == "__main__":
    main()
