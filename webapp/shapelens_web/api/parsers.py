from collections.abc import Mapping
from typing import IO, Any

import orjson
from rest_framework.exceptions import ParseError
from rest_framework.parsers import BaseParser

from shapelens_web.errors import TooLarge

MAX_JSON_BYTES = 1 << 20


class JSONParser(BaseParser):
    media_type = "application/json"

    def parse(
        self, stream: IO[bytes], media_type: str | None = None, parser_context: Mapping[str, Any] | None = None
    ) -> Any:
        body = stream.read(MAX_JSON_BYTES + 1)
        if len(body) > MAX_JSON_BYTES:
            raise TooLarge("A JSON body may have 1 MiB at most.")
        try:
            data = orjson.loads(body.decode("utf-8-sig"))
            orjson.dumps(data)  # Refuses nesting that is too deep to store.
        except (ValueError, TypeError) as error:
            raise ParseError(f"The body is not JSON in UTF-8: {error}.") from error
        return data
