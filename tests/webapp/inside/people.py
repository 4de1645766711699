"""Callers of the in-process application, and a stand-in for the worker."""

import json
import tempfile
from pathlib import Path

from django.conf import settings
from django.test import Client

from shapelens_web.accounts.actors import Actor
from shapelens_web.accounts.models import Membership, User
from shapelens_web.accounts.teams import create_team
from shapelens_web.jobs import queue
from shapelens_web.jobs.findings import FIGURES
from shapelens_web.registry.storage import store

PASSWORD = "a long pass phrase"


class Person:
    def __init__(self, user=None, team=None, token=None):
        self.user, self.team = user, team
        self.client = Client(headers={"Authorization": f"Bearer {token}"} if token else {})
        if user:
            self.client.force_login(user)

    def send(self, method, path, body=None):
        path = path if path.startswith("/") else f"/api/v1/{path}"
        if isinstance(body, bytes):
            return self.client.generic(method, path, body, "application/octet-stream")
        return self.client.generic(method, path, "" if body is None else json.dumps(body), "application/json")

    def call(self, method, path, body=None):
        response = self.send(method, path, body)
        assert response.status_code < 300, response.content
        return response.json() if response.content else None

    def refusal(self, method, path, body=None):
        response = self.send(method, path, body)
        return response.status_code, response.json()["error"]["code"]

    def upload(self, content, path="m.onnx"):
        upload = self.call("POST", "uploads/", {"path": path, "size": len(content)})
        if content:
            self.call("PUT", f"uploads/{upload['id']}/?offset=0", content)
        return upload["id"]

    def push(self, content=b"model", path="m.onnx", **fields):
        return self.call("POST", "versions/", {"uploads": [self.upload(content, path)], **fields})

    def add(self, role):
        user = User.objects.create_user(f"{role}{User.objects.count()}@example.com", PASSWORD)
        Membership.objects.create(team=self.team, user=user, role=role)
        return Person(user, self.team)

    def token(self, **fields):
        return Person(team=self.team, token=self.call("POST", "tokens/", {"name": "script", **fields})["secret"])


def founder(name):
    user = User.objects.create_user(f"{name}@example.com", PASSWORD)
    return Person(user, create_team(name, by=Actor.signed_in(user)))


def finish_jobs(result="{}", **summary):
    """Ends every queued job as a worker would."""
    while job := queue.claim():
        folder = Path(tempfile.mkdtemp(dir=settings.DATA_DIR / "work"))
        (folder / "result.json").write_text(result)
        store().put_folder(job.results_key, folder)
        queue.finish(job, summary={"ok": True, "message": "", **FIGURES, **summary})


def stored_files():
    return sorted(
        path for part in ("files", "uploads") for path in (settings.DATA_DIR / part).rglob("*") if path.is_file()
    )
