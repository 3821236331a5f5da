"""A tokenizer's settings as transformers holds them, and back, for `to_transformers`."""

from __future__ import annotations

import copy
import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import PurePosixPath
from typing import TYPE_CHECKING, Any, TypeVar

from subword._util.checks import MAX_INT32
from subword.formats.huggingface.decoding_steps import OWN_STEPS
from subword.ragged import Ragged
from subword.text.added_tokens import AddedToken
from subword.text.metaspace import MARK
from subword.text.template import Template
from subword.tokenizers.spelling import unspell_bytes
from subword.vocab import Vocab

if TYPE_CHECKING:
    from subword.tokenizers.base import Tokenizer

T = TypeVar("T", bound="Tokenizer")

#: Attributes of a tokenizer in transformers, which tokenizer_config.json holds under their names.
PASSED_ON = (
    *("clean_up_tokenization_spaces", "split_special_tokens", "model_input_names"),
    "clean_up_tokenization_spaces_for_bpe_even_though_it_will_corrupt_output",
    *("response_template", "chat_control_tokens", "sanitize_control_tokens"),
)
_TOKEN_LISTS = ("additional_special_tokens", "extra_special_tokens")


def for_transformers(tok: T) -> T:
    """A copy. SentencePiece's decoder hides special tokens, so it gives way to Hugging Face's."""
    carried = tok.state.carried
    if "sentencepiece" not in carried.get("decoder", {}):
        return copy.copy(tok)
    steps = OWN_STEPS[: 3 + tok.splitting.prefixes_text]
    return tok.replace(carried={**carried, "decoder": {"steps": steps}})


def settings_of(tok: Tokenizer) -> dict[str, Any]:
    """The arguments of PreTrainedTokenizerBase."""
    template, vocab = tok.template, tok.vocab
    saved = tok.state.carried.get("settings", {})
    own = {"unk": vocab.unk_token, "pad": vocab.pad_token}
    roles = template.roles_in(vocab) | {role: token for role, token in own.items() if token}
    extra: list[str] = []
    for listed in filter(None, map(saved.get, _TOKEN_LISTS)):
        if isinstance(listed, dict):
            roles |= {key.removesuffix("_token"): _text_of(token) for key, token in listed.items()}
        else:
            extra += map(_text_of, listed)
    inputs = ["input_ids", *["token_type_ids"] * template.token_types, "attention_mask"]
    return {
        "model_input_names": inputs,
        **{name: saved[name] for name in PASSED_ON if saved.get(name) is not None},
        **{f"{role}_token": token for role, token in roles.items()},
        "extra_special_tokens": [token for token in dict.fromkeys(extra) if token in vocab],
        "model_max_length": template.max_length,
        "padding_side": template.padding_side,
        "truncation_side": template.truncation_side,
        "chat_template": _chat_template(tok.state.carried),
    }


def with_settings(tok: T, config: Mapping[str, Any], roles: Mapping[str, str]) -> T:
    """With what transformers wrote to tokenizer_config.json. It has saved the chat templates."""
    vocab, carried = tok.vocab, tok.state.carried
    roles = {key.removesuffix("_token"): token for key, token in roles.items()}
    # transformers takes a token that it lacks for the unknown one.
    known = {role: t if t in vocab else vocab.unk_token for role, t in roles.items()}
    roles = {role: token for role, token in known.items() if token}
    limit = config["model_max_length"]
    template = replace(
        tok.template,
        max_length=int(limit) if 0 < limit <= MAX_INT32 else None,
        padding_side=config["padding_side"],
        truncation_side=config["truncation_side"],
        token_types="token_type_ids" in config["model_input_names"],
        roles=tuple(sorted(roles.items())),
    )
    replaced = (*_TOKEN_LISTS, *PASSED_ON, "chat_template")
    settings = {k: v for k, v in carried.get("settings", {}).items() if k not in replaced}
    settings |= {name: config[name] for name in (*PASSED_ON, "chat_template") if config.get(name)}
    if extra := config.get("extra_special_tokens"):
        # The name that transformers 4 reads too.
        settings["additional_special_tokens"] = extra
    files = {k: text for k, text in carried.get("files", {}).items() if "chat_template" not in k}
    return tok.replace(
        vocab=_vocab_like(vocab, vocab.tokens, vocab.special_tokens, roles.get("pad")),
        template=template,
        carried={**carried, "settings": settings, "files": files},
    )


def with_added(tok: T, tokens: Iterable[Mapping[str, Any]]) -> tuple[T, int]:
    """As Hugging Face adds tokens: each keeps its id, or takes the next. Also how many changed."""
    vocab, known = tok.vocab, {token.text: token for token in tok.added}
    names, changed = list(vocab.tokens), 0
    is_marked = tok.kind == "bpe" and bool(tok.model_settings().get("end_of_word"))
    for options in map(dict, tokens):
        if not (text := options.pop("content")):
            continue
        old, id = known.get(text), vocab.get(text)
        if is_marked:
            # Hugging Face's format would make a normalised token a whole word.
            options["normalized"] = False
        if old is not None:
            options["special"] |= old.special
            token = replace(old, **options)
        else:
            token = AddedToken(len(names) if id is None else id, text, **options)
            token = replace(token, is_piece=id is not None)
            names += [text] * (id is None)
        known[text], changed = token, changed + (token != old)
    if not changed:
        return tok, 0
    added = sorted(known.values(), key=lambda token: token.id)
    specials = [names[token.id] or "" for token in added if token.special]
    vocab = _vocab_like(vocab, names, specials, vocab.pad_token)
    return tok.replace(vocab=vocab, added=added), changed


def with_ends(tok: T, before: list[int], after: list[int]) -> T:
    """With these ids around each text."""
    ends = Template.around(before, after)
    return tok.replace(template=replace(tok.template, single=ends.single, pair=ends.pair))


def decoded(tok: Tokenizer, rows: Ragged, skip_special_tokens: bool) -> list[str]:
    """Without the clean-up of spaces, which transformers lets each call choose."""
    if tok.state.carried.get("decoding") == "clean-up":
        return tok.decoder.to_texts(rows, skip_special_tokens)
    return tok.decode_batch(rows, skip_special_tokens=skip_special_tokens)


def joined(tok: Tokenizer, tokens: Sequence[str]) -> str:
    """The text of tokens of which some are not in the vocabulary, such as whole words."""
    if tok.kind == "byte-bpe":
        data = b"".join(unspell_bytes(token) or token.encode() for token in tokens)
        return data.decode(errors="replace")
    if tok.kind == "wordpiece":
        vocab = Vocab(dict.fromkeys(["[UNK]", *tokens]), unk_token="[UNK]")
        small = tok.replace(vocab=vocab, added=(), template=Template(), carried={})
        return small.decode(vocab[tokens])
    if tok.splitting.metaspace:
        return "".join(tokens).replace(MARK, " ").removeprefix(" ")
    return " ".join(tokens)


def continuing_prefix(tok: Tokenizer) -> str | None:
    return tok.model_settings()["prefix"] if tok.kind == "wordpiece" else None


def decoder_json(tok: Tokenizer) -> str:
    """Enough of it to tell how tokens spell bytes."""
    kind = "ByteLevel" if tok.kind == "byte-bpe" else "ByteFallback" if tok.byte_ids else "Fuse"
    return json.dumps({"type": kind})


def is_bpe(tok: Tokenizer) -> bool:
    return "bpe" in tok.kind


def _chat_template(carried: Mapping[str, Any]) -> Any:
    """The files win over the setting."""
    named = {
        "default" if name == "chat_template.jinja" else PurePosixPath(name).stem: text
        for name, text in carried.get("files", {}).items()
        if name.endswith(".jinja")
    }
    if list(named) == ["default"]:
        return named["default"]
    return named or carried.get("settings", {}).get("chat_template")


def _text_of(token: Any) -> str:
    return token["content"] if isinstance(token, dict) else token


def _vocab_like(
    vocab: Vocab, tokens: Sequence[str | None], specials: Iterable[str], pad_token: str | None
) -> Vocab:
    return Vocab(
        tokens,
        special_tokens=specials,
        unk_token=vocab.unk_token,
        pad_token=pad_token,
        slots=vocab.slots,
    )
