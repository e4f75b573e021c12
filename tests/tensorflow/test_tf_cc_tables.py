"""The tables in the C++ headers agree with TensorFlow's op registry and with its messages."""

import re
from pathlib import Path

import tensorflow as tf
from google.protobuf import descriptor_pool
from google.protobuf.descriptor import FieldDescriptor as Field
from tensorflow.python.framework import op_def_registry

INCLUDE = Path(__file__).resolve().parents[2] / "include/tensorflow"
KINDS = {"Int": "int", "Float": "float", "Bool": "bool", "Type": "type", "String": "string", "Shape": "shape"}
KINDS |= {f"{kind}s": f"list({name})" for kind, name in KINDS.items()}
PAIRS = r"((?:\(\w+,\w+\))*)"
ROW = re.compile(rf"(TL_(?:LIST_|MULTI_)?OP)\((\w+),(\w*),{PAIRS},(?:{PAIRS}|(\w+)),{PAIRS}\)")


def pairs(text):
    return re.findall(r"\((\w+),(\w+)\)", text)


def is_list(argument):
    return bool(argument.number_attr or argument.type_list_attr)


def attribute_of(setter, kind):
    """As OpAttrs::Set finds it."""
    as_spelled = re.search(r'StringPiece\("(.*?)"\)', (INCLUDE / "cc/framework/op_wrapper.h").read_text())[1].split()
    if (setter, kind) == ("Axis", "Ints"):
        return "squeeze_dims"
    return setter if setter in as_spelled else re.sub(r"(?<!^)([A-Z])", r"_\1", setter).lower()


def test_op_wrappers():
    text = "".join(file.read_text() for file in sorted(INCLUDE.glob("cc/ops/*.h")))
    rows = ROW.findall(re.sub(r"\s", "", text))
    assert len(rows) == len(re.findall(r"^TL_\w*OP\(", text, re.MULTILINE)) > 400
    for macro, name, op, arguments, outputs, output, setters in rows:
        definition = op_def_registry.get(op or name)
        attributes = {attribute.name: attribute for attribute in definition.attr}

        inputs = [(kind == "InputList", label) for kind, label in pairs(arguments) if kind.startswith("Input")]
        assert [listed for listed, _ in inputs] == [is_list(argument) for argument in definition.input_arg], name
        places = {argument.name: place for place, argument in enumerate(definition.input_arg)}
        assert all(places.get(label, place) == place for place, (_, label) in enumerate(inputs)), name

        results = pairs(outputs) or [("OutputList" if macro == "TL_LIST_OP" else "Output", output)] * bool(output)
        for (kind, label), argument in zip(results, definition.output_arg, strict=True):
            assert (kind == "OutputList") == is_list(argument), name
            assert kind == "Output" or label == argument.name, name

        given = [(label, kind) for kind, label in pairs(arguments) if not kind.startswith("Input")]
        given += [(attribute_of(setter, kind), kind) for setter, kind in pairs(setters)]
        assert all(attributes[label].type == KINDS[kind] for label, kind in given), name
        inferred = {attr for a in definition.input_arg for attr in (a.type_attr, a.number_attr, a.type_list_attr)}
        assert set(attributes) - inferred <= {label for label, _ in given}, name


def kind_of(field):
    """The macro that declares such a field, and the C++ type if it is a number."""
    if field.message_type and field.message_type.GetOptions().map_entry:
        return "MAP", None
    plural = "S" if field.is_repeated else ""
    if field.type in (Field.TYPE_MESSAGE, Field.TYPE_STRING, Field.TYPE_BYTES):
        return ("MESSAGE" if field.message_type else "STRING") + plural, field.message_type and field.message_type.name
    names = ("bool", "float", "double", "int32", "int64", "uint32", "uint64")
    numbers = {getattr(Field, f"TYPE_{name.upper()}"): name for name in names}
    return "NUMBER" + plural, field.enum_type.name if field.enum_type else numbers[field.type]


def test_messages():
    text = "".join(file.read_text() for file in INCLUDE.glob("core/**/*.pb.h"))
    classes = re.findall(r"^class (\w+) : public \S+ \{(.*?)^\};", text, re.MULTILINE | re.DOTALL)
    assert len(classes) > 40
    for name, body in classes:
        message = descriptor_pool.Default().FindMessageTypeByName("tensorflow." + name.replace("_", "."))
        for macro, kind, label, number in re.findall(r"TL_PROTO_(\w+)\((?:(\w+), )?(\w+), (\d+)\)", body):
            field = message.fields_by_name[label]
            assert (int(number), macro, kind if macro != "MAP" and kind else None) == (field.number, *kind_of(field))
        for label, members in re.findall(r"TL_PROTO_ONEOF\(\w+, (\w+), (\w+)\)", body):
            fields = [
                field for field in message.oneofs_by_name[label].fields if f"{field.name}, {field.number})" in body
            ]
            assert int(members, 16) == sum(1 << field.number for field in fields), name


def test_data_types():
    rows = re.findall(r'X\(DT_(\w+), "\w+", (\d+)\)', (INCLUDE / "core/framework/types.pb.h").read_text())
    assert len(rows) == 23
    for name, number in rows:
        assert tf.compat.v1.AttrValue(type=f"DT_{name}").type == int(number)
