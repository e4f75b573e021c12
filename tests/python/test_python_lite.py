"""Each script runs on LiteRT's module and on ours, and must see the same, down to the types."""

import inspect
import warnings

import numpy as np
import pytest
import python_models as models
from ai_edge_litert import interpreter as litert
from python_models import DEMO, F32, pictures
from tensorling import lite

MODELS = {
    "demo": (DEMO / "fashion.tflite").read_bytes(),
    "signatures": models.two_signatures(),
    "quantised": models.quantised(),
    "sparse": models.sparse(),
    "loop": models.countdown(),
    "state": models.accumulator(),
    "string": models.unary("RESHAPE", "STRING", [1], more=[models.const(np.zeros(0, np.int32))]),
    "strings": models.flatten("STRING", [1, 2]),
}


def assert_same(ours, theirs, at="result"):
    assert type(ours) is type(theirs), at
    if isinstance(theirs, dict):
        assert list(ours) == list(theirs), at
        for key in theirs:
            assert_same(ours[key], theirs[key], f"{at}[{key!r}]")
    elif isinstance(theirs, list | tuple):
        for i, pair in enumerate(zip(ours, theirs, strict=True)):
            assert_same(*pair, f"{at}[{i}]")
    elif isinstance(theirs, np.ndarray) and theirs.dtype.kind == "f":
        np.testing.assert_allclose(ours, theirs, atol=1e-5, rtol=1e-5, strict=True, err_msg=at)
    elif isinstance(theirs, np.ndarray):
        np.testing.assert_array_equal(ours, theirs, strict=True, err_msg=at)
    else:
        assert ours == theirs, at


def compare(script):
    """`script` takes the module, and yields what it sees."""
    theirs = list(script(litert))
    assert theirs
    assert_same(list(script(lite)), theirs)


def failure(function, *arguments, **keywords):
    with pytest.raises((ValueError, RuntimeError)) as caught:
        function(*arguments, **keywords)
    return isinstance(caught.value, ValueError), isinstance(caught.value, RuntimeError)


def sample(details):
    if details["dtype"] is np.bytes_:
        return np.resize([b"one", b"three"], details["shape"])
    return (np.arange(np.prod(details["shape"])).reshape(details["shape"]) % 5 + 1).astype(details["dtype"])


def ready(module, name, **options):
    interpreter = module.Interpreter(model_content=MODELS[name], **options)
    interpreter.allocate_tensors()
    return interpreter, interpreter.get_input_details()[0]["index"], interpreter.get_output_details()[0]["index"]


@pytest.mark.parametrize("name", MODELS)
def test_details_and_results(name):
    def script(module):
        interpreter = module.Interpreter(model_content=MODELS[name], num_threads=2)
        yield [interpreter.get_tensor_details(graph) for graph in range(interpreter.num_subgraphs())]
        yield interpreter.get_signature_list(), interpreter._get_full_signature_list(), interpreter._get_ops_details()
        yield interpreter.allocate_tensors(), interpreter.get_input_details()
        for details in interpreter.get_input_details():
            yield interpreter.set_tensor(details["index"], sample(details)), interpreter.get_tensor(details["index"])
        yield interpreter.invoke(), interpreter.get_output_details()
        yield [interpreter.get_tensor(details["index"]) for details in interpreter.get_output_details()]

    compare(script)


def test_resizing():
    def script(module):
        interpreter, x, y = ready(module, "demo")
        yield failure(interpreter.resize_tensor_input, x, [1, 30, 28, 1], strict=True)
        for count in (4, 2):
            yield interpreter.resize_tensor_input(np.int32(x), (count, 28, 28, 1), strict=True)
            yield failure(interpreter.invoke)
            interpreter.allocate_tensors()
            interpreter.set_tensor(x, pictures(count)[:, ::-1])
            interpreter.invoke()
            yield interpreter.get_input_details(), interpreter.get_output_details(), interpreter.get_tensor(y)

    compare(script)


def test_views():
    def script(module):
        interpreter, x, y = ready(module, "demo")
        given, result = interpreter.tensor(x), interpreter.tensor(y)
        given()[...] = pictures(1)
        interpreter.invoke()
        held = result()[0, 2:]
        yield failure(interpreter.invoke), failure(interpreter.allocate_tensors)
        yield failure(interpreter.resize_tensor_input, x, [2, 28, 28, 1])
        del held
        interpreter.invoke()
        held = result()
        del interpreter, given, result
        yield held.copy()

    compare(script)


def test_signature_runners():
    def script(module):
        interpreter = module.Interpreter(model_content=MODELS["signatures"])
        pair, cast = map(interpreter.get_signature_runner, ["pair", "cast"])
        for rows in (2, 5):
            x = np.arange(rows * 3, dtype=F32).reshape(rows, 3)
            yield pair(a=x, b=x[::-1]), cast(x=x.ravel())
            yield [(runner.get_input_details(), runner.get_output_details()) for runner in (pair, cast)]
        yield failure(pair, a=x), failure(pair, a=x, c=x), failure(pair, a=x, b=x.astype(float))
        yield failure(interpreter.get_signature_runner), failure(interpreter.get_signature_runner, "absent")
        yield module.Interpreter(model_content=MODELS["strings"]).get_signature_runner()(x=np.array([["é", "b"]] * 2))

    compare(script)


def test_variables():
    def script(module):
        interpreter, x, y = ready(module, "state")
        for step in range(4):
            if step == 2:
                yield interpreter.reset_all_variables()
            interpreter.set_tensor(x, F32([[1, 2]]))
            interpreter.invoke()
            yield interpreter.get_tensor(y), interpreter.get_tensor(4), interpreter.get_tensor(1)

    compare(script)


def test_preserving_all_tensors():
    def script(module):
        with warnings.catch_warnings(action="ignore"):
            interpreter, x, _ = ready(module, "demo", experimental_preserve_all_tensors=True)
        interpreter.set_tensor(x, pictures(1))
        interpreter.invoke()
        yield interpreter.get_output_details()
        operators = [op for op in interpreter._get_ops_details() if op["op_name"] != "DELEGATE"]
        yield [interpreter.get_tensor(index) for op in operators for index in op["outputs"]]

    compare(script)


def test_mistakes(tmp_path):
    def script(module):
        path = DEMO / "fashion.tflite"
        for arguments in [
            {},
            {"model_path": path, "model_content": MODELS["demo"]},
            {"model_path": tmp_path / "absent"},
            {"model_content": b"not a model at all"},
            {"model_path": path, "num_threads": 0},
            {"model_path": path, "num_threads": 1.5},
            {"model_path": path, "experimental_op_resolver_type": 7},
        ]:
            yield failure(module.Interpreter, **arguments)
        interpreter = module.Interpreter(path)
        x = interpreter.get_input_details()[0]["index"]
        yield failure(interpreter.set_tensor, x, pictures(1)), failure(interpreter.invoke)
        yield failure(interpreter.get_tensor, x), failure(interpreter.get_tensor_details, 1)
        interpreter.allocate_tensors()
        for value in (pictures(2), pictures(1)[0], pictures(1).astype(float), pictures(1).tolist()):
            yield failure(interpreter.set_tensor, x, value)
        yield failure(interpreter.get_tensor, 999), failure(interpreter.get_tensor, -1)
        yield failure(interpreter.get_tensor, x, 3), failure(interpreter.tensor(999))
        yield failure(module.Interpreter(model_content=models.unary("NoSuchOp", F32, [1])).allocate_tensors)

    compare(script)


def test_what_is_refused():
    with pytest.raises(ValueError, match=r"Failed to load delegate from libedgetpu\.so\.1"):
        lite.load_delegate("libedgetpu.so.1")
    with pytest.raises(ValueError, match="no delegates"):
        lite.Interpreter(model_content=MODELS["demo"], experimental_delegates=[object()])
    with pytest.raises(ValueError, match="registerer"):
        lite.InterpreterWithCustomOps(["Register"], model_content=MODELS["demo"])
    interpreter, _, _ = ready(lite, "sparse")
    with pytest.raises(ValueError, match="experimental_preserve_all_tensors"):
        interpreter.get_tensor(2)
    interpreter, _, _ = ready(lite, "quantised")
    with pytest.raises(ValueError, match="is a constant"):
        interpreter.set_tensor(1, interpreter.get_tensor(1))
    assert not interpreter.tensor(1)().flags.writeable


@pytest.mark.parametrize("name", ["Interpreter", "SignatureRunner"])
def test_every_public_method_has_the_same_parameters(name):
    def script(module):
        kind = getattr(module, name)
        for method in ["__init__", *(each for each in vars(getattr(litert, name)) if not each.startswith("_"))]:
            if callable(function := getattr(kind, method)):
                yield method, [(p.name, str(p.default)) for p in inspect.signature(function).parameters.values()]

    compare(script)
