"""Write docs/api.md and docs/commands.md from the code; add new names to tests/public_api.txt."""

import dataclasses
import importlib
import inspect
import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

import click

from subword import Tokenizer
from subword.cli.main import cli

ROOT = Path(__file__).resolve().parents[1]
PACKAGES = [
    "subword",
    *(f"subword.{name}" for name in ["corpus", "skipgram", "vectors", "torch", "tools"]),
]
NOTE = "`scripts/make_reference.py` writes this page from the code."


def public_objects(package: str) -> Iterator[tuple[str, Any]]:
    """Each public name of a package, with a class's own public members after the class."""
    module = importlib.import_module(package)
    for name in module.__all__:
        value = getattr(module, name)
        yield name, value
        if inspect.isclass(value) and (package == "subword" or name != "Vectors"):
            # A private base's members are listed under each public class that has them.
            bases = [base for base in value.__mro__ if base.__module__.startswith("subword.")]
            if value is not Tokenizer and Tokenizer in bases:
                bases = [base for base in bases if base not in Tokenizer.__mro__]
            members = {key: item for base in reversed(bases) for key, item in vars(base).items()}
            for key, item in members.items():
                is_method = inspect.isroutine(item) or isinstance(item, property | cached_property)
                if is_method and (not key.startswith("_") or key in ("__call__", "__getitem__")):
                    yield f"{name}.{key}", getattr(value, key)


def parameters(value: Any) -> list[inspect.Parameter] | None:
    """For a tokenizer class, its training options: its constructor is not public."""
    if inspect.isclass(value) and issubclass(value, Tokenizer):
        value = getattr(value, "_options", None)
    if not callable(value) or (inspect.isclass(value) and issubclass(value, BaseException | dict)):
        return None
    listed = inspect.signature(value).parameters.values()
    public = [each for each in listed if each.name != "self" and not each.name.startswith("_")]
    return [each.replace(annotation=each.empty) for each in public]


def commands() -> Iterator[tuple[str, click.Command]]:
    context = click.Context(cli)
    for name in cli.list_commands(context):
        yield name, cli.get_command(context, name)


def promises() -> list[str]:
    """A line for each public name, argument and flag, so that an addition only adds lines."""
    lines = []
    for package in PACKAGES:
        for name, value in public_objects(package):
            lines.append(f"{package}.{name}")
            for place, each in enumerate(parameters(value) or []):
                where = "keyword" if each.kind >= each.KEYWORD_ONLY else place
                lines.append(f"{package}.{name} {where} {each}")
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


def api_page() -> str:
    parts = [
        "# API reference",
        "These names are public and are kept in later releases. All others are private, and so are "
        "the tokenizers' constructors: a tokenizer's heading lists its training options. " + NOTE,
    ]
    described = set()
    for package in PACKAGES:
        parts.append(f"## {package}")
        for name, value in public_objects(package):
            if name in described:
                continue
            described.add(name)
            listed = parameters(value)
            call = name + ("" if listed is None else str(inspect.Signature(listed)))
            parts.append(f"**`{call}`**" if "." in name else f"### {name}\n\n`{call}`")
            generated = dataclasses.is_dataclass(value) and value.__doc__.startswith(f"{name}(")
            if value.__doc__ and not generated:
                parts.append(as_markdown(value.__doc__))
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
                if option.show_default:
                    shown = option.default if option.show_default is True else option.show_default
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
