"""Copying what a version's own jobs found onto the version."""

from typing import Any

from shapelens.text import printable
from shapelens_web.jobs.models import Job, Kind, State
from shapelens_web.registry.models import Gate, Status, Version

CANCELLED = "The analysis was cancelled."
FIGURES: dict[str, Any] = {
    "format": "",
    "parameters": None,
    "flops": None,
    "memory": None,
    "partial": False,
    "measured_at": "",
    "missing_files": [],
}


def copy_findings(job: Job) -> None:
    version = Version.objects.filter(id=job.version_id)
    if job.kind == Kind.SYMBOLIC:
        version.filter(analysis_job=job.id).update(**_analysis(job))
    elif job.kind == Kind.DIFF:
        version.filter(diff_job=job.id).update(compatibility=_gate(job))
    elif job.kind == Kind.CHECK:
        version.filter(check_job=job.id).update(checks=_gate(job))


def _analysis(job: Job) -> dict[str, Any]:
    if not job.ended:
        return {"status": Status.PENDING, "message": ""}
    if job.state != State.DONE:
        return {"status": Status.FAILED, "message": job.error or CANCELLED, **FIGURES}
    missing = job.summary["missing_files"]
    status = Status.OK if job.summary["ok"] and not missing else Status.PROBLEMS
    message = job.summary["message"] or (printable(f"{missing[0]} is missing or cut short") if missing else "")
    return {"status": status, "message": message, **{name: job.summary[name] for name in FIGURES}}


def _gate(job: Job) -> Gate:
    if not job.ended:
        return Gate.PENDING
    if job.state != State.DONE or job.summary["ok"] is None:
        return Gate.UNDECIDED
    return Gate.PASSED if job.summary["ok"] else Gate.FAILED
