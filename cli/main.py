"""The `subword` command: its table of commands, and how any of them ends."""

import io
import os
import signal
import sys
import threading
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from typing import Any, NoReturn

import click

import subword
from subword.errors import SubwordError, SubwordWarning, without_secrets

from .shared.output import notice, one_line

# A command's module, and its line in the help. In that module it is a click command named like
# itself, with underscores. Only the one that runs is imported, so that the help is quick.
COMMANDS = {
    "Start here": {
        "demo": ("demo", "Run the whole pipeline, on text that needs no download."),
    },
    "Train a tokenizer": {
        "train-bpe": ("train", "Train byte pair encoding, on characters or on bytes."),
        "train-wordpiece": ("train", "Train a WordPiece vocabulary, as BERT has."),
        "train-unigram": ("train", "Train a Unigram model, as T5 and XLM-R have."),
        "train-ngram": ("train", "Collect character n-grams, as fastText does."),
        "train-phrases": ("phrases", "Learn phrases, such as 'new york'."),
        "count": ("train", "Count words once, to train on them many times."),
    },
    "Use a tokenizer": {
        "encode": ("encode", "Turn text into tokens or ids, a line for a line."),
        "decode": ("encode", "Turn tokens or ids back into text."),
        "chunk": ("chunk", "Cut documents into chunks of a number of tokens."),
        "pack": ("pack", "Write a corpus as memory-mappable shards of ids."),
        "convert": ("convert", "Write a tokenizer or vectors in another format."),
    },
    "Look at and reshape a vocabulary": {
        "stats": ("stats", "Measure how well a tokenizer fits a corpus."),
        "sweep": ("sweep", "Compare many vocabulary sizes, from one training."),
        "add-words": ("words", "Put words into the unused slots."),
        "adapt": ("words", "Choose a domain's words, and add them to a model."),
        "extend": ("reshape", "Learn more merges from new text."),
        "prune": ("reshape", "Drop the tokens that a corpus seldom uses."),
        "truncate": ("reshape", "Keep only the earliest tokens."),
    },
    "Word vectors": {
        "train-vectors": ("train_vectors", "Train fastText-style word vectors."),
        "join-phrases": ("phrases", "Write a corpus with each phrase as one word."),
        "subsample": ("subsample", "Show what skip-gram subsampling does to a corpus."),
        "neighbors": ("search", "List the nearest words, also of an unseen one."),
        "embed": ("embed", "Turn each line of text into a vector."),
        "analogy": ("search", "Answer 'A is to B as C is to what?'"),
        "evaluate": ("evaluate", "Score vectors or a classifier on test sets."),
        "shrink": ("evaluate", "Write a smaller copy of either, and measure the loss."),
    },
    "Text classifiers": {
        "train-classifier": ("classify", "Train a classifier on labelled text."),
        "classify": ("classify", "Label texts, with our model or fastText's."),
    },
}
_MODULES = {name: module for group in COMMANDS.values() for name, (module, _) in group.items()}

# As a shell reports a process that the signal ended.
_INTERRUPTED, _PIPE_CLOSED = 130, 141


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _MODULES:
            return None
        module = import_module(f".commands.{_MODULES[cmd_name]}", __package__)
        return getattr(module, cmd_name.replace("-", "_"))

    def resolve_command(self, ctx: click.Context, args: list[str]) -> Any:
        name = args[0]
        if name not in _MODULES and not name.startswith("-") and not ctx.resilient_parsing:
            from difflib import get_close_matches

            close = " or ".join(get_close_matches(name, _MODULES, cutoff=0.5))
            ctx.fail(f"No such command {name!r}." + (f" Did you mean {close}?" if close else ""))
        return super().resolve_command(ctx, args)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, _MODULES))
        for title, group in COMMANDS.items():
            with formatter.section(title):
                formatter.write_dl([(name.ljust(width), line) for name, (_, line) in group.items()])

    def invoke(self, ctx: click.Context) -> Any:
        with _notices_on_one_line(), _failures_on_one_line():
            result = super().invoke(ctx)
            # Here, so that a full disk or a closed pipe is reported like any other failure.
            sys.stdout.flush()
            return result


@click.group(
    "subword",
    cls=_LazyGroup,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog="Run `subword COMMAND --help` for a command's options and an example.",
)
@click.version_option(subword.__version__, "--version", message="subword %(version)s")
def cli() -> None:
    """Train and use subword tokenizers and word vectors.

    \b
    Example:
      subword train-bpe corpus.txt -o tok.json
      subword encode tok.json "the tallest tree"
    """


def main(args: Sequence[str] | None = None) -> NoReturn:
    """Run a command as a process of its own would, and exit."""
    for stream, errors in ((sys.stdout, "surrogateescape"), (sys.stderr, "backslashreplace")):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors=errors, newline="\n")
    if threading.current_thread() is threading.main_thread():
        for name in ("SIGTERM", "SIGHUP"):
            # Windows has no SIGHUP, and under nohup it must stay ignored.
            if (ending := getattr(signal, name, None)) and signal.getsignal(
                ending
            ) != signal.SIG_IGN:
                # As an exception, so that half-written files are removed on the way out.
                signal.signal(ending, lambda number, _: sys.exit(128 + number))
    # On Windows, click would expand ?, ~ and $NAME in text too. The corpus reader expands globs.
    cli.main(args, prog_name="subword", windows_expand_args=False)


@contextmanager
def _notices_on_one_line() -> Iterator[None]:
    with warnings.catch_warnings():
        warnings.simplefilter("default", SubwordWarning)
        warnings.showwarning = lambda message, *_, **__: notice(f"Warning: {message}")
        yield


@contextmanager
def _failures_on_one_line() -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        # The reader, such as `head`, has all that it wants.
        _discard_output()
        sys.exit(_PIPE_CLOSED)
    except KeyboardInterrupt:
        notice("Interrupted.")
        sys.exit(_INTERRUPTED)
    except click.UsageError as error:
        # It may repeat an argument.
        raise click.UsageError(without_secrets(error.format_message()), error.ctx) from None
    except SubwordError as error:
        _fail(str(error))
    except MemoryError:
        _fail("out of memory; use a smaller corpus or model, or a larger machine")
    except OSError as error:
        _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error))


def _fail(message: str) -> NoReturn:
    try:
        sys.stdout.flush()
    except OSError:
        _discard_output()
    raise click.ClickException(one_line(without_secrets(message)))


def _discard_output() -> None:
    """Or Python would try to flush it again on exit, and print that failure."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
