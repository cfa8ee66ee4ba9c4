"""The call stacks that `prefixlint record` logs."""

import re
from functools import lru_cache
from operator import itemgetter
from typing import Any, NamedTuple

_FIELDS = itemgetter("file", "line", "function")
_INSTALLED = re.compile(r"/(?:site|dist)-packages/")


class StackFrame(NamedTuple):
    path: str
    """As on the machine that made the log, with `/`."""
    line: int
    function: str
    """The bare name of the function or method. For a nested one, that of the one that holds it."""

    @property
    def installed_path(self) -> str:
        """Its path below `site-packages` or `dist-packages`. Empty if it is in neither."""
        return _INSTALLED.split(self.path)[-1] if _INSTALLED.search(self.path) else ""

    def is_in(self, symbol: str) -> bool:
        """`symbol` is a qualified name, and empty at module level."""
        return self.function == symbol.rpartition(".")[2] if symbol else self.function.startswith("<")


Stack = tuple[StackFrame, ...]
"""The innermost frame first."""


def read_stack(logged: Any) -> Stack:
    """The frames of a record's `stack`. Empty if it holds anything else, as other loggers' may."""
    try:
        return _frames(tuple(map(_FIELDS, logged))) if logged else ()
    except (KeyError, TypeError):
        return ()


@lru_cache(maxsize=4096)
def _frames(rows: tuple[tuple[Any, ...], ...]) -> Stack:
    return tuple(
        StackFrame(path.replace("\\", "/"), line, function.partition(".<")[0].rpartition(".")[2])
        for path, line, function in rows
        if type(path) is str and type(line) is int and type(function) is str
    )


def own_frames(stack: Stack) -> Stack:
    """The frames outside `site-packages`, or all of them if the application is itself installed."""
    return tuple(frame for frame in stack if not frame.installed_path) or stack


@lru_cache(maxsize=4096)
def route_of(stack: Stack) -> tuple[tuple[str, str], ...]:
    """The files and functions that lead to a call, without the outermost, such as a test or script."""
    functions = tuple(dict.fromkeys((frame.path, frame.function) for frame in own_frames(stack)))
    return functions[:-1] or functions
