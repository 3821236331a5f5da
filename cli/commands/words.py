"""`subword add-words` and `adapt`."""

import os
from collections import Counter
from contextlib import nullcontext
from typing import TYPE_CHECKING, Any

import click

import subword
from subword import tools
from subword._util.documents import read_json
from subword._util.locks import locked
from subword._util.outputs import identity
from subword.errors import FileError, SubwordError

from ..shared import options
from ..shared.output import command_line, print_json, print_table, say
from ..shared.targets import check_targets, open_corpus

if TYPE_CHECKING:
    from subword.corpus.reader import Corpus

grow_option = options.flag("--grow", "Append the entries that find no free slot.")
_SHOWN = 8


@click.command()
@options.model_argument
@click.argument("words", metavar="[WORD]...", nargs=-1, type=options.TEXT)
@options.value("-i --input --file path", "FILE", "A list with a word or phrase to a line.")
@options.output_option("Where to write.  [default: MODEL, if it is our own file]", metavar="OUT")
@grow_option
@options.flag("--special", "Make them special tokens, such as <tool_call>.")
@options.flag("--list listing", "Only list the filled slots.")
@options.flag("--release", "Take the words out of their slots.")
@options.encoding_option
@options.loading_options
@options.json_option
def add_words(
    model: str,
    words: tuple[str, ...],
    path: str | None,
    output: str | None,
    grow: bool,
    special: bool,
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
    from subword.formats.tables.word_list import read_word_list
    from subword.tokenizers.slots import free_slots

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
        ids = (
            tok.release_words(listed)
            if release
            else tok.add_words(listed, special=special, grow=grow)
        )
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


def write_model(tok: "subword.Tokenizer", model: str, output: str, revision: str | None) -> str:
    """Write `tok` in the form that the names of MODEL and OUT call for, and say what that was."""
    from subword.tools.adaptation.model_folder import has_weights, is_model_folder

    if is_model_folder(model) and is_folder_output(output):
        tools.save_model(tok, model, output, overwrite=options.is_forced(), revision=revision)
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


def _show(ids: dict[str, int], as_json: bool, unchanged: set[str] | None = None) -> None:
    if as_json:
        print_json(ids)
    elif ids:
        notes = dict.fromkeys(unchanged or (), "in the vocabulary already")
        print_table(
            ["id", "word", ""], [(str(id), word, notes.get(word, "")) for word, id in ids.items()]
        )


@click.command()
@options.model_argument
@options.corpus_argument
@options.output_option("The adapted model: a folder, or a file if MODEL is ours.", metavar="DIR")
@options.number("--words", "The most entries to add.  [default: every free slot]")
@grow_option
@options.flag("--dry-run", "Only report, with every entry; write nothing.")
@options.reading_options
@options.loading_options
@options.threads_option
@options.progress_option
@options.json_option
def adapt(
    model: str,
    corpus: tuple[str, ...],
    output: str | None,
    dry_run: bool,
    as_json: bool,
    **rest: Any,
) -> None:
    """Fill a WordPiece model's free slots with what CORPUS needs most, and write the model.

    First come the missing characters that turn words into [UNK], and then the words and pieces
    that save the most tokens. The figures are for a tenth of CORPUS, which is held out. Each new
    row of the weights is the mean of the entry's old pieces; fine-tune the model afterwards.

    \b
    Examples:
      subword adapt bert-base-uncased notes.txt --dry-run
      subword adapt bert-base-uncased notes.txt -o my-bert --words 500
    """
    if output is None and not dry_run:
        raise click.UsageError("Say where to write with -o DIR, or only report with --dry-run.")
    from subword.tools.adaptation import choose

    loading = options.take_loading(rest)
    if output and not dry_run:
        # Once before the corpus is opened, so that a bad -o is the first thing that is reported.
        check_model_output(model, output, [], loading["revision"])
    text = open_corpus(corpus, encoding=rest.pop("encoding"), field=rest.pop("field"))
    check_targets(inputs=[text], models=[model])
    tok = options.load_tokenizer(model, **loading)
    if output and not dry_run:
        check_model_output(model, output, [text], loading["revision"])
    result = choose.adapt(tok, text, **rest)
    written = None
    if output and not dry_run:
        written = write_model(result.tokenizer, model, output, loading["revision"])
    if as_json:
        report = {name: getattr(result, name) for name in ("before", "after", "baseline", "chosen")}
        print_json({**report, "output": output if written else None})
        return
    _print_choices(result, shown=len(result.chosen) if dry_run else _SHOWN)
    _print_fits(result)
    if written:
        say(f"Wrote {written}. To list every entry: {command_line('add-words', output, '--list')}")


def _print_choices(result: "tools.Adaptation", shown: int) -> None:
    kinds, rows = Counter[str](), []
    for choice in result.chosen:
        kinds[choice.kind] += 1
        if kinds[choice.kind] <= shown:
            gain = "words need it" if choice.kind == "character" else "tokens saved"
            rows.append((str(choice.id), choice.token, choice.kind, choice.gain, gain))
    counted = ", ".join(f"{count:,} {kind}{'s' * (count != 1)}" for kind, count in kinds.items())
    say(f"Chose {counted or 'nothing: no entry would shorten this corpus'}.", bold=True)
    if rows:
        print_table(["id", "entry", "kind", "gain", ""], rows)
    say()


def _print_fits(result: "tools.Adaptation") -> None:
    fits = {"before": result.before, "after": result.after, "commonest words": result.baseline}
    rows = [
        (
            name,
            fit.tokens,
            f"{fit.tokens / result.before.tokens:.1%}",
            fit.tokens_per_word,
            f"{fit.unk_rate:.2%}",
        )
        for name, fit in fits.items()
    ]
    print_table(
        ["", "tokens", "share", "tokens per word", "[UNK] rate"],
        rows,
        title=f"On {result.before.words:,} held-out words",
    )
