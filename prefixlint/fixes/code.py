"""The syntax of the files that fixes look at, with each node's parent and exact place."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import fields
from functools import cache, cached_property
from itertools import accumulate
from typing import TypeVar

import libcst as cst
from libcst.metadata import CodeRange, MetadataWrapper, PositionProvider

from prefixlint.fixes.edits import Edit
from prefixlint.model.report import Finding, Role
from prefixlint.model.site import Site
from prefixlint.source.project import Project

N = TypeVar("N", bound=cst.CSTNode)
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


def sites(finding: Finding, *roles: Role) -> list[Site]:
    return list(dict.fromkeys(at.site for at in finding.locations if at.role in roles))


class File:
    def __init__(self, path: str, text: str) -> None:
        self.path, self.text = path, text
        # LibCST drops form feeds, which would shift every later column.
        self._parsed = re.sub(r"(?m)^\f", "\n", text).replace("\f", " ")
        self.module = cst.parse_module(self._parsed)
        self.parents = dict(walk(self.module))
        self.names: defaultdict[str, list[cst.Name]] = defaultdict(list)
        for node in self.parents:
            if isinstance(node, cst.Name):
                self.names[node.value].append(node)

    @cached_property
    def spans(self) -> dict[cst.CSTNode, Span]:
        """Without a node's own parentheses."""
        starts = [0, 0, *accumulate(len(line) + 1 for line in self._parsed.split("\n"))]
        ranges = MetadataWrapper(self.module, unsafe_skip_copy=True).resolve(PositionProvider)
        return {
            node: (starts[at.start.line] + at.start.column, starts[at.end.line] + at.end.column)
            for node, at in ranges.items()
            if isinstance(at, CodeRange) and at.end.line < len(starts)
        }

    @cached_property
    def is_exact(self) -> bool:
        """LibCST counts positions in the code that it prints, which is not always the code that it read."""
        spans = self.spans
        return all(self.text[slice(*spans[n])] == name for name, nodes in self.names.items() for n in nodes)


class Code:
    def __init__(self, project: Project, findings: Sequence[Finding]) -> None:
        self.project = project
        self.findings = findings
        """All that are being fixed."""
        self._files: dict[str, File | None] = {}
        self._homes: dict[cst.CSTNode, File] = {}

    def file(self, path: str) -> File | None:
        """None for anything but a Python file that is read in full."""
        if path not in self._files:
            self._files[path] = file = self._parse(path)
            if file:
                self._homes |= dict.fromkeys((file.module, *file.parents), file)
        return self._files[path]

    def _parse(self, path: str) -> File | None:
        module = self.project.module(path) if path.endswith(".py") else None
        if module is None:
            return None
        # This refuses what is large or deep enough to crash the parser.
        module.verify()
        if any(skipped.path == path for skipped in self.project.skipped):
            return None
        try:
            return File(path, module.text)
        except (cst.ParserSyntaxError, cst.CSTValidationError, cst.CSTLogicError):
            return None

    def home(self, node: cst.CSTNode) -> File:
        return self._homes[node]

    def parent(self, node: cst.CSTNode | None) -> cst.CSTNode | None:
        return node and self._homes[node].parents.get(node)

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
        match (attribute := self.parent(node)), (call := self.parent(attribute)):
            case cst.Attribute(value=value, attr=name), cst.Call(func=func) if (
                value is node and func is attribute
            ):
                assert isinstance(call, cst.Call)
                return name.value, call
        return None

    def span(self, node: cst.CSTNode) -> Span:
        return self.home(node).spans[node]

    def outer_span(self, node: cst.CSTNode) -> Span:
        """With the node's own parentheses."""
        if isinstance(node, cst.BaseExpression) and node.lpar:
            spans = self.home(node).spans
            return spans[node.lpar[0]][0], spans[node.rpar[-1]][1]
        return self.span(node)

    def text(self, node: cst.CSTNode) -> str:
        return self.home(node).text[slice(*self.outer_span(node))]

    def offsets(self, site: Site) -> Span:
        module = self.project.module(site.path)
        if module:
            offset = module.source.offset
            return offset(site.line, site.column), offset(site.end_line, site.end_column)
        lines = (self.project.read_text(site.path) or "").split("\n")
        start, end = (sum(len(line) + 1 for line in lines[: n - 1]) for n in (site.line, site.end_line))
        return start + site.column - 1, end + site.end_column - 1

    def at(self, site: Site) -> cst.CSTNode | None:
        """The innermost node that holds the site."""
        file = self.file(site.path)
        if file is None or not file.is_exact:
            return None
        start, end = self.offsets(site)
        found = None
        # Parents come before their children.
        for node in file.parents:
            first, last = file.spans.get(node, (0, 0))
            if first <= start and end <= last:
                found = node
        return found

    def overlaps(self, node: cst.CSTNode, places: list[Site]) -> bool:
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
