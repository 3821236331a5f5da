"""Predicted and fitted rows, and whole models from `extend`, `prune` and `truncate`."""

import json
import random

import numpy as np
import pytest
import torch
import transformers
from safetensors.torch import load_file, save_file

import subword
from subword import ByteBPE, Ragged, SubwordError, SubwordWarning, WordPiece
from subword.corpus.reader import Corpus
from subword.tools import adapt, save_model
from subword.tools.adaptation import new_rows
from subword.tools.adaptation.changes import compare
from subword.tools.adaptation.predicting import Predictor
from subword.torch.rows.outputs import Outputs
from subword.torch.rows.passages import REACH, STRETCH, Examples, is_held_out
from tests.support.cli_runner import run
from tests.support.tiny_bert import contents, write_tiny_bert

END = "<|endoftext|>"
LINES = ["the nurse gave the patient ibuprofen at the door", "an apple is on the tree", "so"] * 40


@pytest.fixture(autouse=True)
def few_rounds(monkeypatch):
    monkeypatch.setattr(new_rows, "_MOST_ROUNDS", 12)


@pytest.fixture
def bert(tmp_path):
    return write_tiny_bert(tmp_path / "model")


def write_causal(folder, family="GPT2"):
    """As in GPT-2, the one special token is the last."""
    tok = ByteBPE.train_from_iterator(["the apple is on the tree in an orchard"] * 2, merges=16)
    end = tok.add_words([END], special=True, grow=True)[END]
    sizes = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    sizes |= {"intermediate_size": 16} if family == "Llama" else {}
    config = getattr(transformers, f"{family}Config")(
        vocab_size=tok.num_ids, bos_token_id=end, eos_token_id=end, **sizes
    )
    torch.manual_seed(0)
    model = transformers.AutoModelForCausalLM.from_config(config)
    model.generation_config.bad_words_ids = [[end - 1], [5, end]]
    tok.export(folder)
    model.save_pretrained(folder)
    return folder


def added(source, target, words, **options):
    tok = subword.load(source)
    ids = tok.add_words(words, grow=True)
    return ids, save_model(tok, source, target, **options)


def logits(folder, text):
    ids = transformers.AutoTokenizer.from_pretrained(folder)(text, return_tensors="pt").input_ids
    return transformers.AutoModelForCausalLM.from_pretrained(folder)(ids).logits[0].detach()


def embedding(folder):
    return load_file(folder / "model.safetensors")["bert.embeddings.word_embeddings.weight"]


@pytest.mark.parametrize("width", [8, 50])
def test_a_predicted_row_follows_the_rule_of_the_old_ones(width):
    stems = [a + b for a in "abcdefghijkl" for b in "abcdefghijkl"]
    tok = WordPiece.from_tokens(["[UNK]", *stems, "##x", *(f"{stem}x" for stem in stems[1:])])
    rows = np.random.default_rng(0).normal(size=(tok.num_ids, width))
    rows[len(stems) + 2 :] = -rows[2 : len(stems) + 1]
    new = tok.replace()
    new.add_words(["aax"], grow=True)
    [row] = Predictor(compare(tok, new), pooled=False)(rows)
    assert row @ -rows[1] / np.linalg.norm(row) / np.linalg.norm(rows[1]) > 0.9


@pytest.mark.parametrize(
    "options", [{}, {"tied": False, "dtype": torch.bfloat16}, {"family": "MobileBert"}], ids=str
)
def test_fitting_changes_only_the_new_rows(options, tmp_path):
    source = write_tiny_bert(tmp_path / "model", slots=2, **options)
    state, size = torch.get_rng_state(), subword.load(source).num_ids
    with torch.no_grad():
        ids, made = added(source, tmp_path / "new", ["abc", "##bc", "a-b"])
    assert (made.rows, made.tokens, made.from_corpus) == ("fitted", 3, False)
    assert torch.equal(state, torch.get_rng_state())
    added(source, tmp_path / "predicted", ["abc", "##bc", "a-b"], rows="predicted")
    old, new, predicted = (
        load_file(tmp_path / name / "model.safetensors") for name in ("model", "new", "predicted")
    )
    others = [id for id in range(size) if id not in ids.values()]
    for name, before in old.items():
        after = new[name]
        if size in before.shape:
            before, after = (
                t.transpose(0, before.shape.index(size))[others] for t in (before, after)
            )
        assert torch.equal(before, after), name
        if "word_embeddings" in name:
            assert (new[name] != predicted[name])[list(ids.values())].any(1).all()


def test_a_causal_model_reads_a_fitted_word_more_as_it_did_before(tmp_path):
    source, errors = write_causal(tmp_path / "model", "Llama"), {}
    texts = [f"{start} ox" for start in ("we saw an", "it is the", "here is no", "but a big")]
    old = torch.stack([logits(source, text)[-1] for text in texts])
    for rows in ("predicted", "fitted"):
        added(source, tmp_path / rows, ["ox"], rows=rows)
        new = torch.stack([logits(tmp_path / rows, text)[-1] for text in texts])
        errors[rows] = (new[:, : old.shape[1]] - old).norm()
    assert errors["fitted"] < 0.9 * errors["predicted"]


@pytest.mark.parametrize("biased", [True, False])
def test_a_new_token_is_expected_where_and_as_often_as_it_comes(biased):
    torch.manual_seed(0)
    head, states = torch.nn.Linear(8, 50, bias=biased).requires_grad_(False), torch.randn(2000, 8)
    states[:, 0] = 100
    head.weight[:, 0] = 0
    rows, bias, due = torch.ones(2, 8), torch.zeros(2), states[:, 1] > 1
    rows[:, :2] = 0.1
    outputs, counts = Outputs(head, rows, bias, states), torch.tensor([150_000.0, 0])
    outputs.level(counts, 950_000)
    outputs.place(states[:1], torch.cat([due, due[:1]]).long() - 1)
    outputs.level(counts, 950_000)
    shares = torch.cat([head(states), states @ rows.T + bias], 1).softmax(1)[:, 50:]
    assert shares[:, 0].mean() == pytest.approx(0.15, rel=0.1) and 1e-8 < shares[:, 1].mean() < 1e-5
    assert shares[due, 0].mean() > 4 * shares[~due, 0].mean()


def test_a_sentence_encoder_gives_a_word_its_old_vector(bert, tmp_path):
    (bert / "1_Pooling").mkdir()
    (bert / "1_Pooling/config.json").write_text('{"pooling_mode_mean_tokens": true}')
    (bert / "modules.json").write_text('[{"path": "1_Pooling", "type": "models.Pooling"}]')
    added(bert, tmp_path / "predicted", ["abc"], rows="predicted")
    assert added(bert, tmp_path / "fitted", ["abc"])[1].measure == "cosine"
    old, predicted, fitted = (
        transformers.AutoModel.from_pretrained(folder)(
            **subword.load(folder)("abc", return_tensors="pt")
        ).last_hidden_state.mean(1)
        for folder in (bert, tmp_path / "predicted", tmp_path / "fitted")
    )
    assert torch.cosine_similarity(old, fitted) > torch.cosine_similarity(old, predicted)


def test_a_model_that_was_saved_without_its_head_is_fitted_as_an_encoder(bert, tmp_path):
    weights = load_file(bert / "model.safetensors")
    save_file({k: v for k, v in weights.items() if k.startswith("bert.")}, bert / "body")
    (bert / "body").replace(bert / "model.safetensors")
    assert added(bert, tmp_path / "new", ["abc"])[1].measure == "cosine"


def test_unknown_words_get_rows_of_their_own_which_only_a_corpus_moves(bert, tmp_path):
    # With no queries, every token attends to every other.
    weights = load_file(bert / "model.safetensors")
    save_file({k: v * ("query" not in k) for k, v in weights.items()}, bert / "even")
    (bert / "even").replace(bert / "model.safetensors")
    corpus = Corpus.from_texts(["c ☃ a"] * 100)
    ids, _ = added(bert, tmp_path / "predicted", ["☃", "☂"], rows="predicted")
    _, made = added(bert, tmp_path / "fitted", ["☃", "☂"], corpus=corpus)
    predicted, fitted = (
        embedding(tmp_path / n)[[*ids.values(), 1]] for n in ("predicted", "fitted")
    )
    assert torch.pdist(predicted).min() > 0.5
    assert made.from_corpus and made.after < made.before - 0.01
    assert torch.allclose(fitted[1], predicted[1], atol=0.1) and not fitted[0].equal(predicted[0])


def test_a_passage_is_cut_to_what_the_model_takes(tmp_path):
    source = write_tiny_bert(tmp_path / "model", positions=8)
    assert added(source, tmp_path / "new", ["a" + "bc" * 9])[1].rows == "fitted"


def test_examples_are_windows_of_the_text_and_the_held_out_ones_are_apart():
    draw = random.Random(0)
    # Each old code stands once, so a window shows where it is from.
    ids = [n if draw.random() < 0.8 else 9000 + draw.randrange(3) for n in range(9000)]
    lines = [ids[start : start + 90] for start in range(0, 9000, 90)]
    codes = np.array([*range(9000), ~0, ~1, ~2])
    found = Examples([Ragged.from_lists(lines[:40]), Ragged.from_lists(lines[40:])], codes, 3)
    stretches = [codes[s[n : n + STRETCH]].tolist() for s in lines for n in range(0, 90, STRETCH)]
    assert found.counts.tolist() == [ids.count(9000 + n) for n in range(3)]
    for held_out, count in ((False, 32), (True, 8)):
        part = [s for n, s in enumerate(stretches, 1) if is_held_out(n) == held_out]
        windows = [s[max(0, at - REACH) : at + REACH + 1] for s in part for at in range(len(s))]
        passages = found.around(1, held_out=held_out)
        assert len(passages) == count
        assert all(p.codes in windows and p.codes[p.focus] == ~1 for p in passages)
        assert all((p.codes in part) != held_out for p in found.stretches())


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("find_spec", lambda package: None, "pip install torch transformers"),
        ("_memory", lambda: 1, "GB"),
        ("_CORE_SPEED", 1e-3, "minutes"),
    ],
)
def test_by_default_rows_that_cannot_be_fitted_are_predicted(
    bert, name, value, message, tmp_path, monkeypatch
):
    monkeypatch.setattr(new_rows, name, value)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    with pytest.warns(SubwordWarning, match=f"predicted.*{message}"):
        assert added(bert, tmp_path / "new", ["abc"])[1].rows == "predicted"


def test_a_models_own_code_is_never_run(bert, tmp_path):
    subword.load(bert).export(tmp_path / "tokenizer")
    (tmp_path / "tokenizer/tokenizer.json").rename(bert / "tokenizer.json")
    (bert / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    config = json.loads((bert / "config.json").read_text())
    config |= {"model_type": "own", "auto_map": {"AutoConfig": "own.C", "AutoModel": "own.M"}}
    (bert / "config.json").write_text(json.dumps(config))
    with pytest.raises(SubwordError, match="rows='predicted'"):
        added(bert, tmp_path / "new", ["abc"], rows="fitted")
    with pytest.warns(SubwordWarning, match="predicted"):
        added(bert, tmp_path / "new", ["abc"])
    assert not (tmp_path / "ran").exists()


def test_the_card_keeps_its_text_and_lists_the_words_as_text(bert, tmp_path):
    (bert / "README.md").write_text("---\nlicense: mit\n---\nMine")
    added(bert, tmp_path / "new", ["<b>"], rows="predicted")
    card = (tmp_path / "new/README.md").read_text()
    assert card.startswith("---\nlicense: mit\n---\nMine\n\n## ") and '\n\n    5 "<b>"\n' in card


def test_a_readme_in_the_target_is_not_lost_to_the_card(bert, tmp_path):
    (tmp_path / "new").mkdir()
    (tmp_path / "new/README.md").write_text("Mine")
    with pytest.raises(SubwordError, match="overwrite=True"):
        added(bert, tmp_path / "new", ["abc"])
    assert contents(tmp_path / "new") == {"README.md": b"Mine"}


def test_a_pruned_model_gives_the_same_logits_and_its_settings_follow(tmp_path):
    source = write_causal(tmp_path / "model", "Llama")
    (tmp_path / "text.txt").write_text("the the\n")
    run("prune", source, tmp_path / "text.txt", "-o", tmp_path / "new")
    small, new_ids = subword.load(source).prune(tmp_path / "text.txt")
    assert small.num_ids < len(new_ids) and new_ids[-2] == -1
    before = logits(source, "the the")[:, new_ids >= 0]
    assert torch.allclose(logits(tmp_path / "new", "the the"), before, atol=1e-5)
    model, end = transformers.AutoModelForCausalLM.from_pretrained(tmp_path / "new"), new_ids[-1]
    assert model.config.eos_token_id == model.generation_config.eos_token_id == end
    assert model.generation_config.bad_words_ids == [[5, end]]
    assert transformers.AutoTokenizer.from_pretrained(tmp_path / "new").encode(END) == [end]


def test_a_setting_that_names_a_dropped_token_is_refused(tmp_path):
    source = write_causal(tmp_path / "model")
    tok = subword.load(source)
    (source / "generation_config.json").write_text(json.dumps({"eos_token_id": tok.num_ids - 2}))
    with pytest.raises(SubwordError, match="eos_token_id names the id"):
        save_model(tok.truncate(260), source, tmp_path / "new")
    assert not (tmp_path / "new").exists()


def test_a_truncated_model_never_generates_an_id_that_is_gone(tmp_path):
    source = write_causal(tmp_path / "model")
    run("truncate", source, "--vocab-size", 258, "-o", tmp_path / "new")
    model = transformers.AutoModelForCausalLM.from_pretrained(tmp_path / "new")
    ids = model.generate(torch.arange(200)[:, None], max_new_tokens=2, do_sample=True, top_k=0)
    assert set(ids.ravel().tolist()) <= set(subword.load(tmp_path / "new").vocab.ids.values())


@pytest.mark.parametrize("command", [["extend", "--merges"], ["adapt", "--words"]], ids=str)
def test_a_byte_level_model_is_extended_and_fitted_on_a_pipe(command, tmp_path):
    source, text = write_causal(tmp_path / "model"), "\n".join(LINES)
    result = run(
        command[0], source, "-", command[1], 5, "-o", tmp_path / "new", "--json", input=text
    )
    made = json.loads(result.stdout)["new_rows"]
    assert (made["rows"], made["tokens"], made["from_corpus"]) == ("fitted", 5, True)
    old, new = logits(source, LINES[0]), logits(tmp_path / "new", LINES[0])
    assert len(new) < len(old) and new.shape[1] == old.shape[1] + 5


def test_adapt_reports_on_a_byte_level_model(tmp_path):
    result = adapt(write_causal(tmp_path / "model"), Corpus.from_texts(LINES), words=12)
    assert len(result.chosen) == 12 and {choice.kind for choice in result.chosen} == {
        "piece",
        "word",
    }
    assert max(result.after.tokens, result.baseline.tokens) < result.before.tokens


def test_an_extended_tokenizer_may_be_pruned_but_a_stranger_is_refused(tmp_path):
    source, corpus = write_causal(tmp_path / "model"), Corpus.from_texts(["zzz zzz the"])
    old = subword.load(source)
    changes = compare(old, old.extend(corpus, merges=1).prune(corpus)[0])
    assert [token.pieces for token in changes.tokens.values()] == [old.encode("zz")]
    assert changes.is_smaller
    with pytest.raises(SubwordError, match="not made from"):
        compare(old, ByteBPE.train_from_iterator(LINES, merges=20))


def test_the_command_fits_on_examples_and_says_how_it_went(bert, tmp_path):
    (tmp_path / "notes.txt").write_text("a abc b\n" * 100)
    result = run(
        "add-words", bert, "abc", "--examples", tmp_path / "notes.txt", "-o", tmp_path / "new"
    )
    assert "Fitted 1 new row." in result.stdout and "passages of the corpus" in result.stdout
