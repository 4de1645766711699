"""Every route, as everyone who must not see or change a team's things."""

import re

import pytest
from django.apps import apps
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import URLResolver, get_resolver

from shapelens_web.registry.models import Project
from tests.webapp.inside.people import Person, finish_jobs, stored_files

SECRET = "classified"
METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE")
IGNORED_TABLES = ("Session",)


def routes(resolver=None, prefix="/"):
    for pattern in (resolver or get_resolver()).url_patterns:
        if isinstance(pattern, URLResolver):
            yield from routes(pattern, prefix + str(pattern.pattern))
        else:
            yield prefix + str(pattern.pattern)


@pytest.fixture
def things(owner):
    """One of everything, by the name of its route."""
    owner.call("PATCH", f"teams/{owner.team.id}/", {"name": SECRET})
    owner.call("PATCH", "me/", {"name": SECRET})
    names = {"project": SECRET, "model": SECRET, "label": SECRET}
    first, version = (owner.push(f"{SECRET}{n}".encode(), f"{SECRET}.onnx", **names) for n in (1, 2))
    finish_jobs(f'"{SECRET}"', missing_files=["weights"])
    return {
        "teams": owner.team.id,
        "members": owner.add("member").user.memberships.get().id,
        "invitations": owner.call("POST", "invitations/", {"note": SECRET})["id"],
        "tokens": owner.call("POST", "tokens/", {"name": SECRET})["id"],
        "projects": Project.objects.get().id,
        "models": version["model"],
        "aliases": owner.call("POST", "aliases/", {"name": SECRET, "version": first["id"]})["id"],
        "uploads": owner.call("POST", "uploads/", {"path": SECRET, "size": 3})["id"],
        "versions": version["id"],
        "jobs": version["analysis_job"],
        "queued": owner.call("POST", "jobs/", {"version": version["id"], "kind": "cost"})["id"],
        "cancelled": cancelled_job(owner, version),
        "file": owner.call("GET", f"versions/{version['id']}/files/")[0]["id"],
        "sealable": owner.upload(b"weights", "weights"),
    }


def cancelled_job(owner, version):
    job = owner.call("POST", "jobs/", {"version": version["id"], "kind": "calls"})
    return owner.call("POST", f"jobs/{job['id']}/cancel/")["id"]


def bodies(things):
    """What would succeed if an owner sent it. `test_an_owner_can` holds them to that."""
    team, version = {"team": str(things["teams"])}, things["versions"]
    return {
        "PATCH teams/ID/": {"name": "changed"},
        "PATCH members/ID/": {"role": "owner"},
        "POST invitations/": team,
        "POST tokens/": team | {"name": "new"},
        "POST projects/": team | {"name": "new"},
        "PATCH projects/ID/": {"name": "changed"},
        "PATCH models/ID/": {"name": "changed"},
        "POST aliases/": {"version": version, "name": "new"},
        "POST uploads/": team | {"path": "new", "size": 1},
        "PUT uploads/ID/": b"abc",
        "POST versions/": team | {"uploads": [things["sealable"]]},
        "POST versions/from-file/": team,
        "POST versions/example/": team,
        "PATCH versions/ID/": {"label": "changed"},
        "POST versions/ID/files/": {"uploads": [things["sealable"]]},
        "POST jobs/": {"version": version, "kind": "export"},
        "POST jobs/ID/cancel/": None,
        "POST jobs/ID/retry/": None,
    }


def requests(things):
    known = bodies(things)
    for route in routes():
        resource = route.removeprefix("/api/v1").split("/")[1]
        resource = {"cancel": "queued", "retry": "cancelled"}.get(route.split("/")[-2], resource)
        filled = {"<uuid:id>": things.get(resource), "<uuid:file>": things["file"], "<str:name>": "result.json"}
        path = re.sub(r"<\w+:\w+>", lambda found, filled=filled: str(filled.get(found[0], "wrong")), route)
        for method in METHODS if "sign-out" not in route else ():
            name = f"{method} {route.removeprefix('/api/v1/').replace('<uuid:id>', 'ID')}"
            query = "offset=0" if method == "PUT" else f"team={things['teams']}"
            yield name, method, f"{path}?{query}", known.get(name)


def send(person, name, method, path, body):
    if name == "POST versions/from-file/":
        return person.client.post(path, body | {"file": SimpleUploadedFile("new.onnx", b"new")})
    return person.send(method, path, body)


def snapshot():
    tables = [model for model in apps.get_models() if model.__name__ not in IGNORED_TABLES]
    rows = [{**row, "last_used_at": None} for model in tables for row in model.objects.order_by("pk").values()]
    return rows, {path: path.read_bytes() for path in stored_files()}


def walk(person, things):
    """What the person was shown, once it is clear that they changed nothing."""
    before, shown = snapshot(), {}
    for name, *request in requests(things):
        response = send(person, name, *request)
        shown[name] = response.status_code, response.getvalue().decode() + str(response.headers)
        assert response.status_code < 500, name
    assert snapshot() == before
    return shown


@pytest.mark.parametrize("who", ["outsider", "another team's owner", "another team's token", "removed member's token"])
def test_nothing_leaks_and_nothing_changes(owner, stranger, things, who):
    person = {"outsider": Person(), "another team's owner": stranger, "another team's token": stranger.token()}.get(who)
    if person is None:
        member = owner.add("member")
        person = member.token()
        owner.call("DELETE", f"members/{member.user.memberships.get().id}/")
    shown = walk(person, things)
    assert [name for name, (_, text) in shown.items() if SECRET in text] == []
    assert [name for name, (status, _) in shown.items() if "ID" in name and status < 300] == []


def test_an_outsider_gets_only_the_entrance(things):
    open_routes = {name for name, (status, _) in walk(Person(), things).items() if status == 200}
    assert {name for name in open_routes if "/account/" not in name} == {"GET /healthz"}


@pytest.mark.parametrize("who", ["viewer", "read-only token"])
def test_a_reader_sees_results_and_changes_nothing(owner, things, who):
    shown = walk(owner.add("viewer") if who == "viewer" else owner.token(read_only=True), things)
    for name in ("GET jobs/ID/files/<str:name>", "GET versions/ID/files/<uuid:file>/"):
        assert SECRET in shown[name][1]
    assert {shown[name][0] for name in bodies(things)} <= {403, 404}


def test_an_owner_can(owner, things):
    """Otherwise the walks would pass because their requests are wrong."""
    answers = {
        name: send(owner, name, method, path, body).status_code
        for name, method, path, body in sorted(requests(things), key=lambda request: request[1] != "GET")
        if name in bodies(things) or (method == "GET" and "ID" in name)
    }
    assert answers.keys() >= bodies(things).keys()
    assert {name: status for name, status in answers.items() if status >= 300 and status != 405} == {}
    writes = {
        f"{method.upper()} {path.removeprefix('/api/v1/').replace('{id}', 'ID')}"
        for path, methods in owner.call("GET", "schema/")["paths"].items()
        for method in methods
        if method not in ("get", "delete")
    }
    assert writes - bodies(things).keys() == {"POST teams/", "PATCH me/"}  # These touch no existing team.


def test_a_file_that_another_team_has_is_stored_and_analysed_afresh(owner, stranger):
    ours = owner.push(b"the same bytes")
    finish_jobs()
    upload = stranger.call("POST", "uploads/", {"path": "m.onnx", "size": 14, "sha256": sha256_of(owner, ours)})
    assert upload["offset"] == 0
    assert stranger.push(b"the same bytes")["status"] == "pending"
    assert [path.read_bytes() for path in stored_files()].count(b"the same bytes") == 2


def sha256_of(person, version):
    return person.call("GET", f"versions/{version['id']}/files/")[0]["sha256"]


def test_one_user_in_two_teams_cannot_mix_them(owner, stranger):
    ours, theirs = owner.push(), stranger.push()
    upload = owner.upload(b"ours")
    owner.user.memberships.create(team=stranger.team, role="member")
    assert owner.refusal("POST", "jobs/", {"version": ours["id"], "kind": "diff", "against": theirs["id"]})[0] == 404
    assert owner.refusal("POST", "versions/", {"team": str(stranger.team.id), "uploads": [upload]})[0] == 409
    assert owner.token(team=str(owner.team.id)).refusal("GET", f"versions/{theirs['id']}/")[0] == 404


def test_a_browser_must_send_its_csrf_token(owner):
    owner.client.handler.enforce_csrf_checks = True
    assert owner.refusal("POST", "projects/", {"name": "forged"}) == (403, "forbidden")


def test_a_result_name_cannot_leave_its_job(owner):
    version = owner.push()
    finish_jobs()
    for name in ("..", "..%5C..%5C..%5Cblobs", "%00"):
        assert owner.send("GET", f"jobs/{version['analysis_job']}/files/{name}").status_code in (400, 404)


def test_the_same_list_again_shows_the_present_rows_of_the_present_teams(owner, stranger):
    def listed(person):
        return [row["name"] for row in person.call("GET", "models/")["results"]]

    member = owner.add("member")
    assert listed(member) == []
    owner.push(model="ours"), stranger.push(model="theirs")
    assert (listed(member), listed(stranger)) == (["ours"], ["theirs"])
    assert member.send("GET", owner.team.get_absolute_url()).status_code == 200
    member.user.memberships.all().delete()
    assert (listed(member), member.send("GET", owner.team.get_absolute_url()).status_code) == ([], 404)
