"""Writing a model whose weights follow its new words."""

import json

import pytest
import torch
import transformers
from safetensors.torch import load_file, save_file

import subword
from subword import SubwordError, SubwordWarning
from subword.tools import save_model
from tests.support.tiny_bert import contents, write_tiny_bert

PIECES = {
    "abc": ["a", "##b", "##c"],
    "a-b": ["a", "-", "b"],
    "##bc": ["##b", "##c"],
    "cb": ["c", "##b"],
}


def tensors(folder):
    return {k: v for path in folder.glob("*.safetensors") for k, v in load_file(path).items()}


def add_and_save(source, target, words=PIECES, **options):
    tok = subword.load(source)
    ids = tok.add_words(words, grow=True)
    save_model(tok, source, target, **{"rows": "predicted", **options})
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
def test_new_rows_are_written_and_all_else_stays(options, slots, tmp_path):
    """So small a vocabulary has nothing to learn from, and a predicted row is the mean."""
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
    save_model(tok, tmp_path / "first", tmp_path / "second", rows="predicted")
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


def put(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text("mine")


@pytest.mark.parametrize("name", ["model.safetensors", "pytorch_model.bin", "config.json"])
def test_nothing_in_the_folder_is_lost_unasked(model, name, tmp_path):
    put(tmp_path / "mine", name)
    with pytest.raises(SubwordError, match="overwrite=True"):
        add_and_save(model, tmp_path / "mine")
    assert contents(tmp_path / "mine") == {name: b"mine"}


def test_a_folder_with_other_files_needs_no_overwrite(model, tmp_path):
    put(tmp_path / "mine", "notes.txt", "vectors.safetensors")
    add_and_save(model, tmp_path / "mine", ["cab"])
    assert list(subword.load(tmp_path / "mine").added_words) == ["cab"]


def test_overwrite_leaves_nothing_of_the_old_model_and_all_else(model, tmp_path):
    old = write_tiny_bert(tmp_path / "old", shard_size=500)
    put(old, "added_tokens.json", "chat_template.jinja", "pytorch_model.bin", "modules.json")
    mine = ["notes.txt", "head.pt", "checkpoint-9/model.safetensors", "pytorch_model_best.bin"]
    put(old, *mine)
    add_and_save(model, old, overwrite=True)
    add_and_save(model, tmp_path / "new")
    assert contents(old) == contents(tmp_path / "new") | dict.fromkeys(mine, b"mine")


def test_overwrite_spares_the_source_behind_links_and_weights_that_get_no_heir(model, tmp_path):
    files, links = contents(model), tmp_path / "links"
    links.mkdir()
    for path in model.iterdir():
        (links / path.name).symlink_to(path)
    for source in (model, links):
        with pytest.raises(SubwordError, match="model itself"):
            add_and_save(source, model, overwrite=True)
    subword.load(model).export(tmp_path / "bare")
    with pytest.raises(SubwordError, match="has no weights"):
        add_and_save(tmp_path / "bare", model, overwrite=True)
    assert contents(model) == files


@pytest.mark.parametrize("slots", [6, 2], ids=["in-slots", "grown"])
@pytest.mark.parametrize("setting", [{}, {"n_vocab": 0}, {"max_position_embeddings": 0}], ids=str)
def test_an_unknown_tensor_of_the_vocabularys_size_is_refused(slots, setting, tmp_path):
    model = write_tiny_bert(tmp_path / "model", slots=slots)
    config = json.loads((model / "config.json").read_text())
    size = config["vocab_size"]
    (model / "config.json").write_text(json.dumps(config | dict.fromkeys(setting, size)))
    save_file({"scorer.weight": torch.ones(size, 8)}, model / "scorer.safetensors")
    with pytest.raises(SubwordError, match=r"scorer\.weight"):
        add_and_save(model, tmp_path / "new")
    assert not (tmp_path / "new").exists()


@pytest.mark.parametrize(
    "name", ["final/model.safetensors", "final/pytorch_model.bin", "final/vocab.txt"]
)
def test_a_second_model_inside_is_refused(model, name, tmp_path):
    (model / "final").mkdir()
    (save_file if name.endswith("safetensors") else torch.save)(tensors(model), model / name)
    with pytest.raises(SubwordError, match=name):
        add_and_save(model, tmp_path / "new")


def test_weights_that_are_only_in_a_subfolder_are_refused(model, tmp_path):
    (model / "final").mkdir()
    (model / "model.safetensors").rename(model / "final/model.safetensors")
    with pytest.raises(SubwordError, match="weights in final/model"):
        add_and_save(model, tmp_path / "new")


def test_a_head_comes_along_and_a_copy_of_the_weights_does_not(model, tmp_path):
    torch.save(torch.nn.Linear(8, 3).state_dict(), model / "linear.pt")
    torch.save(tensors(model), model / "best.pt")
    with pytest.warns(SubwordWarning, match=r"rows: best\.pt$"):
        add_and_save(model, tmp_path / "new")
    assert set(contents(model)) - set(contents(tmp_path / "new")) == {"best.pt"}


def test_a_layer_that_modules_json_names_must_be_there(model, tmp_path):
    (model / "modules.json").write_text('[{"path": "2_Dense", "type": "models.Dense"}]')
    put(model, "2_Dense/config.json")
    with pytest.raises(SubwordError, match="lacks the layer 2_Dense"):
        add_and_save(model, tmp_path / "new")


def test_another_models_tokenizer_is_refused(model, tmp_path):
    with pytest.raises(SubwordError, match="not made from the model's own"):
        save_model(subword.WordPiece.from_tokens(["[UNK]", "a"]), model, tmp_path / "new")
