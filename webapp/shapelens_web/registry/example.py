"""The small U-Net that an empty team is offered."""

import io
import lzma
from pathlib import Path

from shapelens_web.accounts.actors import Actor
from shapelens_web.accounts.models import Team
from shapelens_web.registry.models import Version
from shapelens_web.registry.uploads import receive_whole
from shapelens_web.registry.versions import create_version


def add_example(team: Team, *, by: Actor) -> tuple[Version, bool]:
    content = lzma.decompress(Path(__file__).with_name("example.mindir.xz").read_bytes())
    upload = receive_whole(team, io.BytesIO(content), by=by, path="unet.mindir", size=len(content))
    return create_version(team, [upload], by=by, project="Examples")
