"""Renders templates on abstract values, by running the code that `prefixlint.templates` lowers them to."""

from __future__ import annotations

import itertools
import posixpath
import re
import sys
from collections.abc import Callable, Iterator
from functools import partial

from msgspec import Struct, field
from msgspec.structs import replace

from prefixlint.catalog.layouts import Dialect
from prefixlint.interpreter import (
    calls,
    dicts,
    expressions,
    limits,
    merging,
    objects,
    sequences,
    statements,
    text,
)
from prefixlint.interpreter.frame import Frame
from prefixlint.interpreter.machine import Machine
from prefixlint.interpreter.values import (
    EMPTY,
    MISSING,
    NONE,
    Arguments,
    Concat,
    Const,
    Dict,
    Entries,
    FilePath,
    Instance,
    Native,
    Placed,
    RoleSwitch,
    Unknown,
    Value,
    computed,
    library,
)
from prefixlint.model.site import Site
from prefixlint.semantics import formatting, paths, template_search
from prefixlint.semantics.draft import STAND_IN, Draft, Edit, rewrite
from prefixlint.source import ir
from prefixlint.source.ir import Body
from prefixlint.source.syntax import last_name
from prefixlint.templates.dialects import guess_dialect, lower_template
from prefixlint.templates.source import TemplateError

DELIMITERS = ("{{", "}}", "{%", "%}", "{#", "#}")

_NUMBERED = re.compile(f"[{chr(ord(STAND_IN) + 1)}-{chr(ord(STAND_IN) + limits.PARTS + 1)}]")
"""Stand-ins that say which part they stand for, since a template may drop or repeat any of them."""

_STEPS_PER_INCLUDE = 40
"""Finding and starting a template takes about as long as this many expressions."""

_BUILTINS = frozenset({"range", "dict", "len", "list"})
_DUMPS = frozenset({"asdict", "vars", "model_dump", "dict", "_asdict"})


_SLOTS = {
    "f-string": template_search.BRACES,
    "braces": template_search.BRACES,
    "dollar": template_search.DOLLAR,
}

FILLS: dict[str, Dialect] = {
    **dict.fromkeys(("format", "format_map"), "f-string"),
    **dict.fromkeys(("render", "render_async", "compile"), "jinja"),
    **dict.fromkeys(("substitute", "safe_substitute"), "dollar"),
}
"""The methods that fill templates, with the dialect that each usually reads."""


class Syntax(Struct, frozen=True):
    dialect: Dialect = "jinja"
    trim_blocks: bool = False
    lstrip_blocks: bool = False
    keep_trailing_newline: bool = False
    delimiters: tuple[str, ...] = DELIMITERS


class Rendering(Struct, eq=False):
    """One call that renders a template, with those that it includes."""

    context: Dict
    syntax: Syntax = Syntax()
    folders: tuple[FilePath, ...] = ()
    filters: Dict | None = None
    sources: tuple[Callable[[Value], Value], ...] = ()
    """Loaders that read no folder. Each gives the text for a name, or MISSING."""
    is_partial: bool = False
    """The context may hold more than is seen."""
    open_files: tuple[str, ...] = ()
    overrides: dict[str, list[Value]] = field(default_factory=dict)
    inherited: tuple[Value, ...] = ()
    """What `super()` calls in the block that is running."""

    def unfilled(self, name: str, site: Site) -> Value:
        return formatting.unfilled(name, site)

    def given(self, m: Machine, name: str) -> Value:
        return m.entries(self.context).known.get(name, MISSING)

    def lookup(self, m: Machine, frame: Frame, name: str, site: Site) -> Value:
        entries = m.entries(self.context)
        value = entries.known.get(name, MISSING)

        def absent() -> Value:
            if name in _BUILTINS:
                return library(f"builtins.{name}", site)
            is_open = self.is_partial or entries.bases or entries.pairs
            return formatting.unfilled(name, site) if is_open else Const("", site)

        return merging.or_else(m, value, absent)


def context_of(m: Machine, arguments: Arguments, *defaults: Value) -> Dict:
    """The variables of a `render(...)` call: the `defaults`, overridden by its arguments."""
    context = m.new_dict(Entries(), arguments.site)
    for values in defaults:
        dicts.update(m, context, values, arguments.frame)
    given = tuple(_by_field(m, one, arguments) for one in arguments.positional[:1])
    rest = tuple(_by_field(m, one, arguments) for one in arguments.rest)
    dicts.method(m, context, "update", replace(arguments, positional=given, rest=rest))
    return context


def _by_field(m: Machine, mapping: Value, arguments: Arguments) -> Value:
    """For `asdict(x)` and the like, where `x` has unknown arguments, a dict of its fields. Else `mapping`."""
    call = getattr(mapping, "expr", None)
    if not isinstance(call, ir.Call) or last_name(call.function) not in _DUMPS:
        return mapping
    holder = call.arguments[0] if call.arguments else getattr(call.function, "value", call.function)
    instance = next(m.options(expressions.delay(m, replace(arguments.frame, criterion=None), holder)), None)
    if not isinstance(instance, Instance) or instance.arguments is not None:
        return mapping
    read = partial(objects.attribute, m, instance, site=arguments.site, frame=arguments.frame)
    fields = instance.cls.field_order
    return m.new_dict(Entries({name: m.later(partial(read, name)) for name in fields}), arguments.site)


def render(m: Machine, template: Value, rendering: Rendering, arguments: Arguments) -> Value:
    template = formatting.with_one_unseen(m, template)
    return m.each(template, lambda one: _render(m, one, rendering, arguments, arguments.frame, None))


def _render(
    m: Machine,
    template: Value,
    rendering: Rendering,
    arguments: Arguments,
    caller: Frame,
    parent: Frame | None,
) -> Value:
    if not text.is_text(template):
        return _unseen(m, template, rendering, arguments)
    syntax = rendering.syntax
    in_a_branch = replace(rendering, syntax=replace(syntax, keep_trailing_newline=True))
    draft = Draft(m, template, lambda inner: _render(m, inner, in_a_branch, arguments, caller, parent))
    body = _lowered(m, draft, syntax)
    if body is None:
        return formatting.unknown_slots(m, template)
    output = run(m, body, rendering, caller, parent)[0]
    spliced = [draft.between(found.start(), found.end()) for found in re.finditer(STAND_IN, draft.text)]
    if not spliced:
        return output

    def put_back(result: Draft) -> Iterator[Edit]:
        for found in _NUMBERED.finditer(result.text):
            if (number := ord(found[0]) - ord(STAND_IN) - 1) < len(spliced):
                yield *found.span(), spliced[number]

    return rewrite(m, output, put_back)


def _unseen(m: Machine, template: Value, rendering: Rendering, arguments: Arguments) -> Value:
    """Render the project templates that an unknown one may be. Values with no slot there stay as inputs."""
    syntax, entries = rendering.syntax, m.entries(rendering.context)
    slots = _SLOTS.get(syntax.dialect) or template_search.opening_with(syntax.delimiters[0])
    is_open = bool(rendering.is_partial or entries.bases or entries.pairs)
    found = template_search.search(m, template, m.named_entries(rendering.context), slots, is_open=is_open)
    rest = formatting.unseen(m, template, arguments, found.names)
    if not found.texts:
        return rest

    def fill_one(one: Value) -> Value:
        if syntax.dialect == "f-string":
            return formatting.braces(m, one, arguments, rendering.context)
        return render(m, one, rendering, arguments)

    result = template_search.filled(m, found, fill_one, arguments)
    if found.is_certain or found.names.issuperset(formatting.spelt_out(m, arguments)):
        return result
    return template_search.any_of(m, [result, rest], arguments.site)


def fill(m: Machine, template: Value, method: str, arguments: Arguments) -> Value:
    """The result of calling a method in `FILLS` on a template whose class is not known."""
    tables = [one for one in arguments.positional[:1] if isinstance(m.force(one), Dict | Instance)]
    context = context_of(m, replace(arguments, positional=()), *tables)
    guessed = guess_dialect("", Draft(m, template).text) if text.is_text(template) else None
    return render(m, template, Rendering(context, Syntax(guessed or FILLS[method])), arguments)


def _in_usual_delimiters(delimiters: tuple[str, ...], draft: Draft) -> Iterator[Edit]:
    """Edits that turn custom Jinja delimiters into the default ones, and escape literal default ones."""
    usual = {delimiters[at]: (delimiters[at + 1], *DELIMITERS[at : at + 2]) for at in (0, 2, 4)}
    longest_first = sorted({*usual, *DELIMITERS[::2]}, key=lambda one: (-len(one), one))
    openings = re.compile("|".join(map(re.escape, longest_first)))
    done = 0
    while found := openings.search(draft.text, done):
        site, done = draft.locate(*found.span()), found.end()
        if found[0] not in usual:
            yield *found.span(), (Const(f"{{{{ '{found[0]}' }}}}", site),)
            continue
        closing, new_opening, new_closing = usual[found[0]]
        if (end := draft.text.find(closing, done)) < 0:
            return
        done = end + len(closing)
        yield *found.span(), (Const(new_opening, site),)
        yield end, done, (Const(new_closing, draft.locate(end, done)),)


def _lowered(m: Machine, draft: Draft, syntax: Syntax) -> Body | None:
    """The lowered template, or None if its syntax is wrong."""
    m.refuse_probe()
    m.steps += min(draft.text.count("\n"), limits.STEPS_PER_CALLER // 8)
    if syntax.delimiters != DELIMITERS:
        draft = Draft(m, draft.edited(_in_usual_delimiters(syntax.delimiters, draft)))
    key = (draft.text, draft.locate(0, len(draft.text)), syntax)
    if key not in m.world.templates:
        numbers = itertools.count(ord(STAND_IN) + 1)
        try:
            m.world.templates[key] = lower_template(
                re.sub(STAND_IN, lambda _: chr(min(next(numbers), sys.maxunicode)), draft.text),
                syntax.dialect,
                draft.locate,
                trim_blocks=syntax.trim_blocks,
                lstrip_blocks=syntax.lstrip_blocks,
                keep_trailing_newline=syntax.keep_trailing_newline,
            )
        except TemplateError:
            m.world.templates[key] = None
    return m.world.templates[key]


def run(
    m: Machine, body: Body, rendering: Rendering, caller: Frame, parent: Frame | None
) -> tuple[Value, Frame]:
    """The output of a template, and the variables that it leaves."""
    output = m.new_list((), m.site)
    frame = Frame(
        None, parent=parent, kept=caller.kept, chain=caller.chain, yielded=output, rendering=rendering
    )
    statements.run_block(m, frame, body)
    return Concat(sequences.contents(m, output, frame)), frame


def intrinsic(m: Machine, name: str, arguments: Arguments) -> Value | None:
    """Run a `template.*` call, to which an include, import, block, role or custom filter is lowered."""
    frame, site = arguments.frame, arguments.site
    rendering, given = frame.rendering, arguments.positional
    if not isinstance(rendering, Rendering):
        return None
    match name.split(".")[1:]:
        case ["include"]:
            return m.each(given[0], lambda one: _include(m, one, rendering, arguments))
        case ["import"]:
            return _import(m, given[0], rendering, arguments)
        case ["role"]:
            return RoleSwitch(text.literal(m, given[0]) or "user", site)
        case ["override"]:
            rendering.overrides.setdefault(text.literal(m, given[0]) or "", []).append(given[1])
            return NONE
        case ["block"]:
            return _block(
                m, (*rendering.overrides.get(text.literal(m, given[0]) or "", ()), given[1]), arguments
            )
        case ["super"]:
            return _block(m, rendering.inherited, arguments) if rendering.inherited else EMPTY
        case ["filter", filter_name] if rendering.filters is not None:
            custom = m.entries(rendering.filters).known.get(filter_name)
            return custom and calls.call(m, custom, arguments)
    return None


def _block(m: Machine, chain: tuple[Value, ...], arguments: Arguments) -> Value:
    frame = arguments.frame
    assert isinstance(frame.rendering, Rendering)
    inner = replace(frame, rendering=replace(frame.rendering, inherited=chain[1:]))
    output = calls.call(m, chain[0], Arguments(arguments.site, inner))
    return Concat(sequences.members(m, output, frame, arguments.site))


def _include(m: Machine, name: Value, rendering: Rendering, arguments: Arguments) -> Value:
    template = m.force(load(m, name, rendering, arguments.site))
    if not isinstance(template, Const):
        return template
    path = _identity(template)
    m.steps += _STEPS_PER_INCLUDE
    is_too_deep = len(rendering.open_files) >= limits.CALL_DEPTH or m.steps > 2 * limits.STEPS_PER_ROOT
    if is_too_deep or path in rendering.open_files:
        return Unknown("a template that includes itself, or is nested too deeply", arguments.site)
    inner = replace(rendering, open_files=(*rendering.open_files, path))
    output = _render(m, template, inner, arguments, arguments.frame, arguments.frame)
    return Concat((Placed(output, arguments.site),))


def _import(m: Machine, name: Value, rendering: Rendering, arguments: Arguments) -> Value:
    template = m.force(load(m, name, rendering, arguments.site))
    if not isinstance(template, Const) or _identity(template) in rendering.open_files:
        return Unknown("a template that is not in the project", arguments.site, "setting")
    inner = replace(rendering, open_files=(*rendering.open_files, _identity(template)))
    _, frame = run(m, _lowered(m, Draft(m, template), rendering.syntax) or (), inner, arguments.frame, None)
    return Native(attribute=lambda name, site: frame.variables.get(name) or formatting.unfilled(name, site))


def _identity(template: Const) -> str:
    """A key for detecting recursive includes: the path, with the position if it is a Python file."""
    site = template.site
    return f"{site.path}:{site.line}:{site.column}" if site.path.endswith(".py") else site.path


def load(m: Machine, name: Value, rendering: Rendering, site: Site) -> Value:
    """The text of a template, from a loader or else by its name in the project."""
    for source in rendering.sources:
        if (given := m.force(source(name))) is not MISSING:
            return given
    spelt, folders = text.literal(m, name), rendering.folders
    if spelt is None:
        return computed(site, name)
    beside = FilePath(posixpath.join(posixpath.dirname(site.path), spelt), site, True)
    places = [*(FilePath(posixpath.join(one.path, spelt), site, one.anchored) for one in folders), beside]
    path = next((path for path in places if paths.find(m, path)), FilePath(spelt, site, False))
    return paths.read(m, path, site)
