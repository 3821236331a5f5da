"""Arguments and options that several commands share, as decorators.

Paths stay plain strings: the library checks them, so that a missing file is bad input (status 1)
and not bad usage (status 2).
"""

import os
from collections.abc import Callable, Iterable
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
    help="The field that holds the text, in JSON Lines or Parquet.",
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


def output_option(help: str, *, metavar: str = "FILE", **settings: Any) -> Callable[[F], F]:
    """`output`. `settings` go to click, such as `required=True` or `default=`."""
    return click.option("-o", "--output", metavar=metavar, help=help, show_default=True, **settings)


#: `model`: a file, a folder or a Hugging Face name, for `load_tokenizer`.
model_argument = click.argument("model")
#: `model_format`, `pattern`, `special_tokens` and `lowercase`, for `load_tokenizer`.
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
)


def load_tokenizer(
    model: str,
    *,
    model_format: str | None = None,
    pattern: str | None = None,
    special_tokens: tuple[str, ...] = (),
    lowercase: bool | None = None,
) -> "Tokenizer":
    from subword.tokenizers.loading import load

    options = given(
        format=model_format, pattern=pattern, special_tokens=special_tokens, lowercase=lowercase
    )
    return load(model, **options)


def given(**options: Any) -> dict[str, Any]:
    """The options that the user set, so that the library's defaults hold for the rest."""
    return {name: value for name, value in options.items() if value is not None and value != ()}


def check_output(output: str, inputs: Iterable[str] = (), *, folder: bool = False) -> None:
    """Fail before the work starts if `output` can't be written, or would replace an input."""
    from subword._files import check_writable
    from subword.errors import FileError

    check_writable(output, folder=folder)
    if os.path.isfile(output):
        for path in inputs:
            if os.path.isfile(path) and os.path.samefile(path, output):
                raise FileError(f"{output} is also an input, and would be lost; choose another -o")
