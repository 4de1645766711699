"""100 uploads while every process and service is killed in turn: none is lost, and each job ends once."""

import hashlib
import signal
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import psutil

from shapelens_cli.client import Client
from tests.servers import Server, listens, services, until
from tests.tiny_onnx import save_conv

JOBS = 100
SETTINGS = {"SHAPELENS_JOB_LEASE_SECONDS": "5", "SHAPELENS_LOG_LEVEL": "info"}


def kill(server, role):
    for process in until(lambda: server.processes(role), f"a {role} process running"):
        with suppress(psutil.NoSuchProcess):
            process.kill()


def kill_everything(server):
    for process in psutil.Process(server.process.pid).children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            process.kill()
    server.stop(signal.SIGKILL)
    until(lambda: not listens(server.port), "the port closing")
    server.start()


def restart(service, how):
    service.stop(how)
    time.sleep(3)
    service.start()


def run(server, folder, blows):
    models = [save_conv(folder / f"model{number}.onnx", filters=number + 1) for number in range(JOBS)]
    client = Client(server.url, server.token)
    step = JOBS // len(blows)

    def push(path):
        time.sleep(0.3)
        return client.call("POST", "versions/", json={"uploads": [client.upload(path.name, path, lambda _: None)]})

    def is_running():
        return client.call("GET", "jobs/?state=running")["results"] or all(each.done() for each in pushes)

    pushes = []
    with ThreadPoolExecutor(4) as pool:
        for at, (name, blow) in enumerate(blows.items(), start=1):
            batch = models[len(pushes) : JOBS if at == len(blows) else at * step]
            pushes += [pool.submit(push, path) for path in batch]
            pushes[-len(batch) // 2].result()
            until(is_running, "a job running")
            print(f"  {name}", flush=True)
            blow()
        versions = [client.settled("versions", each.result(), time.monotonic() + 300) for each in pushes]

    for number, (path, version) in enumerate(zip(models, versions, strict=True)):
        assert (version["status"], version["number"], version["parameters"]) == ("ok", 1, 27 * (number + 1)), version
        (file,) = client.call("GET", f"versions/{version['id']}/files/")
        stored = client.http.get(f"versions/{version['id']}/files/{file['id']}/").content
        assert stored == path.read_bytes() and file["sha256"] == hashlib.sha256(stored).hexdigest()
        assert client.call("GET", f"jobs/{version['analysis_job']}/files/result.json")["ok"]
    jobs = client.call("GET", "jobs/?limit=200")["results"]
    assert Counter(job["state"] for job in jobs) == {"done": JOBS}
    assert max(Counter(entry["job"] for entry in server.events("job ended")).values()) == 1
    repeated = sum(job["attempt"] > 1 for job in jobs)
    assert repeated, "no blow hit a running job"
    print(f"  {JOBS} uploads kept, {JOBS} jobs ended once, {repeated} of them after another attempt")


def process_blows(server):
    return {
        "kill -9 of the worker": lambda: kill(server, "worker"),
        "kill -9 of the web server": lambda: kill(server, "web"),
        "kill -9 of everything": lambda: kill_everything(server),
    }


def main():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        print("Embedded defaults")
        with Server(folder / "embedded", **SETTINGS) as server:
            run(server, folder, process_blows(server))
        print("Redis and PostgreSQL")
        with services() as (redis, postgres, variables), Server(folder / "real", **SETTINGS, **variables) as server:
            outages = {
                "kill -9 of Redis, restarted empty": lambda: restart(redis, signal.SIGKILL),
                "crash of PostgreSQL": lambda: restart(postgres, postgres.crash_signal),
            }
            run(server, folder, outages | process_blows(server))


if __name__ == "__main__":
    main()
