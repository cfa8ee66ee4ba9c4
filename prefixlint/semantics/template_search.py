"""Searches the project for the template that some code fills, when the interpreter could not trace it.

A template that has the right slots, and is stored under the key that the code uses, is certain. One that only
has the slots is a guess, so the values placed in it get lower confidence.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Set
from functools import cache, partial

from msgspec import Struct
from msgspec.structs import replace

from prefixlint.index import templates as index
from prefixlint.interpreter import expressions
from prefixlint.interpreter.frame import Frame
from prefixlint.interpreter.machine import Machine
from prefixlint.interpreter.values import (
    Arguments,
    Branch,
    Choice,
    Concat,
    Item,
    Lazy,
    Placed,
    Repeat,
    Unknown,
    Value,
    Volatile,
)
from prefixlint.model.site import Site
from prefixlint.templates.prompt_names import role_in_name

_SEARCHED_NAMES = 24
"""Each name is a search of the project. A template that fits has some of the first ones too."""

_EQUAL_FITS = 4
"""Templates that fit equally well have the same slots, so further ones place no other value."""

_STEPS_PER_SEARCH = 100

_BOUND_IN_JINJA = re.compile(r"\b(?:for|set)\s+(\w+)(?:\s*,\s*(\w+))?")


class SlotSyntax(Struct, frozen=True):
    """How slots are written. The pattern's one group is the name, with any attributes."""

    pattern: re.Pattern[str]
    is_strict: bool = False
    """A slot without a value is an error."""

    def paths_in(self, text: str) -> set[str]:
        local = {"loop", *(name for pair in _BOUND_IN_JINJA.findall(text) for name in pair)}
        found = set(filter(None, self.pattern.findall(text)))
        return found if self.is_strict else {path for path in found if _root(path) not in local}


BRACES = SlotSyntax(re.compile(r"\{\{|\{([A-Za-z_][\w.]*+)[}!:\[]"), is_strict=True)
DOLLAR = SlotSyntax(re.compile(r"\$\{?+([A-Za-z_]\w*+)"))


@cache
def opening_with(delimiter: str) -> SlotSyntax:
    return SlotSyntax(re.compile(rf"{re.escape(delimiter)}[-+$]?+\s*+([A-Za-z_][\w.]*+)"))


class Candidates(Struct, frozen=True):
    """The templates that an unknown one may be."""

    texts: tuple[Value, ...] = ()
    names: frozenset[str] = frozenset()
    """The given names for which one of them has a slot."""
    is_certain: bool = False
    sites: tuple[Site, ...] = ()


class _Fit(Struct, frozen=True):
    template: index.Template
    paths: frozenset[str]
    shared_keys: int


def search(
    m: Machine, unseen: Value, names: Iterable[str], slots: SlotSyntax, *, is_open: bool = False
) -> Candidates:
    """The templates that `unseen` may be, if it is filled with `names`, and with others too if `is_open`."""
    given = list(names)
    if not given or not isinstance(unseen, Unknown):
        return Candidates()
    m.refuse_probe()
    m.steps += _STEPS_PER_SEARCH
    asked = tuple(unseen.name.lower().split("."))
    fits = []
    for template in index.with_slots(m.project, given[:_SEARCHED_NAMES]):
        paths = slots.paths_in(template.text)
        roots = set(map(_root, paths))
        filled = roots.intersection(given)
        if filled and (is_open or len(filled) * (1 if slots.is_strict else 2) >= len(roots)):
            used = frozenset(path for path in paths if _root(path) in filled)
            fits.append(_Fit(template, used, _shared_keys(asked, template)))
    most = max((fit.shared_keys for fit in fits), default=0)
    if most:
        return _best(m, [fit for fit in fits if fit.shared_keys == most], is_certain=True)
    if unseen.is_library:
        return Candidates()
    # `format` is seldom handed many values that its text has no use for.
    fewest = len(given) / 2 if slots.is_strict and not is_open else 0
    return _best(m, [fit for fit in fits if len(fit.paths) >= fewest and _may_be(m, asked, fit.template)])


def replaced(
    m: Machine, unseen: Unknown, placeholder: str, fill: Callable[[Value], Value], call: Arguments
) -> Value | None:
    """The templates that hold a placeholder which the code replaces in `unseen`, filled. None if none do."""
    name = re.fullmatch(r"[^\w\s]+ ?_*([A-Za-z]\w*?)_* ?[^\w\s]*|__([A-Za-z]\w*?)__", placeholder)
    if name is None or unseen.is_library:
        return None
    m.refuse_probe()
    m.steps += _STEPS_PER_SEARCH
    asked = tuple(unseen.name.lower().split("."))
    found = index.with_slots(m.project, [name[1] or f"__{name[2]}__"])
    fits = [
        _Fit(template, frozenset({placeholder}), 0)
        for template in found
        if placeholder in template.text and _may_be(m, asked, template)
    ]
    return filled(m, _best(m, fits), fill, call) if fits else None


def _root(path: str) -> str:
    return path.partition(".")[0]


def _shared_keys(asked: tuple[str, ...], template: index.Template) -> int:
    """How many trailing keys match: two for `settings.review.system` and `system` in the table `review`."""
    if template.definition is not None and template.definition.kind == "function":
        return 0
    pairs = zip(reversed(asked), reversed(template.keys), strict=False)
    shared = next((n for n, (one, other) in enumerate(pairs) if one != other), None)
    # A lone name is a local variable or a parameter, which says nothing of where its value is filed.
    return 0 if len(asked) < 2 else min(len(asked), len(template.keys)) if shared is None else shared


def _may_be(m: Machine, asked: tuple[str, ...], template: index.Template) -> bool:
    """False if the names suggest different roles, or if other code is seen to fill the template."""
    roles = {role_in_name(keys[-1]) for keys in (asked, template.keys) if keys}
    return not {"system", "user"} <= roles and not index.is_filled_in_sight(m.project, template)


def _best(m: Machine, fits: list[_Fit], *, is_certain: bool = False) -> Candidates:
    """The templates that use the most values and, for each value that those omit, the best that uses it."""
    fits.sort(key=lambda fit: (-len(fit.paths), -len(fit.template.text)))
    best = [fit for fit in fits if fit.paths == fits[0].paths][:_EQUAL_FITS]
    texts = [text_of(m, fit.template) for fit in best]
    placed: Set[str] = fits[0].paths if fits else frozenset()
    for fit in fits:
        if not fit.paths <= placed:
            placed |= fit.paths
            rest = Unknown("the rest of a template that is put together", fit.template.node.site, "setting")
            texts.append(Concat((text_of(m, fit.template), rest)))
            best.append(fit)
    sites = tuple(fit.template.node.site for fit in best)
    return Candidates(tuple(texts), frozenset(map(_root, placed)), is_certain, sites)


def text_of(m: Machine, template: index.Template) -> Value:
    return expressions.evaluate(m, Frame(None), template.node)


def filled(m: Machine, found: Candidates, fill: Callable[[Value], Value], call: Arguments) -> Value:
    """A choice of the candidates, each filled. It is computed once for each call."""
    result = any_of(m, [m.later(partial(fill, one)) for one in found.texts], call.site)
    first = result if found.is_certain else weakened(m, result)
    return m.force(m.once((call, found.sites, found.is_certain), lambda: first))


def any_of(m: Machine, templates: list[Value], site: Site) -> Value:
    return m.one_of(templates, site, Unknown("the choice of a template", site, "setting"))


def weakened(m: Machine, value: Value) -> Value:
    """The same text, with the confidence of its holes lowered to medium."""

    def of_item(item: Item) -> Item:
        if isinstance(item, Branch):
            return replace(item, arms=tuple(tuple(map(of_item, arm)) for arm in item.arms))
        if isinstance(item, Repeat):
            cause = item.cause and replace(item.cause, confidence="medium")
            return replace(item, items=tuple(map(of_item, item.items)), cause=cause)
        return weakened(m, item) if isinstance(item, Value) else item

    match value:
        case Lazy():
            return m.later(lambda: weakened(m, m.force(value)))
        case Volatile() if value.hole.confidence == "high":
            return replace(value, hole=replace(value.hole, confidence="medium"))
        case Placed():
            return replace(value, value=weakened(m, value.value))
        case Concat():
            return Concat(tuple(map(of_item, value.parts)))
        case Choice():
            return Choice(value.fork, tuple(weakened(m, arm) for arm in value.arms))
    return value
