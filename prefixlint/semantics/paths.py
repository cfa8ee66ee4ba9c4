"""Paths, and prompt text that is read from the project's own files."""

from __future__ import annotations

import posixpath
import re
from functools import partial

from prefixlint.interpreter import limits, opaque, text
from prefixlint.interpreter.machine import Machine
from prefixlint.interpreter.values import (
    Arguments,
    Const,
    FilePath,
    Items,
    ModuleValue,
    Native,
    Repeat,
    Unknown,
    Value,
    computed,
    derived,
)
from prefixlint.model.site import Site
from prefixlint.semantics import strings
from prefixlint.semantics.draft import STAND_IN, Draft
from prefixlint.templates import could_be_prompt_file

_UNCHANGED = frozenset({"resolve", "absolute", "expanduser", "as_posix", "__fspath__", "open", "__enter__"})
_READS = frozenset({"read_text", "read_bytes", "read"})


def as_path(m: Machine, value: Value, site: Site) -> FilePath | None:
    value = m.force(value)
    if isinstance(value, FilePath):
        return value
    if not text.is_text(value):
        return None
    draft = Draft(m, value)
    head, _, tail = draft.text.rpartition(STAND_IN)
    if STAND_IN not in draft.text:
        return FilePath(tail, site, False)
    first = draft.between(0, 1)[0]
    start = strings.unwrapped(m, first) if isinstance(first, Value) and not head else None
    if isinstance(start, FilePath):
        return FilePath(start.path + tail, site, start.anchored)
    return FilePath(tail.partition("/")[2], site, False) if "/" in tail else None


def joined(m: Machine, parts: tuple[Value, ...], site: Site) -> Value:
    """Where the start is not known, the known end may still name one file of the project."""

    def extend(start: Value, rest: tuple[Value, ...]) -> Value:
        return m.each(rest[0], lambda part: extend(_step(m, start, part, site), rest[1:])) if rest else start

    return m.each(parts[0], lambda first: extend(as_path(m, first, site) or first, parts[1:]))


def _step(m: Machine, start: Value, part: Value, site: Site) -> Value:
    name = part.path if isinstance(part, FilePath) else text.literal(m, part)
    if name is None:
        return computed(site, start, part)
    if isinstance(part, FilePath) and part.anchored:
        return part
    if isinstance(start, FilePath):
        return FilePath(posixpath.join(start.path, name), site, start.anchored)
    return FilePath(name, site, False)


def divide(m: Machine, left: Value, right: Value, site: Site) -> Value | None:
    is_path = isinstance(left, FilePath) or any(text.is_text(option) for option in m.options(right))
    return joined(m, (left, right), site) if is_path else None


def parent(path: FilePath, site: Site) -> FilePath:
    normal = posixpath.normpath(path.path)
    is_top = normal == "." or normal.endswith("..")
    return FilePath(
        posixpath.join(normal, "..") if is_top else posixpath.dirname(normal), site, path.anchored
    )


def attribute(m: Machine, path: FilePath, name: str, site: Site) -> Value:
    base = posixpath.basename(path.path)
    match name:
        case "parent":
            return parent(path, site)
        case "parents":
            return Native(attribute=lambda *_: Native(partial(_ancestor, m, path)))
        case "name" | "stem" | "suffix":
            stem, suffix = posixpath.splitext(base)
            return Const({"name": base, "stem": stem, "suffix": suffix}[name], site)
        case "joinpath":
            return Native(lambda arguments: joined(m, (path, *arguments.positional), site))
        case "with_name":
            return Native(lambda arguments: joined(m, (parent(path, site), *arguments.positional), site))
        case "with_suffix":
            return Native(partial(_with_suffix, m, path))
        case "exists" | "is_file":
            return Native(
                lambda _: Const(True) if find(m, path) else Unknown("whether a file exists", site, "setting")
            )
        case "readlines":
            return Native(lambda arguments: m.new_list(lines(m, path, arguments.site), arguments.site))
        case _ if name in _UNCHANGED:
            return Native(lambda _: path)
        case _ if name in _READS:
            return Native(lambda arguments: read(m, path, arguments.site))
    return opaque.attribute(m, Unknown("a path", site, "setting"), name, site)


def _ancestor(m: Machine, path: FilePath, arguments: Arguments) -> Value:
    index = text.constant(m, arguments.positional[0])
    if index is None or not isinstance(index.value, int):
        return Unknown("a path", arguments.site, "setting")
    for _ in range(min(index.value, len(path.path)) + 1):
        path = parent(path, arguments.site)
    return path


def _with_suffix(m: Machine, path: FilePath, arguments: Arguments) -> Value:
    suffix = text.literal(m, arguments.positional[0]) if arguments.positional else None
    return FilePath(posixpath.splitext(path.path)[0] + (suffix or ""), arguments.site, path.anchored)


def find(m: Machine, path: FilePath) -> str | None:
    """The file of the project that a path means."""
    normal = posixpath.normpath(path.path)
    if path.anchored:
        return normal if m.project.read_text(normal) is not None else None
    if normal.startswith(("/", "~")):
        return None
    # The working directory is not known, so the path is matched by its end.
    found = m.project.files_ending(normal.removeprefix("../").removeprefix("../"))
    found = [one for one in found if "/" in normal or could_be_prompt_file(one) or _is_spelt_whole(one, path)]
    shared = [len(posixpath.commonprefix([one, path.site.path])) for one in found]
    nearest = [one for one, length in zip(found, shared, strict=True) if length == max(shared)]
    return nearest[0] if len(nearest) == 1 else None


def _is_spelt_whole(found: str, path: FilePath) -> bool:
    is_beside = posixpath.dirname(found) in ("", posixpath.dirname(path.site.path))
    return is_beside and not posixpath.basename(found).upper().startswith(("README", "AGENTS", "CLAUDE"))


def read(m: Machine, path: FilePath, site: Site) -> Value:
    found = find(m, path)
    content = m.project.read_text(found) if found else None
    if found is None or content is None:
        return Unknown("a file that is not in the project", site, "setting", posixpath.basename(path.path))
    return Const(content, whole_file(found, content))


def lines(m: Machine, path: FilePath, site: Site) -> Items:
    """What iterating over an open file gives. A long one stands as one run."""
    content = read(m, path, site)
    if not isinstance(content, Const) or str(content.value).count("\n") >= limits.UNROLLED_ITEMS:
        return (Repeat((content,)),)
    draft = Draft(m, content)
    return tuple(part for line in re.finditer(r".*\n|.+", draft.text) for part in draft.between(*line.span()))


def whole_file(path: str, content: str) -> Site:
    return Site(path, 1, 1, content.count("\n") + 1, len(content) - content.rfind("\n"))


def opened(m: Machine, value: Value, site: Site) -> Value:
    """An open file is held as its path."""

    def open_one(one: Value) -> Value:
        return as_path(m, one, site) or (
            derived(one, "", site) if isinstance(one, Unknown) else computed(site, one)
        )

    return m.each(value, open_one)


def package_folder(m: Machine, package: Value, arguments: Arguments) -> Value:
    """The folder that `importlib.resources` reads from."""
    package, importer = m.force(package), arguments.frame.module
    name = text.literal(m, package)
    module = package.module if isinstance(package, ModuleValue) else None
    if isinstance(package, Unknown) and package.name == "__name__":
        module = importer
    elif name and importer:
        module = m.project.find_module(name, importer)
    if module is not None and module.path.endswith(".py"):
        return FilePath(posixpath.dirname(module.path), arguments.site, True)
    return FilePath(name.replace(".", "/") if name else "", arguments.site, False)
