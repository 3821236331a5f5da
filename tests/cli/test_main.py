import os
import signal
import subprocess
import sys

import click
import pytest

from subword import SubwordError
from subword.cli.main import cli, main
from subword.errors import warn
from tests.support.cli_runner import COMMAND, failure, run, run_process

NAMES = cli.list_commands(click.Context(cli))
posix = pytest.mark.skipif(os.name != "posix", reason="needs signals and /dev/full")


@pytest.fixture
def model(tmp_path):
    (tmp_path / "a.txt").write_text("한글 fig yam\n" * 3, encoding="utf-8")
    run("train-bpe", tmp_path / "a.txt", "-o", tmp_path / "tok.json")
    return tmp_path / "tok.json"


def as_the_command(monkeypatch, function):
    monkeypatch.setattr("subword.cli.commands.demo.demo", click.command("demo")(function))


@pytest.mark.parametrize("name", NAMES)
def test_every_command_is_listed_and_its_help_has_an_example(name):
    assert f"\n  {name} " in run("--help").stdout
    text = run(name, "--help").stdout
    assert f"subword {name}" in text.partition("\n")[2]


def test_no_help_imports_numpy_or_rich():
    program = (
        "import sys; from subword.cli.main import cli\n"
        "for name in [[], *([name] for name in cli.list_commands(None))]:\n"
        "    cli.main([*name, '--help'], standalone_mode=False)\n"
        "    assert not {'numpy', 'rich', 'torch'} & set(sys.modules), name"
    )
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr


def test_bad_usage_is_status_2_with_a_suggestion():
    assert "Did you mean train-bpe" in run("trian-bpe", status=2).stderr
    assert "--no-such" in run("encode", "--no-such", status=2).stderr


def test_an_error_is_one_line_with_no_escape_codes(monkeypatch):
    def fail():
        raise SubwordError("two\n  lines \x1b[2J[bold]")

    as_the_command(monkeypatch, fail)
    assert failure("demo") == r"Error: two lines \x1b[2J[bold]"


def test_a_warning_is_a_notice(monkeypatch):
    as_the_command(monkeypatch, lambda: warn("fewer than asked"))
    result = run("demo")
    assert (result.stdout, result.stderr) == ("", "Warning: fewer than asked\n")


def test_text_is_utf8_whatever_the_locale(model):
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    typed = run_process("encode", model, "한글", **ascii_only)
    piped = run_process("encode", model, input="한글\n".encode(), **ascii_only)
    assert typed.stdout == piped.stdout == "한글_\n".encode()


@posix
def test_a_closed_pipe_is_no_failure_to_report(model, tmp_path):
    (tmp_path / "long.txt").write_text("fig yam\n" * 200_000)
    command = [*COMMAND, "encode", model, "-i", tmp_path / "long.txt"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"fig_ yam_\n"
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 141)


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_a_full_disk_is_one_line(model):
    with open("/dev/full", "wb") as full:
        result = subprocess.run(
            [*COMMAND, "encode", model, "fig"], stdout=full, stderr=subprocess.PIPE
        )
    assert result.returncode == 1
    assert result.stderr == b"Error: can't write to standard output: no space left on device\n"


@posix
@pytest.mark.parametrize(("name", "status"), [("SIGINT", 130), ("SIGTERM", 143), ("SIGHUP", 129)])
def test_a_signal_leaves_the_old_file_and_no_other(model, tmp_path, name, status):
    number = getattr(signal, name)
    (tmp_path / "out.txt").write_text("old")
    before = sorted(tmp_path.iterdir())
    with subprocess.Popen(
        [*COMMAND, "encode", model, "-o", tmp_path / "out.txt"],
        stdin=subprocess.PIPE,
        stderr=subprocess.PIPE,
        # A test run that was started in the background ignores Ctrl-C, and so would its child.
        preexec_fn=lambda: signal.signal(number, signal.SIG_DFL),
    ) as process:
        # More than a pipe holds, so that this returns only once the work has begun.
        process.stdin.write(b"fig yam\n" * 50_000)
        process.stdin.flush()
        process.send_signal(number)
        assert process.wait(30) == status
        assert b"Traceback" not in process.stderr.read()
    assert sorted(tmp_path.iterdir()) == before
    assert (tmp_path / "out.txt").read_text() == "old"


def test_text_is_not_expanded_on_windows(monkeypatch):
    settings = {}
    monkeypatch.setattr(cli, "main", lambda *args, **given: settings.update(given))
    monkeypatch.setattr(signal, "signal", lambda *args: None)
    monkeypatch.setattr(sys, "stdout", None)
    monkeypatch.setattr(sys, "stderr", None)
    main([])
    assert settings["windows_expand_args"] is False
