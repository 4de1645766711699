"""Jobs and their results."""

from typing import Any, ClassVar
from urllib.parse import quote

from django.http import FileResponse
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import mixins, serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from shapelens_web.api.base import BINARY, Body, Filters, Resource, Wait, stored_file
from shapelens_web.api.replies import JsonObject, Link, Reply
from shapelens_web.errors import NotFound
from shapelens_web.jobs import services
from shapelens_web.jobs.models import Job, Kind, State
from shapelens_web.registry.models import Version
from shapelens_web.registry.uploads import clean_path


class DownloadSerializer(serializers.Serializer[Any]):
    name = serializers.CharField()
    size = serializers.IntegerField()
    url = serializers.CharField()


class JobSerializer(Reply[Job]):
    url = Link()
    files_url = Link("get_files_url", help_text="The folder of its results. Every kind writes `result.json`.")
    request = JsonObject()
    options = JsonObject()
    summary = JsonObject(help_text="Once done: `ok`, a one-line `message`, and the kind's own figures.")
    downloads = serializers.SerializerMethodField()

    class Meta:
        model = Job
        fields = (
            *("id", "url", "team", "version", "against", "kind", "request", "options", "state", "stage", "attempt"),
            *("error", "error_code", "summary", "files_url", "downloads", "created_at", "started_at", "ended_at"),
        )

    @extend_schema_field(DownloadSerializer(many=True))
    def get_downloads(self, job: Job) -> list[dict[str, Any]]:
        return [file | {"url": self.origin + job.get_files_url() + quote(file["name"])} for file in job.downloads]


class NewJob(Body):
    version = serializers.UUIDField()
    kind = serializers.ChoiceField(Kind.choices)
    request = JsonObject(required=False, help_text="What to assume: `shapes`, `dims`, `values` and `assume`.")
    options = JsonObject(required=False, help_text="Depends on the kind.")
    against = serializers.UUIDField(
        required=False, allow_null=True, help_text="The earlier version of a diff or check."
    )


class JobFilters(Filters):
    version = serializers.UUIDField(required=False)
    kind = serializers.ChoiceField(Kind.choices, required=False)
    state = serializers.ChoiceField(State.choices, required=False)


class Jobs(mixins.ListModelMixin, Resource):
    """Work on a version."""

    serializer_class = JobSerializer
    bodies: ClassVar = {"create": NewJob}
    queries: ClassVar = {"list": JobFilters, "retrieve": Wait, "create": Wait}

    def _after(self, seconds: float, job: Job) -> Job:
        if seconds and not job.ended:
            services.wait_for(self.rows().filter(id=job.id), seconds)
            job.refresh_from_db()
        return job

    def retrieve(self, request: Request, id: str) -> Response:
        return self.reply(self._after(self.query()["wait"], self.get_object()))

    @extend_schema(responses={201: JobSerializer, 200: JobSerializer})
    def create(self, request: Request) -> Response:
        """Start a job. Asking the same again answers 200 with the same job."""
        body, seconds = self.body(), self.query()["wait"]
        visible = Version.objects.visible_to(self.actor)
        for field in ("version", "against"):
            body[field] = body.get(field) and visible.get(id=body[field])
        job, created = services.submit(**body, by=self.actor)
        return self.reply(self._after(seconds, job), created=created)

    @action(detail=True, methods=["post"])
    def cancel(self, request: Request, id: str) -> Response:
        return self.reply(services.cancel_job(self.get_object(), by=self.actor))

    @action(detail=True, methods=["post"])
    def retry(self, request: Request, id: str) -> Response:
        """Run a failed or cancelled job again."""
        return self.reply(services.retry_job(self.get_object(), by=self.actor))

    @extend_schema(responses=BINARY)
    def file(self, request: Request, id: str, name: str) -> FileResponse:
        """`result.json`, a download, or a part of the viewer's document."""
        job = self.get_object()
        if job.state != State.DONE:
            raise NotFound(f"The job has no results, since it is {job.state}.")
        response = stored_file(f"{job.results_key}/{clean_path(name)}", name)
        response["Cache-Control"] = "private, max-age=3600, immutable"
        return response
