"""The progress line, on a real terminal."""

import os
import pty
import subprocess
import sys
from contextlib import suppress

import pytest

from tests.models import model_path

UNET = model_path("mindir/net_unet")
# Reading waits for a line of input, so the test decides how long the command takes.
HELD = """
import shapelens.formats.mindir.reader as reader
from shapelens_cli import main, progress
read = reader.read
reader.read = lambda path: [input(), read(path)][1]
progress.QUIET_SECONDS = {quiet}
main.main()
"""


def held(*arguments, quiet, **streams):
    command = [sys.executable, "-c", HELD.format(quiet=quiet), "infer", UNET, *arguments]
    return subprocess.Popen(command, stdin=subprocess.PIPE, **streams)


def on_terminal(*arguments, quiet, until=b""):
    ours, theirs = pty.openpty()
    with held(*arguments, quiet=quiet, stdout=theirs, stderr=theirs) as process, os.fdopen(ours, "rb", 0) as screen:
        os.close(theirs)
        seen = b""
        while until not in seen:
            seen += screen.read(4096)
        process.stdin.write(b"\n")
        process.stdin.flush()
        with suppress(OSError):
            while more := screen.read(4096):
                seen += more
    return seen.decode()


@pytest.mark.parametrize(("arguments", "first_words"), [((), "MindIR"), (("--dim", "nothing=1"), "error: ")])
def test_a_long_command_says_what_it_does_and_clears_that_before_it_prints(arguments, first_words):
    first_line = on_terminal(*arguments, quiet=0.01, until=b" s  Reading net_unet.mindir").split("\r\n")[0]
    *drawn, blank, printed = first_line.split("\r")
    assert blank == " " * max(map(len, drawn))
    assert printed.startswith(first_words)


def test_a_short_command_shows_nothing():
    assert on_terminal(quiet=600).startswith("MindIR")


def test_a_pipe_gets_no_progress():
    output, errors = held(quiet=0, stdout=subprocess.PIPE, stderr=subprocess.PIPE).communicate(b"\n")
    assert (output[:6], errors) == (b"MindIR", b"")
