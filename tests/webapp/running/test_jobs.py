"""Jobs on a real server, with its Celery worker and the engine."""

import json
import re
import zipfile

import pytest

import shapelens
from tests.models import model_path
from tests.tiny_onnx import save_conv

UNET = "mindir/net_unet"
SIZE = {"shapes": {"image": "2,3,64,96"}}


@pytest.fixture(scope="module")
def unet(server):
    return server.push(model_path(UNET), project="jobs")


def test_an_upload_is_analysed_unasked(unet):
    assert (unet["status"], unet["format"]) == ("ok", "mindir")
    assert unet["flops"] > unet["parameters"] > 0


@pytest.mark.parametrize("kind", ["infer", "symbolic", "calls", "cost", "explain"])
def test_a_job_gives_what_the_command_prints(server, unet, kind):
    printed = server.run(kind, model_path(UNET), "--shape", "image=2,3,64,96", "--json").stdout
    assert server.result(server.job(unet, kind, request=SIZE)) == json.loads(printed)


def test_rejected_sizes_are_a_result_and_a_wrong_name_is_a_failure(server, unet):
    rejected = server.job(unet, "infer", request={"shapes": {"image": "2,3,60,96"}})
    assert (rejected["state"], rejected["summary"]["ok"]) == ("done", False)
    misnamed = server.job(unet, "infer", request={"shapes": {"picture": "2,3,64,96"}})
    assert (misnamed["error_code"], "image" in misnamed["error"]) == ("bad_request", True)


def test_an_export_is_downloaded_or_refused(server, unet, tmp_path):
    (download,) = server.job(unet, "export", request=SIZE)["downloads"]
    (tmp_path / "pinned").write_bytes(server.api.get(download["url"]).content)
    assert [value.shape for value in shapelens.load(tmp_path / "pinned").analyse().inputs.values()] == [(2, 3, 64, 96)]
    refused = server.job(unet, "export", request={"shapes": {"image": "2,3,60,96"}})
    assert (refused["summary"]["ok"], refused["downloads"]) == (False, [])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (model_path(UNET).read_bytes()[:5000], "cut short|truncated|ends"),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:" + b"0" * 64 + b"\nsize 12345\n", "LFS"),
        (b"<!DOCTYPE html><html><body>Sign in</body></html>", "HTML|web page"),
    ],
    ids=["empty", "truncated", "pointer", "page"],
)
def test_a_bad_file_gets_one_sentence_everywhere(server, tmp_path, content, cause):
    (path := tmp_path / "bad.mindir").write_bytes(content)
    version = server.push(path, project="jobs")
    assert version["status"] == "failed"
    assert re.search(cause, version["message"])
    assert str(server.data) not in version["message"]
    pushed = server.run("push", path, "--wait")
    assert (pushed.returncode, pushed.stderr.replace(f"{tmp_path}/", "")) == (2, f"error: {version['message']}\n")


def test_an_archive_is_unpacked_once(server, tmp_path):
    with zipfile.ZipFile(tmp_path / "模型 v2.zip", "w") as archive:
        archive.write(model_path(UNET), "export/unet.mindir")
    version = server.push(tmp_path / "模型 v2.zip", project="jobs")
    unpacked = server.data / "cache" / version["id"] / "export" / "unet.mindir"
    first = unpacked.stat().st_ino
    assert server.job(version, "calls")["state"] == "done"
    assert (version["status"], version["model_name"], unpacked.stat().st_ino) == ("ok", "模型 v2", first)


def test_a_data_path_cannot_reach_the_servers_files(server, tmp_path):
    path = save_conv(tmp_path / "m.onnx", data_file="0123456789abcdefghi")
    path.write_bytes(path.read_bytes().replace(b"0123456789abcdefghi", b"../../../db.sqlite3"))
    job = server.job(server.push(path, project="jobs"), "export")
    assert (job["state"], job["downloads"]) == ("failed", [])


def test_a_model_of_several_files_is_exported_whole(server, tmp_path):
    path = save_conv(tmp_path / "split.onnx", filters=64, data_file="weights.bin")
    (download,) = server.job(server.push(path, tmp_path / "weights.bin", project="jobs"), "export")["downloads"]
    (copy := tmp_path / "copy" / download["name"]).parent.mkdir()
    copy.write_bytes(server.api.get(download["url"]).content)
    assert shapelens.load(copy).ir.missing_files == ()
