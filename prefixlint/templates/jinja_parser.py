"""Jinja's own parser, made to keep character offsets and to accept the tags of extensions.

Jinja's nodes know only a line number, which they copy from their tokens. Here each token carries its offset
in that field instead.
"""

from collections.abc import Callable, Iterator
from functools import cache
from typing import Any, TypeVar

from jinja2 import Environment, TemplateSyntaxError, nodes
from jinja2.lexer import Token, TokenStream
from jinja2.parser import Parser

from prefixlint.templates.source import Locate, TemplateError, check_nesting

N = TypeVar("N", bound=nodes.Node)
Span = tuple[int, int]

# Nunjucks has a second spelling.
_TAG_SYNONYMS = {"elseif": "elif"}
_JINJA_TAGS = frozenset(
    {"autoescape", "block", "break", "call", "continue", "do", "extends", "filter", "for", "from", "if"}
    | {"import", "include", "macro", "print", "set", "with"}
)


class Tag:
    """A tag that Jinja itself does not have. Jinja forbids new node types, so a Const holds it."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.arguments: list[nodes.Expr] = []
        self.keywords: dict[str, nodes.Expr] = {}
        self.body: list[nodes.Node] | None = None


@cache
def _environment(trim_blocks: bool, lstrip_blocks: bool, keep_trailing_newline: bool) -> Environment:
    return Environment(
        trim_blocks=trim_blocks,
        lstrip_blocks=lstrip_blocks,
        keep_trailing_newline=keep_trailing_newline,
        extensions=["jinja2.ext.do", "jinja2.ext.loopcontrols"],
    )


class SpanParser(Parser):
    """A parser that records each node's span. `text` may have only `\\n` line breaks, or offsets shift."""

    def __init__(self, text: str, whitespace: tuple[bool, bool, bool]) -> None:
        super().__init__(_environment(*whitespace), "")
        self.spans: dict[int, Span] = {}
        self.slots: dict[int, Span] = {}
        """For the expression in each `{{ }}`, the span with its braces."""
        self._text = text
        self._spanned: list[nodes.Node] = []
        self._previous_end: dict[int, int] = {}
        self._tag_names: set[str] = set()
        self._depth = 0

    def parse_text(self, locate: Locate) -> list[nodes.Node]:
        lexed = False
        try:
            tokens = list(self._tokens())
            lexed = True
            self.stream = TokenStream(tokens, None, None)
            return self.subparse()
        except TemplateSyntaxError as error:
            offset = error.lineno if lexed else len("\n".join(self._text.split("\n")[: error.lineno]))
            raise TemplateError(f"line {locate(offset, offset).line}: {error.message}") from error
        except (ValueError, SyntaxError) as error:
            raise TemplateError("a number that cannot be read") from error

    def _tokens(self) -> Iterator[Token]:
        lexer = self.environment.lexer
        cursor = last_end = 0
        last_type = ""
        for line, kind, written in lexer.tokeniter(self._text, None):
            # The lexer skips only whitespace that a tag strips.
            start = self._text.index(written, cursor)
            cursor = start + len(written)
            for token in lexer.wrap([(line, kind, written)]):
                value = token.value
                if last_type == "block_begin" and token.type == "name":
                    value = _TAG_SYNONYMS.get(value, value)
                    self._tag_names.add(value)
                self._previous_end[start] = last_end
                last_end = cursor if kind == "data" else start + len(written.rstrip())
                last_type = token.type
                yield Token(start, token.type, value)
        self._previous_end[-1] = last_end

    def _end(self) -> int:
        """Where the last token that was consumed ends."""
        current = self.stream.current
        return self._previous_end[-1 if current.type == "eof" else current.lineno]

    def _mark(self, node: N, start: int) -> N:
        # Holding the node keeps its id from being reused.
        self._spanned.append(node)
        self.spans.setdefault(id(node), (start, self._end()))
        return node

    def _start_of(self, node: nodes.Node | None) -> int:
        return self.spans.get(id(node), (self.stream.current.lineno,))[0]

    def _nested(self, parse: Callable[[], N]) -> N:
        start = self.stream.current.lineno
        self._depth += 1
        check_nesting(self._depth)
        node = self._mark(parse(), start)
        self._depth -= 1
        return node

    def parse_expression(self, with_condexpr: bool = True) -> nodes.Expr:
        return self._nested(lambda: Parser.parse_expression(self, with_condexpr))

    def parse_primary(self, *arguments: Any, **keywords: Any) -> nodes.Expr:
        start = self.stream.current.lineno
        return self._mark(super().parse_primary(*arguments, **keywords), start)

    def parse_subscript(self, node: nodes.Expr) -> nodes.Getattr | nodes.Getitem:
        start = self._start_of(node)
        return self._mark(super().parse_subscript(node), start)

    def parse_call(self, node: nodes.Expr) -> nodes.Call:
        start = self._start_of(node)
        return self._mark(super().parse_call(node), start)

    def parse_filter(self, node: nodes.Expr | None, start_inline: bool = False) -> nodes.Expr | None:
        start = self._start_of(node)
        filtered = super().parse_filter(node, start_inline)
        return filtered and self._mark(filtered, start)

    def subparse(self, end_tokens: tuple[str, ...] | None = None) -> list[nodes.Node]:
        """Unlike Jinja's, this lists text and slots beside the statements, with no Output around them."""
        body: list[nodes.Node] = []
        while self.stream:
            token = next(self.stream)
            if token.type == "data":
                body.append(self._mark(nodes.TemplateData(token.value), token.lineno))
            elif token.type == "variable_begin":
                body.append(self.parse_tuple(with_condexpr=True))
                self.stream.expect("variable_end")
                self.slots[id(body[-1])] = (token.lineno, self._end())
            elif end_tokens and self.stream.current.test_any(*end_tokens):
                break
            else:
                body.append(self._nested(lambda: self._statement(end_tokens or ())))
                self.stream.expect("block_end")
                self.spans[id(body[-1])] = (token.lineno, self._end())
        return body

    def _statement(self, end_tokens: tuple[str, ...]) -> nodes.Node:
        token = self.stream.current
        name = token.value
        if token.type == "name" and name.startswith(("end", "elif", "else")):
            self.fail(f"unexpected {name!r}" + (f", expected {end_tokens[-1][5:]!r}" if end_tokens else ""))
        if token.type == "name" and name not in _JINJA_TAGS:
            return nodes.Const(self._extension_tag())
        statement = self.parse_statement()
        assert isinstance(statement, nodes.Node)
        return statement

    def _extension_tag(self) -> Tag:
        tag = Tag(next(self.stream).value)
        while self.stream.current.type not in ("block_end", "eof"):
            if self.stream.current.type == "name" and self.stream.look().type == "assign":
                keyword = next(self.stream).value
                next(self.stream)
                tag.keywords[keyword] = self.parse_expression()
            else:
                tag.arguments.append(self.parse_expression())
            self.stream.skip_if("comma")
        if f"end{tag.name}" in self._tag_names:
            tag.body = self.parse_statements((f"name:end{tag.name}",), drop_needle=True)
        return tag
