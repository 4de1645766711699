"""A job past its time or memory fails alone, a cancelled one stops, and a full disk is refused cleanly."""

import http.client
import json
import socket
import struct
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import onnx
from onnx import TensorProto, helper

from tests.models import model_path
from tests.servers import Server, services, until
from tests.tiny_onnx import save_conv

MIB = 1 << 20


def save_chain(path, length=600_000):
    nodes = [helper.make_node("Relu", [f"t{at}"], [f"t{at + 1}"]) for at in range(length)]
    ends = [[helper.make_tensor_value_info(f"t{at}", TensorProto.FLOAT, ["n"])] for at in (0, length)]
    onnx.save(helper.make_model(helper.make_graph(nodes, "chain", *ends)), str(path))
    return path


def fails_alone(server, heavy, code):
    version = server.push(heavy, wait=False, model=code)
    assert server.push(model_path("mindir/net_unet"), label=code)["status"] == "ok"
    job = server.ended({"id": version["analysis_job"]})
    assert (job["error_code"], job["attempt"]) == (code, 1), job
    assert server.push(model_path("onnx/net_unet_script"), label=code)["status"] == "ok"
    print(f"  {code}: {job['error']}")


def stops_when_told(server, heavy):
    address = f"jobs/{server.push(heavy, wait=False, model='stopped')['analysis_job']}/"

    def running():
        until(lambda: server.call("GET", address)["state"] == "running", "the job running")

    running()
    server.call("POST", f"{address}cancel/")
    until(lambda: not any((server.data / "work").iterdir()), "the cancelled job stopping", 5)
    server.call("POST", f"{address}retry/")
    running()
    assert server.stop() == 0
    server.start()
    assert until(lambda: server.call("GET", address)["attempt"] == 3, "the job being taken up again", 10)
    server.call("POST", f"{address}cancel/")
    print("  a cancelled job stops, and one that Ctrl-C interrupts runs again at the next start")


@contextmanager
def small_disk(folder):
    folder.mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=80m", "tmpfs", folder], check=False).returncode:
        raise SystemExit("The full-disk check mounts a small tmpfs, which needs root on Linux.")
    try:
        yield folder
    finally:
        subprocess.run(["umount", "--lazy", folder], check=True)


@contextmanager
def filled(disk, leaving):
    filler = disk / "filler"
    with filler.open("wb", buffering=0) as file:
        try:
            while file.write(bytes(1 << 16)):
                pass
        except OSError:
            file.truncate(file.tell() - leaving)
    yield
    filler.unlink()


def full_disk(server, disk, model):
    def stored():
        return {path for path in (server.data / "files").rglob("*") if path.is_file()}

    version, content = server.push(model), model.read_bytes()
    upload = server.call("POST", "uploads/", json={"path": "late.onnx", "size": len(content)})
    before = stored()
    with filled(disk, leaving=3 * MIB):
        refused = server.api.put(f"uploads/{upload['id']}/?offset=0", content=content)
        assert (refused.status_code, refused.json()["error"]["code"]) == (507, "disk_full")
        pushed = server.run("push", model, "--label", "no room")
        assert (pushed.returncode, "disk is full" in pushed.stderr) == (2, True), pushed.stderr
        export = server.job(version, "export")
        assert export["error_code"] == "disk_full", export
    with filled(disk, leaving=0):
        answers = [server.api.post("projects/", json={"name": f"project {number}"}) for number in range(300)]
        assert {answer.status_code for answer in answers} <= {201, 507}, {answer.text for answer in answers[-3:]}
    until(lambda: not any((server.data / "work").iterdir()), "the work folder being cleared", 5)
    assert stored() == before
    assert server.job(version, "export")["downloads"]
    server.call("PUT", f"uploads/{upload['id']}/?offset=0", content=content)
    assert server.settled(server.call("POST", "versions/", json={"uploads": [upload["id"]]}))["status"] == "ok"
    print(f"  full disk: {json.dumps(export['error'])}; nothing half-written, and all works again with room")


def paused_download(folder):
    """Its thread is given back, with the limit on a stalled connection cut to a second."""
    with Server(folder) as server:
        version = server.push(save_conv(folder / "large.onnx", filters=400_000))
        (file,) = server.call("GET", f"versions/{version['id']}/files/")
        (web, *_) = server.processes("web")
        with socket.create_server(("127.0.0.1", 0)) as listener:
            listener.setsockopt(socket.SOL_SOCKET, socket.SO_SNDTIMEO, struct.pack("ll", 1, 0))
            command = [*web.cmdline()[:-1], str(listener.fileno())]
            given = {"env": server.environment, "stdin": subprocess.PIPE, "stderr": subprocess.DEVNULL}
            with subprocess.Popen(command, pass_fds=[listener.fileno()], **given):
                connection = http.client.HTTPConnection(*listener.getsockname())
                address = f"/api/v1/versions/{version['id']}/files/{file['id']}/"
                connection.request("GET", address, headers={"Authorization": f"Bearer {server.token}"})
                response = connection.getresponse()
                time.sleep(6)
                received = sum(map(len, iter(lambda: response.read(MIB), b"")))
                connection.close()
    assert (response.status, received < file["size"]) == (200, True)
    print("  a paused download is dropped")


def check(folder, heavy, variables):
    with Server(folder / "memory", SHAPELENS_JOB_MEMORY_MB="150", **variables) as server:
        fails_alone(server, heavy, "memory_limit")
    shared = variables | {"SHAPELENS_DATA": str(server.data)}
    with Server(folder / "time", SHAPELENS_JOB_SECONDS="3", **shared) as server:
        fails_alone(server, heavy, "time_limit")
    with Server(folder / "stop", **shared) as server:
        stops_when_told(server, heavy)
    with small_disk(folder / "disk") as disk, Server(folder / "full", SHAPELENS_DATA=str(disk), **variables) as server:
        full_disk(server, disk, save_conv(folder / "wide.onnx", filters=80_000))


def main():
    with tempfile.TemporaryDirectory() as name:
        heavy = save_chain(Path(name, "chain.onnx"))
        print("Embedded defaults")
        check(Path(name, "embedded"), heavy, {})
        paused_download(Path(name, "paused"))
        print("Redis and PostgreSQL")
        with services() as (_, _, variables):
            check(Path(name, "real"), heavy, variables)


if __name__ == "__main__":
    main()
