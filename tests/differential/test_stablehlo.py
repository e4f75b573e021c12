import numpy as np
import pytest
from harness import check, check_model, expect_error, expect_model_error
from samples import F32, I32, I64, random
from tflite_writer import Model, options, out

COMBINERS = ["STABLEHLO_ADD", "STABLEHLO_MULTIPLY", "STABLEHLO_MAXIMUM", "STABLEHLO_MINIMUM"]


@pytest.mark.parametrize("op", COMBINERS)
@pytest.mark.parametrize("dtype", [F32, I32])
def test_arithmetic(op, dtype):
    check(op, [random(dtype, [3, 5]), random(dtype, [3, 5])], out(dtype, shape=[3, 5]))


def combiner(model, op, dtype=F32):
    graph = model.subgraph([out(dtype, shape=[]), out(dtype, shape=[])])
    if op:
        graph.add(op, graph.inputs, out(dtype, shape=[]))
    else:
        graph.outputs = graph.inputs[1:]
    return graph.index


# Windows of a [4, 5, 6] tensor: indices' shape, window axes, dropped axes, indexed axes, corner axis, sizes, stack.
WINDOWS = [
    ([3, 1], [1, 2], [0], [0], 1, [1, 5, 6], [3, 5, 6]),
    ([2, 3, 2], [2, 3], [0], [1, 0], 2, [1, 2, 3], [2, 3, 2, 3]),
    ([2, 7], [0, 2], [1], [2, 1], 0, [4, 1, 2], [4, 7, 2]),
    ([9, 3], [], [0, 1, 2], [0, 1, 2], 1, [1, 1, 1], [9]),
]


def gather_options(window, dropped, indexed, corner, sizes):
    return options(
        "StablehloGatherOptions",
        offset_dims=window,
        collapsed_slice_dims=dropped,
        start_index_map=indexed,
        index_vector_dim=corner,
        slice_sizes=sizes,
    )


@pytest.mark.parametrize("case", WINDOWS)
@pytest.mark.parametrize("index", [I32, I64])
def test_gather(case, index):
    inputs = [random(F32, [4, 5, 6]), random(index, case[0], -1, 6)]
    check("STABLEHLO_GATHER", inputs, out(F32, shape=case[-1]), gather_options(*case[1:-1]))


@pytest.mark.parametrize(
    ("message", "layout"),
    [
        ("does not fit", ([1, 2], [0], [0], 1, [1, 6, 6])),
        ("out of range", ([1, 3], [0], [0], 1, [1, 5, 6])),
        ("rising order", ([2, 1], [0], [0], 1, [1, 5, 6])),
        ("for 2 axes", ([1, 2], [0], [0, 1], 1, [1, 5, 6])),
        ("no axis 3", ([1, 2], [0], [0], 3, [1, 5, 6])),
    ],
)
def test_bad_gather(message, layout):
    inputs = [random(F32, [4, 5, 6]), random(I32, [3, 1])]
    expect_error(message, "STABLEHLO_GATHER", inputs, out(F32), gather_options(*layout))


def scatter_model(case, op, dtype=F32):
    indices, window, dropped, indexed, corner, _, stack = case
    model = Model()
    how = options(
        "StablehloScatterOptions",
        update_window_dims=window,
        inserted_window_dims=dropped,
        scatter_dims_to_operand_dims=indexed,
        index_vector_dim=corner,
        update_computation_subgraph_index=combiner(model, op, dtype),
    )
    inputs = [random(dtype, [4, 5, 6]), random(I32, indices, -1, 5), random(dtype, stack)]
    model.main.add("STABLEHLO_SCATTER", inputs, out(dtype, shape=[4, 5, 6]), how)
    return model


@pytest.mark.parametrize("case", WINDOWS)
@pytest.mark.parametrize("op", [None, *COMBINERS])
def test_scatter(case, op):
    check_model(scatter_model(case, op), variants=True)


def test_scatter_of_integers():
    check_model(scatter_model(WINDOWS[1], "STABLEHLO_ADD", I32))


def test_bad_scatter():
    expect_model_error("is not one sum", scatter_model(WINDOWS[0], "SUB"))
    expect_model_error("the updates have shape", scatter_model((*WINDOWS[0][:-1], [2, 5, 6]), None))


@pytest.mark.parametrize(
    ("before", "after", "between"), [([1, 0], [2, 3], [0, 0]), ([-1, 2], [1, -3], [0, 0]), ([-2, 1], [0, -1], [1, 2])]
)
def test_pad(before, after, between):
    how = options("StablehloPadOptions", edge_padding_low=before, edge_padding_high=after, interior_padding=between)
    check("STABLEHLO_PAD", [random(F32, [4, 5]), np.float32(7)], out(F32), how)


@pytest.mark.parametrize("op", COMBINERS)
@pytest.mark.parametrize(("spread", "padding"), [([1, 1], [0, 0, 0, 0]), ([2, 1], [1, 0, -1, 2])])
def test_reduce_window(op, spread, padding):
    model = Model()
    how = options(
        "StablehloReduceWindowOptions",
        window_dimensions=[2, 3],
        window_strides=[1, 2],
        base_dilations=spread,
        window_dilations=[2, 1],
        padding=padding,
        body_subgraph_index=combiner(model, op),
    )
    model.main.add("STABLEHLO_REDUCE_WINDOW", [random(F32, [6, 9]), np.float32(0.5)], out(F32), how)
    check_model(model)
