"""The library `tensorflow`, on files and messages that TensorFlow writes."""

import ctypes as c
import os
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
from google.protobuf import text_format
from tensorflow.core.framework import op_def_pb2
from tensorflow.core.protobuf import saved_model_pb2
from tf_harness import F32, random, tf

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("TENSORLING_BUILD", ROOT / "build"))
v1 = tf.compat.v1


class Output(c.Structure):
    _fields_ = (("operation", c.c_void_p), ("index", c.c_int))


class Buffer(c.Structure):
    _fields_ = (("data", c.c_void_p), ("length", c.c_size_t), ("deallocator", c.c_void_p))


def c_type(declaration):
    if "*" in declaration or "TF_PayloadVisitor" in declaration:
        return c.c_void_p
    names = {"TF_Output": Output, "TF_Input": Output, "size_t": c.c_size_t, "int64_t": c.c_int64, "float": c.c_float}
    return names.get(declaration.split()[0], c.c_int)


class Api:
    """The functions as their headers declare them. A status at the end is supplied, and failure raises."""

    def __init__(self):
        self.library = c.CDLL(str(BUILD / "lib/libtensorflow.so"))
        headers = "".join(file.read_text() for file in (ROOT / "include/tensorflow/c").rglob("*.h"))
        self.declared = {}
        for result, name, text in re.findall(r"^TF_CAPI_EXPORT ([^(]*?)(\w+)\(([^;]*)\);", headers, re.MULTILINE):
            parameters = [] if text == "void" else re.sub(r"\([^*][^)]*\)", "", text).split(",")
            function = getattr(self.library, name)
            function.restype = c.c_char_p if result == "const char* " else c_type(result)
            function.argtypes = list(map(c_type, parameters))
            self.declared[name] = (result, parameters)
        self.status = self.library.TF_NewStatus()

    def __getattr__(self, name):
        def call(*arguments):
            function = getattr(self.library, name)
            reports = len(arguments) < len(function.argtypes)
            result = function(*arguments, *[self.status] * reports)
            if reports and self.library.TF_GetCode(self.status):
                raise RuntimeError(self.library.TF_Message(self.status).decode())
            return result

        return call

    def filled(self, name, *arguments):
        buffer = self.TF_NewBuffer()
        getattr(self, name)(*arguments, buffer)
        return self.take_bytes(buffer)

    def take_bytes(self, buffer):
        fields = Buffer.from_address(buffer)
        data = c.string_at(fields.data, fields.length)
        self.TF_DeleteBuffer(buffer)
        return data

    def take_array(self, tensor):
        shape = [self.TF_Dim(tensor, axis) for axis in range(self.TF_NumDims(tensor))]
        data = c.string_at(self.TF_TensorData(tensor), self.TF_TensorByteSize(tensor))
        array = np.frombuffer(data, tf.as_dtype(self.TF_TensorType(tensor)).as_numpy_dtype).reshape(shape)
        self.TF_DeleteTensor(tensor)
        return array

    def tensor(self, array):
        shape = (c.c_int64 * array.ndim)(*array.shape)
        tensor = self.TF_AllocateTensor(tf.as_dtype(array.dtype).as_datatype_enum, shape, array.ndim, array.nbytes)
        c.memmove(self.TF_TensorData(tensor), array.tobytes(), array.nbytes)
        return tensor

    def graph(self, definition):
        graph, data = self.TF_NewGraph(), definition.SerializeToString()
        buffer = self.TF_NewBufferFromString(data, len(data))
        self.TF_GraphImportGraphDef(graph, buffer, self.TF_NewImportGraphDefOptions())
        return graph


@pytest.fixture(scope="module")
def api():
    return Api()


class Counter(tf.Module):
    def __init__(self):
        self.total = tf.Variable([1.0, 2.0])

    @tf.function(input_signature=[tf.TensorSpec([2])])
    def add(self, x):
        return {"total": self.total.assign_add(x)}


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder, counter = tmp_path_factory.mktemp("saved"), Counter()
    tf.saved_model.save(counter, folder, counter.add)
    return folder


def test_null_arguments_are_errors(api):
    allowed = "TF_Delete", "TF_SetStatus", "TF_GetAllRegistered", "TF_GetCode", "TF_Message", "TF_ForEach", "TF_SetPay"
    for name, (_, parameters) in api.declared.items():
        if name in ("TF_NewWhile", "TF_GetBuffer", "TF_GetOpList", "TF_OperationInput", "TF_OperationGetAttrMetadata"):
            continue  # They return structs.
        function = getattr(api.library, name)
        function(*(kind() for kind in function.argtypes))
        if any("TF_Status*" in parameter for parameter in parameters) and not name.startswith(allowed):
            api.library.TF_SetStatus(api.status, 0, None)
            kinds = zip(function.argtypes, parameters, strict=True)
            function(*(api.status if "TF_Status*" in parameter else kind() for kind, parameter in kinds))
            assert api.library.TF_GetCode(api.status) != 0, name


def test_a_saved_model_keeps_its_state(api, saved):
    graph, buffer, options = api.TF_NewGraph(), api.TF_NewBuffer(), api.TF_NewSessionOptions()
    with pytest.raises(RuntimeError, match="serve"):
        api.TF_LoadSessionFromSavedModel(options, None, bytes(saved), (c.c_char_p * 1)(b"train"), 1, graph, None)
    arguments = options, None, bytes(saved), (c.c_char_p * 1)(b"serve"), 1, graph
    session = api.TF_LoadSessionFromSavedModel(*arguments, buffer)
    with pytest.raises(RuntimeError, match="must be empty"):
        api.TF_LoadSessionFromSavedModel(*arguments, None)
    api.TF_DeleteGraph(graph)
    signature = v1.MetaGraphDef.FromString(api.take_bytes(buffer)).signature_def["serving_default"]
    feed, fetch = (c.c_char_p(info.name.encode()) for info in (signature.inputs["x"], signature.outputs["total"]))
    value, result = c.c_void_p(api.tensor(np.array([10, 20], F32))), c.c_void_p()
    for expected in ([11, 22], [21, 42]):
        api.Tensorling_SessionRun(
            session, None, c.byref(feed), c.byref(value), 1, c.byref(fetch), c.byref(result), 1, None, 0
        )
        assert api.take_array(result).tolist() == expected
    api.TF_DeleteSession(session)


def test_a_checkpoint_reads_as_in_tensorflow(api, saved):
    prefix = saved / "variables/variables"
    theirs, ours = tf.train.load_checkpoint(str(prefix)), api.TF_NewCheckpointReader(bytes(prefix))
    names = [api.TF_CheckpointReaderGetVariable(ours, i) for i in range(api.TF_CheckpointReaderSize(ours))]
    types = {name.decode(): api.TF_CheckpointReaderGetVariableDataType(ours, name) for name in names}
    assert types == theirs.get_variable_to_dtype_map()
    assert api.take_array(api.TF_CheckpointReaderGetTensor(ours, names[-1])).tolist() == [1, 2]
    with pytest.raises(RuntimeError, match="total"):
        api.TF_CheckpointReaderGetTensor(ours, b"totl")


def test_text_and_binary_agree_with_protobuf(api, saved):
    model = saved_model_pb2.SavedModel.FromString((saved / "saved_model.pb").read_bytes())
    attr = model.meta_graphs[0].graph_def.node.add(name="odd").attr["values"]
    attr.list.f.extend([1e-45, -0.1, 3.4e38, np.inf])
    attr.list.i.extend([-(2**63), 2**63 - 1])
    attr.list.type.extend([101, 23])
    attr.list.s.append(bytes(range(256)))
    attr.list.tensor.add(uint64_val=[2**64 - 1], int_val=[-1], double_val=[1 / 3], bool_val=[True, False])
    text = text_format.MessageToBytes(model)
    binary = api.filled("Tensorling_BinaryFromText", b"SavedModel", text, len(text))
    model.meta_graphs[0].ClearField("object_graph_def")
    assert saved_model_pb2.SavedModel.FromString(binary) == model
    text = api.filled("Tensorling_TextFromBinary", b"SavedModel", binary, len(binary))
    assert text_format.Parse(text, saved_model_pb2.SavedModel()) == model


def test_a_graph_comes_back_as_it_went_in(api, saved):
    given = saved_model_pb2.SavedModel.FromString((saved / "saved_model.pb").read_bytes()).meta_graphs[0].graph_def
    back = v1.GraphDef.FromString(api.filled("TF_GraphToGraphDef", api.graph(given)))
    assert back.node == given.node
    assert list(back.library.function) == sorted(given.library.function, key=lambda f: f.signature.name)


@pytest.mark.parametrize("shape", [[1, 32, 32, 3], [None, 32, 32, 3], [None, None, None, 3]])
def test_shapes_and_types_are_those_that_tensorflow_infers(api, shape):
    with tf.Graph().as_default() as theirs:
        x = v1.placeholder(F32, shape)
        weights = v1.Variable(random(F32, [3, 3, 3, 4]), use_resource=False)
        x = tf.nn.max_pool2d(tf.nn.relu(tf.nn.conv2d(x, weights, 2, "VALID")), 2, 2, "SAME")
        x = tf.reshape(tf.reduce_mean(tf.concat([x, x], 3), [1, 2]), [tf.shape(x)[0], 2, 4])
        tf.math.top_k(tf.unstack(x, axis=1)[1], 3)
    ours = api.graph(theirs.as_graph_def())
    for tensor in (tensor for operation in theirs.get_operations() for tensor in operation.outputs):
        output = Output(api.TF_GraphOperationByName(ours, tensor.op.name.encode()), tensor.value_index)
        assert api.TF_OperationOutputType(output) == tensor.dtype.base_dtype.as_datatype_enum
        if tensor.op.type == "Assign":
            continue
        assert api.TF_GraphGetTensorNumDims(ours, output) == tensor.shape.rank, tensor.name
        dims = (c.c_int64 * tensor.shape.rank)()
        api.TF_GraphGetTensorShape(ours, output, dims, len(dims))
        assert [None if size < 0 else size for size in dims] == tensor.shape.as_list(), tensor.name


def test_an_eager_call_of_a_function(api):
    function = tf.function(lambda x: x * 2 + 1).get_concrete_function(tf.TensorSpec([None])).function_def
    context, data = api.TFE_NewContext(api.TFE_NewContextOptions()), function.SerializeToString()
    api.TFE_ContextAddFunctionDef(context, data, len(data))
    op, result, count = api.TFE_NewOp(context, function.signature.name.encode()), c.c_void_p(), c.c_int(1)
    api.TFE_OpAddInput(op, api.TFE_NewTensorHandle(api.tensor(np.array([1, 2], F32))))
    api.TFE_Execute(op, c.byref(result), c.byref(count))
    assert api.take_array(api.TFE_TensorHandleResolve(result)).tolist() == [3, 5]
    api.TFE_DeleteContext(context)


def test_the_list_of_ops(api):
    ops = {op.name: op for op in op_def_pb2.OpList.FromString(api.take_bytes(api.TF_GetAllOpList())).op}
    assert [(x.name, x.type_attr, x.number_attr) for x in ops["ConcatV2"].input_arg] == [
        ("values", "T", "N"),
        ("axis", "Tidx", ""),
    ]
    assert {x.name: x.default_value.type for x in ops["ConcatV2"].attr} == {"N": 0, "T": 0, "Tidx": 3}


@pytest.mark.parametrize(
    ("device", "installed", "notes"), [("", False, 0), ("", True, 1), ("cuda", False, 1), ("cpu", True, 0)]
)
def test_the_example_runs_on_the_cpu_when_the_gpu_cannot_be_used(tmp_path, device, installed, notes):
    with tf.Graph().as_default() as graph:
        tf.matmul(v1.placeholder(F32, [None, 2]), [[1.0, 2.0], [3.0, 4.0]])
    (tmp_path / "model.pb").write_bytes(graph.as_graph_def().SerializeToString())
    if installed:
        (tmp_path / "cuda.so").write_text("damaged")
    variables = os.environ | {"TENSORLING_DEVICE": device, "TENSORLING_CUDA_LIBRARY": str(tmp_path / "cuda.so")}
    command = [BUILD / "bin/tensorflow_c", tmp_path / "model.pb"]
    done = subprocess.run(command, env=variables, capture_output=True, text=True, check=True)
    assert done.stdout.split() == ["2", "3"]
    assert done.stderr.count("runs on the CPU") == len(done.stderr.splitlines()) == notes
