"""JSON with sites. Comments and trailing commas are accepted, as in JSONC."""

import json
import re
from collections.abc import Iterator

from prefixlint.source import ir
from prefixlint.templates.source import Lines, TemplateError, check_nesting

_TOKEN = re.compile(r'(?:\s++|//[^\n]*+|/\*.*?\*/)*+("(?:[^"\\]++|\\.)*+"|[\w.+-]++|.|\Z)', re.DOTALL)


def parse_json(lines: Lines) -> ir.Expr:
    reader = _Reader(lines)
    value = reader.value(0)
    reader.expect("")
    return value


class _Reader:
    def __init__(self, lines: Lines) -> None:
        self._lines = lines
        self._end = 0
        self._tokens = _TOKEN.finditer(lines.text)
        self._token = next(self._tokens)

    def _advance(self) -> None:
        self._end = self._token.end()
        self._token = next(self._tokens, self._token)

    def _error(self, expected: str) -> TemplateError:
        return TemplateError(f"line {self._lines.locate(*self._token.span(1)).line}: expected {expected}")

    def expect(self, token: str) -> None:
        if self._token[1] != token:
            raise self._error(repr(token) if token else "the end of the file")
        self._advance()

    def _members(self, closer: str) -> Iterator[None]:
        self._advance()
        while self._token[1] != closer:
            yield
            if self._token[1] != closer:
                self.expect(",")
        self._advance()

    def value(self, depth: int) -> ir.Expr:
        check_nesting(depth)
        start = self._token.start(1)
        if self._token[1] == "[":
            items = tuple(self.value(depth + 1) for _ in self._members("]"))
            return ir.Display(self._lines.locate(start, self._end), "list", items)
        if self._token[1] != "{":
            return self._scalar()
        entries = {}
        for _ in self._members("}"):
            if not self._token[1].startswith('"'):
                raise self._error("a key in double quotes")
            key = self._scalar()
            self.expect(":")
            entries[key.value] = (key, self.value(depth + 1))
        return ir.DictDisplay(self._lines.locate(start, self._end), tuple(entries.values()))

    def _scalar(self) -> ir.Constant:
        try:
            constant = ir.Constant(self._lines.locate(*self._token.span(1)), json.loads(self._token[1]))
        except ValueError as error:
            raise self._error("a JSON value") from error
        self._advance()
        return constant
