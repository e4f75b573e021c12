"""Holds Tensorling to LiteRT on generated models.

    check("ADD", [random(F32, [2, 3]), random(F32, [3])], out(F32), options("AddOptions"))
    check("PAD", [quantized(I8, [4, 5], 0.1, -3), [[1, 0], [2, 2]]], out(I8, 0.1, -3))
    expect_error("cannot be broadcast", "ADD", [random(F32, [2]), random(F32, [3])], out(F32))

Among the inputs, an array is fed, a Python number or list is a constant, and None is left out; fed(), const(), frames()
and variable() of tflite_writer say more. Outputs need no shape. All results of a case must agree with those of one of
LiteRT's three kernel sets: floats to 1e-5 in relative L2 (2e-2 with quantised weights), quantised values to one step,
and the rest exactly. A case that no kernel set runs fails.
"""

import copy

import litert
import pytest
import tensorling_ctypes as tl
from samples import difference, random
from tflite_writer import fed, one_op

FLOAT_TOLERANCE = 1e-5
DYNAMIC_RANGE_TOLERANCE = 2e-2

covered_ops = set()  # Those in the cases that have passed.


def quantized(dtype, shape, scale, zero_point=0):
    """A fed tensor of random stored values."""
    return fed(random(dtype, shape), scale, zero_point)


def _is_dynamic_range(model):
    return any(
        any(x and x.type == "FLOAT32" for x in op.inputs)
        and any(x and (x.block_scales or x.scale is not None) and x.type != "FLOAT32" for x in op.inputs)
        for graph in model.graphs
        for op in graph.operators
    )


def _calls(model, runs):
    inputs = model.main.input_tensors()
    count = runs or max((len(x.frames) for x in inputs), default=1)
    return [(None, [x.frames[i % len(x.frames)] for x in inputs]) for i in range(count)]


def _output_tensors(model, key):
    if key is None:
        return model.main.output_tensors()
    outputs = next(signature for signature in model.signatures if signature.key == key).outputs
    return [outputs[name] for name in sorted(outputs)]


def run_ours(data, calls):
    """The outputs of each call. Those of a signature are sorted by name."""
    model = tl.Model(data)
    session = tl.Session(model, threads=2)
    results = []
    for signature, inputs in calls:
        session.select(signature)
        outputs = session.run(inputs)
        if signature is not None:
            outputs = [session.output(name) for name in sorted(port.name for port in model.outputs(signature))]
        results.append(outputs)
    return results


def run_upstream(model, calls):
    """The results of each kernel set that runs the model. Tensors that had no shape get the one that LiteRT found."""
    results, refusals = {}, []
    data = model.serialize()
    for kernel_set in litert.KERNEL_SETS:
        try:
            results[kernel_set], shapes = litert.run(data, kernel_set, calls)
        except litert.Refused as refusal:
            refusals.append(f"{kernel_set}: {refusal}")
            continue
        if shapeless := [(i, x) for i, x in enumerate(model.main.tensors()) if x.shape is None and i in shapes]:
            for index, tensor in shapeless:
                tensor.shape = shapes[index]
            data = model.serialize()
    if not results:
        pytest.fail("LiteRT does not run this case:\n" + "\n".join(refusals))
    return results


def _variants(model):
    """The model with its constants fed, and with its inputs constant: these take other paths through the planner."""
    for feed in (True, False):
        variant = copy.deepcopy(model)
        changed = False
        for x in variant.main.tensors():
            plain = x.data is not None and not x.sparsity and x.type not in ("INT4", "UINT4", "INT2")
            if feed and plain and not any(y.block_scales is x for y in variant.main.tensors()):
                x.frames, x.data, changed = [x.data], None, True
            elif not feed and len(x.frames) == 1:
                x.frames, x.data, x.signature, changed = (), x.frames[0], None, True
        if changed:
            yield "with constants fed" if feed else "with inputs constant", variant


def check_model(model, calls=None, *, runs=None, tolerance=None, steps=1, compare=None, variants=False):
    """Returns our outputs for each call.

    calls: pairs of a signature's key and its inputs by name. By default the main graph runs on its inputs' frames.
    steps: how far quantised results may lie from LiteRT's.
    compare: replaces the comparison. It gets our outputs and those of one kernel set for one call, and asserts.
    """
    model = copy.deepcopy(model)
    calls = calls or _calls(model, runs)
    upstream = run_upstream(model, calls)
    if tolerance is None:
        tolerance = DYNAMIC_RANGE_TOLERANCE if _is_dynamic_range(model) else FLOAT_TOLERANCE

    def firstdifference(ours, theirs):
        for call, ((key, _), mine, expected) in enumerate(zip(calls, ours, theirs, strict=True)):
            if compare:
                try:
                    compare(mine, expected)
                except AssertionError as error:
                    return f"call {call}: {error}"
                continue
            for i, (tensor, a, b) in enumerate(zip(_output_tensors(model, key), mine, expected, strict=True)):
                if found := difference(a, b, tolerance, 0 if tensor.scale is None else steps):
                    return f"call {call}, output {i}: {found}"
        return None

    def judge(title, ours):
        differences = {name: firstdifference(ours, theirs) for name, theirs in upstream.items()}
        if all(differences.values()):
            pytest.fail("\n".join([f"The model differs {title}:", *(f"{k}: {v}" for k, v in differences.items())]))

    results = run_ours(model.serialize(), calls)
    judge("as it is written", results)
    for title, variant in _variants(model) if variants else ():
        try:
            judge(title, run_ours(variant.serialize(), _calls(variant, len(calls))))
        except tl.Error as error:
            # An op may need some operands to be constant, if it says so.
            if error.code != tl.UNSUPPORTED or "constant" not in str(error):
                pytest.fail(f"The model is refused {title}: {error}")
    covered_ops.update(op.name for graph in model.graphs for op in graph.operators)
    return results


def check(op, inputs, outputs, options=None, *, intermediates=(), variants=True, **how):
    """check_model on one op, also with all operands fed and all constant. Returns our outputs of the last run."""
    return check_model(one_op(op, inputs, outputs, options, intermediates=intermediates), variants=variants, **how)[-1]


def expect_model_error(message, model, calls=None):
    """Loading or running the model (or bytes) must fail with a message that contains `message`."""
    written = isinstance(model, bytes)
    with pytest.raises(tl.Error) as caught:
        run_ours(model if written else model.serialize(), calls or ([] if written else _calls(model, None)))
    assert message in str(caught.value)
    assert caught.value.code != tl.INTERNAL
    return caught.value


def expect_error(message, op, inputs, outputs, options=None, **more):
    """As expect_model_error, on one op. The message must name the op too."""
    assert op in str(expect_model_error(message, one_op(op, inputs, outputs, options, **more)))
