"""Runs under MindSpore's own Python (3.7 or later): exports and runs each trial in the folders that it is given.

A folder holds trial.json, and gets model.mindir and result.json. MindSpore can abort, so the work is done in forked
children, and a child that dies is replaced.
"""

import gc
import importlib
import inspect
import json
import os
import pkgutil
import random
import re
import signal
import sys
from functools import partial
from pathlib import Path

import mindspore as ms
import numpy as np

SECONDS = 30
TRIALS_PER_CHILD = 60
DEVICES = 4
"""Collective operators are compiled as if for so many devices."""

KINDS = {"f": "float", "bf": "bfloat", "c": "complex", "i": "int", "u": "uint"}


def primitives():
    operations = ms.ops.operations
    names = [found.name for found in pkgutil.walk_packages(operations.__path__, operations.__name__ + ".")]
    modules = [*map(importlib.import_module, names), sys.modules.get("mindspore.ops.auto_generate.gen_ops_prim")]
    for module in modules:
        if hasattr(module, "get_group_size"):
            module.get_group_size, module.get_rank = lambda group=None: DEVICES, lambda group=None: 1
    found = [vars(module) for module in [*modules, operations] if module]
    return {
        name: item
        for members in found
        for name, item in members.items()
        if inspect.isclass(item) and issubclass(item, ms.ops.Primitive) and name == item.__name__
    }


class Primitives:
    def __init__(self, classes):
        vars(self).update(classes)

    def __getattr__(self, name):
        """A primitive that only the compiler makes has no class, and takes every argument as an input."""
        return partial(ms.ops.Primitive, name)


def tensor(contents, dtype=None):
    if dtype == "bfloat16":
        return ms.Tensor(np.array(contents, "float32"), ms.bfloat16)
    return ms.Tensor(np.array(contents, dtype))


def random_tensor(dtype, *shape, low=None, high=None):
    if "int" in dtype or dtype == "bool":
        return tensor(np.random.randint(low or 0, high or 2, shape), dtype)
    return tensor(np.random.uniform(0.1 if low is None else low, 0.9 if high is None else high, shape), dtype)


def namespace():
    names = {"ms": ms, "np": np, "ops": ms.ops, "nn": ms.nn, "mint": getattr(ms, "mint", None), "X": tensor}
    for short in ("f16", "bf16", "f32", "f64", "c64", "c128", "i8", "i16", "i32", "i64", "u8"):
        kind = short.rstrip("0123456789")
        names[short] = partial(random_tensor, KINDS[kind] + short[len(kind) :])
    for letter, dtype in {"F": "float32", "I": "int32", "L": "int64", "B": "bool"}.items():
        names[letter] = partial(tensor, dtype=dtype)
    names["C"] = lambda *shape: tensor(np.ones(shape), "float32")
    names["W"] = lambda *shape: ms.Parameter(names["C"](*shape))
    return dict(names, bools=partial(random_tensor, "bool"), P=Primitives(primitives()))


def export(trial, folder, names, inputs):
    lines = ["class Net(nn.Cell):", "    def __init__(self):", "        super().__init__()"]
    lines += [f"        self.m{index} = {source}" for index, source in enumerate(trial["members"])]
    arguments = "".join(f", x{index}" for index in range(len(inputs)))
    lines += [f"    def construct(self{arguments}):", f"        return {trial['body']}", ""]
    source = folder / "net.py"
    source.write_text("\n".join(lines))
    # The compiler looks the network's source and globals up by its module's name.
    module = sys.modules[folder.name] = type(sys)(folder.name)
    vars(module).update(names, __file__=str(source))
    exec(compile(source.read_text(), str(source), "exec"), vars(module))
    if trial["dynamic"]:
        inputs = [ms.Tensor(shape=[None] * x.ndim, dtype=x.dtype) if x.ndim else x for x in inputs]
    ms.export(module.Net(), *inputs, file_name=str(folder / "model"), file_format="MINDIR")


def leaves(value):
    if isinstance(value, (tuple, list)):
        return [leaf for item in value for leaf in leaves(item)]
    if isinstance(value, ms.Tensor):
        return [{"dtype": str(value.dtype).lower(), "shape": list(value.shape)}]
    return [{"value": value}] if isinstance(value, (int, float)) else []


def run(folder, inputs):
    outputs = ms.nn.GraphCell(ms.load(str(folder / "model.mindir")))(*inputs)
    # Kernels run in the background, and report a failure only when their results are read.
    for output in outputs if isinstance(outputs, (tuple, list)) else [outputs]:
        if isinstance(output, ms.Tensor) and str(output.dtype) != "BFloat16":
            output.asnumpy()
    return leaves(outputs)


def disturbed(inputs, seed):
    """The inputs with one size changed: in one place, or wherever it occurs."""
    chance = random.Random(seed)
    shapes = [list(x.shape) for x in inputs]
    places = [(shape, axis) for shape in shapes for axis in range(len(shape))]
    if places:
        shape, axis = chance.choice(places)
        old = shape[axis]
        new = chance.choice([size for size in (1, 2, old - 1, old + 1, 2 * old) if size not in (0, old)])
        for each, at in places if chance.random() < 0.4 else [(shape, axis)]:
            each[at] = new if each[at] == old else each[at]
    return [ms.Tensor(np.resize(x.asnumpy(), shapes[index]), x.dtype) for index, x in enumerate(inputs)]


def attempt(folder, names):
    """Writes result.json before each step that may kill the process, as it should read if that happens."""
    trial = json.loads((folder / "trial.json").read_text())
    result = {"shapes": None, "outputs": None, "error": "MindSpore died"}

    def save():
        (folder / "result.json").write_text(json.dumps(result))

    save()
    signal.alarm(SECONDS)
    np.random.seed(0)
    try:
        inputs = [eval(source, names) for source in trial["inputs"]]
        export(trial, folder, names, inputs)
        if trial["disturbed"]:
            inputs = disturbed(inputs, folder.name)
        result["shapes"] = [list(x.shape) for x in inputs]
        save()
        result["outputs"], result["error"] = run(folder, inputs) if trial["runs"] else None, None
    except Exception as error:
        text = re.split(r"-{20,}\s*- (?:C\+\+ Call Stack|The Traceback)", f"{type(error).__name__}: {error}")[0]
        result["error"] = " ".join(re.sub(r"-{20,}", "", text).split())[:400]
    save()


def main(listing):
    names = namespace()
    # MindSpore collects garbage after each compilation, which would take most of the time.
    gc.freeze()
    folders = [Path(line) for line in Path(listing).read_text().splitlines()]
    while folders:
        child = os.fork()
        if child == 0:
            try:
                ms.set_context(mode=ms.GRAPH_MODE, runtime_num_threads=1)
                for folder in folders[:TRIALS_PER_CHILD]:
                    os.chdir(folder)
                    attempt(folder, names)
            finally:
                os._exit(0)
        os.waitpid(child, 0)
        folders = [folder for folder in folders[1:] if not (folder / "result.json").exists()]


if __name__ == "__main__":
    main(sys.argv[1])
