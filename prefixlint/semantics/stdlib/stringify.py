"""Turning values into text, and editing text."""

from __future__ import annotations

from functools import partial

from msgspec.structs import replace

from prefixlint.interpreter import sequences, text
from prefixlint.interpreter.machine import Machine
from prefixlint.interpreter.values import NONE, Arguments, Const, List, Tuple, Value
from prefixlint.semantics import dumps, formatting, strings
from prefixlint.semantics.registry import models
from prefixlint.source import ir
from prefixlint.source.syntax import walk


@models("str", needs=0)
def _str(m: Machine, arguments: Arguments) -> Value:
    return text.as_text(m, arguments.get(0) or Const("", arguments.site), arguments.site, arguments.frame)


@models("format")
def _format(m: Machine, arguments: Arguments) -> Value:
    return text.as_text(m, arguments.positional[0], arguments.site, arguments.frame, spec=arguments.get(1))


@models("repr", conversion="r")
@models("ascii", conversion="a")
def _repr(m: Machine, arguments: Arguments, *, conversion: str) -> Value:
    return text.as_text(m, arguments.positional[0], arguments.site, arguments.frame, conversion)


@models("io.StringIO", needs=0)
def _buffer(m: Machine, arguments: Arguments) -> Value:
    return m.new_list(arguments.positional[:1], arguments.site, "buffer")


@models("print", needs=0)
def _print(m: Machine, arguments: Arguments) -> Value:
    if isinstance(file := m.force(arguments.keywords.get("file", NONE)), List):
        separator = arguments.keywords.get("sep", Const(" ", arguments.site))
        line = text.join(m, separator, Tuple(arguments.positional, arguments.site), arguments)
        sequences.append(m, file, line)
        sequences.append(m, file, arguments.keywords.get("end", Const("\n", arguments.site)))
    return NONE


@models("textwrap.dedent", is_docstring=False)
@models("inspect.cleandoc", is_docstring=True)
def _dedent(m: Machine, arguments: Arguments, *, is_docstring: bool) -> Value:
    return m.each(arguments.positional[0], partial(strings.dedent, m, is_docstring=is_docstring))


@models("textwrap.indent", needs=2)
def _indent(m: Machine, arguments: Arguments) -> Value:
    return m.each(arguments.positional[0], lambda one: strings.indent(m, one, arguments.positional[1]))


@models("string.Template")
def _template(m: Machine, arguments: Arguments) -> Value:
    return formatting.dollar_template(m, arguments.positional[0])


@models("json.dumps", "ujson.dumps", "simplejson.dumps")
def _json_dumps(m: Machine, arguments: Arguments) -> Value:
    return dumps.dumps(m, arguments.positional[0], dumps.json_style(m, arguments))


@models("orjson.dumps")
def _orjson_dumps(m: Machine, arguments: Arguments) -> Value:
    nodes = walk(arguments.node) if arguments.node else ()
    sorts = any(isinstance(node, ir.Attribute) and node.name == "OPT_SORT_KEYS" for node in nodes)
    style = dumps.Style(
        arguments.site, arguments.frame, sorts_keys=sorts, escapes=False, comma=",", colon=":"
    )
    return dumps.dumps(m, arguments.positional[0], style)


@models("yaml.dump", "yaml.safe_dump", "pprint.pformat")
def _sorting_dump(m: Machine, arguments: Arguments) -> Value:
    keywords = {name.replace("sort_dicts", "sort_keys"): value for name, value in arguments.keywords.items()}
    style = dumps.json_style(m, replace(arguments, keywords=keywords), sorts_by_default=True)
    return dumps.dumps(m, arguments.positional[0], replace(style, is_exact=False, indent=None))
