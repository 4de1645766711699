"""The ONNX networks, traced with every size fixed: FOLDER/NAME/BATCH.onnx, with the same weights in each.

`larger.onnx` is traced at a batch of 3, with lengths, heights and widths doubled. The JSON file beside a trace gives
the input shapes with names for the sizes that must be freed to reach it.
"""

import copy
import functools
import json
import warnings

import onnx_networks
import torch
from recipes import record_all

# isort: split
import make_onnx

BATCHES = (1, 2, 3)
DOUBLED = ("h", "w", "seq", "samples")
ALSO_WITH_DYNAMO = "bart bloom_cache conformer convbert detr deberta focalnet mobilevit swin2sr timesformer xlnet yolos"

# Each takes [batch, 4, h, w] and uses a count, which a trace keeps as a plain number.
COUNTING = {
    "mean_by_sum": lambda x: x.sum((2, 3)) / (x.shape[2] * x.shape[3]),
    "mean_by_reciprocal": lambda x: x.sum(3) * (1 / x.shape[3]),
    "mean_of_batch": lambda x: x - x.sum(0) / x.shape[0],
    "mean_of_all": lambda x: x.square().sum() / x.numel(),
    "variance": lambda x: x.var(3),
    "deviation": lambda x: (x - x.mean((2, 3), keepdim=True)) / x.std((2, 3), keepdim=True),
    "covariance": lambda x: x.flatten(2) @ x.flatten(2).transpose(1, 2) / (x[0, 0].numel() - 1),
    "gram": lambda x: x.flatten(2) @ x.flatten(2).transpose(1, 2) / x[0].numel(),
    "non_local": lambda x: (x @ x.transpose(2, 3) / x.shape[2]) @ x,
    "root_mean_square": lambda x: x.norm(dim=3) / x.shape[3] ** 0.5,
    "peak": lambda x: x.flatten(2).argmax(2) // x.shape[3],
    "pooled_whole": lambda x: torch.nn.functional.avg_pool2d(x, [int(size) for size in x.shape[2:]]),
}


def counting(function):
    inputs, example = {"x": ["batch", 4, "h", "w"]}, {"h": 7, "w": 11}
    onnx_networks.export(torch.nn.Identity(), inputs, example, lambda net, x: function(x))


class Traced(Exception):
    """Ends a recipe once it has handed over its network."""


def record_one(folder, recipe):
    make, force_dynamo = recipe

    def export(net, inputs, example, call=None, dynamo=False, opset=17):
        call = call or (lambda net, *args: net(**dict(zip(inputs, args, strict=True)))[0])
        for weight in net.parameters():
            weight.data += torch.randn_like(weight) / 10
        folder.mkdir(parents=True, exist_ok=True)
        traces = {batch: example | {"batch": batch, "other": batch} for batch in BATCHES}
        traces["larger"] = traces[3] | {name: 2 * size for name, size in example.items() if name in DOUBLED}
        for trace, sizes in traces.items():
            arguments = tuple(
                torch.ones([eval(str(dim), {}, sizes) for dim in shape]).to(
                    torch.int64 if name.endswith(("_ids", "_mask")) else torch.float32
                )
                for name, shape in inputs.items()
            )
            options = {"dynamo": True, "opset_version": 20} if dynamo or force_dynamo else {"dynamo": False}
            with torch.no_grad():
                torch.onnx.export(
                    make_onnx.Call(copy.deepcopy(net), call).eval(),
                    arguments,
                    folder / f"{trace}.onnx",
                    **{"input_names": list(inputs), "opset_version": opset, "verbose": False} | options,
                )
            named = {"batch": "batch", "other": "batch"} | {each: each for each in DOUBLED if trace == "larger"}
            shapes = {
                name: [named.get(dim) or eval(str(dim), {}, example) for dim in shape] for name, shape in inputs.items()
            }
            (folder / f"{trace}.json").write_text(json.dumps(shapes))
        raise Traced

    onnx_networks.export = make_onnx.export = export
    torch.manual_seed(0)
    try:
        make()
    except Traced:
        return


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)
    makers = {each.__name__: each for each in onnx_networks.RECIPES}
    recipes = {name: (each, False) for name, each in makers.items()}
    for name, function in COUNTING.items():
        make = functools.partial(counting, function)
        recipes |= {f"count_{name}": (make, False), f"count_{name}_dynamo": (make, True)}
    record_all(recipes | {f"{name}_dynamo": (makers[name], True) for name in ALSO_WITH_DYNAMO.split()}, record_one)
