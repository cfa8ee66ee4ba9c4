"""Finding the project's templates by their slots or by their names, for code that picks one at run time.

    Prompt("It is {time}. ...", name="planner")      # found by the slot `time`, or by the key `planner`
    registry.get("planner").format(time=now())

A template is a prompt file, a string in a data file, or a plain string in Python.
"""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache

from msgspec import Struct

from prefixlint.source import ir
from prefixlint.source.module import Definition
from prefixlint.source.project import Project
from prefixlint.source.syntax import children, constant_text, last_name
from prefixlint.templates.data import DATA_SUFFIXES, parse_data
from prefixlint.templates.document import fields, items
from prefixlint.templates.prompt_names import could_be_prompt_file
from prefixlint.templates.source import TemplateError, whole_file

SHORTEST_TEMPLATE = 100
"""Characters. A shorter string with slots is more often a label, a URL or a line of a log."""

_LONGEST_FILE = 500_000
"""Characters. A longer file is a data set."""

_MASKED_STRING = re.compile(r"""(?P<prefix>\b[a-zA-Z]{1,2})?(?P<string>"\$*')""")
_OPENINGS = ("{", "{ ", "{- ", "$", "%", "<<", "<< ", "[[", "[[ ", "%= ", "@", "__")
_OPENS_A_BODY = re.compile(r":\s*\n\s*\Z")

_may_hold_a_prompt = lru_cache(maxsize=100_000)(could_be_prompt_file)


class Template(Struct, frozen=True):
    text: str
    node: ir.Expr
    """The literal that gives the text."""
    keys: tuple[str, ...]
    """What it is filed under, in lower case and the outermost first: folders, file, keys or variable."""
    definition: Definition | None = None
    """For a string in Python, the code that holds it."""


def with_slots(project: Project, names: Iterable[str]) -> list[Template]:
    """The templates in which one of the names stands right behind a delimiter."""
    patterns = {name: _as_a_slot(name) for name in names if name.isidentifier()}
    definitions = {
        definition: None
        for name, pattern in patterns.items()
        for definition in project.definitions_matching(name, pattern)
        if _has_plain_string(definition, pattern)
    }
    found = [template for definition in definitions for template in _in_code(definition)]
    for path in prompt_files(project):
        content = project.text_or_reason(path)[0] or ""
        if any(pattern.search(content) for pattern in patterns.values()):
            found += _in_file(path, content)
    return [one for one in found if any(pattern.search(one.text) for pattern in patterns.values())]


def filed_under(project: Project, key: str) -> list[Template]:
    """The files that `key` names, or else the strings that Python registers beside it."""
    ending = tuple(key.lower().split("/"))
    paths = [
        path
        for path in prompt_files(project)
        if not path.endswith(DATA_SUFFIXES)
        and ending in (_keys_of(path)[-len(ending) :], tuple(path.lower().split("/"))[-len(ending) :])
    ]
    if paths or not key.isidentifier():
        return [one for path in paths for one in _in_file(path, project.read_text(path) or "")]
    # The key follows the text, or the text follows the key.
    beside = re.compile(rf"""{key}(?<=["']{key})["'](?:\s*[:,\]]\s*=?\s*(?:\w+=)?\(?\s*r?["']|,?\s*\))""")
    definitions = (one for one in project.definitions_matching(key, beside) if _has_plain_string(one, None))
    return [one for definition in definitions for one in _in_code(definition) if key.lower() in one.keys]


def prompt_files(project: Project) -> list[str]:
    return [path for path in project.data_files if _may_hold_a_prompt(path)]


def is_filled_in_sight(project: Project, template: Template) -> bool:
    """Whether a template is a variable on which some code calls `format`, so no search is needed."""
    if template.definition is None or not template.keys:
        return False
    name = next(iter(re.findall(rf"(?i)\b{re.escape(template.keys[-1])}\b", template.definition.text)), "")
    if not name.isidentifier():
        return False
    use = re.compile(rf"{name}\.format(?:_map)?\(")
    if template.definition.kind == "function":
        return use.search(template.definition.text) is not None
    return bool(project.sources_matching(name, use))


def _as_a_slot(name: str) -> re.Pattern[str]:
    # Fixed text first makes the search quick.
    openings = [*_OPENINGS, *(("[", "<", "_") if name.isupper() else ())]
    behind = "|".join(f"(?<={re.escape(opening)}{name})" for opening in openings)
    return re.compile(rf"{name}(?:{behind})(?![A-Za-z0-9])")


@cache
def _has_plain_string(definition: Definition, pattern: re.Pattern[str] | None) -> bool:
    """Whether code has a long string, and no f-string, that matches. It spares parsing the rest."""
    if definition.kind == "class":
        return False
    source, length, end, is_found = definition.text, 0, 0, False
    for token in _MASKED_STRING.finditer(definition.mask):
        if "f" in (token["prefix"] or "").lower():
            continue
        if not end and definition.kind == "function" and _OPENS_A_BODY.search(source, 0, token.start()):
            end = token.end()  # The docstring.
            continue
        if source[end : token.start()].strip():
            length, is_found = 0, False
        start, end = token.span("string")
        length += end - start
        is_found |= pattern is None or pattern.search(source, start, end) is not None
        if is_found and length >= SHORTEST_TEMPLATE:
            return True
    return False


def _in_code(definition: Definition) -> Iterator[Template]:
    pending: list[tuple[ir.Node, tuple[str, ...]]] = [(node, ()) for node in reversed(definition.code())]
    while pending:
        node, keys = pending.pop()
        if isinstance(node, ir.Constant | ir.Text):
            parts = [constant_text(part) for part in (node.parts if isinstance(node, ir.Text) else (node,))]
            text = "" if None in parts else "".join(filter(None, parts))
            if len(text) >= SHORTEST_TEMPLATE:
                yield Template(text, node, tuple(key.lower() for key in keys if key), definition)
        else:
            pending += reversed(list(_named_children(node, keys)))


def _named_children(node: ir.Node, keys: tuple[str, ...]) -> Iterator[tuple[ir.Node, tuple[str, ...]]]:
    match node:
        case ir.Assign(targets=(target, *_), value=value) if value is not None:
            key = constant_text(target.index) if isinstance(target, ir.Subscript) else None
            yield value, (key or last_name(target),)
        case ir.DictDisplay():
            yield from ((value, (*keys, constant_text(key) or "")) for key, value in node.entries)
        case ir.Attribute(name="format") | ir.Evaluate(value=ir.Constant()):
            pass  # It is filled where it is written, or it is a comment.
        case ir.Call():
            given = (*node.arguments, *(value for _, value in node.keywords))
            names = [name for one in given if (name := constant_text(one)) and name.isidentifier()]
            yield from ((one, (*keys, *names)) for one in (node.function, *given))
        case ir.Function():
            yield from ((statement, ()) for statement in node.body)
        case _:
            yield from ((child, keys) for child in children(node))


def _keys_of(path: str) -> tuple[str, ...]:
    folder, name = posixpath.split(path.lower())
    return (*filter(None, folder.split("/")), name.partition(".")[0])


@lru_cache(maxsize=256)
def _in_file(path: str, content: str) -> tuple[Template, ...]:
    if not content or len(content) > _LONGEST_FILE:
        return ()
    if not path.endswith(DATA_SUFFIXES):
        return (Template(content, ir.Constant(whole_file(path, content), content), _keys_of(path)),)
    try:
        return tuple(_in_data(parse_data(path, content), _keys_of(path)))
    except TemplateError:
        return ()


def _in_data(node: ir.Expr, keys: tuple[str, ...]) -> Iterator[Template]:
    if len(text := constant_text(node) or "") >= SHORTEST_TEMPLATE:
        yield Template(text, node, keys)
    for key, value in fields(node).items():
        yield from _in_data(value, (*keys, key.lower()))
    for item in items(node):
        yield from _in_data(item, keys)
