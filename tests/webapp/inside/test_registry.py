import re
import sqlite3
from datetime import timedelta
from html import unescape
from unittest import mock

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from shapelens_web.jobs import housekeeping, queue, runner
from shapelens_web.jobs.models import Job
from shapelens_web.registry import deletion
from shapelens_web.registry.models import Project, Upload
from tests.webapp.inside.people import finish_jobs, stored_files


def again(person, version):
    return person.call("GET", f"versions/{version['id']}/")


def test_each_variant_is_diffed_against_its_own_last_version(owner):
    float_1, int8_1 = owner.push(b"1"), owner.push(b"2", variant="int8")
    float_2, int8_2 = owner.push(b"3"), owner.push(b"4", variant="int8")
    assert [each["number"] for each in (float_1, int8_1, float_2, int8_2)] == [1, 2, 3, 4]
    assert [each["against"] for each in (int8_1, float_2, int8_2)] == [None, float_1["id"], int8_1["id"]]


@pytest.mark.parametrize("reference", ["production", "v1", "1", "first"])
def test_against_takes_an_alias_a_number_or_a_label(owner, reference):
    first, _ = owner.push(b"1", label="first"), owner.push(b"2")
    owner.call("POST", "aliases/", {"version": first["id"], "name": "production"})
    assert owner.push(b"3", against=reference)["against"] == first["id"]


def test_an_unreadable_upload_is_no_baseline(owner):
    good = owner.push(b"good")
    finish_jobs()
    owner.push(b"bad")
    queue.finish(queue.claim(), error="This is no model.")
    assert owner.push(b"next")["against"] == good["id"]


def test_a_repeated_push_is_the_same_version(owner):
    first = owner.push(commit="a")
    assert owner.push(commit="a")["id"] == first["id"]
    assert owner.push(commit="b")["number"] == 2
    assert len(stored_files()) == 1


def test_dimension_names_pass_to_the_next_version(owner):
    first = owner.push(b"1")
    named = owner.call("PATCH", f"versions/{first['id']}/", {"request": {"shapes": {"x": "n,3,h,w"}}})
    assert named["analysis_job"] != first["analysis_job"]
    assert owner.push(b"2")["request"]["shapes"] == {"x": "n,3,h,w"}


def test_moving_an_alias_checks_the_latest_version_against_it(owner):
    first, second, third = (owner.push(bytes([n])) for n in range(3))
    owner.call("PATCH", f"models/{first['model']}/", {"checks": 'against = "production"'})
    for baseline in (first, second):
        owner.call("POST", "aliases/", {"version": baseline["id"], "name": "production"})
        assert owner.call("GET", f"jobs/{again(owner, third)['check_job']}/")["against"] == baseline["id"]
    finish_jobs(ok=False)
    assert again(owner, third)["checks"] == "failed"
    assert owner.refusal("PATCH", f"models/{first['model']}/", {"checks": "budget.flop = 1"})[0] == 400


def test_only_missing_files_can_be_added(owner):
    version = owner.push()
    finish_jobs(missing_files=["weights"])
    assert again(owner, version)["status"] == "problems"
    address = f"versions/{version['id']}/files/"
    assert owner.refusal("POST", address, {"uploads": [owner.upload(b"other", "m.onnx")]})[0] == 409
    completed = owner.call("POST", address, {"uploads": [owner.upload(b"data", "weights")]})
    assert (completed["status"], completed["size"]) == ("pending", 9)


def test_deleting_keeps_a_file_until_its_last_version_goes(owner):
    first, second, other = (
        owner.push(b"same", label="1"),
        owner.push(b"same", label="2"),
        owner.push(b"same", model="other"),
    )
    finish_jobs()
    owner.call("DELETE", f"versions/{first['id']}/")
    assert (again(owner, second)["against"], again(owner, second)["compatibility"]) == (None, "none")
    owner.call("DELETE", f"models/{second['model']}/")
    assert sorted(path.read_bytes() for path in stored_files()) == [b"same", b"{}"]
    owner.call("DELETE", f"versions/{other['id']}/")
    assert stored_files() == []


def test_deleting_the_latest_version_makes_the_one_before_it_the_latest(owner):
    first, second = owner.push(b"1"), owner.push(b"2")
    alias = owner.call("POST", "aliases/", {"version": second["id"], "name": "production"})
    assert owner.refusal("DELETE", f"versions/{second['id']}/")[0] == 409
    owner.call("DELETE", f"aliases/{alias['id']}/")
    owner.call("DELETE", f"versions/{second['id']}/")
    third = owner.push(b"3")
    assert (third["number"], third["against"]) == (3, first["id"])


@pytest.mark.parametrize("what", ["projects", "teams"])
def test_deleting_a_project_or_team_frees_only_its_storage(owner, stranger, what):
    owner.push(b"ours"), owner.push(b"ours too")
    finish_jobs()
    stranger.push(b"theirs")
    owner.call("DELETE", f"{what}/{owner.team.id if what == 'teams' else Project.objects.get(team=owner.team).id}/")
    assert [path.read_bytes() for path in stored_files()] == [b"theirs"]


def test_housekeeping_drops_what_has_expired_and_no_version(owner):
    version = owner.push(b"kept")
    owner.call("POST", "jobs/", {"version": version["id"], "kind": "cost"})
    owner.upload(b"abandoned")
    finish_jobs()
    long_ago = timezone.now() - timedelta(days=40)
    Upload.objects.update(created_at=long_ago)
    Job.objects.update(ended_at=long_ago)
    housekeeping.tidy()
    assert [str(job.id) for job in Job.objects.all()] == [version["analysis_job"]]
    assert sorted(path.read_bytes() for path in stored_files()) == [b"kept", b"{}"]


def test_the_log_says_who_did_what(owner):
    version = owner.add("member").push(model="unet")
    owner.call("DELETE", f"versions/{version['id']}/")
    entries = [(entry["who"], entry["text"]) for entry in owner.call("GET", "activity/?limit=2")["results"]]
    assert entries == [("ours@example.com", "deleted unet v1"), ("member1@example.com", "uploaded unet v1")]


def test_pages_of_a_list_hold_each_row_once(owner):
    ids, address = [owner.push(bytes([n]))["id"] for n in range(5)], "/api/v1/versions/?limit=2"
    listed = []
    while address:
        page = owner.client.get(address).json()
        listed, address = listed + [row["id"] for row in page["results"]], page["next"]
    assert listed == ids[::-1]


def test_the_dashboard_searches_filters_and_shows_changes(owner):
    owner.push(b"1", model="unet", commit="4f2a9c1")
    finish_jobs(parameters=1000)
    owner.push(b"2", model="unet")
    finish_jobs(parameters=1500)
    owner.push(b"3", model="<b>bert</b>", project="text")
    finish_jobs(ok=False)

    def listed(query):
        page = owner.client.get(f"{owner.team.get_absolute_url()}?{query}").content.decode()
        assert "<b>" not in page
        rows = [re.findall(r"<td.*?</td>", row, re.DOTALL) for row in page.split("<tr>")[2:]]
        return [[unescape(" ".join(re.sub("<.*?>", " ", cell).split())) for cell in row[:3:2]] for row in rows]

    assert listed("search=UNE") == [["unet v2 General", "1.5 k +50%"]]
    assert listed("search=4f2a") == [["unet v1 General · 4f2a9c1", "1 k"]]
    assert listed("show=broken") == listed("project=text") == [["<b>bert</b> v1 text", "–"]]


def test_lists_and_dashboards_make_a_fixed_number_of_queries(owner):
    def add(count):
        for n in range(count):
            for model in ("main", f"other {count} {n}"):
                version = owner.push(f"{count} {n}".encode(), model=model)
                owner.call("POST", "aliases/", {"version": version["id"], "name": f"alias {count} {n}"})
        return owner.push(bytes([count]), model="main")

    def queries(address):
        with CaptureQueriesContext(connection) as made:
            assert owner.send("GET", address).status_code == 200
        return len(made)

    team, model = owner.team.get_absolute_url(), f"/models/{add(1)['model']}/"
    addresses = [
        team,
        f"{team}jobs/",
        f"{team}activity/",
        model,
        "versions/",
        "models/",
        "jobs/",
        "activity/",
        "aliases/",
    ]
    few = list(map(queries, addresses))
    add(4)
    assert list(map(queries, addresses)) == few


def test_a_version_pushed_before_its_baseline_proves_unreadable_gets_another(owner):
    good = owner.push(b"good")
    finish_jobs()
    _, hasty = owner.push(b"bad"), owner.push(b"next")
    with mock.patch.object(runner, "run_child", return_value={"error": "This is no model.", "error_code": "bad_file"}):
        runner.run_job(queue.claim())
    assert owner.call("GET", f"jobs/{again(owner, hasty)['diff_job']}/")["against"] == good["id"]
    assert b"Retry" not in owner.client.get(f"{owner.team.get_absolute_url()}jobs/").content


def test_a_diff_without_a_result_is_not_shown_as_ok(owner):
    _, second = owner.push(b"1"), owner.push(b"2")
    owner.call("POST", f"jobs/{second['diff_job']}/cancel/")
    finish_jobs()
    page = owner.client.get(owner.team.get_absolute_url()).content
    assert (b"not compared" in page, b">ok<" in page) == (True, False)


def test_supplying_a_baselines_weights_compares_it_again(owner):
    first, second = owner.push(b"1"), owner.push(b"2")
    finish_jobs(missing_files=["weights"])
    owner.call("POST", f"versions/{first['id']}/files/", {"uploads": [owner.upload(b"data", "weights")]})
    assert again(owner, second)["diff_job"] != second["diff_job"]


def test_a_check_on_request_finds_the_alias_and_refuses_a_misspelt_option(owner):
    first, second = owner.push(b"1"), owner.push(b"2")
    owner.call("POST", "aliases/", {"version": first["id"], "name": "production"})
    body, checks = {"version": second["id"], "kind": "check"}, 'against = "production"'
    assert owner.call("POST", "jobs/", body | {"options": {"checks": checks}})["against"] == first["id"]
    assert owner.refusal("POST", "jobs/", body | {"options": {"check": checks}})[0] == 400


def test_a_model_named_after_its_file_can_be_named_again(owner):
    first = owner.push(b"1", "unet .onnx")
    assert owner.push(b"2", model=first["model_name"])["model"] == first["model"]


def test_a_misspelt_filter_does_not_list_everything(owner):
    owner.push()
    assert owner.refusal("GET", "versions/?alais=production") == (400, "invalid")


@pytest.mark.skipif(connection.vendor != "sqlite", reason="it lowers a limit of SQLite's")
def test_a_model_with_more_files_than_a_statement_has_parameters_is_deleted(owner):
    version = owner.call("POST", "versions/", {"uploads": [owner.upload(bytes([n]), str(n)) for n in range(13)]})
    limit = connection.connection.setlimit(sqlite3.SQLITE_LIMIT_VARIABLE_NUMBER, 12)
    try:
        with mock.patch.object(deletion, "IDS_AT_ONCE", 5):
            owner.call("DELETE", f"models/{version['model']}/")
    finally:
        connection.connection.setlimit(sqlite3.SQLITE_LIMIT_VARIABLE_NUMBER, limit)
    assert stored_files() == []
