"""`re.match` and `re.search` on text that is wholly known, as when the front matter of a file is cut off."""

from __future__ import annotations

import re
from functools import partial

from prefixlint.interpreter import expressions, text
from prefixlint.interpreter.machine import Machine
from prefixlint.interpreter.values import NONE, Arguments, Const, Native, Tuple, Unknown, Value, computed
from prefixlint.model.site import Site
from prefixlint.semantics import safe_regex, substitution
from prefixlint.semantics.draft import Draft
from prefixlint.semantics.registry import models
from prefixlint.source import ir


@models("re.match", needs=2, is_anchored=True)
@models("re.search", needs=2, is_anchored=False)
def _match(m: Machine, arguments: Arguments, *, is_anchored: bool) -> Value | None:
    source, subject = arguments.positional[:2]
    return _first_match(m, source, arguments.get(2, "flags"), subject, arguments.site, is_anchored)


@models("re.compile.match", is_anchored=True)
@models("re.compile.search", is_anchored=False)
def _match_compiled(m: Machine, arguments: Arguments, *, is_anchored: bool) -> Value | None:
    method = arguments.node.function if arguments.node else None
    if not isinstance(method, ir.Attribute) or len(arguments.values()) > 1:
        return None
    compiled = m.force(expressions.delay(m, arguments.frame, method.value))
    given = compiled.arguments if isinstance(compiled, Unknown) else None
    if given is None or not given.positional:
        return None
    subject = arguments.positional[0]
    return _first_match(m, given.positional[0], given.get(1, "flags"), subject, arguments.site, is_anchored)


def _first_match(
    m: Machine, source: Value, flags: Value | None, subject: Value, site: Site, is_anchored: bool
) -> Value | None:
    spelt, options = text.literal(m, source), substitution.flags_of(m, flags)
    pattern = None if spelt is None or options is None else safe_regex.compile_safe(spelt, options)
    if pattern is None or all(text.literal(m, one) is None for one in m.options(subject)):
        return None

    def match(one: Value) -> Value:
        whole = text.literal(m, one)
        matches = None if whole is None else pattern.matches(whole)
        if matches is None:
            return computed(site, one)
        if not matches or (is_anchored and matches[0].start()):
            return NONE
        return Native(attribute=partial(_attribute, m, Draft(m, one), matches[0]))

    return m.each(subject, match)


def _attribute(m: Machine, draft: Draft, found: re.Match[str], name: str, site: Site) -> Value:
    def group(key: int | str) -> Value:
        return NONE if found[key] is None else Const(found[key], draft.locate(*found.span(key)))

    def call(arguments: Arguments) -> Value:
        known = text.constant(m, arguments.get(0) or Const(0))
        key = known.value if known and len(arguments.values()) <= 1 else None
        if name == "groups":
            return Tuple(tuple(map(group, range(1, found.re.groups + 1))), site)
        if isinstance(key, int | str) and (key in found.re.groupindex or key in range(found.re.groups + 1)):
            if name in ("group", "__getitem__"):
                return group(key)
            if name in ("start", "end"):
                return Const(found.span(key)[name == "end"], site)
        return computed(site)

    return Native(call)
