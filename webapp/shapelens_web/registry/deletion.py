"""Deleting rows together with the storage that only they use."""

from django.db import transaction
from django.db.models import Q, QuerySet

from shapelens_web.accounts.actors import Actor
from shapelens_web.accounts.models import Role, Team
from shapelens_web.accounts.teams import lock_team
from shapelens_web.errors import Conflict
from shapelens_web.jobs import routine
from shapelens_web.jobs.models import Job
from shapelens_web.jobs.services import delete_jobs
from shapelens_web.registry.models import Blob, Model, Project, Upload, Version, VersionFile
from shapelens_web.registry.storage import discard
from shapelens_web.registry.uploads import abandon, free_blobs
from shapelens_web.registry.versions import find_new_baselines

IDS_AT_ONCE = 500
"""SQLite limits the parameters of a statement, and Django does not split a look-up."""


@transaction.atomic
def delete_version(version: Version, *, by: Actor) -> None:
    by.require(Role.MEMBER, version.team_id)
    lock_team(version.team_id)
    if alias := version.aliases.first():
        raise Conflict(f"{version} is {alias.name}; move or remove that alias first.")
    by.log(version.team_id, "version.deleted", f"deleted {version}")
    siblings = version.model.versions
    followers = list(siblings.filter(against=version))
    _delete_versions(siblings.filter(id=version.id))
    if newest := siblings.filter(variant=version.variant).order_by("number").last():
        siblings.filter(id=newest.id).update(is_latest=True)
    find_new_baselines(followers)
    routine.check_again(version.model)


@transaction.atomic
def delete_model(model: Model, *, by: Actor) -> None:
    by.require(Role.MEMBER, model.team_id)
    lock_team(model.team_id)
    by.log(model.team_id, "model.deleted", f"deleted the model {model}")
    _delete_versions(model.versions.all())
    model.delete()


@transaction.atomic
def delete_project(project: Project, *, by: Actor) -> None:
    by.require(Role.OWNER, project.team_id)
    lock_team(project.team_id)
    by.log(project.team_id, "project.deleted", f"deleted the project {project}")
    _delete_versions(Version.objects.filter(model__project=project))
    project.delete()


@transaction.atomic
def delete_team(team: Team, *, by: Actor) -> None:
    by.require(Role.OWNER, team.id)
    lock_team(team.id)
    for upload in Upload.objects.filter(team=team, blob=None):
        abandon(upload)
    discard([str(team.id)])
    team.delete()


def _delete_versions(versions: QuerySet[Version]) -> None:
    blobs = list(VersionFile.objects.filter(version__in=versions).values_list("blob_id", flat=True).distinct())
    delete_jobs(Job.objects.filter(Q(version__in=versions) | Q(against__in=versions)))
    versions.delete()
    for start in range(0, len(blobs), IDS_AT_ONCE):
        free_blobs(Blob.objects.filter(id__in=blobs[start : start + IDS_AT_ONCE]))
