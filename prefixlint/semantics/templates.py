"""Running templates that `program` has lowered, and reading data files."""

from __future__ import annotations

import itertools
import posixpath
import re
import sys
from collections.abc import Iterator
from functools import partial

from msgspec import Struct, field
from msgspec.structs import replace

from prefixlint import templates as formats
from prefixlint.interpreter import calls, dicts, expressions, limits, merging, sequences, statements, text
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
    Dumped,
    Entries,
    FilePath,
    Native,
    Placed,
    RoleSwitch,
    Unknown,
    Value,
    computed,
    library,
)
from prefixlint.model.site import Site
from prefixlint.semantics import formatting, paths
from prefixlint.semantics.draft import STAND_IN, Draft, Edit, rewrite
from prefixlint.source import ir
from prefixlint.source.syntax import last_name

Body = tuple[ir.Stmt, ...]

DELIMITERS = ("{{", "}}", "{%", "%}", "{#", "#}")

_NUMBERED = re.compile(f"[{chr(ord(STAND_IN) + 1)}-{chr(ord(STAND_IN) + limits.PARTS + 1)}]")
"""Stand-ins that say which part they stand for, since a template may drop or repeat any of them."""

_STEPS_PER_INCLUDE = 40
"""Finding and starting a template takes about as long as this many expressions."""

_BUILTINS = frozenset({"range", "dict", "len", "list"})
_LOADS = re.compile(r"prompt|template|render|load|read", re.IGNORECASE)
_FILE_NAME = re.compile(r"(?:\w+://)?([\w./-]{3,200})")


class Syntax(Struct, frozen=True):
    dialect: formats.Dialect = "jinja"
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
    is_partial: bool = False
    """The context may hold more than is seen."""
    open_files: tuple[str, ...] = ()
    overrides: dict[str, list[Value]] = field(default_factory=dict)
    inherited: tuple[Value, ...] = ()
    """What `super()` calls in the block that is running."""

    def unfilled(self, name: str, site: Site) -> Value:
        return formatting.unfilled(name, site)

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
    context = m.new_dict(Entries(), arguments.site)
    for values in defaults:
        dicts.update(m, context, values, arguments.frame)
    dicts.method(m, context, "update", arguments)
    return context


def render(m: Machine, template: Value, rendering: Rendering, arguments: Arguments) -> Value:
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
        return formatting.unseen(m, template, arguments.only(rendering.context))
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


def _in_usual_delimiters(delimiters: tuple[str, ...], draft: Draft) -> Iterator[Edit]:
    usual = dict(
        zip(
            delimiters[::2],
            zip(delimiters[1::2], DELIMITERS[::2], DELIMITERS[1::2], strict=True),
            strict=True,
        )
    )
    openings = re.compile(
        "|".join(map(re.escape, sorted({*usual, *DELIMITERS[::2]}, key=lambda one: (-len(one), one))))
    )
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
    m.refuse_probe()
    m.steps += min(draft.text.count("\n"), limits.STEPS_PER_CALLER // 8)
    if syntax.delimiters != DELIMITERS:
        draft = Draft(m, draft.edited(_in_usual_delimiters(syntax.delimiters, draft)))
    key = (draft.text, draft.locate(0, len(draft.text)), syntax)
    if key not in m.world.templates:
        numbers = itertools.count(ord(STAND_IN) + 1)
        try:
            m.world.templates[key] = formats.lower_template(
                re.sub(STAND_IN, lambda _: chr(min(next(numbers), sys.maxunicode)), draft.text),
                syntax.dialect,
                draft.locate,
                trim_blocks=syntax.trim_blocks,
                lstrip_blocks=syntax.lstrip_blocks,
                keep_trailing_newline=syntax.keep_trailing_newline,
            )
        except formats.TemplateError:
            m.world.templates[key] = None
    return m.world.templates[key]


def run(
    m: Machine, body: Body, rendering: Rendering, caller: Frame, parent: Frame | None
) -> tuple[Value, Frame]:
    """The output of a template, and the variables that it leaves."""
    output = m.new_list((), m.site)
    frame = Frame(
        None, parent=parent, kept=caller.kept, stack=caller.stack, yielded=output, rendering=rendering
    )
    frame.doubtful, frame.level = caller.doubtful, caller.level
    statements.run_block(m, frame, body)
    return Concat(sequences.contents(m, output, frame)), frame


def intrinsic(m: Machine, name: str, arguments: Arguments) -> Value | None:
    """The calls that stand for a template's own statements."""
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
    template = load(m, name, rendering.folders, arguments.site)
    if not isinstance(template, Const):
        return template
    path = template.site.path
    m.steps += _STEPS_PER_INCLUDE
    if (
        path in rendering.open_files
        or len(rendering.open_files) >= limits.CALL_DEPTH
        or m.steps > 2 * limits.STEPS_PER_ROOT
    ):
        return Unknown("a template that includes itself, or is nested too deeply", arguments.site)
    inner = replace(rendering, open_files=(*rendering.open_files, path))
    output = _render(m, template, inner, arguments, arguments.frame, arguments.frame)
    return Concat((Placed(output, arguments.site),))


def _import(m: Machine, name: Value, rendering: Rendering, arguments: Arguments) -> Value:
    template = load(m, name, rendering.folders, arguments.site)
    if not isinstance(template, Const) or template.site.path in rendering.open_files:
        return Unknown("a template that is not in the project", arguments.site, "setting")
    inner = replace(rendering, open_files=(*rendering.open_files, template.site.path))
    _, frame = run(m, _lowered(m, Draft(m, template), rendering.syntax) or (), inner, arguments.frame, None)
    return Native(attribute=lambda name, site: frame.variables.get(name) or formatting.unfilled(name, site))


def load(m: Machine, name: Value, folders: tuple[FilePath, ...], site: Site) -> Value:
    """The text of a template, from a loader's folders or else by its name in the project."""
    spelt = text.literal(m, name)
    if spelt is None:
        return computed(site, name)
    beside = FilePath(posixpath.join(posixpath.dirname(site.path), spelt), site, True)
    places = [*(FilePath(posixpath.join(one.path, spelt), site, one.anchored) for one in folders), beside]
    path = next((path for path in places if paths.find(m, path)), FilePath(spelt, site, False))
    return paths.read(m, path, site)


def named_by(m: Machine, arguments: Arguments, result: Value) -> Value | None:
    """For a loader whose result is not seen: the prompt file that one argument names, filled by the rest."""
    node = arguments.node
    if node is None or not isinstance(result, Unknown) or not _LOADS.search(last_name(node.function)):
        return None
    for value in arguments.values()[:3]:
        written = m.probe(partial(text.literal, m, value))
        spelt = _FILE_NAME.fullmatch(written or "")
        path = _prompt_file(m, spelt[1], arguments.site) if spelt else None
        if path is None:
            continue
        template = paths.read(m, path, arguments.site)
        others = [other for other in arguments.values() if other is not value]
        tables = [other for other in others if isinstance(m.force(other), Dict)]
        dialect = formats.guess_dialect(path.path, text.literal(m, template) or "")
        if not others or dialect is None:
            return template
        context = context_of(m, replace(arguments, positional=()), *tables)
        return render(m, template, Rendering(context, Syntax(dialect), is_partial=True), arguments)
    return None


def _prompt_file(m: Machine, name: str, site: Site) -> FilePath | None:
    for suffix in ("", ".md", ".txt", ".j2", ".jinja", ".jinja2", ".prompt"):
        found = paths.find(m, FilePath(name + suffix, site, False))
        if (
            found
            and formats.could_be_prompt_file(found)
            and not found.endswith((".json", ".yaml", ".yml", ".toml"))
        ):
            return FilePath(found, site, True)
    return None


def parsed_data(m: Machine, source: Value, arguments: Arguments) -> Value:
    """`json.load`, `yaml.safe_load` and the like."""
    site = arguments.site
    source = paths.read(m, source, site) if isinstance(source, FilePath) else source
    if isinstance(source, Concat) and source.parts and isinstance(source.parts[0], Dumped):
        return source.parts[0].source
    if not isinstance(source, Const) or not source.site.path.endswith(
        (".json", ".jsonc", ".yaml", ".yml", ".toml")
    ):
        return Unknown(
            "parsed from text that is not seen", site, "derived", getattr(source, "name", ""), base=source
        )
    m.refuse_probe()
    path, content = source.site.path, str(source.value)
    if len(content) > limits.DATA_FILE_LENGTH:
        return Unknown("a large data file", site, "setting")
    if path not in m.world.templates:
        try:
            m.world.templates[path] = (ir.Return(source.site, formats.parse_data(path, content)),)
        except formats.TemplateError:
            m.world.templates[path] = None
    body = m.world.templates[path]
    if body is None or not isinstance(body[0], ir.Return) or body[0].value is None:
        return Unknown("a data file that cannot be parsed", site, "setting")
    return expressions.evaluate(m, Frame(arguments.frame.module), body[0].value)
