"""The templates refuse a name that they were not given, so each branch is drawn at least once."""

from shapelens_web.dashboard import base
from shapelens_web.jobs import queue
from shapelens_web.jobs.models import Job, Kind
from tests.webapp.inside.people import finish_jobs


def test_every_kind_of_job_has_a_page_in_every_state(owner):
    first, second, viewer = owner.push(b"1", model="other"), owner.push(b"2"), owner.add("viewer")
    for kind in Kind.values:
        against = first["id"] if kind in ("diff", "check") else None
        owner.call("POST", "jobs/", {"version": second["id"], "kind": kind, "against": against})

    def all_show(text):
        jobs = Job.objects.filter(version=second["id"])
        pages = [person.client.get(job.get_absolute_url()).text for job in jobs for person in (owner, viewer)]
        return all(text in page for page in pages)

    assert all_show("Waiting for a worker")
    while job := queue.claim():
        queue.finish(job, error="<no model>", error_code="bad_file")
    assert all_show("&lt;no model&gt;")
    Job.objects.update(state="queued", downloads=[{"name": "a b.onnx", "size": 1}])
    finish_jobs(ok=None, message="undecided", notes=["a note"], missing_files=list("abcd"))
    assert all_show("/files/")


def test_the_next_page_keeps_the_filters(owner, monkeypatch):
    monkeypatch.setattr(base, "PAGE_ROWS", 1)
    for name in ("a 1", "a 2", "a 3"):
        owner.push(model=name)
    page = owner.client.get(f"{owner.team.get_absolute_url()}?search=a&page=2").text
    assert ('href="?search=a&amp;page=1"' in page, 'href="?search=a&amp;page=3"' in page) == (True, True)
