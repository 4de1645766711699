from django.contrib.auth.decorators import login_required
from django.urls import path
from drf_spectacular.views import SpectacularJSONAPIView, SpectacularSwaggerSplitView
from rest_framework.routers import SimpleRouter

from shapelens_web.api import accounts, catalogue, jobs, uploads, versions

router = SimpleRouter(use_regex_path=False)
for prefix, resource in {
    "teams": accounts.Teams,
    "members": accounts.Members,
    "invitations": accounts.Invitations,
    "tokens": accounts.Tokens,
    "activity": accounts.Activities,
    "projects": catalogue.Projects,
    "models": catalogue.Models,
    "aliases": catalogue.Aliases,
    "uploads": uploads.Uploads,
    "versions": versions.Versions,
    "jobs": jobs.Jobs,
}.items():
    router.register(prefix, resource, basename=prefix)

app_name = "api"
urlpatterns = [
    *router.urls,
    path("me/", accounts.Profile.as_view({"get": "retrieve", "patch": "partial_update"}), name="me"),
    path("jobs/<uuid:id>/files/<str:name>", jobs.Jobs.as_view({"get": "file"}), name="jobs-file"),
    path("schema/", SpectacularJSONAPIView.as_view(), name="schema"),
    path(
        "docs/",
        login_required(SpectacularSwaggerSplitView.as_view(url_name="api:schema", template_name="api_docs.html")),
        name="docs",
    ),
]
