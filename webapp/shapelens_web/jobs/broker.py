"""The embedded broker: kombu's folder of messages, made safe against a reader that sees half of one."""

import time
import uuid
from contextlib import suppress
from pathlib import Path
from queue import Empty
from typing import Any

from kombu.transport import filesystem
from kombu.utils.json import dumps, loads


class Channel(filesystem.Channel):
    def _put(self, queue: str, payload: object, **_: Any) -> None:  # type: ignore[override]
        name = f"{time.monotonic_ns()}_{uuid.uuid4()}"
        draft = Path(self.data_folder_out, f"{name}.part")
        draft.write_text(dumps(payload))
        draft.replace(draft.with_name(f"{name}.{queue}.msg"))

    def _get(self, queue: str, **_: Any) -> Any:  # type: ignore[override]
        """kombu's own passes each message through the system's temporary folder, which may be full or gone."""
        for path in sorted(Path(self.data_folder_in).glob(f"*.{queue}.msg")):
            with suppress(FileNotFoundError):  # Of several workers, the one that deletes it has it.
                text = path.read_text()
                path.unlink()
                return loads(text)
        raise Empty


class Transport(filesystem.Transport):
    Channel = Channel
