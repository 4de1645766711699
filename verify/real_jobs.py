"""The manual's five recipes, through the command, on published models and the real runtimes.

python verify/real_jobs.py [JOB...]
"""

import json
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.common import SHAPELENS, SHARED, model_file, oracle_python
from shapelens.symbolic import evaluate, parse_dim, symbol
from verify import hub_models as hub

MINILM = "Xenova/all-MiniLM-L6-v2"
KOKORO = "onnx-community/Kokoro-82M-v1.0-ONNX"


def run(*words, status=0):
    done = subprocess.run([SHAPELENS, *map(str, words)], capture_output=True, text=True, check=False)
    assert done.returncode == status, f"{words} exited {done.returncode}: {done.stderr or done.stdout[-500:]}"
    return done.stdout


def ask(*words, status=0):
    return json.loads(run(*words, "--json", status=status))


def size_an_llm(folder):
    import numpy as np
    import onnxruntime

    model, int4 = hub.by_optimum(hub.SMOL, "text-generation-with-past"), hub.by_genai(hub.SMOL, "int4")
    assert "past_key_values.*.key × 30" in run("symbolic", model)
    pins = ("--dim", "batch_size=1", "--dim", "sequence_length=2", "--dim", "past_sequence_length=62")
    inputs = ask("infer", model, *pins)["inputs"]
    assert len(inputs) == 63
    assert all(None not in each["shape"] for each in inputs)
    assert "46,080 bytes a token" in run("cost", model)
    cache = ask("cost", model, *pins)["cache"]
    assert (cache["shared"], cache["unshared"]) == (46080 * 64, 46080 * 126)

    costs = [ask("cost", each) for each in (model, hub.by_genai(hub.SMOL, "fp32"), int4)]
    assert [each["total"]["parameters"] for each in costs] == [134_515_008] * 3
    assert costs[2]["cache"]["bytes_per_token"] == 46080

    pinned = folder / "pinned.onnx"
    run("export", model, "-o", pinned, "--fold", *pins)
    assert "Shape" not in ask("infer", pinned)["model"]["operators"]
    random = np.random.default_rng(0)
    feeds = {each["name"]: random.normal(size=each["shape"]).astype(each["dtype"]) for each in inputs[3:]}
    feeds |= {"input_ids": np.array([[504, 3575]]), "position_ids": np.array([[62, 63]])}
    feeds["attention_mask"] = np.ones((1, 64), np.int64)
    before, after = (onnxruntime.InferenceSession(each).run(["logits"], feeds)[0] for each in (model, pinned))
    np.testing.assert_allclose(after, before, atol=1e-3)
    stored = " and ".join(f"{each['memory']['weights'] / 1e6:.0f} MB" for each in costs[::2])
    return f"134,515,008 parameters in {stored}; the folded logits differ by at most {abs(after - before).max():.1g}"


def review_a_quantised_model(folder):
    def compared(repository):
        return run("diff", *(hub.published(repository, f"onnx/{name}.onnx") for name in ("model", "model_quantized")))

    text = compared(MINILM)
    assert "36 MatMul: float32 → int8" in text
    heading, worst = text[text.index("Weights by error") :].splitlines()[:2]
    assert "median 1.6%" in heading
    assert worst.split()[0] == "17%"
    assert "position_embeddings" in worst
    text = compared(KOKORO)
    assert "148 MatMul: float32 → int8" in text
    assert "6 ConvTranspose: float32" in text[text.index("Left in float") :]
    return f"MiniLM's worst weight is {worst.split()[-1]}, and Kokoro's review is {len(text.splitlines())} lines"


def find_why_it_does_not_load(folder):
    import onnxruntime

    model = hub.as_float16(hub.published(MINILM, "onnx/model.onnx"), "minilm-float16")
    first = ask("symbolic", model, status=1)["problems"][0]
    assert first["op"] == "Cast"
    try:
        onnxruntime.InferenceSession(model)
    except Exception as refusal:
        assert f"node ({first['name']})" in str(refusal)
        return f"onnxruntime blames the same Cast, {first['name']}"
    raise AssertionError("onnxruntime loads it")


def modes_and_sizes_from_data(folder):
    whisper = hub.by_optimum(
        "openai/whisper-tiny", "automatic-speech-recognition-with-past", "decoder_model_merged.onnx"
    )
    cached, first = (ask("symbolic", whisper, "--value", f"use_cache_branch={flag}") for flag in ("true", "false"))
    lengths = [each["tensors"]["present.0.decoder.key"]["shape"][2] for each in (cached, first)]
    assert lengths == ["decoder_sequence_length + past_decoder_sequence_length", "decoder_sequence_length"]
    assert "decoder_sequence_length + past_decoder_sequence_length is at most 448" in cached["contract"]
    assert "decoder_sequence_length is between 1 and 448" in first["contract"]

    kokoro = hub.published(KOKORO, "onnx/model.onnx")
    name = next(each["name"] for each in ask("symbolic", kokoro)["symbols"] if each["origin"] == "data")
    assert ask("symbolic", kokoro, "--dim", f"{name}=frames")["outputs"][0]["shape"] == [1, "600*frames"]
    macs = parse_dim(ask("cost", kokoro, "--dim", f"{name}=frames")["total"]["macs"], symbol)
    without, whole = (evaluate(macs, {"sequence_length": 50, "frames": frames}) for frames in (0, 200))
    assert 1 - without / whole > 0.95
    return f"at 50 tokens and 200 frames, {1 - without / whole:.0%} of Kokoro's work depends on {name}"


_CONVERT_AND_RUN = """
import sys, pathlib, lite
name, _, sizes = sys.argv[2].rpartition(":")
converted = lite.convert(sys.argv[1], input_shape={name: list(map(int, sizes.split(",")))})
pathlib.Path(sys.argv[3]).write_bytes(converted)
print(list(lite.run(converted)[0][2]))
"""


def take_a_model_to_a_phone(folder):
    source, pinned, converted = model_file("mindir/net_unet_ms20"), folder / "unet_248.mindir", folder / "unet.ms"
    assert "248 or 256" in run("export", source, "-o", pinned, "--fold", "--shape", "1,3,250,250", status=1)
    run("export", source, "-o", pinned, "--fold", "--shape", "1,3,248,248")
    shapes = shlex.split(run("export", pinned, "--args"))[1].removeprefix("--inputShape=")
    command = [oracle_python("ms20"), "-B", "-c", _CONVERT_AND_RUN, pinned, shapes, converted]
    ran = json.loads(subprocess.check_output(command, cwd=SHARED / "oracles"))
    report = ask("infer", converted)
    assert (report["inputs"][0]["shape"], report["outputs"][0]["shape"]) == ([1, 248, 248, 3], ran)
    assert "[1, 248, 248, 3] NHWC" in run("diff", pinned, converted)
    macs = [ask("cost", each)["total"]["macs"] for each in (pinned, converted)]
    assert macs[0] == macs[1]
    return f"converted with --inputShape={shapes}; it runs, and both have {macs[0]:,} multiply-adds"


JOBS = (
    size_an_llm,
    review_a_quantised_model,
    find_why_it_does_not_load,
    modes_and_sizes_from_data,
    take_a_model_to_a_phone,
)

if __name__ == "__main__":
    for job in (each for each in JOBS if each.__name__ in sys.argv[1:] or not sys.argv[1:]):
        with tempfile.TemporaryDirectory() as scratch:
            print(f"ok {job.__name__}: {job(Path(scratch))}", flush=True)
