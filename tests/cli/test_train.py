import gzip
import json
import shlex

import pytest

from subword import BPE, ByteBPE, CharNGram, WordPiece, load
from tests.support.cli_runner import failure, run

TEXT = "fast " * 4 + "faster " * 3 + "\n\n" + "tall " * 5 + "taller " * 4 + 'Café "x_y"\\\n'
RECIPES = [
    ("train-bpe", "", "", BPE, {}),
    (
        "train-bpe",
        "--lowercase --normalization nfc",
        "--merges 5 --end-of-word '' --unused 2 --byte-fallback --tie-break lowest-id "
        "--special-tokens '<s>,<unk>' --special-tokens '</s>' --alphabet xyz",
        BPE,
        {"lowercase": True, "normalization": "NFC", "merges": 5, "end_of_word": None, "unused": 2}
        | {"byte_fallback": True, "tie_break": "lowest-id", "alphabet": "xyz"}
        | {"special_tokens": ["<s>", "<unk>", "</s>"]},
    ),
    ("train-bpe", "--pattern o200k", "--byte-level", ByteBPE, {"pattern": "o200k"}),
    (
        "train-wordpiece",
        "--strip-accents",
        "--score likelihood --min-frequency 1",
        WordPiece,
        {"strip_accents": True, "score": "likelihood", "min_frequency": 1},
    ),
    ("train-ngram", "", "--max-n 4 --min-count 2", CharNGram, {"max_n": 4, "min_count": 2}),
    ("train-ngram", "--buckets 50", "", CharNGram, {"buckets": 50}),
]
KINDS = {BPE: "bpe", ByteBPE: "byte-bpe", WordPiece: "wordpiece", CharNGram: "ngram"}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.txt").write_bytes(TEXT.encode())
    return tmp_path


@pytest.mark.parametrize(("command", "splitting", "flags", "kind", "options"), RECIPES)
def test_text_and_its_counts_give_the_librarys_file(
    folder, command, splitting, flags, kind, options
):
    kind.train("a.txt", **options).save("expected.json")
    splitting, flags = shlex.split(splitting), shlex.split(flags)
    run("count", "a.txt", "--for", KINDS[kind], *splitting, "-o", "counts.tsv")
    run("count", "a.txt", "--for", KINDS[kind], *splitting, "--json", "-o", "counts.json")
    for source in (["a.txt"], ["-"], ["--counts", "counts.tsv"], ["counts.json", "--counts"]):
        run(command, *source, *splitting, *flags, "-o", "tok.json", input=TEXT.encode())
        assert (folder / "tok.json").read_bytes() == (folder / "expected.json").read_bytes()


def test_with_no_option_it_says_what_to_run_next_and_replaces_nothing(folder):
    (folder / "bpe.json").write_text("mine")
    result = run("train-bpe", "a.txt")
    wrote, following = result.stdout.splitlines()
    assert wrote.startswith("Wrote bpe-2.json: BPE,") and result.stderr == ""
    assert run(*shlex.split(following)[2:]).stdout.endswith("_\n")
    assert (folder / "bpe.json").read_text() == "mine"


def test_count_lists_words_as_first_seen_and_joins_counts_files(folder):
    rows = run("count", "-", input="b a b\nc a b").stdout.splitlines()[1:]
    assert rows == ["b\t3", "a\t2", "c\t1"]
    run("count", "-", "-o", "1.tsv", input="b a b")
    (folder / "2.csv.gz").write_bytes(gzip.compress(b"\xef\xbb\xbfword,n\r\nc,1\r\na b,1\r\n"))
    assert run("count", "--counts", "1.tsv", "2.csv.gz").stdout.splitlines()[1:] == rows


def test_counts_split_in_another_way_are_refused_with_the_cure(folder):
    run("count", "a.txt", "-o", "counts.tsv")
    line = failure("train-wordpiece", "--counts", "counts.tsv", "--lowercase")
    assert "counts.tsv was counted with `--for bpe`" in line
    assert "subword count --for wordpiece --lowercase" in line
    assert "give --counts" in failure("train-bpe", "counts.tsv")
    assert not list(folder.glob("*.json"))


def test_the_trace_shows_the_textbooks_merges(folder):
    (folder / "counts.txt").write_text("fast 4\nfaster 3\ntall 5\ntaller 4\n")
    lines = run(
        "train-bpe", "--counts", "counts.txt", "--merges", 10, "--trace"
    ).stdout.splitlines()
    assert " ".join(lines[0].split()) == "1. t a -> ta (9) rivals: a l (9), l l (9), f a (7)"
    assert lines[19].strip() == "fast_ x4 | fast er_ x3 | tall_ x5 | tall er_ x4"


def test_a_cap_on_words_says_what_it_did():
    result = run("count", "-", "--max-words", 4, "--json", input="a a a b b c c d e f")
    assert json.loads(result.stdout)["counts"] == {"a": 3, "b": 2, "c": 2}
    assert "dropped" in result.stderr


def test_a_size_out_of_reach_is_a_warning():
    result = run("train-bpe", "a.txt", "--vocab-size", 9000)
    assert (
        result.stderr.startswith("Warning:") and str(len(load("bpe.json").vocab)) in result.stderr
    )


@pytest.mark.parametrize("command", ["train-bpe", "train-wordpiece", "train-ngram", "count"])
def test_bad_input_is_one_line_and_harms_no_file(folder, command):
    (folder / "old.json").write_text("old")
    (folder / "latin.txt").write_bytes(b"fig\n" * 6 + b"caf\xe9\n")
    (folder / "a.jsonl").write_text('{"text": "fig"}')
    assert "latin.txt, line 7," in failure(command, "latin.txt", "-o", "old.json")
    assert "--field" in failure(command, "a.jsonl", "-o", "old.json")
    assert "absent.txt" in failure(command, "absent.txt", "-o", "old.json")
    assert "no words" in failure(command, "-", "-o", "old.json", input=" \n\n")
    # The output is checked first: reading latin.txt would fail in another way.
    assert "no folder" in failure(command, "latin.txt", "-o", "absent/tok.json")
    assert "also an input" in failure(command, "old.json", "--field", "x", "-o", "old.json")
    assert (folder / "old.json").read_text() == "old"
    run(command, "latin.txt", "--encoding", "latin-1")
    run(command, "a.jsonl", "--field", "text")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--byte-level --lowercase", "--lowercase does not apply"),
        ("--pattern gpt2", "--pattern does not apply"),
        ("--counts --max-words 5", "not --counts"),
        ("--vocab-size 50 --merges 5", "not both"),
    ],
)
def test_flags_that_do_not_go_together(flags, message):
    assert message in run("train-bpe", "a.txt", *flags.split(), status=2).stderr


@pytest.mark.parametrize("form", [[], ["--json"]])
def test_counts_that_hold_the_parts_of_a_special_token_are_refused(folder, form):
    (folder / "b.txt").write_text("tall.<|end|>tall\n" * 3)
    special = ["--special-tokens", "<|end|>"]
    train = ["train-bpe", "--byte-level", "--counts", "counts", *special, "-o", "tok.json"]
    run("count", "b.txt", "--for", "byte-bpe", *form, "-o", "counts")
    assert "without the special token '<|end|>'" in failure(*train)
    for text in (["a.txt"], ["b.txt", *special]):
        run("count", *text, "--for", "byte-bpe", *form, "-o", "counts")
        run(*train)
        assert "end" not in load("tok.json").vocab


def test_a_unigram_named_as_sentencepieces_opens_there(folder):
    from sentencepiece import SentencePieceProcessor

    for output in ("m.model", "m.json"):
        run("train-unigram", "a.txt", "-o", output)
    theirs = SentencePieceProcessor(model_file=str(folder / "m.model"))
    assert theirs.encode("faster tall") == load("m.json").encode("faster tall")
    line = failure("train-unigram", "unread.txt", "--normalization", "NFKC", "-o", "n.model")
    assert "SentencePiece's format can't hold" in line
