"""Rows as JSON."""

from collections.abc import Callable
from functools import cache, cached_property
from operator import attrgetter, methodcaller
from typing import Any, TypeVar

from django.db.models import Model
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

RowT = TypeVar("RowT", bound=Model)
Reader = Callable[[Any, "Reply[Any]"], Any]


@extend_schema_field(OpenApiTypes.OBJECT)
class JsonObject(serializers.DictField):
    pass


class Link(serializers.CharField):
    """A method of the row that gives a path on this server, as a full URL."""

    def __init__(self, source: str = "get_absolute_url", **options: Any) -> None:
        super().__init__(source=source, read_only=True, **options)


class Reply(serializers.ModelSerializer[RowT]):
    """Its fields describe the reply and say where each value is.

    The renderer takes the values as they are, so they skip the fields' own conversion, which is slow.
    """

    @cached_property
    def origin(self) -> str:
        return str(self.context["request"].build_absolute_uri("/")).removesuffix("/")

    def to_representation(self, instance: RowT) -> dict[str, Any]:
        return {name: read(instance, self) for name, read in _readers(type(self))}


@cache
def _readers(reply: type[Reply[Any]]) -> list[tuple[str, Reader]]:
    return [(name, _reader(field)) for name, field in reply().fields.items()]


def _reader(field: Any) -> Reader:
    if isinstance(field, serializers.SerializerMethodField):
        return lambda row, reply: getattr(reply, field.method_name)(row)
    if isinstance(field, Link):
        path_of = methodcaller(str(field.source))
        return lambda row, reply: (path := path_of(row)) and reply.origin + path
    value_of = attrgetter(f"{field.source}_id" if isinstance(field, serializers.RelatedField) else str(field.source))
    if isinstance(field, Reply):
        return lambda row, _: field.to_representation(value_of(row))
    return lambda row, _: value_of(row)
