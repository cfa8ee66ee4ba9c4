"""A written prompt as prose with slots: an f-string, a string that is filled in later, or a prompt file.

In its `view`, each escape is one character, and so is each slot: a mark that says what fills it.
"""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence

import libcst as cst
from msgspec import Struct

from prefixlint.fixes.code import Code, Span, sites
from prefixlint.model.lifetime import Cadence
from prefixlint.model.report import Finding, Segment
from prefixlint.model.request import ORDER_RULES
from prefixlint.model.site import Site

CHANGING, UNSEEN, SHORT, FIXED, CONTROL = MARKS = "\x01\x02\x03\x04\x05"
"""A value that changes; one that was not read; a few fixed words; any other text; a control tag."""

_LASTING: tuple[Cadence, ...] = ("never", "day", "hour", "process")

_FEW_WORDS = 200
"""Characters. A longer fixed value is part of the instructions, and is never moved."""
_ANCHOR = 30
"""Characters on each side of a slot, by which it is found in the rebuilt prompt."""

_MARK = re.compile(f"[{MARKS}]")
_SLOT_START = re.compile(r"[{$]")
_TAG_ENDS = {"{%": "%}", "{#": "#}", "{{": "}}"}
_FIELD = re.compile(r"\$?\{[^{}\n]*\}|\$\w+")
_IS_CONTROL = re.compile(r"\{[%#]|\{\{~?\s*(?:[#/!^>]|else\b)")
_ESCAPE = re.compile(r"\\.", re.DOTALL)
_ESCAPED = {"n": "\n", "t": "\t", '"': '"', "'": "'", "\n": ""}
_PROSE_SUFFIXES = (".md", ".txt", ".j2", ".jinja", ".jinja2", ".prompt", ".tmpl")
_TOML_STRING = re.compile(r"""(\"\"\"|''')(?:\\?\n)?(?P<body>.*?)\1""", re.DOTALL)
_YAML_BLOCK = re.compile(r"(?m)^(?P<key>[ -]*+)\S.*: *\|[-+]? *\n(?= *\n|(?P<indent> +))")


class Slot(Struct, frozen=True):
    span: Span
    mark: str
    node: cst.FormattedStringExpression | None = None


def _written_slots(text: str, start: int, end: int) -> Iterator[Slot]:
    """The tags and fields between two offsets: `{% if x %}`, `{{ x }}`, `{x}`, `$x`."""
    # Without this, each tag that is never closed would be searched to the end of the text.
    last_end = {opener: text.rfind(closer, start, end) for opener, closer in _TAG_ENDS.items()}
    while found := _SLOT_START.search(text, start, end):
        at, start = found.span()
        opener = text[at : at + 2]
        if last_end.get(opener, -1) >= at + 2:
            start = text.index(_TAG_ENDS[opener], at + 2) + 2
        elif field := _FIELD.match(text, at, end):
            start = field.end()
        else:
            continue
        yield Slot((at, start), CONTROL if _IS_CONTROL.match(text, at, start) else FIXED)


class Template:
    def __init__(self, code: Code, path: str, span: Span, string: cst.BaseString | None) -> None:
        self.path, self.span, self.string = path, span, string
        self.text = code.text_of(path)
        """Of the whole file."""
        self.has_escapes = string is not None and "r" not in getattr(string, "prefix", "")
        self.slots: dict[int, Slot] = {}
        """By their places in the view."""
        self.offsets: list[int] = []
        """Where each character of the view starts in the file, and where the last one ends."""
        nodes = string.parts if isinstance(string, cst.FormattedString) else ()
        found = [Slot(code.span(n), FIXED, n) for n in nodes if isinstance(n, cst.FormattedStringExpression)]
        if not isinstance(string, cst.FormattedString):
            found = list(_written_slots(self.text, *span))
        self._letters: list[str] = []
        position = span[0]
        for slot in found:
            self._read(position, slot.span[0])
            self.slots[len(self.offsets)] = slot
            self.offsets.append(slot.span[0])
            self._letters.append(slot.mark)
            position = slot.span[1]
        self._read(position, span[1])
        self.offsets.append(span[1])
        self.view = "".join(self._letters)

    def _read(self, position: int, end: int) -> None:
        escapes = _ESCAPE.finditer(self.text, position, end) if self.has_escapes else ()
        for escape in escapes:
            self._copy(position, escape.start())
            if letter := _ESCAPED.get(escape[0][1], "\\"):
                self.offsets.append(escape.start())
                self._letters.append(letter)
            position = escape.end()
        self._copy(position, end)

    def _copy(self, start: int, end: int) -> None:
        self.offsets += range(start, end)
        self._letters += _MARK.sub(" ", self.text[start:end])

    def source_span(self, span: Span) -> Span:
        return self.offsets[span[0]], self.offsets[span[1]]

    def source(self, span: Span) -> str:
        return self.text[slice(*self.source_span(span))]

    def slots_at(self, code: Code, places: Sequence[Site]) -> list[int]:
        """The offsets in the view of the slots that hold one of the sites."""
        return self._holding(sorted(code.offsets(site) for site in places if site.path == self.path))

    def _holding(self, spans: list[Span]) -> list[int]:
        """The offsets in the view of the slots that hold one of the spans, which must be sorted."""
        found = []
        for at, slot in self.slots.items():
            first, last = slot.span
            starting_inside = spans[bisect_left(spans, (first, 0)) : bisect_left(spans, (last, 0))]
            if slot.mark != CONTROL and any(end <= last for _, end in starting_inside):
                found.append(at)
        return found

    def weigh(self, code: Code, finding: Finding) -> None:
        """Marks each slot by what the analysis saw in it."""
        marks: dict[int, str] = {}
        site, drawn = code.source(self.path).site(*self.span), code.kept("drawn", lambda: _drawn_lines(code))
        own = {id for line in range(site.line, site.end_line + 1) for id in drawn[self.path, line]}
        for prompt in reversed([each for each in code.prompts_of(finding) if each.id in own]):
            marks |= self._aligned(prompt.segments)
            unseen = [each.site for each in prompt.segments if each.site and each.kind == "unknown"]
            marks |= dict.fromkeys(self.slots_at(code, unseen), UNSEEN)
        changing = self._holding(code.kept("changing", lambda: _changing_spans(code))[self.path])
        marks |= dict.fromkeys((*changing, *self.slots_at(code, sites(finding, "placed", "via"))), CHANGING)
        for at, mark in marks.items():
            if self.slots[at].mark != CONTROL:
                self._letters[at] = mark
        self.view = "".join(self._letters)

    def _aligned(self, segments: Sequence[Segment]) -> dict[int, str]:
        """Finds the written text around each slot in the rebuilt prompt, and looks at what lies between."""
        rebuilt = "".join("".join(map(_spelt, segments)).split())
        runs = ["".join(run.split()) for run in _MARK.split(self.view)]
        longest = max(runs, key=len)
        position = rebuilt.find(runs[0][-_ANCHOR:])
        if position < 0 or longest[:_ANCHOR] not in rebuilt:
            return {}
        marks, waiting = dict[int, str](), list[int]()
        position += len(runs[0][-_ANCHOR:])
        for at, run in zip(self.slots, runs[1:], strict=True):
            waiting.append(at)
            if not run:
                continue
            if (start := rebuilt.find(run[:_ANCHOR], position)) >= 0:
                # Slots with nothing between them cannot be told apart, unless all of them are short.
                mark = _mark_of(rebuilt[position:start])
                marks |= dict.fromkeys(waiting if len(waiting) == 1 or mark == SHORT else (), mark)
                position = start + len(run)
            waiting = []
        return marks


def _spelt(segment: Segment) -> str:
    if segment.kind == "text":
        return segment.text
    if segment.kind == "unknown" or segment.kind == "history":
        return UNSEEN
    return "" if segment.cadence in _LASTING else CHANGING


def _mark_of(content: str) -> str:
    if len(content) > _FEW_WORDS:
        return FIXED
    return CHANGING if CHANGING in content else UNSEEN if UNSEEN in content else SHORT


def _drawn_lines(code: Code) -> defaultdict[tuple[str, int], set[str]]:
    """By file and line, the ids of the prompts that have a segment there."""
    found = defaultdict[tuple[str, int], set[str]](set)
    for prompt in code.report.prompts:
        for site in {each.site for each in prompt.segments if each.site}:
            for line in range(site.line, site.end_line + 1):
                found[site.path, line].add(prompt.id)
    return found


def _changing_spans(code: Code) -> defaultdict[str, list[Span]]:
    """By file, where any value that ends a prefix is put into a text."""
    findings = (each for each in code.report.findings if each.rule not in ORDER_RULES and each.prefix)
    faults = (each for each in findings if not each.cost.loss or each.cost.loss.cadence not in _LASTING)
    holes = (each for prompt in code.report.prompts for each in prompt.segments if each.kind == "hole")
    found = [site for each in faults for site in sites(each, "placed", "via")]
    found += [each.site for each in holes if each.site and each.cadence not in _LASTING]
    spans = defaultdict[str, list[Span]](list)
    for site in sorted(each for each in set(found) if not each.cell):
        spans[site.path].append(code.offsets(site))
    return spans


def templates_of(code: Code, finding: Finding) -> Iterator[tuple[Template, list[int]]]:
    """Each text that the value of a finding is put into, the innermost first, with the slots that take it."""
    trail = sites(finding, "placed") + sites(finding, "via")
    for place in dict.fromkeys(filter(None, (_place_of(code, site) for site in trail))):
        template = Template(code, *place)
        if own := template.slots_at(code, trail):
            template.weigh(code, finding)
            yield template, own


def _place_of(code: Code, site: Site) -> tuple[str, Span, cst.BaseString | None] | None:
    path, text, (start, end) = site.path, code.text_of(site.path), code.offsets(site)
    if node := code.at(site):
        slot = code.enclosing(node, cst.FormattedStringExpression)
        string = code.parent(slot) if slot else node
        if not isinstance(string, cst.FormattedString | cst.SimpleString) or "b" in string.prefix:
            return None
        if code.enclosing(string, cst.FormattedStringExpression):
            return None
        return path, body_of(code, string), string
    if path.endswith(_PROSE_SUFFIXES):
        return path, (0, len(text)), None
    if path.endswith(".toml"):
        spans = [found.span("body") for found in _TOML_STRING.finditer(text)]
    elif path.endswith((".yaml", ".yml")):
        spans = [_yaml_block(text, found) for found in _YAML_BLOCK.finditer(text, 0, start)]
    else:
        return None
    return next(((path, span, None) for span in spans if span[0] <= start and end <= span[1]), None)


def _yaml_block(text: str, header: re.Match[str]) -> Span:
    end = re.compile(rf"(?m)^ {{0,{len(header['key'])}}}\S").search(text, header.end())
    return header.end(), end.start() if end else len(text)


def body_of(code: Code, string: cst.FormattedString | cst.SimpleString) -> Span:
    start, end = code.span(string)
    return start + len(string.prefix) + len(string.quote), end - len(string.quote)
