"""Says in a model's README.md what was done to its vocabulary."""

import json
from pathlib import Path

from subword.tools.adaptation.changes import Changes
from subword.tools.adaptation.new_rows import NewRows

CARD = "README.md"
_LISTED = 2000


def add_to_card(folder: Path, changes: Changes, made: NewRows | None) -> None:
    if not (changes.tokens or changes.is_smaller):
        return
    old, new = changes.old.vocab, changes.new.vocab
    lines = ["", "## Changes to the vocabulary", "", "Made with subword.", ""]
    if changes.is_smaller:
        lines += [f"It was cut from {len(old):,} tokens to {len(new):,}.", ""]
    if made is not None:
        lines += [f"Added tokens: {made.tokens:,}, with {made.rows} rows.", *describe(made), ""]
        # Indented and quoted, a token is neither Markdown nor HTML.
        names = {id: json.dumps(new.tokens[id], ensure_ascii=False) for id in changes.tokens}
        lines += [f"    {id} {name}" for id, name in names.items()][:_LISTED]
        lines += ["    ..."] * (len(names) > _LISTED)
    with open(folder / CARD, "ab") as card:
        card.write("\n".join(["", *lines, ""] if card.tell() else [*lines[1:], ""]).encode())


def describe(made: NewRows) -> list[str]:
    """The figures as a sentence, if there are any."""
    if made.measure is None:
        return []
    origin = "of the corpus" if made.from_corpus else "made up from sample text"
    where = f"On {made.passages:,} held-out passages {origin}"
    if made.measure == "cosine":
        figures = f"{made.before:.3f} before fitting and {made.after:.3f} after"
        return [f"{where}, the cosine with the old pieces' vector is {figures}."]
    figures = f"{made.before:.2f} nats before fitting and {made.after:.2f} after"
    old = f"with the old pieces it is {made.old_pieces:.2f}"
    return [f"{where}, the loss beside a new token is {figures}; {old}."]
