"""The viewer on 100,000 nodes, without a GPU: as repeated layers, and as an irregular graph that has no scopes."""

import random
import statistics
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import onnx
import psutil
from onnx import TensorProto, helper, numpy_helper

from benchmarks.common import SHARED, Targets, oracle_python
from benchmarks.viewer_netron import opened, seconds_to_open
from tests.servers import Server, chromium

NODES = 100_000

# Each gives the milliseconds from the user's action to the end of the frame that shows its result.
PAINTED = "new Promise((done) => requestAnimationFrame(() => setTimeout(done)))"
OPEN_SCOPE = f"""async () => {{
  const closed = [...document.querySelectorAll('[role=treeitem][aria-expanded=false]')];
  const row = closed[closed.length >> 1];
  const start = performance.now();
  row.click();
  while (!document.querySelector('[role=treeitem][aria-selected=true][aria-expanded=true]#' + row.id)) await {PAINTED};
  return performance.now() - start;
}}"""
SLIDE = f"""async (size) => {{
  const slider = [...document.querySelectorAll('[type=range]')].slice(0, 2).pop();
  await {PAINTED};
  const start = performance.now();
  slider.value = size;
  slider.dispatchEvent(new Event('input'));
  await {PAINTED};
  return performance.now() - start;
}}"""


def repeated_layers(folder):
    path = folder / "repeated.mindir"
    script = SHARED / "oracles/scale_mindir.py"
    subprocess.run([oracle_python("ms"), script, str(NODES), path], check=True, capture_output=True)
    return path


def irregular(folder):
    """Most nodes read recent results and some read old ones; widths change, and tensors are joined."""
    rng = random.Random(1)
    widths = (8, 16, 24, 32)
    weights = {(a, b): f"w{a}_{b}" for a in widths for b in widths}
    made = {width: [] for width in widths} | {8: ["x"]}
    nodes, unread = [], {}

    def pick(width):
        recent = made[width]
        back = rng.randrange(len(recent)) if rng.random() < 0.02 else int(rng.expovariate(0.4))
        return recent[-1 - min(back, len(recent) - 1)]

    while len(nodes) < NODES:
        width = result = rng.choice([each for each in widths if made[each]])
        op = rng.choice(("MatMul", "MatMul", "Add", "Mul", "Sub", "Relu", "Tanh", "Sigmoid", "Softmax", "Concat"))
        inputs = [next((name for name, own in unread.items() if own == width), None) or pick(width)]
        if op == "MatMul":
            inputs.append(weights[width, result := rng.choice(widths)])
        elif op == "Concat" and 2 * width in widths:
            inputs, result = [*inputs, pick(width)], 2 * width
        elif op in ("Add", "Mul", "Sub"):
            inputs.append(pick(width))
        name = f"t{len(nodes)}"
        nodes.append(helper.make_node(op, inputs, [name], **({"axis": -1} if op == "Concat" else {})))
        made[result].append(name)
        unread = {each: own for each, own in unread.items() if each not in inputs} | {name: result}
    graph = helper.make_graph(
        nodes,
        "irregular",
        [helper.make_tensor_value_info("x", TensorProto.FLOAT, ["batch", "seq", 8])],
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in unread],
        [numpy_helper.from_array(np.ones(shape, np.float32), name) for shape, name in weights.items()],
    )
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)]), folder / "irregular.onnx")
    return folder / "irregular.onnx"


def slider_step(page):
    return statistics.quantiles([page.evaluate(SLIDE, size) for size in range(2, 62)], n=10)[-1]


def tab_megabytes():
    renderers = (
        each for each in psutil.Process().children(recursive=True) if "--type=renderer" in " ".join(each.cmdline())
    )
    return max(each.memory_info().rss for each in renderers) / 1e6


def main():
    targets = Targets()
    with tempfile.TemporaryDirectory() as folder, Server(folder) as server, chromium() as browser:
        signing_in = browser.new_page()
        signing_in.goto(server.sign_in_link())
        cookies = signing_in.context.cookies()
        signing_in.context.close()
        for make in (repeated_layers, irregular):
            name, url = make.__name__.replace("_", " "), server.push(make(Path(folder)))["url"]
            targets.at_most(f"{name}, first view", seconds_to_open(browser, cookies, url), 1, " s")
            page, _ = opened(browser, cookies, url)
            targets.at_most(
                f"{name}, slowest of 8 scopes to open", max(page.evaluate(OPEN_SCOPE) for _ in range(8)), 200, " ms"
            )
            targets.at_most(f"{name}, slider step, 90th percentile", slider_step(page), 33, " ms")
            page.get_by_role("tab", name="Cost").click()
            page.get_by_role("button", name="Live memory along the graph").wait_for(timeout=120_000)
            targets.at_most(f"{name}, the same with the Cost tab open", slider_step(page), 33, " ms")
            page.get_by_role("searchbox").fill("op:Softmax")
            page.get_by_text("results").wait_for(timeout=120_000)
            targets.at_most(
                f"{name}, the tab with Cost open, after a search of every node", tab_megabytes(), 400, " MB"
            )
            page.context.close()
    targets.exit()


if __name__ == "__main__":
    main()
