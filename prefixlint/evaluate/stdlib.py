"""The builtins and standard-library functions that take part in building text."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import partial

from msgspec.structs import replace

from prefixlint.evaluate import (
    calls,
    clocks,
    conditions,
    dicts,
    dumps,
    formatting,
    history,
    merging,
    objects,
    paths,
    sequences,
    strings,
    templates,
    text,
)
from prefixlint.evaluate.machine import Machine
from prefixlint.evaluate.sources import make_hole
from prefixlint.evaluate.syntax import dotted, walk
from prefixlint.evaluate.values import (
    MISSING,
    NONE,
    Arguments,
    Branch,
    Cell,
    Class,
    Concat,
    Const,
    Dict,
    FilePath,
    Fork,
    Instance,
    Items,
    List,
    Native,
    Repeat,
    Spread,
    Tuple,
    Unknown,
    Value,
    Volatile,
    computed,
    leaves,
    map_items,
    plain,
)
from prefixlint.program import ir

Model = Callable[[Machine, Arguments], Value | None]
"""None leaves the call opaque."""

MODELS: dict[str, Model] = {}

RUNS_ITS_ARGUMENT = {"to_thread": 0, "partial": 0, "submit": 0, "run_sync": 0, "run_in_executor": 1}
"""Functions that call one argument with those after it, and that argument's position."""

_LONGEST_RANGE = 16
"""A longer `range` is not spelt out."""


def _model(*names: str, needs: int = 1) -> Callable[[Model], Model]:
    """`needs` is the number of positional arguments without which the call stays opaque."""

    def register(model: Model) -> Model:
        for name in names:
            full = name if "." in name else f"builtins.{name}"
            MODELS[full] = lambda m, arguments: (
                model(m, arguments) if len(arguments.positional) >= needs else None
            )
        return model

    return register


def _members(m: Machine, arguments: Arguments, position: int = 0) -> Items:
    value = arguments.get(position)
    return sequences.members(m, value, arguments.frame, arguments.site) if value else ()


@_model("str", "format", needs=0)
def _str(m: Machine, arguments: Arguments) -> Value:
    if not arguments.positional:
        return Const("", arguments.site)
    is_format = arguments.node is not None and dotted(arguments.node) == "format"
    spec = arguments.get(1) if is_format else None
    return text.as_text(m, arguments.positional[0], arguments.site, arguments.frame, spec=spec)


@_model("repr", "ascii")
def _repr(m: Machine, arguments: Arguments) -> Value:
    return text.as_text(m, arguments.positional[0], arguments.site, arguments.frame, "r")


@_model("int", "float", "round", "abs", "math.floor", "math.ceil")
def _number(m: Machine, arguments: Arguments) -> Value | None:
    value = m.force(arguments.positional[0])
    return value if isinstance(value, Volatile) else None


@_model("list", "tuple", "iter", "collections.deque", needs=0)
def _list(m: Machine, arguments: Arguments) -> Value:
    items = _members(m, arguments)
    if arguments.node and dotted(arguments.node) == "tuple":
        return Tuple(items, arguments.site)
    result = m.new_list(items, arguments.site)
    limit = arguments.get(1, "maxlen")
    if limit is not None and conditions.truth(m, limit) is not False:
        result.window = history.bounded_queue(arguments.site, arguments.frame)
    return result


@_model("set", "frozenset", needs=0)
def _set(m: Machine, arguments: Arguments) -> Value:
    result = m.new_list((), arguments.site, "set")
    for value in arguments.positional:
        sequences.append(m, result, Spread(value))
    return result


@_model("io.StringIO", needs=0)
def _buffer(m: Machine, arguments: Arguments) -> Value:
    return m.new_list(arguments.positional[:1], arguments.site, "buffer")


@_model("dict", "collections.OrderedDict", needs=0)
def _dict(m: Machine, arguments: Arguments) -> Value:
    return dicts.from_arguments(m, arguments)


@_model("collections.defaultdict")
def _default_dict(m: Machine, arguments: Arguments) -> Value:
    return dicts.from_arguments(m, replace(arguments, positional=arguments.positional[1:]))


@_model("builtins.dict.fromkeys")
def _from_keys(m: Machine, arguments: Arguments) -> Value:
    site = arguments.site
    pairs = map_items(_members(m, arguments), lambda key: (Tuple((key, arguments.get(1) or NONE), site),))
    return dicts.from_value(m, m.new_list(pairs, site), site, arguments.frame)


@_model("types.SimpleNamespace", needs=0)
def _namespace(m: Machine, arguments: Arguments) -> Value:
    return Native(
        attribute=lambda name, site: arguments.keywords.get(name) or Unknown("not set", site, name=name)
    )


@_model("sorted")
def _sorted(m: Machine, arguments: Arguments) -> Value:
    return m.new_list(sequences.in_sorted_order(m, _members(m, arguments), arguments), arguments.site)


@_model("reversed")
def _reversed(m: Machine, arguments: Arguments) -> Value:
    return m.new_list(sequences.backwards(_members(m, arguments)), arguments.site)


@_model("enumerate")
def _enumerate(m: Machine, arguments: Arguments) -> Value:
    items, site = _members(m, arguments), arguments.site
    start, values = text.constant(m, arguments.get(1, "start") or Const(0)), plain(items)
    if values is not None and start is not None and isinstance(start.value, int):
        return m.new_list(
            tuple(Tuple((Const(i, site), value), site) for i, value in enumerate(values, start.value)), site
        )
    return m.new_list(map_items(items, lambda value: (Tuple((computed(site), value), site),)), site)


@_model("zip")
def _zip(m: Machine, arguments: Arguments) -> Value:
    runs, site = [_members(m, arguments, index) for index in range(len(arguments.positional))], arguments.site
    if all(plain(run) is not None for run in runs):
        return m.new_list(tuple(Tuple(row, site) for row in zip(*runs, strict=False)), site)
    others = tuple(sequences.at(m, run, None, site, computed(site)) for run in runs[1:])
    return m.new_list((Repeat(map_items(runs[0], lambda value: (Tuple((value, *others), site),))),), site)


@_model("range")
def _range(m: Machine, arguments: Arguments) -> Value | None:
    known = [text.constant(m, value) for value in arguments.positional[:3]]
    bounds = [bound.value for bound in known if bound and isinstance(bound.value, int)]
    if len(bounds) < len(known) or bounds[2:] == [0] or range(*bounds)[_LONGEST_RANGE:]:
        return None
    return m.new_list(tuple(Const(number, arguments.site) for number in range(*bounds)), arguments.site)


@_model("map", needs=2)
def _map(m: Machine, arguments: Arguments) -> Value:
    def mapped(value: Value) -> Items:
        return (m.later(lambda: calls.call(m, arguments.positional[0], arguments.only(value))),)

    return m.new_list(map_items(_members(m, arguments, 1), mapped), arguments.site)


@_model("filter", needs=2)
def _filter(m: Machine, arguments: Arguments) -> Value:
    test = m.force(arguments.positional[0])

    def kept(value: Value) -> Items:
        is_plain = isinstance(test, Const)
        verdict = value if is_plain else m.later(lambda: calls.call(m, test, arguments.only(value)))
        decided = m.probe(lambda: conditions.truth(m, verdict))
        if decided is None:
            return (Branch(Fork("condition", arguments.site, verdict), ((value,), ())),)
        return (value,) if decided else ()

    return m.new_list(map_items(_members(m, arguments, 1), kept), arguments.site)


@_model("itertools.chain", "asyncio.gather")
def _chain(m: Machine, arguments: Arguments) -> Value:
    is_chain = arguments.node is not None and dotted(arguments.node).endswith("chain")
    items = map(Spread, arguments.positional) if is_chain else arguments.positional
    return m.new_list((*items, *map(Spread, arguments.rest)), arguments.site)


@_model("itertools.chain.from_iterable")
def _flatten(m: Machine, arguments: Arguments) -> Value:
    return m.new_list(map_items(_members(m, arguments), lambda value: (Spread(value),)), arguments.site)


@_model("next")
def _next(m: Machine, arguments: Arguments) -> Value:
    items = sequences.without_order(_members(m, arguments))
    first = sequences.at(m, items, 0, arguments.site, NONE)
    return merging.or_else(m, first, lambda: arguments.get(1) or MISSING)


@_model("len")
def _len(m: Machine, arguments: Arguments) -> Value:
    def length(value: Value) -> Value:
        if (whole := text.literal(m, value)) is not None:
            return Const(len(whole), arguments.site)
        items = sequences.without_order(sequences.members(m, value, arguments.frame, arguments.site))
        if plain(items) is not None and not (
            isinstance(value, List) and value.kind == "set" and len(items) > 1
        ):
            return Const(len(items), arguments.site)
        return computed(arguments.site, m.new_list(items, arguments.site), name="len")

    return m.each(arguments.positional[0], length)


@_model("any", "all", "sum", "min", "max", "bool", "hasattr", "callable", "type")
def _aggregate(m: Machine, arguments: Arguments) -> Value:
    value, name = m.force(arguments.positional[0]), dotted(arguments.node) if arguments.node else ""
    if name == "bool" and (truth := conditions.truth(m, value)) is not None:
        return Const(truth, arguments.site)
    if name == "type" and isinstance(value, Instance):
        return Class(value.cls)
    return computed(arguments.site, *arguments.positional, name="len")


@_model("isinstance", needs=2)
def _isinstance(m: Machine, arguments: Arguments) -> Value:
    kinds = m.force(arguments.positional[1])
    classes = [m.force(kind) for kind in (leaves(kinds.items) if isinstance(kinds, Tuple) else [kinds])]
    unknown = computed(arguments.site, arguments.positional[0], name="len")

    def check(value: Value) -> Value:
        answers = {_is_instance(value, cls) for cls in classes}
        return Const(True) if True in answers else unknown if None in answers else Const(False)

    return m.each(arguments.positional[0], check)


def _is_instance(value: Value, cls: Value) -> bool | None:
    if isinstance(value, Instance) and isinstance(cls, Class):
        return cls.info in value.cls.lineage or (None if value.arguments is None else False)
    if isinstance(value, Const):
        kind = type(value.value).__name__
    elif isinstance(value, List):
        kind = value.kind
    else:
        is_text = text.is_text(value) or clocks.is_text(value)
        kind = "str" if is_text else {Dict: "dict", Tuple: "tuple", Instance: "object"}.get(type(value), "")
    if kind and isinstance(cls, Unknown) and re.fullmatch(r"builtins\.(?:str|list|dict|tuple)", cls.name):
        return cls.name == f"builtins.{kind}"
    return False if kind and isinstance(cls, Class) else None


@_model("getattr", needs=2)
def _getattr(m: Machine, arguments: Arguments) -> Value | None:
    name = text.literal(m, arguments.positional[1])
    if name is None or not name.isidentifier():
        return Unknown("an attribute whose name is not known", arguments.site)
    value = objects.attribute(m, arguments.positional[0], name, arguments.site, arguments.frame)
    return merging.or_else(m, value, lambda: arguments.get(2) or MISSING)


@_model("setattr", "builtins.object.__setattr__", needs=3)
def _setattr(m: Machine, arguments: Arguments) -> Value:
    owner, key, value = arguments.positional[:3]
    name = text.literal(m, key)
    return m.each(owner, lambda one: objects.set_attribute(m, one, name, value)) if name else NONE


@_model("super", needs=0)
def _super(m: Machine, arguments: Arguments) -> Value:
    return objects.super_of(m, arguments)


@_model("locals", needs=0)
def _locals(m: Machine, arguments: Arguments) -> Value:
    return dicts.from_arguments(m, replace(arguments, keywords=arguments.frame.variables))


@_model("vars", "dataclasses.asdict", "attrs.asdict")
def _fields(m: Machine, arguments: Arguments) -> Value:
    return m.each(
        arguments.positional[0],
        lambda one: objects.as_dict(m, one, arguments) if isinstance(one, Instance) else one,
    )


@_model("dataclasses.replace", "copy.copy", "copy.deepcopy")
def _copy(m: Machine, arguments: Arguments) -> Value:
    def copied(value: Value) -> Value:
        if isinstance(value, Instance):
            return objects.changed_copy(m, value, arguments)
        return m.copy(value) if isinstance(value, Cell) else value

    return m.each(arguments.positional[0], copied)


@_model("typing.cast", "typing_extensions.cast", needs=2)
def _cast(m: Machine, arguments: Arguments) -> Value:
    return arguments.positional[1]


@_model("functools.partial")
def _partial(m: Machine, bound: Arguments) -> Value:
    def call(arguments: Arguments) -> Value:
        positional = (*bound.positional[1:], *arguments.positional)
        merged = replace(
            arguments, positional=positional, keywords=bound.keywords | arguments.keywords, node=None
        )
        return calls.call(m, bound.positional[0], merged)

    return Native(call)


@_model("asyncio.to_thread", "anyio.to_thread.run_sync")
def _to_thread(m: Machine, arguments: Arguments) -> Value:
    return calls.call(
        m, arguments.positional[0], replace(arguments, positional=arguments.positional[1:], node=None)
    )


@_model("print", needs=0)
def _print(m: Machine, arguments: Arguments) -> Value:
    if isinstance(file := m.force(arguments.keywords.get("file", NONE)), List):
        separator = arguments.keywords.get("sep", Const(" ", arguments.site))
        sequences.append(
            m, file, text.join(m, separator, Tuple(arguments.positional, arguments.site), arguments)
        )
        sequences.append(m, file, arguments.keywords.get("end", Const("\n", arguments.site)))
    return NONE


@_model("input", needs=0)
def _input(m: Machine, arguments: Arguments) -> Value:
    return Unknown("typed by the user", arguments.site, "input")


@_model("os.getenv", "os.environ.get")
def _environment(m: Machine, arguments: Arguments) -> Value:
    setting = Unknown("an environment variable", arguments.site, "setting")
    default = arguments.get(1, "default")
    return m.one_of([default, setting], arguments.site, setting) if default else setting


@_model("textwrap.dedent", "inspect.cleandoc")
def _dedent(m: Machine, arguments: Arguments) -> Value:
    is_docstring = arguments.node is not None and dotted(arguments.node).endswith("cleandoc")
    return m.each(arguments.positional[0], partial(strings.dedent, m, is_docstring=is_docstring))


@_model("textwrap.indent", needs=2)
def _indent(m: Machine, arguments: Arguments) -> Value:
    return m.each(arguments.positional[0], lambda one: strings.indent(m, one, arguments.positional[1]))


@_model("re.sub", needs=3)
def _substitute(m: Machine, arguments: Arguments) -> Value:
    """The pattern is the project's, and could take for ever, so it is not run. Slots are its usual target."""
    pattern, subject = text.literal(m, arguments.positional[0]) or "", arguments.positional[2]
    changed = Unknown("edited by a regular expression", arguments.site, "setting")

    def edit(one: Value) -> Value:
        if text.is_text(one) and "\\{" in pattern:
            return formatting.unknown_slots(m, one)
        return Concat((changed, one)) if text.is_text(one) else one

    return m.each(subject, edit)


@_model("string.Template")
def _template(m: Machine, arguments: Arguments) -> Value:
    return formatting.dollar_template(m, arguments.positional[0])


@_model("json.dumps", "ujson.dumps", "simplejson.dumps")
def _json_dumps(m: Machine, arguments: Arguments) -> Value:
    return dumps.dumps(m, arguments.positional[0], dumps.json_style(m, arguments))


@_model("orjson.dumps")
def _orjson_dumps(m: Machine, arguments: Arguments) -> Value:
    options = (
        (dotted(node) for node in walk(arguments.node) if isinstance(node, ir.Attribute))
        if arguments.node
        else ()
    )
    sorts = any(option.endswith("OPT_SORT_KEYS") for option in options)
    style = dumps.Style(
        arguments.site, arguments.frame, sorts_keys=sorts, escapes=False, comma=",", colon=":"
    )
    return dumps.dumps(m, arguments.positional[0], style)


@_model("yaml.dump", "yaml.safe_dump", "pprint.pformat")
def _sorting_dump(m: Machine, arguments: Arguments) -> Value:
    keywords = {name.replace("sort_dicts", "sort_keys"): value for name, value in arguments.keywords.items()}
    style = dumps.json_style(m, replace(arguments, keywords=keywords), sorts_by_default=True)
    return dumps.dumps(m, arguments.positional[0], replace(style, is_exact=False, indent=None))


@_model(
    "json.load", "json.loads", "yaml.safe_load", "yaml.load", "tomllib.load", "tomllib.loads", "toml.load"
)
def _load(m: Machine, arguments: Arguments) -> Value:
    return m.each(arguments.positional[0], lambda one: templates.parsed_data(m, one, arguments))


@_model("pathlib.Path", "pathlib.PurePath", "os.path.join", "anyio.Path")
def _path(m: Machine, arguments: Arguments) -> Value:
    return paths.joined(m, arguments.positional, arguments.site)


@_model("os.path.dirname")
def _dirname(m: Machine, arguments: Arguments) -> Value | None:
    path = paths.as_path(m, arguments.positional[0], arguments.site)
    return path and paths.parent(path, arguments.site)


@_model("open", "io.open", "codecs.open", "aiofiles.open", "os.fspath", "importlib.resources.as_file")
@_model("os.path.abspath", "os.path.realpath", "os.path.normpath", "os.path.expanduser")
def _open(m: Machine, arguments: Arguments) -> Value:
    return paths.opened(m, arguments.positional[0], arguments.site)


@_model("importlib.resources.files", "importlib_resources.files", needs=0)
def _package_files(m: Machine, arguments: Arguments) -> Value:
    here = Unknown("the name of the module", arguments.site, "setting", "__name__")
    return paths.package_folder(m, arguments.get(0) or here, arguments)


@_model("importlib.resources.read_text", "pkgutil.get_data", "pkg_resources.resource_string", needs=2)
def _package_text(m: Machine, arguments: Arguments) -> Value:
    folder = paths.package_folder(m, arguments.positional[0], arguments)
    file = paths.joined(m, (folder, arguments.positional[1]), arguments.site)
    return m.each(file, lambda one: paths.read(m, one, arguments.site) if isinstance(one, FilePath) else one)


@_model("subprocess.run", "subprocess.check_output", "subprocess.getoutput", "subprocess.Popen", "os.popen")
def _command(m: Machine, arguments: Arguments) -> Value | None:
    command = m.force(arguments.positional[0])
    parts = list(leaves(_members(m, arguments))) if isinstance(command, List | Tuple) else [command]
    words = " ".join(text.literal(m, part) or "?" for part in parts).split()
    found = m.world.sources.commands.get(words[0].rpartition("/")[2]) if words else None
    if found is None:
        return None
    output = Volatile(make_hole(found, arguments.site, arguments.frame), "text")
    pattern = " ".join(words[1:])
    return clocks.coarsened(output, clocks.period_of(pattern)) if "%" in pattern else output
