"""The tutorial as a notebook."""

import json
import shutil

from scripts import make_notebook
from tests.support.shared_data import data_path, keep_ptb_offline


def test_the_notebook_is_current():
    saved = make_notebook.NOTEBOOK.read_text(encoding="utf-8")
    assert saved == make_notebook.notebook(), "run `python scripts/make_notebook.py`"


def test_on_the_penn_treebank_it_ends_with_good_neighbours(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    shutil.copy(data_path("ptb/ptb.train.txt"), keep_ptb_offline(tmp_path, monkeypatch))
    namespace = {}
    for cell in json.loads(make_notebook.notebook())["cells"]:
        if cell["cell_type"] == "code":
            exec("".join(cell["source"]), namespace)
    printed = capsys.readouterr().out
    assert "42068 6719 ['<unk>', 'the', 'N'] ('the', 50770)" in printed
    monday = printed.splitlines()[-2].split()
    assert monday[0] == "monday:" and {"tuesday", "wednesday", "thursday", "friday"} & set(monday)
    assert "microchips" not in namespace["vec"] and namespace["vec"]["microchips"].any()
