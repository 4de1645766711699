from __future__ import annotations

from django.db import models

from shapelens_web.accounts.models import User
from shapelens_web.registry.models import Version
from shapelens_web.rows import JsonText, TeamRow


class Kind(models.TextChoices):
    SYMBOLIC = "symbolic"
    INFER = "infer"
    CALLS = "calls"
    COST = "cost"
    EXPLAIN = "explain"
    QUESTION = "question"
    DIFF = "diff"
    CHECK = "check"
    EXPORT = "export"


class State(models.TextChoices):
    QUEUED = "queued"
    RUNNING = "running"
    DONE = "done"
    FAILED = "failed"
    CANCELLED = "cancelled"


UNFINISHED = (State.QUEUED, State.RUNNING)
OWN_JOBS: dict[str, str] = {Kind.SYMBOLIC: "analysis_job", Kind.DIFF: "diff_job", Kind.CHECK: "check_job"}
"""The fields of a version that name the jobs which it gets unasked."""


class Job(TeamRow):
    """The row is the truth about a job: a message on the broker only wakes a worker."""

    version = models.ForeignKey(Version, models.CASCADE, related_name="jobs")
    against = models.ForeignKey(Version, models.CASCADE, null=True, related_name="+")
    kind = models.CharField(max_length=10, choices=Kind)
    request = JsonText(default=dict)
    options = JsonText(default=dict)
    key = models.CharField(max_length=64, help_text="A digest of all that decides the result.")
    user = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    priority = models.PositiveSmallIntegerField(help_text="The lowest is claimed first.")

    state = models.CharField(max_length=10, choices=State, default=State.QUEUED)
    stage = models.CharField(max_length=40, blank=True)
    attempt = models.PositiveIntegerField(default=0)
    losses = models.PositiveSmallIntegerField(default=0)
    lease = models.DateTimeField(null=True)
    queued_at = models.DateTimeField()
    started_at = models.DateTimeField(null=True)
    ended_at = models.DateTimeField(null=True)

    error = models.TextField(blank=True)
    error_code = models.CharField(max_length=20, blank=True)
    summary = JsonText(default=dict)
    downloads = JsonText(default=list)

    class Meta:
        constraints = (models.UniqueConstraint(fields=["version", "key"], name="one_job"),)
        indexes = (
            models.Index(fields=["state", "priority", "queued_at"]),
            models.Index(fields=["team", "-created_at"]),
            models.Index(fields=["team", "state", "-created_at"]),
            models.Index(fields=["user", "queued_at"]),
        )

    def get_absolute_url(self) -> str:
        return f"/jobs/{self.id}/"

    def get_files_url(self) -> str:
        return f"/api/v1/jobs/{self.id}/files/"

    @property
    def ended(self) -> bool:
        return self.state not in UNFINISHED

    @property
    def storage_key(self) -> str:
        return f"{self.team_id}/results/{self.id}"

    @property
    def results_key(self) -> str:
        """Each attempt has its own, so that a worker that has lost the job cannot spoil the result."""
        return f"{self.storage_key}/{self.attempt}"
