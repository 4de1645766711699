"""From choosing a file in the browser to its graph on screen, and the memory that the analysis takes."""

import statistics
import tempfile
import threading
import time
from contextlib import contextmanager, suppress

import psutil

from benchmarks.common import Targets, model_file
from tests.servers import Server, chromium

RUNS = 3
SETTLE_SECONDS = 1
"""Between runs, so that each finds the machine idle."""


@contextmanager
def peak_memory(server, role):
    """A list whose one item becomes the most MB that any of these processes held. It is sampled every 5 ms."""
    peak, over = [0], threading.Event()

    def watch():
        while not over.wait(0.005):
            for process in server.processes(role):
                with suppress(psutil.Error):
                    peak[0] = max(peak[0], process.memory_info().rss / 1e6)

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield peak
    finally:
        over.set()
        watcher.join()


def seconds_to_graph(server, page, path):
    page.goto(server.url)
    time.sleep(SETTLE_SECONDS)
    start = time.time()
    page.locator("input[type=file]").set_input_files(path)
    page.wait_for_url("**/versions/**", wait_until="commit")
    page.wait_for_function("() => performance.getEntriesByName('graph-drawn').length", timeout=120_000)
    drawn = page.evaluate("performance.timeOrigin + performance.getEntriesByName('graph-drawn')[0].startTime")
    page.goto("about:blank")
    (model,) = server.call("GET", "models/")["results"]
    server.call("DELETE", f"models/{model['id']}/")
    return drawn / 1000 - start


def main():
    targets = Targets()
    with tempfile.TemporaryDirectory() as folder, Server(folder) as server, chromium() as browser:
        page = browser.new_page(viewport={"width": 1440, "height": 900})
        page.goto(server.sign_in_link())
        for name in (
            "mindir/net_unet",
            "mindir/large_llama",
            "onnx/large_llama_script",
            "bench/resnet50",
            "bench/bert_base",
        ):
            seconds = statistics.median(seconds_to_graph(server, page, model_file(name)) for _ in range(RUNS))
            if name == "mindir/large_llama":
                targets.at_most(f"{name}, from choosing the file to its graph", seconds, 3, " s")
            else:
                print(f"       {name}, from choosing the file to its graph: {seconds:.2f} s", flush=True)
        time.sleep(SETTLE_SECONDS)
        with peak_memory(server, "child") as peak:
            assert server.push(model_file("bench/bert_base"))["status"] == "ok"
        targets.at_most("bench/bert_base (438 MB), memory of the job's process", peak[0], 100, " MB")
    targets.exit()


if __name__ == "__main__":
    main()
