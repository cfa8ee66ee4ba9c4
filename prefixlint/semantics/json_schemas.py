"""The JSON schema of a class or of a function's parameters, as pydantic writes it.

A schema is built as a dict of the interpreter. Descriptions and choices stay lazy, so a clock in a
`Field(description=...)` or a set behind a `Literal` shows up as a hole wherever the schema is written out.
"""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import partial

from msgspec import Struct

from prefixlint.interpreter import enums, expressions, objects, sequences, text
from prefixlint.interpreter.classes import ClassInfo
from prefixlint.interpreter.frame import Frame
from prefixlint.interpreter.machine import Machine
from prefixlint.interpreter.values import Class, Const, Dict, Item, Spread, Value, plain
from prefixlint.model.site import Site
from prefixlint.semantics import strings
from prefixlint.source import ir
from prefixlint.source.syntax import dotted, last_name

Schema = dict[str, Value]

_TYPES = {"str": "string", "int": "integer", "float": "number", "bool": "boolean", "NoneType": "null"}
_FORMATS = {"datetime": "date-time", "date": "date", "time": "time", "UUID": "uuid", "Path": "path"}
_SETS = frozenset({"set", "Set", "frozenset", "FrozenSet"})
_ARRAYS = _SETS | {"list", "List", "Sequence", "Iterable", "tuple", "Tuple"}
_OBJECTS = frozenset({"dict", "Dict", "Mapping", "MutableMapping"})
_TRANSPARENT = frozenset({"Required", "NotRequired", "Final", "SkipValidation"})
_FIELD_MAKERS = frozenset({"Field", "field"})
_FIELD_OPTIONS = {
    **{name: name for name in ("default", "description", "examples", "pattern", "title", "enum")},
    "ge": "minimum",
    "le": "maximum",
    "gt": "exclusiveMinimum",
    "lt": "exclusiveMaximum",
}
_LENGTH_OPTIONS = {"min_length": ("minLength", "minItems"), "max_length": ("maxLength", "maxItems")}
_NESTED_ALIASES = 8
"""An alias can be defined in terms of itself."""


class Property(Struct, frozen=True):
    """A field of a class, or a parameter of a function."""

    name: str
    site: Site
    annotation: ir.Expr | None
    default: ir.Expr | None
    frame: Frame


def of_class(m: Machine, info: ClassInfo) -> Value:
    """The result of `model_json_schema()`, as a copy that the caller may edit."""

    def build() -> Value:
        builder = _Builder(m, info.definition.site)
        return builder.whole(builder.described(info))

    schema = m.force(m.once((info, "schema"), build))
    return m.copy(schema) if isinstance(schema, Dict) else schema


def of_parameters(m: Machine, parameters: Iterable[Property], site: Site) -> Value:
    """The schema of a function's parameters. It has no titles, since most frameworks remove them."""
    builder = _Builder(m, site)
    return builder.whole(builder.holding(parameters, has_titles=False))


def cleaned(m: Machine, docstring: ir.Constant | None) -> Value | None:
    """A docstring as `inspect.getdoc` gives it."""
    if docstring is None:
        return None
    return strings.dedent(m, Const(docstring.value, docstring.site), is_docstring=True)


class _Builder:
    def __init__(self, m: Machine, site: Site) -> None:
        self.m, self.site = m, site
        self._definitions: dict[str, Value | None] = {}
        """The classes that are referred to. None while one is being described, since it may hold itself."""
        self._aliases = 0

    def whole(self, schema: Schema) -> Dict:
        definitions = {name: value for name, value in self._definitions.items() if value}
        return self._sorted(schema | ({"$defs": self._sorted(definitions)} if definitions else {}))

    def described(self, info: ClassInfo) -> Schema:
        outer, self.site = self.site, info.definition.site
        if enums.is_enum(info):
            schema = self._choices(tuple(enums.members(self.m, info)))
        else:
            schema = self.holding(_fields(info), has_titles=True)
        if description := cleaned(self.m, info.node.docstring if info.node else None):
            schema["description"] = description
        schema["title"] = self._word(info.name)
        self.site = outer
        return schema

    def holding(self, properties: Iterable[Property], *, has_titles: bool) -> Schema:
        described: Schema = {}
        required: list[Value] = []
        for one in properties:
            schema = self._type(one.annotation, one.frame) if one.annotation else {}
            if has_titles and not self._is_reference(schema):
                schema.setdefault("title", self._word(one.name.replace("_", " ").title()))
            if isinstance(one.default, ir.Call) and last_name(one.default.function) in _FIELD_MAKERS:
                schema |= self._options(one.default, one.frame, schema)
                is_optional = "default" in schema or "default_factory" in dict(one.default.keywords)
            elif is_optional := one.default is not None:
                schema["default"] = expressions.delay(self.m, one.frame, one.default)
            described[one.name] = self._sorted(schema)
            required += [] if is_optional else [Const(one.name, one.site)]
        whole: Schema = {"properties": self.m.new_table(described, self.site), "type": self._word("object")}
        return whole | ({"required": self.m.new_list(tuple(required), self.site)} if required else {})

    def _type(self, annotation: ir.Expr, frame: Frame) -> Schema:
        match annotation:
            case ir.Constant(value=None):
                return {"type": self._word("null")}
            case ir.Constant(value=str(quoted)):
                return self._type(_unquoted(quoted, annotation.site), frame)
            case ir.Operation(operator="|"):
                return self._any_of(annotation.operands, frame)
            case ir.Subscript(index=ir.Display(kind="tuple", items=arguments)) if arguments:
                return self._generic(annotation.value, arguments, frame)
            case ir.Subscript():
                return self._generic(annotation.value, (annotation.index,), frame)
        return self._generic(annotation, (), frame)

    def _generic(self, origin: ir.Expr, arguments: tuple[ir.Expr, ...], frame: Frame) -> Schema:
        name = last_name(origin)
        if name in _TYPES:
            return {"type": self._word(_TYPES[name])}
        if name in _FORMATS:
            return {"format": self._word(_FORMATS[name]), "type": self._word("string")}
        if name in _ARRAYS:
            items = self._sorted(self._type(arguments[0], frame) if arguments else {})
            unique = {"uniqueItems": Const(True, self.site)} if name in _SETS else {}
            return {"items": items, "type": self._word("array"), **unique}
        if name in _OBJECTS:
            values = self._type(arguments[-1], frame) if arguments else {}
            others = self._sorted(values) if values else Const(True, self.site)
            return {"additionalProperties": others, "type": self._word("object")}
        match name, arguments:
            case "Optional", (inner,):
                return self._any_of((inner, ir.Constant(origin.site, None)), frame)
            case "Union", _:
                return self._any_of(arguments, frame)
            case "Literal", _:
                return self._choices(tuple(self._literal(argument, frame) for argument in arguments), frame)
            case "Annotated", (inner, *notes):
                return self._annotated(self._type(inner, frame), notes, frame)
            case _, (inner,) if name in _TRANSPARENT:
                return self._type(inner, frame)
        return self._named(origin, frame)

    def _annotated(self, schema: Schema, notes: list[ir.Expr], frame: Frame) -> Schema:
        for note in notes:
            if isinstance(note, ir.Call) and last_name(note.function) in _FIELD_MAKERS:
                schema |= self._options(note, frame, schema)
            elif isinstance(note, ir.Text | ir.Constant):
                schema["description"] = expressions.delay(self.m, frame, note)
        return schema

    def _named(self, name: ir.Expr, frame: Frame) -> Schema:
        """The schema for a name: a `$ref` to a class of the project, or what a type alias stands for."""
        if not isinstance(name, ir.Name | ir.Attribute) or frame.module is None:
            return {}
        alias = _alias(name, frame)
        if alias is not None and self._aliases < _NESTED_ALIASES:
            self._aliases += 1
            schema = self._type(alias, frame)
            self._aliases -= 1
            return schema
        cls = self.m.force(expressions.delay(self.m, frame, name))
        if not isinstance(cls, Class):
            return {}
        if cls.info.name not in self._definitions and not self.m.exhausted:
            self._definitions[cls.info.name] = None
            self._definitions[cls.info.name] = self._sorted(self.described(cls.info))
        return {"$ref": self._word(f"#/$defs/{cls.info.name}")}

    def _any_of(self, options: Iterable[ir.Expr], frame: Frame) -> Schema:
        schemas = tuple(self._sorted(self._type(option, frame)) for option in options)
        return {"anyOf": self.m.new_list(schemas, self.site)}

    def _literal(self, argument: ir.Expr, frame: Frame) -> Item:
        """`Literal[*names]` and `Literal[tuple(names)]` list the members of a collection."""
        is_spread = isinstance(argument, ir.Starred | ir.Call)
        value = expressions.delay(
            self.m, frame, argument.value if isinstance(argument, ir.Starred) else argument
        )
        return Spread(value) if is_spread else value

    def _choices(self, items: tuple[Item, ...], frame: Frame | None = None) -> Schema:
        choices = self.m.new_list(items, self.site)
        values = plain(sequences.members(self.m, choices, frame or Frame(None), self.site))
        first = text.constant(self.m, values[0]) if values else None
        kind = self._word(_TYPES[type(first.value).__name__] if first else "string")
        if values and len(values) == 1 and frame is not None:
            return {"const": values[0], "type": kind}
        return {"enum": choices, "type": kind}

    def _options(self, call: ir.Call, frame: Frame, schema: Schema) -> Schema:
        """The schema keys that the arguments of `Field(...)` add."""
        given = dict(call.keywords) | ({"default": call.arguments[0]} if call.arguments else {})
        is_array = "items" in schema
        keys = _FIELD_OPTIONS | {name: pair[is_array] for name, pair in _LENGTH_OPTIONS.items()}
        read = partial(expressions.delay, self.m, frame)
        # The `...` of a required field is lowered as an Opaque.
        options = {
            keys[name]: read(value)
            for name, value in given.items()
            if name in keys and not isinstance(value, ir.Opaque)
        }
        extra = self.m.force(read(given["json_schema_extra"])) if "json_schema_extra" in given else None
        if isinstance(extra, Dict):
            options |= {str(key): value for key, value in self.m.entries(extra).known.items()}
        return options

    def _is_reference(self, schema: Schema) -> bool:
        """Whether the schema is a class, or an optional class. Pydantic gives such a field no title."""
        if "anyOf" not in schema:
            return "$ref" in schema
        options = sequences.members(self.m, schema["anyOf"], Frame(None), self.site)
        first = options[0] if len(options) == 2 else None
        return isinstance(first, Dict) and "$ref" in self.m.entries(first).known

    def _sorted(self, schema: Schema) -> Dict:
        return self.m.new_table(dict(sorted(schema.items())), self.site)

    def _word(self, word: str) -> Const:
        return Const(word, self.site)


def _fields(info: ClassInfo) -> Iterable[Property]:
    for name in info.field_order:
        found = None if name.startswith("_") or name == "model_config" else info.lookup(name)
        if found and isinstance(field := found[1], tuple):
            node = field[0]
            yield Property(name, node.site, node.annotation, node.value, objects.class_frame(found[0], field))


def _alias(name: ir.Expr, frame: Frame) -> ir.Expr | None:
    """The type that a global of the same module stands for, as in `Mode = Literal["a", "b"]`."""
    bindings = frame.module.binding(dotted(name)) if frame.module else []
    node = next(iter(bindings[-1].code()), None) if bindings else None
    value = node.value if isinstance(node, ir.Assign) else None
    return value if isinstance(value, ir.Subscript | ir.Operation) else None


def _unquoted(quoted: str, site: Site) -> ir.Expr:
    """An approximation of a quoted annotation from its first and last names, which is enough for a size."""
    names = [ir.Name(site, word) for word in re.findall(r"\w+", quoted) if word not in ("None", "Optional")]
    if not names:
        return ir.Constant(site, None)
    return ir.Subscript(site, names[0], names[-1]) if len(names) > 1 else names[0]
