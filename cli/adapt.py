"""`subword adapt`."""

from collections import Counter
from typing import TYPE_CHECKING, Any

import click

from . import options
from .add_words import check_model_output, grow_option, write_model
from .output import command_line, print_json, print_table, say
from .targets import check_targets, open_corpus

if TYPE_CHECKING:
    from subword.tools.adapting import Adaptation

_SHOWN = 8


@click.command()
@options.model_argument
@options.corpus_argument
@options.output_option("The adapted model: a folder, or a file if MODEL is ours.", metavar="DIR")
@click.option(
    "--words", type=int, metavar="N", help="The most entries to add.  [default: every free slot]"
)
@grow_option
@click.option("--dry-run", is_flag=True, help="Only report, with every entry; write nothing.")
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
    from subword.tools import adapting

    loading = options.take_loading(rest)
    if output and not dry_run:
        # Once before the corpus is opened, so that a bad -o is the first thing that is reported.
        check_model_output(model, output, [], loading["revision"])
    text = open_corpus(corpus, encoding=rest.pop("encoding"), field=rest.pop("field"))
    check_targets(inputs=[text], models=[model])
    tok = options.load_tokenizer(model, **loading)
    if output and not dry_run:
        check_model_output(model, output, [text], loading["revision"])
    result = adapting.adapt(tok, text, **rest)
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


def _print_choices(result: "Adaptation", shown: int) -> None:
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


def _print_fits(result: "Adaptation") -> None:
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
