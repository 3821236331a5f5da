"""What every class owes its user: no setting is ignored, and no model is written over, and no
secret is shown."""

import pickle
from functools import partial

import pytest

from subword import BPE, Vectors, Vocab, load, train_classifier
from subword.corpus import Corpus
from subword.errors import FileError
from subword.skipgram import SkipGramData, SkipGramLoader
from subword.tools import PackedCorpus, Phrases, Segmenter, pack

TEXT = Corpus.from_texts(["a b c", "a d"])


def vectors():
    return Vectors(Vocab(["fig", "yam"]), [[1, 0], [3, 4]])


def classifier():
    return train_classifier(["a b", "c d"], labels=["x", "y"], threads=1)


def test_a_setting_that_would_be_ignored_cannot_be_assigned(tmp_path):
    tok, data = BPE.train(TEXT, merges=1), SkipGramData(TEXT, min_count=1, subsample=None)
    pack(tok, TEXT, tmp_path / "packed")
    settings = [
        (vectors(), "max_n"),
        (vectors(), "words"),
        (classifier(), "threshold"),
        (TEXT, "field"),
        (Phrases([]), "delimiter"),
        (Segmenter(tok), "separator"),
        (Segmenter(tok), "tokenizer"),
        (data, "window"),
        (SkipGramLoader(data, 2, device=None), "device"),
        (PackedCorpus(tmp_path / "packed"), "dtype"),
    ]
    for made, name in settings:
        for each in (made, pickle.loads(pickle.dumps(made))):
            with pytest.raises(AttributeError, match=f"no setting '{name}'"):
                setattr(each, name, 1)


def test_a_models_weights_are_replaced_only_on_request(tmp_path):
    (tmp_path / "config.json").write_text("{}")
    weights = tmp_path / "model.safetensors"
    export = partial(vectors().export, format="vec")
    for write in (vectors().save, export, classifier().save, Phrases([]).save):
        weights.write_bytes(b"mine")
        with pytest.raises(FileError, match="overwrite=True"):
            write(weights)
        assert weights.read_bytes() == b"mine"
        write(tmp_path / "beside")
        write(weights, overwrite=True)
        assert weights.read_bytes() == (tmp_path / "beside").read_bytes()


@pytest.mark.parametrize("opening", [load, PackedCorpus, Phrases.load])
def test_a_url_taken_for_a_path_is_named_without_its_secrets(opening):
    with pytest.raises(FileError, match=r"http://127\.0\.0\.1/a") as caught:
        opening("http://me:SECRET@127.0.0.1/a?key=SECRET")
    assert "SECRET" not in str(caught.value)


def test_a_pack_inside_its_corpus_is_not_read_back(tmp_path):
    tok, folder = BPE.train(TEXT, merges=1), tmp_path / "packed"
    (tmp_path / "a.txt").write_text("a b\n")
    pack(tok, tmp_path, folder)
    (folder / "subword-unfinished").mkdir()
    (folder / "subword-unfinished" / "receipt.json").write_text("{}")
    (folder / "mine.txt").write_text("d\n")
    documents = [ids.tolist() for ids in pack(tok, tmp_path, folder)]
    assert documents == [tok.encode("a b"), tok.encode("d")]
