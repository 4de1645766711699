from __future__ import annotations

from typing import ClassVar

from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.db import models

from shapelens_web.rows import Row, TeamRow


class UserManager(BaseUserManager["User"]):
    def create_user(self, email: str, password: str | None = None, name: str = "") -> User:
        user = User(email=email.lower(), name=name)
        user.set_password(password)
        user.save()
        return user

    create_superuser = create_user


class User(AbstractBaseUser):
    email = models.EmailField(unique=True)
    name = models.CharField(max_length=100, blank=True)
    is_active = models.BooleanField(default=True)

    objects: ClassVar[UserManager] = UserManager()

    USERNAME_FIELD = EMAIL_FIELD = "email"

    def __str__(self) -> str:
        return self.name or self.email


class Role(models.TextChoices):
    """From the least to the most that one may do."""

    VIEWER = "viewer"
    MEMBER = "member"
    OWNER = "owner"


class Team(Row):
    name = models.CharField(max_length=100)

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return f"/teams/{self.id}/"


class Membership(TeamRow):
    user = models.ForeignKey(User, models.CASCADE, related_name="memberships")
    role = models.CharField(max_length=10, choices=Role)

    class Meta:
        constraints = (models.UniqueConstraint(fields=["team", "user"], name="one_membership"),)


class Secret(models.Model):
    """Proof of something, of which only the SHA-256 digest is kept."""

    digest = models.CharField(max_length=64, unique=True)
    expires_at = models.DateTimeField()

    class Meta:
        abstract = True


class Invitation(Secret, TeamRow):
    role = models.CharField(max_length=10, choices=Role)
    note = models.CharField(max_length=100, blank=True)
    issuer = models.ForeignKey(Membership, models.CASCADE, related_name="invitations")


class Token(Secret, TeamRow):
    """Acts as its member in that one team, and ends with the membership."""

    membership = models.ForeignKey(Membership, models.CASCADE, related_name="tokens")
    parent = models.ForeignKey("self", models.CASCADE, null=True, related_name="+", help_text="The token that made it.")
    name = models.CharField(max_length=100)
    prefix = models.CharField(max_length=12)
    read_only = models.BooleanField(default=False)
    last_used_at = models.DateTimeField(null=True)


class SignInLink(Secret, Row):
    user = models.ForeignKey(User, models.CASCADE)
    destination = models.CharField(max_length=200)


class Activity(TeamRow):
    """Who did what, in words that outlast the people and things that they name."""

    who = models.CharField(max_length=254)
    action = models.CharField(max_length=40)
    text = models.TextField()
    link = models.CharField(max_length=200, blank=True)

    class Meta:
        indexes = (models.Index(fields=["team", "-created_at"]),)
