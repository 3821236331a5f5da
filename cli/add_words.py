"""`subword add-words`."""

import os
from contextlib import nullcontext
from typing import TYPE_CHECKING, Any

import click

from . import options
from .output import print_json, print_table, say
from .targets import check_targets, open_corpus

if TYPE_CHECKING:
    from subword.corpus.reader import Corpus
    from subword.tokenizers.base import Tokenizer

grow_option = click.option(
    "--grow", is_flag=True, help="Append the entries that find no free slot."
)


@click.command()
@options.model_argument
@click.argument("words", metavar="[WORD]...", nargs=-1, type=options.TEXT)
@click.option(
    "-i",
    "--input",
    "--file",
    "path",
    metavar="FILE",
    help="A list with a word or phrase to a line.",
)
@options.output_option("Where to write.  [default: MODEL, if it is our own file]", metavar="OUT")
@grow_option
@click.option("--list", "listing", is_flag=True, help="Only list the filled slots.")
@click.option("--release", is_flag=True, help="Take the words out of their slots.")
@options.encoding_option
@options.loading_options
@options.json_option
def add_words(
    model: str,
    words: tuple[str, ...],
    path: str | None,
    output: str | None,
    grow: bool,
    listing: bool,
    release: bool,
    encoding: str,
    as_json: bool,
    **loading: Any,
) -> None:
    """Make each word one token, in a free [unusedN] slot. No other id moves.

    For a model folder or a hub name, OUT is a complete new folder, in whose weights each new row is
    the mean of the word's old pieces. An OUT that ends in .json or .txt gets the tokenizer alone.

    \b
    Examples:
      subword add-words tok.json tokenizer "heart attack"
      subword add-words bert-base-uncased -i terms.txt -o my-bert
      subword add-words my-bert --list
    """
    if listing == bool(words or path):
        raise click.UsageError("Give words, or -i FILE, or else --list.")
    from subword._locks import locked
    from subword._outputs import identity
    from subword.tokenizers.slots import free_slots
    from subword.tools.word_list import read_word_list

    if listing:
        check_targets(models=[model])
        tok = options.load_tokenizer(model, **loading)
        _show(tok.added_words, as_json)
        if not as_json:
            say(
                f"{len(tok.added_words):,} slots are filled, and {len(free_slots(tok)):,} are free."
            )
        return
    for word in filter(os.path.isfile, words):
        raise click.UsageError(
            f"{word} is a file. For the words in it, put -i before it; for the name itself, "
            "list it in a file."
        )
    output = output or _in_place(model)
    in_place = identity(output) == identity(model) and stays_our_file(model, output)
    lists = [open_corpus([path], as_plain_text=True)] if path else []
    check_model_output(model, output, lists, loading["revision"], in_place=in_place)
    listed = [*words, *(read_word_list(path, encoding=encoding) if path else ())]
    with locked(model) if in_place else nullcontext():
        tok = options.load_tokenizer(model, **loading)
        before = {*tok.added_words.values()}
        ids = tok.release_words(listed) if release else tok.add_words(listed, grow=grow)
        changed = before ^ {*tok.added_words.values()}
        written = write_model(tok, model, output, loading["revision"])
    _show(ids, as_json, unchanged={word for word in ids if ids[word] not in changed})
    if not as_json:
        done = "released" if release else "added"
        say(f"Wrote {written}: {len(changed):,} {done}, and {len(free_slots(tok)):,} slots free.")


def is_folder_output(output: str) -> bool:
    return os.path.isdir(output) or not output.endswith((".json", ".txt"))


def stays_our_file(model: str, output: str) -> bool:
    return _is_ours(model) and not os.path.isdir(output) and not output.endswith("vocab.txt")


def check_model_output(
    model: str, output: str, inputs: "list[Corpus]", revision: str | None, *, in_place: bool = False
) -> None:
    """Fail before the work starts if `write_model` would, or if it would replace an input."""
    from subword.formats.huggingface_folder import TOKENIZER_FILES
    from subword.tools.model_folder import check_model, is_model_folder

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


def write_model(tok: "Tokenizer", model: str, output: str, revision: str | None) -> str:
    """Write `tok` in the form that the names of MODEL and OUT call for, and say what that was."""
    from subword.tools.model_folder import has_weights, is_model_folder, save_model

    if is_model_folder(model) and is_folder_output(output):
        save_model(tok, model, output, overwrite=options.is_forced(), revision=revision)
        return f"{output} ({'tokenizer and weights' if has_weights(output) else 'no weights'})"
    if stays_our_file(model, output):
        tok.save(output, overwrite=options.is_forced())
        return output
    if not is_folder_output(output) and output.endswith(".json"):
        tok.save(output, overwrite=options.is_forced())
        return f"{output} (the tokenizer alone, in subword's format)"
    format = "huggingface" if is_folder_output(output) else "vocab.txt"
    tok.export(output, format=format, overwrite=options.is_forced())
    return f"{output} (the tokenizer alone)"


def _in_place(model: str) -> str:
    if not _is_ours(model):
        raise click.UsageError("Say where to write with -o: only our own files change in place.")
    return model


def _is_ours(model: str) -> bool:
    from subword._documents import read_json
    from subword.errors import SubwordError
    from subword.tokenizers.base import FORMAT

    try:
        return os.path.isfile(model) and read_json(model).get("format") == FORMAT
    except SubwordError:
        return False


def _refuse_other_tools_files(model: str, output: str) -> None:
    """One changed file would leave a model's folder at odds with itself."""
    from subword.errors import FileError

    folder = output if is_folder_output(output) else os.path.dirname(output)
    named_as_theirs = os.path.basename(output) in ("tokenizer.json", "vocab.txt")
    in_a_model = os.path.exists(os.path.join(folder, "config.json"))
    if in_a_model and (named_as_theirs or folder == output) and not options.is_forced():
        raise FileError(
            f"{output} belongs to a model, whose weights would not follow {model}; give the "
            "model's folder as MODEL, and a new folder as -o, or write the tokenizer alone "
            "with --force"
        )


def _show(ids: dict[str, int], as_json: bool, unchanged: set[str] | None = None) -> None:
    if as_json:
        print_json(ids)
    elif ids:
        notes = dict.fromkeys(unchanged or (), "in the vocabulary already")
        print_table(
            ["id", "word", ""], [(str(id), word, notes.get(word, "")) for word, id in ids.items()]
        )
