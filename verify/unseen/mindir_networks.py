"""MindIR networks, recorded with MindSpore 2.10, and with 2.0 where a name ends in _ms20."""

import json

import mindspore_cells as own
import mindspore_learners as more
import mindspore_tasks as tasks
from mindspore import nn
from recipes import images, record_all, sizes, tokens

# isort: split
import mindir

if not mindir.OLD:
    import mint_cells
    from mindcv import models


def floats(*shape):
    return "float32", list(shape)


def integers(*shape):
    return "int32", list(shape)


IMAGE, IDS = floats("batch", 3, "h", "w"), integers("batch", "seq")
PICTURES = images((2, 16, 24), (1, 21, 35), (3, 8, 12), (1, 18, 16), (1, 2, 4))
PHOTOS = images((1, 64, 64), (2, 33, 71), (2, 96, 32), (1, 14, 32))
SENTENCES = tokens((1, 1), (3, 11), (2, 32), (2, 33))
WAVES = sizes("batch samples", (2, 64), (1, 48), (3, 208), (1, 65), (2, 4), (1, 32))
GRAPHS = [floats("nodes", 5), integers(2, "edges")], sizes("nodes edges", (6, 9), (3, 1), (20, 45), (2, 4))
COUNTS = sizes("n", (5,), (1,), (12,))
RAYS = [floats("batch", 6), floats("batch", "seq")], tokens((2, 5), (1, 2), (3, 11))
FIELDS = sizes("batch fields numbers", (2, 5, 6), (1, 6, 2), (7, 4, 10), (2, 5, 5))

# name: (build, inputs, sizes)
RECIPES = {
    "yolo": (own.Yolo, [IMAGE], PICTURES),
    "deeplab": (own.DeepLab, [IMAGE], PICTURES),
    "separator": (own.Separator, [floats("batch", "samples")], WAVES),
    "recogniser": (own.Recogniser, [floats("batch", "samples")], WAVES),
    "video": (
        own.Video,
        [floats("batch", 3, "t", "h", "w")],
        sizes("batch t h w", (1, 3, 8, 8), (2, 6, 11, 16), (1, 2, 8, 8), (1, 4, 10, 8)),
    ),
    "graph_attention": (own.GraphAttention, *GRAPHS),
    "deepfm": (own.DeepFm, [integers("batch", "fields"), floats("batch", "numbers")], FIELDS),
    "denoiser": (own.Denoiser, [IMAGE, floats("batch")], PICTURES),
    "state_space": (own.StateSpace, [floats("batch", "seq", 4)], tokens((1, 1), (3, 6), (2, 13))),
    "experts": (own.Experts, [floats("batch", "seq", 8)], tokens((2, 9), (3, 11), (1, 40))),
    "greedy_decoder": (own.GreedyDecoder, [IDS], tokens((1, 1), (3, 6), (2, 13))),
    "translator": (
        own.Translator,
        [floats("batch", "source", 8), floats("other", "target", 8)],
        sizes("batch other source target", (2, 2, 5, 7), (1, 1, 1, 1), (2, 3, 5, 7)),
    ),
    "warp": (own.Warp, [IMAGE, IMAGE], PICTURES),
    "pointnet": (own.PointNet, [floats("batch", "n", 3)], sizes("batch n", (2, 9), (1, 4), (3, 30), (1, 3))),
    "roi_head": (own.RoiHead, [IMAGE, floats("n", 4)], sizes("batch h w n", (1, 16, 24, 3), (2, 9, 31, 1))),
    "train_autoencoder": (own.training(own.Autoencoder, nn.Adam), [IMAGE], PICTURES),
    "train_contrastive": (
        own.training(own.Contrastive, nn.AdamWeightDecay),
        [IDS, floats("n", 5)],
        sizes("batch seq n", (2, 5, 3), (1, 1, 2), (4, 9, 4)),
    ),
    "train_graph": (own.training(own.GraphAttention, nn.RMSProp), *GRAPHS),
    "physics": (own.Physics, [floats("n", 2)], sizes("n", (1,), (7,))),
    "mint_gpt": (lambda: mint_cells.Gpt(), [IDS], SENTENCES),
    "mint_retention": (lambda: mint_cells.Retention(), [floats("batch", "seq", 4)], tokens((1, 4), (3, 12), (2, 7))),
    "squeezenet": (lambda: models.squeezenet1_1(num_classes=5), [IMAGE], PHOTOS),
    "resnest": (
        lambda: models.resnest.ResNeSt(models.resnest.Bottleneck, [1] * 4, 2, 1, 8, 5, avg_down=True, avd=True),
        [IMAGE],
        PHOTOS,
    ),
    "dpn": (lambda: models.dpn.DPN(8, 8, 2, (1, 2, 1, 1), (4, 4, 4, 4), num_classes=5), [IMAGE], PHOTOS),
    "pvt": (
        lambda: models.pvtv2.PyramidVisionTransformerV2(64, 4, 3, 5, [8] * 4, [2] * 4, depths=[1] * 4),
        [IMAGE],
        PHOTOS,
    ),
    "mlp_mixer": (
        lambda: models.mlpmixer.MLPMixer(1, 16, 8, 8, 8, 8, 5),
        [IMAGE],
        images((1, 32, 64), (2, 65, 47), (1, 64, 64)),
    ),
    "pit": (lambda: models.pit.PoolingTransformer(64, 16, 8, [4, 4], [1, 1], [1, 2], 2, 5), [IMAGE], PHOTOS),
    "repvgg": (lambda: models.repvgg.RepVGG([1] * 4, 5, 3, [0.25] * 4, use_se=True), [IMAGE], PHOTOS),
    "train_segmenter": (own.training(more.Segmenter, nn.SGD), [IMAGE, floats("batch", "h", "w")], PICTURES[:3]),
    "train_language": (own.training(more.LanguageModel, nn.Adam), [IDS], tokens((2, 5), (1, 17), (3, 2), (2, 18))),
    "train_ranker": (own.training(more.Ranker, nn.Adagrad), [IDS, integers("batch")], tokens((2, 5), (4, 1), (3, 9))),
    "train_speech": (own.training(more.Speech, nn.SGD), [floats("batch", 5, "seq")], tokens((2, 20), (1, 9), (1, 4))),
    "train_critic": (
        own.training(more.Critic, nn.RMSProp),
        [floats("a", 4), floats("b", 4)],
        sizes("a b", (3, 3), (5, 1), (1, 2), (2, 3)),
    ),
    "train_policy": (own.training(more.Policy, nn.Adam), [floats("n", 4), integers("n"), floats("n")], COUNTS),
    "train_volumetric": (
        own.training(more.Volumetric, nn.SGD),
        [floats("batch", 1, "t", "h", "w")],
        sizes("batch t h w", (2, 6, 7, 8), (1, 4, 9, 5), (1, 3, 8, 8)),
    ),
    "train_radiance": (own.training(more.Radiance, nn.SGD), *RAYS),
    "train_quantiser": (own.training(more.Quantiser, nn.SGD), [IMAGE], PICTURES[:3]),
    "train_denoiser": (own.training(own.Denoiser, nn.SGD), [IMAGE, floats("batch")], PICTURES[:3]),
    "radiance": (more.Radiance, *RAYS),
    "centernet": (more.CenterNet, [IMAGE], PICTURES),
    "window_attention": (more.WindowAttention, [IMAGE], PICTURES),
    "capsules": (more.Capsules, [IMAGE], images((2, 5, 7), (1, 8, 6), (3, 3, 13), (1, 7, 7))),
    "fourier_operator": (more.FourierOperator, [floats("batch", "samples")], WAVES[:4]),
    "viterbi": (more.Viterbi, [floats("seq", "batch", 5)], tokens((2, 5), (1, 1), (3, 9))),
    "sampler": (more.Sampler, [floats("batch", "seq", 12), IDS], tokens((2, 5), (1, 1), (3, 12), (1, 14))),
    "kalman": (
        more.Kalman,
        [floats("n", "n"), floats("m", "k"), floats("m")],
        sizes("n m k", (4, 2, 4), (2, 3, 2), (3, 2, 4)),
    ),
    "ghostnet": (lambda: models.ghostnet_050(num_classes=5), [IMAGE], PHOTOS[:2]),
    "sknet": (lambda: models.sknet.SKNet(models.sknet.SelectiveKernelBasic, [1] * 4, 5), [IMAGE], PHOTOS[:2]),
    "res2net": (lambda: models.res2net.Res2Net(models.res2net.Bottle2neck, [1] * 4, base_width=4), [IMAGE], PHOTOS),
    "train_super_resolution": (own.training(tasks.SuperResolution, nn.Adam), [IMAGE], PICTURES),
    "train_forecaster": (
        own.training(tasks.Forecaster, nn.SGD),
        [floats("batch", "seq", 2), floats("batch", "ahead")],
        sizes("batch seq ahead", (2, 12, 3), (1, 7, 4), (3, 2, 1), (2, 6, 5)),
    ),
    "train_distiller": (own.training(tasks.Distiller, nn.SGD), [IMAGE], PICTURES[:3]),
    "train_masked": (own.training(tasks.MaskedAutoencoder, nn.AdamWeightDecay), [IMAGE], PICTURES),
    "train_molecule": (
        own.training(tasks.Molecule, nn.Adam),
        [integers("batch", "n"), floats("batch", "m", 3)],
        sizes("batch n m", (2, 5, 5), (1, 1, 1), (3, 1, 4), (2, 3, 4)),
    ),
    "train_triplet": (own.training(tasks.Triplet, nn.Adagrad), [floats("n", 6), integers("n")], COUNTS),
    "saliency": (tasks.Saliency, [IMAGE], PICTURES),
    "beam_step": (
        tasks.BeamStep,
        [floats("batch", "beams", 9), floats("batch", "beams"), floats("rows", "seq")],
        sizes("batch beams rows seq", (2, 3, 6, 4), (1, 1, 1, 1), (3, 2, 6, 9)),
    ),
    "anchors": (tasks.Anchors, [IMAGE], PICTURES[:3]),
}
ALSO_OLD = "deeplab video graph_attention deepfm pointnet roi_head physics warp train_quantiser train_volumetric"
for name in [*ALSO_OLD.split(), "train_distiller", "saliency"]:
    RECIPES[name + "_ms20"] = RECIPES[name]


def record_one(folder, recipe):
    """As the oracle's own `record`, but with one run for each size, and the runtime alone says which are legal."""
    build, inputs, at = recipe
    model, runs = mindir.export(build, inputs), []
    probe, keys = mindir.expose(model, lambda op, path: op == "LSTM" and path[0] > 2)  # The CPU library's workspaces.
    for dims in at:
        feeds = [mindir.random_inputs(inputs, dims, trial) for trial in range(8)]
        feeds.append([x * (x.dtype.kind == "f") for x in feeds[0]])  # Random ids alone always have two distinct values.
        try:
            runs.append({"dims": dims, "legal": True, "tensors": mindir.observe(probe, keys, feeds)})
        except mindir.Failed as failure:
            error = mindir.error_of(model, feeds[0])
            if error and mindir.SHAPE_ERROR.search(error) and not mindir.OTHER_ERROR.search(error):
                runs.append({"dims": dims, "legal": False, "error": error})
            else:
                print(f"  left out {dims}: {error or failure}")
            if not any(run["legal"] for run in runs):
                raise
    named = [{"name": x.name, "dtype": inputs[i][0], "shape": inputs[i][1]} for i, x in enumerate(model.graph.input)]
    mindir.write_packed(folder / "model.mindir.xz", model.SerializeToString())
    mindir.write_packed(folder / "truth.json.xz", json.dumps({"inputs": named, "runs": runs}).encode())
    print(folder.name, len(keys), "tensors", "".join("+" if run["legal"] else "-" for run in runs))


if __name__ == "__main__":
    record_all({name: each for name, each in RECIPES.items() if name.endswith("_ms20") == mindir.OLD}, record_one)
