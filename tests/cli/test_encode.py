import json
import os
import subprocess

import pytest

from subword import BPE, ByteBPE, WordPiece
from tests.support.cli_runner import COMMAND, failure, run
from tests.support.shared_data import tricky_texts

BOOK = {"fast": 4, "faster": 3, "tall": 5, "taller": 4}


@pytest.fixture(autouse=True)
def book(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tokenizer = BPE.train_from_counts(BOOK, merges=10)
    tokenizer.save("tok.json")
    return tokenizer


def test_a_line_for_each_argument_line_or_record(tmp_path):
    expected = "tall e s t _\n\nfast er_ tall_\n"
    assert run("encode", "tok.json", "tallest", "", "faster\ntall").stdout == expected
    assert run("encode", "tok.json", input="\ufefftallest\r\n\r\nfaster tall").stdout == expected
    records = [json.dumps({"text": text}) for text in ["tallest", "", "faster\ntall"]]
    (tmp_path / "a.jsonl").write_text("\n".join(records))
    run("encode", "tok.json", "-i", "a.jsonl", "--field", "text", "-o", "out.txt")
    assert (tmp_path / "out.txt").read_bytes() == expected.encode()
    assert run("encode", "tok.json", input="").stdout == ""


def test_decode_takes_arguments_lines_and_pasted_lists(book):
    ids = book.encode("faster tall")
    assert run("decode", "tok.json", "fast", "er_", "tall_").stdout == "faster tall\n"
    assert run("decode", "tok.json", "--ids", *ids).stdout == "faster tall\n"
    assert run("decode", "tok.json", "--ids", input=f"{ids}\r\n\r\n").stdout == "faster tall\n\n"


@pytest.mark.parametrize("flags", [[], ["--ids"]])
def test_any_lines_come_back_through_byte_level_tokens(flags):
    lines = [line.rstrip("\r") for text in tricky_texts() for line in text.split("\n")]
    data = "\n".join(["first", *lines, ""]).encode()
    ByteBPE.train_from_iterator(lines).save("bytes.json")
    encoded = run("encode", "bytes.json", *flags, input=data).stdout_bytes
    assert encoded.count(b"\n") == data.count(b"\n")
    assert run("decode", "bytes.json", *flags, input=encoded).stdout_bytes == data


def test_special_tokens():
    WordPiece.from_tokens(["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "a"]).save("bert.json")
    flags = ["--add-special-tokens", "--allow-special"]
    assert run("encode", "bert.json", "a [MASK]", *flags).stdout == "[CLS] a [MASK] [SEP]\n"
    assert run("encode", "bert.json", "a [MASK]").stdout == "a [UNK] [UNK] [UNK]\n"
    assert run("decode", "bert.json", "[CLS] a", "--skip-special-tokens").stdout == "a\n"


def test_dropout_is_the_librarys_for_the_same_seed(book):
    lines = ["faster taller"] * 20
    out = run("encode", "tok.json", "--ids", "--dropout", 0.4, "--seed", 3, input="\n".join(lines))
    rows = [list(map(int, line.split())) for line in out.stdout.splitlines()]
    assert rows == book.encode_batch(lines, dropout=0.4, seed=3).tolist()
    assert len(set(map(tuple, rows))) > 1


@pytest.mark.parametrize(
    ("flags", "line", "message"),
    [
        (["--ids"], "3 999999", "line 2: no token has the id 999999"),
        (["--ids"], "-1", "line 2: no token has the id -1"),
        (["--ids"], "tall_", "leave out --ids"),
        ([], "12", "give --ids"),
        ([], "tall_ kiwi", "line 2: 'kiwi' is not a token"),
    ],
)
def test_what_decode_cannot_read_is_named(tmp_path, flags, line, message):
    assert message in failure("decode", "tok.json", *flags, "-o", "out.txt", input=f"\n{line}\n")
    assert not (tmp_path / "out.txt").exists()


def test_a_negative_id_is_bad_input_and_a_wrong_flag_is_bad_usage():
    assert "the id -1" in failure("decode", "tok.json", "--ids", "-1")
    run("decode", "tok.json", "--idz", 3, status=2)


def test_bad_input_to_encode(tmp_path):
    (tmp_path / "a.txt").write_text("tall")
    assert "also an input" in failure("encode", "tok.json", "-i", "a.txt", "-o", "a.txt")
    assert "also an input" in failure("encode", "tok.json", "tall", "-o", "tok.json")
    assert "line 2" in failure("encode", "tok.json", input=b"tall\ncaf\xe9\n")
    assert "position 2" in failure("encode", "tok.json", "ab\ud83d cd")
    assert "dropout" in failure("encode", "tok.json", "tall", "--dropout", 2)
    assert "put -i before it" in run("encode", "tok.json", "a.txt", status=2).stderr
    run("encode", "tok.json", "tall", "-i", "a.txt", status=2)


@pytest.mark.skipif(os.name != "posix", reason="needs a pseudo-terminal")
def test_a_terminal_gets_each_line_at_once_in_colour_and_none_of_its_own_escapes():
    BPE.train_from_counts({"a\x1b": 2}, merges=2).save("escape.json")
    screen, terminal = os.openpty()
    environment = os.environ | {"TERM": "xterm", "NO_COLOR": ""}
    command = [*COMMAND, "encode", "escape.json"]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=terminal, env=environment
    ) as child:
        os.close(terminal)
        child.stdin.write(b"a\x1b a\n")
        child.stdin.flush()
        with open(screen, "rb") as shown:
            line = shown.readline()
    assert line == b"\x1b[36ma\\x1b_\x1b[0m \x1b[33ma\x1b[0m \x1b[32m_\x1b[0m\r\n"
