"""The stretch of a prompt's text that belongs with one slot, and can be read apart from the rest.

That is the slot's tagged block, its sentence, or its paragraph, with the label or heading above it.
All places are in the view of a `Template`.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import lru_cache

from msgspec import Struct

from prefixlint.fixes.code import Span
from prefixlint.fixes.template import CONTROL, FIXED, MARKS

MAX_SENTENCE = 160
"""Characters around a slot. More is an instruction that mentions the value, not a label for it."""
MAX_SECTION = 600
"""Likewise for a tagged block, or a paragraph that only holds values."""

_VIEWS_KEPT = 16
"""The slots of one text are asked about one after another."""

_COLONS = (":", "\uff1a")
_BREAK = re.compile(rf"\n|(?<=[.!?])(?<!\b\w\.\w\.) +(?=[A-Z#{MARKS}]|\Z)")
_BLANK = r"(?:[ \t]*\n)"
_GAP = re.compile(rf"\n{_BLANK}+")
_TAG = re.compile(r"<(?P<closes>/?)(?P<name>[A-Za-z][\w -]*?)(?: \w+=[^<>\n]*)?>")
_LABEL = re.compile(r"(?m)^[ \t]*(?:(?P<heading>#+ .+)|[^\n.!?]+[:\uff1a](?:\*\*)?)[ \t]*\n\s*\Z")
_NOT_PROSE = re.compile(r"""[<>{}|\\]|^(?:[-*] |\d+[.)] |["'])|[,:;]$|^[a-z]+ [^:=]*$|^#.*$""")
_WORD = re.compile(r"[^\W\d_]{2,}")
_POINTS_BACK = re.compile(r"\b(?:above|preceding|aforementioned)\b(?! all\b)", re.IGNORECASE)
_NAMES_WHAT_IS_ABOVE = re.compile(rf"\b(?=(\w*+)\W++{_POINTS_BACK.pattern}\W*(\w*))", re.IGNORECASE)
_COMMON_WORDS = frozenset(
    {"the", "and", "for", "you", "your", "this", "that", "with", "from", "are", "is", "of", "to", "in"}
    | {"info", "information", "text", "data", "content"}
)


class Snippet(Struct, frozen=True, order=True):
    span: Span
    cut: Span
    """With the white space that would be left over."""


def snippets_around(view: str, slots: Sequence[int]) -> list[Snippet] | None:
    """The snippets of some slots, in order and joined where they touch. None if a slot has none."""
    spans: list[Span] = []
    for found in sorted(_span_around(view, at) or (-1, -1) for at in slots):
        if found[0] < 0:
            return None
        if spans and not view[spans[-1][1] : found[0]].strip(" \t\n") and _joins(view, spans[-1], found):
            spans[-1] = (spans[-1][0], max(spans[-1][1], found[1]))
        else:
            spans.append(found)
    return [Snippet(span, _with_spacing(view, *span)) for span in spans]


def _joins(view: str, first: Span, second: Span) -> bool:
    return second[0] <= first[1] or "\n" in view[first[1] : second[0]] or view[first[1]] == " "


def can_be_moved(view: str, at: int) -> bool:
    return _span_around(view, at) is not None


@lru_cache(_VIEWS_KEPT * 100)
def _span_around(view: str, at: int) -> Span | None:
    blocks = list(_tagged_blocks(view, at))
    if blocks:
        found = [_with_label(view, span) for span in blocks if _has_own_lines(view, span)]
    elif view.count("```", 0, at) % 2:
        found = [_with_label(view, _paragraph(view, at, fenced=True))]
    else:
        found = list(filter(None, (_sentence(view, at), _section(view, at))))
    for start, end in found:
        text = view[start:end]
        if _is_announced(view, start, end):
            continue
        if (
            len(text) <= MAX_SECTION
            and CONTROL not in text
            and FIXED not in re.sub(rf"\({FIXED}\)", "", text)
        ):
            return _with_comments(view, (start, end))
    return None


def _is_announced(view: str, start: int, end: int) -> bool:
    """Whether a line that ends in a colon would be left with nothing behind it."""
    before = view[max(start - MAX_SENTENCE, 0) : start].rstrip()
    is_last = _paragraph(view, end - 1)[1] <= end or view[start] == "<"
    return before.endswith(_COLONS) and is_last


def _tagged_blocks(view: str, at: int) -> Iterator[Span]:
    """The `<tag>...</tag>` blocks that hold an offset, the outermost first."""
    return (span for span in reversed(_all_tagged_blocks(view)) if span[0] < at < span[1])


@lru_cache(_VIEWS_KEPT)
def _all_tagged_blocks(view: str) -> list[Span]:
    opened: list[re.Match[str]] = []
    found = []
    for tag in _TAG.finditer(view):
        if not tag["closes"]:
            opened.append(tag)
            continue
        depth = next((n for n in reversed(range(len(opened))) if opened[n]["name"] == tag["name"]), None)
        if depth is not None:
            found.append((opened[depth].start(), tag.end()))
            del opened[depth:]
    return found


@lru_cache(_VIEWS_KEPT)
def _separators(view: str, pattern: re.Pattern[str], skips_fenced: bool) -> list[Span]:
    spans = (found.span() for found in pattern.finditer(view))
    return [span for span in spans if not (skips_fenced and view.count("```", 0, span[0]) % 2)]


def _between(view: str, at: int, pattern: re.Pattern[str], *, fenced: bool = False) -> Span:
    """The span around an offset, from the separator ahead of it to the one behind it."""
    spans = _separators(view, pattern, fenced)
    index = bisect_right(spans, at, key=lambda span: span[1])
    return _trimmed(
        view, spans[index - 1][1] if index else 0, spans[index][0] if index < len(spans) else len(view)
    )


def _has_own_lines(view: str, span: Span) -> bool:
    return _starts_line(view, span[0]) and not view[span[1] :].partition("\n")[0].strip()


def _starts_line(view: str, at: int) -> bool:
    return not view[view.rfind("\n", 0, at) + 1 : at].strip(" \t")


def _trimmed(view: str, start: int, end: int) -> Span:
    text = view[start:end]
    return start + len(text) - len(text.lstrip(" \t\n")), start + len(text.rstrip(" \t\n"))


def _label_above(view: str, start: int) -> re.Match[str] | None:
    return _LABEL.search(view, max(start - MAX_SENTENCE, 0), start)


def _with_label(view: str, span: Span) -> Span:
    """A span with the label above it, or with its heading if nothing else stands under that."""
    label = _label_above(view, span[0])
    ends_section = re.compile(rf"\s*(?:#|\Z)|{_BLANK}{{2}}\s*{FIXED}").match(view, span[1])
    return (
        _trimmed(view, label.start(), span[1]) if label and (ends_section or not label["heading"]) else span
    )


def _sentence(view: str, at: int) -> Span | None:
    start, end = _between(view, at, _BREAK)
    words = re.sub(rf"[{MARKS}]", "x", view[start:end])
    line = view.rfind("\n", 0, start)
    is_wrapped = re.search(
        r"[a-z,]\n[ \t]*[a-z]", view[max(line - 1, 0) if _starts_line(view, start) else start : end + 12]
    )
    if (
        not _WORD.search(view, start, end)
        or is_wrapped
        or len(words) > MAX_SENTENCE
        or _NOT_PROSE.search(words)
    ):
        return None
    if _points_ahead(words):
        return None
    # The only line under a label takes the label along.
    is_alone = _has_own_lines(view, (start, end)) and _paragraph(view, at)[1] == end
    return _with_label(view, (start, end)) if is_alone else (start, end)


def _points_ahead(line: str) -> bool:
    """Whether a line says "below", or says "following" and has no colon after that."""
    unanswered = re.split("|".join(_COLONS), line)[-1]
    return bool(re.search(r"(?i)\bbelow\b", line) or re.search(r"(?i)\bfollowing\b", unanswered))


def _paragraph(view: str, at: int, *, fenced: bool = False) -> Span:
    return _between(view, at, _GAP, fenced=fenced)


def _section(view: str, at: int) -> Span | None:
    """A paragraph of values with their labels, bullets or rules, or one such value under its label."""
    start, end = _paragraph(view, at)
    line = _trimmed(view, view.rfind("\n", 0, at) + 1, (view + "\n").index("\n", at))
    is_bare = not _WORD.search(view, *line)
    lines = [each.strip() for each in view[start:end].split("\n")]
    is_data = all(not _WORD.search(each) or re.search(f"[:\uff1a]|^#+ [^{MARKS}]*$", each) for each in lines)
    if is_data and FIXED not in view[start:end] and not (lines[0].startswith("#") and len(lines) == 1):
        whole = _with_label(view, (start, end))
        is_orphan = lines[0].startswith("#") and not re.compile(rf"\s*(?:#|\Z|{FIXED})").match(view, end)
        before = view[: whole[0]].rstrip()
        # With no label of its own, it may be what the sentence ahead of it announces.
        is_announced = not _WORD.search(view, *whole) and _points_ahead(before[before.rfind("\n") + 1 :])
        if not (is_orphan or is_announced or lines[-1].endswith(_COLONS)):
            return whole
    labelled = _with_label(view, line)
    is_closed = not re.compile(r"\n[ \t]*[^\w\s#\x01-\x05]").match(view, line[1])
    # A slot ahead of another slot or a heading is a section that other code writes.
    is_section = 0 < start == line[0] and re.compile(f"\n[ \t]*[#{MARKS}]").match(view, line[1])
    return labelled if is_bare and is_closed and (labelled != line or is_section) else None


def _with_comments(view: str, span: Span) -> Span | None:
    """A span with the paragraphs that point back at it. None if those cannot move with it."""
    start, end = span
    following = re.compile(f"[^{MARKS}]{{0,{MAX_SECTION}}}").match(view, end)
    for pointer in _POINTS_BACK.finditer(view, end, following.end() if following else end):
        end = _paragraph(view, pointer.start())[1]
    if re.search(f"[{MARKS}]", view[span[1] : end]):
        return None
    # Further on, other things lie between, and only a word of its own label can mean this snippet.
    own = {word.lower() for word in _WORD.findall(view, *span)} - _COMMON_WORDS
    named = (word.lower() for found in _NAMES_WHAT_IS_ABOVE.finditer(view, end) for word in found.groups(""))
    return (start, end) if own.isdisjoint(named) else None


def _with_spacing(view: str, start: int, end: int) -> Span:
    before, after = view[:start], view[end:]
    if (spaces := re.match(" +", after)) and after.strip(" ")[:1] != "\n":
        return start, end + spaces.end()
    if not _starts_line(view, start):
        return len(before.rstrip(" ")), end
    if "\n" not in after:
        return len(before.rstrip(" \t\n")), end
    before = before.rstrip(" \t")
    opens_paragraph = not before.strip() or re.search(rf"\n{_BLANK}\Z", before)
    lines = re.match(f"{_BLANK}+" if opens_paragraph else _BLANK, after)
    return len(before), end + (lines.end() if lines else 0)


def weight(letter: str) -> int:
    """How many characters of fixed text one letter of a view stands for."""
    return MAX_SECTION if letter == FIXED else int(not letter.isspace() and letter not in MARKS)


def closing_cue(view: str) -> int | None:
    """The start of a last paragraph that leads into the model's answer, such as `Summary:`."""
    end = len(view.rstrip())
    start = _paragraph(view, max(end - 1, 0))[0]
    text = view[start:end]
    is_cue = text.endswith(_COLONS) or text.count("```") % 2
    return start if start and is_cue and sum(map(weight, text)) <= MAX_SENTENCE else None
