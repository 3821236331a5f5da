"""What the fuzzer attacks: every parser, and the encode loop. `make fuzz` runs this module.

An input's first byte chooses the target. Anything but success or a SubwordError is a fault.
"""

import contextlib
import functools
import sys
import tempfile
import warnings
from pathlib import Path

FIXTURES = Path(__file__).parent / "fixtures"
TEXT = "The fast tall_est café [UNK] 糖尿病 <|end|> isn't 123\n"


def open_tokenizer(path, format=None):
    import subword

    pattern = "gpt2" if str(path).endswith(".tiktoken") or format == "tiktoken" else None
    tok = subword.load(path, format=format, pattern=pattern)
    ids, _ = tok.encode_with_offsets(TEXT, allow_special=True, add_special_tokens=True)
    assert tok.encode(TEXT, allow_special=True, add_special_tokens=True) == ids
    assert all(0 <= id < tok.num_ids for id in ids)
    tok.decode(ids)


def open_vectors(path):
    import subword

    vec = subword.Vectors.load(path)
    vec[TEXT.split()]
    vec.most_similar("fast")


def open_classifier(path):
    import subword

    classifier = subword.Classifier.load(path)
    for each in classifier, classifier.quantize(megabytes=0.004):
        assert all(0 <= chance <= 1 for _, chance in each.predict(TEXT, -1))
        each.explain(TEXT)


def open_supervised(path):
    import subword

    open_classifier(path)
    subword.Vectors.load(path).sentence_vector(TEXT)


def read_labelled(path):
    import subword

    subword.train_classifier(path, threads=1).evaluate(path)


def read_corpus(path, **options):
    import subword

    subword.BPE.train(path, threads=1, **options)


def encode_text(path):
    from subword.corpus.to_ids import encode_chunk
    from tests.support.tokenizer_samples import SETTINGS, trained

    data = path.read_bytes()
    text = data.decode(errors="ignore")
    for tok in map(trained, SETTINGS):
        assert tok.encode(text) == tok.encode_with_offsets(text)[0]
    # The reader lets only UTF-8 through, but other bytes must not harm the kernels either.
    for name in ("bpe-folded", "o200k", "uncased", "hashed"):
        encode_chunk(trained(name).encoder, data)


TARGETS = [
    ("own.json", open_tokenizer),
    ("tokenizer.json", open_tokenizer),
    ("vocab.txt", open_tokenizer),
    ("ranks.tiktoken", open_tokenizer),
    ("pieces.model", open_tokenizer),
    ("codes", functools.partial(open_tokenizer, format="subword-nmt")),
    ("own.vectors", open_vectors),
    ("fasttext.bin", open_vectors),
    ("word2vec.bin", open_vectors),
    ("words.vec", open_vectors),
    ("own.classifier", open_classifier),
    ("supervised.bin", open_supervised),
    ("supervised.ftz", open_supervised),
    ("labelled.txt", read_labelled),
    ("labelled.csv", read_labelled),
    ("labelled.jsonl", read_labelled),
    ("corpus.txt", read_corpus),
    ("corpus.jsonl", functools.partial(read_corpus, field="text")),
    ("text", encode_text),
]


def attack(data, folder):
    import subword

    if data:
        name, target = TARGETS[data[0] % len(TARGETS)]
        # A new file, since the last input's vectors may still be mapped.
        (folder / name).unlink(missing_ok=True)
        (folder / name).write_bytes(data[1:])
        with warnings.catch_warnings(), contextlib.suppress(subword.SubwordError):
            warnings.simplefilter("ignore")
            target(folder / name)


def seeds(folder):
    """Sound inputs for every target."""
    import subword
    from tests.support.labelled_text import write_fasttext

    numbers = {name: bytes([number]) for number, (name, _) in enumerate(TARGETS)}
    words = {"fast": 4, "faster": 3, "tall": 5, "taller": 4}
    bpe = subword.BPE.train_from_counts(words)
    byte_bpe = subword.ByteBPE.train_from_counts(words)
    wordpiece = subword.WordPiece.train_from_counts(words, unused=2)
    (folder / "corpus.txt").write_text(TEXT * 20, encoding="utf-8")
    ngrams = subword.CharNGram.train(folder / "corpus.txt", buckets=20)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        for tok in (bpe, byte_bpe, wordpiece):
            tok.export(folder / "exported")
            yield numbers["tokenizer.json"] + (folder / "exported/tokenizer.json").read_bytes()
        yield from _marking_seeds(folder, numbers)
        vec = subword.train_vectors(folder / "corpus.txt", tokenizer=ngrams, dim=2, subsample=None)
        wordpiece.export(folder / "vocab.txt", format="vocab.txt")
        byte_bpe.export(folder / "ranks.tiktoken", format="tiktoken")
        bpe.export(folder / "codes", format="subword-nmt")
        vec.export(folder / "fasttext.bin", format="fasttext")
        vec.export(folder / "word2vec.bin", format="word2vec")
        vec.export(folder / "words.vec", format="vec")
    vec.save(folder / "own.vectors")
    (folder / "corpus.jsonl").write_text('{"text": "a b"}\n{"text": "\\u00e9"}\n')
    (folder / "text").write_text(TEXT, encoding="utf-8")
    for path in sorted(FIXTURES.glob("tokenizer-*.json")):
        yield numbers["own.json"] + path.read_bytes()
    write_fasttext(folder / "supervised.bin", dim=1, loss=1)
    write_fasttext(folder / "supervised.ftz", dim=1, kept=20)
    (folder / "labelled.txt").write_text("__label__a fig\n__label__b __label__a cod\n")
    (folder / "labelled.csv").write_text("text,label\nfig,a\ncod,\"['a', 'b']\"\n")
    records = '{"text": "fig", "label": 1}\n{"text": "cod", "label": ["a"]}\n'
    (folder / "labelled.jsonl").write_text(records)
    for path in sorted(FIXTURES.glob("classifier-*.safetensors")):
        (folder / "own.classifier").write_bytes(path.read_bytes())
        yield numbers["own.classifier"] + path.read_bytes()
    for name, _ in TARGETS[2:]:
        yield numbers[name] + (folder / name).read_bytes()


def _marking_seeds(folder, numbers):
    """Every step that SentencePiece's models have, and a Unigram and a BPE in its own format."""
    import subword
    from tests.support import piece_models

    (folder / "pieces.model").write_bytes(piece_models.by_hand("bpe"))
    yield numbers["pieces.model"] + (folder / "pieces.model").read_bytes()
    (folder / "pieces.model").write_bytes(piece_models.by_hand("unigram"))
    subword.load(folder / "pieces.model").save(folder / "own.json")
    yield numbers["own.json"] + (folder / "own.json").read_bytes()
    yield numbers["tokenizer.json"] + piece_models.with_every_step().encode()


def main():
    import atheris

    corpus = Path(sys.argv[1])
    corpus.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        # Modules are imported at first use, so the seeds are run while imports are watched.
        with atheris.instrument_imports(include=["subword"]):
            for number, seed in enumerate(list(seeds(Path(scratch)))):
                (corpus / f"seed-{number}").write_bytes(seed)
                attack(seed, Path(scratch))
        atheris.Setup(sys.argv, functools.partial(attack, folder=Path(scratch)))
        atheris.Fuzz()


if __name__ == "__main__":
    main()
