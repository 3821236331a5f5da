"""The normalizer of a tokenizer.json, to and from a tuple of steps."""

from typing import Any

from subword.text.metaspace import MARK
from subword.text.normalizing import FORMS, LOWERCASE, STRIP_MARKS, SWITCHES, Step, steps_for

from .patterns import from_oniguruma, to_oniguruma
from .record import Json, Unsupported, cannot_write, options_of, replace_step, replacing

#: Each may compile a pattern. Published models have a handful.
MAX_STEPS = 32

_PLAIN = {"Lowercase": LOWERCASE, "StripAccents": STRIP_MARKS} | {form.name: form for form in FORMS}
_NMT = (
    (r"[\x01-\x08\x0b\x0e-\x1f\x7f\u008f\u009f]", ""),
    (r"[\t\n\f\r\u1680\u200b-\u200f\u2028\u2029\u2581\ufeff\ufffd]", " "),
)
_BERT_OPTIONS = dict(
    zip(("clean_text", "handle_chinese_chars", "strip_accents", "lowercase"), SWITCHES, strict=True)
)


def read_normalizers(steps: list[Json]) -> tuple[Step, ...]:
    if len(steps) > MAX_STEPS:
        raise Unsupported(f"a sequence of more than {MAX_STEPS} normalizers")
    return tuple(ours for step in steps for ours in _read(step))


def write_normalizers(steps: tuple[Step, ...]) -> list[Json]:
    """Each run of BERT's steps that is in BERT's order is one BertNormalizer."""
    runs: list[list[Step]] = []
    for step in steps:
        if runs and step in SWITCHES and runs[-1][-1] in SWITCHES[: SWITCHES.index(step)]:
            runs[-1].append(step)
        else:
            runs.append([step])
    plain = {step: kind for kind, step in _PLAIN.items()}
    written: list[Json] = []
    for run in runs:
        if run[0].settings:
            written += _write_rewriting(run[0].name, **dict(run[0].settings))
        elif run[0] in plain:
            written.append({"type": plain[run[0]]})
        else:
            switches = {name: step in run for name, step in _BERT_OPTIONS.items()}
            written.append({"type": "BertNormalizer", **switches})
    return written


def _read(step: Json) -> tuple[Step, ...]:
    kind = step["type"]
    if kind == "BertNormalizer":
        defaults = dict.fromkeys(_BERT_OPTIONS, True) | {"strip_accents": None}
        options = options_of(step, kind, **defaults)
        if options["strip_accents"] is None:
            options["strip_accents"] = options["lowercase"]
        return steps_for(**{ours.name: options[name] for name, ours in _BERT_OPTIONS.items()})
    if kind == "Nmt":
        options_of(step, kind)
        return read_normalizers([replace_step(*rule) for rule in _NMT])
    if kind not in _PLAIN:
        return (_read_rewriting(kind, step),)
    options_of(step, kind)
    return (_PLAIN[kind],)


def _read_rewriting(kind: str, step: Json) -> Step:
    from subword.text import rewriting

    if kind == "Precompiled":
        charsmap = options_of(step, kind, precompiled_charsmap=None)["precompiled_charsmap"]
        return rewriting.precompiled(charsmap or "")
    if kind == "Prepend":
        return rewriting.prepend(options_of(step, kind, prepend=None)["prepend"])
    if kind == "Strip":
        return rewriting.strip(*options_of(step, kind, strip_left=True, strip_right=True).values())
    if kind != "Replace":
        raise Unsupported(f"the normalizer {kind!r}")
    pattern, content = options_of(step, kind, pattern=None, content=None).values()
    if "String" in pattern:
        return rewriting.replace_text(pattern["String"], content)
    return rewriting.replace_pattern(from_oniguruma(pattern["Regex"]), content)


def _write_rewriting(name: str, **settings: Any) -> list[Json]:
    if name == "precompiled":
        if not settings["charsmap"]:
            return []
        return [{"type": "Precompiled", "precompiled_charsmap": settings["charsmap"]}]
    if name == "prepend":
        return [{"type": "Prepend", "prepend": settings["content"]}]
    if name == "strip":
        return [{"type": "Strip", "strip_left": settings["left"], "strip_right": settings["right"]}]
    if name == "replace_text":
        return [replacing(settings["text"], settings["content"])]
    if name == "replace_pattern":
        return [replace_step(to_oniguruma(settings["pattern"]), settings["content"])]
    is_plain = settings["mark"] == MARK and settings["dummy"] != "suffix"
    if settings["charsmap"] or settings["squeezes"] or not is_plain:
        raise cannot_write("it would not normalise text just as SentencePiece does")
    prefix = _write_rewriting("prepend", content=MARK) if settings["dummy"] else []
    return [*prefix, replacing(" ", MARK)]
