"""Filling the slots of a framework's templates. A slot whose value is not seen is judged by its name."""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial

from msgspec import Struct
from msgspec.structs import replace

from prefixlint.catalog.layouts import Injection, Plugin, Syntax
from prefixlint.catalog.libraries import Template
from prefixlint.interpreter import calls, dicts, sequences, text
from prefixlint.interpreter.frame import Frame
from prefixlint.interpreter.machine import Machine
from prefixlint.interpreter.sources import LIFETIMES
from prefixlint.interpreter.values import (
    MISSING,
    Arguments,
    Const,
    Dict,
    FilePath,
    Function,
    List,
    Native,
    Repeat,
    Spread,
    Tuple,
    Unknown,
    Value,
    Volatile,
    map_items,
    plain,
)
from prefixlint.model.lifetime import Scope
from prefixlint.model.report import Confidence
from prefixlint.model.request import Hole
from prefixlint.model.site import Site
from prefixlint.requests import messages
from prefixlint.requests.fields import fields_of, role_of
from prefixlint.requests.frameworks import made, options
from prefixlint.requests.frameworks.made import Made
from prefixlint.requests.pieces import Writer
from prefixlint.semantics import formatting, paths, templates


class Filling(Struct):
    w: Writer
    context: Dict
    syntax: tuple[Syntax, ...]
    fills_objects: bool = True
    growing: tuple[str, ...] = ()


def hole_of(injection: Injection, site: Site, *, is_sure: bool = True) -> Hole:
    lifetime = LIFETIMES[injection.changes]
    confidence: Confidence = "high" if is_sure else "medium"
    return Hole(injection.rule, injection.what, lifetime, site, confidence, advice=injection.advice)


def is_function(m: Machine, value: Value) -> bool:
    if isinstance(value, Unknown):
        return value.is_library and value.arguments is None and value.name in m.world.sources.calls
    return isinstance(value, Function) or (isinstance(value, Native) and value.call is not None)


def called(w: Writer, function: Value, *given: Value, kept: Scope = Scope.SHARED) -> Value:
    """What a function returns when a framework calls it, wherever it was handed over."""
    frame = Frame(w.frame.module, kept=kept, level=w.frame.level)
    site = function.site if isinstance(function, Unknown) else w.site
    if isinstance(function, Function) and function.routine.node:
        site = function.routine.node.site
    return w.m.later(lambda: calls.call(w.m, function, Arguments(site, frame, given)))


def context_of(w: Writer, mappings: Iterable[Value], plugins: tuple[Plugin, ...] = ()) -> Dict:
    m = w.m
    known = {plugin.name: Native(attribute=partial(_plugin_member, plugin)) for plugin in plugins}
    context = made.table(m, known, w.site)

    def add(mapping: Value) -> Value:
        if isinstance(mapping, Unknown) and (one := made.made_from(m, mapping)):
            mapping = one.as_dict(m)
        if isinstance(mapping, Dict | Unknown):
            dicts.update(m, context, mapping, w.frame)
        return mapping

    def result(value: Value) -> Value:
        return m.each(value, lambda one: called(w, one) if is_function(m, one) else one)

    for mapping in mappings:
        m.each(mapping, add)
    entries = m.entries(context)
    results = {name: m.later(partial(result, value)) for name, value in entries.known.items()}
    return m.new_dict(replace(entries, known={**results}), w.site)


def _plugin_member(plugin: Plugin, name: str, site: Site) -> Value:
    if name not in plugin.members:
        return formatting.unfilled(f"{plugin.name}.{name}", site)
    return Volatile(hole_of(plugin.members[name], site))


def filled(how: Filling, value: Value) -> Value:
    """Text, blocks, a message or a list of them, with the slots filled."""
    return how.w.m.each(value, partial(_filled, how))


def _filled(how: Filling, value: Value) -> Value:
    w, m = how.w, how.w.m
    m.written.add(value)
    site = getattr(value, "site", w.site)

    def later(inner: Value) -> Value:
        return m.later(partial(filled, how, inner))

    if text.is_text(value):
        for syntax in how.syntax:
            rendering = templates.Rendering(how.context, templates.Syntax(syntax), is_partial=True)
            value = templates.render(m, value, rendering, Arguments(w.site, Frame(w.frame.module)))
        return value
    if (one := made.made_from(m, value)) and isinstance(one.row, Template):
        return result_of(w, one, how.context)
    pair = plain(value.items) if isinstance(value, Tuple) and messages.holds_messages(w, value) else None
    if pair and len(pair) == 2 and (role := text.literal(m, pair[0])):
        if role == "placeholder":
            return _placeholder(how, (text.literal(m, pair[1]) or "").strip("{}"), site)
        return Tuple((pair[0], later(pair[1])), site)
    if isinstance(value, List | Tuple):
        items = sequences.members(m, value, w.frame, w.site)
        return m.new_list(map_items(items, lambda item: (_member(how, item),)), value.site)
    if isinstance(value, Dict):
        entries = m.entries(value)
        known = {key: later(one) if key in ("content", "text") else one for key, one in entries.known.items()}
        return m.new_dict(replace(entries, known=known), site)
    fields = fields_of(w, value) if how.fills_objects else None
    if fields and (part := role_of(m, value, fields)) and fields("content") is not MISSING:
        return Tuple((Const(part), later(fields("content"))), w.site)
    return value


def _member(how: Filling, item: Value) -> Value | Spread:
    """A placeholder or a nested template stands for several messages."""
    result = how.w.m.force(filled(how, item))
    return Spread(result) if isinstance(result, List) else result


def _placeholder(how: Filling, name: str, site: Site) -> Value:
    m = how.w.m
    given = m.entries(how.context).known.get(name)
    if given is not None and name not in how.growing:
        return m.new_list((Spread(given),), site)
    turns = Unknown("earlier turns", site, name=name)
    return m.new_list((Repeat((turns,), source=turns, grows_here=name in how.growing),), site)


def result_of(w: Writer, template: Made, given: Value) -> Value:
    """The text, message or list of messages that a template gives for these values."""
    m, row, root = w.m, template.row, template.as_dict(w.m)
    assert isinstance(row, Template)
    own = {name: value for name, value in template.known.items() if name not in row.positional}
    mappings = [options.at(w, root, path) for path in row.variables]
    context = context_of(w, [made.table(m, own, w.site), *mappings, given], row.plugins)
    spelt = options.word(m, m.force(template.known.get(row.syntax_option, MISSING)))
    how = Filling(w, context, (row.syntaxes.get(spelt or "", row.syntax),), row.fills_objects, row.growing)
    if row.placeholder:
        return _placeholder(how, text.literal(m, options.at(w, root, row.placeholder)) or "", template.site)
    source = options.at(w, root, row.text)
    if source is MISSING:
        source = _file(m, options.at(w, root, row.file), template.site)
    result = filled(how, source)
    return Tuple((Const(row.role), result), template.site) if row.role else result


def _file(m: Machine, name: Value, site: Site) -> Value:
    path = paths.as_path(m, name, site)
    if path is None:
        return Unknown("a template that is not seen", site, "setting")
    # A file that another file names is looked for from there.
    return paths.read(m, FilePath(path.path, getattr(m.force(name), "site", site), path.anchored), site)
