"""Queries that are compiled once.

The ORM takes ten times as long to write a list's SQL as the database takes to answer it, and live pages ask the same
again and again. Only the SQL is remembered, by every argument that went into it; the rows are read each time.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Generic, TypeVar

from django.db import DEFAULT_DB_ALIAS, connections, models
from django.db.models.sql import Query

REMEMBERED = 512

T = TypeVar("T", bound=models.Model)
Step = tuple[str, tuple[Hashable, ...], tuple[tuple[str, Hashable], ...]]


@dataclass(frozen=True, slots=True)
class Listing(Generic[T]):
    """Notes the calls that would make a QuerySet, and is read by iterating."""

    model: type[T]
    steps: tuple[Step, ...] = ()

    def _then(self, method: str, *args: Hashable, **kwargs: Hashable) -> Listing[Any]:
        return Listing(self.model, (*self.steps, (method, args, tuple(kwargs.items()))))

    def filter(self, *conditions: models.Q, **lookups: Hashable) -> Listing[T]:
        return self._then("filter", *conditions, **lookups)

    def exclude(self, **lookups: Hashable) -> Listing[T]:
        return self._then("exclude", **lookups)

    def order_by(self, *fields: str) -> Listing[T]:
        return self._then("order_by", *fields)

    def select_related(self, *fields: str) -> Listing[T]:
        return self._then("select_related", *fields)

    def named(self, *fields: str) -> Listing[Any]:
        """Named tuples, which are much quicker to make than objects."""
        return self._then("values_list", *fields, named=True)

    def __getitem__(self, rows: slice) -> Listing[T]:
        return self._then("slice", rows.start, rows.stop)

    def __iter__(self) -> Iterator[T]:
        rows = _compiled(self)
        yield from rows._iterable_class(rows)

    def one(self) -> T | None:
        """The row of a look-up by a unique key."""
        return next(iter(self), None)


@lru_cache(REMEMBERED)
def _compiled(listing: Listing[Any]) -> Any:
    rows: Any = listing.model._default_manager.all()
    for method, args, kwargs in listing.steps:
        rows = rows[slice(*args)] if method == "slice" else getattr(rows, method)(*args, **dict(kwargs))
    _keep_sql(rows.query)
    return rows


def _keep_sql(query: Query) -> None:
    compiler: Any = query.get_compiler(DEFAULT_DB_ALIAS, elide_empty=False)
    sql, params = compiler.as_sql()
    converters = compiler.get_converters([column for column, *_ in compiler.select])
    compiler.execute_sql = lambda *_, **__: [_fetch(sql, params)]
    compiler.get_converters = lambda _: converters
    compiler.has_composite_fields = lambda _: False
    query.get_compiler = lambda *_, **__: compiler  # type: ignore[method-assign]


def _fetch(sql: str, params: Any) -> list[Any]:
    connection = connections[DEFAULT_DB_ALIAS]
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            from psycopg import Cursor

            # Planning the joins takes longer than running them, and only this kind of cursor keeps plans. It cannot
            # be everyone's, since it takes 65,535 parameters at most and a large deletion has more.
            cursor.cursor = Cursor(connection.connection)
        cursor.execute(sql, params)
        return list(cursor.fetchall())
