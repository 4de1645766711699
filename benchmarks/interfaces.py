"""Every feature through every interface that offers it, in wall milliseconds. `interfaces.py FORMAT...` does a part.

Each format has a small network with a loop, a usual one, and a generated transformer of ten times the usual size. The
library and the command start from the file each time, REST from a stored version until its result is fetched, and the
browser from the user's action until its result is on screen.
"""

import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from functools import partial

import shapelens
from benchmarks.common import SHARED, cases, corpus, oracle_python
from benchmarks.features import Features, Sample
from benchmarks.first_graph import seconds_to_graph
from benchmarks.generated import transformer
from benchmarks.viewer_netron import SCREEN, netron_report, opened
from benchmarks.viewer_scale import SLIDE
from tests.servers import Server, chromium
from verify import unseen_models

NETWORKS = {
    "mindir": ("greedy_decoder", "ghostnet"),
    "lite": ("flow_while", "squeezebert"),
    "onnx": ("greedy_decoder", "mobilevit"),
}
LARGE_NODES = 10_000
LIBRARY = ("read", "infer", "symbolic", "evaluate", "calls", "cost", "export", "diff")
NETRON_TIMEOUT = 15
PEERS = {"ort": "onnxruntime, symbolic", "onnx": "onnx (C++, no formulas)"}


def seconds(work, runs=1):
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def samples_of(format, folder):
    for name in (f"{format}/{network}" for network in NETWORKS[format]):
        if not (SHARED / "conformance/cases" / name).exists():
            unseen_models.record([name])
            (case,) = corpus().find_cases(unseen_models.ROOT, [name])
        else:
            (case,) = cases(name)
        yield Sample.recorded(case, folder)
    yield Sample.of(transformer, LARGE_NODES, format, folder)


def forget_models(server):
    """The service would answer an equal upload or job from what it has."""
    for model in server.call("GET", "models/")["results"]:
        server.call("DELETE", f"models/{model['id']}/")


def library(sample):
    for feature in LIBRARY:
        yield feature, seconds(lambda feature=feature: getattr(Features(sample), feature)(), runs=2)


def command(sample, server):
    def run(*arguments):
        done = server.run(*arguments)
        assert done.returncode == 0, done.stderr

    fixed, free = ([f"--shape={name}={shape}" for name, shape in each.items()] for each in (sample.fixed, sample.free))
    for feature, (name, *arguments) in {
        "infer": ["infer", *fixed],
        "symbolic": ["symbolic", *free],
        "evaluate": ["explain", *free, *(f"--at={name}={size}" for name, size in sample.sizes.items())],
        "calls": ["calls"],
        "cost": ["cost", *free],
        "export": ["export", *fixed, "-o", server.folder / f"pinned{sample.path.suffix}"],
        "diff": ["diff", sample.edited, *free],
    }.items():
        yield feature, seconds(partial(run, name, sample.path, *arguments), runs=2)
    yield "upload and analyse", seconds(partial(run, "push", sample.path, "--wait"))
    forget_models(server)


def rest(sample, server):
    def run(version, kind, shapes, **fields):
        job = server.job(version, kind, request={"shapes": shapes}, **fields)
        assert job["state"] == "done", job
        name = job["downloads"][0]["name"] if kind == "export" else "result.json"
        assert server.api.get(f"jobs/{job['id']}/files/{name}", follow_redirects=True).is_success

    start = time.perf_counter()
    version = server.push(sample.path)
    yield "upload and analyse", time.perf_counter() - start
    jobs = {"infer": sample.fixed, "symbolic": sample.free, "calls": {}, "cost": sample.free, "export": sample.fixed}
    for kind, shapes in jobs.items():
        yield kind, seconds(partial(run, version, kind, shapes))
    yield "diff", seconds(partial(run, server.push(sample.edited), "diff", sample.free, against=version["id"]))
    forget_models(server)


def in_browser(sample, server, home):
    def cost():
        page.get_by_role("tab", name="Cost").click()
        page.get_by_role("button", name="Live memory along the graph").wait_for()

    def calls():
        page.get_by_role("tab", name="Calls").click()
        page.get_by_role("heading", name="Call graph").wait_for()

    def export():
        page.get_by_role("button", name="Export", exact=True).click()
        page.get_by_role("dialog").get_by_role("link").first.wait_for()

    yield "upload, analyse and open", seconds_to_graph(server, home, sample.path)
    visit = partial(opened, home.context.browser, home.context.cookies())
    page, taken = visit(server.push(sample.path, model="twins")["url"])
    yield "open", taken
    yield "cost", seconds(cost)
    if page.get_by_role("tab", name="Calls").count():
        yield "calls", seconds(calls)
    page.get_by_role("button", name="Save or export").click()
    page.get_by_role("button", name="Export…").click()
    page.get_by_label("Pin the sizes").check()
    yield "export", seconds(export)
    page.keyboard.press("Escape")
    # Last, since the model may reject these sizes.
    yield "evaluate", min(page.evaluate(SLIDE, size) for size in (5, 6, 7)) / 1000
    page.context.close()
    page, taken = visit(server.push(sample.edited, model="twins")["diff_url"])
    yield "open a diff", taken
    page.context.close()
    forget_models(server)


def inference_peers(sample):
    for peer, name in PEERS.items() if sample.path.suffix == ".onnx" else ():
        timing = [oracle_python("onnx"), SHARED / "oracles/onnx_peers.py", peer, "time", sample.path]
        yield f"*{name}*", float(subprocess.check_output(timing))


def netron(sample):
    report = netron_report(sample.path, NETRON_TIMEOUT)
    failure = f"over {NETRON_TIMEOUT * 1000:,}" if report["status"] == "timeout" else report["status"]
    yield "*Netron, open*", report["seconds"] if report["status"] == "drawn" else failure


def print_table(interface, rows, columns):
    def cell(taken):
        return taken if isinstance(taken, str) else f"{1000 * taken:,.{int(taken < 0.01)}f}"

    print(f"\n| {interface}, ms |", " | ".join(f"{format} {nodes:,}" for format, nodes in columns), "|")
    print("| --- |" + " ---: |" * len(columns))
    for feature, times in rows.items():
        print(f"| {feature} |", " | ".join(cell(times.get(column, "")) for column in columns), "|", flush=True)


def main(formats):
    with tempfile.TemporaryDirectory() as folder, Server(folder) as server, chromium() as browser:
        samples = {
            (format, shapelens.load(sample.path).summary()["nodes"]): sample
            for format in formats
            for sample in samples_of(format, folder)
        }
        columns = list(samples)
        home = browser.new_page(viewport=SCREEN)
        home.goto(server.sign_in_link())
        home.goto("about:blank")
        server.push(samples[columns[0]].edited)  # The first job starts the workers' process.
        forget_models(server)
        for interface, measures in {
            "Library": [library, inference_peers],
            "Command": [partial(command, server=server)],
            "REST": [partial(rest, server=server)],
            "Browser": [partial(in_browser, server=server, home=home), netron],
        }.items():
            rows = defaultdict(dict)
            for measure in measures:
                for column, sample in samples.items():
                    for feature, taken in measure(sample):
                        rows[feature][column] = taken
            print_table(interface, rows, columns)


if __name__ == "__main__":
    main(sys.argv[1:] or NETWORKS)
