"""Following a name through imports and re-exports, without evaluating anything."""

from __future__ import annotations

import re

from prefixlint.source import ir
from prefixlint.source.module import Definition, Module
from prefixlint.source.project import Project
from prefixlint.source.syntax import statements

Referent = Module | tuple[Module, str] | str
"""A module of the project, a global of one, or a dotted name from outside."""

_WRITTEN_LIST = re.compile(r"""__all__[^=\n]*= *[\[(]((?:[\s,]|"\w+"|'\w+'|#.*+)*+)[\])]""")


def imported(project: Project, node: ir.Import, importer: Module) -> Referent:
    module = project.find_module(node.module, importer, node.level)
    if module is None:
        return ".".join(filter(None, (node.module, node.member)))
    if node.member is None:
        return module
    # In a package's own `__init__`, `from . import x` is the binding of `x`, and means the submodule.
    return (module is importer and submodule(project, module, node.member)) or (module, node.member)


def submodule(project: Project, package: Module, name: str) -> Module | None:
    return project.find_module(name, package, 1) if package.is_package else None


def star_source(
    project: Project, module: Module, name: str, seen: frozenset[Module] = frozenset()
) -> Referent | None:
    """Where a name that the module does not bind itself comes from."""
    for node in reversed(module.star_imports):
        source = project.find_module(node.module, module, node.level)
        if source is not None and source not in seen and _exports(source, name):
            if source.binding(name):
                return source, name
            if found := star_source(project, source, name, seen | {module}):
                return found
    return None


def _exports(module: Module, name: str) -> bool:
    """Only an `__all__` that is written out in one piece is believed."""
    listing = module.binding("__all__")
    written = _WRITTEN_LIST.fullmatch(listing[0].text.strip()) if len(listing) == 1 else None
    if written:
        return name in re.findall(r"\w+", written[1])
    return bool(listing) or not name.startswith("_")


def resolve(project: Project, module: Module, name: str) -> Definition | Module | str | None:
    """What a dotted name means in a module, if that is a definition, a module or something from outside."""
    return project.shared(_resolve, module, name)


def _resolve(project: Project, module: Module, name: str) -> Definition | Module | str | None:
    first, *rest = name.split(".")
    target: Referent | None = (module, first)
    seen: set[Referent] = set()
    while target is not None and target not in seen:
        seen.add(target)
        if isinstance(target, str):
            return ".".join((target, *rest))
        if isinstance(target, Module):
            if not rest:
                return target
            target = (target, rest.pop(0))
            continue
        module, first = target
        bindings = module.binding(first)
        definition = next((found for found in reversed(bindings) if found.name == first), None)
        if definition is not None:
            for part in rest:
                definition = next(
                    (inner for inner in definition.binding(part) if inner.name == part), definition
                )
            return definition
        nodes = (node for found in bindings for node in statements(found.code()))
        node = next((node for node in nodes if isinstance(node, ir.Import) and node.binds == first), None)
        if node is not None:
            target = imported(project, node, module)
        else:
            target = submodule(project, module, first) or star_source(project, module, first)
    return None
