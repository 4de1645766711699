"""The arguments and options that the commands on files share."""

from __future__ import annotations

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from shapelens.request import Request

model_argument = click.argument("model", type=click.Path(path_type=Path))
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON instead of text.")

_REQUEST_OPTIONS = (
    ("--shape", "NAME=2,3,h,w", "An input's shape. NAME may be a glob, or left out if there is one input."),
    ("--dim", "NAME=SIZE", "Set or rename a named dimension."),
    ("--value", "NAME=VALUE", "The contents of a small input, such as use_cache=true."),
    ("--assume", "FACT", 'A fact about the sizes, such as "h <= 1024".'),
)


def request_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Adds the options that make a `Request`, and passes it as `request`."""

    @functools.wraps(command)
    def with_request(
        *args: Any, shape: list[str], dim: list[str], value: list[str], assume: list[str], **kwargs: Any
    ) -> Any:
        return command(*args, request=Request.from_options(shape, dim, value, assume), **kwargs)

    decorated: Callable[..., Any] = with_request
    for name, metavar, help_text in reversed(_REQUEST_OPTIONS):
        decorated = click.option(name, multiple=True, metavar=metavar, help=help_text)(decorated)
    return decorated
