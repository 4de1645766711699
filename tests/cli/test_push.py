import json
import os
import socket
import ssl
import subprocess
import sys
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler
from types import SimpleNamespace

import httpx
import pytest

from shapelens_cli.client import Client, ServerError
from tests.conftest import or_skip
from tests.servers import program, serving
from tests.tiny_onnx import save_conv


def push(server, *arguments, **variables):
    return server.run("push", *arguments, "--project", "push", **variables)


def test_a_folder_sends_the_files_that_its_model_names_and_no_others(server, tmp_path):
    save_conv(tmp_path / "my export" / "model.onnx", data_file="weights.bin")
    (tmp_path / "my export" / "notes.txt").write_text("private")
    version = json.loads(push(server, tmp_path / "my export", "--wait", "--json").stdout)
    assert (version["model_name"], version["status"], version["missing_files"]) == ("my export", "ok", [])
    assert version["url"] == f"{server.url}/versions/{version['id']}/"
    paths = [file["path"] for file in server.call("GET", f"versions/{version['id']}/files/")]
    assert paths == ["my export/model.onnx", "my export/weights.bin"]


def test_waiting_exits_as_the_checks_say(server, tmp_path):
    first = server.push(save_conv(tmp_path / "gated.onnx"), project="push")
    server.call("POST", "aliases/", json={"version": first["id"], "name": "production"})
    server.call("PATCH", f"models/{first['model']}/", json={"checks": 'against = "production"'})
    assert push(server, save_conv(tmp_path / "gated.onnx", then="Sigmoid"), "--wait").returncode == 0
    failed = push(server, save_conv(tmp_path / "gated.onnx", filters=4), "--wait")
    assert failed.returncode == 1
    assert "failed    No breaking change against production" in failed.stdout
    assert failed.stdout.splitlines()[-1].startswith(f"{server.url}/versions/")


def test_sizes_are_analysed_and_only_names_are_kept(server, tmp_path):
    model = save_conv(tmp_path / "sized.onnx")
    named = json.loads(push(server, model, "--shape", "n,3,side,side", "--dim", "side=10", "--wait", "--json").stdout)
    assert (named["sizes"]["ok"], named["sizes"]["measured_at"]) == (True, "n=1")
    refused = push(server, model, "--shape", "1x3x2x2", "--label", "small", "--wait")
    assert (refused.returncode, "At these sizes: Conv" in refused.stdout) == (1, True)
    latest = server.call("GET", "versions/?model_name=sized")["results"][0]
    assert (latest["number"], latest["status"], latest["request"]["shapes"]) == (2, "ok", {"": "n,3,side,side"})
    mistyped = push(server, model, "--shape", "image=1,3,8,8", "--wait")
    assert (mistyped.returncode, '"image"' in mistyped.stderr) == (2, True)


@pytest.mark.parametrize(
    ("variables", "cause"),
    [
        ({"SHAPELENS_TOKEN": ""}, "Set SHAPELENS_TOKEN"),
        ({"SHAPELENS_TOKEN": "sl_wrong"}, "revoked or expired"),
    ],
    ids=["no token", "wrong token"],
)
def test_a_wrong_setting_is_named(server, tmp_path, variables, cause):
    result = push(server, save_conv(tmp_path / "m.onnx"), **variables)
    assert (result.returncode, cause in result.stderr, len(result.stderr.splitlines())) == (2, True, 1)


def test_a_server_that_is_not_there_is_named(server, tmp_path):
    with socket.socket() as deaf:  # Bound, so that no other test's server takes the port.
        deaf.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{deaf.getsockname()[1]}"
        result = push(server, save_conv(tmp_path / "m.onnx"), SHAPELENS_URL=url)
    assert (result.returncode, f"Cannot reach {url}" in result.stderr, len(result.stderr.splitlines())) == (2, True, 1)


@contextmanager
def breaking_relay(port, cut_after):
    """Passes connections on to the server, and cuts the first once it has carried `cut_after` bytes."""
    carried = []

    def pump(source, target, index):
        with suppress(OSError):
            while (data := source.recv(1 << 16)) and (index != 0 or carried[0] < cut_after):
                target.sendall(data)
                if index is not None:
                    carried[index] += len(data)
        for end in (source, target):
            with suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)
        source.close()

    def accept():
        with suppress(OSError):
            while client := listener.accept()[0]:
                upstream = socket.create_connection(("127.0.0.1", port))
                carried.append(0)
                threading.Thread(target=pump, args=(client, upstream, len(carried) - 1), daemon=True).start()
                threading.Thread(target=pump, args=(upstream, client, None), daemon=True).start()

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=accept, daemon=True).start()
        yield f"http://127.0.0.1:{listener.getsockname()[1]}", carried


def test_an_upload_resumes_after_a_broken_connection(server, tmp_path):
    model = save_conv(tmp_path / "large.onnx", filters=60_000)
    with breaking_relay(server.port, cut_after=4 << 20) as (url, carried):
        result = push(server, model, "--json", SHAPELENS_URL=url)
    assert json.loads(result.stdout)["size"] == model.stat().st_size
    assert len(carried) > 1
    assert sum(carried) < model.stat().st_size + (2 << 20)


@pytest.mark.parametrize(("label", "cause"), [("plain", "proxy"), ("caf\udce9", "UTF-8")], ids=["proxy", "encoding"])
def test_a_request_that_never_arrives_names_its_cause(label, cause):
    client = Client("http://127.0.0.1", "token")
    proxy = httpx.MockTransport(lambda _: httpx.Response(413, html="<h1>Too large</h1>"))
    client.http = httpx.Client(base_url=client.url, transport=proxy)
    with pytest.raises(ServerError, match=cause):
        client.call("POST", "versions/", json={"label": label})


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere no variable moves the system's list of authorities")
def test_a_certificate_must_be_one_that_the_system_trusts(monkeypatch, tmp_path):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    make = "req -x509 -nodes -newkey ed25519 -subj /CN=models -addext subjectAltName=IP:127.0.0.1"
    with or_skip():
        subprocess.run([program("openssl"), *make.split(), "-keyout", key, "-out", certificate], check=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with serving(BaseHTTPRequestHandler, context) as server:
        url = f"https://127.0.0.1:{server.server_port}"
        with pytest.raises(ServerError, match="certificates that this system trusts"):
            Client(url, "token").call("GET", "me/")
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
        with pytest.raises(ServerError, match="answered 501"):
            Client(url, "token").call("GET", "me/")


@pytest.mark.parametrize(
    ("name", "value"), [("ALL_PROXY", "socks://127.0.0.1"), ("SHAPELENS_URL", "http://me:pw@127.0.0.1")]
)
def test_a_variable_that_httpx_would_misread_is_named(monkeypatch, name, value):
    for variable in [each for each in os.environ if each.lower().endswith("_proxy")]:
        monkeypatch.delenv(variable)
    monkeypatch.setenv("SHAPELENS_URL", "http://127.0.0.1")
    monkeypatch.setenv(name, value)
    with pytest.raises(ServerError, match=name):
        Client(os.environ["SHAPELENS_URL"], "token")


def test_a_throttled_call_is_repeated_when_the_server_says(monkeypatch):
    answers, pauses = [httpx.Response(200, json="done"), httpx.Response(429, headers={"Retry-After": "7"})], []
    monkeypatch.setattr("shapelens_cli.client.time", SimpleNamespace(monotonic=lambda: 0, sleep=pauses.append))
    client = Client("http://127.0.0.1", "token")
    client.http = httpx.Client(base_url=client.url, transport=httpx.MockTransport(lambda _: answers.pop()))
    assert (client.call("GET", "me/"), pauses) == ("done", [7])
