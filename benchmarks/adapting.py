"""What new tokens do to pretrained models: `python -m benchmarks.adapting [PART]...`.

tokens: how far `adapt` shortens held-out text, beside giving the slots to the commonest words.
rows: what each kind of new row costs a masked LM, a causal LM and a sentence encoder.
finnish, korean: a language model's loss before and after it is adapted to the language.
time: how long `subword adapt` takes to fill DistilBERT's 994 slots, and how much memory.

The models are opened and scored by transformers alone, on text that `save_model` was not given.
"""

import argparse
import math
import os
import random
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path
from typing import Any

from benchmarks.corpora import corpus, read_lines

MODEL = "bert-base-uncased"
LANGUAGES = {"fi": "Finnish", "ko": "Korean", "de": "German", "ru": "Russian", "hi": "Hindi"}
MASKED, CAUSAL = "distilbert/distilbert-base-uncased", "distilbert/distilgpt2"
ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
#: How many passages each new word is scored in, and their words on either side.
SCORED, CONTEXT = 4, 6

Passage = tuple[list[str], str, list[str]]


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


def rows(words: int) -> None:
    import subword
    from subword.corpus.reader import Corpus
    from subword.tools import save_model

    lines = read_lines(corpus("en"))
    taught, held = lines[2::4], [line.split() for line in lines[1::4]]
    for name, score in ((MASKED, _masked), (CAUSAL, _causal), (ENCODER, _cosines)):
        tok = subword.load(name)
        passages = _passages(tok, held)[: words * SCORED]
        tok.add_words([word for _, word, _ in passages[::SCORED]], grow=True)
        ways: dict[str, Any] = {
            "predicted": {"rows": "predicted"},
            "fitted": {"rows": "fitted"},
            "fitted on a corpus": {"rows": "fitted", "corpus": Corpus.from_texts(taught)},
        }
        old = score(*_open(name, name), passages)
        print(name, *(f"{k}: {v.mean():.2f}" for k, v in old.items() if v.ndim == 1), sep=" | ")
        for way, options in ways.items():
            with tempfile.TemporaryDirectory() as scratch:
                save_model(tok, name, scratch, **options)
                model, theirs = _open(name, scratch)
                if way == "predicted":
                    _print_change("the mean", old, score(_with_means(name, tok), theirs, passages))
                _print_change(way, old, score(model, theirs, passages))


def _print_change(way: str, old: dict[str, Any], new: dict[str, Any]) -> None:
    """A loss over the old pieces', with its standard error; or a cosine with their vector."""
    cells = []
    for key, values in new.items():
        if values.ndim == 1:
            change = values - old[key]
            cells.append(f"{key}: {change.mean():+.2f} ± {change.std() / len(change) ** 0.5:.2f}")
        else:
            cells.append(f"{key}: {(values * old[key]).sum(1).mean():.3f}")
    print(f"  {way}", *cells, sep=" | ", flush=True)


def _passages(tok: Any, lines: list[list[str]]) -> list[Passage]:
    """Around common words that are cut up, with a word of one token on both sides."""
    counts = Counter(word for line in lines for word in line if word.isascii() and word.isalpha())
    sizes = {word: len(tok.encode(f" {word}")) for word, n in counts.most_common(30_000) if n > 9}
    # The settings were chosen on words from the first 600.
    cut_up = [word for word, size in sizes.items() if size > 1 and word.islower()][600:1200]
    places: dict[str, list[Passage]] = {word: [] for word in cut_up}
    for line in lines:
        for at in range(CONTEXT, len(line) - CONTEXT):
            if line[at] in places and sizes.get(line[at - 1]) == sizes.get(line[at + 1]) == 1:
                after = line[at + 1 : at + CONTEXT + 1]
                places[line[at]].append((line[at - CONTEXT : at], line[at], after))
    draw, enough = random.Random(0), [found for found in places.values() if len(found) >= SCORED]
    return [passage for found in enough for passage in draw.sample(found, SCORED)]


def _open(name: str, folder: Any) -> tuple[Any, Any]:
    import transformers

    kind = {MASKED: "AutoModelForMaskedLM", CAUSAL: "AutoModelForCausalLM", ENCODER: "AutoModel"}
    model = getattr(transformers, kind[name]).from_pretrained(folder).requires_grad_(False)
    tok: Any = transformers.AutoTokenizer.from_pretrained(folder)
    tok.pad_token = tok.pad_token or tok.eos_token
    return model, tok


def _with_means(name: str, tok: Any) -> Any:
    """The usual start: each new row is the mean of the old pieces' rows."""
    model, old = _open(name, name)
    tokens = old.convert_ids_to_tokens(range(len(old)))
    model.resize_token_embeddings(tok.num_ids, mean_resizing=False)
    bias = getattr(model.get_output_embeddings(), "bias", None)
    for id, token in enumerate(tok.vocab.tokens):
        if id >= len(tokens) or token != tokens[id]:
            pieces = old.encode(tok.decode([id]), add_special_tokens=False)
            for matrix in (model.get_input_embeddings().weight, bias):
                if matrix is not None:
                    matrix.data[id] = matrix[pieces].mean(0)
    return model


def _losses(model: Any, tok: Any, prompts: list[tuple[list[int], dict[int, int]]]) -> Any:
    """Each prompt has its ids, and by place the id that is due. Gives the sum for each."""
    import torch

    sums = []
    for first in range(0, len(prompts), 16):
        ids, answers = zip(*prompts[first : first + 16], strict=True)
        asked = [(row, *pair) for row, pairs in enumerate(answers) for pair in pairs.items()]
        rows, places, due = torch.tensor(asked).T
        # The output layer is most of the work, and is needed only at those places.
        hook = model.get_output_embeddings().register_forward_pre_hook(
            lambda _, inputs, at=(rows, places): inputs[0][at]
        )
        logits = model(**tok.pad({"input_ids": list(ids)}, return_tensors="pt")).logits
        hook.remove()
        losses = torch.nn.functional.cross_entropy(logits, due, reduction="none")
        sums.append(torch.zeros(len(ids)).index_add(0, rows, losses))
    return torch.cat(sums)


def _with_masks(tok: Any, words: list[str], masked: Any) -> tuple[list[int], dict[int, int]]:
    encoding = tok(words, is_split_into_words=True)
    ids = encoding.input_ids
    answers = {at: ids[at] for at, word in enumerate(encoding.word_ids()) if word in masked}
    return [tok.mask_token_id if at in answers else id for at, id in enumerate(ids)], answers


def _masked(model: Any, tok: Any, passages: list[Passage]) -> dict[str, Any]:
    texts = [[*before, word, *after] for before, word, after in passages]
    return {
        name: _losses(model, tok, [_with_masks(tok, words, [CONTEXT + side]) for words in texts])
        for name, side in (("word before", -1), ("word after", 1))
    }


def _causal(model: Any, tok: Any, passages: list[Passage]) -> dict[str, Any]:
    nexts, selves = [], []
    for before, word, after in passages:
        start, ids = len(tok.encode(" ".join(before))), tok.encode(" ".join([*before, word]))
        nexts.append((ids, {len(ids) - 1: tok.encode(f" {after[0]}")[0]}))
        selves.append((ids, {at - 1: ids[at] for at in range(start, len(ids))}))
    return {"next token": _losses(model, tok, nexts), "the word": _losses(model, tok, selves)}


def _cosines(model: Any, tok: Any, passages: list[Passage]) -> dict[str, Any]:
    import torch

    def vectors(texts: list[str]) -> Any:
        batch = tok(texts, padding=True, return_tensors="pt")
        states = model(**batch).last_hidden_state * batch.attention_mask[..., None]
        return torch.nn.functional.normalize(states.sum(1))

    return {
        "word alone": vectors([word for _, word, _ in passages[::SCORED]]),
        "passage": vectors([" ".join([*before, word, *after]) for before, word, after in passages]),
    }


def finnish() -> None:
    """Each sixth word is masked whole, so that no tokenizer gains by cutting words smaller."""
    from subword.tools import adapt

    def score(model: Any, tok: Any, lines: list[str]) -> float:
        texts = [line.split()[:12] for line in lines]
        masked = [range(n % 6, 12, 6) for n in range(len(texts))]
        prompts = [_with_masks(tok, *pair) for pair in zip(texts, masked, strict=True)]
        size = sum(len(words[at]) for words, ats in zip(texts, masked, strict=True) for at in ats)
        return float(_losses(model, tok, prompts).sum()) / size

    _compare(MASKED, "fi", lambda text: adapt(MASKED, text).tokenizer, score, "nats per character")


def korean() -> None:
    import subword

    def score(model: Any, tok: Any, lines: list[str]) -> float:
        texts = [" ".join(line.split()[:12]) for line in lines[:48]]
        rows = [[tok.eos_token_id, *tok.encode(text)] for text in texts]
        losses = _losses(model, tok, [(ids, dict(enumerate(ids[1:]))) for ids in rows])
        return float(losses.sum()) / len("".join(texts).encode()) / math.log(2)

    tok = subword.load(CAUSAL)
    _compare(CAUSAL, "ko", lambda text: tok.extend(text, merges=2000), score, "bits per byte")


def _compare(name: str, language: str, change: Any, score: Any, unit: str) -> None:
    """On a twentieth of the lines, which is kept from `change` and from fitting; and on English."""
    from subword.corpus.reader import Corpus
    from subword.tools import save_model

    lines = read_lines(corpus(language))
    text = Corpus.from_texts([line for n, line in enumerate(lines) if n % 20 != 7])
    held, english = (
        random.Random(0).sample([line for line in some if len(line.split()) >= 12], 150)
        for some in (lines[7::20], read_lines(corpus("en"))[::100])
    )

    def show(way: str, folder: Any) -> None:
        own, other = (score(*_open(name, folder), some) for some in (held, english))
        print(f"  {way} | {LANGUAGES[language]}: {own:.2f} | English: {other:.2f}", flush=True)

    tok = change(text)
    print(f"{name}, in {unit}")
    show("before", name)
    for way in ("predicted", "fitted"):
        with tempfile.TemporaryDirectory() as scratch:
            save_model(tok, name, scratch, rows=way, corpus=text)
            show(way, scratch)


def timing() -> None:
    for language in ("fi", "en"):
        with tempfile.TemporaryDirectory() as scratch:
            words = ["adapt", MASKED, corpus(language), "-o", Path(scratch, "model")]
            start = time.perf_counter()
            process = subprocess.Popen([sys.executable, "-m", "subword", *words])
            _, status, usage = os.wait4(process.pid, 0)
            if status:
                sys.exit("subword adapt failed")
            seconds, cpu = time.perf_counter() - start, usage.ru_utime + usage.ru_stime
            print(f"{language}: {seconds:.0f} s, {cpu:.0f} CPU s, {usage.ru_maxrss / 1e6:.1f} GB")


def main() -> None:
    parts: dict[str, Any] = {
        "tokens": tokens,
        "rows": rows,
        "finnish": finnish,
        "korean": korean,
        "time": timing,
    }
    parser = argparse.ArgumentParser(prog="python -m benchmarks.adapting", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help="default: all")
    parser.add_argument("--words", type=int, default=100, help="how many new words `rows` adds")
    arguments = parser.parse_args()
    chosen, parts["rows"] = arguments.parts or list(parts), lambda: rows(arguments.words)
    if set(chosen) - set(parts):
        parser.error(f"the parts are {', '.join(parts)}")
    for part in chosen:
        parts[part]()
        print()


if __name__ == "__main__":
    main()
