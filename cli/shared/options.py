"""Arguments and options that several commands share, as decorators.

Paths stay plain strings: the library checks them, so that a missing file is bad input (status 1)
and not bad usage (status 2).
"""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

import click

if TYPE_CHECKING:
    from subword.tokenizers.base import Tokenizer

F = TypeVar("F", bound=Callable[..., Any])


class _Text(click.ParamType):
    """Text typed on the command line, which is taken as UTF-8 where the locale can't read it."""

    name = "text"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> str:
        from subword.errors import InputError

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


#: `corpus`: a tuple of files, folders, globs, URLs or "-".
corpus_argument = click.argument("corpus", nargs=-1, required=True)

encoding_option = click.option(
    "--encoding",
    default="utf-8",
    show_default=True,
    metavar="NAME",
    help="The text's encoding, such as latin-1, cp949 or utf-16.",
)
field_option = click.option(
    "--field",
    type=TEXT,
    metavar="NAME",
    help="The field that holds the text, in JSON Lines or Parquet; or the column, in CSV or TSV.",
)
#: `encoding` and `field`, which go to `Corpus`.
reading_options = stacked(encoding_option, field_option)

threads_option = click.option(
    "--threads", type=int, metavar="N", help="How many threads to use.  [default: every core]"
)
progress_option = click.option(
    "--progress/--no-progress", default=True, help="Show a progress bar, on a terminal only."
)
seed_option = click.option(
    "--seed", type=int, default=0, show_default=True, metavar="N", help="The random seed."
)
#: `as_json`
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON, for scripts.")
scheduler_option = click.option(
    "--scheduler", metavar="ADDRESS", help="Do the work on the Dask cluster at this address."
)


def _note_force(ctx: click.Context, param: click.Parameter, value: bool) -> None:
    ctx.meta["subword.force"] = value


#: Read by `is_forced`.
force_option = click.option(
    "--force",
    is_flag=True,
    expose_value=False,
    callback=_note_force,
    help="Replace a model's files. An input is never replaced.",
)
revision_option = click.option(
    "--revision", metavar="NAME", help="For a Hugging Face name: a branch, a tag or a commit."
)


def is_forced() -> bool:
    return bool(click.get_current_context().meta.get("subword.force"))


def output_option(help: str, *, metavar: str = "FILE", **settings: Any) -> Callable[[F], F]:
    """`output`, with --force. `settings` go to click, such as `required=True` or `default=`."""
    named = click.option(
        "-o", "--output", metavar=metavar, help=help, show_default=True, **settings
    )
    return stacked(named, force_option)


#: `model`: a file, a folder or a Hugging Face name, for `load_tokenizer`.
model_argument = click.argument("model")
_LOADING = ("model_format", "pattern", "special_tokens", "lowercase", "revision")
#: The keywords of `load_tokenizer`.
loading_options = stacked(
    click.option(
        "--format",
        "model_format",
        metavar="NAME",
        help="MODEL's format, where the file can't show it: subword-nmt or tiktoken.",
    ),
    click.option(
        "--pattern", type=TEXT, help="For a tiktoken file: gpt2, cl100k, o200k or a regex."
    ),
    click.option(
        "--special-tokens",
        type=TEXT,
        multiple=True,
        metavar="TOKEN",
        help="A special token that MODEL's format can't hold. Repeat it for more.",
    ),
    click.option(
        "--lowercase/--no-lowercase", default=None, help="For a vocab.txt: whether it is uncased."
    ),
    revision_option,
)


def take_loading(arguments: dict[str, Any]) -> dict[str, Any]:
    """Remove the `loading_options` from a command's arguments."""
    return {name: arguments.pop(name) for name in _LOADING}


def load_tokenizer(model: str, *, model_format: str | None = None, **loading: Any) -> "Tokenizer":
    from subword.tokenizers.loading import load

    return load(model, **given(format=model_format, **loading))


def given(**options: Any) -> dict[str, Any]:
    """The options that the user set, so that the library's defaults hold for the rest."""
    return {name: value for name, value in options.items() if value is not None and value != ()}
