"""With no options, a call gives the right result or an error."""

import itertools
import pickle
import subprocess
import sys
import threading

import pytest

import subword
from subword import BPE, ByteBPE, CharNGram, SubwordError, WordPiece
from subword.corpus import Corpus
from subword.tools import explain, sweep
from tests.support import published

BOOK = {"fast": 4, "faster": 3, "tall": 5, "taller": 4}
ROBERTA = ["<s>", "<pad>", "</s>", "<unk>", "<mask>"]


@pytest.fixture
def tok():
    specials = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
    return WordPiece.from_tokens([*specials, "a", "b", "[", "]", "SEP", "MASK"])


def test_a_control_token_in_a_text_is_an_error(tok):
    for texts in (["a [SEP] b"], [["a", "b [SEP]"]], ["a", "[SEP]"]):
        with pytest.raises(SubwordError, match=r"'\[SEP\]'.*allow_special"):
            tok(*texts)
    assert tok("[MASK] [UNK] z").input_ids == [2, 4, 1, 1, 3]
    assert tok("[SEP]", allow_special=True).input_ids == [2, 3, 3]
    assert tok("[SEP]", allow_special=False).input_ids == [2, 7, 9, 8, 3]


def test_an_unknown_token_with_another_role_is_a_control_token():
    with pytest.raises(SubwordError, match="endoftext"):
        published.ours("gpt2")("a<|endoftext|>")
    assert published.ours("roberta-base")("<unk><mask>").input_ids == [0, 3, 50264, 2]


def test_sentinels_are_recognised():
    tok = ByteBPE.from_merges([], special_tokens=["<extra_id_0>", "</s>"])
    assert tok("<extra_id_0>").input_ids == [0]


@pytest.mark.parametrize("allowed", [{"[MASK]"}, ["[MASK]"], {"[MASK]": 0}.keys()])
def test_only_the_listed_special_tokens_are_allowed(tok, allowed):
    text, ids = "[MASK] [SEP]", [4, 7, 9, 8]
    assert tok.encode(text, allow_special=True) == [4, 3]
    assert tok.encode(text, allow_special=allowed) == ids
    assert tok.tokenize(text, allow_special=allowed) == tok.vocab.to_tokens(ids)
    assert tok.encode_batch([text], allow_special=allowed).tolist() == [ids]
    assert tok.encode_with_offsets(text, allow_special=allowed)[0] == ids
    assert tok(text, allow_special=allowed).input_ids == [2, *ids, 3]
    assert len(explain(tok, text, allow_special=allowed)) == 4
    assert tok.encode(text, allow_special=()) == tok.encode(text) == [7, 10, 8, 7, 9, 8]


def test_allow_special_lists_special_tokens(tok):
    with pytest.raises(SubwordError, match="'<mask>', which is no special token"):
        tok.encode("a", allow_special={"<mask>"})
    with pytest.raises(TypeError, match="allow_special"):
        tok.encode("a", allow_special="[MASK]")


@pytest.mark.parametrize("kind", [BPE, ByteBPE, WordPiece])
def test_a_special_token_is_a_border_in_training(kind, tmp_path):
    options = {"special_tokens": ["[UNK]", "<|endoftext|>"]}
    texts = ["ab.<|endoftext|>ba ab", "<|endoftext|><|endoftext|>bb"] * 5
    parted = [part for text in texts for part in text.split("<|endoftext|>")]
    expected = kind.train_from_iterator(parted, **options).vocab
    assert kind.train_from_iterator(texts, **options).vocab == expected
    assert kind.train_from_iterator(texts, max_words=99, **options).vocab == expected
    assert kind.train_from_counts(dict.fromkeys(texts, 5), **options).vocab == expected
    small = kind.train_from_iterator(parted, merges=0, **options)
    assert (
        list(small.extend(Corpus.from_texts(texts), merges=1).vocab)
        == [*expected][: len(small.vocab) + 1]
    )


def test_special_tokens_are_borders_for_ngrams_and_sweeps():
    assert CharNGram.train_from_iterator(["a[PAD]b"]).vocab == (
        CharNGram.train_from_iterator(["a b"]).vocab
    )
    text = Corpus.from_texts(["fig<|end|>yam"] * 50)
    swept = sweep(text, kind="byte-bpe", special_tokens=["<|end|>"]).tokenizer
    assert "end" not in swept.vocab and "yam" in swept.vocab


def test_only_a_model_with_a_template_gets_token_types():
    assert list(ByteBPE.train_from_counts(BOOK)("fast")) == ["input_ids", "attention_mask"]
    assert "token_type_ids" not in BPE.train_from_counts(BOOK)("fast")
    assert "token_type_ids" in WordPiece.train_from_counts(BOOK)("fast")


def test_robertas_special_tokens_bring_its_template(tmp_path):
    from transformers import AutoTokenizer

    tok = ByteBPE.train_from_counts(BOOK, special_tokens=ROBERTA)
    fast, tall = tok.vocab[["fast", "tall"]]
    assert tok("fast", "tall") == {"input_ids": [0, fast, 2, 2, tall, 2], "attention_mask": [1] * 6}
    tok.export(tmp_path)
    assert dict(AutoTokenizer.from_pretrained(tmp_path)("fast", "tall")) == tok("fast", "tall")


@pytest.mark.parametrize("name", ["roberta-base", "gpt2"])
def test_each_split_word_has_its_space(name):
    from transformers import AutoTokenizer

    theirs = AutoTokenizer.from_pretrained(published.folder(name), add_prefix_space=True)
    words = [["Rain", "fell", "", "糖尿病", "<mask>", "."], ["a"]]
    options = {"is_split_into_words": True, "return_offsets_mapping": True}
    found, expected = published.ours(name)(words, **options), theirs(words, **options)
    assert found == dict(expected) and found.word_ids(0) == expected.word_ids(0)


def test_an_assigned_setting_takes_effect_or_fails(tok, tmp_path):
    tok.padding_side = tok.truncation_side = "left"
    tok.model_max_length = 4
    tok.save(tmp_path / "tok.json")
    batch = subword.load(tmp_path / "tok.json")(["a b b", "a"], padding=True, truncation=True)
    assert batch.input_ids == [[2, 6, 6, 3], [0, 2, 5, 3]]
    batch.labels = [1]
    assert batch["labels"] == [1]
    with pytest.raises(SubwordError, match="padding_side"):
        tok.padding_side = "top"
    for target, name in ((tok, "pad_token"), (tok, "vocab"), (tok.vocab, "unk_token")):
        with pytest.raises(AttributeError):
            setattr(target, name, "a")


def test_an_empty_second_text_makes_a_pair(tok):
    assert [tok("a", "").input_ids] == tok(["a"], [""]).input_ids == [[2, 5, 3, 3]]


def test_truncation_needs_a_limit(tok):
    with pytest.raises(SubwordError, match="give max_length"):
        tok("a", truncation=True)


def test_a_pattern_must_match_all_of_the_text():
    with pytest.raises(SubwordError, match="unmatched"):
        ByteBPE.train_from_iterator(["fig 1 yam"], pattern=r"\d")


def test_an_empty_marker_is_none():
    assert BPE.train_from_counts(BOOK, end_of_word="").tokenize("fast") == ["fast"]


def test_a_stream_decoder_pickles_in_mid_character():
    tok = ByteBPE.from_merges([])
    first, second = tok.encode("é")
    stream = tok.stream_decoder()
    assert stream.feed(first) == ""
    assert pickle.loads(pickle.dumps(stream)).feed(second) == "é"


@pytest.fixture
def eager_threads():
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    yield
    sys.setswitchinterval(interval)


@pytest.mark.usefixtures("eager_threads")
def test_threads_add_words_while_another_decodes():
    tok = BPE.train_from_counts(BOOK)
    words = list(map("".join, itertools.product("xyz", repeat=4)))

    def add(some):
        for word in some:
            tok.add_words([word], grow=True)

    threads = [threading.Thread(target=add, args=(words[n::2],)) for n in range(2)]
    for thread in threads:
        thread.start()
    while any(thread.is_alive() for thread in threads):
        assert tok.decode(tok.encode("fast taller")) == "fast taller"
    assert sorted(tok.added_words) == words


@pytest.mark.skipif(sys.platform == "win32", reason="needs fork")
def test_a_fork_while_another_thread_first_encodes():
    program = """if True:
        import os, signal, threading
        from subword import BPE
        tok, build = BPE.from_merges([("a", "b")]), BPE.build_model
        building, forked = threading.Event(), threading.Event()
        def slowly(self):
            if not building.is_set():
                building.set()
                forked.wait()
            return build(self)
        BPE.build_model = slowly
        threading.Thread(target=tok.encode, args=("ab",)).start()
        building.wait()
        if os.fork() == 0:
            signal.alarm(20)
            os._exit(tok.tokenize("ab") != ["ab", "_"])
        forked.set()
        raise SystemExit(os.wait()[1] != 0)
    """
    subprocess.run([sys.executable, "-W", "ignore", "-c", program], check=True)


def test_a_models_files_are_replaced_only_on_request(tok, tmp_path):
    tok.export(tmp_path)
    (tmp_path / "model.safetensors").touch()
    with pytest.raises(SubwordError, match="overwrite=True"):
        tok.save(tmp_path / "tokenizer.json")
    tok.save(tmp_path / "tokenizer.json", overwrite=True)


def test_an_export_is_not_read_with_another_tokenizers_chat_template(tok, tmp_path):
    (tmp_path / "chat_template.jinja").write_text("{{ messages }}")
    with pytest.raises(SubwordError, match=r"chat_template\.jinja"):
        tok.export(tmp_path)


def test_a_url_to_write_to_is_named_without_its_secrets(tok):
    with pytest.raises(SubwordError, match=r"http://127\.0\.0\.1/tok\.json;"):
        tok.save("http://me:hunter2@127.0.0.1/tok.json?key=hunter2")
