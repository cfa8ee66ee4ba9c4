"""A module as a list of definitions, each parsed only when its code is asked for.

Public methods record their query in the journal, so that the cache knows what a result depends on.
"""

from __future__ import annotations

import re
import symtable
import sys
import warnings
from bisect import bisect_right
from collections import deque
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import groupby

from msgspec.structs import replace

from prefixlint.cache.memory import remembered, shelf_for
from prefixlint.cache.packing import digest
from prefixlint.model.site import Site
from prefixlint.source import ir
from prefixlint.source.bindings import bound_names
from prefixlint.source.complexity import check_depth
from prefixlint.source.journal import Journal
from prefixlint.source.limits import MAX_CLASS_NESTING
from prefixlint.source.literals import plain_string, trivial_statement
from prefixlint.source.mask import header_end, mask_code
from prefixlint.source.mutations import changed_in
from prefixlint.source.outline import (
    Irregular,
    Kind,
    Span,
    first_code,
    has_effect,
    indentation,
    split_class,
    split_module,
)
from prefixlint.source.source import Refused, Source
from prefixlint.source.syntax import statements

_WORD_BYTES = bytes(
    byte if byte > 127 or chr(byte).isalnum() or byte == ord("_") else 32 for byte in range(256)
)


class Definition:
    """A function, class or other statement directly in a module or in such a class.

    Docstrings and `pass` are not definitions. `text` includes decorators; `site` starts at the keyword.
    The query that found it covers its `identity`. Reading the body of a class records a further one.
    """

    def __init__(self, module: Module, owner: Definition | None, index: int, span: Span) -> None:
        self.module = module
        self.owner = owner
        self.index = index
        self.span = span
        self.kind: Kind = span.kind
        self.name = span.name
        self._source = module._source
        self._code: tuple[ir.Stmt, ...] | None = None
        self._refusal: Refused | None = None
        self._members: list[Definition] | None = None
        self._bindings: dict[str, list[Definition]] | None = None

    def __repr__(self) -> str:
        return f"<{self.kind} {self.qualified_name} at {self.module.path}:{self.site.line}>"

    @property
    def qualified_name(self) -> str:
        """`Class.method`, without the module. A statement has the name of its class, or none."""
        outer = self.owner.qualified_name if self.owner else ""
        return f"{outer}.{self.name}" if outer and self.name else outer or self.name

    @property
    def text(self) -> str:
        self._note_body_read()
        return self._text

    @cached_property
    def site(self) -> Site:
        return self._source.site(self.span.keyword, self.span.end)

    @property
    def line_count(self) -> int:
        return self.text.count("\n") + 1

    @cached_property
    def body_start(self) -> int:
        """The offset after the header of a function or class."""
        return header_end(self.module._mask, self.span.keyword, self.span.end)

    @property
    def mask(self) -> str:
        """The text with its strings and comments blanked."""
        self._note_body_read()
        return self.module._mask[self.span.start : self.span.end]

    @property
    def masked_header(self) -> str:
        return self.module._mask[self.span.keyword : self.body_start]

    @property
    def masked_decorators(self) -> str:
        return self.module._mask[self.span.start : self.span.keyword]

    @cached_property
    def identity(self) -> tuple[object, ...]:
        """Its site and the digest of its text, without a class's members; then the same of its owners."""
        start, end = self.span.start, self.span.end
        own = self._source.text[start : self._split()[0].span.start if self._split() else end]
        outer = self.owner.identity if self.owner else (self.module.name,)
        return (self._source.site(start, end), digest(own), *outer)

    @property
    def members(self) -> list[Definition]:
        self._note_body_read()
        return self._split()

    def members_holding(self, kind: Kind, text: str = "") -> list[Definition]:
        """The members of one kind that hold a text. A cached result survives edits to the other members."""
        self.module._journal.asked.add(("members", self.module.path, self.site, kind, text))
        if (found := self._holding.get((kind, text))) is None:
            found = [one for one in self._split() if one.kind == kind and text in one._text]
            self._holding[kind, text] = found
        return found

    @cached_property
    def _holding(self) -> dict[tuple[Kind, str], list[Definition]]:
        return {}

    def methods_changing(self, field: str) -> list[Definition]:
        """The methods of this class that assign or change a field of `self`."""
        self.module._journal.asked.add(("writers", self.module.path, self.site, field))
        key = f"self.{field}"
        methods = (one for one in self._split() if one.kind == "function" and key in one._text)
        return [one for one in methods if key in changed_in(one.mask)]

    def _split(self) -> list[Definition]:
        if self._members is None:
            self._members = []
            if self.kind == "class":
                try:
                    if self.qualified_name.count(".") >= MAX_CLASS_NESTING:
                        raise Refused(
                            f"classes are nested more than {MAX_CLASS_NESTING} deep", self.span.start
                        )
                    self._members = _definitions(self.module, self, split_class(self.module._mask, self.span))
                except Refused as refusal:
                    self.module._refuse_outline(refusal)
        return self._members

    def binding(self, name: str) -> list[Definition]:
        """The members of this class that may bind or mutate a name."""
        self.module._journal.asked.add(("member", self.module.path, self.site, name))
        if self._bindings is None:
            self._bindings = _index_bindings(self._split())
        return self._bindings.get(name, [])

    def code(self) -> tuple[ir.Stmt, ...]:
        """The lowered statements, without a class's body. Empty, and reported, if parsing fails."""
        if self._code is None:
            span = self.span
            trivial = trivial_statement(self._source, self.module._mask, span.start, span.end)
            self._code = trivial or self._parse()
        if self._refusal:
            self.module._refuse(self._refusal)
        return self._code

    @property
    def _text(self) -> str:
        return self._source.text[self.span.start : self.span.end]

    def _note_body_read(self) -> None:
        if self.kind == "class":
            self.module._note_all_read()

    def _parse(self) -> tuple[ir.Stmt, ...]:
        key = (self.site, self.owner is None, indentation(self.module._mask, self.span.start), self._text)
        try:
            return remembered(shelf_for("code", self.module.path), key, tuple[ir.Stmt, ...], self._lower)
        except Refused as refusal:
            self._refusal = refusal
            return ()

    def _lower(self) -> tuple[ir.Stmt, ...]:
        from prefixlint.source import parsing

        source, mask, span = self._source, self.module._mask, self.span
        indented = self.owner is not None
        if self.kind != "class":
            return parsing.lower_statements(source, mask, span.start, span.end, indented=indented)
        start = first_code(mask, self.body_start, span.end)
        first_statement = re.split("[\n;]", mask[start : span.end], maxsplit=1)[0].rstrip()
        docstring = plain_string(source, mask, start, start + len(first_statement))
        return (parsing.lower_class_header(source, mask, span, docstring, indented=indented),)


class Module:
    def __init__(self, source: Source, name: str, is_package: bool, journal: Journal) -> None:
        self.path = source.path
        self.name = name
        self.is_package = is_package
        self._source = source
        self._journal = journal
        self._outline_faults: list[Refused] = []

    def __repr__(self) -> str:
        return f"<module {self.name} at {self.path}>"

    @property
    def source(self) -> Source:
        self._note_all_read()
        return self._source

    @property
    def text(self) -> str:
        return self.source.text

    @property
    def mask(self) -> str:
        """The masked text, or the raw text of a file that could not be split into definitions."""
        self._note_all_read()
        return self._mask if self._definitions else self._source.text

    @property
    def definitions(self) -> list[Definition]:
        self._note_all_read()
        return self._definitions

    @cached_property
    def digest(self) -> bytes:
        return digest(self.name, self._source.text, self._source.notebook_layout)

    @cached_property
    def words(self) -> frozenset[str]:
        """The distinct words of the text. It records no query, since the searches that use it do."""
        text = self._source.text
        words = frozenset(map(sys.intern, set(text.encode().translate(_WORD_BYTES).decode().split())))
        if text.isascii():
            return words
        # Punctuation outside ASCII also ends a word.
        return words.union(re.findall(r"\w+", " ".join([word for word in words if not word.isascii()])))

    def parse_whole(self) -> list[Definition]:
        """The definitions according to LibCST, for a file whose layout `outline` cannot split."""
        from prefixlint.source import parsing

        code = parsing.lower_statements(self._source, self._mask, 0, len(self._mask), indented=False)
        return self._parsed_definitions(None, code)

    def binding(self, name: str) -> list[Definition]:
        """The top-level definitions that may bind or mutate a name."""
        self._journal.asked.add(("binding", self.path, name))
        return self._bindings.get(name, [])

    @property
    def star_imports(self) -> list[ir.Import]:
        code = (node for definition in self.binding("*") for node in statements(definition.code()))
        return [node for node in code if isinstance(node, ir.Import) and node.binds == "*"]

    def matching(self, pattern: re.Pattern[str]) -> list[Definition]:
        """The innermost definition where each match starts."""
        found: dict[Definition, None] = {}
        for match in pattern.finditer(self.text):
            # A pattern may take in the indentation before the definition that it is about.
            offset = match.end() - (len(match[0].lstrip()) or len(match[0]))
            definition = self.definition_at(offset)
            if definition and (definition.kind != "class" or offset < definition.body_start):
                found[definition] = None
        return list(found)

    def definition_at(self, offset: int) -> Definition | None:
        """The innermost definition whose text holds the offset."""
        self._note_all_read()
        return self._innermost(offset)

    def definition_holding(self, site: Site) -> Definition | None:
        """The innermost definition in which a site starts."""
        self._journal.asked.add(("definition", self.path, site))
        return self._innermost(self._source.offset(site.line, site.column, site.cell))

    def lines(self, site: Site) -> list[str]:
        self._journal.asked.add(("lines", self.path, site))
        return self._source.lines(site)

    def holds(self, pattern: str) -> bool:
        """Whether a regular expression matches anywhere in the text."""
        self._journal.asked.add(("holds", self.path, pattern))
        return re.search(pattern, self._source.text) is not None

    def _innermost(self, offset: int) -> Definition | None:
        found, siblings = None, self._definitions
        while index := bisect_right(siblings, offset, key=lambda definition: definition.span.start):
            if offset >= siblings[index - 1].span.end:
                break
            found = siblings[index - 1]
            siblings = found._split()
        return found

    def walk(self) -> Iterator[Definition]:
        """Every definition in source order, with the members of classes."""
        pending = self.definitions[::-1]
        while pending:
            definition = pending.pop()
            yield definition
            pending += reversed(definition.members)

    def check_depth(self) -> None:
        """Refuse a file that would crash a parser."""
        check_depth(self._mask, 0, len(self._mask))

    def verify_outline(self) -> None:
        """Report the errors that need no parser, such as a string or bracket that is never closed."""
        deque(self.walk(), maxlen=0)
        for refusal in self._outline_faults:
            self._refuse(refusal)

    def verify(self) -> None:
        """Report a syntax error anywhere in the file."""
        if not self.definitions:
            return
        try:
            self.check_depth()
        except Refused as refusal:
            self._refuse(refusal)
            return
        error = _python_error(self.text)
        if isinstance(error, IndentationError):
            self._refuse(Refused("syntax error", self._source.line_starts[(error.lineno or 1) - 1]))
        if error is None or isinstance(error, IndentationError):
            return
        # The syntax may only be newer than the running Python, so LibCST has the last word.
        for definition in self.walk():
            opening = f"if 1:\n{indentation(self._mask, definition.span.start)}" if definition.owner else ""
            if _python_error(opening + definition.text):
                try:
                    definition._lower()
                except Refused as refusal:
                    self._refuse(refusal)

    def _note_all_read(self) -> None:
        self._journal.asked.add(("text", self.path))

    def _refuse(self, refusal: Refused) -> None:
        self._journal.skip(self.path, self._source.explain(refusal))

    def _refuse_outline(self, refusal: Refused) -> None:
        """Report the file as skipped, without tying that to the cached task that happened to find it."""
        self._outline_faults.append(refusal)
        with self._journal.page():
            self._refuse(refusal)

    @cached_property
    def _mask(self) -> str:
        return mask_code(self._source.text)

    @cached_property
    def _definitions(self) -> list[Definition]:
        try:
            try:
                return _definitions(self, None, split_module(self._source.text, self._mask))
            except Irregular:
                return self.parse_whole()
        except Refused as refusal:
            self._refuse_outline(refusal)
            return []

    @cached_property
    def _bindings(self) -> dict[str, list[Definition]]:
        return _index_bindings(self._definitions)

    def _parsed_definitions(self, owner: Definition | None, code: Sequence[ir.Stmt]) -> list[Definition]:
        definitions: list[Definition] = []
        for site, group in groupby(code, key=lambda statement: statement.site):
            line = tuple(group)
            first = line[0]
            start = self._source.offset(site.line, site.column, site.cell)
            end = self._source.offset(site.end_line, site.end_column, site.cell)
            span = Span("statement", "", start, start, end)
            if isinstance(first, ir.Function | ir.Class):
                span = span._replace(kind="class" if type(first) is ir.Class else "function", name=first.name)
                for decorator in first.decorators[:1]:
                    name = self._source.offset(decorator.site.line, decorator.site.column, site.cell)
                    span = span._replace(start=self._mask.rindex("@", 0, name))
            definition = Definition(self, owner, len(definitions), span)
            definition._code = line
            if isinstance(first, ir.Class):
                definition._code = (replace(first, body=()),)
                definition._members = self._parsed_definitions(definition, first.body)
            definitions.append(definition)
        return definitions


def _python_error(text: str) -> Exception | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            # The quickest way into CPython's parser: it builds no Python objects for the tree.
            symtable.symtable(text, "<source>", "exec")
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        return error
    return None


def _definitions(module: Module, owner: Definition | None, spans: list[Span]) -> list[Definition]:
    kept = (span for span in spans if has_effect(module._mask, span))
    return [Definition(module, owner, index, span) for index, span in enumerate(kept)]


def _index_bindings(definitions: list[Definition]) -> dict[str, list[Definition]]:
    index: dict[str, list[Definition]] = {}
    for definition in definitions:
        span = definition.span
        for name in {span.name} if span.name else bound_names(definition.module._mask[span.start : span.end]):
            index.setdefault(name, []).append(definition)
    return index
