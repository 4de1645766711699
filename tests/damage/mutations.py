"""Well-formed files with ill-formed models. Flipped bytes rarely get past protobuf, so these change its fields."""

import copy
import struct
from collections import defaultdict
from functools import cache

from flatbuffers import Builder

from shapelens import formats
from shapelens.formats.lite.builder import place
from shapelens.formats.lite.schema import IDENTIFIER
from shapelens.formats.mindir.schema import SCHEMA as MINDIR
from shapelens.formats.onnx.schema import SCHEMA as ONNX
from tests.formats.lite.files import unpack

INTEGERS = (0, 0, 1, -1, -1, 2, -2, 3, 4, 5, 7, -7, 9, 65, 257, 10**5, 2**31 - 1, -(2**31), 2**40, 2**63 - 1, -(2**63))
FLOATS = (0.0, -1.0, 0.5, 1e-30, 3e38, float("inf"), float("nan"))
TEXTS = ("", " ", "-1", "高 度", "a/b/" * 40, "a#0", "{}", "if", "h + 1", "h//0", "\x1b[2J\n", "../x", "9" * 5000)
_SCHEMAS = {"mindir": MINDIR, "onnx": ONNX}


class Mutator:
    """Holds one model as nested dicts and lists."""

    def __init__(self, path):
        model = formats.read(path)
        self.schema = _SCHEMAS.get(model.format)
        self.tree = _tree(self.schema, "Model", path.read_bytes()) if self.schema else unpack(path)
        bound = {name for name, _ in model.operators if ":" not in name}
        self.operators = sorted(bound | {node.op.name for node in model.nodes()})
        self.places = defaultdict(list)
        """By the last steps of their path, so that a rare field is chosen as often as a common one."""
        self._list_places(self.tree, ())
        self.kinds = list(self.places)

    def _list_places(self, holder, path):
        for key, value in holder.items() if isinstance(holder, dict) else enumerate(holder):
            kind = (*path[-3:], key if isinstance(holder, dict) else "item")
            if isinstance(value, tuple):
                value = holder[key] = list(value)
            self.places[kind].append((holder, key))
            if isinstance(value, dict | list):
                self._list_places(value, kind)

    def mutant(self, rng):
        """The file with up to three fields changed."""
        while True:
            changes = []
            for kind in rng.choices(self.kinds, k=rng.choice((1, 1, 2, 3))):
                holder, key = rng.choice(self.places[kind])
                changes.append((holder, key, holder[key], self._changed(rng, kind, holder[key])))
            for holder, key, _, new in changes:
                holder[key] = new
            try:
                return self._encoded()
            except (TypeError, ValueError, OverflowError, KeyError, struct.error):
                continue  # The field cannot hold that value.
            finally:
                for holder, key, old, _ in reversed(changes):
                    holder[key] = old

    def _changed(self, rng, kind, value):
        if rng.random() < (0.7 if isinstance(value, str) else 0.2):
            if kind[-1] == "op_type" and rng.random() < 0.7:
                return rng.choice(self.operators)
            holder, key = rng.choice(self.places[kind])
            return copy.deepcopy(holder[key])
        match value:
            case bool():
                return not value
            case int():
                return rng.choice((*INTEGERS, value + 1, value - 1, *rng.choices(range(220), k=4)))
            case float():
                return rng.choice(FLOATS)
            case str():
                return rng.choice(TEXTS)
            case bytes():
                return _changed_bytes(rng, value)
            case dict():
                return {key: value[key] for key in value if rng.random() < 0.7}
        at = rng.randrange(len(value) + 1)
        longer = value * 70 if len(value) < 9 else value
        return rng.choice(([], value[:at] + value[at + 1 :], value[: at + 1] + value[at:], value[::-1], longer))

    def _encoded(self):
        if self.schema:
            return _message(self.schema, "Model", self.tree).SerializeToString()
        builder = Builder()
        builder.Finish(place(builder, "MetaGraph", self.tree), IDENTIFIER)
        return bytes(builder.Output())


mutator = cache(Mutator)


def _changed_bytes(rng, data):
    """A constant keeps its length, or else the reader would refuse it."""
    width = 8 if len(data) % 8 == 0 and rng.random() < 0.7 else 4
    if not data or len(data) % width:
        return rng.choice((b"", b"\xff", data * 2, bytes(len(data))))
    at = rng.randrange(0, len(data), width)
    if width == 4 and rng.random() < 0.3:
        number = struct.pack("<f", rng.choice(FLOATS))
    else:
        number = (rng.choice(INTEGERS) % 256**width).to_bytes(width, "little")
    return data[:at] + number + data[at + width :]


def _tree(schema, name, message):
    if isinstance(message, bytes):
        message = schema.parse(name, message)
    tree = {}
    for field, value in message.ListFields():
        inner = schema.nested[name].get(field.number)
        items = [_tree(schema, inner, item) if inner else item for item in (value if field.is_repeated else [value])]
        tree[field.name] = items if field.is_repeated else items[0]
    return tree


def _message(schema, name, tree):
    fields = {}
    for key, value in tree.items():
        field = schema[name].DESCRIPTOR.fields_by_name[key]
        if inner := schema.nested[name].get(field.number):
            items = [_message(schema, inner, item) for item in (value if field.is_repeated else [value])]
            items = items if field.message_type else [item.SerializeToString() for item in items]
            value = items if field.is_repeated else items[0]
        fields[key] = value
    return schema[name](**fields)
