import pytest

from shapelens.amounts import amount_text, parse_amount
from shapelens.checks import Checks, ChecksError


@pytest.mark.parametrize(
    ("written", "in_bytes", "amount"),
    [
        (4100, False, 4100),
        (2e9, False, 2_000_000_000),
        ("4.1G", False, 4_100_000_000),
        (" 2 GFLOPs ", False, 2_000_000_000),
        ("64 mb", True, 64_000_000),
        ("2GiB", True, 2 << 30),
        ("7B", False, None),
        ("1,5G", False, None),
        (-1, False, None),
        (True, False, None),
        (float("inf"), False, None),
    ],
)
def test_amounts_are_read_or_refused(written, in_bytes, amount):
    assert parse_amount(written, in_bytes=in_bytes) == amount


@pytest.mark.parametrize(("value", "text"), [(0, "0 B"), (999, "999 B"), (999_600, "1 MB"), (25_557_032, "25.6 MB")])
def test_amounts_have_three_digits(value, text):
    assert amount_text(value, "B") == text


def test_a_file_from_windows_reads_like_a_clean_one():
    clean = 'against = "production"\n[sizes.phone]\nshapes = { x = "1,3,8,8" }\n'
    assert Checks.from_toml("\ufeff" + clean.replace("\n", "\r\n")) == Checks.from_toml(clean)


def test_sizes_can_be_written_as_on_the_command_line():
    assert Checks.from_toml('sizes.phone = "x=1x3x8x8"').sizes["phone"].shapes == {"x": "1,3,8,8"}


def test_comments_alone_are_no_checks():
    assert not Checks.from_toml("# later\n[device]\n")
    assert Checks.from_toml("device.max_rank = 0")


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("budgets.flops = 1", '"budgets"'),
        ("budget.flop = 1", '"flop"'),
        ('budget.memory = "lots"', "lots"),
        ('device.dtypes = ["fp32"]', '"fp32"'),
        ('device.operators = "Conv"', "a list"),
        ("device.max_rank = true", "a whole number"),
        ('sizes.phone.shape = { x = "1" }', "[sizes.phone]"),
        ("against = production", "line 1"),
        ("a = " + "[" * 5000, "TOML"),
    ],
)
def test_a_mistake_is_named(text, named):
    with pytest.raises(ChecksError) as error:
        Checks.from_toml(text)
    assert named in str(error.value)


def test_an_empty_alias_does_not_turn_its_check_off():
    assert Checks.from_toml('against = " production "').against == "production"
    with pytest.raises(ChecksError, match="empty"):
        Checks.from_toml('against = ""')
