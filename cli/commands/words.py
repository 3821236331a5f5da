"""`subword add-words` and `adapt`."""

import os
from collections import Counter
from contextlib import nullcontext
from typing import Any

import click

from subword import tools
from subword._util.locks import locked
from subword._util.outputs import identity

from ..shared import options
from ..shared.models import (
    check_model_output,
    is_ours,
    readable,
    row_options,
    rows_report,
    stays_our_file,
    take_row_options,
    write_model,
)
from ..shared.output import command_line, notice, print_json, print_table, say
from ..shared.targets import check_targets, open_corpus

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
@options.value("--examples", "CORPUS", "Text that holds the words, to fit on.", multiple=True)
@row_options
@options.reading_options
@options.loading_options
@options.progress_option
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
    examples: tuple[str, ...],
    encoding: str,
    field: str | None,
    progress: bool,
    as_json: bool,
    **loading: Any,
) -> None:
    """Make each word one token, in a free [unusedN] slot. No other id moves.

    For a model folder or a hub name, OUT is a whole new model, which reads each word as it read the
    word's old pieces. An OUT that ends in .json or .txt gets the tokenizer alone.

    \b
    Examples:
      subword add-words tok.json tokenizer "heart attack"
      subword add-words bert-base-uncased -i terms.txt --examples notes.txt -o my-bert
      subword add-words my-bert --list
    """
    if listing == bool(words or path):
        raise click.UsageError("Give words, or -i FILE, or else --list.")
    from subword.formats.tables.word_list import read_word_list
    from subword.tokenizers.slots import free_slots

    saving = take_row_options(loading, model, output) | {"revision": loading["revision"]}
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
    text = open_corpus(examples, encoding=encoding, field=field) if examples else None
    inputs = lists if text is None else [*lists, text]
    check_model_output(model, output, inputs, loading["revision"], in_place=in_place)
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
        written, made = write_model(tok, model, output, corpus=text, progress=progress, **saving)
    _show(ids, as_json, unchanged={word for word in ids if ids[word] not in changed})
    for line in rows_report(made):
        (notice if as_json else say)(line)
    if not as_json:
        done = "released" if release else "added"
        say(f"Wrote {written}: {len(changed):,} {done}, and {len(free_slots(tok)):,} slots free.")


def _in_place(model: str) -> str:
    if not is_ours(model):
        raise click.UsageError("Say where to write with -o: only our own files change in place.")
    return model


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
@options.number("--words", "The most entries to add.  [default: every free slot; or 1000 merges]")
@grow_option
@options.flag("--dry-run", "Only report, with every entry; write nothing.")
@row_options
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
    """Give a model the entries that CORPUS needs most, with rows that are fitted on CORPUS.

    A WordPiece model's free slots get the missing characters that turn words into [UNK], and then
    the words and pieces that save the most tokens. A BPE learns more merges. The figures are for a
    tenth of CORPUS, which is held out.

    \b
    Examples:
      subword adapt bert-base-uncased notes.txt --dry-run
      subword adapt bert-base-uncased notes.txt -o my-bert --words 500
    """
    if output is None and not dry_run:
        raise click.UsageError("Say where to write with -o DIR, or only report with --dry-run.")
    from subword.tools.adaptation import choose

    loading, output = options.take_loading(rest), None if dry_run else output
    saving = take_row_options(rest, model, output) | {"revision": loading["revision"]}
    if output:
        # Once before the corpus is opened, so that a bad -o is the first thing that is reported.
        check_model_output(model, output, [], loading["revision"])
    text = open_corpus(corpus, encoding=rest.pop("encoding"), field=rest.pop("field"))
    check_targets(inputs=[text], models=[model])
    tok = options.load_tokenizer(model, **loading)
    if output:
        check_model_output(model, output, [text], loading["revision"])
    written = made = None
    with text.rereadable() if output else nullcontext(text) as text:
        result = choose.adapt(tok, text, **rest)
        if output:
            saving |= {"corpus": text, "threads": rest["threads"], "progress": rest["progress"]}
            written, made = write_model(result.tokenizer, model, output, **saving)
    if as_json:
        report = {name: getattr(result, name) for name in ("before", "after", "baseline", "chosen")}
        print_json({**report, "new_rows": made, "output": output})
        return
    _print_choices(result, shown=len(result.chosen) if dry_run else _SHOWN)
    _print_fits(result)
    for line in rows_report(made):
        say(line)
    if written and result.tokenizer.added_words:
        say(f"Wrote {written}. To list every entry: {command_line('add-words', output, '--list')}")
    elif written:
        say(f"Wrote {written}.")


def _print_choices(result: "tools.Adaptation", shown: int) -> None:
    kinds, rows, tok = Counter[str](), [], result.tokenizer
    for choice in result.chosen:
        kinds[choice.kind] += 1
        if kinds[choice.kind] <= shown:
            gain = "words need it" if choice.kind == "character" else "tokens saved"
            token = readable(tok, choice.id) if tok.keeps_whitespace else choice.token
            rows.append((str(choice.id), token, choice.kind, choice.gain, gain))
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
