"""The S3 store against a stand-in for stores that know only the plainest requests. verify/s3.py uses a real one."""

from http.server import BaseHTTPRequestHandler
from urllib.parse import parse_qs, urlsplit

import pytest

from shapelens_web.errors import Unavailable
from shapelens_web.registry.bucket import BucketStore
from tests.servers import serving


class PlainStore(BaseHTTPRequestHandler):
    """Lists one key a page, keeps what is named `locked`, and has no POST."""

    protocol_version = "HTTP/1.1"

    @property
    def key(self):
        return urlsplit(self.path).path.removeprefix("/models").lstrip("/")

    def answer(self, status, body=b""):
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def do_PUT(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        if any("checksum" in name.lower() for name in self.headers):
            return self.answer(400)
        self.server.objects[self.key] = body
        return self.answer(200)

    def do_DELETE(self):
        if self.key.endswith("locked"):
            return self.answer(403)
        del self.server.objects[self.key]
        return self.answer(204)

    def do_GET(self):
        if self.key:
            return self.answer(200, self.server.objects[self.key])
        query = {name: value for name, (value,) in parse_qs(urlsplit(self.path).query).items()}
        after = query.get("continuation-token", "")
        keys = sorted(key for key in self.server.objects if key.startswith(query["prefix"]) and key > after)
        more = "<IsTruncated>true</IsTruncated><NextContinuationToken>{0}</NextContinuationToken>"
        page = f"<Contents><Key>{{0}}</Key></Contents>{more}".format(keys[0]) if keys else ""
        return self.answer(200, f"<ListBucketResult>{page}</ListBucketResult>".encode())


@pytest.fixture
def bucket(monkeypatch, tmp_path):
    with serving(PlainStore) as server:
        server.objects = {}
        variables = {"AWS_ACCESS_KEY_ID": "key", "AWS_SECRET_ACCESS_KEY": "secret", "AWS_EC2_METADATA_DISABLED": "true"}
        variables |= {"AWS_ENDPOINT_URL": f"http://127.0.0.1:{server.server_port}", "no_proxy": "127.0.0.1"}
        for name, value in variables.items():
            monkeypatch.setenv(name, value)
        yield BucketStore("models", tmp_path), server.objects


def test_a_file_is_kept_without_the_newer_checksums(bucket, tmp_path):
    store, _ = bucket
    (tmp_path / "file").write_bytes(b"weights")
    store.put_file("team/blob", tmp_path / "file")
    stream, size = store.open("team/blob")
    assert (stream.read(), size) == (b"weights", 7)


def test_deleting_follows_every_page_and_spares_a_longer_name(bucket):
    store, objects = bucket
    objects.update(dict.fromkeys(["job/1/a", "job/1/b", "job/1/c", "job/10/a"], b""))
    store.delete("job/1")
    assert list(objects) == ["job/10/a"]


def test_a_refusal_to_delete_is_not_taken_for_success(bucket):
    store, objects = bucket
    objects["job/locked"] = b""
    with pytest.raises(Unavailable):
        store.delete("job")
