"""`to_transformers` beside AutoTokenizer: published tokenizers, with tiny untrained models."""

import copy
import functools
import pickle

import pytest
import torch
import transformers
from transformers import AutoTokenizer, Trainer, TrainingArguments, pipeline

from subword import BPE, CharNGram, SubwordError, SubwordWarning, Unigram, load
from tests.support import published
from tests.support.tokenizer_samples import random_texts, trained

BERT, GPT2, ROBERTA, T5 = "bert-base-cased", "gpt2", "roberta-base", "google-t5/t5-small"
CHAT = "HuggingFaceTB/SmolLM2-135M-Instruct"
TEXTS = ["Sjögren isn't in Saarbrücken .", "", "a [SEP] <|endoftext|> </s> b", "so long " * 9]


@functools.cache
def _auto(name):
    return AutoTokenizer.from_pretrained(published.folder(name))


def plain(value):
    if hasattr(value, "keys"):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if hasattr(value, "tolist"):
        return str(value.dtype), plain(value.tolist())
    return value


def assert_same(name, job):
    """`job` may assign a tokenizer's settings, but not add tokens."""
    results = []
    for tok in (published.ours(name).to_transformers(), _auto(name)):
        tok.pad_token, tok.padding_side = tok.pad_token or tok.eos_token, "right"
        torch.manual_seed(0)
        results.append(plain(job(tok)))
    assert results[0] == results[1]
    return results[0]


def tiny(head, tok):
    if head.startswith("GPT2"):
        config = transformers.GPT2Config(vocab_size=len(tok), n_embd=8, n_layer=1, n_head=1)
    else:
        sizes = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1}
        config = transformers.BertConfig(vocab_size=len(tok), intermediate_size=8, **sizes)
    return getattr(transformers, head)(config).eval()


@pytest.mark.parametrize("name", [BERT, GPT2, ROBERTA, T5])
def test_it_encodes_and_decodes_as_auto_tokenizer_does(name):
    def job(tok):
        extras = {"return_offsets_mapping": True, "return_special_tokens_mask": True}
        ids = tok(TEXTS, padding=True, return_tensors="pt").input_ids
        return [
            [tok.special_tokens_map, tok.all_special_ids, tok.get_added_vocab()],
            [len(tok), tok.vocab_size, tok.max_len_sentences_pair, tok.model_input_names],
            [(tok(text), tok(text, "b"), tok("a", text), tok.encode(text)) for text in TEXTS],
            tok(TEXTS, TEXTS[::-1], padding=True, truncation=True, max_length=12, **extras),
            tok(TEXTS, text_target=TEXTS, return_tensors="np"),
            tok(TEXTS[3], max_length=8, stride=2, truncation=True, return_overflowing_tokens=True),
            tok([["New", "Yorkers"]], is_split_into_words=True),
            tok.tokenize(TEXTS[0]),
            [tok.decode(ids), tok.batch_decode(ids, skip_special_tokens=True), tok.decode(500)],
            tok.decode([500, len(tok) + 3], clean_up_tokenization_spaces=True),
            tok.convert_tokens_to_string(["Wolfgangus", "Amadeusz", "."]),
        ]

    assert isinstance(published.ours(name).to_transformers(), transformers.PreTrainedTokenizerBase)
    assert_same(name, job)


@pytest.mark.parametrize("side", ["left", "right"])
def test_a_few_texts_come_out_as_in_a_batch(side):
    tok = published.ours(BERT).to_transformers()
    tok.padding_side, texts = side, random_texts(60, 12)
    for start in range(0, 60, 3):
        few = texts[start : start + 1 + start % 4]
        options = {"padding": True, "truncation": True, "max_length": 14, "return_tensors": "np"}
        short = tok(few, add_special_tokens=start % 2 == 0, **options)
        general = tok(few, None, add_special_tokens=start % 2 == 0, **options)
        assert plain(short) == plain(general)
        for row in range(len(few)):
            assert short[row].offsets == general[row].offsets
            assert short[row].ids == short.input_ids[row].tolist()


def test_the_collators():
    def job(tok):
        rows = [dict(tok(text)) for text in TEXTS]
        labelled = [row | {"labels": [1] * len(row["input_ids"])} for row in rows]
        return [
            transformers.DataCollatorWithPadding(tok)(rows),
            transformers.DataCollatorForLanguageModeling(tok, mlm_probability=0.5)(rows),
            transformers.DataCollatorForTokenClassification(tok)(labelled),
            transformers.DataCollatorForSeq2Seq(tok)(labelled),
        ]

    assert_same(BERT, job)


@pytest.mark.parametrize(
    ("task", "name", "head", "options"),
    [
        ("text-classification", BERT, "BertForSequenceClassification", {}),
        ("ner", BERT, "BertForTokenClassification", {"aggregation_strategy": "first"}),
        ("fill-mask", BERT, "BertForMaskedLM", {}),
        ("text-generation", GPT2, "GPT2LMHeadModel", {"max_new_tokens": 3, "do_sample": False}),
    ],
)
def test_the_pipelines(task, name, head, options):
    def job(tok):
        run = pipeline(task, tiny(head, tok), tokenizer=tok, device="cpu")
        return run(["Sjögren's [MASK], unbelievably", "a [MASK]"], batch_size=2, **options)

    assert all(assert_same(name, job))


def test_generate_stops_at_a_string_of_several_bytes_and_streams():
    tok = trained("gpt2").to_transformers()
    script = tok.encode("ab ☃ never")
    streamer = transformers.TextIteratorStreamer(tok, skip_prompt=True)
    tiny("GPT2LMHeadModel", tok).generate(
        **tok("a", return_tensors="pt"),
        max_new_tokens=len(script),
        prefix_allowed_tokens_fn=lambda _, ids: [script[len(ids) - 1]],
        stop_strings="☃",
        tokenizer=tok,
        streamer=streamer,
    )
    assert "".join(streamer) == "ab ☃"


def test_chat_templates():
    chat = [{"role": "user", "content": "hi <|im_end|>"}, {"role": "assistant", "content": "yo"}]
    marked = (
        "{{ messages[0].content }}{% generation %} {{ messages[1].content }}{% endgeneration %}"
    )

    def job(tok):
        return [
            tok.apply_chat_template([chat, chat[:1]], padding=True, add_generation_prompt=True),
            tok.apply_chat_template(chat, sanitize_control_tokens=True),
            tok.apply_chat_template(chat, chat_template=marked, return_assistant_tokens_mask=True),
        ]

    assert_same(CHAT, job)


def test_trainer_resumes_from_a_checkpoint_that_auto_tokenizer_opens(tmp_path):
    tok = published.ours(BERT).to_transformers()
    rows = [dict(tok(text), label=n % 2) for n, text in enumerate(TEXTS)]

    def train(**options):
        torch.manual_seed(0)
        model = tiny("BertForSequenceClassification", tok)
        steps = {"max_steps": 2, "save_steps": 1, "per_device_train_batch_size": 2}
        arguments = TrainingArguments(tmp_path, use_cpu=True, **steps)
        Trainer(model, arguments, train_dataset=rows, processing_class=tok).train(**options)
        return model.classifier.weight

    assert torch.equal(train(), train(resume_from_checkpoint=str(tmp_path / "checkpoint-1")))
    assert AutoTokenizer.from_pretrained(tmp_path / "checkpoint-2")(TEXTS) == tok(TEXTS)


@pytest.mark.parametrize("name", ["gpt2", "uncased", "bpe", "unigram"])
def test_what_was_added_and_assigned_is_saved(name, tmp_path):
    texts = random_texts(200, 30)
    ours = (
        Unigram.train_from_iterator(texts, vocab_size=150) if name == "unigram" else trained(name)
    )
    tok = ours.to_transformers()
    assert tok.add_special_tokens({"pad_token": "<fill>", "extra_special_tokens": ["<e1>"]}) == 2
    assert tok.add_tokens(["zq"]) == 1
    tok.eos_token, tok.chat_template = "<e1>", "{{ messages[0].content }}"
    tok.add_eos_token, tok.padding_side, tok.model_max_length = True, "left", 20
    tok.save_pretrained(tmp_path)
    texts = ["the <e1>abc zq", "abc " * 30]
    expected = tok(texts, padding=True, truncation=True)
    assert expected.input_ids[0][0] == tok.pad_token_id == ours.num_ids == len(tok) - 3
    assert expected.input_ids[0].count(tok.eos_token_id) == 2
    for again in (AutoTokenizer.from_pretrained(tmp_path), load(tmp_path).to_transformers()):
        assert again(texts, padding=True, truncation=True) == expected
        assert again.chat_template == tok.chat_template
        assert set(again.all_special_ids) == set(tok.all_special_ids)


def test_a_model_that_their_format_cannot_hold_is_saved_in_ours(tmp_path):
    ours = BPE.train_from_iterator(["fig fig"], segmentation="longest-match")
    with pytest.warns(SubwordWarning, match="subword-tokenizer.json"):
        ours.to_transformers().save_pretrained(tmp_path)
    assert load(tmp_path / "subword-tokenizer.json").encode("fig") == ours.encode("fig")


def test_it_pickles_alike_before_and_after_use_so_that_data_sets_find_their_cache():
    tok = load(published.folder(GPT2)).to_transformers()
    pickled = pickle.dumps(tok)
    batch = tok(TEXTS * 3)
    assert tok.decode(batch.input_ids[0]) == TEXTS[0] and pickle.dumps(tok) == pickled
    assert pickle.loads(pickled)(TEXTS * 3) == copy.deepcopy(tok)(TEXTS * 3) == batch
    assert pickle.loads(pickle.dumps(batch)).tokens(2) == batch.tokens(2)


def test_a_sentencepiece_file_shows_its_special_tokens(tmp_path):
    ours = Unigram.train_from_iterator(
        ["fig yam"] * 3, special_tokens=["<unk>", "</s>"], vocab_size=12
    )
    ours.export(tmp_path / "m.model", format="sentencepiece")
    tok = load(tmp_path / "m.model").to_transformers()
    assert tok.decode([*tok.encode("fig yam"), tok.eos_token_id]) == "fig yam</s>"


def test_n_grams_are_refused():
    with pytest.raises(SubwordError, match="pieces overlap"):
        CharNGram.train_from_iterator(["fig"]).to_transformers()
