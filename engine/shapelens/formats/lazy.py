"""A mapping whose keys are known at once and whose values are decoded on first use."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from typing import Generic, TypeVar

Source = TypeVar("Source")
Decoded = TypeVar("Decoded")


class LazyMapping(Mapping[str, Decoded], Generic[Source, Decoded]):
    def __init__(self, sources: Mapping[str, Source], decode: Callable[[Source], Decoded]) -> None:
        self._sources = sources
        self._decode = decode
        self._decoded: dict[str, Decoded] = {}

    def __getitem__(self, key: str) -> Decoded:
        if key not in self._decoded:
            self._decoded[key] = self._decode(self._sources[key])
        return self._decoded[key]

    def __contains__(self, key: object) -> bool:
        return key in self._sources

    def __iter__(self) -> Iterator[str]:
        return iter(self._sources)

    def __len__(self) -> int:
        return len(self._sources)
