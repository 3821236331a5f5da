"""Write docs/api.md, docs/commands.md and tests/public_api.txt from promised.txt and the code."""

import dataclasses
import inspect
import pkgutil
import re
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

import click

from subword import Tokenizer
from subword.cli.main import cli

ROOT = Path(__file__).resolve().parents[1]
NOTE = "`scripts/make_reference.py` writes this page from the code."
#: Stands for a member that only instances have.
FIELD = object()


def promised_names() -> dict[str, list[str]]:
    """Each dotted name of promised.txt, with its members."""
    names: dict[str, list[str]] = {}
    for line in (ROOT / "scripts/promised.txt").read_text(encoding="utf-8").splitlines():
        if line and not line.startswith("#"):
            name, _, members = line.partition(":")
            names.setdefault(name, []).extend(members.split())
    return names


def fields_of(cls: type) -> set[str]:
    """The attributes that a class declares for its instances, or that its constructor sets."""
    fields = set()
    for base in cls.__mro__:
        if base.__module__.startswith("subword"):
            fields |= {*inspect.get_annotations(base), *vars(base).get("__slots__", ())}
            if "__init__" in vars(base) and not dataclasses.is_dataclass(base):
                for targets in re.findall(r"^ +(self\..*?) = ", inspect.getsource(base), re.M):
                    fields |= set(re.findall(r"self\.(\w+)", targets))
    return fields


def member(cls: type, name: str) -> Any:
    return FIELD if name in fields_of(cls) else getattr(cls, name)


def parameters(value: Any, members: Collection[str] = ()) -> list[inspect.Parameter] | None:
    """For a tokenizer class, its training options; for a result, only its promised fields."""
    is_result = dataclasses.is_dataclass(value) and members
    if inspect.isclass(value) and issubclass(value, Tokenizer):
        value = getattr(value, "training_options", None)
    if not callable(value) or (inspect.isclass(value) and issubclass(value, BaseException | dict)):
        return None
    listed = inspect.signature(value).parameters.values()
    public = [each for each in listed if each.name != "self" and not each.name.startswith("_")]
    public = [each for each in public if not is_result or each.name in members]
    return [each.replace(annotation=each.empty) for each in public]


def commands() -> Iterator[tuple[str, click.Command]]:
    context = click.Context(cli)
    for name in cli.list_commands(context):
        yield name, cli.get_command(context, name)


def promises() -> list[str]:
    """A line for each public name, argument and flag, so that an addition only adds lines."""
    names, objects = promised_names(), {}
    for name, members in names.items():
        objects[name] = pkgutil.resolve_name(name)
        objects |= {f"{name}.{key}": member(objects[name], key) for key in members}
    lines = list(objects)
    for name, value in objects.items():
        for place, each in enumerate(parameters(value, names.get(name, ())) or []):
            lines.append(f"{name} {'keyword' if each.kind >= each.KEYWORD_ONLY else place} {each}")
    for name, command in commands():
        for parameter in command.params:
            flags = parameter.opts + parameter.secondary_opts
            lines += [f"subword {name} {flag}" for flag in flags]
    return sorted(set(lines))


def as_markdown(docstring: str) -> str:
    """Paragraphs that are examples, or laid out with indents, go into code blocks."""
    paragraphs = inspect.cleandoc(docstring.replace("\b\n", "")).split("\n\n")
    return "\n\n".join(
        f"```text\n{text}\n```" if re.search(r"^(>>>| )", text, re.M) else text
        for text in paragraphs
    )


def call_of(name: str, value: Any, members: Collection[str] = ()) -> str:
    listed = parameters(value, members)
    return name + ("" if listed is None else str(inspect.Signature(listed)))


def description(value: Any) -> list[str]:
    generated = dataclasses.is_dataclass(value) and value.__doc__.startswith(f"{value.__name__}(")
    return [as_markdown(value.__doc__)] if value.__doc__ and not generated else []


def api_page() -> str:
    parts = [
        "# API reference",
        "These names are public and are kept in later releases. Any other may change, with or "
        "without an underscore, and so may the tokenizers' constructors: a tokenizer's heading "
        "lists its training options. " + NOTE,
    ]
    homes: dict[Any, str] = {}
    for path, keys in promised_names().items():
        package, _, name = path.rpartition(".")
        value = pkgutil.resolve_name(path)
        if f"## {package}" not in parts:
            parts.append(f"## {package}")
        if homes.setdefault(value, path) != path:
            parts.append(f"### {name}\n\nAnother name for `{homes[value]}`.")
            continue
        parts += [f"### {name}\n\n`{call_of(name, value, keys)}`", *description(value)]
        members = {key: member(value, key) for key in keys}
        if fields := [f"`{key}`" for key, item in members.items() if item is FIELD]:
            parts.append(f"Fields: {', '.join(fields)}.")
        for key, item in members.items():
            # Each model's training methods take the options in its heading.
            is_repeat = (
                value is not Tokenizer and key.startswith("train") and hasattr(Tokenizer, key)
            )
            if item is not FIELD and not is_repeat:
                parts += [f"**`{call_of(f'{name}.{key}', item)}`**", *description(item)]
    return "\n\n".join(parts) + "\n"


def commands_page() -> str:
    parts = [
        "# Command reference",
        "`-` is standard input. Results go to standard output, and progress and notices to "
        "standard error. The exit status is 0, 1 for bad input, or 2 for bad usage. " + NOTE,
    ]
    for name, command in commands():
        arguments = [each for each in command.params if isinstance(each, click.Argument)]
        usage = [each.metavar or each.name.upper() + "..." * (each.nargs < 0) for each in arguments]
        parts += [f"## {name}", f"`{' '.join(['subword', name, *usage])}`"]
        parts += [as_markdown(text) for text in (command.help, command.epilog) if text]
        rows = ["| Option | Meaning |", "|---|---|"]
        for option in command.params:
            if isinstance(option, click.Option) and not option.hidden:
                flags = ", ".join(f"`{flag}`" for flag in option.opts + option.secondary_opts)
                meaning = option.help or ""
                if isinstance(option.type, click.Choice):
                    meaning += f" One of: {', '.join(map(str, option.type.choices))}."
                default = option.to_info_dict()["default"]
                shown = default if option.show_default is True else option.show_default
                if option.show_default and shown is not None:
                    meaning += f" Default: {shown}."
                rows.append(f"| {flags} | {' '.join(meaning.split()).replace('|', '&#124;')} |")
        parts.append("\n".join(rows))
    return "\n\n".join(parts) + "\n"


def main() -> None:
    (ROOT / "docs/api.md").write_text(api_page(), encoding="utf-8")
    (ROOT / "docs/commands.md").write_text(commands_page(), encoding="utf-8")
    snapshot = ROOT / "tests/public_api.txt"
    promised = snapshot.read_text(encoding="utf-8").splitlines() if snapshot.exists() else []
    snapshot.write_text("\n".join(sorted({*promised, *promises()})) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
