"""The `shapelens` command."""

from __future__ import annotations

import atexit
import gc
import importlib
from typing import Any

import click

from shapelens.errors import ShapelensError
from shapelens.text import printable
from shapelens_cli import progress

ON_FILES = ("infer", "symbolic", "explain", "calls", "cost", "export", "diff", "check")
WITH_A_SERVER = ("view", "serve", "token", "link", "push")


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [*ON_FILES, *WITH_A_SERVER]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = importlib.import_module(f"shapelens_cli.commands.{cmd_name}").command
        return command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args and args[0] in ON_FILES:
            # These runs are short and make little garbage; collecting it would triple their time.
            gc.disable()
            # Python collects once more as it exits, even so.
            atexit.register(gc.freeze)
            progress.start(ctx)
        return super().resolve_command(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except ShapelensError as error:
            progress.stop()
            click.echo(f"error: {printable(str(error))}", err=True)
            ctx.exit(2)
        except MemoryError:
            progress.stop()
            click.echo("error: The model needs more memory than there is; use a larger machine.", err=True)
            ctx.exit(2)
        finally:
            progress.stop()


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="shapelens")
def main() -> None:
    """Every shape of a MindIR, MindSpore Lite or ONNX model, from the file alone.

    The exit status is 0 when the sizes are legal, 1 when the model rejects them, and 2 for a bad file or arguments.
    """
