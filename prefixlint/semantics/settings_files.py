"""Libraries that read settings files: Dynaconf, OmegaConf and Hydra, configparser, Box and the like.

Read from the source of dynaconf 3.3.5 and omegaconf 2.4.0. A file is parsed only when a key that it mentions
is asked for. Prose is taken as it is written. A word or a number is a default, since deployments override
those.
"""

from __future__ import annotations

import posixpath
import re
from collections.abc import Callable, Iterator, Sequence
from fnmatch import fnmatchcase
from functools import partial

from prefixlint.interpreter import (
    conditions,
    declared,
    dicts,
    expressions,
    limits,
    merging,
    objects,
    sequences,
    text,
)
from prefixlint.interpreter.classes import ClassInfo
from prefixlint.interpreter.machine import Machine
from prefixlint.interpreter.values import (
    MISSING,
    NONE,
    Arguments,
    Class,
    Const,
    Dict,
    Entries,
    FilePath,
    Instance,
    List,
    Native,
    Unknown,
    Value,
    leaves,
    map_items,
)
from prefixlint.model.site import Site
from prefixlint.semantics import data_files, paths
from prefixlint.semantics.draft import Draft, Edit, rewrite
from prefixlint.semantics.registry import models

Layers = Callable[[str], Sequence[Value]]
"""The tables that may hold a key. A later one overrides an earlier one."""

_REFERENCE = re.compile(r"(?<!\\)\$\{([A-Za-z_][\w.]*+)\}")
_WHOLE = frozenset({"as_dict", "to_dict", "toDict"})


class Settings(Native):
    """Settings that are read by attribute, by item or by a dotted key, in any case."""

    layers: Layers | None = None


class _Reader:
    def __init__(self, m: Machine, arguments: Arguments, *, interpolates: bool = False) -> None:
        self.m, self.arguments, self.interpolates = m, arguments, interpolates
        self.top: Layers | None = None
        self._depth = 0

    def table(self, layers: Layers, name: str = "settings") -> Settings:
        self.top = self.top or layers
        return Settings(attribute=partial(self._attribute, layers, name), layers=layers)

    def _attribute(self, layers: Layers, table: str, name: str, site: Site) -> Value:
        if name in ("get", "__getitem__"):
            return Native(partial(self._get, layers, table))
        if name in _WHOLE:
            return Native(lambda _: self.merged(layers))
        if name in ("items", "keys", "values"):
            return Native(lambda given: dicts.method(self.m, self.merged(layers), name, given))
        if name in ("copy", "dynaconf_clone"):
            return Native(lambda _: self.table(layers, table))
        return merging.or_else(
            self.m, self.lookup(layers, table, name, site), lambda: _unset(table, name, site)
        )

    def merged(self, layers: Layers) -> Dict:
        result = self.m.new_dict(Entries(), self.arguments.site)
        for layer in layers(""):
            dicts.update(self.m, result, layer, self.arguments.frame)
        return result

    def _get(self, layers: Layers, table: str, given: Arguments) -> Value:
        m, site = self.m, given.site

        def get(key: Value) -> Value:
            spelt = text.literal(m, key)
            unset, default = _unset(table, spelt or "", site), given.get(1, "default")
            found = self.lookup(layers, table, spelt, site) if spelt else MISSING
            return merging.or_else(
                m, found, lambda: m.one_of([default, unset], site, unset) if default else unset
            )

        return m.each(given.get(0, "key") or NONE, get)

    def lookup(self, layers: Layers, table: str, key: str, site: Site) -> Value:
        m, (first, _, rest) = self.m, key.partition(".")
        found = [m.force(value) for layer in layers(first) for value in _under(m, layer, first)]
        inner, name = [one for one in found if isinstance(one, Dict)], f"{table}.{first}"
        if not found or (rest and not inner):
            return MISSING
        if rest:
            return self.lookup(lambda _: inner, name, rest, site)
        return self.table(lambda _: inner, name) if inner else self._value(found[-1], name, site)

    def _value(self, value: Value, name: str, site: Site) -> Value:
        m = self.m
        if isinstance(value, Dict):
            return self.table(lambda _: [value], name)
        if isinstance(value, List):
            members = sequences.members(m, value, self.arguments.frame, site)
            wrapped = map_items(members, lambda one: (self._member(m.force(one), name, site),))
            return m.new_list(wrapped, value.site)
        if not isinstance(value, Const):
            return value
        spelt = value.value if isinstance(value.value, str) else ""
        if self.interpolates and _REFERENCE.search(spelt):
            return rewrite(m, value, self._references)
        setting = Unknown("a setting", site, "setting", name)
        return value if re.search(r"\s", spelt) else m.one_of([value, setting], site, setting)

    def _member(self, value: Value, name: str, site: Site) -> Value:
        return self._value(value, name, site) if isinstance(value, Dict) else value

    def _references(self, draft: Draft) -> Iterator[Edit]:
        for found in _REFERENCE.finditer(draft.text):
            site = draft.locate(*found.span())
            target: Value = MISSING
            self._depth += 1
            try:
                # A setting may refer to itself.
                if self.top and self._depth < limits.CALL_DEPTH and not self.m.exhausted:
                    target = self.lookup(self.top, "settings", found[1], site)
            finally:
                self._depth -= 1
            target = _unset("settings", found[1], site) if target is MISSING else target
            yield *found.span(), (text.place(self.m, target, site, self.arguments.frame),)


def _unset(table: str, key: str, site: Site) -> Value:
    return Unknown("a setting", site, "setting", f"{table}.{key}")


def _under(m: Machine, layer: Value, key: str) -> Iterator[Value]:
    """The values that a mapping has for a key, ignoring case."""
    for table in m.options(layer):
        known = m.entries(table).known if isinstance(table, Dict) else {}
        yield from (value for name, value in known.items() if str(name).lower() == key.lower())


def _files(m: Machine, given: Value | None, arguments: Arguments, folder: str = "") -> list[str]:
    """The project's files that a path, a glob or a list of them names."""
    found: list[str] = []
    for name in sequences.possible_members(m, given or MISSING, arguments.frame, arguments.site):
        path = paths.as_path(m, name, arguments.site)
        if path and "*" in path.path:
            glob = posixpath.normpath(path.path)
            found += [one for one in m.project.data_files if fnmatchcase(f"/{one}", f"*/{glob}")]
        elif path:
            inside = FilePath(posixpath.join(folder, path.path), path.site, True)
            found += filter(None, [(not path.anchored and paths.find(m, inside)) or paths.find(m, path)])
    return found


def _parsed(m: Machine, files: Sequence[str], arguments: Arguments, key: str) -> list[Value]:
    """The content of each file whose text mentions the key."""

    def parse(path: str) -> Value:
        return data_files.parsed_data(m, FilePath(path, arguments.site, True), arguments)

    holding = (path for path in files if key.lower() in (m.project.read_text(path) or "").lower())
    return [m.once(("settings", path), partial(parse, path)) for path in holding]


@models("dynaconf.Dynaconf", "dynaconf.LazySettings", needs=0)
def _dynaconf(m: Machine, arguments: Arguments) -> Value:
    options = {name.lower().removesuffix("_for_dynaconf"): one for name, one in arguments.keywords.items()}
    root = paths.as_path(m, options.get("root_path", MISSING), arguments.site)
    folder = root.path if root else posixpath.dirname(arguments.site.path)
    files = [
        path
        for option in ("preload", "settings_file", "settings_files", "includes")
        for path in _files(m, options.get(option), arguments, folder)
    ]

    def layers(key: str) -> Sequence[Value]:
        tables = _parsed(m, files, arguments, key)
        if not conditions.truth(m, options.get("environments", NONE)):
            return tables
        chosen = text.literal(m, options.get("env", NONE)) or "development"
        return [
            one
            for name in ("default", chosen, "global")
            for table in tables
            for one in _under(m, table, name)
        ]

    return _Reader(m, arguments).table(layers)


def _layers_of(m: Machine, values: Sequence[Value], key: str) -> list[Value]:
    options = (one for value in values for one in m.options(value))
    return [
        layer
        for one in options
        for layer in (one.layers(key) if isinstance(one, Settings) and one.layers else [one])
    ]


@models("omegaconf.OmegaConf.create", "omegaconf.OmegaConf.merge", interpolates=True)
@models("box.Box", "munch.munchify", "easydict.EasyDict", "addict.Dict")
def _merged(m: Machine, arguments: Arguments, *, interpolates: bool = False) -> Value | None:
    """An object that gives the keys of some mappings as attributes."""
    given = arguments.positional
    if not any(isinstance(one, Dict | Settings) for value in given for one in m.options(value)):
        return None
    return _Reader(m, arguments, interpolates=interpolates).table(partial(_layers_of, m, given))


@models("omegaconf.OmegaConf.load", needs=0, interpolates=True)
@models("box.Box.from_yaml", "box.Box.from_toml", "box.Box.from_json", needs=0)
def _from_file(m: Machine, arguments: Arguments, *, interpolates: bool = False) -> Value | None:
    files = _files(m, arguments.get(0, "filename") or arguments.get(None, "file_"), arguments)
    reader = _Reader(m, arguments, interpolates=interpolates)
    return reader.table(partial(_parsed, m, files, arguments)) if files else None


@models("omegaconf.OmegaConf.to_container", needs=0)
def _to_container(m: Machine, arguments: Arguments) -> Value | None:
    table = m.force(arguments.get(0, "cfg") or MISSING)
    return table if isinstance(table, Settings) else None


def hydra_settings(m: Machine, arguments: Arguments) -> Value | None:
    """The settings that `@hydra.main` passes: the named file, over the groups that its `defaults` select."""
    folder = text.literal(m, arguments.get(0, "config_path") or NONE) or ""
    folder = posixpath.normpath(posixpath.join(posixpath.dirname(arguments.site.path), folder))

    def read(name: str) -> Value:
        path = posixpath.join(folder, f"{name.removesuffix('.yaml')}.yaml")
        return data_files.parsed_data(m, FilePath(path, arguments.site, True), arguments)

    main = read(text.literal(m, arguments.get(1, "config_name") or NONE) or "")
    if not isinstance(main, Dict):
        return None
    layers: list[Value] = []
    for defaults in _under(m, main, "defaults"):
        for entry in map(m.force, leaves(sequences.members(m, defaults, arguments.frame, arguments.site))):
            for group, choice in m.entries(entry).known.items() if isinstance(entry, Dict) else ():
                chosen = m.later(partial(read, f"{group}/{text.literal(m, choice)}"))
                layers.append(m.new_dict(Entries({group: chosen}), arguments.site))
    return _Reader(m, arguments, interpolates=True).table(lambda _: [*layers, main])


@models("configparser.ConfigParser", "configparser.RawConfigParser", needs=0)
def _config_parser(m: Machine, arguments: Arguments) -> Value:
    read = m.new_list((), arguments.site)
    reader = _Reader(m, arguments)

    def layers(key: str) -> Sequence[Value]:
        files = [path for one in leaves(m.items(read)) for path in _files(m, one, arguments)]
        return _parsed(m, files, arguments, key)

    def add(given: Arguments) -> Value:
        sequences.append(m, read, given.get(0) or NONE)
        return NONE

    def get(given: Arguments) -> Value:
        key = ".".join(text.literal(m, one) or "" for one in given.positional[:2])
        unset = _unset("settings", key, given.site)
        return merging.or_else(m, reader.lookup(layers, "settings", key, given.site), lambda: unset)

    def attribute(name: str, site: Site) -> Value:
        if name in ("read", "read_file"):
            return Native(add)
        return Native(get) if name in ("get", "__getitem__") else _unset("settings", name, site)

    return Native(attribute=attribute)


@models("pydantic.BaseModel.model_validate", "pydantic.BaseModel.parse_obj", needs=0)
def _validated(m: Machine, arguments: Arguments) -> Value | None:
    """`Model.model_validate(data)`. The class is read from the call, since the method is inherited."""
    data = m.force(arguments.get(0, "obj") or MISSING)
    if not isinstance(data, Dict):
        return None
    cls = m.force(expressions.receiver_of(m, arguments))
    return _model(m, cls.info, data, arguments) if isinstance(cls, Class) else None


def _model(m: Machine, cls: ClassInfo, data: Dict, arguments: Arguments) -> Value:
    given = Arguments(arguments.site, arguments.frame, (), m.named_entries(data), m.entries(data).bases)
    return objects.construct(m, cls, given)


def nested_model(m: Machine, instance: Instance, name: str) -> Value | None:
    """The model that pydantic builds from a dict that is passed for a field of a model type, or None."""
    given = instance.arguments
    if given is None or name not in given.keywords or not instance.cls.extends("BaseModel", "BaseSettings"):
        return None
    found = instance.cls.lookup(name)
    if found is None or not isinstance(found[1], tuple) or found[1][0].annotation is None:
        return None
    cls = declared.project_class(m, found[1][0].annotation, objects.class_frame(found[0], found[1]))
    data = m.probe(partial(m.force, given.keywords[name])) if cls else None
    return _model(m, cls, data, given) if cls and isinstance(data, Dict) else None
