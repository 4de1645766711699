"""One job as the child sees it."""

import json
import os
import tempfile
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from shapelens import formats
from shapelens.analysis import Analysis, analyse
from shapelens.comparison import Diff, analyse_alike, diff
from shapelens.errors import RequestError
from shapelens.formats.archive import unpack
from shapelens.formats.detect import ARCHIVES, kind_of
from shapelens.formats.folders import likeliest_file
from shapelens.ir.graph import Model
from shapelens.request import Request
from shapelens.text import printable
from shapelens_web.jobs.child.names import analyse_with_names


@dataclass
class Order:
    folder: Path
    """Holds `model`, `against` for a comparison, and `results`."""
    unpacked: dict[str, Path]
    """Where each of the two is kept for later jobs, if it is an archive."""
    request: Request
    options: dict[str, Any]
    stage: Callable[[str], None]
    downloads: list[dict[str, Any]] = field(default_factory=list)

    @property
    def results(self) -> Path:
        return self.folder / "results"

    def takes(self, *names: str) -> None:
        for name in self.options:
            if name not in names:
                raise RequestError(f'This kind of job has no option "{name}"; it has {", ".join(names) or "none"}.')

    def read(self, which: str = "model") -> Model:
        self.stage("reading")
        path = likeliest_file(self.folder / which, "The upload")
        if kind_of(path) in ARCHIVES:
            path = likeliest_file(self._unpack_once(path, self.unpacked[which]), path.name)
        return formats.read(path)

    def _unpack_once(self, archive: Path, folder: Path) -> Path:
        if not folder.exists():
            self.stage("unpacking")
            draft = Path(tempfile.mkdtemp())
            unpack(archive, draft)
            with suppress(OSError):  # Another job was quicker.
                draft.rename(folder)
        os.utime(folder)  # The cache drops what has not been used for a while.
        return folder

    def missing_files(self, model: Model) -> list[str]:
        """By their paths in the upload. An archive cannot be completed, so it has none."""
        if not (beside := model.files[0].parent).is_relative_to(self.folder / "model"):
            return []
        return [(beside / name).relative_to(self.folder / "model").as_posix() for name in model.missing_files]

    def compare(self) -> tuple[Analysis, Diff | None]:
        """The model's analysis, and its difference from the other version if there is one."""
        if "against" not in self.unpacked:
            return self.analyse(self.read()), None
        old, new = self.read("against"), self.read()
        self.stage("comparing")
        if self.options.get("names_only"):
            before, after = analyse_with_names(old, self.request), analyse_with_names(new, self.request)
            if before.request != after.request:  # Names can tie sizes, and a tie on one side only reads as a change.
                before, after = analyse(old), analyse(new)
        else:
            before, after = analyse_alike(old, new, self.request)
        return after, diff(before, after)

    def analyse(self, model: Model) -> Analysis:
        self.stage("inferring shapes")
        return (analyse_with_names if self.options.get("names_only") else analyse)(model, self.request)

    def write_result(self, result: object) -> None:
        (self.results / "result.json").write_text(json.dumps(result, separators=(",", ":")))

    def offer(self, path: Path) -> None:
        self.downloads.append({"name": path.name, "size": path.stat().st_size})

    def for_people(self, text: str) -> str:
        """Without the server's folders, and without characters that a database refuses."""
        for folder in (*self.folder.iterdir(), *self.unpacked.values()):
            text = text.replace(f"{folder}/", "")
        return printable(text).encode(errors="replace").decode()
