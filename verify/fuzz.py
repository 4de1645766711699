"""Fuzzes the readers, the analysis, every report, the parsers of text and the unpacking of archives, with atheris.

    python verify/fuzz.py                  each target for 45 s, then every report on each extreme file
    python verify/fuzz.py onnx 600         one target for longer
    python verify/fuzz.py onnx 600 FILE... from these small models instead of the tests'
    python verify/fuzz.py extremes         only the extreme files
    python verify/fuzz.py onnx FILE        one input that failed, again

Anything but a result or a ShapelensError is a fault, and so is a run past the caps on time and memory. Half of the
mutations change bytes, and half a model's parsed fields, a text's words or an archive's headers.
"""

import importlib
import os
import random
import resource
import shutil
import subprocess
import sys
import tempfile
import zlib
from pathlib import Path

from verify.hub_models import CACHE

FORMATS = ("mindir", "lite", "onnx")
TARGETS = {each: f"formats.{each}.reader" for each in FORMATS} | {"text": "checks", "archive": "formats.archive"}
"""The module whose coverage guides each."""
SECONDS = 45
SECONDS_FOR_ONE_INPUT = 60
"""Instrumented code runs several times slower."""
MEMORY_BYTES = 2 << 30
LARGEST_SEED_BYTES = 12_000
ATHERIS = CACHE / "atheris"
FINDINGS = CACHE / "fuzz-findings"


def model_target(format, folder, given):
    """The function to fuzz, its seeds and its mutator."""
    from tests.damage.mutations import mutator
    from tests.damage.uses import use_file
    from tests.models import model_names, model_path

    models = map(model_path, model_names(f"{format}/*"))
    paths = list(map(Path, given)) or [path for path in models if path.stat().st_size <= LARGEST_SEED_BYTES]

    def test(data):
        (folder / "model").write_bytes(data)
        nearest = min(paths, key=lambda path: abs(path.stat().st_size - len(data)))
        use_file(folder / "model", nearest, random.Random(zlib.crc32(data)))

    return test, [path.read_bytes() for path in paths], lambda rng: mutator(rng.choice(paths)).mutant(rng)


def archive_target(folder):
    from tests.damage.archives import mutant_archive, samples
    from tests.damage.uses import use_archive

    def test(data):
        (folder / "archive").write_bytes(data)
        use_archive(folder / "archive")

    return test, samples(), mutant_archive


def text_target():
    from tests.damage.texts import SAMPLES, mutant_text
    from tests.damage.uses import use_text

    def test(data):
        use_text(data.decode(errors="surrogateescape"))

    return test, [each.encode() for each in SAMPLES], lambda rng: mutant_text(rng).encode(errors="surrogateescape")


def fuzz(target, seconds_or_file=str(SECONDS), *models):
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))
    os.nice(5)
    sys.path.append(str(ATHERIS))
    import atheris

    # libFuzzer ends the process without running Python's clean-up, so one folder is used again and again.
    folder = FINDINGS / target
    # A corpus that was kept would soon take a run's whole time to replay.
    shutil.rmtree(corpus := folder / "corpus", ignore_errors=True)
    corpus.mkdir(parents=True)
    # Coverage of the reader and the interpreter guides the search. The rules and reports run too, at their own speed.
    with atheris.instrument_imports(include=["shapelens"]):
        for module in ("analysis", TARGETS[target]):
            importlib.import_module(f"shapelens.{module}")
    if target in FORMATS:
        test, seeds, mutant = model_target(target, folder, models)
    else:
        test, seeds, mutant = text_target() if target == "text" else archive_target(folder)

    def mutate(data, most, seed):
        return atheris.Mutate(data, most) if seed % 2 else mutant(random.Random(seed))[:most]

    for index, seed in enumerate(seeds):
        (corpus / f"seed-{index}").write_bytes(seed)
    inputs = [f"-max_total_time={seconds_or_file}", str(corpus)] if seconds_or_file.isdecimal() else [seconds_or_file]
    caps = [f"-timeout={SECONDS_FOR_ONE_INPUT}", f"-max_len={2 * max(LARGEST_SEED_BYTES, *map(len, seeds))}"]
    options = [f"-artifact_prefix={folder}/", "-verbosity=0", "-print_final_stats=1", *caps, *inputs]
    atheris.Setup([sys.argv[0], *options], test, custom_mutator=mutate)
    atheris.Fuzz()


def extremes_pass():
    """The tests only infer these files' shapes."""
    from tests.damage.commands import run_capped
    from tests.damage.test_limits import CASES, REFUSED, written

    failed = []
    for name in (name for name, (_, status, *_) in CASES.items() if status != REFUSED):
        with tempfile.TemporaryDirectory() as folder:
            path = written(name, Path(folder))
            for words in (["cost"], ["calls"], ["explain"], ["export", "--fold", "-o", folder], ["diff", path]):
                try:
                    assert "more memory" not in run_capped(*words, path).text
                except AssertionError:
                    failed.append(f"{words[0]} of {name}")
    print("Extreme files:", ", ".join(failed) or "none", "failed")
    return not failed


def main():
    if not (ATHERIS / "atheris").exists():
        uv = Path(sys.executable).with_name("uv")
        subprocess.run([uv, "pip", "install", "--python", sys.executable, "--target", ATHERIS, "atheris"], check=True)
    match sys.argv[1:]:
        case []:
            statuses = [subprocess.run([sys.executable, __file__, each], check=False).returncode for each in TARGETS]
            sys.exit(not extremes_pass() or any(statuses))
        case ["extremes"]:
            sys.exit(not extremes_pass())
        case [target, *rest] if target in TARGETS:
            fuzz(target, *rest)
        case _:
            sys.exit(__doc__)


if __name__ == "__main__":
    main()
