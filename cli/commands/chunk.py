"""`subword chunk`."""

import json
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click

from ..shared import options
from ..shared.lines import named_file, write_lines
from ..shared.output import format_json, notice, printable
from ..shared.targets import check_targets, open_corpus

if TYPE_CHECKING:
    from subword.corpus.reader import Corpus


@click.command()
@options.model_argument
@click.argument("corpus", nargs=-1)
@options.value(
    "-i --input inputs", "FILE", "Another way to name CORPUS, as `encode` has.", multiple=True
)
@options.output_option("The file to write.  [default: standard output]")
@options.number("--max-tokens", "The most tokens in a chunk, without [CLS] etc.", default=128)
@options.number("--overlap", "How many of them may repeat the chunk before.", default=0)
@options.flag("--json as_json", "Write one JSON list, in place of JSON Lines.")
@options.reading_options
@options.loading_options
@options.threads_option
def chunk(
    model: str,
    corpus: tuple[str, ...],
    inputs: tuple[str, ...],
    output: str | None,
    as_json: bool,
    encoding: str,
    field: str | None,
    **settings: Any,
) -> None:
    """Cut each file or record into chunks for retrieval, at paragraphs, sentences or words.

    CORPUS is files, folders, globs or URLs, or else standard input. Each chunk is a line of JSON,
    with its source, its record's number from 0 if it has one, its start, its end and its text.

    \b
    Example:
      subword chunk bert-base-uncased manuals/ --max-tokens 200 --overlap 20 -o chunks.jsonl
    """
    text = open_corpus([*corpus, *inputs] or ["-"], encoding=encoding, field=field)
    check_targets([named_file(output)], [text], models=[model])
    tokenizer = options.load_tokenizer(model, **options.take_loading(settings))
    # Bad options are refused even if there is no text.
    tokenizer.chunk("", **settings)
    written = 0

    def chunks() -> Iterator[dict[str, Any]]:
        nonlocal written
        for origin, document in _documents(text):
            for start, end in tokenizer.chunk(document, return_offsets=True, **settings):
                written += 1
                yield {**origin, "start": start, "end": end, "text": document[start:end]}

    lines = [format_json(list(chunks()))] if as_json else map(_json_line, chunks())
    write_lines(
        (f"{line}\n".encode(errors="backslashreplace") for line in lines), output, printable
    )
    if named_file(output):
        notice(f"Wrote {output}: {written:,} chunks of at most {settings['max_tokens']:,} tokens.")


def _documents(corpus: "Corpus") -> Iterator[tuple[dict[str, Any], str]]:
    from subword.text.cuts import line_cut

    for file in corpus.files():
        plain, records = [], 0
        for part in file.chunks(line_cut):
            if part.is_plain:
                plain.append(part.data)
                continue
            for text in part.texts():
                yield {"source": file.name, "record": records}, text
                records += 1
        yield {"source": file.name}, b"".join(plain).decode()


def _json_line(chunk: dict[str, Any]) -> str:
    line = json.dumps(chunk, ensure_ascii=False)
    # JSON allows these as they are, but some readers of lines end a line at them.
    for end in "\x85\u2028\u2029":
        line = line.replace(end, f"\\u{ord(end):04x}")
    return line
