"""What every resource shares."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any, ClassVar

from django.http import FileResponse
from drf_spectacular.types import OpenApiTypes
from rest_framework import serializers
from rest_framework.negotiation import DefaultContentNegotiation
from rest_framework.response import Response
from rest_framework.viewsets import GenericViewSet

from shapelens_web.accounts.actors import Actor
from shapelens_web.accounts.models import Token, User
from shapelens_web.errors import NotFound
from shapelens_web.registry.storage import store

MAX_WAIT_SECONDS = 30
PAGING = {"cursor", "limit"}
BINARY = {(200, "*/*"): OpenApiTypes.BINARY}


class Body(serializers.Serializer[Any]):
    """A request's body. A misspelt field is an error, because ignoring it would answer another question."""

    def to_internal_value(self, data: Any) -> Any:
        if isinstance(data, Mapping) and (unknown := [name for name in data if name not in self.fields]):
            raise serializers.ValidationError({unknown[0]: [f"Not a field; there are {', '.join(self.fields)}."]})
        return super().to_internal_value(data)


class InTeam(Body):
    team = serializers.UUIDField(required=False, help_text="Needed only by a caller with several teams.")


class Name(Body):
    name = serializers.CharField(max_length=100)


class Filters(Body):
    """A list's query. Each field's `source` is its look-up."""

    team = serializers.UUIDField(required=False)


class Wait(serializers.Serializer[Any]):
    wait = serializers.FloatField(
        default=0, min_value=0, help_text=f"Hold the reply until the work has ended, for {MAX_WAIT_SECONDS} s at most."
    )

    def validate_wait(self, seconds: float) -> float:
        return min(MAX_WAIT_SECONDS, seconds)


class OneFormat(DefaultContentNegotiation):
    """Each endpoint has one format, whatever the caller accepts."""

    def select_renderer(self, request: Any, renderers: Any, format_suffix: str | None = None) -> Any:
        return renderers[0], renderers[0].media_type


class Resource(GenericViewSet[Any]):
    lookup_field = "id"
    lookup_value_converter = "uuid"
    content_negotiation_class = OneFormat
    http_method_names = ["get", "head", "post", "put", "patch", "delete"]  # noqa: RUF012

    bodies: ClassVar[dict[str, type[serializers.Serializer[Any]]]] = {}
    queries: ClassVar[dict[str, type[serializers.Serializer[Any]]]] = {"list": Filters}
    related: ClassVar[tuple[str, ...]] = ()

    @cached_property
    def actor(self) -> Actor:
        if isinstance(self.request.auth, Token):
            return Actor.holding(self.request.auth)
        assert isinstance(self.request.user, User)
        return Actor.signed_in(self.request.user)

    def rows(self) -> Any:
        """What the caller may see."""
        manager = self.serializer_class.Meta.model.objects  # type: ignore[union-attr]
        rows = manager.listed_for(self.actor) if self.action == "list" else manager.visible_to(self.actor)
        return rows.select_related(*self.related) if self.related else rows

    def get_queryset(self) -> Any:
        if getattr(self, "swagger_fake_view", False):
            return self.serializer_class.Meta.model.objects.none()  # type: ignore[union-attr]
        return self.rows()

    def filter_queryset(self, queryset: Any) -> Any:
        is_filtered = self.action == "list" and self.request.query_params.keys() - PAGING
        return queryset.filter(**self.query()) if is_filtered else queryset

    def body(self) -> dict[str, Any]:
        return _validated(self.bodies[self.action](data=self.request.data))

    def query(self) -> dict[str, Any]:
        asked = {name: value for name, value in self.request.query_params.items() if name not in PAGING}
        return _validated(self.queries[self.action](data=asked))

    def reply(self, row: object, *, created: bool = False, **more: object) -> Response:
        return Response(self.get_serializer(row).data | more, status=201 if created else 200)


def _validated(serializer: serializers.Serializer[Any]) -> dict[str, Any]:
    serializer.is_valid(raise_exception=True)
    return dict(serializer.validated_data)


def stored_file(key: str, name: str) -> FileResponse:
    """Always an attachment of a harmless type, since its name and contents come from users."""
    try:
        stream, size = store().open(key)
    except (FileNotFoundError, NotADirectoryError):
        raise NotFound(f"There is no file {name}.") from None
    kind = "application/json" if name.endswith(".json") else "application/octet-stream"
    response = FileResponse(stream, as_attachment=True, filename=name, content_type=kind)
    response.block_size = 1 << 20
    response["Content-Length"] = size
    return response
