"""Runs the `subword` command for a test: in this process, or where that matters in its own."""

import os
import subprocess
import sys

from click.testing import CliRunner

from subword.cli.main import cli

COMMAND = [sys.executable, "-m", "subword"]


def run(*args, input=None, status=0):
    """The result has `.stdout`, `.stdout_bytes` and `.stderr`."""
    result = CliRunner().invoke(cli, list(map(str, args)), input=input, catch_exceptions=False)
    assert result.exit_code == status, result.stderr
    return result


def failure(*args, input=None):
    """The one line that bad input must get."""
    [line] = run(*args, input=input, status=1).stderr.splitlines()
    return line


def run_process(*args, input=b"", **environment):
    return subprocess.run(
        [*COMMAND, *map(str, args)], input=input, capture_output=True, env=os.environ | environment
    )
