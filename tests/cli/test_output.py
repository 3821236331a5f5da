import json
import shlex
from pathlib import Path

import numpy as np

from subword.cli.shared.output import command_line, print_json, print_table


def test_a_table_is_aligned_and_its_text_stays_text(capsys):
    print_table(
        ["word", "count"], [["[red]한글", 1234], ["\x1b[0m\n", np.float32(0.5)], ["", None]]
    )
    assert capsys.readouterr().out.splitlines() == [
        "word       count",
        "[red]한글  1,234",
        r"\x1b[0m\n  0.500",
        "               -",
    ]


def test_json_is_strict_and_safe_on_a_terminal(capsys):
    print_json({"word": "\x9b한\n", "scores": np.array([1, np.nan]), "file": Path("a")})
    text = capsys.readouterr().out
    assert json.loads(text) == {"word": "\x9b한\n", "scores": [1, None], "file": "a"}
    assert "\x9b" not in text


def test_a_suggested_command_can_be_pasted():
    assert shlex.split(command_line("encode", "a b;$c'.json")) == [
        "subword",
        "encode",
        "a b;$c'.json",
    ]
