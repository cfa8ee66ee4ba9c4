"""Lowers Handlebars and Mustache, with the helpers of Dotprompt and Semantic Kernel.

Only data could tell whether a Mustache section is a loop or a condition. It is taken for a loop when it
writes its own item, and for a condition otherwise.
"""

import re
from collections.abc import Iterator

from msgspec import Struct, field

from prefixlint.model.site import Site
from prefixlint.source import ir
from prefixlint.source.ir import Body
from prefixlint.templates.handlebars_tags import Token, split_tags
from prefixlint.templates.output import assign, call, switch_role, write, write_fixed, write_slot
from prefixlint.templates.slots import attributes_of
from prefixlint.templates.source import Locate, TemplateError, check_nesting

_WORD = re.compile(r""""[^"]*+"|'[^']*+'|[()|]|(?:\[[^\[\]]*+\]|[^\s()|="'])++=?|\S""")
_SEGMENT = re.compile(r"\[([^\[\]]*+)\]|([^./\[\]]++)")
_INTEGER = re.compile(r"-?[0-9]{1,18}")
_KEYWORDS = {"true": True, "false": False, "null": None, "undefined": None}
_LOOP_STATE = frozenset({"@index", "@key", "@first", "@last"})
_COMPARISONS = {"ifEquals": "==", "unlessEquals": "!=", "eq": "==", "equals": "==", "ne": "!="}


class _Words(Struct):
    """The content of a tag, or of parentheses in it."""

    name: str
    head: ir.Expr
    arguments: list[ir.Expr] = field(default_factory=list)
    keywords: dict[str, ir.Expr] = field(default_factory=dict)
    binds: list[str] = field(default_factory=list)


class _Context(Struct):
    """A block whose item is what `this` and bare names mean inside it."""

    item: str
    binds: list[str]
    hides_names: bool
    """A Handlebars block does; a Mustache section falls back to the names around it."""
    used: bool = False


def lower_handlebars(text: str, locate: Locate, markers: re.Pattern[str] | None) -> Body:
    body, stray = _Lowering(text, locate, markers).until_closed(0)
    if stray:
        raise _error(locate(stray.start, stray.end), "this tag belongs to no block")
    return body


def _error(site: Site, reason: str) -> TemplateError:
    return TemplateError(f"line {site.line}: {reason}")


def _is_else(token: Token) -> bool:
    return token.kind == "else" or (token.kind == "^" and not token.code)


class _Lowering:
    def __init__(self, text: str, locate: Locate, markers: re.Pattern[str] | None) -> None:
        self._text = text
        self._locate = locate
        self._markers = markers
        self._tokens = split_tags(text, locate)
        self._contexts: list[_Context] = []

    def until_closed(self, depth: int) -> tuple[Body, Token | None]:
        """The statements up to an `else` or a closing tag, and that tag."""
        check_nesting(depth)
        body: list[ir.Stmt] = []
        for token in self._tokens:
            if token.kind == "text":
                body += write_fixed(self._text, token.start, token.end, self._locate, self._markers)
            elif token.kind == "/" or _is_else(token):
                return tuple(body), token
            elif token.kind in ("slot", ">"):
                body += self._inline(token)
            else:
                body += self._block(token, depth + 1)
        return tuple(body), None

    def _inline(self, token: Token) -> Iterator[ir.Stmt]:
        site = self._locate(token.start, token.end)
        words = self._parse(token.code, site)
        if token.kind == ">":
            yield from _partial(words, site)
        elif words.name == "role" and words.arguments:
            yield switch_role(site, words.arguments[0])
        elif words.name == "history" and not self._contexts:
            yield switch_role(site, "history")
        elif not (words.name == "section" and words.arguments):
            yield write_slot(site, _value(words, site))

    def _block(self, token: Token, depth: int, opened_as: str | None = None) -> Body:
        site = self._locate(token.start, token.end)
        words = self._parse(token.code, site)
        opened_as = opened_as or words.name
        is_section = token.kind != "^" and not (words.arguments or words.keywords)
        context = _Context(f"<item {depth}>", words.binds, hides_names=not is_section)
        outer = self._contexts
        if is_section or words.name in ("each", "with"):
            self._contexts = [*outer, context]
        body, end = self.until_closed(depth)
        self._contexts = outer
        otherwise: Body = ()
        if end and end.kind == "else" and end.code:
            otherwise = self._block(end, depth + 1, opened_as)
        else:
            if end and _is_else(end):
                otherwise, end = self.until_closed(depth)
            if not end or end.kind != "/" or end.code != opened_as:
                raise _error(site, f"the block {opened_as!r} is not closed")
        if token.kind == "#>":
            return tuple(_partial(words, site))
        if token.kind == "#*":
            return ()
        if token.kind == "^":
            body, otherwise = otherwise, body
        return _block_statements(words, context, body, otherwise, site)

    def _parse(self, code: str, site: Site) -> _Words:
        if code.startswith("="):
            raise _error(site, "changing the delimiters is not supported")
        return self._words([*reversed(_WORD.findall(code))], site, 0)

    def _words(self, pending: list[str], site: Site, depth: int) -> _Words:
        check_nesting(depth)
        if not pending:
            raise _error(site, "a tag is empty")
        words = _Words(pending[-1], self._operand(pending, site, depth))
        while pending and pending[-1] != ")":
            if pending[-2:] == ["|", "as"]:
                words.binds = [word for word in reversed(pending[:-2]) if word != "|"]
                pending.clear()
            elif pending[-1].endswith("=") and len(pending) > 1:
                keyword = pending.pop()[:-1]
                words.keywords[keyword] = self._operand(pending, site, depth)
            else:
                words.arguments.append(self._operand(pending, site, depth))
        return words

    def _operand(self, pending: list[str], site: Site, depth: int) -> ir.Expr:
        word = pending.pop()
        if word == "(":
            inner = self._words(pending, site, depth + 1)
            if not pending:
                raise _error(site, "a parenthesis is not closed")
            pending.pop()
            return _value(inner, site)
        if word[0] in "'\"":
            return ir.Constant(site, word[1:-1])
        if word in _KEYWORDS:
            return ir.Constant(site, _KEYWORDS[word])
        if word in _LOOP_STATE:
            return ir.Opaque(site, "the state of a template's loop")
        return ir.Constant(site, int(word)) if _INTEGER.fullmatch(word) else self._path(word, site)

    def _path(self, word: str, site: Site) -> ir.Expr:
        names = [bracketed or plain for bracketed, plain in _SEGMENT.findall(word)]
        contexts = self._contexts[: max(len(self._contexts) - word.count("../"), 0)]
        of_item = not names or names[0] == "this" or word.startswith("./")
        if names and names[0].startswith("@"):
            contexts = []
        if names and names[0] in ("this", "@root"):
            del names[0]
        if of_item or not any(names[0] in context.binds for context in contexts if names):
            for context in reversed(contexts):
                if of_item or context.hides_names:
                    context.used = True
                    return attributes_of(ir.Name(site, context.item), names)
        if not names:
            return ir.Opaque(site, "all of a template's variables")
        return attributes_of(ir.Name(site, names[0].removeprefix("@")), names[1:])


def _partial(words: _Words, site: Site) -> Iterator[ir.Stmt]:
    yield from (assign(site, name, value) for name, value in words.keywords.items())
    name = words.name.strip("'\"")
    if site.path.endswith(".prompt"):
        # Dotprompt keeps the partial `name` in this file.
        name = f"_{name}.prompt"
    yield write(call(site, "template.include", words.head if words.name == "(" else ir.Constant(site, name)))


def _value(words: _Words, site: Site) -> ir.Expr:
    match words.name, words.arguments:
        case _, [] if not words.keywords:
            return words.head
        case "json", [value]:
            return call(site, "json.dumps", value, **words.keywords)
        case "lookup", [value, key]:
            return ir.Subscript(site, value, key)
        case name, [left, right] if name in _COMPARISONS:
            return ir.Compare(site, _COMPARISONS[name], left, right)
    return call(site, f"template.filter.{words.name}", *words.arguments, **words.keywords)


def _block_statements(words: _Words, context: _Context, body: Body, otherwise: Body, site: Site) -> Body:
    item = ir.Name(site, context.item)
    subject = words.arguments[0] if words.arguments else words.head
    if words.name == "message" and "role" in words.keywords:
        return (switch_role(site, words.keywords["role"]), *body)
    if words.name == "unless":
        body, otherwise = otherwise, body
    elif words.name == "with":
        body = (*(assign(site, name, subject) for name in (context.item, *words.binds[:1])), *body)
    elif words.name == "each" or context.used:
        values: tuple[ir.Expr, ...] = (item, ir.Opaque(site, "the state of a template's loop"))
        names = (assign(site, name, value) for name, value in zip(words.binds, values, strict=False))
        body = (ir.For(site, item, subject, (*names, *body)),)
        if not otherwise:
            return body
    elif words.name != "if":
        subject = _value(words, site)
    return (ir.If(site, ((subject, body),), otherwise),)
