"""Paths, and prompt text that is read from the project's own files."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Callable
from functools import partial

from prefixlint.interpreter import limits, opaque, text
from prefixlint.interpreter.machine import Machine
from prefixlint.interpreter.sources import make_hole
from prefixlint.interpreter.values import (
    MISSING,
    Arguments,
    Choice,
    Concat,
    Const,
    FilePath,
    Items,
    ModuleValue,
    Native,
    Repeat,
    Unknown,
    Value,
    Volatile,
    as_index,
    computed,
    derived,
    leaves,
    reshaped,
)
from prefixlint.model.site import Site
from prefixlint.semantics import listings
from prefixlint.semantics.draft import STAND_IN, Draft, unwrapped
from prefixlint.templates.prompt_names import could_be_prompt_file, path_names_a_prompt
from prefixlint.templates.source import whole_file

_UNCHANGED = frozenset({"resolve", "absolute", "expanduser", "as_posix", "__fspath__", "open", "__enter__"})
_READS = frozenset({"read_text", "read_bytes", "read"})


def as_path(m: Machine, value: Value, site: Site) -> FilePath | None:
    """The path that a value spells. If it starts with unknown text, the known folders and name at its end."""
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
    start = unwrapped(m, first) if isinstance(first, Value) and not head else None
    if isinstance(start, FilePath):
        return FilePath(start.path + tail, site, start.anchored)
    return FilePath(tail.partition("/")[2], site, False) if "/" in tail else None


def joined(m: Machine, parts: tuple[Value, ...], site: Site) -> Value:
    """`os.path.join(*parts)`. An unknown start is dropped, since the rest may still identify one file."""

    def extend(start: Value, rest: tuple[Value, ...]) -> Value:
        if not rest:
            return start
        step = _each_spelling(m, rest[0], lambda part: _step(m, start, part, site))
        return m.each(step, lambda one: extend(one, rest[1:]))

    return m.each(_paths_for(m, parts[0], site, lambda other: other), lambda first: extend(first, parts[1:]))


def _each_spelling(m: Machine, value: Value, apply: Callable[[Value], Value]) -> Value:
    """Apply an operation to each text that a value can be: `f"{name}.md"` has one for each `name`."""

    def spelt(one: Value) -> Value:
        draft = Draft(m, one) if text.is_text(one) else None
        for part in draft.between(0, len(draft.text)) if draft else ():
            if isinstance(part, Value) and isinstance(slot := unwrapped(m, part), Choice):
                return m.each(slot, lambda _: spelt(one))
        return apply(one)

    return m.each(value, spelt)


def _paths_for(m: Machine, value: Value, site: Site, otherwise: Callable[[Value], Value]) -> Value:
    def path_for(one: Value) -> Value:
        return as_path(m, one, site) or _any_prompt_file(m, None, one, site) or otherwise(one)

    return _each_spelling(m, value, path_for)


def _any_prompt_file(m: Machine, folder: FilePath | None, name: Value, site: Site) -> Value | None:
    """A choice of the prompt files in a folder that match a partly unknown name. None if there are none."""
    draft = Draft(m, name)
    slots = [unwrapped(m, one) for one in leaves(draft.between(0, len(draft.text)))]
    if any(isinstance(slot, Volatile) for slot in slots):
        return None
    head, _, pattern = draft.text.rpartition("/")
    if folder is None or head:
        folder = as_path(
            m, Concat((*([folder, Const("/")] if folder else ()), *draft.between(0, len(head)))), site
        )
    found = listings.folder_of(m, folder) if folder else None
    paths = listings.matching(m, found, pattern.replace(STAND_IN, "*")) if found else []
    prompts = [path for path in paths if path_names_a_prompt(path) and not path.lower().endswith("readme.md")]
    if not 0 < len(prompts) <= limits.CHOICE_ARMS:
        return None
    return m.one_of([FilePath(path, site, True) for path in prompts], site, computed(site, name))


def _step(m: Machine, start: Value, part: Value, site: Site) -> Value:
    name = part.path if isinstance(part, FilePath) else text.literal(m, part)
    if name is None:
        found = _any_prompt_file(m, start, part, site) if isinstance(start, FilePath) else None
        return found or computed(site, start, part)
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
        case "exists" | "is_file" | "is_dir":
            return Native(lambda _: is_there(m, path, name, site))
        case "iterdir" | "glob" | "rglob" if listings.folder_of(m, path):
            return Native(partial(_listed, m, path, name))
        case "readlines":
            return Native(lambda arguments: m.new_list(lines(m, path, arguments.site), arguments.site))
        case _ if name in _UNCHANGED:
            return Native(lambda _: path)
        case _ if name in _READS:
            return Native(lambda arguments: read(m, path, arguments.site))
    return opaque.attribute(m, Unknown("a path", site, "setting"), name, site)


def is_there(m: Machine, path: FilePath, question: str, site: Site) -> Value:
    """The result of `exists`, `is_file` or `is_dir`. A missing path is unknown: a deployment may have it."""
    kind = "is_file" if find(m, path) else "is_dir" if listings.folder_of(m, path) else None
    return Const(question in ("exists", kind)) if kind else Unknown("whether a file exists", site, "setting")


def _listed(m: Machine, folder: FilePath, method: str, arguments: Arguments) -> Value:
    pattern = "*" if method == "iterdir" else text.literal(m, arguments.get(0, "pattern") or MISSING)
    return listing(m, folder, pattern and ("**/" if method == "rglob" else "") + pattern, arguments)


def listing(
    m: Machine,
    folder: FilePath | None,
    pattern: str | None,
    arguments: Arguments,
    *,
    gives_names: bool = False,
) -> Value:
    """The files that a glob pattern finds in a folder, with a hole for the order of the file system."""
    site = arguments.site
    hole = make_hole(m.world.sources.calls["os.listdir"], site, arguments.frame)
    found = listings.folder_of(m, folder) if folder else None
    paths = listings.matching(m, found, pattern) if found and pattern else []
    # A folder with one file is more often a place for a deployment's own files, kept by a README.
    if not (2 if pattern == "*" else 1) <= len(paths) <= limits.UNROLLED_ITEMS:
        return reshaped(computed(site, *arguments.positional[:1]), cause=hole)
    names = (
        Const(posixpath.basename(path), site) if gives_names else FilePath(path, site, True) for path in paths
    )
    return m.new_list((Repeat(tuple(names), hole),), site)


def _ancestor(m: Machine, path: FilePath, arguments: Arguments) -> Value:
    index = as_index(text.constant(m, arguments.positional[0]))
    if index is None:
        return Unknown("a path", arguments.site, "setting")
    for _ in range(min(index, len(path.path)) + 1):
        path = parent(path, arguments.site)
    return path


def _with_suffix(m: Machine, path: FilePath, arguments: Arguments) -> Value:
    suffix = text.literal(m, arguments.positional[0]) if arguments.positional else None
    return FilePath(posixpath.splitext(path.path)[0] + (suffix or ""), arguments.site, path.anchored)


def find(m: Machine, path: FilePath) -> str | None:
    """The project file that a path refers to. None if there is none, or several are equally near."""
    normal = posixpath.normpath(path.path)
    if path.anchored:
        return normal if m.project.read_text(normal) is not None else None
    if normal.startswith(("/", "~")):
        return None
    # The working directory is not known, so the path is matched by its end.
    found = m.project.files_ending(normal.removeprefix("../").removeprefix("../"))
    found = [one for one in found if "/" in normal or could_be_prompt_file(one) or _is_spelt_whole(one, path)]
    shared = [text.common_length([one, path.site.path]) for one in found]
    longest = max(shared, default=0)
    return found[shared.index(longest)] if shared.count(longest) == 1 else None


def _is_spelt_whole(found: str, path: FilePath) -> bool:
    """Whether a bare file name can mean this file: it is in the root or beside the code, and no README."""
    is_beside = posixpath.dirname(found) in ("", posixpath.dirname(path.site.path))
    return is_beside and not posixpath.basename(found).upper().startswith(("README", "AGENTS", "CLAUDE"))


def read(m: Machine, path: FilePath, site: Site) -> Value:
    found = find(m, path)
    content = m.project.read_text(found) if found else None
    if found is None or content is None:
        return Unknown("a file that is not in the project", site, "setting", posixpath.basename(path.path))
    return Const(content, whole_file(found, content))


def lines(m: Machine, path: FilePath, site: Site) -> Items:
    """The items from iterating over an open file. A long file gives one repeat of its whole text."""
    content = read(m, path, site)
    if not isinstance(content, Const) or str(content.value).count("\n") >= limits.UNROLLED_ITEMS:
        return (Repeat((content,)),)
    draft = Draft(m, content)
    return tuple(part for line in re.finditer(r".*\n|.+", draft.text) for part in draft.between(*line.span()))


def opened(m: Machine, value: Value, site: Site) -> Value:
    """The result of `open(value)`. An open file is represented by its path."""

    def unseen(one: Value) -> Value:
        if isinstance(one, Unknown):
            return derived(one, "", site)
        # The path is a key: it says whether the file is fixed, and is no part of its text.
        return Unknown("a file that is not seen", site, "derived", inputs=(one,))

    return _paths_for(m, value, site, unseen)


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
