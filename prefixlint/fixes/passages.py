"""The stretch of a prompt's text that belongs with one slot, and can be read apart from the rest.

That is the slot's tagged block, its sentence, or its paragraph, with the label or heading above it.
All places are in the view of a `Wording`.
"""

import re
from collections.abc import Iterator, Sequence

from msgspec import Struct

from prefixlint.fixes.code import Span
from prefixlint.fixes.wordings import CHANGING, CONTROL, FIXED, MARKS, SHORT, UNSEEN

MAX_SENTENCE = 160
"""Characters around a slot. More is an instruction that mentions the value, not a label for it."""
MAX_SECTION = 600
"""Likewise for a tagged block, or a paragraph that only holds values."""

_BREAK = re.compile(rf"\n|(?<=[.!?])(?<!\b\w\.\w\.) +(?=[A-Z#{MARKS}]|\Z)")
_BLANK = r"(?:[ \t]*\n)"
_GAP = re.compile(rf"\n{_BLANK}+")
_TAG = re.compile(r"<(?P<closes>/?)(?P<name>[A-Za-z][\w -]*?)(?: \w+=[^<>\n]*)?>")
_LABEL = re.compile(r"(?m)^[ \t]*(?:(?P<heading>#+ .+)|[^\n.!?]+[:\uff1a](?:\*\*)?)[ \t]*\n\s*\Z")
_NOT_PROSE = re.compile(r"""[<>{}|\\]|^(?:[-*] |\d+[.)] |["'])|[,:;]$|^[a-z]+ [^:=]*$|^#.*$""")
_WORD = re.compile(r"[^\W\d_]{2,}")
_POINTS_BACK = re.compile(r"[^.!?\n]*\b(?:above|preceding|aforementioned)\b[^.!?\n]*", re.IGNORECASE)
_POINTS_AHEAD = re.compile(r"\bbelow\b|\bfollowing\b(?![^\n]*[:\uff1a])", re.IGNORECASE)
_STOP_WORDS = frozenset(
    {"the", "and", "for", "you", "your", "this", "that", "with", "from", "are", "is", "of", "to", "in"}
)


class Passage(Struct, frozen=True, order=True):
    span: Span
    cut: Span
    """With the white space that would be left over."""


def passages_around(view: str, slots: Sequence[int]) -> list[Passage] | None:
    """In order, joined where they overlap. None if one of the slots cannot be taken out of the text."""
    spans: list[Span] = []
    for found in sorted(_span_around(view, at) or (-1, -1) for at in slots):
        if found[0] < 0:
            return None
        if spans and not view[spans[-1][1] : found[0]].strip(" \t\n") and _joins(view, spans[-1], found):
            spans[-1] = (spans[-1][0], max(spans[-1][1], found[1]))
        else:
            spans.append(found)
    return [Passage(span, _with_spacing(view, *span)) for span in spans]


def _joins(view: str, first: Span, second: Span) -> bool:
    return second[0] <= first[1] or "\n" in view[first[1] : second[0]] or view[first[1]] == " "


def can_be_moved(view: str, at: int) -> bool:
    return _span_around(view, at) is not None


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
        if (
            len(text) <= MAX_SECTION
            and CONTROL not in text
            and FIXED not in re.sub(rf"\({FIXED}\)", "", text)
        ):
            return _with_comments(view, (start, end))
    return None


def _tagged_blocks(view: str, at: int) -> Iterator[Span]:
    """Those that hold the place, the outermost first."""
    opened: list[re.Match[str]] = []
    found = []
    for tag in _TAG.finditer(view):
        names = [each["name"] for each in opened]
        if not tag["closes"]:
            opened.append(tag)
        elif tag["name"] in names:
            depth = len(names) - 1 - names[::-1].index(tag["name"])
            found += [(opened[depth].start(), tag.end())] * (opened[depth].start() < at < tag.start())
            del opened[depth:]
    return reversed(found)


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
    """A heading goes along only if nothing else stands under it."""
    label = _label_above(view, span[0])
    ends_section = re.compile(rf"\s*(?:#|\Z)|{_BLANK}{{2}}\s*{FIXED}").match(view, span[1])
    return (
        _trimmed(view, label.start(), span[1]) if label and (ends_section or not label["heading"]) else span
    )


def _sentence(view: str, at: int) -> Span | None:
    breaks = [found.span() for found in _BREAK.finditer(view)]
    start = max((end for _, end in breaks if end <= at), default=0)
    start, end = _trimmed(view, start, min((first for first, _ in breaks if first > at), default=len(view)))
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
    if _POINTS_AHEAD.search(words):
        return None
    # The only line under a label takes the label along.
    is_alone = _has_own_lines(view, (start, end)) and _paragraph(view, at)[1] == end
    return _with_label(view, (start, end)) if is_alone else (start, end)


def _paragraph(view: str, at: int, *, fenced: bool = False) -> Span:
    gaps = [
        gap.span() for gap in _GAP.finditer(view) if not (fenced and view.count("```", 0, gap.start()) % 2)
    ]
    start = max((end for _, end in gaps if end <= at), default=0)
    return _trimmed(view, start, min((first for first, _ in gaps if first > at), default=len(view)))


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
        is_announced = not _WORD.search(view, *whole) and _POINTS_AHEAD.search(
            before[before.rfind("\n") + 1 :]
        )
        if not (is_orphan or is_announced or lines[-1].endswith((":", "\uff1a"))):
            return whole
    labelled = _with_label(view, line)
    is_closed = not re.compile(r"\n[ \t]*[^\w\s#\x01-\x05]").match(view, line[1])
    return labelled if is_bare and labelled != line and is_closed else None


def _with_comments(view: str, span: Span) -> Span | None:
    """With the paragraph behind it, if that points back at it. None if text further on does."""
    start, end = span
    gap = re.compile(r"\s*").match(view, end)
    assert gap
    if gap.end() < len(view) and view[gap.end()] not in MARKS:
        last = _paragraph(view, gap.end())[1]
        if _POINTS_BACK.search(view, gap.end(), last):
            is_movable = last - start <= MAX_SECTION and not re.search(f"[{FIXED}{CONTROL}]", view[end:last])
            if not is_movable:
                return None
            end = last
    own = {word.lower() for word in _WORD.findall(view, start, span[1])} - _STOP_WORDS
    for found in re.finditer(
        r"(?i)(\w+)\W+(?:above|preceding)\b\W*(\w*)|(?:above|preceding)\W+(\w+)", view[end:]
    ):
        if own & {word.lower() for word in found.groups("")}:
            return None
    return start, end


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


def weight(view: str) -> int:
    """Characters of fixed text. A slot with instructions in it counts as more than any passage."""
    return len(re.sub(f"[\\s{CHANGING}{UNSEEN}{SHORT}{CONTROL}]", "", view)) + view.count(FIXED) * MAX_SECTION


def closing_cue(view: str) -> int | None:
    """The start of a last paragraph that leads into the model's answer, such as `Summary:`."""
    end = len(view.rstrip())
    start = _paragraph(view, max(end - 1, 0))[0]
    text = view[start:end]
    is_cue = text.endswith((":", "\uff1a")) or text.count("```") % 2
    return start if start and is_cue and weight(text) <= MAX_SENTENCE else None
