"""Putting the `texts` of the configuration in place of what the source does not hold.

A supplied text may be a template. A changing value that the code hands to it moves to the slot of its name,
and is dropped if there is none. Every other slot stays unknown.
"""

import re
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from prefixlint.checks.lengths import CHARACTERS_PER_TOKEN
from prefixlint.config import Text
from prefixlint.model.request import Anchor, Piece, Request
from prefixlint.source.project import Project
from prefixlint.templates.source import Lines

_SLOT = re.compile(
    r"\{\{\s*(?P<double>[^\W\d]\w*)[^{}\n]*\}\}"
    r"|\$?\{(?P<single>[^\W\d]\w*)(?:[.\[!][^{}\n]*|:[^{}\s][^{}\n]*)?\}"
    r"|\$(?P<dollar>[^\W\d]\w*)"
)
_NAMES_OFFERED = 8


def with_texts(
    requests: Sequence[Request], texts: Sequence[Text], project: Project
) -> tuple[list[Request], list[str]]:
    """The requests with the supplied texts put in, and a notice for each entry that matches nothing."""
    found, notices = list(requests), []
    for entry in texts:
        names: set[str] = set()
        for number, request in enumerate(found):
            gaps = [
                at for at, piece in enumerate(request.pieces) if _is_gap_at(entry, request, piece, project)
            ]
            names.update(request.pieces[at].name for at in gaps)
            # From the end, so that the indices of the others hold.
            for at in reversed(gaps):
                if _is_named(request.pieces[at].name, entry.value):
                    found[number] = _filled(found[number], at, entry, project)
        if any(_is_named(name, entry.value) for name in names):
            # The export is now a part of its prompt, and no prompt of its own.
            found = [one for one in found if one.anchor is not Anchor.FILE or one.site.path != entry.file]
        else:
            notices.append(_unmatched(entry, sorted(names)))
    return found, notices


def _is_named(name: str, value: str) -> bool:
    """Whether a dotted name is `value` or starts with it, as `row.body.format` does with `row.body`."""
    return f"{name}.".startswith(f"{value}.")


def _is_gap_at(entry: Text, request: Request, piece: Piece, project: Project) -> bool:
    if piece.kind not in ("unknown", "fixed"):
        return False
    path, _, symbol = entry.at.partition("::")
    sites = (site for site in (piece.site, request.site, request.caller) if site and site.path == path)
    return any(not symbol or _is_named(project.symbol_at(site), symbol) for site in sites)


def _filled(request: Request, at: int, entry: Text, project: Project) -> Request:
    """The request with the entry's text, or its length, in place of the unread piece at `at`."""
    pieces, gap = request.pieces, replace(request.pieces[at], is_cut_short=False)
    if entry.text is None:
        words = f"{gap.name}: only its length is given"
        sized = replace(
            gap, kind="fixed", text=words, likely_length=(entry.tokens or 0) * CHARACTERS_PER_TOKEN
        )
        return replace(request, pieces=(*pieces[:at], sized, *pieces[at + 1 :]))
    # The values that are handed to an unseen template stand just ahead of it.
    start = at
    while start and (hole := pieces[start - 1].hole) and hole.slot and pieces[start - 1].block == gap.block:
        start -= 1
    # With `--base` each side has its own export. One that git does not track is the same on both.
    text = (entry.file and project.read_text(entry.file)) or entry.text
    written = _written(gap, text, entry.file, pieces[start:at])
    return replace(request, pieces=(*pieces[:start], *written, *pieces[at + 1 :]))


def _written(gap: Piece, text: str, file: str | None, values: Sequence[Piece]) -> Iterator[Piece]:
    lines = Lines(file or "", text)

    def stretch(start: int, end: int) -> list[Piece]:
        site = lines.locate(start, end) if file else gap.site
        return [replace(gap, kind="text", text=text[start:end], site=site, likely_length=0)] * (start < end)

    done = 0
    for slot in _SLOT.finditer(text):
        name = slot["double"] or slot["single"] or slot["dollar"]
        given = [value for value in values if value.hole and value.hole.slot == name]
        if given or not slot["dollar"]:
            yield from stretch(done, slot.start())
            words = f"{name}: a slot of the supplied text"
            yield from given or [replace(gap, kind="unknown", text=words, likely_length=0)]
            done = slot.end()
    yield from stretch(done, len(text))


def _unmatched(entry: Text, names: Sequence[str]) -> str:
    listed = ", ".join(f"`{name}`" for name in names[:_NAMES_OFFERED])
    hint = f"what is unknown there is {listed}" if names else "`prefixlint show` has no unknown text there"
    return f"texts: `{entry.value}` at `{entry.at}` matches nothing; {hint}"
