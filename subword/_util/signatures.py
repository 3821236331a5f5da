"""Shows the options behind `**options` in a signature, and so in `help()` and in editors."""

import inspect
from collections.abc import Callable
from typing import Any, TypeVar

F = TypeVar("F", bound=Callable[..., Any])


def taking_options_of(*sources: Callable[..., Any]) -> Callable[[F], F]:
    """For a function that passes its other keywords on to `sources`."""

    def show(function: F) -> F:
        own = inspect.signature(function)
        shown = {name: p for name, p in own.parameters.items() if p.kind != p.VAR_KEYWORD}
        for source in sources:
            for name, parameter in inspect.signature(source).parameters.items():
                if parameter.kind == parameter.KEYWORD_ONLY:
                    shown.setdefault(name, parameter)
        vars(function)["__signature__"] = own.replace(parameters=list(shown.values()))
        return function

    return show
