"""Convolutions and matrix products."""

import itertools
import struct

import harness
import numpy as np
import pytest
from harness import check, check_model, expect_error, quantized
from samples import F16, F32, I8, I16, I32, I64, U8, random, rng
from tflite_writer import NONE, RELU, RELU6, RELU_N1_TO_1, SAME, TANH, VALID, Model, const, fed, one_op, options, out

# The input's type, the weights' type, whether they have a scale for each channel, and the bias's type.
FORMATS = {
    "float32": (F32, "FLOAT32", False, F32),
    "dynamic": (F32, "INT8", False, F32),
    "dynamic per channel": (F32, "INT8", True, F32),
    "uint8": (U8, "UINT8", False, I32),
    "int8": (I8, "INT8", False, I32),
    "int8 per channel": (I8, "INT8", True, I32),
    "int8 x int4": (I8, "INT4", True, I32),
    "int16": (I16, "INT8", True, I64),
    "int16 with int32 bias": (I16, "INT8", True, I32),
}
DENSE_FORMATS = FORMATS | {
    "dynamic int4": (F32, "INT4", True, F32),
    "int8 x int2": (I8, "INT2", True, I32),
    "int16 per tensor": (I16, "INT8", False, I64),
    "int16 x int4": (I16, "INT4", True, I64),
    "int16 x int16": (I16, "INT16", False, I64),
}
ACTIVATIONS = [NONE, RELU, RELU_N1_TO_1, RELU6]


def operands(form, input_shape, weights_shape, axis=0, bias=True):
    """The input, weights, bias and output of a layer, scaled so that results spread over the output's range."""
    dtype, weights_type, per_channel, bias_type = DENSE_FORMATS[form]
    channels = weights_shape[axis]
    reach = 3 / np.sqrt(np.prod(weights_shape) / channels)
    if weights_type == "FLOAT32":
        weights = const(random(F32, weights_shape, -reach, reach))
    else:
        limit = {"INT2": 1, "INT4": 7, "INT16": 32767}.get(weights_type, 127)
        scales = random(F32, [channels if per_channel else 1], 0.5, 1) * F32(reach / limit)
        if weights_type == "UINT8":
            weights = const(random(U8, weights_shape), scales, 121)
        else:
            stored = random(I16 if weights_type == "INT16" else I8, weights_shape, -limit, limit)
            weights = const(stored, scales, axis=axis if per_channel else 0, type=weights_type)
    if dtype is F32:
        return random(F32, input_shape), weights, const(random(F32, [channels])) if bias else None, out(F32)
    scale, zero_in, zero_out = {U8: (1 / 128, 135, 117), I8: (1 / 128, -9, 6), I16: (1 / 32768, 0, 0)}[dtype]
    stored_bias = (random(F32, [channels]) / (scale * scales)).astype(bias_type)
    bias = const(stored_bias, scale * scales) if bias else None
    return quantized(dtype, input_shape, scale, zero_in), weights, bias, out(dtype, 3 * scale, zero_out)


def pick(low, high):
    return int(rng.integers(low, high, endpoint=True))


def window_options(table, case, axes="hw", dilated=True, **more):
    fields = {f"stride_{axis}": pick(1, 3) for axis in axes}
    if dilated and case >= 4:
        fields |= {f"dilation_{axis}_factor": pick(1, 3) for axis in axes}
    return options(table, padding=case % 2, fused_activation_function=ACTIVATIONS[case // 2 % 4], **fields, **more)


def bias_option(form):
    return {"quantized_bias_type": 2} if form == "int16 with int32 bias" else {}


@pytest.mark.parametrize("case", range(8))
@pytest.mark.parametrize("form", FORMATS)
def test_conv(form, case):
    depth = pick(1, 20)
    shapes = [pick(1, 2), pick(7, 12), pick(7, 12), depth], [pick(2, 70), pick(1, 3), pick(1, 3), depth]
    *inputs, result = operands(form, *shapes)
    check("CONV_2D", inputs, result, window_options("Conv2DOptions", case, **bias_option(form)))


@pytest.mark.parametrize("groups", [2, 6])
@pytest.mark.parametrize("form", ["float32", "dynamic per channel", "uint8", "int8 per channel", "int16"])
def test_grouped_conv(form, groups):
    *inputs, result = operands(form, [2, 7, 6, 6], [groups * 5, 3, 2, 6 // groups])
    check("CONV_2D", inputs, result, window_options("Conv2DOptions", 0))


@pytest.mark.parametrize(("size", "kernel"), [(1, 1), (1, 5), (2, 7), (9, 9)])
def test_conv_with_a_kernel_as_large_as_its_input(size, kernel):
    *inputs, result = operands("float32", [1, size, size, 3], [4, kernel, kernel, 3])
    check("CONV_2D", inputs, result, options("Conv2DOptions", padding=SAME, stride_w=2, stride_h=1))


@pytest.mark.parametrize("case", range(8))
@pytest.mark.parametrize("form", [form for form in FORMATS if form not in ("dynamic", "int16 with int32 bias")])
def test_depthwise_conv(form, case):
    depth, multiplier = pick(2, 70), 1 if case % 3 else pick(2, 3)
    shapes = [pick(1, 2), pick(9, 12), pick(9, 12), depth], [1, pick(1, 4), pick(1, 4), depth * multiplier]
    *inputs, result = operands(form, *shapes, axis=3)
    attributes = window_options("DepthwiseConv2DOptions", case, depth_multiplier=multiplier)
    check("DEPTHWISE_CONV_2D", inputs, result, attributes)


def forward_size(size, kernel, stride, padding, dilation=1):
    return -(-(size if padding == SAME else size - (kernel - 1) * dilation) // stride)


@pytest.mark.parametrize("case", range(8))
@pytest.mark.parametrize("form", [form for form in FORMATS if form != "int8 x int4"])
def test_transposed_conv(form, case):
    o = window_options("TransposeConvOptions", case, dilated=False, **bias_option(form))
    shape, kernel, depth = [pick(1, 2), pick(5, 11), pick(5, 11), pick(2, 20)], [pick(1, 4), pick(1, 4)], pick(1, 12)
    size = [forward_size(*each, o.padding) for each in zip(shape[1:3], kernel, (o.strideH, o.strideW), strict=True)]
    x, weights, bias, result = operands(form, [shape[0], *size, depth], [shape[3], *kernel, depth], bias=case % 3)
    check("TRANSPOSE_CONV", [shape, weights, x, *([bias] if bias else [])], result, o)


@pytest.mark.parametrize(("padding", "kernel", "size"), [(1, 2, [10, 12]), (1, 4, [10, 12]), (2, 3, [11, 12])])
def test_mediapipe_transposed_conv(padding, kernel, size):
    *inputs, _ = operands("float32", [1, 5, 4, 7], [3, kernel, max(kernel, 3), 7])
    check("Convolution2DTransposeBias", inputs, out(F32, shape=[1, *size, 3]), struct.pack("<3i", padding, 3, 2))


@pytest.mark.parametrize("case", range(8))
def test_conv_3d(case):
    weights = [pick(1, 3), pick(1, 3), pick(1, 3), 5, pick(1, 70)]
    *inputs, result = operands("float32", [2, 7, 8, 9, 5], weights, axis=4, bias=case % 3)
    check("CONV_3D", inputs, result, window_options("Conv3DOptions", case, "dhw"))


@pytest.mark.parametrize("case", range(8))
def test_transposed_conv_3d(case):
    o = window_options("Conv3DOptions", case, "dhw")
    shape, kernel = [2, 7, 8, 9, 4], [pick(1, 3) for _ in range(3)]
    strides, dilations = (o.strideD, o.strideH, o.strideW), (o.dilationDFactor, o.dilationHFactor, o.dilationWFactor)
    size = [forward_size(shape[i + 1], kernel[i], strides[i], o.padding, dilations[i]) for i in range(3)]
    x, weights, bias, result = operands("float32", [2, *size, 11], [*kernel, 4, 11], axis=3, bias=case % 3)
    check("CONV_3D_TRANSPOSE", [shape, weights, x, bias], result, o)


@pytest.mark.parametrize("case", range(4))
@pytest.mark.parametrize("form", DENSE_FORMATS)
def test_fully_connected(form, case):
    depth = pick(2, 40) * 4 if "int4" in form or "int2" in form else pick(2, 150)
    shape = [[1, depth], [5, depth], [2, 3, depth], [3, depth, 2]][case]
    *inputs, result = operands(form, shape, [pick(2, 140), depth], bias=case != 1)
    fields = {"keep_num_dims": case == 2, "asymmetric_quantize_inputs": case % 2, **bias_option(form)}
    attributes = options("FullyConnectedOptions", fused_activation_function=ACTIVATIONS[case], **fields)
    check("FULLY_CONNECTED", inputs, result, attributes)


def test_fully_connected_with_two_inputs_and_no_options():
    check("FULLY_CONNECTED", [random(F32, [6]), random(F32, [4, 6])], out(F32))


def test_fully_connected_with_signed_weights_called_uint8():
    x, weights, bias, result = operands("dynamic", [3, 32], [8, 32])
    check("FULLY_CONNECTED", [x, const(weights.data.view(U8), weights.scale), bias], result)


@pytest.mark.parametrize(("shuffled", "batch"), [(False, 3), (True, 1), (True, 4)])
def test_fully_connected_from_uint8_to_int16(shuffled, batch):
    weights = const(random(U8, [8, 48], 1, 255), 1 / 512, 128)
    inputs = [quantized(U8, [batch, 48], 1 / 128, 128), weights, const(random(I32, [8], -9000, 9000), 1 / 65536)]
    outputs = [out(I16, 1 / 4096), *([out(U8, shape=[batch, 48])] if shuffled else [])]
    model = one_op("FULLY_CONNECTED", inputs, outputs, options("FullyConnectedOptions", weights_format=int(shuffled)))
    model.main.outputs = outputs[:1]
    check_model(model, variants=True)


def test_fully_connected_with_blockwise_weights():
    scales = const(random(F16, [16, 4], 0.01, 0.05))
    weights = const(random(I8, [16, 128], -7, 7), type="INT4", block_scales=scales)
    check("FULLY_CONNECTED", [random(F32, [3, 128]), weights, const(random(F32, [16]))], out(F32))


@pytest.mark.parametrize(
    ("op", "shape", "attributes"),
    [
        ("FULLY_CONNECTED", [5, 9], None),
        ("CONV_2D", [5, 3, 3, 9], options("Conv2DOptions", stride_w=1, stride_h=1)),
    ],
)
@pytest.mark.parametrize("dequantized", [True, False])
def test_float16_weights(op, shape, attributes, dequantized):
    x, weights, bias = random(F32, [1, 4, 4, 9]), random(F16, shape), random(F16, [5])
    model = Model()
    parameters = [model.main.add("DEQUANTIZE", [const(each)], out(F32)) for each in (weights, bias)]
    model.main.add(op, [x, *parameters], out(F32), attributes)
    [[expected]] = check_model(model)
    if not dequantized:
        direct = one_op(op, [x, const(weights), const(bias)], out(F32), attributes)
        np.testing.assert_array_equal(harness.run_ours(direct.serialize(), [(None, [x])])[0][0], expected)


def index_vector(values, dtype):
    kind = {I32: "Int32Vector", np.uint16: "Uint16Vector", U8: "Uint8Vector"}[dtype]
    return 1 + [I32, np.uint16, U8].index(dtype), options(kind, values=np.array(values, dtype))


def sparse(dense, compressed, block=None, order=None, index_type=I32, **more):
    """A sparse constant. `compressed` says for each level whether it is, and `block` maps axes to block sizes."""
    block = block or {}
    split = dense.reshape(
        [n for axis, size in enumerate(dense.shape) for n in (-(-size // block.get(axis, 1)), block.get(axis, 1))]
    )
    outer, inner = [2 * axis for axis in range(dense.ndim)], [2 * axis + 1 for axis in block]
    tree = split.transpose(outer + inner + [a for a in range(split.ndim) if a not in outer + inner])
    order = order or list(range(len(compressed)))
    tree = tree.reshape(tree.shape[: len(order)]).transpose(order)
    nodes, levels = [tree], []
    for size, is_compressed in zip(tree.shape, compressed, strict=True):
        kept = [[i for i in range(size) if not is_compressed or np.any(node[i])] for node in nodes]
        nodes = [node[i] for node, indices in zip(nodes, kept, strict=True) for i in indices]
        level = options("DimensionMetadata", format=int(is_compressed), dense_size=0 if is_compressed else size)
        if is_compressed:
            level.arraySegmentsType, level.arraySegments = index_vector(np.cumsum([0, *map(len, kept)]), index_type)
            level.arrayIndicesType, level.arrayIndices = index_vector(list(itertools.chain(*kept)), index_type)
        levels.append(level)
    sparsity = options("SparsityParameters", traversal_order=order, block_map=list(block), dim_metadata=levels)
    return const(np.array(nodes, dense.dtype), shape=dense.shape, sparsity=sparsity, **more)


def mostly_zeros(dtype, shape):
    return random(dtype, shape) * (random(F32, shape) > 0.6)


@pytest.mark.parametrize("dtype", [F32, F16, I8])
@pytest.mark.parametrize(
    ("shape", "layout"),
    [
        ([17], {"compressed": [True], "index_type": U8}),
        ([6, 9], {"compressed": [False, True], "index_type": np.uint16}),
        ([6, 9], {"compressed": [True, True], "order": [1, 0]}),
        ([6, 9], {"compressed": [True, False]}),
        ([6, 8], {"compressed": [False, True, False, False], "block": {0: 2, 1: 4}}),
        ([4, 1, 2, 8], {"compressed": [False, False, False, True, False], "block": {3: 2}}),
    ],
)
def test_densify(dtype, shape, layout):
    dense = mostly_zeros(dtype, shape)
    [result] = check("DENSIFY", [sparse(dense, **layout)], out(dtype))
    np.testing.assert_array_equal(result, dense)


@pytest.mark.parametrize(("form", "block"), [("float32", 0), ("float32", 4), ("dynamic", 16), ("int8", 16)])
def test_fully_connected_with_sparse_weights(form, block):
    x, weights, bias, result = operands(form, [2, 64], [12, 64])
    dense = weights.data * np.repeat(random(F32, [12, 4]) > 0, 16, axis=1)
    layout = {"compressed": [False, True, False], "block": {1: block}} if block else {"compressed": [False, True]}
    check("FULLY_CONNECTED", [x, sparse(dense, **layout, scale=weights.scale), bias], result)


def test_damaged_sparse_tensors_are_refused():
    for message, field, position, value in [("index 9", "arrayIndices", 0, 9), ("segment", "arraySegments", 1, 99)]:
        tensor = sparse(np.eye(4, dtype=F32), [False, True])
        getattr(tensor.sparsity.dimMetadata[1], field).values[position] = value
        harness.expect_model_error(message, one_op("DENSIFY", [tensor], out(F32)))
    tensor = sparse(np.eye(4, dtype=F32), [False, True])
    tensor.data = tensor.data[:3]
    harness.expect_model_error("only 3 elements", one_op("DENSIFY", [tensor], out(F32)))
    tensor = sparse(np.eye(4, dtype=F32), [True, True])
    tensor.shape = [30000, 30000]
    harness.expect_model_error("may unpack to", one_op("DENSIFY", [tensor], out(F32)))


MATMUL_FORMATS = {
    "float32": lambda a, b: ([random(F32, a), random(F32, b)], out(F32)),
    "dynamic": lambda a, b: ([random(F32, a), const(random(I8, b, -127, 127), 0.01)], out(F32)),
    "int8": lambda a, b: ([quantized(I8, a, 0.02, 5), quantized(I8, b, 0.01, -7)], out(I8, 0.1, 3)),
    "int8 to int32": lambda a, b: ([quantized(I8, a, 0.02), quantized(I8, b, 0.01)], out(I32)),
    "plain int8 to int32": lambda a, b: ([random(I8, a), random(I8, b)], out(I32)),
    "int16": lambda a, b: ([quantized(I16, a, 1e-4), quantized(I16, b, 2e-4)], out(I16, 3e-3)),
    "int16 x int8": lambda a, b: ([quantized(I16, a, 1e-4), quantized(I8, b, 0.05)], out(I16, 3e-3)),
}


@pytest.mark.parametrize(("adj_x", "adj_y"), list(itertools.product([False, True], repeat=2)))
@pytest.mark.parametrize("batches", [([], []), ([3], [3]), ([2, 3], []), ([2, 1, 3], [4, 1])], ids=str)
@pytest.mark.parametrize("form", MATMUL_FORMATS)
def test_batch_matmul(form, batches, adj_x, adj_y):
    m, k, n = pick(1, 9), pick(2, 40), pick(1, 70)
    a, b = [*batches[0], *([k, m] if adj_x else [m, k])], [*batches[1], *([n, k] if adj_y else [k, n])]
    check("BATCH_MATMUL", *MATMUL_FORMATS[form](a, b), options("BatchMatMulOptions", adj_x=adj_x, adj_y=adj_y))


@pytest.mark.parametrize("adj_y", [False, True])
def test_batch_matmul_with_a_scale_for_each_column(adj_y):
    axis = 0 if adj_y else 1
    x, weights, _, result = operands("dynamic per channel", [2, 5, 24], [9, 24] if adj_y else [24, 9], axis)
    check("BATCH_MATMUL", [x, weights], result, options("BatchMatMulOptions", adj_y=adj_y))


UNIT = {"stride_w": 1, "stride_h": 1}


def test_empty_batches():
    *inputs, result = operands("float32", [0, 4, 4, 3], [2, 3, 3, 3])
    check("CONV_2D", inputs, result, options("Conv2DOptions", **UNIT))
    check("FULLY_CONNECTED", [random(F32, [0, 3]), const(random(F32, [2, 3]))], out(F32))
    check("BATCH_MATMUL", [random(F32, [0, 2, 3]), random(F32, [0, 3, 4])], out(F32))


def test_fused_tanh_means_tanh():
    """LiteRT's kernels leave it out without a word, so NumPy is the judge."""
    x, weights = random(F32, [3, 5]), random(F32, [4, 5])
    attributes = options("FullyConnectedOptions", fused_activation_function=TANH)
    model = one_op("FULLY_CONNECTED", [x, const(weights)], out(F32), attributes)
    [[result]] = harness.run_ours(model.serialize(), [(None, [x])])
    np.testing.assert_allclose(result, np.tanh(x @ weights.T), atol=1e-6)


def test_bad_convolutions():
    x, weights, bias, result = operands("float32", [1, 5, 5, 4], [6, 3, 3, 4])
    unit = options("Conv2DOptions", **UNIT)
    expect_error("stride is 0", "CONV_2D", [x, weights, bias], result, options("Conv2DOptions"))
    expect_error(
        "dilation is -1", "CONV_2D", [x, weights], result, options("Conv2DOptions", dilation_w_factor=-1, **UNIT)
    )
    expect_error("padding 7", "CONV_2D", [x, weights], result, options("Conv2DOptions", padding=7, **UNIT))
    expect_error("channels", "CONV_2D", [random(F32, [1, 5, 5, 3]), weights], result, unit)
    expect_error("channels", "CONV_2D", [random(F32, [1, 5, 5, 16]), weights], result, unit)
    expect_error("rank 4", "CONV_2D", [random(F32, [5, 5, 4]), weights], result, unit)
    expect_error("expected 6 elements", "CONV_2D", [x, weights, random(F32, [5])], result, unit)
    expect_error("bias is int32", "CONV_2D", [x, weights, random(I32, [6])], result, unit)
    expect_error("declared int8", "CONV_2D", [x, weights], out(I8, 0.1), unit)
    expect_error("no quantisation", "CONV_2D", [x, const(random(I8, [6, 3, 3, 4]))], result, unit)
    expect_error("along axis 3", "CONV_2D", [x, const(random(I8, [6, 3, 3, 4]), [0.1] * 4, axis=3)], result, unit)
    expect_error("int32 input", "CONV_2D", [random(I32, [1, 5, 5, 4]), weights], out(I32), unit)
    expect_error(
        "first dimension", "DEPTHWISE_CONV_2D", [x, weights], result, options("DepthwiseConv2DOptions", **UNIT)
    )
    transposed = options("TransposeConvOptions", padding=VALID, **UNIT)
    expect_error("fixes an output size of 9", "TRANSPOSE_CONV", [[1, 9, 7, 6], weights, x], result, transposed)
    expect_error("fixes the output's shape", "TRANSPOSE_CONV", [[2, 7, 7, 6], weights, x], result, transposed)
    expect_error("negative", "TRANSPOSE_CONV", [[1, -7, 7, 6], weights, x], result, transposed)
    expect_error("4 bytes", "Convolution2DTransposeBias", [x, weights, bias], result, bytes(4))


def test_bad_products():
    x = random(F32, [2, 5])
    expect_error("rows of 3", "FULLY_CONNECTED", [x, random(F32, [4, 3])], out(F32))
    keep = options("FullyConnectedOptions", keep_num_dims=True)
    expect_error("rows of 10", "FULLY_CONNECTED", [x, random(F32, [4, 10])], out(F32), keep)
    expect_error("no quantisation", "FULLY_CONNECTED", [fed(random(I8, [2, 5])), quantized(I8, [4, 5], 1)], out(I8, 1))
    expect_error("ratio", "FULLY_CONNECTED", [quantized(I8, [2, 5], 1e30), quantized(I8, [4, 5], 1)], out(I8, 1))
    expect_error("cannot be multiplied", "BATCH_MATMUL", [x, x], out(F32))
    expect_error("broadcast", "BATCH_MATMUL", [random(F32, [2, 3, 3]), random(F32, [3, 3, 3])], out(F32))


@pytest.mark.parametrize(("form", "other", "zero_point"), [("int8", U8, 134), ("uint8", I8, -11)])
def test_a_layer_followed_by_a_change_of_sign(form, other, zero_point):
    *inputs, result = operands(form, [1, 6, 6, 8], [16, 3, 3, 8])
    model = one_op("CONV_2D", inputs, result, options("Conv2DOptions", **UNIT))
    model.main.add("QUANTIZE", [result], out(other, result.scale, zero_point))
    check_model(model)
