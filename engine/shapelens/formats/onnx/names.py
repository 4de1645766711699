"""ONNX's nested name spaces, flattened into the IR's single one, and the scopes that exporters give nodes."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import lru_cache

from shapelens.errors import ModelFileError
from shapelens.formats.onnx.schema import SCHEMA
from shapelens.ir.graph import OMITTED

_DYNAMO_SCOPES = b"pkg.torch.onnx.name_scopes"
_QUOTED = re.compile(r"'([^']*)'")


class Names:
    """A name that is already in use gets a suffix: `x`, `x~2`, `x~3`."""

    def __init__(self) -> None:
        self.taken: set[str] = set()
        self.labels: dict[str, str] = {}
        self._uses: dict[str, int] = {}

    def unique(self, wanted: str) -> str:
        name = wanted
        while name in self.taken:
            use = self._uses[wanted] = self._uses.get(wanted, 1) + 1
            name = f"{wanted}~{use}"
        if name != wanted:
            self.labels[name] = wanted
        self.taken.add(name)
        return name

    def label(self, name: str) -> str:
        return self.labels.get(name, name)


class NameSpace:
    """The values that one graph can read: its own, and those of the graphs around it."""

    def __init__(self, own: dict[str, str], outer: NameSpace | None) -> None:
        self.own = own
        self.outer = outer
        self.captured: dict[str, None] = {}

    def resolve(self, name: str) -> str:
        if name in self.own:
            return self.own[name]
        if name == OMITTED:
            return name
        if self.outer is None:
            raise ModelFileError(f'The model reads "{name}", which nothing in it defines; export it again.')
        found = self.outer.resolve(name)
        self.captured[found] = None
        return found


def dynamo_scope(metadata: Iterable[bytes]) -> str:
    """PyTorch's dynamo exporter lists the modules around a node, and then the node's own name."""
    for encoded in metadata:
        if encoded.find(_DYNAMO_SCOPES) >= 0 and (entry := SCHEMA.parse("Entry", encoded)).key == _DYNAMO_SCOPES:
            return _scope_of_modules(entry.value.rpartition(b",")[0])
    return ""


@lru_cache(maxsize=256)
def _scope_of_modules(listed: bytes) -> str:
    modules = [module for module in _QUOTED.findall(listed.decode(errors="replace")) if module]
    return "/".join(module.removeprefix(f"{outer}.") for outer, module in zip(["", *modules], modules, strict=False))
