"""`subword truncate`, `extend` and `prune`."""

from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import subword
from subword import tools
from subword._util.files import write_text

from ..shared import options
from ..shared.models import (
    check_model_output,
    is_whole_model,
    readable,
    row_options,
    rows_report,
    take_row_options,
    write_model,
)
from ..shared.output import format_json, print_json, print_table, say
from ..shared.targets import check_targets, open_corpus

if TYPE_CHECKING:
    from subword.corpus.reader import Corpus

SHOWN = 15

_output = options.output_option(
    "A folder for the whole model, if MODEL is a folder or a hub name; else the tokenizer's file.",
    metavar="OUT",
    required=True,
)
_corpus_options = options.stacked(
    options.reading_options, options.threads_option, options.progress_option
)


@click.command()
@options.model_argument
@options.number("--vocab-size", "How many tokens to keep.", required=True)
@_output
@options.json_option
@options.loading_options
def truncate(model: str, vocab_size: int, output: str, as_json: bool, **loading: Any) -> None:
    """Keep only the earliest tokens, as if MODEL had been trained smaller. No id moves.

    \b
    Example:
      subword truncate tok.json --vocab-size 8000 -o small.json
    """
    _check_outputs(model, output, None, [], loading["revision"])
    old = options.load_tokenizer(model, **loading)
    new = old.truncate(vocab_size)
    _write(new, model, output, revision=loading["revision"])
    _report(old, new, output, as_json)
    if new.num_ids > len(new.vocab) and not as_json:
        say(
            f"Tokens that are always kept have ids up to {new.num_ids - 1:,}, so an embedding "
            f"still needs {new.num_ids:,} rows; `subword prune` closes such gaps."
        )


@click.command()
@options.model_argument
@options.corpus_argument
@options.number("--merges", "How many to learn.", default=1000)
@_output
@options.value("--pieces", "FILE", "Write each new token's id and old pieces, as JSON.")
@options.number("--min-frequency", "Never merge a rarer pair.  [default: 2]")
@options.choice(
    "--tie-break",
    ["first-seen", "lowest-id"],
    "Which of two equally good pairs goes first.  [default: first-seen]",
)
@row_options
@options.json_option
@options.loading_options
@_corpus_options
def extend(
    model: str,
    merges: int,
    output: str,
    pieces: str | None,
    min_frequency: int | None,
    tie_break: str | None,
    as_json: bool,
    threads: int | None,
    progress: bool,
    **others: Any,
) -> None:
    """Add a corpus's new characters, and continue the merges on it. No old id moves.

    In a whole model, the new tokens' rows are fitted on CORPUS.

    \b
    Examples:
      subword extend gpt2 korean.txt --merges 2000 -o my-gpt2
      subword extend gpt2 korean.txt --merges 2000 -o tok.json --pieces pieces.json
    """
    saving = take_row_options(others, model, output) | {"revision": others["revision"]}
    text = _open_corpus(others, model, output, pieces)
    old = options.load_tokenizer(model, **others)
    settings = options.given(min_frequency=min_frequency, tie_break=tie_break)
    pacing: dict[str, Any] = {"threads": threads, "progress": progress}
    with text.rereadable() if is_whole_model(model, output) else nullcontext(text) as text:
        new = old.extend(text, merges=merges, **pacing, **settings)
        made = _write(new, model, output, corpus=text, **pacing, **saving)
    tokens = [
        {
            "id": id,
            "token": new.vocab.to_tokens(id),
            "count": int(new.vocab.counts[id]),
            "pieces": old.vocab.to_tokens(ids),
            "piece_ids": ids,
        }
        for id, ids in tools.new_token_pieces(old, new).items()
    ]
    _write_json(pieces, tokens)
    if tokens and not as_json:
        _print_new_tokens(new, tokens)
    for line in () if as_json else rows_report(made):
        say(line)
    _report(old, new, output, as_json, new_tokens=tokens, new_rows=made)


@click.command()
@options.model_argument
@options.corpus_argument
@options.number("--min-count", "Drop tokens used less often.", default=1)
@_output
@options.value("--id-map", "FILE", "Write each old id's new id, or -1, as a JSON list.")
@options.json_option
@options.loading_options
@_corpus_options
def prune(
    model: str,
    min_count: int,
    output: str,
    id_map: str | None,
    as_json: bool,
    threads: int | None,
    progress: bool,
    **others: Any,
) -> None:
    """Drop the tokens that a corpus seldom uses, and number the rest anew.

    Special, added, unused, byte and single-character tokens stay, and so does every token that a
    kept one is built from.

    \b
    Examples:
      subword prune bert-base-uncased notes.txt -o small-bert
      subword prune bert-base-uncased notes.txt --min-count 5 -o tok.json --id-map ids.json
    """
    text = _open_corpus(others, model, output, id_map)
    old = options.load_tokenizer(model, **others)
    new, new_ids = old.prune(text, min_count=min_count, threads=threads, progress=progress)
    _write(new, model, output, revision=others["revision"])
    _write_json(id_map, new_ids)
    _report(old, new, output, as_json, id_map=new_ids)
    is_carried = id_map is not None or is_whole_model(model, output)
    if not (as_json or is_carried) and len(new.vocab) < len(old.vocab):
        say("Ids have changed. To carry an embedding over, write their map with --id-map FILE.")


def _open_corpus(arguments: dict[str, Any], model: str, output: str, extra: str | None) -> "Corpus":
    """Takes the corpus's own arguments out of `arguments`."""
    reading = {name: arguments.pop(name) for name in ("encoding", "field")}
    corpus = open_corpus(arguments.pop("corpus"), **reading)
    _check_outputs(model, output, extra, [corpus], arguments["revision"])
    return corpus


def _check_outputs(
    model: str, output: str, extra: str | None, inputs: "list[Corpus]", revision: str | None
) -> None:
    if not is_whole_model(model, output):
        check_targets([output, extra], inputs, models=[model])
        return
    if extra is not None and Path(extra).resolve().is_relative_to(Path(output).resolve()):
        raise click.UsageError(f"{extra} is in the new model's folder; write it somewhere else.")
    check_targets([extra], inputs, models=[model])
    check_model_output(model, output, inputs, revision)


def _write(
    tok: "subword.Tokenizer", model: str, output: str, **saving: Any
) -> "tools.NewRows | None":
    if is_whole_model(model, output):
        return write_model(tok, model, output, **saving)[1]
    tok.save(output, overwrite=options.is_forced())
    return None


def _print_new_tokens(new: "subword.Tokenizer", tokens: list[dict[str, Any]]) -> None:
    commonest = sorted(tokens, key=lambda token: token["count"], reverse=True)[:SHOWN]
    is_bytes = new.keeps_whitespace
    print_table(
        ["id", "token", "count", "old pieces", *["text"] * is_bytes],
        [
            [str(t["id"]), t["token"], t["count"], " ".join(t["pieces"])]
            + ([readable(new, t["id"])] if is_bytes else [])
            for t in commonest
        ],
        title=f"The commonest of {len(tokens):,} new tokens",
        align="rlrl" + "l" * is_bytes,
    )


def _write_json(path: str | None, value: object) -> None:
    if path is not None:
        write_text(path, format_json(value) + "\n")


def _report(
    old: "subword.Tokenizer", new: "subword.Tokenizer", output: str, as_json: bool, **more: Any
) -> None:
    before, after = len(old.vocab), len(new.vocab)
    if as_json:
        sizes = {"old_vocab_size": before, "vocab_size": after, "num_ids": new.num_ids}
        print_json({"output": output, **sizes, **more})
    else:
        say(f"Wrote {output}: {type(new).__name__}, {after:,} tokens, from {before:,}.")
