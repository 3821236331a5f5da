"""The tutorial of docs/pytorch.md, on the real Penn Treebank."""

import re
from pathlib import Path

from tests.support.devices import torch
from tests.support.shared_data import data_path

PAGE = Path(__file__).parents[2] / "docs" / "pytorch.md"


def test_the_tutorial_learns_from_ptb(tmp_path, monkeypatch):
    # A third of the text is enough to learn the weekdays.
    lines = data_path("ptb/ptb.train.txt").read_bytes().splitlines(keepends=True)
    (tmp_path / "ptb").mkdir()
    (tmp_path / "ptb" / "ptb.train.txt").write_bytes(b"".join(lines[::3]))
    monkeypatch.chdir(tmp_path)
    tutorial = PAGE.read_text(encoding="utf-8").partition("## From PTB")[2].partition("\n## ")[0]
    names = {}
    with torch.random.fork_rng():
        torch.manual_seed(0)
        exec("".join(re.findall(r"```python\n(.*?)```", tutorial, re.DOTALL)), names)
    assert torch.stack(names["losses"]).mean() < 0.45
    assert names["vec"].most_similar("marketeers")[0][0].startswith("market")
    assert {"monday", "wednesday", "thursday"} & set(dict(names["vec"].most_similar("tuesday")))
