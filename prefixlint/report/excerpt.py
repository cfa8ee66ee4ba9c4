"""A location's source line, made printable, cut to length and split around what it points at."""

from typing import NamedTuple

from prefixlint.model.report import Location
from prefixlint.report.escaping import visible
from prefixlint.report.terminal import head, tail, width

MAX_COLUMNS = 110
"""A prompt is often one line of thousands of characters, and carets under a wrapped line point at nothing."""
LEAD_COLUMNS = 30
"""What a cut line keeps ahead of the span: enough to recognise the place."""
ELLIPSIS = "..."
_TAB = "    "


class Excerpt(NamedTuple):
    before: str
    span: str
    after: str

    @property
    def line(self) -> str:
        return "".join(self)


def excerpt(location: Location) -> Excerpt:
    site, source = location.site, location.source.rstrip("\r\n")
    line = _printable(source)
    start = len(_printable(source[: max(site.column - 1, 0)]))
    end = len(_printable(source[: max(site.end_column - 1, 0)])) if site.end_line == site.line else len(line)
    end = max(start, min(end, len(line.rstrip())))
    return _cut(Excerpt(line[:start], line[start:end], line[end:].rstrip()))


def _printable(source: str) -> str:
    return visible(source.replace("\t", _TAB))


def _cut(whole: Excerpt) -> Excerpt:
    if width(whole.line) <= MAX_COLUMNS:
        return whole
    before, span, after = whole
    room = MAX_COLUMNS - len(ELLIPSIS)
    if width(before + span) > room and width(before) > LEAD_COLUMNS + len(ELLIPSIS):
        before = ELLIPSIS + tail(before, LEAD_COLUMNS)
    if width(before + span + after) <= MAX_COLUMNS:
        return Excerpt(before, span, after)
    kept = head(span + after, room - width(before))
    return Excerpt(before, kept[: len(span)], kept[len(span) :] + ELLIPSIS)
