"""A quick, seeded part of verify/fuzz.py."""

import random

import pytest

from tests.damage.archives import mutant_archive
from tests.damage.mutations import mutator
from tests.damage.texts import mutant_text
from tests.damage.uses import use_archive, use_file, use_text
from tests.formats.damage import damaged_copies
from tests.models import model_path

MODELS = (
    "mindir/flow_closure",
    "mindir/flow_if_shape_ms20",
    "onnx/flow_functions",
    "onnx/flow_scan",
    "onnx/report_resize_rounding",
    "lite/flow_if",
    "lite/net_lenet",
)


@pytest.mark.parametrize("name", MODELS)
def test_a_damaged_model_gets_every_report_or_a_refusal(name, tmp_path):
    original, path, rng = model_path(name), tmp_path / "model", random.Random(0)
    mutants = [mutator(original).mutant(rng) for _ in range(12)]
    opened = 0
    for data in (*mutants, *damaged_copies(original.read_bytes(), 6)):
        path.write_bytes(data)
        opened += bool(use_file(path, original, rng))
    assert opened


def test_a_damaged_archive_is_unpacked_or_refused(tmp_path):
    path, rng, verdicts = tmp_path / "archive", random.Random(0), set()
    for _ in range(100):
        path.write_bytes(mutant_archive(rng))
        verdicts.add(bool(use_archive(path)))
    assert verdicts == {True, False}


def test_damaged_text_is_read_or_refused():
    rng = random.Random(0)
    for _ in range(300):
        use_text(mutant_text(rng))
