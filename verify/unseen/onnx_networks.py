"""ONNX networks from transformers and PyTorch, through both exporters, recorded with onnxruntime."""

import io
import warnings

import onnx
import phone_modules as phone
import torch
import torch_modules as own
import transformers as tf
from recipes import images, record_all, sizes, tokens

# isort: split
from make_onnx import IMAGE, TEXT, TOKENS, eager, export, with_cache
from onnx_runtime import record

ONE_LAYER = TEXT | {"num_hidden_layers": 1}
SEQ2SEQ = {"layers": 1, "attention_heads": 2, "ffn_dim": 16}
SENTENCES = tokens((1, 1), (3, 11), (2, 32), (2, 33), (1, 70))
PICTURES = images((1, 64, 64), (3, 45, 71), (2, 96, 32), (1, 33, 36), (2, 7, 64), (1, 3, 2))
STEPS = sizes("batch seq past", (1, 1, 9), (3, 7, 2), (2, 4, 28), (2, 5, 28), (2, 3, 0))


def text(net, **options):
    return export(net, TOKENS, {"batch": 2, "seq": 7}, **options), SENTENCES


def vision(net, h=64, w=96, at=PICTURES, **options):
    return export(net, IMAGE, {"batch": 2, "h": h, "w": w}, **options), at


def plain(net, inputs, at, **options):
    """A module that takes its inputs in order. It is traced at the first size."""
    return export(net, inputs, at[0], lambda net, *args: net(*args), **options), at


def backbone(*stages):
    return tf.ResNetConfig(embedding_size=8, hidden_sizes=[8, 8, 16, 16], depths=[1] * 4, out_features=list(stages))


def detr():
    layers = {"encoder_layers": 1, "decoder_layers": 1, "encoder_ffn_dim": 16, "decoder_ffn_dim": 16}
    stem = {"use_timm_backbone": False, "use_pretrained_backbone": False, "backbone": None}
    config = tf.DetrConfig(backbone_config=backbone("stage4"), d_model=32, num_queries=5, **layers, **stem)
    return vision(tf.DetrForObjectDetection(config), call=lambda net, x: net(x).pred_boxes)


def upernet():
    config = tf.UperNetConfig(backbone("stage2", "stage3"), hidden_size=8, pool_scales=[1], use_auxiliary_head=False)
    return vision(tf.UperNetForSemanticSegmentation(config), dynamo=True, opset=18)


def mobilevit():
    config = tf.MobileViTConfig(hidden_sizes=[8, 8, 8], neck_hidden_sizes=[8] * 7, num_attention_heads=2)
    return vision(
        tf.MobileViTModel(config), 128, 192, images((1, 64, 64), (2, 128, 64), (3, 45, 71), (1, 96, 64), (1, 64, 192))
    )


def timesformer():
    net = tf.TimesformerModel(tf.TimesformerConfig(image_size=16, patch_size=8, num_frames=4, **ONE_LAYER))
    at = sizes("batch frames", (2, 4), (1, 4), (3, 4), (1, 3), (2, 8))
    return export(net, {"pixel_values": ["batch", "frames", 3, 16, 16]}, at[0]), at


def clip():
    config = tf.CLIPConfig(ONE_LAYER | {"max_position_embeddings": 32}, ONE_LAYER | {"image_size": 16, "patch_size": 8})
    at = sizes("batch seq pictures", (2, 7, 3), (1, 1, 1), (3, 32, 2), (2, 33, 2))
    inputs = TOKENS | {"pixel_values": ["pictures", 3, 16, 16]}
    return export(tf.CLIPModel(config), inputs, at[0], dynamo=True, opset=18), at


def deberta():
    relative = {"relative_attention": True, "position_buckets": 8, "pos_att_type": ["p2c", "c2p"]}
    return text(tf.DebertaV2Model(tf.DebertaV2Config(max_position_embeddings=32, **relative, **ONE_LAYER)))


def longformer():
    net = tf.LongformerModel(tf.LongformerConfig(attention_window=4, max_position_embeddings=128, **ONE_LAYER))
    return text(net)


def phi_experts():
    net = eager(tf.PhimoeModel, num_key_value_heads=1, num_local_experts=4, use_cache=False, **ONE_LAYER)
    return text(net)


def mamba():
    net = tf.MambaModel(
        tf.MambaConfig(vocab_size=50, hidden_size=8, state_size=4, num_hidden_layers=1, use_cache=False)
    )
    return export(net, TOKENS, {"batch": 2, "seq": 4}), tokens((1, 4), (3, 4), (2, 4), (2, 3), (2, 5), (2, 1))


def gemma_cache():
    config = tf.Gemma2Config(num_key_value_heads=1, head_dim=8, sliding_window=4, **TEXT)
    return with_cache(tf.Gemma2ForCausalLM(config), 1, dynamo=True, opset=22), STEPS


def bloom_cache():
    return with_cache(eager(tf.BloomForCausalLM, vocab_size=50, hidden_size=16, n_layer=2, n_head=2), 2), STEPS


def conformer():
    front = {"conv_dim": [8] * 2, "conv_stride": [5, 2], "conv_kernel": [10, 3], "num_conv_pos_embedding_groups": 2}
    config = tf.Wav2Vec2ConformerConfig(max_source_positions=40, conv_depthwise_kernel_size=3, **front, **ONE_LAYER)
    at = sizes("batch samples", (2, 200), (1, 20), (3, 333), (1, 19), (1, 410), (2, 900))
    return export(tf.Wav2Vec2ConformerModel(config), {"input_values": ["batch", "samples"]}, at[0]), at


def encodec():
    net = tf.EncodecModel(tf.EncodecConfig(hidden_size=8, num_filters=4, upsampling_ratios=[4, 2], codebook_size=8))
    at = sizes("batch samples", (2, 203), (1, 64), (3, 333), (1, 57), (1, 9))
    return plain(torch.nn.Sequential(net.encoder, net.decoder), {"wave": ["batch", 1, "samples"]}, at)


def graph_attention():
    at = sizes("nodes edges", (6, 9), (3, 1), (20, 45), (2, 4), (5, 0))
    return plain(own.GraphAttention(), {"features": ["nodes", 5], "edge_ids": [2, "edges"]}, at)


def dlrm():
    inputs = {"dense": ["batch", 6], "first_ids": ["batch", "a"], "second_ids": ["other", "b"]}
    return plain(own.Dlrm(), inputs, sizes("batch other a b", (2, 2, 3, 4), (1, 1, 1, 1), (5, 5, 7, 2), (2, 3, 2, 2)))


def greedy_decoder():
    file, axes = io.BytesIO(), {"ids": {0: "batch", 1: "seq"}}
    net, example = torch.jit.script(own.GreedyDecoder().eval()), (torch.ones(2, 3, dtype=torch.int64),)
    torch.onnx.export(net, example, file, input_names=["ids"], dynamic_axes=axes, dynamo=False, opset_version=17)
    return onnx.load_from_string(file.getvalue()), SENTENCES


def optical_flow(**options):
    at = images((2, 12, 16), (1, 9, 7), (3, 4, 3), (1, 2, 8))
    return plain(own.OpticalFlow(), dict.fromkeys(["first", "second"], IMAGE["pixel_values"]), at, **options)


def spectrogram():
    at = sizes("batch samples", (2, 200), (1, 17), (3, 333), (1, 16), (1, 64))
    return plain(own.Spectrogram(), {"wave": ["batch", "samples"]}, at)


def denoiser_dynamo():
    at = images((2, 12, 16), (1, 2, 2), (3, 8, 6), (1, 9, 8), (1, 1, 4))
    return plain(own.Denoiser(), IMAGE | {"step": ["batch"]}, at, dynamo=True, opset=21)


def funnel():
    return text(tf.FunnelModel(tf.FunnelConfig(50, [1, 1], d_model=16, n_head=2, d_head=8, d_inner=16)))


def xlnet():
    return text(tf.XLNetModel(tf.XLNetConfig(50, d_model=16, n_layer=1, n_head=2, d_inner=16)))


def long_t5():
    options = {"d_model": 16, "d_kv": 8, "d_ff": 16, "num_layers": 1, "num_heads": 2, "local_radius": 3}
    config = tf.LongT5Config(50, global_block_size=4, encoder_attention_type="transient-global", **options)
    return text(tf.LongT5EncoderModel(config))


def switch_transformer():
    options = {"d_model": 16, "d_kv": 8, "d_ff": 16, "num_layers": 2, "num_sparse_encoder_layers": 1, "num_heads": 2}
    return text(tf.SwitchTransformersEncoderModel(tf.SwitchTransformersConfig(50, num_experts=2, **options)))


def yolos():
    return vision(tf.YolosForObjectDetection(tf.YolosConfig(image_size=[32, 32], patch_size=8, **ONE_LAYER)))


def vocoder():
    config = tf.SpeechT5HifiGanConfig(6, 16000, 8, [4, 2], [8, 4], [3], [[1, 3]])
    return plain(tf.SpeechT5HifiGan(config), {"mel": ["batch", "seq", 6]}, tokens((2, 9), (1, 1), (3, 20)))


def stereo_dynamo():
    at = images((2, 16, 24), (1, 9, 7), (3, 4, 12), (1, 8, 4))
    inputs = dict.fromkeys(["left", "right"], IMAGE["pixel_values"])
    return plain(phone.Stereo(), inputs, at, dynamo=True, opset=20)


def optical_flow_dynamo():
    return optical_flow(dynamo=True, opset=20)


def bart():
    layers = {f"{side}_{key}": size for side in ("encoder", "decoder") for key, size in SEQ2SEQ.items()}
    net = eager(tf.BartModel, vocab_size=50, d_model=16, max_position_embeddings=32, use_cache=False, **layers)
    at = sizes("batch seq target", (2, 7, 5), (1, 1, 1), (3, 32, 9), (1, 33, 4), (1, 4, 33))
    return export(net, TOKENS | {"decoder_input_ids": ["batch", "target"]}, at[0]), at


def roformer():
    return text(tf.RoFormerModel(tf.RoFormerConfig(max_position_embeddings=32, **ONE_LAYER)))


def convbert():
    return text(tf.ConvBertModel(tf.ConvBertConfig(embedding_size=16, max_position_embeddings=32, **ONE_LAYER)))


def mpnet():
    return text(tf.MPNetModel(tf.MPNetConfig(**ONE_LAYER)))


def modernbert():
    special = dict.fromkeys(["pad_token_id", "bos_token_id", "eos_token_id", "cls_token_id", "sep_token_id"], 0)
    return text(eager(tf.ModernBertModel, local_attention=4, reference_compile=False, **special, **TEXT))


def opt_cache():
    net = eager(tf.OPTForCausalLM, ffn_dim=16, word_embed_proj_dim=8, max_position_embeddings=64, **TEXT)
    return with_cache(net, 2), STEPS


def gptj_cache():
    net = eager(tf.GPTJForCausalLM, vocab_size=50, n_embd=16, n_layer=2, n_head=2, rotary_dim=4, n_positions=32)
    return with_cache(net, 2), STEPS


def depth_anything():
    encoder = tf.Dinov2Config(image_size=28, out_indices=[1, 2], reshape_hidden_states=False, **TEXT)
    necks = {"reassemble_factors": [2, 0.5], "neck_hidden_sizes": [8, 8], "fusion_hidden_size": 8}
    config = tf.DepthAnythingConfig(encoder, reassemble_hidden_size=16, head_hidden_size=4, **necks)
    return vision(tf.DepthAnythingForDepthEstimation(config), 56, 84)


def focalnet():
    config = tf.FocalNetConfig(embed_dim=8, hidden_sizes=[8, 16], depths=[1, 1], focal_levels=[2, 2])
    return vision(tf.FocalNetModel(config), 70, 83)


def efficientnet():
    config = tf.EfficientNetConfig(width_coefficient=0.1, depth_coefficient=0.1, hidden_dim=128)
    return vision(tf.EfficientNetModel(config))


def wavlm():
    front = {"conv_dim": [8] * 2, "conv_stride": [5, 2], "conv_kernel": [10, 3], "num_conv_pos_embedding_groups": 2}
    at = sizes("batch samples", (2, 200), (1, 20), (3, 333), (1, 19))
    return export(
        tf.WavLMModel(tf.WavLMConfig(**front, **ONE_LAYER)), {"input_values": ["batch", "samples"]}, at[0]
    ), at


def glpn():
    blocks = {"num_encoder_blocks": 2, "depths": [1, 1], "sr_ratios": [2, 1], "num_attention_heads": [1, 2]}
    return vision(tf.GLPNForDepthEstimation(tf.GLPNConfig(hidden_sizes=[8, 16], decoder_hidden_size=8, **blocks)))


def swin2sr():
    net = tf.Swin2SRForImageSuperResolution(tf.Swin2SRConfig(16, embed_dim=8, depths=[2], num_heads=[2], window_size=4))
    return vision(net, 16, 24, images((2, 16, 24), (1, 8, 8), (3, 12, 20), (1, 9, 15), (1, 2, 8)))


def low_light_dynamo():
    at = images((2, 16, 24), (1, 6, 10), (3, 4, 14), (1, 9, 8), (1, 2, 4))
    return plain(phone.LowLight(), IMAGE, at, dynamo=True, opset=21)


RECIPES = [
    *(swin2sr, low_light_dynamo),
    *(bart, roformer, convbert, mpnet, modernbert, opt_cache, gptj_cache, depth_anything, focalnet),
    *(efficientnet, wavlm, glpn),
    *(funnel, xlnet, long_t5, switch_transformer, yolos, vocoder),
    *(stereo_dynamo, optical_flow_dynamo),
    *(detr, upernet, mobilevit, timesformer, clip, deberta, longformer, phi_experts, mamba, gemma_cache, bloom_cache),
    *(conformer, encodec, graph_attention, dlrm, greedy_decoder, optical_flow, spectrogram, denoiser_dynamo),
]


def record_one(folder, recipe):
    torch.manual_seed(0)
    model, at = recipe()
    record(model, folder, folder.name, at, data_sets=6)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)
    record_all({recipe.__name__: recipe for recipe in RECIPES}, record_one)
