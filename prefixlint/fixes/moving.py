"""Moving the sentence with a changing value into the newest user message, or behind the stable text."""

import re
from collections.abc import Iterator

import libcst as cst

from prefixlint.fixes import FIXERS, assembly, layout, messages, names
from prefixlint.fixes.code import Code, Span, sites, within
from prefixlint.fixes.edits import Edit, Fix
from prefixlint.fixes.kinds import kind_of
from prefixlint.fixes.sentences import sentence_around
from prefixlint.model.report import Finding
from prefixlint.model.site import Site

_GAP = r"\n\n"
_SLOT = re.compile(r"\{\{.*?\}\}|\$?\{[^{}\n]*\}|\$\w+")
_STRUCTURE = re.compile(
    r"\{%|\{#|\{\{[#/!]|<message|\A---|^\s*(?:system|user|assistant):\s*$|\{\d*\}", re.I | re.M
)
_PROSE_SUFFIXES = (".md", ".txt", ".j2", ".jinja", ".jinja2", ".prompt", ".tmpl")
_POINTS_BACK = re.compile(r"\b(?:above|preceding|aforementioned)\b", re.IGNORECASE)
_MAY_BE_BLOCKS = re.compile(r"content|parts|blocks|messages")


def move_to_user_message(code: Code, finding: Finding) -> Iterator[Fix]:
    if moved := _Moved.of(code, finding):
        target = messages.newest_user_text(code, moved.whole)
        if target and moved.can_run_at(target) and (edits := moved.to_end_of(target)):
            yield Fix(edits)


def move_behind(code: Code, finding: Finding) -> Iterator[Fix]:
    moved = _Moved.of(code, finding)
    if moved is None:
        yield from _move_in_template(code, finding)
        return
    if _POINTS_BACK.search(code.text(moved.whole)) or not moved.can_run_at(moved.whole):
        return
    entry = messages.holder_of(code, moved.whole)
    block = code.parent(entry)
    blocks = code.parent(code.parent(block))
    if isinstance(blocks, cst.List) and names.key_of(entry) == "text" and moved.can_run_at(blocks):
        # A marked block is cached only as a whole, so the sentence needs a block of its own.
        kind = '"type": "text", ' if names.entry(code, block, "type") else ""
        start = layout.quoted_like(code, blocks, f'{{{kind}"text": ')
        yield Fix((*moved.removal, layout.add_last(code, blocks, f"{start}{moved.literal('')}}}")))
    if edits := moved.to_end_of(moved.whole):
        yield Fix(edits)


def _body(code: Code, string: cst.FormattedString | cst.SimpleString) -> Span:
    start, end = code.span(string)
    return start + len(string.prefix) + len(string.quote), end - len(string.quote)


def _only_placement(finding: Finding) -> Site | None:
    placed = sites(finding, "placed")
    return placed[0] if len(placed) == 1 else None


class _Moved:
    """A sentence in an f-string, and the edits that take it out."""

    def __init__(
        self, code: Code, string: cst.FormattedString, span: Span, removal: tuple[Edit, ...]
    ) -> None:
        self.code, self.string, self.span, self.removal = code, string, span, removal
        self.source = re.sub(r"\n[ \t]*", r"\\n", code.home(string).text[slice(*span)])
        self.whole = assembly.whole_text(code, string)

    @classmethod
    def of(cls, code: Code, finding: Finding) -> "_Moved | None":
        site = _only_placement(finding)
        node = site and code.at(site)
        slot = code.enclosing(node, cst.FormattedStringExpression) if node else None
        string = code.parent(slot)
        if slot is None or not isinstance(string, cst.FormattedString) or "r" in string.prefix:
            return None
        if code.enclosing(string, cst.FormattedStringExpression) or "\n" in code.text(slot):
            return None
        (start, end), text = _body(code, string), code.home(string).text
        slots = {
            part: (code.span(part)[0] - start, code.span(part)[1] - start)
            for part in string.parts
            if isinstance(part, cst.FormattedStringExpression)
        }
        peers = [each for each in code.findings if FIXERS.get(each.rule, ())[:1] == FIXERS[finding.rule][:1]]
        changing = [site for each in peers for site in sites(each, "placed")]
        fixed = [span for part, span in slots.items() if not code.overlaps(part, changing)]
        found = sentence_around(text[start:end], slots[slot], list(slots.values()), fixed, escapes=True)
        if found is None or not assembly.stands_alone(code, string, found.span, end - start):
            return None
        span, cut = ((start + first, start + last) for first, last in (found.span, found.cut))
        rest = text[start : cut[0]] + text[cut[1] : end]
        if not rest and (dropped := assembly.dropped(code, string)):
            removal: tuple[Edit, ...] = (dropped,)
        else:
            removal = (code.edit(string, cut, ""),)
            if "{" not in rest and "}" not in rest:
                opening = code.span(string)[0]
                removal += (code.edit(string, (opening, opening + 1), ""),)
        return cls(code, string, span, removal)

    def can_run_at(self, target: cst.CSTNode) -> bool:
        code = self.code
        if not messages.always_precedes(code, self.string, target):
            return False
        first, last = sorted((code.span(self.string)[0], code.span(target)[1]))
        used = [n for n in within(self.string, cst.Name) if self.span[0] <= code.span(n)[0] < self.span[1]]
        return not any(
            names.binder(code, each) and first <= code.span(each)[0] < last
            for name in used
            if names.is_variable(code, name)
            for each in names.occurrences(code, name)
        )

    def literal(self, lead: str) -> str:
        quote: str = self.string.quote
        quote = quote if quote[0] in self.source else quote[0]
        return f"f{quote}{lead}{self.source}{quote}"

    def to_end_of(self, target: cst.CSTNode) -> tuple[Edit, ...]:
        """All the edits of the move, or none where the target is not certainly text."""
        last = target
        while isinstance(last, cst.ConcatenatedString):
            last = last.right
        if isinstance(last, cst.FormattedString) and self._fits_in(last):
            added = self._inside(last)
            if last is not self.string:
                return *self.removal, added
            # The string keeps a slot, and so its `f`.
            return (self.removal[0], added) if self.removal[0].end < added.start else ()
        joined = self._joined_to(target)
        return (*self.removal, joined) if joined else ()

    def _inside(self, string: cst.FormattedString) -> Edit:
        code = self.code
        text, (start, end) = code.home(string).text, _body(code, string)
        if "\n" not in text[start:end] or len(string.quote) == 1:
            return code.edit(string, (end, end), _GAP + self.source)
        end = start + len(text[start:end].rstrip())
        line = text[text.rfind("\n", 0, end) + 1 : end]
        return code.edit(string, (end, end), f"\n\n{line[: len(line) - len(line.lstrip())]}{self.source}")

    def _joined_to(self, target: cst.CSTNode) -> Edit | None:
        code = self.code
        shape = kind_of(code, target).shape
        if isinstance(target, cst.Name):
            bound = names.binders(code, target)
            is_declared = any(isinstance(each, cst.Param) and each.annotation for each in bound)
            is_likely = shape == "unknown" and not is_declared and not _MAY_BE_BLOCKS.search(target.value)
            is_text = shape == "str" or is_likely
            return code.replace(target, self.literal(f"{{{target.value}}}{_GAP}")) if is_text else None
        is_operand = isinstance(code.parent(target), cst.Attribute | cst.BinaryOperation | cst.Subscript)
        if shape != "str" or is_operand or isinstance(target, cst.IfExp | cst.BooleanOperation):
            return None
        end = code.span(target)[1]
        return code.edit(target, (end, end), f" + {self.literal(_GAP)}")

    def _fits_in(self, string: cst.FormattedString) -> bool:
        """Before Python 3.12, a slot cannot hold the quote of its string."""
        return "r" not in string.prefix and (
            string.quote == self.string.quote or string.quote[0] not in self.source
        )


def _move_in_template(code: Code, finding: Finding) -> Iterator[Fix]:
    """In a prompt file, or a string that is filled in later, if it is plain text with named slots."""
    site = _only_placement(finding)
    if site is None:
        return
    string = code.at(site)
    if (
        isinstance(string, cst.SimpleString)
        and not string.prefix
        and assembly.concatenation(code, string) is string
    ):
        text, (start, end) = code.home(string).text, _body(code, string)
    elif site.path.endswith(_PROSE_SUFFIXES):
        text = code.project.read_text(site.path) or ""
        start, end = 0, len(text)
    else:
        return
    body, own = text[start:end], code.offsets(site)
    slots = [found.span() for found in _SLOT.finditer(body)]
    slot = (own[0] - start, own[1] - start)
    found = sentence_around(body, slot, slots, slots, escapes=string is not None) if slot in slots else None
    last = len(body.rstrip())
    if found is None or found.cut[1] >= last or _STRUCTURE.search(body) or _POINTS_BACK.search(body):
        return
    gap = "\n\n" if "\n" in body or string is None else _GAP
    removal = Edit(site.path, start + found.cut[0], start + found.cut[1], "")
    yield Fix((removal, Edit(site.path, start + last, start + last, gap + body[slice(*found.span)])))
