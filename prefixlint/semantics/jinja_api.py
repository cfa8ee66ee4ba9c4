"""The objects through which Python code renders Jinja and Mustache templates."""

from __future__ import annotations

import posixpath
from collections.abc import Callable, Iterator
from functools import partial

from msgspec.structs import replace

from prefixlint.interpreter import calls, conditions, limits, operators, sequences, text
from prefixlint.interpreter.machine import Machine
from prefixlint.interpreter.values import (
    NONE,
    Arguments,
    Const,
    Dict,
    Entries,
    FilePath,
    Native,
    Tuple,
    Unknown,
    Value,
    computed,
    leaves,
)
from prefixlint.model.site import Site
from prefixlint.semantics import paths, templates
from prefixlint.semantics.registry import models

ENVIRONMENTS = (
    "jinja2.Environment",
    "jinja2.environment.Environment",
    "jinja2.nativetypes.NativeEnvironment",
    "jinja2.sandbox.SandboxedEnvironment",
    "jinja2.sandbox.ImmutableSandboxedEnvironment",
)
TEMPLATES = ("jinja2.Template", "jinja2.environment.Template")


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
            case "get_template" | "select_template" | "get_or_select_template":
                return Native(
                    lambda given: self.template(
                        self.m.each(given.get(0, "name") or NONE, partial(self._load, given)),
                        given.get(2, "globals"),
                    )
                )
            case "overlay":
                return Native(self._overlay)
        return Unknown("a part of Jinja that is not modelled", site, name=name)

    def _overlay(self, given: Arguments) -> Value:
        other = Environment(self.m, replace(given, keywords=self.arguments.keywords | given.keywords))
        other.globals, other.filters = self.globals, self.filters
        return Native(attribute=other.attribute)

    def _load(self, given: Arguments, names: Value) -> Value:
        """The template of this name, or the first of a list that exists."""
        m, rendering = self.m, self._rendering(self.globals)
        found = [templates.load(m, name, rendering, given.site) for name in self._each(names)]
        seen = (one for one in found if not isinstance(one, Unknown))
        return next(seen, found[0] if found else computed(given.site))

    def _each(self, value: Value) -> Iterator[Value]:
        return sequences.possible_members(self.m, value, self.arguments.frame, self.arguments.site)

    def _loaders(self, value: Value, depth: int = 0) -> Iterator[tuple[str, Value, Arguments]]:
        """For each loader: its class name, its first argument and all its arguments."""
        for loader in self.m.options(value):
            if not (isinstance(loader, Unknown) and (given := loader.arguments) and given.values()):
                continue
            kind = loader.name.rpartition(".")[2]
            first = given.get(0, "searchpath") or given.get(None, "package_name") or given.values()[0]
            if kind == "ChoiceLoader" and depth < limits.CALL_DEPTH:
                yield from (one for inner in self._each(first) for one in self._loaders(inner, depth + 1))
            else:
                yield kind, first, given

    def _rendering(self, context: Dict) -> templates.Rendering:
        m = self.m
        folders: list[FilePath | None] = []
        sources: list[Callable[[Value], Value]] = []
        for kind, first, given in self._loaders(self.arguments.keywords.get("loader", NONE)):
            if kind == "DictLoader":
                sources.append(partial(operators.item, m, first, site=given.site, frame=given.frame))
            elif kind == "FunctionLoader":
                sources.append(partial(_from_function, m, first, given))
            else:
                if kind == "PackageLoader":
                    folder = given.get(1, "package_path") or Const("templates")
                    first = paths.joined(m, (paths.package_folder(m, first, given), folder), given.site)
                folders += [paths.as_path(m, place, given.site) for place in self._each(first)]
        normal = tuple(replace(path, path=posixpath.normpath(path.path)) for path in folders if path)
        return templates.Rendering(context, self._syntax(), normal, self.filters, tuple(sources))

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
            return templates.render(self.m, source, self._rendering(context), arguments)

        return Native(attribute=lambda name, site: own_globals if name == "globals" else Native(render))


def _from_function(m: Machine, function: Value, given: Arguments, name: Value) -> Value:
    """The template text from a `FunctionLoader`, whose function may return it first in a tuple."""
    return m.each(
        calls.call(m, function, given.only(name)),
        lambda one: next(leaves(one.items), NONE) if isinstance(one, Tuple) else one,
    )


@models(*ENVIRONMENTS, needs=0)
def environment(m: Machine, arguments: Arguments) -> Value:
    return Native(attribute=Environment(m, arguments).attribute)


@models(*TEMPLATES, needs=0)
def template(m: Machine, arguments: Arguments) -> Value:
    return Environment(m, arguments).template(arguments.get(0, "source") or NONE)


@models("flask.render_template_string", needs=0)
def _flask_string(m: Machine, arguments: Arguments) -> Value:
    source = template(m, arguments.only(arguments.get(0, "source") or NONE))
    return calls.call_method(m, source, "render", replace(arguments, positional=()))


@models("chevron.render", "pystache.render", needs=0)
def _mustache(m: Machine, arguments: Arguments) -> Value:
    data = arguments.get(1, "data")
    context = templates.context_of(m, arguments.only(*([data] if data else [])))
    rendering = templates.Rendering(context, templates.Syntax("handlebars"))
    return templates.render(m, arguments.get(0, "template") or NONE, rendering, arguments)
