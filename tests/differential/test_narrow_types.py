"""Activations in float16, and in less than a byte."""

import numpy as np
import pytest
from harness import check, check_model, expect_error, expect_model_error, run_ours
from samples import F16, F32, random
from tflite_writer import Model, const, one_op, options, out

HALF_TOLERANCE = 2e-3  # LiteRT may round each partial sum to float16.


def test_float16_pooling():
    how = options("Pool2DOptions", stride_w=1, stride_h=2, filter_width=2, filter_height=3)
    check("AVERAGE_POOL_2D", [random(F16, [1, 6, 5, 4])], out(F16, shape=[1, 3, 5, 4]), how, tolerance=HALF_TOLERANCE)


def test_float16_product():
    inputs = [random(F16, [2, 3, 5]), random(F16, [2, 5, 4])]
    check("BATCH_MATMUL", inputs, out(F16, shape=[2, 3, 4]), options("BatchMatMulOptions"), tolerance=HALF_TOLERANCE)


def test_float16_dense():
    x, weights, bias = random(F16, [2, 5]), random(F16, [3, 5]), random(F16, [3])
    model = one_op("FULLY_CONNECTED", [x, const(weights), const(bias)], out(F16), options("FullyConnectedOptions"))
    [[y]] = run_ours(model.serialize(), [(None, [x])])
    np.testing.assert_allclose(y, x.astype(F32) @ weights.T + bias, rtol=1e-3)


def test_float16_table_gives_float32():
    table = random(F16, [4, 3])
    [[y]] = run_ours(one_op("EMBEDDING_LOOKUP", [[2, 0], table], out(F32)).serialize(), [(None, [table])])
    np.testing.assert_array_equal(y, table[[2, 0]].astype(F32), strict=True)


@pytest.mark.parametrize(("kind", "zero_point"), [("INT4", 0), ("INT4", -2), ("UINT4", 5)])
def test_quantize_to_four_bits(kind, zero_point):
    model = Model()
    stored = model.main.add("QUANTIZE", [random(F32, [3, 7], -2, 2)], out(kind, 0.1, zero_point, shape=[3, 7]))
    model.main.add("DEQUANTIZE", [stored], out(F32))
    check_model(model, variants=True)


def test_four_bits_elsewhere_are_refused():
    message = "4-bit tensors are supported only"
    expect_model_error(message, one_op("QUANTIZE", [random(F32, [4])], out("INT4", 0.1, shape=[4])))
    expect_error(message, "CAST", [random(F32, [4])], out("INT4", shape=[4]))
