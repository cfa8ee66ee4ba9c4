"""Finds the objects that a function may change, from its masked text and without parsing it."""

import builtins
import re
from collections.abc import Iterable
from functools import cache

from prefixlint.source.mask import bracket_end
from prefixlint.source.syntax import MUTATORS

Relay = tuple[str, dict[int | str, str]]
"""The callee of a call, and the caller's parameters that it is handed, by position or keyword."""

FUNCTION_HEADER = re.compile(r"^[ \t]*(?:async[ \t]+)?def\b", re.MULTILINE)
_USE = re.compile(
    r"(?<![\w.])(\w++)((?:\.\w++|\[[^\]\n]*+\]++)++)(?=(\(|(?:, [\w.]++)*+ *+(?::[^=\n]++)?[+|]?=(?!=)))"
    r"|(?:del |shuffle\()(\w++)((?:\.\w++)?+)"
)
_CALL = re.compile(r"(?<![\w.])(?<!def )((?:self\.)?+\w++)\(([^()]++)")
_ARGUMENT = re.compile(r"\s*+(?:(\w++)\s*+=\s*+)?+(\w++)\s*+")
_BRACKETED = re.compile(r"\[[^\[\]]*+\]|\{[^{}]*+\}|\([^()]*+\)")
_BUILTINS = frozenset(dir(builtins))


@cache
def changed_in(code: str) -> frozenset[str]:
    """The variables whose objects it changes, and the fields (`self.name`) that it changes or sets."""
    found: set[str] = set()
    for name, steps, operation, deleted, field in _USE.findall(code):
        if operation == "(":
            steps, _, method = steps.rpartition(".")
            if method not in MUTATORS:
                continue
        root, first = name or deleted, re.match(r"\.\w+|", steps or field)
        found.add(f"self{first[0]}" if root == "self" and first else root)
    return frozenset(found)


def parameters_in(code: str) -> list[str]:
    header = FUNCTION_HEADER.search(code)
    start = code.find("(", header.end()) if header else -1
    listed = code[start + 1 : bracket_end(code, start) - 1] if start >= 0 else ""
    return [found[0] for one in _split(listed) if (found := re.search(r"\w+", one))]


def changed_among(parameters: Iterable[str], code: str) -> list[str]:
    return [one for one in parameters if one in changed_in(code) or f"{one} += [" in code]


def relays_of(parameters: Iterable[str], code: str) -> list[Relay]:
    own, found = set(parameters) - {"self"}, []
    for callee, listed in _CALL.findall(code) if own else ():
        if callee not in _BUILTINS and any(name in listed for name in own):
            plain = enumerate(map(_ARGUMENT.fullmatch, _split(listed)))
            if given := {one[1] or position: one[2] for position, one in plain if one and one[2] in own}:
                found.append((callee, given))
    return found


def _split(listed: str) -> list[str]:
    """The members of a list of arguments or parameters, without what stands in their brackets."""
    count = 1
    while count:
        listed, count = _BRACKETED.subn("?", listed)
    return listed.split(",")
