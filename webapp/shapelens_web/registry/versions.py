"""Adding and changing versions."""

import hashlib
import json
from collections.abc import Iterable, Sequence
from pathlib import PurePosixPath
from typing import Any

from django.db import transaction

from shapelens.request import Request
from shapelens_web.accounts.actors import Actor
from shapelens_web.accounts.models import Role, Team
from shapelens_web.accounts.teams import lock_team
from shapelens_web.errors import Conflict, NotFound, Refused
from shapelens_web.jobs import routine
from shapelens_web.jobs.models import Job
from shapelens_web.registry.models import Blob, Model, Project, Status, Upload, Version, VersionFile
from shapelens_web.registry.uploads import free_blobs, seal

DEFAULT_PROJECT = "General"
GRAPH_SUFFIXES = (".mindir", ".onnx", ".ms", ".zip")
MAX_NAME = 100

Manifest = dict[str, Blob]


def create_version(
    team: Team,
    uploads: Sequence[Upload],
    *,
    by: Actor,
    project: str = "",
    model: str = "",
    variant: str = "",
    against: str = "",
    label: str = "",
    commit: str = "",
    note: str = "",
    request: dict[str, Any] | None = None,
) -> tuple[Version, bool]:
    """The new version and True, or the variant's latest and False where that is this very push."""
    by.require(Role.MEMBER, team.id)
    names = Request.from_json(request or {}).to_json()
    for upload in uploads:
        seal(upload)
    with transaction.atomic():
        lock_team(team.id)
        manifest = _manifest_of(team, uploads)
        home, _ = Project.objects.get_or_create(team=team, name=project or DEFAULT_PROJECT)
        parent, _ = Model.objects.get_or_create(team=team, project=home, name=model or _name_for(manifest))
        baseline = find_version(parent, against) if against else None
        previous = parent.versions.filter(variant=variant, is_latest=True).first()
        described = {"digest": _digest(manifest), "label": label, "commit": commit, "note": note}
        if previous and all(getattr(previous, field) == value for field, value in described.items()):
            if baseline and baseline != previous:
                previous.against = baseline
            if request is not None:
                previous.request = names
            previous.save(update_fields=["against", "request"])
            routine.start_jobs(previous)
            return previous, False

        parent.last_number += 1
        parent.save(update_fields=["last_number"])
        parent.versions.filter(variant=variant, is_latest=True).update(is_latest=False)
        relative = previous or baseline or parent.versions.order_by("number").last()
        version = Version.objects.create(
            team=team,
            model=parent,
            number=parent.last_number,
            variant=variant,
            author=str(by.user),
            size=sum(blob.size for blob in manifest.values()),
            request=relative.request if relative and request is None else names,
            against=baseline or last_readable(parent, variant, parent.last_number),
            **described,
        )
        _add_rows(version, manifest)
        by.log(team.id, "version.created", f"uploaded {version}", version.get_absolute_url())
        routine.start_jobs(version)
        return version, True


def add_files(version: Version, uploads: Sequence[Upload], *, by: Actor) -> Version:
    """Supply data files that the model names and the version lacks. Its other files never change."""
    by.require(Role.MEMBER, version.team_id)
    for upload in uploads:
        seal(upload)
    with transaction.atomic():
        lock_team(version.team_id)
        version.refresh_from_db()
        held = {file.path: file.blob for file in version.files.select_related("blob")}
        added = {path: blob for path, blob in _manifest_of(version.team, uploads).items() if held.get(path) != blob}
        if unwanted := sorted(added.keys() - set(version.missing_files)):
            raise Conflict(f"{version} does not lack {unwanted[0]}; upload a new version to change its files.")
        if not added:
            return version
        manifest = held | added
        _require_tree(manifest)
        version.files.filter(path__in=added).delete()
        _add_rows(version, added)
        free_blobs(Blob.objects.filter(id__in=[held[path].id for path in added if path in held]))
        version.digest = _digest(manifest)
        version.size = sum(blob.size for blob in manifest.values())
        version.save(update_fields=["digest", "size"])
        by.log(
            version.team_id, "version.completed", f"added {', '.join(added)} to {version}", version.get_absolute_url()
        )
        # Whatever was compared with it lacked these weights.
        for each in (version, *version.model.versions.filter(against=version)):
            routine.start_jobs(each)
        routine.check_again(version.model)
        return version


@transaction.atomic
def update_version(version: Version, *, by: Actor, **changes: Any) -> Version:
    """Change the label, commit, note, or the request that names its dimensions."""
    by.require(Role.MEMBER, version.team_id)
    lock_team(version.team_id)
    if "request" in changes:
        changes["request"] = Request.from_json(changes["request"]).to_json()
    for field, value in changes.items():
        setattr(version, field, value)
    version.save(update_fields=list(changes))
    if changes:
        what = ", ".join("dimension names" if field == "request" else field for field in changes)
        by.log(version.team_id, "version.changed", f"changed the {what} of {version}", version.get_absolute_url())
    if "request" in changes:
        routine.start_jobs(version)
    return version


def last_readable(model: Model, variant: str, before: int) -> Version | None:
    """What a version is diffed against. An upload that could not be analysed must not hide a breaking change."""
    earlier = model.versions.filter(variant=variant, number__lt=before)
    return earlier.exclude(status=Status.FAILED).order_by("number").last()


@transaction.atomic
def pass_over(analysis: Job) -> None:
    """Versions that came before this analysis found its file unreadable get another baseline."""
    followers = Version.objects.filter(against_id=analysis.version_id, against__analysis_job=analysis.id)
    if followers.exists():
        lock_team(analysis.team_id)
        find_new_baselines(followers)


def find_new_baselines(followers: Iterable[Version]) -> None:
    for follower in followers:
        follower.against = last_readable(follower.model, follower.variant, follower.number)
        follower.save(update_fields=["against"])
        routine.start_jobs(follower)


def find_version(model: Model, reference: str) -> Version:
    """By alias, by number (`3` or `v3`), or the newest with this label."""
    number = reference.removeprefix("v")
    found = model.aliased(reference)
    if found is None and number.isdecimal() and len(number) < 10:
        found = model.versions.filter(number=int(number)).first()
    found = found or model.versions.filter(label=reference).order_by("number").last()
    if found is None:
        raise NotFound(f"{model} has no alias, version number or label {reference!r}.")
    return found


def _manifest_of(team: Team, uploads: Sequence[Upload]) -> Manifest:
    sealed = Upload.objects.filter(team=team, id__in=[upload.id for upload in uploads]).select_related("blob")
    manifest = {upload.path: upload.blob for upload in sealed if upload.blob}
    if len({upload.path for upload in uploads}) != len(uploads):
        raise Refused("Two of the uploads have the same path.")
    if len(manifest) != len(uploads):
        raise Conflict("One of the uploads has been deleted, or is another team's; upload it again.")
    _require_tree(manifest)
    return manifest


def _require_tree(paths: Iterable[str]) -> None:
    folders = {str(folder) for path in paths for folder in PurePosixPath(path).parents}
    if both := folders.intersection(paths):
        raise Refused(f"{both.pop()} cannot be both a file and a folder.")


def _digest(manifest: Manifest) -> str:
    return hashlib.sha256(
        json.dumps(sorted((path, blob.digest) for path, blob in manifest.items())).encode()
    ).hexdigest()


def _add_rows(version: Version, manifest: Manifest) -> None:
    VersionFile.objects.bulk_create(
        VersionFile(team_id=version.team_id, version=version, path=path, blob=blob) for path, blob in manifest.items()
    )


def _name_for(manifest: Manifest) -> str:
    """The name of the likeliest graph file, or of its folder where the file is only called `model`."""
    graph = min(map(PurePosixPath, manifest), key=lambda path: (path.suffix.lower() not in GRAPH_SUFFIXES, path))
    name = graph.parent.name if graph.stem == "model" and graph.parent.name else graph.stem
    return name[:MAX_NAME].strip() or "model"  # Typed names are stripped too, and must find it again.
