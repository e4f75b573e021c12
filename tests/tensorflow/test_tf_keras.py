"""Keras models, exported as SavedModels."""

import keras
import numpy as np
import pytest
import tensorling_ctypes as tl
from keras import layers
from tf_harness import F32, I32, assert_same, random


def recurrent():
    tokens = keras.Input([None], dtype="int32")
    x = layers.Embedding(20, 6)(tokens)
    x = layers.Bidirectional(layers.LSTM(5, return_sequences=True))(x)
    return keras.Model(tokens, layers.Dense(3)(layers.GRU(4)(x))), lambda shape: random(I32, shape, 0, 5)


def attention():
    x = keras.Input([None, 16])
    y = layers.LayerNormalization()(x + layers.MultiHeadAttention(2, 8, dropout=0.1)(x, x, use_causal_mask=True))
    y = layers.Dense(16)(layers.Dense(32, activation="gelu")(y))
    return keras.Model(x, layers.GlobalAveragePooling1D()(y)), lambda shape: random(F32, [*shape, 16])


@pytest.mark.parametrize("make", [recurrent, attention])
def test_export(make, tmp_path):
    keras.utils.set_random_seed(0)
    model, make_input = make()
    model.export(str(tmp_path), verbose=False)
    session = tl.Session(tl.Model(tmp_path))
    for shape in ([2, 7], [1, 3]):
        x = make_input(shape)
        assert_same(session.run([x]), [np.asarray(model(x))])
