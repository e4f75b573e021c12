"""Trains the demo's model on Fashion-MNIST, and writes it and a test picture beside this file."""

import argparse
import gzip
from pathlib import Path

import flatbuffers
import keras
import metadata
import numpy as np
import tensorflow as tf
from numpy.typing import NDArray
from tensorflow.lite.python import schema_py_generated as schema

LABELS = ["T-shirt/top", "Trouser", "Pullover", "Dress", "Coat", "Sandal", "Shirt", "Sneaker", "Bag", "Ankle boot"]
SIDE = 28
MEAN, STD = 73.0, 90.0  # Of the training set's pixels.
EPOCHS = 6
BATCH = 128


def load(folder: Path, part: str) -> tuple[NDArray[np.uint8], NDArray[np.uint8]]:
    def read(name: str, header_bytes: int) -> NDArray[np.uint8]:
        return np.frombuffer(gzip.decompress((folder / name).read_bytes()), np.uint8, offset=header_bytes)

    pictures = read(f"{part}-images-idx3-ubyte.gz", 16).reshape(-1, SIDE, SIDE, 1)
    return pictures, read(f"{part}-labels-idx1-ubyte.gz", 8)


def normalize(pictures: NDArray[np.uint8]) -> NDArray[np.float32]:
    return (pictures.astype(np.float32) - MEAN) / STD


def train(pictures: NDArray[np.uint8], classes: NDArray[np.uint8]) -> keras.Model:
    keras.utils.set_random_seed(0)
    layers = [keras.Input((SIDE, SIDE, 1))]
    for channels in (16, 32, 48):
        layers += [keras.layers.Conv2D(channels, 3, padding="same", activation="relu"), keras.layers.MaxPooling2D()]
    layers += [keras.layers.Flatten(), keras.layers.Dense(64, "relu"), keras.layers.Dense(len(LABELS), "softmax")]
    model = keras.Sequential(layers)
    rate = keras.optimizers.schedules.CosineDecay(4e-3, EPOCHS * len(pictures) // BATCH)
    model.compile(keras.optimizers.Adam(rate), "sparse_categorical_crossentropy", metrics=["accuracy"])
    model.fit(normalize(pictures), classes, batch_size=BATCH, epochs=EPOCHS, verbose=2)
    return model


def export(model: keras.Model) -> bytes:
    converted = schema.ModelT.InitFromPackedBuf(tf.lite.TFLiteConverter.from_keras_model(model).convert(), 0)
    graph = converted.subgraphs[0]
    graph.tensors[graph.inputs[0]].name = "picture"
    graph.tensors[graph.outputs[0]].name = "scores"
    converted.signatureDefs = None

    entry, block = schema.MetadataT(), schema.BufferT()
    entry.name, entry.buffer = metadata.BLOCK_NAME, len(converted.buffers)
    block.data = np.frombuffer(metadata.describe([MEAN], [STD], "labels.txt"), np.uint8)
    converted.metadata.append(entry)
    converted.buffers.append(block)
    builder = flatbuffers.Builder()
    builder.Finish(converted.Pack(builder), b"TFL3")
    return metadata.attach(bytes(builder.Output()), "labels.txt", "\n".join(LABELS).encode())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("/usr/share/datasets/fashion-mnist"))
    data = parser.parse_args().data

    model = train(*load(data, "train"))
    pictures, classes = load(data, "t10k")
    _, accuracy = model.evaluate(normalize(pictures), classes, batch_size=BATCH, verbose=0)
    print(f"Accuracy on {len(pictures)} test pictures: {accuracy:.2%}. The first is a {LABELS[classes[0]]}.")
    here = Path(__file__).parent
    (here / "fashion.tflite").write_bytes(export(model))
    (here / "boot.png").write_bytes(tf.io.encode_png(pictures[0]).numpy())


if __name__ == "__main__":
    main()
