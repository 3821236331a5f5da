"""The decoder of a tokenizer.json: the one that decodes as we do, and the ones that we accept."""

import re
from collections.abc import Sequence
from dataclasses import replace

from subword.text.added_tokens import AddedToken

from .decoding_steps import KINDS, OWN_STEPS, compile_steps
from .record import (
    SEPARATE_MARKER,
    Json,
    MergeModel,
    Record,
    UnigramModel,
    Unsupported,
    WordPieceModel,
    flatten,
    in_sequence,
    options_of,
    replace_step,
)
from .splitting import byte_level_step


def write_decoder(record: Record) -> Json | None:
    model = record.model
    if isinstance(model, WordPieceModel):
        return {"type": "WordPiece", "prefix": model.prefix, "cleanup": model.clean_up}
    if isinstance(model, UnigramModel) or "decoder" in record.carried:
        return _write_steps(record)
    if model.spaced:
        return None
    if model.byte_level:
        # ByteLevel would take the `č` of an added token for the spelling of a byte.
        steps = [replace_step(_exactly(text), spelled) for text, spelled in model.respelled.items()]
        return in_sequence([*steps, byte_level_step(False)], "decoders")
    steps = []
    if model.suffix:
        steps.append(replace_step(re.escape(model.suffix) + r"\z", " "))
    if model.suffix or model.marker:
        # A special or unused token stands as a word.
        specials = [
            t.text
            for t in record.added
            if (t.special or not t.normalized) and t.text != record.unk_token
        ]
        words = "|".join([*map(re.escape, specials), r"\[unused[0-9]+\]"])
        steps.append(replace_step(rf"\A(?:{words})\K\z", " "))
    if model.marker and any(token.normalized for token in record.added):
        # An added word arrives as " word" up to tokenizers 0.22, and later as "\nword ".
        steps += [replace_step(r"\A .+\K\z", " "), replace_step(r"\n|\A (?=.)", "")]
    if model.byte_fallback:
        steps.append({"type": "ByteFallback"})
    steps.append({"type": "Fuse"})
    if model.suffix or model.marker:
        steps.append(replace_step(SEPARATE_MARKER + r"\z", ""))
    return in_sequence(steps, "decoders")


def _write_steps(record: Record) -> Json | None:
    style = record.carried.get("decoder", {"steps": OWN_STEPS})
    if "sentencepiece" in style:
        has_prefix = dict(record.splitting.normalizer[-1].settings)["dummy"] is not None
        return in_sequence(OWN_STEPS[: 3 + has_prefix], "decoders")
    respelled = record.model.respelled if isinstance(record.model, UnigramModel) else {}
    steps = [replace_step(_exactly(text), spelled) for text, spelled in respelled.items()]
    return in_sequence(steps + style["steps"], "decoders") if style["steps"] else None


def read_decoder(decoder: Json | None, record: Record) -> Record:
    """The record, with the decoder's settings or its very steps."""
    model, steps = record.model, flatten(decoder, "decoders")
    kinds = [step["type"] for step in steps]
    is_marked = isinstance(model, MergeModel) and record.splitting.metaspace
    if not is_marked and (own := _own_way(steps, record)):
        return replace(record, model=own)
    has_own_spelling = isinstance(model, WordPieceModel) or (
        isinstance(model, MergeModel) and (model.byte_level or model.suffix or model.marker)
    )
    if has_own_spelling or not set(kinds) <= set(KINDS):
        raise Unsupported(f"the decoder {' + '.join(kinds)} on such a model")
    compile_steps(steps)
    return replace(record, carried={**record.carried, "decoder": {"steps": steps or None}})


def _own_way(steps: list[Json], record: Record) -> WordPieceModel | MergeModel | None:
    """The model with these steps' settings, if it decodes so. With none, it decodes its way."""
    model, kinds = record.model, [step["type"] for step in steps]
    if isinstance(model, UnigramModel):
        return None
    if isinstance(model, WordPieceModel):
        if not steps:
            return model
        if kinds == ["WordPiece"]:
            options = options_of(steps[0], "decoder", prefix="##", cleanup=True)
            if options["prefix"] == model.prefix:
                return replace(model, clean_up=options["cleanup"])
    elif not steps:
        return replace(model, spaced=not (model.byte_level or model.suffix or model.marker))
    elif model.byte_level:
        if kinds[-1] == "ByteLevel" and _respell_added_tokens(steps[:-1], record.added):
            return model
    elif (
        steps == [{"type": "BPEDecoder", "suffix": model.suffix or "</w>"}]
        or (kinds == ["ByteFallback"] and model.byte_fallback and not model.marker)
        or _outline(steps) == _outline(flatten(write_decoder(record), "decoders"))
    ):
        return model
    return None


def _exactly(text: str) -> str:
    return rf"\A{re.escape(text)}\z"


def _respell_added_tokens(steps: list[Json], added: Sequence[AddedToken]) -> bool:
    sizes = {_exactly(token.text): len(token.text.encode()) for token in added}
    return all(
        step["type"] == "Replace"
        and sizes.get(step["pattern"].get("Regex")) == len(step["content"])
        for step in steps
    )


def _outline(steps: list[Json]) -> list[Json]:
    """Without the list of special tokens, which transformers leaves as it is when it adds one."""
    return [
        step for step in steps if not step.get("pattern", {}).get("Regex", "").endswith(r"\K\z")
    ]
