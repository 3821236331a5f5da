"""Writing a model whose weights follow its new words."""

import json

import pytest
import torch
import transformers
from safetensors.torch import load_file, save_file

import subword
from subword import SubwordError, SubwordWarning
from subword.tools import save_model
from tests.tiny_bert import contents, write_tiny_bert

PIECES = {
    "abc": ["a", "##b", "##c"],
    "a-b": ["a", "-", "b"],
    "##bc": ["##b", "##c"],
    "é": ["[UNK]"],
}


def tensors(folder):
    return {k: v for path in folder.glob("*.safetensors") for k, v in load_file(path).items()}


def add_and_save(source, target, words=PIECES):
    tok = subword.load(source)
    ids = tok.add_words(words, grow=True)
    save_model(tok, source, target)
    return ids


@pytest.fixture
def model(tmp_path):
    return write_tiny_bert(tmp_path / "model")


@pytest.mark.parametrize("slots", [6, 2], ids=["in-slots", "grown"])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"tied": False},
        {"dtype": torch.float16},
        {"dtype": torch.bfloat16, "tied": False, "shard_size": 500},
        {"family": "DistilBert", "tied": False},
        {"family": "Electra"},
        {"family": "MobileBert"},
    ],
    ids=str,
)
def test_new_rows_are_means_and_all_else_stays(options, slots, tmp_path):
    source, target = write_tiny_bert(tmp_path / "model", slots=slots, **options), tmp_path / "new"
    files, vocab = contents(source), subword.load(source).vocab
    ids = add_and_save(source, target)
    assert contents(source) == files
    before, after, size = tensors(source), tensors(target), len(vocab) + max(0, 4 - slots)
    assert before.keys() == after.keys()
    for name, old in before.items():
        expected = old
        if len(vocab) in old.shape:
            axis = old.shape.index(len(vocab))
            rows = list(old.transpose(0, axis)) + [None] * (size - len(vocab))
            for word, pieces in PIECES.items():
                rows[ids[word]] = (
                    old.transpose(0, axis)[vocab[pieces]].double().mean(0).to(old.dtype)
                )
            expected = torch.stack(rows).transpose(0, axis)
        assert after[name].dtype == old.dtype and torch.equal(after[name], expected), name

    opened, report = transformers.AutoModelForMaskedLM.from_pretrained(
        target, output_loading_info=True
    )
    assert not any(report.values())
    batch = transformers.AutoTokenizer.from_pretrained(target)("abc a-b bbc", return_tensors="pt")
    assert batch.input_ids[0, 1:-1].tolist() == [ids["abc"], ids["a-b"], vocab["b"], ids["##bc"]]
    assert opened(**batch).logits.shape == (1, 6, size)
    for index in target.glob("*.index.json"):
        total = json.loads(index.read_text())["metadata"]["total_size"]
        assert total == sum(tensor.nbytes for tensor in after.values())


def test_an_axis_that_is_as_long_as_the_vocabulary_by_chance_stays(tmp_path):
    source = write_tiny_bert(tmp_path / "model", positions=17)
    add_and_save(source, tmp_path / "new")
    name = "bert.embeddings.position_embeddings.weight"
    assert len(subword.load(source).vocab) == len(tensors(source)[name])
    assert torch.equal(tensors(tmp_path / "new")[name], tensors(source)[name])


def test_a_second_round_keeps_the_first_rows_and_reuses_a_released_slot(model, tmp_path):
    first = add_and_save(model, tmp_path / "first", ["abc", "cab"])
    tok = subword.load(tmp_path / "first")
    tok.release_words(["cab"])
    assert tok.add_words(["abcc"]) == {"abcc": first["cab"]}
    save_model(tok, tmp_path / "first", tmp_path / "second")
    name = "bert.embeddings.word_embeddings.weight"
    old, new = tensors(tmp_path / "first")[name], tensors(tmp_path / "second")[name]
    assert torch.equal(new[first["abc"]], old[first["abc"]])
    assert torch.allclose(new[first["cab"]], old[tok.vocab[["abc", "##c"]]].mean(0))


def test_other_files_come_along_but_not_stale_weights(model, tmp_path):
    (model / "1_Pooling").mkdir()
    for name in ("README.md", "1_Pooling/config.json", "pytorch_model.bin"):
        (model / name).write_text("{}")
    with pytest.warns(SubwordWarning, match="pytorch_model.bin"):
        add_and_save(model, tmp_path / "new")
    assert set(contents(model)) - set(contents(tmp_path / "new")) == {"pytorch_model.bin"}


def test_a_role_given_as_an_object_still_opens_in_transformers(model, tmp_path):
    # As in sentence-transformers/all-mpnet-base-v2.
    roles = {"mask_token": {"content": "[MASK]", "lstrip": True, "normalized": False}}
    (model / "special_tokens_map.json").write_text(json.dumps(roles))
    ids = add_and_save(model, tmp_path / "new", ["abc"])
    opened = transformers.AutoTokenizer.from_pretrained(tmp_path / "new")
    assert opened("abc [MASK]").input_ids[1:-1] == [ids["abc"], 4]


def cut_short(model):
    path = model / "model.safetensors"
    path.write_bytes(path.read_bytes()[:-9])


def with_embedding(change):
    def damage(model):
        weights = {k: change(v) if "word_emb" in k else v for k, v in tensors(model).items()}
        save_file({k: v for k, v in weights.items() if v is not None}, model / "other")
        (model / "other").replace(model / "model.safetensors")

    return damage


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (cut_short, "is damaged"),
        (lambda model: (model / "model.safetensors").write_bytes(b"\xff" * 99), "is damaged"),
        (
            lambda model: (model / "model.safetensors").rename(model / "pytorch_model.bin"),
            "save_pretrained",
        ),
        (with_embedding(lambda rows: rows.to(torch.int8)), "quantised"),
        (with_embedding(lambda rows: rows[:12].clone()), "12 of its tokenizer's 17"),
        (with_embedding(lambda rows: None), "no matrix of word embeddings"),
    ],
)
def test_bad_weights_are_refused_and_nothing_is_written(model, damage, message, tmp_path):
    damage(model)
    with pytest.raises(SubwordError, match=message):
        add_and_save(model, tmp_path / "new")
    assert list(tmp_path.iterdir()) == [model]


def test_a_missing_shard_is_named(tmp_path):
    model = write_tiny_bert(tmp_path / "model", shard_size=500)
    shard = max(model.glob("*.safetensors"))
    shard.unlink()
    with pytest.raises(SubwordError, match=shard.name):
        add_and_save(model, tmp_path / "new")


def test_the_source_and_the_cache_are_never_the_target(model, tmp_path):
    (tmp_path / "link").symlink_to(model)
    (tmp_path / "models--x/blobs").mkdir(parents=True)
    files = contents(model)
    for target in (model, model / "inner", tmp_path / "link", tmp_path / "models--x/new"):
        with pytest.raises(SubwordError, match="another folder"):
            add_and_save(model, target)
    assert contents(model) == files


def test_a_folder_is_written_again_unless_it_holds_another_model(model, tmp_path):
    add_and_save(model, tmp_path / "new", ["abc"])
    add_and_save(model, tmp_path / "new", ["cab"])
    assert list(subword.load(tmp_path / "new").added_words) == ["cab"]
    other = write_tiny_bert(tmp_path / "other", shard_size=500)
    files = contents(other)
    with pytest.raises(SubwordError, match="another model"):
        add_and_save(model, other)
    assert contents(other) == files


def test_another_models_tokenizer_is_refused(model, tmp_path):
    with pytest.raises(SubwordError, match="more than its slots"):
        save_model(subword.WordPiece.from_tokens(["[UNK]", "a"]), model, tmp_path / "new")
