"""Filling the slots of a framework's templates. A slot whose value is not seen is judged by its name."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import partial

from msgspec import Struct
from msgspec.structs import replace

from prefixlint.catalog.layouts import Dialect, Injection, Plugin
from prefixlint.catalog.libraries import Template
from prefixlint.interpreter import calls, dicts, limits, text
from prefixlint.interpreter.frame import CallChain, Frame
from prefixlint.interpreter.machine import Machine
from prefixlint.interpreter.sources import LIFETIMES
from prefixlint.interpreter.values import (
    MISSING,
    Arguments,
    Concat,
    Const,
    Dict,
    FilePath,
    Form,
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
from prefixlint.model.evidence import Confidence
from prefixlint.model.lifetime import Scope
from prefixlint.model.request import Hole
from prefixlint.model.site import Site
from prefixlint.requests import messages
from prefixlint.requests.fields import fields_of, role_of
from prefixlint.requests.frameworks import described, hosted, options
from prefixlint.requests.frameworks.described import DescribedObject
from prefixlint.requests.piece_writer import PieceWriter
from prefixlint.semantics import formatting, paths, templates
from prefixlint.semantics.draft import STAND_IN, Draft, Edit, rewrite, seen_texts, unwrapped

_SLOT = re.compile(r"(?<!\{)\{(?:\{ )?([A-Za-z_]\w*+)(?!\}\})")


class Filling(Struct):
    w: PieceWriter
    context: Dict
    syntax: tuple[Dialect, ...]
    fills_objects: bool = True
    growing: tuple[str, ...] = ()
    whole: Value | None = None
    """The text or list of messages of a template object, of which a part is being filled."""
    constants: Mapping[str, str] = {}


def hole_of(injection: Injection, site: Site, *, is_sure: bool = True) -> Hole:
    lifetime = LIFETIMES[injection.changes]
    confidence: Confidence = "high" if is_sure else "medium"
    return Hole(injection.rule, injection.what, lifetime, site, confidence, advice=injection.advice)


def is_function(m: Machine, value: Value) -> bool:
    if isinstance(value, Unknown):
        return value.is_library and value.arguments is None and value.name in m.world.sources.calls
    return isinstance(value, Function) or (isinstance(value, Native) and value.call is not None)


def call(w: PieceWriter, function: Value, *given: Value, kept: Scope = Scope.SHARED) -> Value:
    """What a function returns when a framework calls it, wherever it was handed over."""
    frame = Frame(w.frame.module, kept=kept, chain=CallChain(level=w.frame.chain.level))
    site = function.site if isinstance(function, Unknown) else w.site
    if isinstance(function, Function) and function.routine.node:
        site = function.routine.node.site
    return calls.call(w.m, function, Arguments(site, frame, given))


def called(w: PieceWriter, function: Value, *given: Value, kept: Scope = Scope.SHARED) -> Value:
    """The same as `call`, put off until it is needed."""
    return w.m.later(partial(call, w, function, *given, kept=kept))


def context_of(w: PieceWriter, mappings: Iterable[Value], plugins: tuple[Plugin, ...] = ()) -> Dict:
    """One dict of slot values from several mappings. The first with a name wins. Functions are called."""
    m = w.m
    known = {plugin.name: Native(attribute=partial(_plugin_member, plugin)) for plugin in plugins}
    context = m.new_table(known, w.site)

    def add(mapping: Value) -> Value:
        if isinstance(mapping, Unknown) and (one := described.object_of(m, mapping)):
            mapping = one.as_dict(m)
        if isinstance(mapping, Dict | Unknown):
            # A slot is filled ahead of time because the input of a run lacks it.
            dicts.update(m, context, mapping, w.frame, only_adds=True)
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
        value = rewrite(m, value, partial(_with_constants, how)) if how.constants else value
        for syntax in how.syntax:
            rendering = templates.Rendering(how.context, templates.Syntax(syntax), is_partial=True)
            value = templates.render(m, value, rendering, Arguments(w.site, Frame(w.frame.module)))
        return value
    if (one := described.object_of(m, value)) and isinstance(one.row, Template):
        return result_of(w, one, how.context)
    pair = plain(value.items) if isinstance(value, Tuple) and messages.holds_messages(w, value) else None
    if pair and len(pair) == 2 and (role := text.literal(m, pair[0])):
        if role == "placeholder":
            return _placeholder(how, (text.literal(m, pair[1]) or "").strip("{}"), site)
        return Tuple((pair[0], later(pair[1])), site)
    if isinstance(value, List | Tuple):
        items = w.members(value)
        return m.new_list(map_items(items, lambda item: (_member(how, item),)), value.site)
    if isinstance(value, Dict):
        entries = m.entries(value)
        known = {key: later(one) if key in ("content", "text") else one for key, one in entries.known.items()}
        return m.new_dict(replace(entries, known=known), site)
    fields = fields_of(w, value) if how.fills_objects else None
    if fields and (part := role_of(m, value, fields)) and fields("content") is not MISSING:
        return Tuple((Const(part), later(fields("content"))), w.site)
    if isinstance(value, Unknown) and how.whole is not None and not fields_of(w, value):
        return hosted.as_text(w, value, _unplaced(how))
    return value


def _member(how: Filling, item: Value) -> Value | Spread:
    """A list's member with its slots filled. A placeholder or a nested template gives several messages."""
    result = how.w.m.force(filled(how, item))
    return Spread(result) if isinstance(result, List) else result


def _placeholder(how: Filling, name: str, site: Site) -> Value:
    m = how.w.m
    given = m.entries(how.context).known.get(name)
    if given is not None and name not in how.growing:
        return m.new_list((Spread(given),), site)
    turns = Unknown("earlier turns", site, name=name)
    return m.new_list((Repeat((turns,), source=turns, grows_here=name in how.growing),), site)


def filled_by(
    m: Machine, receiver: Value, method: str, arguments: Arguments
) -> tuple[Template, Value] | None:
    """The result of a method that fills a described template."""
    template = described.object_of(m, receiver) if method in m.world.frameworks.fills else None
    if template is None or not isinstance(template.row, Template) or method not in template.row.fills:
        return None
    w = PieceWriter(m, arguments.site, arguments.frame)
    keywords = m.new_table(arguments.keywords, arguments.site, arguments.rest)
    nested = (options.at(w, keywords, path) for path in template.row.variables)
    given = context_of(w, (*arguments.positional[:1], keywords, *nested))
    is_alone = len(arguments.values()) == 1 == len(arguments.positional)
    return template.row, result_of(w, template, arguments.positional[0] if is_alone else given)


def result_of(w: PieceWriter, template: DescribedObject, given: Value) -> Value:
    """The text, message or list of messages that a template gives for these values."""
    m, row, root = w.m, template.row, template.as_dict(w.m)
    assert isinstance(row, Template)
    named = {name: value for name, value in template.known.items() if name not in row.positional}
    mappings = [options.at(w, root, path) for path in row.variables]
    own = m.new_table(named, w.site)
    source = _source(w, template)
    if row.takes_one_value:
        given = _as_mapping(w, source, context_of(w, [own, *mappings]), given)
    supplied = {name: Volatile(hole_of(one, w.site), "moment") for name, one in row.injects.items()}
    context = context_of(w, [own, *mappings, given, m.new_table(supplied, w.site)], row.plugins)
    spelt = options.word(m, m.force(template.known.get(row.syntax_option, MISSING)))
    syntax = (row.syntaxes.get(spelt or "", row.syntax),)
    how = Filling(w, context, syntax, row.fills_objects, row.growing, whole=source, constants=row.constants)
    if row.placeholder:
        return _placeholder(how, text.literal(m, options.at(w, root, row.placeholder)) or "", template.site)
    is_unseen = all(isinstance(one, Unknown) and not described.object_of(m, one) for one in m.options(source))
    lists = row.lists_messages
    if is_unseen and (lists if isinstance(lists, bool) else options.met(w, root, lists)):
        return hosted.as_messages(w, template.site, _unplaced(how))
    result = filled(how, source)
    return Tuple((Const(row.role), result), template.site) if row.role else result


def _source(w: PieceWriter, template: DescribedObject) -> Value:
    m, row, root = w.m, template.row, template.as_dict(w.m)
    assert isinstance(row, Template)
    source = options.at(w, root, row.text)
    if source is not MISSING or row.placeholder:
        return source
    if row.hosted:
        return Unknown("a template that a server holds", template.site, "setting")
    return m.each(options.at(w, root, row.file), partial(_file, m, row, template.site))


def _slot_names(w: PieceWriter, source: Value, depth: int = 0) -> Iterator[str]:
    """The names of the slots that are seen in a template's text or list of messages."""
    m = w.m
    for one in w.possible_members(source) if depth < limits.CALL_DEPTH else ():
        inner = described.object_of(m, one)
        if text.is_text(one):
            yield from (name for seen in seen_texts(m, one) for name in _SLOT.findall(seen))
        elif inner and isinstance(inner.row, Template) and inner.row.placeholder:
            yield text.literal(m, inner.known.get(inner.row.placeholder, MISSING)) or ""
        elif inner and isinstance(inner.row, Template):
            yield from _slot_names(w, _source(w, inner), depth + 1)
        elif isinstance(one, List | Tuple):
            yield from _slot_names(w, one, depth + 1)
        elif isinstance(one, Dict):
            yield from _slot_names(w, options.at(w, one, "content"), depth + 1)


def _as_mapping(w: PieceWriter, source: Value, partials: Dict, given: Value) -> Value:
    """The given value as a dict for the template's one unfilled slot, if it has one and it is no dict."""
    m = w.m

    def wrapped(value: Value) -> Value:
        is_list = isinstance(value, Unknown) and (value.shape.cause or value.shape.form is Form.LIST)
        if isinstance(value, Dict) or (isinstance(value, Unknown) and not is_list) or value is MISSING:
            return value
        names = set(_slot_names(w, source)).difference(m.entries(partials).known)
        return m.new_table(dict.fromkeys(names, value), w.site) if len(names) == 1 else value

    return m.each(given, wrapped)


def _unplaced(how: Filling) -> dict[str, Value]:
    """The values for which the text that is seen has no slot."""
    seen = set(_slot_names(how.w, how.whole or MISSING))
    return {name: value for name, value in how.w.m.named_entries(how.context).items() if name not in seen}


def _with_constants(how: Filling, draft: Draft) -> Iterator[Edit]:
    m = how.w.m
    for found in re.finditer(STAND_IN, draft.text):
        part = unwrapped(m, Concat(draft.between(*found.span())))
        if isinstance(part, Unknown) and part.name in how.constants:
            yield *found.span(), (Const(how.constants[part.name], part.site),)


def _file(m: Machine, row: Template, site: Site, name: Value) -> Value:
    path = paths.as_path(m, name, site)
    if path is None:
        return Unknown("a template that is not seen", site, "setting")
    # A file that another file names is looked for from there.
    spelt = (pattern.replace("{}", path.path) for pattern in row.file_names)
    places = [FilePath(one, getattr(name, "site", site), path.anchored) for one in spelt]
    return paths.read(m, next((one for one in places if paths.find(m, one)), places[0]), site)
