"""The time to a drawn graph, beside Netron's on the same files in the same run."""

import json
import statistics
import subprocess
import tempfile

from benchmarks.common import SHARED, Targets, model_file, oracle_python
from benchmarks.first_graph import seconds_to_graph
from tests.servers import Server, chromium
from tests.viewer.driver import DRAWN

RUNS = 3
NETRON_TIMEOUT = 300
SCREEN = {"width": 1440, "height": 900}
MODELS = {
    "mindir/net_unet": None,
    "lite/public-retinaface": None,
    "onnx/public-minilm": None,
    "bench/resnet50": 1,
    "bench/bert_base": 1,
    "onnx/large_llama_script": 20,
}
"""Each with how many times as fast as Netron it must be with the upload and the analysis included."""


def netron_report(path, timeout):
    command = [oracle_python("onnx"), SHARED / "bench/netron_time.py", path, "--timeout", str(timeout)]
    return json.loads(subprocess.run(command, capture_output=True, check=False).stdout)


def netron_seconds(path):
    times = []
    while len(times) < RUNS and sum(times) < 20:
        report = netron_report(path, NETRON_TIMEOUT)
        if report["status"] != "drawn":
            raise SystemExit(f"Netron did not draw {path}: {report}")
        times.append(report["seconds"])
    return statistics.median(times)


def opened(browser, cookies, url):
    """A page with an empty cache, once it has drawn the graph, and how many seconds that took."""
    page = browser.new_page(viewport=SCREEN)
    page.context.add_cookies(cookies)
    page.goto(url, wait_until="commit")
    page.wait_for_function(DRAWN, polling=100, timeout=120_000)
    return page, page.evaluate("performance.getEntriesByName('graph-drawn')[0].startTime") / 1000


def seconds_to_open(browser, cookies, url):
    times = []
    for _ in range(RUNS):
        page, seconds = opened(browser, cookies, url)
        page.context.close()
        times.append(seconds)
    return statistics.median(times)


def main():
    targets = Targets()
    with tempfile.TemporaryDirectory() as folder, Server(folder) as server, chromium() as browser:
        page = browser.new_page(viewport=SCREEN)
        page.goto(server.sign_in_link())
        for name, with_upload in MODELS.items():
            path = model_file(name)
            netron = netron_seconds(path)
            if with_upload:
                whole = statistics.median(seconds_to_graph(server, page, path) for _ in range(RUNS))
                what = f"{name}, uploaded, analysed and drawn in {whole:.2f} s, Netron {netron:.2f} s"
                targets.at_least(what, netron / whole, with_upload, "×")
            seconds = seconds_to_open(browser, page.context.cookies(), server.push(path)["url"])
            targets.at_least(f"{name}, opened in {seconds:.2f} s, Netron {netron:.2f} s", netron / seconds, 2, "×")
            for model in server.call("GET", "models/")["results"]:
                server.call("DELETE", f"models/{model['id']}/")
    targets.exit()


if __name__ == "__main__":
    main()
