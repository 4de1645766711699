"""The upload protocol over HTTP."""

from contextlib import suppress
from typing import Any, ClassVar

from django.db.models import QuerySet
from django.http import UnreadablePostError
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from shapelens_web.api.base import InTeam, Resource
from shapelens_web.api.replies import Reply
from shapelens_web.errors import LengthRequired, Refused
from shapelens_web.registry import uploads
from shapelens_web.registry.models import MAX_PATH, Upload

DRAINED_PIECES = 64


class UploadSerializer(Reply[Upload]):
    offset = serializers.IntegerField(help_text="How many bytes have arrived.")

    class Meta:
        model = Upload
        fields = ("id", "team", "path", "size", "offset")


class NewUpload(InTeam):
    path = serializers.CharField(max_length=MAX_PATH, trim_whitespace=False, help_text="Within the model's folder.")
    size = serializers.IntegerField(min_value=0)
    sha256 = serializers.RegexField(
        r"^[0-9a-fA-F]{64}$", required=False, help_text="Is verified, and finds your earlier upload of the same file."
    )


class Offset(serializers.Serializer[Any]):
    offset = serializers.IntegerField(min_value=0, help_text="Where these bytes start.")


def content_length(request: Request) -> int:
    length = request.META.get("CONTENT_LENGTH") or ""
    if not length.isdecimal():
        raise LengthRequired("Send the body with a Content-Length.")
    return int(length)


class Uploads(mixins.RetrieveModelMixin, mixins.DestroyModelMixin, Resource):
    """Files on their way in. Create one, PUT its bytes in as many chunks as you like, then name it in a new version."""

    serializer_class = UploadSerializer
    bodies: ClassVar = {"create": NewUpload}
    queries: ClassVar = {"update": Offset}

    def rows(self) -> QuerySet[Upload]:
        return uploads.uploads_of(self.actor)

    def create(self, request: Request) -> Response:
        body = self.body()
        team = self.actor.team(body.pop("team", None))
        return self.reply(uploads.create_upload(team, by=self.actor, **body), created=True)

    @extend_schema(request={"application/octet-stream": OpenApiTypes.BINARY})
    def update(self, request: Request, id: str) -> Response:
        """Append a chunk. After a broken connection, GET the upload and go on from its `offset`."""
        upload, stream = self.get_object(), request._request
        try:
            uploads.append(upload, stream, by=self.actor, **self.query(), length=content_length(request))  # type: ignore[arg-type]
        except (Refused, OSError):
            # A client whose body is left unread sees a broken pipe, and never the reason.
            with suppress(UnreadablePostError):
                for _ in range(DRAINED_PIECES):
                    stream.read(uploads.PIECE_BYTES)
            raise
        return self.reply(upload)

    def perform_destroy(self, instance: Upload) -> None:
        uploads.abandon(instance)
