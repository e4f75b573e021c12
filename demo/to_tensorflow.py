"""Writes the demo's model in TensorFlow's formats, with the weights of fashion.tflite, beside this file."""

from pathlib import Path

import numpy as np
import tensorflow as tf
from to_caffe import products

HERE = Path(__file__).parent
PICTURES = tf.TensorSpec([None, 28, 28, 1], tf.float32, "picture")


def network(x: tf.Tensor, layers: list[tuple[tf.Tensor, tf.Tensor]]) -> tf.Tensor:
    *convolutions, hidden, last = layers
    for weights, bias in convolutions:
        x = tf.nn.max_pool2d(tf.nn.relu(tf.nn.bias_add(tf.nn.conv2d(x, weights, 1, "SAME"), bias)), 2, 2, "VALID")
    x = tf.nn.relu(tf.nn.bias_add(tf.reshape(x, [-1, hidden[0].shape[0]]) @ hidden[0], hidden[1]))
    return tf.nn.softmax(tf.nn.bias_add(x @ last[0], last[1]), name="scores")


def main() -> None:
    # TFLite has the output channels first, and TensorFlow has them last.
    layers = [(np.moveaxis(weights, 0, -1), bias) for weights, bias in products(HERE / "fashion.tflite")]

    with tf.Graph().as_default() as graph:
        network(tf.compat.v1.placeholder(PICTURES.dtype, PICTURES.shape, PICTURES.name), layers)
    (HERE / "fashion.pb").write_bytes(graph.as_graph_def().SerializeToString(deterministic=True))

    module = tf.Module()
    module.layers = [(tf.Variable(weights), tf.Variable(bias)) for weights, bias in layers]
    serve = tf.function(lambda picture: {"scores": network(picture, module.layers)}, input_signature=[PICTURES])
    tf.saved_model.save(module, HERE / "fashion_saved_model", serve)


if __name__ == "__main__":
    main()
