"""Exports the PyTorch networks that lite_networks.py converts, each with the sizes to record it at."""

import json
import warnings

import onnx
import phone_modules as phone
import torch
import torch_modules as own
import transformers as tf
from onnx_networks import ONE_LAYER, plain, text, vision
from recipes import images, record_all, sizes, tokens

# isort: split
from make_onnx import IMAGE, eager

PICTURES = images((2, 16, 24), (1, 32, 32), (3, 21, 35), (1, 8, 12), (2, 18, 16), (1, 2, 4))
WAVES = sizes("batch samples", (2, 64), (1, 8), (3, 204), (1, 65), (2, 4))


def module(kind, inputs=IMAGE, at=PICTURES):
    return lambda: plain(kind(), inputs, at, opset=12)


RECIPES = {
    "yolo": module(own.Yolo),
    "deeplab": module(own.DeepLab),
    "style_transfer": module(own.StyleTransfer),
    "crnn": module(own.Crnn, at=images((2, 8, 24), (1, 11, 7), (3, 9, 40), (1, 12, 24), (1, 7, 24))),
    "wavenet": module(own.WaveNet, {"wave": ["batch", "samples"]}, WAVES),
    "deepfm": module(
        own.DeepFm,
        {"field_ids": ["batch", "fields"], "dense": ["batch", "numbers"]},
        sizes("batch fields numbers", (2, 5, 6), (1, 6, 2), (7, 4, 10), (2, 5, 5)),
    ),
    "pointnet": module(own.PointNet, {"points": ["batch", "n", 3]}, sizes("batch n", (2, 9), (1, 4), (3, 30), (1, 3))),
    "inception": module(own.Inception, at=images((2, 32, 40), (1, 13, 13), (3, 21, 35), (1, 11, 32), (1, 6, 32))),
    "mixer": module(own.Mixer, at=images((2, 12, 16), (1, 8, 27), (3, 19, 13), (1, 16, 16), (1, 8, 8))),
    "shifted_video": module(own.ShiftedVideo, at=images((8, 12, 16), (4, 9, 7), (12, 2, 5), (6, 8, 8), (1, 8, 8))),
    "mobilenet_segmenter": lambda: vision(
        tf.MobileNetV2ForSemanticSegmentation(tf.MobileNetV2Config(depth_multiplier=0.1, tf_padding=False)), opset=12
    ),
    "albert": lambda: text(eager(tf.AlbertModel, embedding_size=8, max_position_embeddings=32, **ONE_LAYER), opset=12),
    "pose": module(phone.Pose),
    "ssd": module(phone.Ssd),
    "matting": module(phone.Matting),
    "coordinate_attention": module(phone.CoordinateAttention),
    "text_cnn": module(phone.TextCnn, {"word_ids": ["batch", "seq"]}, tokens((2, 9), (1, 5), (3, 20), (1, 4), (1, 2))),
    "stereo": module(phone.Stereo, dict.fromkeys(["left", "right"], IMAGE["pixel_values"])),
    "face_embedding": module(phone.FaceEmbedding, at=images((2, 16, 20), (1, 18, 13), (3, 13, 17), (1, 16, 16))),
    "graph_convolution": module(
        phone.GraphConvolution,
        {"features": ["n", 5], "links": ["m", "k"]},
        sizes("n m k", (4, 4, 4), (1, 1, 1), (7, 3, 7), (4, 4, 5)),
    ),
    "siamese_tracker": module(
        phone.SiameseTracker,
        {"template": ["batch", 3, "side", "side"], "scene": IMAGE["pixel_values"]},
        sizes("batch side h w", (2, 9, 16, 24), (1, 5, 5, 7), (3, 12, 21, 35), (1, 2, 16, 16)),
    ),
    "denoising": module(phone.Denoising, {"spectrum": ["batch", 8, "seq"]}, tokens((2, 9), (1, 2), (3, 20), (1, 1))),
    "low_light": module(phone.LowLight),
    "squeezebert": lambda: text(
        tf.SqueezeBertModel(tf.SqueezeBertConfig(embedding_size=16, max_position_embeddings=32, **ONE_LAYER)), opset=12
    ),
    "regnet": lambda: vision(
        tf.RegNetModel(tf.RegNetConfig(embedding_size=8, hidden_sizes=[8] * 4, depths=[1] * 4, groups_width=4)),
        opset=12,
    ),
}


def export_one(folder, recipe):
    torch.manual_seed(0)
    model, at = recipe()
    shapes = [[dim.dim_param or dim.dim_value for dim in x.type.tensor_type.shape.dim] for x in model.graph.input]
    for node in model.graph.node:
        if node.op_type == "MaxPool":  # The converter refuses dilations, even of 1.
            node.attribute.remove(next(each for each in node.attribute if each.name == "dilations"))
    folder.mkdir(parents=True, exist_ok=True)
    onnx.save(model, folder / "source.onnx")
    (folder / "sizes.json").write_text(json.dumps({"shapes": shapes, "sizes": at}))


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)
    record_all(RECIPES, export_one)
