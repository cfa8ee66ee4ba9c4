"""The objects through which Python code renders Jinja and Mustache templates."""

from __future__ import annotations

import posixpath
from functools import partial
from typing import TYPE_CHECKING

from msgspec.structs import replace

from prefixlint.interpreter import conditions, sequences, text
from prefixlint.interpreter.machine import Machine
from prefixlint.interpreter.values import (
    NONE,
    Arguments,
    Const,
    Dict,
    Entries,
    FilePath,
    List,
    Native,
    Tuple,
    Unknown,
    Value,
    leaves,
)
from prefixlint.model.site import Site
from prefixlint.semantics import paths, templates

if TYPE_CHECKING:
    from prefixlint.semantics.stdlib.registry import Model


class Environment:
    def __init__(self, m: Machine, arguments: Arguments) -> None:
        self.m, self.arguments = m, arguments
        self.globals = m.new_dict(Entries(), arguments.site)
        self.filters = m.new_dict(Entries(), arguments.site)

    def attribute(self, name: str, site: Site) -> Value:
        match name:
            case "globals" | "filters":
                return self.globals if name == "globals" else self.filters
            case "from_string":
                return Native(
                    lambda given: self.template(given.get(0, "source") or NONE, given.get(1, "globals"))
                )
            case "get_template" | "get_or_select_template":
                return Native(
                    lambda given: self.template(
                        self.m.each(given.get(0, "name") or NONE, partial(self._load, given.site)),
                        given.get(2, "globals"),
                    )
                )
        return Unknown("a part of Jinja that is not modelled", site, name=name)

    def _load(self, site: Site, name: Value) -> Value:
        return templates.load(self.m, name, self._folders(), site)

    def _folders(self) -> tuple[FilePath, ...]:
        m = self.m
        loaders = m.options(self.arguments.keywords.get("loader", NONE))
        found: list[FilePath | None] = []
        for loader in loaders:
            given = loader.arguments if isinstance(loader, Unknown) else None
            first = given.get(0, "searchpath") or given.get(None, "package_name") if given else None
            if given is None or first is None or not isinstance(loader, Unknown):
                continue
            if loader.name.endswith("PackageLoader"):
                folder = given.get(1, "package_path") or Const("templates")
                first = paths.joined(m, (paths.package_folder(m, first, given), folder), given.site)
            for option in m.options(first):
                many = isinstance(option, List | Tuple)
                places = leaves(sequences.members(m, option, given.frame, given.site)) if many else [option]
                found += [paths.as_path(m, place, given.site) for place in places]
        return tuple(replace(path, path=posixpath.normpath(path.path)) for path in found if path)

    def _option(self, name: str) -> bool:
        return bool(conditions.truth(self.m, self.arguments.keywords.get(name, NONE)))

    def _syntax(self) -> templates.Syntax:
        keywords = self.arguments.keywords
        names = (
            f"{tag}_{edge}_string" for tag in ("variable", "block", "comment") for edge in ("start", "end")
        )
        delimiters = tuple(
            text.literal(self.m, keywords.get(name, NONE)) or usual
            for name, usual in zip(names, templates.DELIMITERS, strict=True)
        )
        trim, strip, keep = map(self._option, ("trim_blocks", "lstrip_blocks", "keep_trailing_newline"))
        return templates.Syntax("jinja", trim, strip, keep, delimiters)

    def template(self, source: Value, given_globals: Value | None = None) -> Value:
        own_globals: Dict = self.m.new_dict(Entries(), self.arguments.site)

        def render(arguments: Arguments) -> Value:
            context = templates.context_of(
                self.m, arguments, self.globals, given_globals or NONE, own_globals
            )
            rendering = templates.Rendering(context, self._syntax(), self._folders(), self.filters)
            return templates.render(self.m, source, rendering, arguments)

        return Native(attribute=lambda name, site: own_globals if name == "globals" else Native(render))


def _environment(m: Machine, arguments: Arguments) -> Value:
    return Native(attribute=Environment(m, arguments).attribute)


def _template(m: Machine, arguments: Arguments) -> Value:
    return Environment(m, arguments).template(arguments.get(0, "source") or NONE)


def _mustache(m: Machine, arguments: Arguments) -> Value:
    data = arguments.get(1, "data")
    context = templates.context_of(m, arguments.only(*([data] if data else [])))
    rendering = templates.Rendering(context, templates.Syntax("handlebars"))
    return templates.render(m, arguments.get(0, "template") or NONE, rendering, arguments)


MODELS: dict[str, Model] = {
    "jinja2.Environment": _environment,
    "jinja2.environment.Environment": _environment,
    "jinja2.sandbox.SandboxedEnvironment": _environment,
    "jinja2.sandbox.ImmutableSandboxedEnvironment": _environment,
    "jinja2.Template": _template,
    "jinja2.environment.Template": _template,
    "chevron.render": _mustache,
    "pystache.render": _mustache,
}
