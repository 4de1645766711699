"""Protobuf message classes, built at run time from a table, so that there is no generated code.

A table gives each message its fields as `number name type flags`, separated by commas. `*` after the type means
repeated. Presence is kept, unknown fields survive, an enum is an `int32`, and a `string` is checked to be UTF-8.

    packed   written packed (both forms are always read)
    lazy     a message that stays `bytes` until it is given to `Schema.parse`. One that is not repeated is a list all
             the same: a file may give it in parts, and joining their bytes merges them
    oneof    one of the message's alternatives, `value`, of which the last in the file holds
    bulk     tensor contents, which `wire.read_message` leaves on disk when they are large
"""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property
from typing import Any, TypeAlias

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory
from google.protobuf.message import DecodeError

from shapelens.errors import ModelFileError
from shapelens.formats.wire import ON_DISK, too_deep

Message: TypeAlias = Any

_Field = descriptor_pb2.FieldDescriptorProto


class Schema:
    def __init__(self, package: str, table: Mapping[str, str]) -> None:
        self.nested: dict[str, dict[int, str]] = {name: {} for name in table}
        """For each message, the type of each field that is a message."""
        self.bulk: dict[str, dict[int, int]] = {name: {} for name in table}
        """For each message, the field that takes the placeholder of each bulk field."""
        # Unlike proto2, an edition checks UTF-8; unlike proto3, it keeps presence.
        file = descriptor_pb2.FileDescriptorProto(
            name=package, package=package, syntax="editions", edition=descriptor_pb2.EDITION_2023
        )
        file.options.features.repeated_field_encoding = descriptor_pb2.FeatureSet.EXPANDED
        for name, fields in table.items():
            message = file.message_type.add(name=name)
            for field in filter(None, fields.split(",")):
                self._add_field(message, *field.split())
        pool = descriptor_pool.DescriptorPool()
        described = pool.AddSerializedFile(file.SerializeToString()).message_types_by_name
        self._classes = {name: message_factory.GetMessageClass(described[name]) for name in table}

    def __getitem__(self, name: str) -> Any:
        return self._classes[name]

    def parse(self, name: str, encoded: bytes) -> Message:
        try:
            return self._classes[name].FromString(encoded)
        except DecodeError as error:
            if "UTF-8" in str(error):
                raise ModelFileError("The model has a name that is not UTF-8 text; export it again.") from None
            if "MaxDepth" in str(error):
                raise too_deep() from None
            if "memory" in str(error).lower():
                raise MemoryError from None
            raise ModelFileError("The model's file is damaged; copy or export it again.") from None

    def count_messages(self, name: str, encoded: bytes) -> int | None:
        """How many messages lie inside this one, at any depth, without building them. None if it is damaged."""
        count, waiting = 0, {name: [encoded]}
        while waiting:
            # Messages of one kind are read as one, since their bytes joined hold the fields of them all.
            name, messages = waiting.popitem()
            try:
                fields = self._shallow[name].FromString(b"".join(messages)).ListFields()
            except DecodeError:
                return None
            for field, parts in fields:
                count += len(parts)
                waiting.setdefault(self.nested[name][field.number], []).extend(parts[:])
        return count

    @cached_property
    def _shallow(self) -> Schema:
        table = {name: [f"{number} f{number} bytes*" for number in fields] for name, fields in self.nested.items()}
        return Schema("shallow", {name: ",".join(fields) for name, fields in table.items()})

    def _add_field(self, message: Message, number: str, name: str, spelled: str, *flags: str) -> None:
        kind = spelled.removesuffix("*")
        label = _Field.LABEL_REPEATED if kind != spelled or "lazy" in flags else _Field.LABEL_OPTIONAL
        field = message.field.add(number=int(number), name=name, label=label)
        if kind not in self.nested:
            field.type = _Field.Type.Value(f"TYPE_{kind.upper()}")
        else:
            self.nested[message.name][field.number] = kind
            if "lazy" in flags:
                field.type = _Field.TYPE_BYTES
            else:
                field.type, field.type_name = _Field.TYPE_MESSAGE, kind
        if "oneof" in flags:
            field.oneof_index = 0
            if not message.oneof_decl:
                message.oneof_decl.add(name="value")
        if "packed" in flags:
            field.options.features.repeated_field_encoding = descriptor_pb2.FeatureSet.PACKED
        if "bulk" in flags:
            holder = field.number if kind == "bytes" else field.number + ON_DISK
            self.bulk[message.name][field.number] = holder
            if holder != field.number:
                self._add_field(message, str(holder), f"{name}_on_disk", "bytes*")
