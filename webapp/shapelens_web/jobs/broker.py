"""The embedded broker: kombu's folder of messages, made safe against a reader that sees half of one."""

import time
import uuid
from pathlib import Path
from typing import Any

from kombu.transport import filesystem
from kombu.utils.json import dumps


class Channel(filesystem.Channel):
    def _put(self, queue: str, payload: object, **_: Any) -> None:  # type: ignore[override]
        name = f"{time.monotonic_ns()}_{uuid.uuid4()}"
        draft = Path(self.data_folder_out, f"{name}.part")
        draft.write_text(dumps(payload))
        draft.replace(draft.with_name(f"{name}.{queue}.msg"))


class Transport(filesystem.Transport):
    Channel = Channel
