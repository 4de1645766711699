"""Projects, models and aliases."""

from typing import ClassVar

from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from shapelens_web.api.base import Body, Filters, InTeam, Name, Resource
from shapelens_web.api.replies import Link, Reply
from shapelens_web.registry import catalogue, deletion
from shapelens_web.registry.models import Alias, Model, Project, Version


class ProjectSerializer(Reply[Project]):
    class Meta:
        model = Project
        fields = ("id", "team", "name", "created_at")


class NewProject(InTeam, Name):
    pass


class Projects(mixins.ListModelMixin, mixins.RetrieveModelMixin, mixins.DestroyModelMixin, Resource):
    """Groups of models. A push creates the project that it names."""

    serializer_class = ProjectSerializer
    bodies: ClassVar = {"create": NewProject, "partial_update": Name}

    def create(self, request: Request) -> Response:
        body = self.body()
        team = self.actor.team(body.get("team"))
        return self.reply(catalogue.create_project(team, body["name"], by=self.actor), created=True)

    def partial_update(self, request: Request, id: str) -> Response:
        return self.reply(catalogue.rename_project(self.get_object(), **self.body(), by=self.actor))

    def perform_destroy(self, instance: Project) -> None:
        deletion.delete_project(instance, by=self.actor)


class ModelSerializer(Reply[Model]):
    url = Link()
    project = serializers.CharField(source="project.name")

    class Meta:
        model = Model
        fields = ("id", "url", "team", "project", "name", "checks", "created_at")


class ModelChange(Body):
    name = serializers.CharField(max_length=100, required=False)
    project = serializers.CharField(max_length=100, required=False, help_text="The name of the project to move it to.")
    checks = serializers.CharField(
        max_length=100_000, required=False, allow_blank=True, help_text="The text of a shapelens.toml."
    )


class ModelFilters(Filters):
    project = serializers.CharField(source="project__name", required=False, help_text="A project's name.")
    name = serializers.CharField(required=False)
    search = serializers.CharField(source="name__icontains", required=False)


class Models(mixins.ListModelMixin, mixins.RetrieveModelMixin, mixins.DestroyModelMixin, Resource):
    """A model holds versions, aliases and checks. A push creates the model that it names."""

    serializer_class = ModelSerializer
    bodies: ClassVar = {"partial_update": ModelChange}
    queries: ClassVar = {"list": ModelFilters}
    related = ("project",)

    def partial_update(self, request: Request, id: str) -> Response:
        return self.reply(catalogue.update_model(self.get_object(), **self.body(), by=self.actor))

    def perform_destroy(self, instance: Model) -> None:
        deletion.delete_model(instance, by=self.actor)


class AliasSerializer(Reply[Alias]):
    class Meta:
        model = Alias
        fields = ("id", "model", "name", "version")


class NewAlias(Body):
    version = serializers.UUIDField()
    name = serializers.CharField(max_length=50)


class AliasFilters(Filters):
    model = serializers.UUIDField(required=False)


class Aliases(mixins.ListModelMixin, mixins.DestroyModelMixin, Resource):
    """Movable names for versions, such as `production`."""

    serializer_class = AliasSerializer
    bodies: ClassVar = {"create": NewAlias}
    queries: ClassVar = {"list": AliasFilters}

    @extend_schema(responses={200: AliasSerializer})
    def create(self, request: Request) -> Response:
        """Point an alias at a version, wherever it pointed before."""
        body = self.body()
        version = Version.objects.visible_to(self.actor).get(id=body["version"])
        return self.reply(catalogue.set_alias(version, body["name"], by=self.actor))

    def perform_destroy(self, instance: Alias) -> None:
        catalogue.delete_alias(instance, by=self.actor)
