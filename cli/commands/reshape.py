"""`subword truncate`, `extend` and `prune`."""

from typing import TYPE_CHECKING, Any

import click

import subword
from subword import tools
from subword._util.files import write_text

from ..shared import options
from ..shared.output import format_json, print_json, print_table, say
from ..shared.targets import check_targets, open_corpus

if TYPE_CHECKING:
    from subword.corpus.reader import Corpus

SHOWN = 15

_output = options.output_option("The tokenizer file to write.", required=True)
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
    check_targets([output], models=[model])
    old = options.load_tokenizer(model, **loading)
    new = old.truncate(vocab_size)
    new.save(output, overwrite=options.is_forced())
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

    Start a new token's embedding at the mean of its old pieces' rows.

    \b
    Example:
      subword extend gpt2 korean.txt --merges 2000 -o tok.json --pieces pieces.json
    """
    text = _open_corpus(others, model, [output, pieces])
    old = options.load_tokenizer(model, **others)
    settings = options.given(min_frequency=min_frequency, tie_break=tie_break)
    new = old.extend(text, merges=merges, threads=threads, progress=progress, **settings)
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
    new.save(output, overwrite=options.is_forced())
    _write_json(pieces, tokens)
    if tokens and not as_json:
        _print_new_tokens(new, tokens)
    _report(old, new, output, as_json, new_tokens=tokens)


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
    Example:
      subword prune bert-base-uncased notes.txt --min-count 5 -o tok.json --id-map ids.json
    """
    text = _open_corpus(others, model, [output, id_map])
    old = options.load_tokenizer(model, **others)
    new, new_ids = old.prune(text, min_count=min_count, threads=threads, progress=progress)
    new.save(output, overwrite=options.is_forced())
    _write_json(id_map, new_ids)
    _report(old, new, output, as_json, id_map=new_ids)
    if not as_json and id_map is None and len(new.vocab) < len(old.vocab):
        say("Ids have changed. To carry an embedding over, write their map with --id-map FILE.")


def _open_corpus(arguments: dict[str, Any], model: str, outputs: list[str | None]) -> "Corpus":
    """Takes the corpus's own arguments out of `arguments`."""
    reading = {name: arguments.pop(name) for name in ("encoding", "field")}
    corpus = open_corpus(arguments.pop("corpus"), **reading)
    check_targets(outputs, [corpus], models=[model])
    return corpus


def _print_new_tokens(new: "subword.Tokenizer", tokens: list[dict[str, Any]]) -> None:
    commonest = sorted(tokens, key=lambda token: token["count"], reverse=True)[:SHOWN]
    is_bytes = new.keeps_whitespace
    print_table(
        ["id", "token", "count", "old pieces", *["text"] * is_bytes],
        [
            [str(t["id"]), t["token"], t["count"], " ".join(t["pieces"])]
            + ([_readable(new, t["id"])] if is_bytes else [])
            for t in commonest
        ],
        title=f"The commonest of {len(tokens):,} new tokens",
        align="rlrl" + "l" * is_bytes,
    )


def _readable(tok: "subword.Tokenizer", id: int) -> str:
    """A byte-level token's text: nobody can read Korean in GPT-2's spelling of its bytes."""
    [text] = tok.decoder.to_bytes(subword.Ragged.from_lists([[id]]), False)
    return f"'{text.decode(errors='backslashreplace')}'"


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
