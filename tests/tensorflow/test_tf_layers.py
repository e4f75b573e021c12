"""Convolutions, pooling, normalisation, losses, fused cells and CTC decoding."""

import numpy as np
import pytest
from tf_harness import (
    F16,
    F32,
    F64,
    I8,
    I32,
    I64,
    U8,
    U16,
    assert_same,
    check,
    check_graph,
    const,
    expect_error,
    fed,
    random,
    run_ours,
    tf,
    unlisted,
)

PADDINGS = ["SAME", "VALID"]


def weights(*shape, dtype=F32):
    return const(random(dtype, shape))


def check_channels_first(op, image, rank=4, **keywords):
    """TensorFlow's CPU kernels take few ops with their channels first, so the other form is the reference."""
    order = [0, rank - 1, *range(1, rank - 1)]
    theirs = check(op, **keywords)[0]
    for name in ("strides", "dilations", "ksize", "input_sizes"):
        if name in keywords:
            keywords[name] = [keywords[name][axis] for axis in order]
    if "explicit_paddings" in keywords:
        keywords["explicit_paddings"] = np.reshape(keywords["explicit_paddings"], (rank, 2))[order].ravel().tolist()
    keywords[image] = keywords[image].transpose(order).copy()
    ours = run_ours(op, **keywords, data_format="NCHW" if rank == 4 else "NCDHW")[0][0]
    assert_same([ours], [theirs.transpose(order)])


@pytest.mark.parametrize("padding", PADDINGS)
@pytest.mark.parametrize(
    ("channels", "shape", "stride", "dilation"),
    [
        (3, (3, 3, 3, 2), 2, 1),
        (24, (3, 3, 24, 70), 1, 1),
        (5, (2, 3, 5, 19), 1, 2),
        (6, (1, 3, 2, 9), 1, 1),
        (4, (3, 3, 1, 4), 1, 1),
    ],
)
def test_conv2d(padding, channels, shape, stride, dilation):
    window = {"strides": [1, stride, 1, 1], "dilations": [1, dilation, dilation, 1], "padding": padding}
    x = random(F32, [2, 13, 14, channels])
    check_channels_first("Conv2D", "input", input=x, filter=weights(*shape), **window)
    check("Conv2D", input=x, filter=random(F32, shape), **window)


@pytest.mark.parametrize("op", ["Conv2D", "DepthwiseConv2dNative"])
def test_explicit_padding(op):
    window = {"strides": [1, 2, 2, 1], "padding": "EXPLICIT", "explicit_paddings": [0, 0, 1, 2, 3, 0, 0, 0]}
    check_channels_first(op, "input", input=random(F32, [1, 6, 7, 3]), filter=weights(3, 2, 3, 2), **window)


@pytest.mark.parametrize("op", ["Conv2D", "DepthwiseConv2dNative"])
@pytest.mark.parametrize(("dtype", "tolerance"), [(F16, 3e-3), (F64, 1e-6), (tf.bfloat16.as_numpy_dtype, 2e-2)])
def test_other_floats(op, dtype, tolerance):
    x, w = random(F32, [1, 5, 5, 3]).astype(dtype), random(F32, [3, 3, 3, 1]).astype(dtype)

    def build(x):
        y = getattr(tf.raw_ops, op)(input=tf.cast(x, dtype), filter=tf.constant(w), strides=[1] * 4, padding="SAME")
        return tf.cast(y, F32)

    check_graph(build, x.astype(F32), tolerance=tolerance)


@pytest.mark.parametrize(("batch", "space"), [([2], [5, 6]), ([2, 3], [5, 6]), ([2], [4, 5, 6])])
def test_conv(batch, space):
    kernel = weights(*[2] * len(space), 3, 4)
    strides = [1, 2, *[1] * len(space)]
    check(
        "Conv",
        input=random(F32, [*batch, *space, 3]),
        filter=kernel,
        strides=strides,
        padding="SAME",
        batch_dims=len(batch),
    )


@pytest.mark.parametrize("padding", PADDINGS)
def test_conv3d(padding):
    x = random(F32, [2, 4, 5, 6, 3])
    check_channels_first(
        "Conv3D", "input", 5, input=x, filter=weights(2, 3, 2, 3, 4), strides=[1, 1, 2, 1, 1], padding=padding
    )


@pytest.mark.parametrize(("padding", "rows", "columns"), [("SAME", 4, 4), ("VALID", 3, 3)])
def test_transposed(padding, rows, columns):
    window = {"strides": [1, 2, 2, 1], "padding": padding}
    y, sizes = random(F32, [2, rows, columns, 6]), [2, 7, 8, 3]
    for op, kernel in [
        ("Conv2DBackpropInput", weights(3, 3, 3, 6)),
        ("DepthwiseConv2dNativeBackpropInput", weights(3, 3, 3, 2)),
    ]:
        check_channels_first(op, "out_backprop", input_sizes=sizes, filter=kernel, out_backprop=y, **window)
        check(op, input_sizes=np.array(sizes, I32), filter=fed(kernel.value), out_backprop=y, **window)
    operands = {"filter": weights(3, 3, 3, 6), "out_backprop": y, **window}
    expected = check("Conv2DBackpropInput", input_sizes=sizes[1:3], **operands)
    assert_same(run_ours("Conv2DBackpropInputV2", input=random(F32, sizes), **operands)[0], expected)


def test_transposed_dilated():
    """TensorFlow's own kernel refuses dilation, so the reference has zeros in its filter."""
    operands = {
        "input_sizes": [1, 7, 8, 3],
        "out_backprop": random(F32, [1, 7, 8, 4]),
        "strides": [1] * 4,
        "padding": "SAME",
    }
    spread = np.zeros([5, 4, 3, 4], F32)
    spread[::2, ::3] = kernel = random(F32, [3, 2, 3, 4])
    ours = run_ours("Conv2DBackpropInput", filter=const(kernel), dilations=[1, 2, 3, 1], **operands)[0]
    assert_same(ours, check("Conv2DBackpropInput", filter=const(spread), **operands))


def test_transposed_3d():
    operands = {"filter": weights(2, 3, 2, 3, 4), "out_backprop": random(F32, [1, 2, 3, 6, 4])}
    window = {"strides": [1, 2, 2, 1, 1], "padding": "SAME"}
    sizes = [1, 4, 5, 6, 3]
    check("Conv3DBackpropInputV2", input_sizes=sizes, **operands, **window)
    check("Conv3DBackpropInputV2", input_sizes=sizes, **operands | {"filter": operands["filter"].value}, **window)
    for padding, space in [("SAME", [4, 3, 6]), ("VALID", [3, 2, 4])]:
        y, strides = random(F32, [2, *space, 4]), [1, 2, 2, 1, 1]
        given = {"input_sizes": [2, 8, 5, 6, 3], "filter": weights(3, 2, 3, 3, 4), "out_backprop": y}
        check_channels_first("Conv3DBackpropInputV2", "out_backprop", 5, **given, strides=strides, padding=padding)
    check_graph(unlisted("Conv3DBackpropInput"), input=random(F32, sizes), **operands, **window)


@pytest.mark.parametrize("mode", ["REFLECT", "SYMMETRIC"])
def test_padded_conv(mode):
    operands = {
        "input": random(F32, [1, 5, 6, 2]),
        "paddings": [[0, 0], [1, 2], [2, 1], [0, 0]],
        "filter": weights(3, 3, 2, 4),
    }
    window = {"mode": mode, "strides": [1] * 4, "padding": "VALID"}
    check("FusedPadConv2D", **operands, **window)
    check("FusedResizeAndPadConv2D", size=[9, 8], resize_align_corners=mode == "REFLECT", **operands, **window)


@pytest.mark.parametrize(
    "fused", [["BiasAdd"], ["BiasAdd", "Relu6"], ["BiasAdd", "LeakyRelu"], ["FusedBatchNorm", "Elu"]]
)
def test_fused_conv(fused):
    arguments = [const(random(F32, [4], 0.5, 1)) for _ in range(1 if fused[0] == "BiasAdd" else 4)]
    operands = {"input": random(F32, [1, 5, 6, 2]), "filter": weights(3, 3, 2, 4), "args": arguments, "host_args": []}
    check_graph(
        unlisted("_FusedConv2D"), **operands, num_args=len(arguments), fused_ops=fused, strides=[1] * 4, padding="SAME"
    )


def test_fused_products():
    fused = {"args": [weights(4)], "fused_ops": ["BiasAdd", "Relu"]}
    check_graph(unlisted("_FusedMatMul"), a=random(F32, [3, 5]), b=weights(4, 5), transpose_b=True, **fused)
    operands = {
        "input": random(F32, [1, 5, 6, 2]),
        "filter": weights(3, 3, 2, 2),
        "strides": [1] * 4,
        "padding": "SAME",
    }
    expected = np.maximum(check("DepthwiseConv2dNative", **operands)[0] + fused["args"][0].value, 0)
    assert_same(run_ours(unlisted("_FusedDepthwiseConv2dNative"), **operands, **fused)[0], [expected])


@pytest.mark.parametrize("padding", PADDINGS)
@pytest.mark.parametrize("dtype", [F32, I32])
def test_patches(padding, dtype):
    window = {"strides": [1, 2, 1, 1], "rates": [1, 1, 2, 1], "padding": padding}
    check("ExtractImagePatches", images=random(dtype, [2, 7, 8, 3]), ksizes=[1, 2, 3, 1], **window)
    check("Dilation2D", input=random(dtype, [2, 7, 8, 3]), filter=random(dtype, [2, 3, 3]), **window)
    volume = random(dtype, [2, 4, 5, 6, 2])
    check("ExtractVolumePatches", input=volume, ksizes=[1, 2, 3, 2, 1], strides=[1, 1, 2, 3, 1], padding=padding)


@pytest.mark.parametrize("shape", [[2, 3], [2, 3, 3], [2, 3, 4, 3], [2, 3, 2, 4, 3], [0, 3]])
@pytest.mark.parametrize("data_format", ["NHWC", "NCHW"])
def test_bias_add(shape, data_format):
    check("BiasAdd", value=random(F32, shape), bias=weights(3), data_format=data_format)
    check("BiasAddV1", value=random(I32, shape), bias=random(I32, [3]))


@pytest.mark.parametrize("padding", PADDINGS)
def test_pooling(padding):
    window = {"ksize": [1, 3, 2, 1], "strides": [1, 2, 1, 1], "padding": padding}
    x = random(F32, [2, 7, 6, 3])
    check_channels_first("MaxPool", "input", input=x, **window)
    check_channels_first("AvgPool", "value", value=x, **window)
    check_channels_first("MaxPoolV2", "input", input=x, **window)
    check(
        "MaxPoolV2",
        input=x,
        ksize=np.array(window["ksize"], I32),
        strides=np.array(window["strides"], I32),
        padding=padding,
    )
    for dtype in (F16, F64, I8, U8, U16, I32, I64):
        check("MaxPool", input=random(dtype, x.shape), tolerance=0, **window)
    for whole_batch in (False, True):
        check("MaxPoolWithArgmax", input=np.round(x), include_batch_in_index=whole_batch, **window)
    window = {"ksize": [1, 3, 2, 3, 1], "strides": [1, 2, 1, 2, 1], "padding": padding}
    for op in ("MaxPool3D", "AvgPool3D"):
        check_channels_first(op, "input", 5, input=random(F32, [2, 5, 4, 6, 3]), **window)


def test_other_pooling_windows():
    x = random(F32, [2, 7, 6, 6])
    check("MaxPool", input=x, ksize=[1, 1, 1, 3], strides=[1, 1, 1, 3], padding="VALID")
    check(
        "MaxPool",
        input=x,
        ksize=[1, 3, 3, 1],
        strides=[1, 2, 2, 1],
        padding="EXPLICIT",
        explicit_paddings=[0, 0, 1, 2, 0, 1, 0, 0],
    )


@pytest.mark.parametrize("op", ["FusedBatchNorm", "FusedBatchNormV2", "FusedBatchNormV3"])
@pytest.mark.parametrize("data_format", ["NHWC", "NCHW"])
@pytest.mark.parametrize(("is_training", "factor"), [(False, 1), (True, 1), (True, 0.25)])
def test_batch_norm(op, data_format, is_training, factor):
    operands = {name: const(random(F32, [3], 0.5, 2)) for name in ("scale", "offset", "mean", "variance")}
    options = {"data_format": data_format, "is_training": is_training, "exponential_avg_factor": factor}
    defined = 5 if is_training else 3
    check_graph(
        lambda **keywords: getattr(tf.raw_ops, op)(**keywords)[:defined],
        x=random(F32, [2, 3, 4, 3]),
        **operands,
        **options,
    )


def test_batch_norm_of_volumes_and_halves():
    def build(x, scale, **options):
        return tf.raw_ops.FusedBatchNormV3(x=x, scale=scale, offset=scale, mean=[], variance=[], **options)[:3]

    check_graph(build, random(F32, [2, 3, 2, 4, 3]), random(F32, [3]), data_format="NCDHW")
    check_graph(build, random(F16, [2, 3, 4, 3]), random(F32, [3]), tolerance=2e-3)


@pytest.mark.parametrize("scaled", [False, True])
def test_global_normalization(scaled):
    t, (m, v, beta, gamma) = random(F32, [1, 2, 3, 4]), random(F32, [4, 4], 0.5, 2)
    options = {"variance_epsilon": 0.1, "scale_after_normalization": scaled}
    check_graph(unlisted("BatchNormWithGlobalNormalization"), t=t, m=m, v=v, beta=beta, gamma=gamma, **options)


def test_rows():
    check("LRN", input=random(F32, [1, 3, 3, 14]))
    check("LRN", input=random(F32, [1, 3, 3, 14]), depth_radius=2, bias=2, alpha=0.1, beta=0.75)
    for dtype in (F32, F64):
        check("Softmax", logits=random(dtype, [2, 3, 7], -9, 9))
        check("LogSoftmax", logits=random(dtype, [7], -9, 9))
        check("L2Loss", t=random(dtype, [2, 3]))
        check("SoftmaxCrossEntropyWithLogits", features=random(dtype, [4, 5]), labels=random(dtype, [4, 5], 0, 1))
        check("SparseSoftmaxCrossEntropyWithLogits", features=random(dtype, [4, 5]), labels=random(I32, [4], 0, 4))


@pytest.mark.parametrize("options", [{}, {"use_peephole": True, "cell_clip": 0.5}])
def test_lstm(options):
    cell = {"w": weights(3 + 5, 20), "wci": weights(5), "wcf": weights(5), "wco": weights(5), "b": weights(20)}
    cell |= {"cs_prev": random(F32, [2, 5]), "h_prev": random(F32, [2, 5]), **options}
    check("LSTMBlockCell", x=random(F32, [2, 3]), forget_bias=0.5, **cell)
    for op in (tf.raw_ops.BlockLSTM, tf.raw_ops.BlockLSTMV2):
        check_graph(op, seq_len_max=4, x=random(F32, [4, 2, 3]), **cell)
        # Past the end, TensorFlow sets only the two states.
        check_graph(
            lambda op=op, **keywords: op(**keywords)[1::5], seq_len_max=I64(2), x=random(F32, [4, 2, 3]), **cell
        )


def test_gru():
    cell = {"w_ru": weights(8, 10), "w_c": weights(8, 5), "b_ru": weights(10), "b_c": weights(5)}
    check("GRUBlockCell", x=random(F32, [2, 3]), h_prev=random(F32, [2, 5]), **cell)


@pytest.mark.parametrize("merge", [False, True])
def test_ctc(merge):
    operands = {
        "inputs": random(F32, [30, 8, 5], -3, 3),
        "sequence_length": random(I32, [8], 3, 30),
        "merge_repeated": merge,
    }
    check("CTCGreedyDecoder", **operands)
    check("CTCGreedyDecoder", blank_index=1, **operands)
    for width, paths in [(1, 1), (4, 3), (40, 2)]:
        check("CTCBeamSearchDecoder", beam_width=width, top_paths=paths, **operands)
    operands["sequence_length"] = np.zeros(8, I32)
    check("CTCBeamSearchDecoder", beam_width=3, top_paths=1, **operands)


def test_errors():
    x, window = random(F32, [1, 4, 4, 3]), {"strides": [1] * 4, "padding": "SAME"}
    expect_error("do not fit weights", "Conv2D", input=x, filter=weights(1, 1, 2, 2), **window)
    expect_error(
        "expected a floating-point type", "Conv2D", input=x.astype(I32), filter=random(I32, [1, 1, 3, 2]), **window
    )
    expect_error("is not 1 for the batch", "MaxPool", input=x, ksize=[2, 1, 1, 1], **window)
    expect_error("has length 5", "CTCGreedyDecoder", inputs=random(F32, [4, 1, 3]), sequence_length=np.array([5], I32))
