"""YAML with sites, built from the parser's events so that depth and aliases are limited before they cost."""

from collections.abc import Iterator
from typing import Any

import yaml

from prefixlint.source import ir
from prefixlint.templates.source import Lines, TemplateError, check_nesting

MAX_ALIASED_SIZE = 5_000_000
"""Values and characters that aliases may repeat in all. A few hundred bytes can stand for billions."""

MAX_NUMBER_CHARACTERS = 100
"""A longer number stays text, since converting one in base 60 takes quadratic time."""

_TYPED = frozenset(f"tag:yaml.org,2002:{name}" for name in ("null", "bool", "int", "float"))


def parse_yaml(lines: Lines) -> ir.Expr:
    """Several documents give a list of them. An application's own tags are ignored."""
    try:
        documents = tuple(_Reader(lines).documents())
    except yaml.MarkedYAMLError as error:
        line = f"line {error.problem_mark.line + 1}: " if error.problem_mark else ""
        raise TemplateError(f"{line}{error.problem}") from error
    except (yaml.YAMLError, ValueError) as error:
        raise TemplateError(str(error).partition("\n")[0]) from error
    whole = lines.locate(0, len(lines.text))
    if len(documents) > 1:
        return ir.Display(whole, "list", documents)
    return documents[0] if documents else ir.Constant(whole, None)


class _Reader:
    def __init__(self, lines: Lines) -> None:
        self._lines = lines
        self._events: Iterator[Any] = yaml.parse(lines.text, getattr(yaml, "CSafeLoader", yaml.SafeLoader))
        self._scalars: Any = yaml.SafeLoader("")
        self._anchors: dict[str, tuple[ir.Expr, int, int]] = {}
        self._size = 0
        self._aliased = 0
        self._deepest = 0

    def documents(self) -> Iterator[ir.Expr]:
        return (self._value(event, 0) for event in self._events if isinstance(event, yaml.NodeEvent))

    def _value(self, event: Any, depth: int) -> ir.Expr:
        if isinstance(event, yaml.AliasEvent):
            return self._alias(event, depth)
        check_nesting(depth)
        size, deepest = self._size, self._deepest
        self._size += 1
        self._deepest = depth
        value = self._scalar(event) if isinstance(event, yaml.ScalarEvent) else self._collection(event, depth)
        if event.anchor:
            self._anchors[event.anchor] = (value, self._size - size, self._deepest - depth)
        self._deepest = max(self._deepest, deepest)
        return value

    def _alias(self, event: Any, depth: int) -> ir.Expr:
        if event.anchor not in self._anchors:
            raise TemplateError(
                f"line {event.start_mark.line + 1}: *{event.anchor} is undefined or holds itself"
            )
        value, size, height = self._anchors[event.anchor]
        check_nesting(depth + height)
        self._deepest = max(self._deepest, depth + height)
        self._size += size
        self._aliased += size
        if self._aliased > MAX_ALIASED_SIZE:
            raise TemplateError(f"its aliases repeat more than {MAX_ALIASED_SIZE:,} values and characters")
        return value

    def _collection(self, opening: Any, depth: int) -> ir.Expr:
        items = []
        while not isinstance(event := next(self._events), yaml.CollectionEndEvent):
            items.append(self._value(event, depth + 1))
        end: Any = event.end_mark
        site = self._lines.locate(opening.start_mark.index, end.index)
        if isinstance(opening, yaml.SequenceStartEvent):
            return ir.Display(site, "list", tuple(items))
        merged: list[tuple[ir.Expr | None, ir.Expr]] = []
        own: list[tuple[ir.Expr | None, ir.Expr]] = []
        for key, value in zip(items[::2], items[1::2], strict=True):
            if isinstance(key, ir.Constant) and key.value == "<<":
                for source in reversed(value.items) if isinstance(value, ir.Display) else (value,):
                    merged += source.entries if isinstance(source, ir.DictDisplay) else ()
            else:
                own.append((key, value))
        latest = {
            key.value if isinstance(key, ir.Constant) else key: (key, value) for key, value in merged + own
        }
        return ir.DictDisplay(site, tuple(latest.values()))

    def _scalar(self, event: Any) -> ir.Constant:
        value, start, end = event.value, event.start_mark.index, event.end_mark.index
        self._size += len(value)
        if event.style in ("|", ">"):
            start = self._lines.text.find("\n", start, end) + 1 or end
        elif event.implicit[0] and len(value) <= MAX_NUMBER_CHARACTERS:
            tag = self._scalars.resolve(yaml.ScalarNode, value, event.implicit)
            if tag in _TYPED:
                value = self._scalars.yaml_constructors[tag](self._scalars, yaml.ScalarNode(tag, value))
        return ir.Constant(self._lines.locate(start, end), value)
