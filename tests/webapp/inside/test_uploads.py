import errno
import hashlib
import io
from datetime import timedelta
from unittest import mock

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone

from shapelens_web.accounts.actors import Actor
from shapelens_web.errors import Refused
from shapelens_web.jobs import housekeeping
from shapelens_web.registry import uploads
from shapelens_web.registry.models import Upload
from shapelens_web.registry.storage import FolderStore
from tests.webapp.inside.people import Person, stored_files

CONTENT = b"0123456789"


def start(person, **fields):
    return person.call("POST", "uploads/", {"path": "m.onnx", "size": len(CONTENT), **fields})["id"]


def test_chunks_join_and_a_repeated_one_changes_nothing(owner):
    upload = start(owner)
    assert owner.call("PUT", f"uploads/{upload}/?offset=0", CONTENT[:4])["offset"] == 4
    assert owner.refusal("PUT", f"uploads/{upload}/?offset=0", CONTENT[:4])[0] == 409
    assert owner.refusal("PUT", f"uploads/{upload}/?offset=4", CONTENT)[0] == 400
    assert owner.refusal("POST", "versions/", {"uploads": [upload]})[0] == 409
    owner.call("PUT", f"uploads/{upload}/?offset=4", CONTENT[4:])
    version = owner.call("POST", "versions/", {"uploads": [upload]})
    (file,) = owner.call("GET", f"versions/{version['id']}/files/")
    assert file["sha256"] == hashlib.sha256(CONTENT).hexdigest()
    assert owner.send("GET", f"versions/{version['id']}/files/{file['id']}/").getvalue() == CONTENT
    assert len(stored_files()) == 1


def test_the_bytes_before_a_broken_connection_are_kept(owner):
    upload = Upload.objects.get(id=start(owner))
    with pytest.raises(Refused, match="offset 3"):
        uploads.append(upload, io.BytesIO(CONTENT[:3]), by=Actor.signed_in(owner.user), offset=0, length=10)
    assert owner.call("GET", f"uploads/{upload.id}/")["offset"] == 3


def test_a_digest_finds_the_earlier_upload_and_is_verified(owner):
    digest = hashlib.sha256(CONTENT).hexdigest()
    upload = start(owner, sha256=digest)
    assert start(owner, sha256=digest) == upload
    owner.call("PUT", f"uploads/{upload}/?offset=0", CONTENT[::-1])
    assert owner.refusal("POST", "versions/", {"uploads": [upload]})[0] == 400
    assert stored_files() == []


def test_a_failure_while_storing_loses_nothing(owner):
    upload = owner.upload(CONTENT)
    with mock.patch.object(FolderStore, "put_file", side_effect=OSError(errno.ENOSPC, "No space left on device")):
        assert owner.refusal("POST", "versions/", {"uploads": [upload]}) == (507, "disk_full")
    assert owner.call("POST", "versions/", {"uploads": [upload]})["size"] == len(CONTENT)


def test_what_cannot_fit_is_refused_before_a_byte_is_sent(owner, settings):
    assert owner.refusal("POST", "uploads/", {"path": "m", "size": settings.MAX_FILE_BYTES + 1}) == (413, "too_large")
    settings.MAX_FILE_BYTES = 1 << 62
    assert owner.refusal("POST", "uploads/", {"path": "m", "size": 1 << 61}) == (507, "disk_full")


@pytest.mark.parametrize("path", ["../m", "/etc/m", "a/../../m", "a\\..\\..\\m", ".", "a/", "a\nb", "模" * 100])
def test_a_path_stays_inside_the_upload(owner, path):
    assert owner.refusal("POST", "uploads/", {"path": path, "size": 1}) == (400, "invalid")


def test_paths_must_make_a_tree(owner):
    for paths in (("a", "a/b"), ("a", "./a")):
        assert owner.refusal("POST", "versions/", {"uploads": [owner.upload(b"x", path) for path in paths]})[0] == 400


@pytest.mark.parametrize(
    ("body", "status"),
    [
        ('{"name": "项目"}'.encode("utf-8-sig"), 201),
        (b'\r\n{ "name" : " a " }\r\n', 201),
        ('{"name": "a"}'.encode("utf-16"), 400),
        (b'{"name": "a",}', 400),
        (b'{"name": "a", "nmae": "b"}', 400),
        (b'{"name": "\\ud800"}', 400),
        (b"[]", 400),
        (b"[" * 900 + b"]" * 900, 400),
        (b" " * (2 << 20), 413),
    ],
    ids=range(9),
)
def test_json_is_read_or_refused_with_a_cause(owner, body, status):
    response = owner.client.post("/api/v1/projects/", body, "application/json")
    assert response.status_code == status
    assert status == 201 or response.json()["error"]["message"]


def test_a_second_file_in_a_single_request_is_not_dropped(owner):
    files = [SimpleUploadedFile(name, CONTENT) for name in ("m.onnx", "m.data")]
    assert owner.client.post("/api/v1/versions/from-file/", {"file": files}).status_code == 400


@pytest.mark.parametrize(("path", "size"), [("/account/sign-in/", 2 << 20), ("/api/v1/versions/from-file/", 101 << 20)])
def test_a_large_form_is_refused_before_it_is_stored(path, size):
    assert Person().client.post(path, {"file": io.BytesIO()}, CONTENT_LENGTH=str(size)).status_code == 413


def test_a_write_that_would_do_nothing_is_no_success(owner):
    assert owner.refusal("POST", "projects", {"name": "no slash"}) == (404, "not_found")
    assert owner.client.generic("PATCH", "/api/v1/me/", headers={"Transfer-Encoding": "chunked"}).status_code == 411


def test_an_upload_that_is_taken_up_again_does_not_expire(owner):
    digest = hashlib.sha256(CONTENT).hexdigest()
    upload = start(owner, sha256=digest)
    Upload.objects.update(created_at=timezone.now() - timedelta(days=3))
    assert start(owner, sha256=digest) == upload
    housekeeping.tidy()
    assert owner.call("PUT", f"uploads/{upload}/?offset=0", CONTENT)["offset"] == len(CONTENT)


def test_a_form_past_djangos_limits_is_not_blamed_on_the_address(owner):
    response = owner.client.post("/api/v1/versions/from-file/", {"note": "x" * (3 << 20)})
    assert (response.status_code, "too long" in response.json()["error"]["message"]) == (400, True)
