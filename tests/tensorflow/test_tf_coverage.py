"""Our table of ops, against TensorFlow's own, the tests and the manual."""

import ctypes
import os
import textwrap
from pathlib import Path

import pytest
import tensorling_ctypes as tl
import tf_harness
from tensorflow.core.framework.op_def_pb2 import OpList
from tensorflow.python.framework import op_def_registry

MANUAL = Path(__file__).resolve().parents[2] / "docs/tensorflow-ops.md"
MARK = "<!-- The list below is written by tests/tensorflow/test_tf_coverage.py, with TENSORLING_UPDATE_DOCS=1. -->\n"


class Buffer(ctypes.Structure):
    _fields_ = (("data", ctypes.c_void_p), ("length", ctypes.c_size_t))


@pytest.fixture(scope="module")
def ops():
    library = ctypes.CDLL(str(Path(tl.library()._name).with_name("libtensorflow.so")))
    library.TF_GetAllOpList.restype = ctypes.POINTER(Buffer)
    buffer = library.TF_GetAllOpList().contents
    return OpList.FromString(ctypes.string_at(buffer.data, buffer.length)).op


def describe(op):
    defaults = {attr.name: attr.default_value.type for attr in op.attr}
    return [
        [
            (x.name, x.type, x.type_attr, defaults.get(x.type_attr), x.number_attr, x.type_list_attr, x.is_ref)
            for x in side
        ]
        for side in (op.input_arg, op.output_arg)
    ]


def test_signatures_are_tensorflows(ops):
    theirs = {op.name: op_def_registry.get(op.name) for op in ops}
    assert not [op.name for op in ops if theirs[op.name] and describe(op) != describe(theirs[op.name])]
    assert all(theirs.values()), [name for name, op in theirs.items() if not op]


def test_every_op_has_a_case(ops, request):
    files = {item.path.name for item in request.session.items}
    if request.config.option.keyword or not files >= {path.name for path in Path(__file__).parent.glob("test_*.py")}:
        pytest.skip("only some tests have run")
    assert not {op.name for op in ops} - tf_harness.covered_ops - {"WriteFile"}  # No model may run it: see tests/api.


def test_the_manual_lists_the_ops(ops):
    head = MANUAL.read_text().split(MARK)[0]
    expected = f"{head}{MARK}\n{textwrap.fill(', '.join(op.name for op in ops) + '.', 120)}\n"
    if os.environ.get("TENSORLING_UPDATE_DOCS"):
        MANUAL.write_text(expected)
    assert MANUAL.read_text() == expected
