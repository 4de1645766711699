"""Published models from Hugging Face, downloaded or exported once into a cache folder.

Each exporter gets an environment of its own, since they need different releases of transformers.
"""

import os
import subprocess
import sys
from pathlib import Path

CACHE = Path(os.environ.get("SHAPELENS_VERIFY_CACHE", Path.home() / ".cache/shapelens-verify"))
SMOL = "HuggingFaceTB/SmolLM2-135M-Instruct"
_TORCH = "torch==2.13.0"
_ENVIRONMENTS = {
    "optimum": [_TORCH, "optimum-onnx==0.1.*", "transformers==4.57.*", "onnxruntime", "accelerate", "onnxscript"],
    "genai": [_TORCH, "onnxruntime-genai==0.18.*", "transformers==5.*", "onnx", "onnx-ir"],
    "hub": ["huggingface-hub", "onnxconverter-common", "onnx", "packaging"],
}


def python(environment):
    folder = CACHE / "environments" / environment
    if not (folder / "ready").exists():
        subprocess.run([sys.executable, "-m", "venv", "--clear", folder], check=True)
        subprocess.run([folder / "bin/pip", "install", "--quiet", *_ENVIRONMENTS[environment]], check=True)
        (folder / "ready").touch()
    return folder / "bin/python"


def _made(name, environment, *arguments):
    """The folder that a command fills; `{}` in an argument stands for it."""
    folder = CACHE / name
    if not (folder / "ready").exists():
        folder.mkdir(parents=True, exist_ok=True)
        words = [str(each).replace("{}", str(folder)) for each in arguments]
        subprocess.run([python(environment), *words], check=True, cwd=folder)
        (folder / "ready").touch()
    return folder


def published(repository, file):
    code = "import sys, huggingface_hub as hub; hub.hf_hub_download(*sys.argv[1:3], local_dir=sys.argv[3])"
    return _made(f"{repository}/{Path(file).stem}", "hub", "-c", code, repository, file, "{}") / file


def by_optimum(repository, task, file="model.onnx"):
    command = ("-m", "optimum.commands.optimum_cli", "export", "onnx", "-m", repository, "--task", task, "{}")
    return _made(f"{repository}/optimum", "optimum", *command) / file


def by_genai(repository, precision):
    command = ("-m", "onnxruntime_genai.models.builder", "-m", repository, "-o", "{}", "-e", "cpu", "-p", precision)
    return _made(f"{repository}/{precision}", "genai", *command, "--extra_options", "hf_token=false") / "model.onnx"


def as_float16(model, name):
    code = (
        "import sys, onnx; from onnxconverter_common import float16; "
        "onnx.save(float16.convert_float_to_float16(onnx.load(sys.argv[1])), sys.argv[2])"
    )
    return _made(name, "hub", "-W", "ignore", "-c", code, model, "{}/model.onnx") / "model.onnx"
