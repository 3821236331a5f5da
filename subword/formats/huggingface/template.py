"""The post_processor of a tokenizer.json, to and from a Template."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from subword.text.template import Part, Template

from .record import Json, Unsupported, flatten, in_sequence, options_of
from .splitting import byte_level_step

#: A template may repeat a token, so without a limit a small file could make a huge one.
MAX_IDS = 64


def read_template(post_processor: Json | None) -> Template:
    settings: Json = {}
    for step in flatten(post_processor, "processors"):
        found = _read_step(step)
        if settings.keys() & found.keys():
            raise Unsupported(f"the post-processor {step['type']} after one that does the same")
        settings |= found
    return Template(**settings)


def write_template(template: Template, tokens: Sequence[str | None]) -> Json | None:
    steps = []
    if template.trim_offsets:
        steps.append(byte_level_step(template.keep_first_space, trim=True))
    # Written even for the bare texts: transformers makes up a template for a file that has none.
    inserted = {tokens[id]: id for id in template.ids}
    steps.append(
        {
            "type": "TemplateProcessing",
            "single": [_write_part(part, tokens) for part in template.single],
            "pair": [_write_part(part, tokens) for part in template.pair],
            "special_tokens": {
                token: {"id": token, "ids": [id], "tokens": [token]}
                for token, id in inserted.items()
            },
        }
    )
    return in_sequence(steps, "processors")


def bert_template(cls: int, sep: int) -> Template:
    single = ((cls, 0), ("A", 0), (sep, 0))
    return Template(single, (*single, ("B", 1), (sep, 1)))


def roberta_template(cls: int, sep: int, *, trim: bool, prefix_space: bool) -> Template:
    bert = bert_template(cls, sep)
    pair = (*bert.single, (sep, 0), ("B", 0), (sep, 0))
    return replace(bert, pair=pair, trim_offsets=trim, keep_first_space=trim and prefix_space)


def _read_step(step: Json) -> Json:
    kind = step["type"]
    if kind == "TemplateProcessing":
        options = options_of(step, kind, single=None, pair=None, special_tokens={})
        return {
            name: tuple(
                part
                for item in options[name]
                for part in _read_parts(item, options["special_tokens"])
            )
            for name in ("single", "pair")
        }
    if kind == "ByteLevel":
        options = options_of(step, kind, add_prefix_space=True, trim_offsets=True, use_regex=True)
        return _trimming(options)
    if kind == "BertProcessing":
        options = options_of(step, kind, cls=None, sep=None)
        template = bert_template(options["cls"][1], options["sep"][1])
        return {"single": template.single, "pair": template.pair}
    if kind == "RobertaProcessing":
        options = options_of(
            step, kind, cls=None, sep=None, trim_offsets=True, add_prefix_space=True
        )
        template = roberta_template(
            options["cls"][1], options["sep"][1], trim=False, prefix_space=False
        )
        return {"single": template.single, "pair": template.pair, **_trimming(options)}
    raise Unsupported(f"the post-processor {kind!r}")


def _trimming(options: Json) -> Json:
    if not options["trim_offsets"]:
        return {}
    return {"trim_offsets": True, "keep_first_space": options["add_prefix_space"]}


def _read_parts(item: Json, special_tokens: Json) -> list[Part]:
    if "Sequence" in item:
        return [(str(item["Sequence"]["id"]), item["Sequence"]["type_id"])]
    token = item["SpecialToken"]
    ids = special_tokens[token["id"]]["ids"]
    if len(ids) > MAX_IDS:
        raise Unsupported(f"a template token that stands for more than {MAX_IDS} ids")
    return [(id, token["type_id"]) for id in ids]


def _write_part(part: Part, tokens: Sequence[str | None]) -> dict[str, Any]:
    item, token_type = part
    if isinstance(item, str):
        return {"Sequence": {"id": item, "type_id": token_type}}
    return {"SpecialToken": {"id": tokens[item], "type_id": token_type}}
