"""Naming and organising: projects, models, their checks and aliases."""

import re

from django.db import transaction

from shapelens.checks import Checks
from shapelens_web.accounts.actors import Actor
from shapelens_web.accounts.models import Role, Team
from shapelens_web.accounts.teams import lock_team
from shapelens_web.errors import Conflict, Refused
from shapelens_web.jobs import routine
from shapelens_web.registry.models import Alias, Model, Project, Version


@transaction.atomic
def create_project(team: Team, name: str, *, by: Actor) -> Project:
    """The team's project with this name, which may exist already."""
    by.require(Role.MEMBER, team.id)
    lock_team(team.id)
    project, created = Project.objects.get_or_create(team=team, name=name)
    if created:
        by.log(team.id, "project.created", f"created the project {name}")
    return project


@transaction.atomic
def rename_project(project: Project, name: str, *, by: Actor) -> Project:
    by.require(Role.MEMBER, project.team_id)
    lock_team(project.team_id)
    if Project.objects.filter(team_id=project.team_id, name=name).exclude(id=project.id).exists():
        raise Conflict(f"The team already has a project called {name}.")
    by.log(project.team_id, "project.renamed", f"renamed the project {project} to {name}")
    project.name = name
    project.save(update_fields=["name"])
    return project


@transaction.atomic
def update_model(
    model: Model, *, by: Actor, name: str | None = None, project: str | None = None, checks: str | None = None
) -> Model:
    by.require(Role.MEMBER, model.team_id)
    lock_team(model.team_id)
    home = create_project(model.team, project, by=by) if project else model.project
    name = name or model.name
    if (home, name) != (model.project, model.name):
        if home.models.filter(name=name).exists():
            raise Conflict(f"{home} already has a model called {name}.")
        text = f"renamed {model.project}/{model} to {home}/{name}"
        by.log(model.team_id, "model.renamed", text, model.get_absolute_url())
        model.project, model.name = home, name
        model.save(update_fields=["project", "name"])
    if checks is not None and checks != model.checks:
        Checks.from_toml(checks)
        model.checks = checks
        model.save(update_fields=["checks"])
        by.log(model.team_id, "model.checks", f"changed the checks of {model}", model.get_absolute_url())
        routine.check_again(model)
    return model


@transaction.atomic
def set_alias(version: Version, name: str, *, by: Actor) -> Alias:
    """Point the model's alias at this version, wherever it pointed before."""
    by.require(Role.MEMBER, version.team_id)
    if re.fullmatch(r"v?\d+", name):
        raise Refused(f"{name} reads as a version number; choose another name for the alias.")
    lock_team(version.team_id)
    alias, _ = Alias.objects.update_or_create(
        team_id=version.team_id, model=version.model, name=name, defaults={"version": version}
    )
    by.log(version.team_id, "alias.set", f"pointed {name} at {version}", version.get_absolute_url())
    routine.check_again(version.model)
    return alias


@transaction.atomic
def delete_alias(alias: Alias, *, by: Actor) -> None:
    by.require(Role.MEMBER, alias.team_id)
    lock_team(alias.team_id)
    by.log(alias.team_id, "alias.deleted", f"removed the alias {alias.name} of {alias.model}")
    alias.delete()
    routine.check_again(alias.model)
