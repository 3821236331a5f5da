"""What new entries do for BERT: `python -m benchmarks.adapting [tokens] [rows]`.

tokens: how far `adapt` shortens held-out text, beside giving the slots to the commonest words.
rows: the masked-LM's loss on the words beside a new word, for each way of starting its row.
"""

import argparse
import random
import tempfile
import time
from collections import Counter
from pathlib import Path
from typing import Any

from benchmarks.corpora import corpus, read_lines

MODEL = "bert-base-uncased"
LANGUAGES = {"fi": "Finnish", "ko": "Korean", "de": "German", "ru": "Russian", "hi": "Hindi"}
#: The new words, each seen in one context of this many words on either side.
NEW_WORDS, CONTEXT = 400, 10


def tokens() -> None:
    from subword.tools import adapt

    print("| Corpus | Tokens per word | Tokens left | With the commonest words | [UNK] | CPU s |")
    print("|---|---|---|---|---|---|")
    for language, name in LANGUAGES.items():
        path, start = corpus(language), time.process_time()
        result = adapt(MODEL, path)
        before, after, baseline = result.before, result.after, result.baseline
        print(
            f"| {name} | {before.tokens_per_word:.2f} to {after.tokens_per_word:.2f} "
            f"| {after.tokens / before.tokens:.1%} | {baseline.tokens / before.tokens:.1%} "
            f"| {before.unk_rate:.2%} to {after.unk_rate:.2%} | {time.process_time() - start:.0f} |"
        )


def rows() -> None:
    import subword
    from subword.tools import save_model

    old, new = subword.load(MODEL), subword.load(MODEL)
    contexts = _contexts(old)
    new.add_words(contexts)
    draw = random.Random(0)
    examples = [_example(old, words, side, draw) for words in contexts.values() for side in (-1, 1)]
    with tempfile.TemporaryDirectory() as scratch:
        save_model(new, MODEL, Path(scratch, "model"))
        untouched = _losses(MODEL, new, examples)
        mean = _losses(str(Path(scratch, "model")), new, examples)
    pieces = _losses(MODEL, old, examples)
    print("| Masked | Untouched slot | Mean of the pieces | Difference | The old pieces |")
    print("|---|---|---|---|---|")
    for name, first in untouched.items():
        change = mean[name] - first
        print(
            f"| {name} | {first.mean():.2f} | {mean[name].mean():.2f} | {change.mean():+.2f} ± "
            f"{change.std() / len(change) ** 0.5:.2f} | {pieces[name].mean():.2f} |"
        )


def _contexts(tok: Any) -> dict[str, list[str]]:
    """For the commonest words that are cut up, one passage each, with that word in the middle and
    a word of one token on both sides of it."""
    lines = [line.lower().split() for line in read_lines(corpus("en"))[::10]]
    counts = Counter(word for line in lines for word in line if word.isascii() and word.isalpha())
    cut_up = [word for word, _ in counts.most_common() if word not in tok.vocab]
    places: dict[str, list[list[str]]] = {word: [] for word in cut_up[: 2 * NEW_WORDS]}
    for line in lines:
        for middle in range(CONTEXT, len(line) - CONTEXT):
            beside = (line[middle - 1], line[middle + 1])
            if line[middle] in places and all(w in counts and w in tok.vocab for w in beside):
                places[line[middle]].append(line[middle - CONTEXT : middle + CONTEXT + 1])
    draw = random.Random(0)
    return dict([(word, draw.choice(found)) for word, found in places.items() if found][:NEW_WORDS])


def _example(tok: Any, words: list[str], side: int, draw: random.Random) -> tuple[str, list[int]]:
    """The text with the neighbour on one side masked, and two further words on the other; and the
    answers, in the order of the text."""
    further = [CONTEXT - side * distance for distance in range(2, CONTEXT + 1)]
    whole = [place for place in further if len(tok.encode(words[place])) == 1]
    masked = sorted([CONTEXT + side, *draw.sample(whole, min(2, len(whole)))])
    text = " ".join("[MASK]" if place in masked else word for place, word in enumerate(words))
    return text, [tok.encode(words[place])[0] for place in masked]


def _losses(model_name: str, tok: Any, examples: list[tuple[str, list[int]]]) -> dict[str, Any]:
    """For each kind of masked word, the mean cross-entropy around each new word."""
    import numpy as np
    import torch
    from transformers import AutoModelForMaskedLM

    model: Any = AutoModelForMaskedLM.from_pretrained(model_name).eval()
    losses = []
    for first in range(0, len(examples), 20):
        texts, answers = zip(*examples[first : first + 20], strict=True)
        batch = tok(texts, padding=True, return_tensors="pt")
        with torch.no_grad():
            states = model.bert(**batch).last_hidden_state[batch.input_ids == tok.vocab["[MASK]"]]
            wanted = torch.tensor([id for ids in answers for id in ids])
            loss = torch.nn.functional.cross_entropy(model.cls(states), wanted, reduction="none")
        losses += [part.tolist() for part in loss.split(list(map(len, answers)))]
    pairs = list(zip(losses[::2], losses[1::2], strict=True))
    return {
        "The word before": np.array([left[0] for left, _ in pairs]),
        "The word after": np.array([right[-1] for _, right in pairs]),
        "Words 2 to 10 away": np.array([np.mean(left[1:] + right[:-1]) for left, right in pairs]),
    }


def main() -> None:
    parts = {"tokens": tokens, "rows": rows}
    parser = argparse.ArgumentParser(prog="python -m benchmarks.adapting", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help="tokens or rows; default: both")
    chosen = parser.parse_args().parts or list(parts)
    if set(chosen) - set(parts):
        parser.error("the parts are tokens and rows")
    for part in chosen:
        parts[part]()
        print()


if __name__ == "__main__":
    main()
