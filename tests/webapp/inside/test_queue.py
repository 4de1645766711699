from datetime import timedelta
from unittest import mock

import pytest
from django.utils import timezone
from kombu import Connection

from shapelens_web.celery import app
from shapelens_web.jobs import housekeeping, queue, services
from shapelens_web.jobs.broker import Transport
from shapelens_web.jobs.models import Job
from tests.webapp.inside.people import Person, finish_jobs


def lose_workers():
    Job.objects.update(lease=timezone.now() - timedelta(seconds=5))
    queue.requeue_lost()


def status_of(person, version):
    found = person.call("GET", f"versions/{version['id']}/")
    return found["status"], found["message"]


def test_a_job_that_ran_twice_ends_once(owner):
    version = owner.push()
    frozen = queue.claim()
    queue.requeue_lost()
    assert queue.claim() is None
    lose_workers()
    second = queue.claim()
    assert not queue.renew(frozen, "reading")
    assert not queue.finish(frozen, error="too late")
    assert queue.finish(second, error="in time")
    assert not queue.finish(second, error="again")
    assert status_of(owner, version) == ("failed", "in time")


def test_a_job_fails_on_its_third_loss_and_can_be_retried(owner):
    version = owner.push()
    for _ in range(3):
        assert queue.claim()
        lose_workers()
    assert status_of(owner, version) == ("failed", queue.LOST)
    owner.call("POST", f"jobs/{version['analysis_job']}/retry/")
    assert status_of(owner, version) == ("pending", "")
    finish_jobs()
    assert status_of(owner, version) == ("ok", "")


def test_a_cancelled_job_stays_cancelled(owner):
    version = owner.push()
    running = queue.claim()
    assert owner.call("POST", f"jobs/{version['analysis_job']}/cancel/")["state"] == "cancelled"
    assert not queue.renew(running, "reading")
    assert not queue.finish(running, error="too late")


def test_analyses_are_claimed_before_exports(owner):
    version = owner.push()
    finish_jobs()
    for kind in ("export", "infer"):
        owner.call("POST", "jobs/", {"version": version["id"], "kind": kind})
    assert [queue.claim().kind, queue.claim().kind] == ["infer", "export"]


def test_an_equal_request_is_the_same_job(owner):
    version = owner.push()
    spellings = ({"x": "1x3x8x8"}, {"x": [1, 3, 8, 8]}, {"x": "1,3,8,9"})
    bodies = [{"version": version["id"], "kind": "infer", "request": {"shapes": shapes}} for shapes in spellings]
    assert [owner.send("POST", "jobs/", body).status_code for body in bodies] == [201, 200, 201]


def test_an_upload_is_accepted_with_the_broker_down(owner):
    with mock.patch.object(app, "send_task", side_effect=ConnectionRefusedError):
        version = owner.push()
    assert str(queue.claim().id) == version["analysis_job"]


def test_a_new_engine_analyses_a_version_again_when_it_is_opened(owner):
    version = owner.push()
    finish_jobs()
    page = f"/versions/{version['id']}/"
    assert b'id="viewer"' in owner.client.get(page).content
    with mock.patch.object(services, "engine_digest", return_value="another"):
        assert b"Waiting for a worker" in owner.client.get(page).content


@pytest.mark.parametrize("opened", ["/versions/{id}/", "versions/{id}/", "/jobs/{diff_job}/"])
def test_a_new_engine_makes_a_diff_again(owner, opened):
    first, second = owner.push(b"1"), owner.push(b"2")
    finish_jobs()
    with mock.patch.object(services, "engine_digest", return_value="another"):
        owner.send("GET", opened.format(**second))
        remade = Job.objects.get(kind="diff", state="queued")
        finish_jobs(ok=False)
        now = owner.call("GET", f"versions/{second['id']}/")
        assert (now["diff_job"], now["compatibility"]) == (str(remade.id), "failed")
        assert str(remade.against_id) == first["id"]
        Job.objects.update(ended_at=timezone.now() - timedelta(days=40))
        housekeeping.tidy()
        assert owner.client.get(f"/jobs/{second['diff_job']}/").url == remade.get_absolute_url()


def test_a_new_engine_repeats_the_checks_that_a_version_had(owner):
    first = owner.push(b"1")
    owner.call("PATCH", f"models/{first['model']}/", {"checks": "budget.flops = 1"})
    owner.push(b"2")
    owner.call("PATCH", f"models/{first['model']}/", {"checks": "budget.flops = 2"})
    finish_jobs()
    with mock.patch.object(services, "engine_digest", return_value="another"):
        job = Job.objects.get(id=owner.call("GET", f"versions/{first['id']}/")["check_job"])
    assert (job.state, job.options["checks"]) == ("queued", "budget.flops = 1")


def test_the_embedded_broker_needs_no_temporary_folder(tmp_path):
    folders = dict.fromkeys(("data_folder_in", "data_folder_out", "control_folder"), str(tmp_path))
    with Connection(transport=Transport, transport_options=folders) as broker, broker.SimpleQueue("q") as messages:
        messages.put("wake up")
        with mock.patch("tempfile.tempdir", str(tmp_path / "cleared" / "away")):
            assert (messages.get_nowait().payload, messages.qsize()) == ("wake up", 0)


def test_only_probes_may_use_another_host_name(owner):
    statuses = [owner.client.get(path, HTTP_HOST="web:8000").status_code for path in ("/healthz", "/api/v1/me/")]
    assert statuses == [200, 400]


def test_metrics_need_their_token(owner, settings):
    owner.push()
    assert Person(token="").send("GET", "/metrics").status_code == 401
    settings.METRICS_TOKEN = "scraper"
    assert owner.token().send("GET", "/metrics").status_code == 401
    assert (
        b'shapelens_jobs{kind="symbolic",state="queued"} 1.0' in Person(token="scraper").send("GET", "/metrics").content
    )
