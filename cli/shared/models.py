"""What the commands that change a vocabulary share: writing a whole model, or its tokenizer."""

import os
from typing import TYPE_CHECKING, Any

import subword
from subword import tools
from subword._util.documents import read_json
from subword._util.files import is_stream
from subword.errors import FileError, SubwordError

from . import options
from .targets import check_targets

if TYPE_CHECKING:
    from subword.corpus.reader import Corpus

row_options = options.stacked(
    options.choice(
        "--rows",
        ["fitted", "predicted"],
        "How new rows are made.  [default: fitted, if PyTorch and transformers can in minutes]",
    ),
    options.value("--device", "NAME", "Where to fit: cpu or cuda.  [default: a GPU, if any]"),
)


def take_row_options(arguments: dict[str, Any], model: str, output: str | None) -> dict[str, Any]:
    """Takes them out of `arguments`, and fails before the work starts if they can't be met."""
    from subword.tools.adaptation.new_rows import RowOptions

    taken = {name: arguments.pop(name) for name in ("rows", "device")}
    if output is not None and is_whole_model(model, output):
        RowOptions(**taken)
    return taken


def is_whole_model(model: str, output: str) -> bool:
    from subword.tools.adaptation.model_folder import is_model_folder

    is_folder = os.path.isdir(output) or (is_folder_output(output) and not is_stream(output))
    return is_folder and is_model_folder(model)


def is_folder_output(output: str) -> bool:
    return os.path.isdir(output) or not output.endswith((".json", ".txt"))


def stays_our_file(model: str, output: str) -> bool:
    return is_ours(model) and not os.path.isdir(output) and not output.endswith("vocab.txt")


def check_model_output(
    model: str, output: str, inputs: "list[Corpus]", revision: str | None, *, in_place: bool = False
) -> None:
    """Fail before the work starts if `write_model` would, or if it would replace an input."""
    from subword.formats.huggingface.hub import TOKENIZER_FILES
    from subword.tools.adaptation.model_folder import check_model, is_model_folder

    if stays_our_file(model, output):
        check_targets([output], inputs, models=[] if in_place else [model], in_place=in_place)
    elif not is_folder_output(output):
        check_targets([output], inputs, models=[model])
        _refuse_other_tools_files(model, output)
    else:
        check_targets(TOKENIZER_FILES, inputs, models=[model], folder=output)
        if is_model_folder(model):
            origin = check_model(model, output, overwrite=options.is_forced(), revision=revision)
            copied = [os.fspath(path.relative_to(origin)) for path in origin.rglob("*")]
            check_targets(copied, inputs, folder=output)
        else:
            _refuse_other_tools_files(model, output)


def write_model(
    tok: "subword.Tokenizer", model: str, output: str, **saving: Any
) -> "tuple[str, tools.NewRows | None]":
    """Write `tok` in the form that the names of MODEL and OUT call for, and say what that was."""
    from subword.tools.adaptation.model_folder import has_weights

    if not is_whole_model(model, output):
        return _write_tokenizer(tok, model, output), None
    made = tools.save_model(tok, model, output, overwrite=options.is_forced(), **saving)
    return f"{output} ({'tokenizer and weights' if has_weights(output) else 'no weights'})", made


def rows_report(made: "tools.NewRows | None") -> list[str]:
    from subword.tools.adaptation.model_card import describe

    if made is None:
        return []
    count = f"{made.tokens:,} new row{'s' * (made.tokens != 1)}"
    return [f"{made.rows.capitalize()} {count}.", *describe(made)]


def _write_tokenizer(tok: "subword.Tokenizer", model: str, output: str) -> str:
    if stays_our_file(model, output):
        tok.save(output, overwrite=options.is_forced())
        return output
    if not is_folder_output(output) and output.endswith(".json"):
        tok.save(output, overwrite=options.is_forced())
        return f"{output} (the tokenizer alone, in subword's format)"
    format = "huggingface" if is_folder_output(output) else "vocab.txt"
    tok.export(output, format=format, overwrite=options.is_forced())
    return f"{output} (the tokenizer alone)"


def is_ours(model: str) -> bool:
    from subword.tokenizers.base import FORMAT

    try:
        return os.path.isfile(model) and read_json(model).get("format") == FORMAT
    except SubwordError:
        return False


def _refuse_other_tools_files(model: str, output: str) -> None:
    """One changed file would leave a model's folder at odds with itself."""
    folder = output if is_folder_output(output) else os.path.dirname(output)
    named_as_theirs = os.path.basename(output) in ("tokenizer.json", "vocab.txt")
    in_a_model = os.path.exists(os.path.join(folder, "config.json"))
    if in_a_model and (named_as_theirs or folder == output) and not options.is_forced():
        raise FileError(
            f"{output} belongs to a model, whose weights would not follow {model}; give the "
            "model's folder as MODEL, and a new folder as -o, or write the tokenizer alone "
            "with --force"
        )


def readable(tok: "subword.Tokenizer", id: int) -> str:
    """A byte-level token's text: nobody can read Korean in GPT-2's spelling of its bytes."""
    [text] = tok.decoder.to_bytes(subword.Ragged.from_lists([[id]]), False)
    return f"'{text.decode(errors='backslashreplace')}'"
