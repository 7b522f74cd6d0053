"""The protobuf messages of an ML-Agents `.demo` file, cut down to the fields that cloning needs."""

from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

_Field = descriptor_pb2.FieldDescriptorProto
_SCALARS = {"int": _Field.TYPE_INT32, "bool": _Field.TYPE_BOOL, "bytes": _Field.TYPE_BYTES}

# Packed floats lie on the wire as plain float32, so taking them as bytes spares a Python object for each.
_SCHEMA = {
    "Metadata": {"version": (1, "int"), "name": (2, "bytes"), "steps": (3, "int")},
    "ActionSpec": {"continuous": (1, "int"), "branches": (3, "[int]")},
    "Brain": {
        "observation_size_of_2018": (1, "int"),
        "sizes": (3, "[int]"),
        "is_continuous": (6, "int"),
        "name": (7, "bytes"),
        "spec": (9, "ActionSpec"),
    },
    "Floats": {"data": (1, "bytes")},
    "Observation": {"shape": (1, "[int]"), "compression": (2, "int"), "floats": (4, "Floats"), "name": (8, "bytes")},
    "Agent": {"done": (8, "bool"), "timed_out": (9, "bool"), "observations": (13, "[Observation]")},
    "Action": {"either": (1, "bytes"), "continuous": (6, "bytes"), "discrete": (7, "[int]")},
    "Step": {"agent": (1, "Agent"), "action": (2, "Action")},
}


def _build() -> dict[str, Any]:
    file = descriptor_pb2.FileDescriptorProto(name="demo.proto", syntax="proto3")
    for name, fields in _SCHEMA.items():
        message = file.message_type.add(name=name)
        for field_name, (number, written) in fields.items():
            kind = written.strip("[]")
            label = _Field.LABEL_OPTIONAL if kind == written else _Field.LABEL_REPEATED
            typed = {"type": _SCALARS[kind]} if kind in _SCALARS else {"type": _Field.TYPE_MESSAGE, "type_name": kind}
            message.field.add(name=field_name, number=number, label=label, **typed)
    pool = descriptor_pool.DescriptorPool()
    pool.Add(file)
    return {name: message_factory.GetMessageClass(pool.FindMessageTypeByName(name)) for name in _SCHEMA}


MESSAGES = _build()
