"""Builds the front end into the wheel, so that installing the wheel needs no Node."""

import shutil
import subprocess
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

NO_NODE = "Building shapelens from source needs Node 20 or later, for its front end. Install Node, or use a wheel."


class FrontEnd(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":  # `make` builds it, again after each change.
            return
        npm = shutil.which("npm")
        if npm is None:
            raise SystemExit(NO_NODE)
        folder = Path(self.root, "frontend")
        if not (folder / "node_modules").exists():
            subprocess.run([npm, "ci", "--include=dev", "--no-audit", "--no-fund"], cwd=folder, check=True)
        subprocess.run([npm, "run", "build"], cwd=folder, check=True)
