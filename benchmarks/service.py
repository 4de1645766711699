"""The service on loopback: upload to result, a 5 GB upload, and lists and dashboards over 10,000 versions."""

import http.client
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx

from benchmarks.common import Targets
from benchmarks.first_graph import SETTLE_SECONDS, peak_memory
from tests.models import model_path
from tests.servers import Server, services

CLIENTS = 20
REQUESTS_EACH = 60
THINK_SECONDS = 0.5
"""Each client waits up to twice this long between requests, which is quicker than any person."""
LARGE_BYTES = 5 * 10**9


def upload_to_result(server):
    content, times = model_path("mindir/net_unet").read_bytes(), []
    for number in range(9):
        time.sleep(SETTLE_SECONDS)
        start = time.perf_counter()
        version = server.call("POST", "versions/from-file/", files={"file": (f"unet{number}.mindir", content)})
        assert server.result({"id": server.settled(version)["analysis_job"]})["ok"]
        times.append(time.perf_counter() - start)
    return 1000 * statistics.median(times)


def large_upload(server):
    path = server.folder / "large.bin"
    with path.open("wb") as file:
        file.truncate(LARGE_BYTES)
    start = time.perf_counter()
    with peak_memory(server, "web") as peak:
        version = server.push(path, wait=False)
    print(f"       5 GB uploaded and stored in {time.perf_counter() - start:.0f} s")
    server.call("DELETE", f"models/{version['model']}/")
    return peak[0]


def latencies(server, think_seconds):
    """Milliseconds by address. http.client, because the clients share the server's cores."""
    version = server.call("GET", "versions/?limit=1")["results"][0]
    team = f"/teams/{version['team']}/"
    addresses = {
        "team": team,
        "search": f"{team}?search=model+7",
        "jobs": f"{team}jobs/",
        "model": f"/models/{version['model']}/",
    }
    addresses |= {f"API {name}": f"/api/v1/{name}/" for name in ("versions", "models", "jobs", "activity")}
    cookies = httpx.get(server.sign_in_link(), trust_env=False).cookies
    headers = {"Cookie": "; ".join(map("=".join, cookies.items()))}
    times = defaultdict(list)

    def client(seed):
        chance, connection = random.Random(seed), http.client.HTTPConnection("127.0.0.1", server.port)
        for number in range(-len(addresses), REQUESTS_EACH):  # The first round warms the server up.
            name = list(addresses)[(seed + number) % len(addresses)]
            time.sleep(chance.uniform(0, 2 * think_seconds))
            start = time.perf_counter()
            connection.request("GET", addresses[name], headers=headers)
            response = connection.getresponse()
            assert (response.status, bool(response.read())) == (200, True)
            if number >= 0:
                times[name].append(1000 * (time.perf_counter() - start))

    with ThreadPoolExecutor(CLIENTS) as pool:
        list(pool.map(client, range(CLIENTS)))
    return times


def p95(times):
    return statistics.quantiles(times, n=20)[-1]


def measure(name, server, targets):
    targets.at_most(f"{name}: a small model from upload to result", upload_to_result(server), 400, " ms")
    targets.at_most(f"{name}: the web process during a 5 GB upload", large_upload(server), 200, " MB")
    subprocess.run([sys.executable, Path(__file__).with_name("many_versions.py")], env=server.environment, check=True)
    for address, times in latencies(server, THINK_SECONDS).items():
        targets.at_most(f"{name}: {address} at p95, {CLIENTS} clients that pause", p95(times), 100, " ms")
    flat_out = [each for times in latencies(server, 0).values() for each in times]
    targets.at_most(f"{name}: all at p95, {CLIENTS} clients that never pause", p95(flat_out), 100, " ms")


def main():
    targets = Targets()
    with tempfile.TemporaryDirectory() as folder:
        with Server(Path(folder, "embedded")) as server:
            measure("embedded", server, targets)
        with services() as (_, _, variables), Server(Path(folder, "real"), **variables) as server:
            measure("PostgreSQL", server, targets)
    targets.exit()


if __name__ == "__main__":
    main()
