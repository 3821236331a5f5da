"""Arguments and options that several commands share, as decorators.

Paths stay plain strings: the library checks them, so that a missing file is bad input (status 1)
and not bad usage (status 2).
"""

from collections.abc import Callable
from typing import Any, TypeVar

import click

import subword
from subword.errors import InputError

F = TypeVar("F", bound=Callable[..., Any])


class _Text(click.ParamType):
    """Text typed on the command line, which is taken as UTF-8 where the locale can't read it."""

    name = "text"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> str:
        try:
            return str(value).encode(errors="surrogateescape").decode()
        except UnicodeError as error:
            raise InputError(
                f"the argument {value!r} is not UTF-8 at position {error.args[2]}; "
                "set the terminal to UTF-8, or put the text in a file"
            ) from None


TEXT = _Text()


def stacked(*decorators: Callable[[Any], Any]) -> Callable[[F], F]:
    """Several decorators as one. The help lists them in the order given."""

    def apply(command: F) -> F:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return apply


def value(names: str, metavar: str | None, help: str, **settings: Any) -> Callable[[F], F]:
    """An option. `names` are its flags and any other name for its argument, parted by spaces."""
    shown = settings.get("default") is not None
    return click.option(*names.split(), metavar=metavar, help=help, show_default=shown, **settings)


def flag(names: str, help: str, **settings: Any) -> Callable[[F], F]:
    return value(names, None, help, is_flag=True, **settings)


def number(names: str, help: str, **settings: Any) -> Callable[[F], F]:
    kind = type(settings.get("default", 0))
    return value(names, "N" if kind is int else "X", help, type=kind, **settings)


def text(names: str, metavar: str, help: str, **settings: Any) -> Callable[[F], F]:
    return value(names, metavar, help, type=TEXT, **settings)


def choice(names: str, choices: list[str], help: str, **settings: Any) -> Callable[[F], F]:
    kind = click.Choice(choices, case_sensitive=False)
    return value(names, settings.pop("metavar", None), help, type=kind, **settings)


#: `corpus`: a tuple of files, folders, globs, URLs or "-".
corpus_argument = click.argument("corpus", nargs=-1, required=True)

encoding_option = value(
    "--encoding", "NAME", "The text's encoding, such as latin-1, cp949 or utf-16.", default="utf-8"
)
field_option = text(
    "--field",
    "NAME",
    "The field that holds the text, in JSON Lines or Parquet; or the column, in CSV or TSV.",
)
#: `encoding` and `field`, which go to `Corpus`.
reading_options = stacked(encoding_option, field_option)

threads_option = number("--threads", "How many threads to use.  [default: every core]")
progress_option = click.option(
    "--progress/--no-progress", default=True, help="Show a progress bar, on a terminal only."
)
seed_option = number("--seed", "The random seed.", default=0)
#: `as_json`
json_option = flag("--json as_json", "Print JSON, for scripts.")
scheduler_option = value(
    "--scheduler", "ADDRESS", "Do the work on the Dask cluster at this address."
)


def _note_force(ctx: click.Context, param: click.Parameter, value: bool) -> None:
    ctx.meta["subword.force"] = value


#: Read by `is_forced`.
force_option = flag(
    "--force",
    "Replace a model's files. An input is never replaced.",
    expose_value=False,
    callback=_note_force,
)
revision_option = value(
    "--revision", "NAME", "For a Hugging Face name: a branch, a tag or a commit."
)


def is_forced() -> bool:
    return bool(click.get_current_context().meta.get("subword.force"))


def output_option(help: str, *, metavar: str = "FILE", **settings: Any) -> Callable[[F], F]:
    """`output`, with --force. `settings` go to click, such as `required=True` or `default=`."""
    return stacked(value("-o --output", metavar, help, **settings), force_option)


#: `model`: a file, a folder or a Hugging Face name, for `load_tokenizer`.
model_argument = click.argument("model")
_LOADING = ("model_format", "pattern", "special_tokens", "lowercase", "revision")
#: The keywords of `load_tokenizer`.
loading_options = stacked(
    value(
        "--format model_format",
        "NAME",
        "MODEL's format, where the file can't show it: subword-nmt or tiktoken.",
    ),
    text(
        "--pattern", "TEXT", "For a tiktoken file: gpt2, cl100k, o200k, llama3, qwen2 or a regex."
    ),
    text(
        "--special-tokens",
        "TOKEN",
        "A special token that MODEL's format can't hold. Repeat it for more.",
        multiple=True,
    ),
    click.option(
        "--lowercase/--no-lowercase", default=None, help="For a vocab.txt: whether it is uncased."
    ),
    revision_option,
)


def take_loading(arguments: dict[str, Any]) -> dict[str, Any]:
    """Remove the `loading_options` from a command's arguments."""
    return {name: arguments.pop(name) for name in _LOADING}


def load_tokenizer(
    model: str, *, model_format: str | None = None, **loading: Any
) -> "subword.Tokenizer":
    from subword.tokenizers.loading import load

    return load(model, **given(format=model_format, **loading))


def given(**options: Any) -> dict[str, Any]:
    """The options that the user set, so that the library's defaults hold for the rest."""
    return {name: value for name, value in options.items() if value is not None and value != ()}
