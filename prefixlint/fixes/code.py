"""The syntax of the code that fixes look at, with each node's parent and exact place.

A definition is parsed when it is first needed, so a fix costs no more in a long file than in a short one.
A top-level statement, or one directly in a class, has no parent.
"""

import re
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import fields
from functools import cache, cached_property
from itertools import accumulate
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import libcst as cst
from libcst.metadata import CodeRange, MetadataWrapper, PositionProvider

from prefixlint.fixes.edits import Edit
from prefixlint.model.caching import CacheRules
from prefixlint.model.report import Finding, LocationRole, Prompt, Report
from prefixlint.model.site import Site
from prefixlint.source.complexity import check_depth, check_size
from prefixlint.source.module import Definition
from prefixlint.source.outline import indentation
from prefixlint.source.project import Project
from prefixlint.source.source import Refused, Source

if TYPE_CHECKING:
    from prefixlint.index.references import References

N = TypeVar("N", bound=cst.CSTNode)
T = TypeVar("T")
Span = tuple[int, int]

_LAYOUT = re.compile(r"whitespace|lines|^(?:[lr]par|[lr]brace|[lr]bracket|comma|dot|header|footer)$")


@cache
def _fields(kind: type[cst.CSTNode]) -> tuple[str, ...]:
    return tuple(field.name for field in fields(kind) if not _LAYOUT.search(field.name))


def walk(root: cst.CSTNode) -> Iterator[tuple[cst.CSTNode, cst.CSTNode]]:
    """Each node under `root` with its parent, without punctuation, which a visitor would spend time on."""
    pending = [root]
    while pending:
        parent = pending.pop()
        for name in _fields(type(parent)):
            value = getattr(parent, name)
            for child in value if isinstance(value, list | tuple) else (value,):
                if isinstance(child, cst.CSTNode):
                    yield child, parent
                    pending.append(child)


def within(root: cst.CSTNode, kind: type[N]) -> list[N]:
    return [node for node in (root, *(node for node, _ in walk(root))) if isinstance(node, kind)]


def sites(finding: Finding, *roles: LocationRole) -> list[Site]:
    return list(dict.fromkeys(at.site for at in finding.locations if at.role in roles))


class Tree:
    """One parsed definition. `text` is that of its whole file, and spans are offsets into it."""

    def __init__(self, definition: Definition) -> None:
        module, start = definition.module, definition.span.start
        self.path, self.text = module.path, module.text
        indent = indentation(module.mask, start)
        opening = f"if 1:\n{indent if indent.isspace() else ' '}" if definition.owner else ""
        # LibCST drops form feeds, which would shift every later column.
        parsed = opening + re.sub(r"(?m)^\f", "\n", definition.text).replace("\f", " ") + "\n"
        root = cst.parse_module(parsed)
        first = root.body[0]
        top = first.body.body if opening and isinstance(first, cst.If) else root.body
        self.parents: dict[cst.CSTNode, cst.CSTNode | None] = {}
        """Parents come before their children."""
        for statement in top:
            self.parents |= {statement: None, **dict(walk(statement))}
        lines = (len(line) + 1 for line in parsed.split("\n"))
        starts = [0, *accumulate(lines, initial=start - len(opening))]
        ranges = MetadataWrapper(root, unsafe_skip_copy=True).resolve(PositionProvider)
        self.spans: dict[cst.CSTNode, Span] = {
            node: (starts[at.start.line] + at.start.column, starts[at.end.line] + at.end.column)
            for node, at in ranges.items()
            if isinstance(at, CodeRange) and at.end.line < len(starts)
        }
        """Without a node's own parentheses."""
        self.names = {self.spans[node][0]: node for node in self.parents if isinstance(node, cst.Name)}
        quotes = [node.quote for node in self.parents if isinstance(node, cst.SimpleString)]
        self.quote = "'" if quotes.count("'") > quotes.count('"') else '"'

    @property
    def is_exact(self) -> bool:
        """Whether the spans fit the file. LibCST counts in the code that it prints, which can differ."""
        return all(self.text.startswith(name.value, at) for at, name in self.names.items())


class Code:
    """A project, with what one analysis found in it."""

    def __init__(self, project: Project, report: Report, extensions: tuple[Path, ...]) -> None:
        self.project, self.report = project, report
        self._extensions = extensions
        self._prompts = {prompt.id: prompt for prompt in report.prompts}
        self._homes: dict[cst.CSTNode, Tree] = {}
        self._kept: dict[Hashable, Any] = {}

    @cached_property
    def index(self) -> "References":
        from prefixlint.index.queries import index_of

        return index_of(self.project, self._extensions).references

    def cache_rules(self, model: str) -> CacheRules:
        from prefixlint.catalog.providers import load_providers

        return load_providers(self._extensions).rules_for(model)

    def kept(self, key: Hashable, compute: Callable[[], T]) -> T:
        """The result of `compute`, which runs once for each key."""
        if key not in self._kept:
            self._kept[key] = compute()
        return self._kept[key]  # type: ignore[no-any-return]

    def prompts_of(self, finding: Finding) -> list[Prompt]:
        return [self._prompts[id] for id in finding.prompts if id in self._prompts]

    def tree(self, path: str, offset: int) -> Tree | None:
        """The parsed definition at an offset. None outside Python, in a class's header, or if unparsable."""
        module = self.project.module(path) if path.endswith(".py") else None
        definition = module.definition_at(offset) if module else None
        if definition is None or definition.kind == "class":
            return None
        return self.kept(definition, lambda: self._parse(definition))

    def _parse(self, definition: Definition) -> Tree | None:
        place = (definition.module.mask, definition.span.start, definition.span.end)
        try:
            # These refuse what is large or deep enough to crash the parser.
            check_size(*place)
            check_depth(*place)
            tree = Tree(definition)
        except (Refused, cst.ParserSyntaxError, cst.CSTValidationError, cst.CSTLogicError):
            return None
        self._homes |= dict.fromkeys(tree.parents, tree)
        return tree if tree.is_exact else None

    def home(self, node: cst.CSTNode) -> Tree:
        """The parsed definition that holds a node."""
        return self._homes[node]

    def parent(self, node: cst.CSTNode | None) -> cst.CSTNode | None:
        return node and self._homes[node].parents[node]

    def ancestors(self, node: cst.CSTNode) -> Iterator[cst.CSTNode]:
        while parent := self.parent(node):
            yield (node := parent)

    def enclosing(self, node: cst.CSTNode, kind: type[N]) -> N | None:
        return next((each for each in (node, *self.ancestors(node)) if isinstance(each, kind)), None)

    def call_taking(self, node: cst.CSTNode) -> cst.Call | None:
        """The call of which the node is an argument."""
        argument = self.parent(node)
        call = self.parent(argument)
        is_plain = isinstance(argument, cst.Arg) and argument.value is node and not argument.star
        return call if is_plain and isinstance(call, cst.Call) else None

    def method_called_on(self, node: cst.CSTNode) -> tuple[str, cst.Call] | None:
        attribute = self.parent(node)
        call = self.parent(attribute)
        if not (isinstance(attribute, cst.Attribute) and isinstance(call, cst.Call)):
            return None
        return (attribute.attr.value, call) if attribute.value is node and call.func is attribute else None

    def span(self, node: cst.CSTNode) -> Span:
        return self.home(node).spans[node]

    def in_order(self, nodes: Iterable[cst.CSTNode]) -> list[cst.CSTNode]:
        return sorted(nodes, key=lambda node: (self.home(node).path, self.span(node)))

    def outer_span(self, node: cst.CSTNode) -> Span:
        """A node's span with its own parentheses."""
        if isinstance(node, cst.BaseExpression) and node.lpar:
            spans = self.home(node).spans
            return spans[node.lpar[0]][0], spans[node.rpar[-1]][1]
        return self.span(node)

    def text(self, node: cst.CSTNode) -> str:
        return self.home(node).text[slice(*self.outer_span(node))]

    def where(self, node: cst.CSTNode) -> str:
        """`path:line`, for a message."""
        path = self.home(node).path
        return f"{path}:{self.source(path).site(*self.span(node)).line}"

    def text_of(self, path: str) -> str:
        module = self.project.module(path)
        return module.text if module else self.project.read_text(path) or ""

    def source(self, path: str) -> Source:
        """Converts between offsets and sites, in a file of any kind."""
        return self.kept(("source", path), lambda: Source(path, self.text_of(path)))

    def offsets(self, site: Site) -> Span:
        source = self.source(site.path)
        return source.offset(site.line, site.column), source.offset(site.end_line, site.end_column)

    def between(self, path: str, start: int, end: int) -> cst.CSTNode | None:
        """The innermost node that holds both offsets."""
        tree, found = self.tree(path, start), None
        for node in tree.parents if tree else ():
            first, last = self.home(node).spans.get(node, (0, 0))
            if first <= start and end <= last:
                found = node
        return found

    def at(self, site: Site) -> cst.CSTNode | None:
        return self.between(site.path, *self.offsets(site)) if site.path.endswith(".py") else None

    def overlaps(self, node: cst.CSTNode, places: Sequence[Site]) -> bool:
        path = self.home(node).path
        spans = [self.offsets(site) for site in places if site.path == path]
        return any(start < self.span(node)[1] and self.span(node)[0] < end for start, end in spans)

    def edit(self, node: cst.CSTNode, span: Span, text: str) -> Edit:
        """An edit in the file that holds the node."""
        return Edit(self.home(node).path, *span, text)

    def replace(self, node: cst.CSTNode, text: str) -> Edit:
        return self.edit(node, self.span(node), text)

    def append(self, node: cst.CSTNode, text: str) -> Edit:
        end = self.outer_span(node)[1]
        return self.edit(node, (end, end), text)

    def wrap(self, node: cst.CSTNode, before: str, after: str) -> tuple[Edit, Edit]:
        start = self.outer_span(node)[0]
        # `for x in{1, 2}` needs a space once a name stands in place of the bracket.
        gap = " " if self.home(node).text[start - 1 : start].isalnum() else ""
        return self.edit(node, (start, start), gap + before), self.append(node, after)
