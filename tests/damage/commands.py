"""The command, in a child process under caps on memory and time."""

import json
import multiprocessing
import resource
from typing import NamedTuple

from click.testing import CliRunner

from shapelens_cli.main import main

MEMORY_BYTES = 500 << 20
CPU_SECONDS = 20

# A child of a small, warm server starts in milliseconds, and inherits nothing of the test process's size.
_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload([__name__, "shapelens.api", "shapelens.reports.shapes"])


class Done(NamedTuple):
    status: int
    text: str

    @property
    def report(self):
        return json.loads(self.text)


def run(*words):
    """In this process. A traceback is raised."""
    result = CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False)
    return Done(result.exit_code, result.output)


def run_capped(*words):
    ours, theirs = _FORKS.Pipe(duplex=False)
    child = _FORKS.Process(target=_run_under_caps, args=(theirs, words))
    child.start()
    theirs.close()
    try:
        return ours.recv()
    except EOFError:
        raise AssertionError(f"{words[0]} crashed or ran out of time") from None
    finally:
        child.join()


def _run_under_caps(answer, words):
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))
    answer.send(run(*words))
