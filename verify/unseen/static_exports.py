"""The ONNX networks, traced with every size fixed: FOLDER/NAME/BATCH.onnx, with the same weights at each batch."""

import copy
import json
import warnings

import onnx_networks
import torch
from recipes import record_all

# isort: split
import make_onnx

BATCHES = (1, 2, 3)
ALSO_WITH_DYNAMO = "bart bloom_cache conformer convbert detr deberta focalnet mobilevit swin2sr timesformer xlnet yolos"


class Traced(Exception):
    """Ends a recipe once it has handed over its network."""


def record_one(folder, recipe):
    make, force_dynamo = recipe

    def export(net, inputs, example, call=None, dynamo=False, opset=17):
        call = call or (lambda net, *args: net(**dict(zip(inputs, args, strict=True)))[0])
        for weight in net.parameters():
            weight.data += torch.randn_like(weight) / 10
        folder.mkdir(parents=True, exist_ok=True)
        for batch in BATCHES:
            sizes = example | {"batch": batch, "other": batch}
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
                    folder / f"{batch}.onnx",
                    **{"input_names": list(inputs), "opset_version": opset, "verbose": False} | options,
                )
        shapes = {
            name: ["batch" if dim in ("batch", "other") else eval(str(dim), {}, example) for dim in shape]
            for name, shape in inputs.items()
        }
        (folder / "shapes.json").write_text(json.dumps(shapes))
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
    record_all(recipes | {f"{name}_dynamo": (makers[name], True) for name in ALSO_WITH_DYNAMO.split()}, record_one)
