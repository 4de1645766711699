"""Slips that an operator table would otherwise pass over in silence."""

import inspect
from collections import Counter

import pytest

from tests.graphs import NEWEST, table_of


@pytest.mark.parametrize("format", NEWEST)
def test_rows_name_only_parameters_of_their_rules(format):
    for name, row in table_of(format):
        assert row.arguments.keys() <= inspect.signature(row.rule).parameters.keys(), name


@pytest.mark.parametrize("format", NEWEST)
def test_no_row_hides_another(format):
    rows = Counter((name, row.since) for name, row in table_of(format))
    assert [row for row, count in rows.items() if count > 1] == []
