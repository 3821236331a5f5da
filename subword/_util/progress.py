"""The `progress=` option: False, True for a bar on a terminal, or the caller's own function."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Protocol, TypeAlias

#: A function is called with the stage's name, the work done, and the total if that is known.
Progress: TypeAlias = bool | Callable[[str, int, int | None], object]


class Report(Protocol):
    def __call__(self, done: int, detail: str = "") -> object: ...


@contextmanager
def stage(progress: Progress, name: str, total: int | None) -> Iterator[Report]:
    """Yields `report(done, detail="")`, to call a few times a second during one stage of work."""
    if callable(progress):
        yield lambda done, detail="": progress(name, done, total)
    elif progress and sys.stderr is not None and sys.stderr.isatty():
        from rich.console import Console
        from rich.progress import Progress as Bar
        from rich.progress import TextColumn

        columns = [*Bar.get_default_columns(), TextColumn("{task.fields[detail]}", markup=False)]
        console = Console(stderr=True)
        with Bar(*columns, console=console, transient=True, redirect_stdout=False) as bar:
            task = bar.add_task(name, total=total, detail="")
            yield lambda done, detail="": bar.update(task, completed=done, detail=detail)
    else:
        yield lambda done, detail="": None
