"""Adds 10,000 analysed versions, with their jobs and log entries, to the installation that service.py names."""

from datetime import timedelta

import shapelens_web

MODELS, VERSIONS_EACH = 500, 20


def fill():
    from django.db import connection
    from django.utils import timezone

    from shapelens_web.accounts.models import Activity, Team
    from shapelens_web.jobs.models import Job
    from shapelens_web.registry.models import Model, Project, Version

    team, now = Team.objects.get(), timezone.now()
    projects = Project.objects.bulk_create(Project(team=team, name=f"project {number}") for number in range(20))
    models = [
        Model(team=team, project=projects[at % 20], name=f"model {at}", last_number=VERSIONS_EACH)
        for at in range(MODELS)
    ]
    versions, jobs, entries = [], [], []
    for number in range(1, VERSIONS_EACH + 1):
        for at, model in enumerate(models):
            common = {"team": team, "created_at": now + timedelta(microseconds=len(versions))}
            figures = dict.fromkeys(("size", "parameters", "flops", "memory"), (10 + number) * 10**6)
            version = Version(model=model, number=number, is_latest=number == VERSIONS_EACH, **figures, **common)
            version.status, version.compatibility = "ok", "failed" if at % 40 == 0 else "passed"
            version.against = versions[-MODELS] if number > 1 else None
            own = [
                Job(
                    version=version,
                    kind=kind,
                    key=kind,
                    priority=0,
                    state="done",
                    queued_at=now,
                    ended_at=now,
                    **common,
                )
                for kind in ("symbolic", "diff")
            ]
            version.analysis_job, version.diff_job = (job.id for job in own)
            versions.append(version)
            jobs += own
            entries.append(Activity(who="Owner", action="version.created", text=f"uploaded {version}", **common))
    for rows in (models, versions, jobs, entries):
        type(rows[0]).objects.bulk_create(rows, batch_size=500)
    if connection.vendor == "postgresql":  # Which its autovacuum would do within a minute.
        connection.cursor().execute("ANALYZE")


shapelens_web.setup()
fill()
