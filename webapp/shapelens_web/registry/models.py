from __future__ import annotations

from pathlib import Path

from django.conf import settings
from django.db import models

from shapelens_web.accounts.models import User
from shapelens_web.rows import JsonText, TeamRow

MAX_PATH = 500


class Project(TeamRow):
    name = models.CharField(max_length=100)

    class Meta:
        constraints = (models.UniqueConstraint(fields=["team", "name"], name="one_project_name"),)

    def __str__(self) -> str:
        return self.name


class Model(TeamRow):
    project = models.ForeignKey(Project, models.CASCADE, related_name="models")
    name = models.CharField(max_length=100)
    checks = models.TextField(blank=True, help_text="The text of a shapelens.toml.")
    last_number = models.PositiveIntegerField(default=0)

    class Meta:
        constraints = (models.UniqueConstraint(fields=["project", "name"], name="one_model_name"),)
        indexes = (models.Index(fields=["team", "-created_at"]),)

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return f"/models/{self.id}/"

    def aliased(self, alias: str | None) -> Version | None:
        return self.versions.filter(aliases__name=alias).first() if alias else None


class Status(models.TextChoices):
    PENDING = "pending"
    OK = "ok"
    PROBLEMS = "problems"
    FAILED = "failed"


class Gate(models.TextChoices):
    """How a version stands against its checks, or against the version that it is compared with."""

    NONE = "none"
    PENDING = "pending"
    PASSED = "passed"
    FAILED = "failed"
    UNDECIDED = "undecided"


class Version(TeamRow):
    model = models.ForeignKey(Model, models.CASCADE, related_name="versions")
    number = models.PositiveIntegerField()
    variant = models.CharField(max_length=50, blank=True)
    is_latest = models.BooleanField(default=True, help_text="Whether it is the newest of its variant.")
    label = models.CharField(max_length=100, blank=True)
    commit = models.CharField(max_length=100, blank=True)
    note = models.TextField(blank=True)
    author = models.CharField(max_length=254)
    digest = models.CharField(max_length=64, help_text="SHA-256 of the paths and digests of its files.")
    size = models.BigIntegerField()
    request = JsonText(default=dict)
    against = models.ForeignKey("self", models.SET_NULL, null=True, related_name="+")

    # Its own three jobs, with their findings copied here so that a list reads one table.
    analysis_job = models.UUIDField(null=True)
    diff_job = models.UUIDField(null=True)
    check_job = models.UUIDField(null=True)
    status = models.CharField(max_length=10, choices=Status, default=Status.PENDING)
    compatibility = models.CharField(max_length=10, choices=Gate, default=Gate.NONE)
    checks = models.CharField(max_length=10, choices=Gate, default=Gate.NONE)
    message = models.TextField(blank=True, help_text="Why the analysis failed, or the first problem that it found.")
    format = models.CharField(max_length=10, blank=True)
    parameters = models.FloatField(null=True)
    flops = models.FloatField(null=True)
    memory = models.FloatField(null=True)
    partial = models.BooleanField(default=False, help_text="Whether FLOPs and memory leave something out.")
    measured_at = models.TextField(blank=True, help_text="The sizes at which FLOPs and memory were counted.")
    missing_files = JsonText(default=list)

    class Meta:
        constraints = (models.UniqueConstraint(fields=["model", "number"], name="one_version_number"),)
        indexes = (
            models.Index(fields=["team", "-created_at"]),
            models.Index(fields=["model", "-created_at"]),
            models.Index(fields=["team", "-created_at"], condition=models.Q(is_latest=True), name="latest_versions"),
        )

    def __str__(self) -> str:
        return f"{self.model.name} v{self.number}"

    def get_absolute_url(self) -> str:
        return f"/versions/{self.id}/"

    def get_diff_url(self) -> str | None:
        return f"/jobs/{self.diff_job}/" if self.diff_job else None

    def alias_names(self) -> list[str]:
        return sorted(alias.name for alias in self.aliases.all())


class Alias(TeamRow):
    model = models.ForeignKey(Model, models.CASCADE, related_name="aliases")
    version = models.ForeignKey(Version, models.CASCADE, related_name="aliases")
    name = models.CharField(max_length=50)

    class Meta:
        constraints = (models.UniqueConstraint(fields=["model", "name"], name="one_alias_name"),)


class Blob(TeamRow):
    """A stored file. Equal files are kept once within a team, and never shared with another."""

    digest = models.CharField(max_length=64)
    size = models.BigIntegerField()

    class Meta:
        constraints = (models.UniqueConstraint(fields=["team", "digest"], name="one_blob"),)

    @property
    def key(self) -> str:
        return f"{self.team_id}/blobs/{self.id}"


class VersionFile(TeamRow):
    version = models.ForeignKey(Version, models.CASCADE, related_name="files")
    path = models.CharField(max_length=MAX_PATH)
    blob = models.ForeignKey(Blob, models.RESTRICT, related_name="uses")

    class Meta:
        constraints = (models.UniqueConstraint(fields=["version", "path"], name="one_file_path"),)
        ordering = ("path",)


class Upload(TeamRow):
    """A file on its way in. Its bytes grow in `part` until it is sealed as a blob."""

    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    path = models.CharField(max_length=MAX_PATH)
    size = models.BigIntegerField()
    sha256 = models.CharField(max_length=64, blank=True)
    blob = models.ForeignKey(Blob, models.CASCADE, null=True, related_name="uploads")

    @property
    def part(self) -> Path:
        return settings.DATA_DIR / "uploads" / str(self.id)

    @property
    def offset(self) -> int:
        if self.blob_id:
            return self.size
        return self.part.stat().st_size if self.part.exists() else 0


class Trash(models.Model):
    """Stored files to delete. Noted with the deletion of their rows, so that a crash cannot leave them behind."""

    key = models.CharField(max_length=200)
