"""Versions and their files."""

from functools import cached_property
from pathlib import PurePosixPath
from typing import Any, ClassVar
from uuid import UUID

from django.http import FileResponse
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers
from rest_framework.decorators import action
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from shapelens_web.api.base import BINARY, Body, Filters, InTeam, Resource, Wait, stored_file
from shapelens_web.api.replies import JsonObject, Link, Reply
from shapelens_web.errors import NotFound, Refused
from shapelens_web.jobs.routine import bring_up_to_date, jobs_of
from shapelens_web.jobs.services import wait_for
from shapelens_web.listings import Listing
from shapelens_web.registry import uploads, versions
from shapelens_web.registry.deletion import delete_version
from shapelens_web.registry.example import add_example
from shapelens_web.registry.models import Alias, Gate, Status, Upload, Version, VersionFile

MAX_FILES = 2000


class FileSerializer(Reply[VersionFile]):
    size = serializers.IntegerField(source="blob.size")
    sha256 = serializers.CharField(source="blob.digest")

    class Meta:
        model = VersionFile
        fields = ("id", "path", "size", "sha256")


class VersionSerializer(Reply[Version]):
    url = Link()
    diff_url = Link("get_diff_url", allow_null=True)
    project = serializers.CharField(source="model.project.name")
    model_name = serializers.CharField(source="model.name")
    aliases = serializers.SerializerMethodField()
    request = JsonObject(help_text="Its `shapes` and `dims` name the dimensions that the file leaves free.")
    missing_files = serializers.ListField(child=serializers.CharField())

    class Meta:
        model = Version
        fields = (
            *("id", "url", "diff_url", "team", "project", "model", "model_name", "number", "variant", "is_latest"),
            *("aliases", "label", "commit", "note", "author", "created_at", "digest", "size", "request", "against"),
            *("status", "message", "compatibility", "checks", "analysis_job", "diff_job", "check_job"),
            *("format", "parameters", "flops", "memory", "partial", "measured_at", "missing_files"),
        )

    @cached_property
    def all_aliases(self) -> list[Any]:
        """One query serves a whole list."""
        shown: Any = self.parent.instance if self.parent else [self.instance]
        ids = tuple(version.id for version in shown)
        return list(Listing(Alias).filter(version_id__in=ids).order_by("name").named("version_id", "name"))

    def get_aliases(self, version: Version) -> list[str]:
        return [name for version_id, name in self.all_aliases if version_id == version.id]


class Description(Body):
    label = serializers.CharField(max_length=100, required=False, allow_blank=True)  # type: ignore[assignment]
    commit = serializers.CharField(max_length=100, required=False, allow_blank=True)
    note = serializers.CharField(max_length=10_000, required=False, allow_blank=True)


class VersionChange(Description):
    request = JsonObject(required=False, help_text='Names for its dimensions: {"shapes": {"x": "batch,3,h,w"}}.')


class Placement(InTeam, Description):
    project = serializers.CharField(max_length=100, required=False, allow_blank=True, help_text="Created if new.")
    model = serializers.CharField(max_length=100, required=False, allow_blank=True, help_text="By default, the file's.")
    variant = serializers.CharField(max_length=50, required=False, allow_blank=True)
    against = serializers.CharField(
        max_length=100,
        required=False,
        allow_blank=True,
        help_text="The alias, number or label to diff against; by default, the one before it in its variant.",
    )


class MoreFiles(Body):
    uploads = serializers.ListField(child=serializers.UUIDField(), min_length=1, max_length=MAX_FILES)


class NewVersion(Placement, VersionChange, MoreFiles):
    pass


class SingleFile(Placement):
    file = serializers.FileField(allow_empty_file=True)


class VersionFilters(Filters):
    model = serializers.UUIDField(required=False)
    project = serializers.CharField(source="model__project__name", required=False, help_text="A project's name.")
    model_name = serializers.CharField(source="model__name", required=False)
    variant = serializers.CharField(required=False, allow_blank=True)
    alias = serializers.CharField(source="aliases__name", required=False)
    commit = serializers.CharField(required=False)
    is_latest = serializers.BooleanField(required=False)
    status = serializers.ChoiceField(Status.choices, required=False)
    compatibility = serializers.ChoiceField(Gate.choices, required=False)
    checks = serializers.ChoiceField(Gate.choices, required=False)


CREATED_OR_FOUND = {201: VersionSerializer, 200: VersionSerializer}


class Versions(mixins.ListModelMixin, mixins.DestroyModelMixin, Resource):
    """A version is analysed, diffed and checked as soon as it is created."""

    serializer_class = VersionSerializer
    bodies: ClassVar = {
        "create": NewVersion,
        "from_file": SingleFile,
        "example": InTeam,
        "partial_update": VersionChange,
        "add_files": MoreFiles,
    }
    queries: ClassVar = {"list": VersionFilters, "retrieve": Wait}
    related = ("model__project",)

    def _uploads(self, ids: list[UUID]) -> list[Upload]:
        found = list(uploads.uploads_of(self.actor).filter(id__in=ids))
        if len(found) != len(set(ids)):
            raise NotFound("One of the uploads has expired or is not yours; upload it again.")
        return found

    def retrieve(self, request: Request, id: str) -> Response:
        """With `wait`, the reply comes when its analysis, diff and checks have ended."""
        seconds, version = self.query()["wait"], self.get_object()
        bring_up_to_date(version)
        if seconds:
            wait_for(jobs_of(version), seconds)
            version = self.get_object()
        return self.reply(version)

    @extend_schema(responses=CREATED_OR_FOUND)
    def create(self, request: Request) -> Response:
        """Make a version of finished uploads. Repeating the variant's latest push answers 200 with that version."""
        body = self.body()
        team = self.actor.team(body.pop("team", None))
        version, created = versions.create_version(team, self._uploads(body.pop("uploads")), by=self.actor, **body)
        return self.reply(version, created=created)

    @extend_schema(responses=CREATED_OR_FOUND)
    @action(detail=False, methods=["post"], url_path="from-file", parser_classes=[MultiPartParser])
    def from_file(self, request: Request) -> Response:
        """Upload one file of up to 100 MiB and make a version of it, in a single request."""
        body = self.body()
        if len(request.FILES.getlist("file")) > 1:
            raise Refused("This takes one file; zip a model's files, or send each through /api/v1/uploads/.")
        team, file = self.actor.team(body.pop("team", None)), body.pop("file")
        upload = uploads.receive_whole(team, file, by=self.actor, path=file.name, size=file.size)
        version, created = versions.create_version(team, [upload], by=self.actor, **body)
        return self.reply(version, created=created)

    @extend_schema(responses=CREATED_OR_FOUND)
    @action(detail=False, methods=["post"])
    def example(self, request: Request) -> Response:
        """Add the example model."""
        version, created = add_example(self.actor.team(self.body().get("team")), by=self.actor)
        return self.reply(version, created=created)

    def partial_update(self, request: Request, id: str) -> Response:
        return self.reply(versions.update_version(self.get_object(), **self.body(), by=self.actor))

    def perform_destroy(self, instance: Version) -> None:
        delete_version(instance, by=self.actor)

    @extend_schema(responses=FileSerializer(many=True))
    @action(detail=True, pagination_class=None)
    def files(self, request: Request, id: str) -> Response:
        return Response(FileSerializer(self.get_object().files.select_related("blob"), many=True).data)

    @extend_schema(responses=VersionSerializer)
    @files.mapping.post
    def add_files(self, request: Request, id: str) -> Response:
        """Supply its `missing_files`."""
        return self.reply(versions.add_files(self.get_object(), self._uploads(self.body()["uploads"]), by=self.actor))

    @extend_schema(responses=BINARY)
    @action(detail=True, url_path="files/<uuid:file>")
    def file(self, request: Request, id: str, file: str) -> FileResponse:
        found = self.get_object().files.get(id=file)
        return stored_file(found.blob.key, PurePosixPath(found.path).name)
