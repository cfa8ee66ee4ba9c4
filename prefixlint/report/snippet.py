"""Source lines with labelled carets, in the manner of a compiler's diagnostics."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from prefixlint.model.report import Location
from prefixlint.report.escaping import visible
from prefixlint.report.excerpt import excerpt
from prefixlint.report.terminal import Ink, width
from prefixlint.report.wording import place


def gutter_width(locations: Sequence[Location]) -> int:
    return max(2, *(len(str(location.site.line)) for location in locations))


def snippet(locations: Sequence[Location], style: str, ink: Ink) -> Iterator[str]:
    """One block for each file or notebook cell. The first location leads, and is drawn in `style`."""
    primary = locations[0]
    margin = " " * gutter_width(locations)
    bar = ink("gutter", f"{margin} |")
    blocks: dict[tuple[str, int], list[Location]] = {}
    for location in locations:
        blocks.setdefault((location.site.path, location.site.cell), []).append(location)
    for block in blocks.values():
        # Not rustc's `:::` for a second file: GitHub reads a line that opens with `::` as a command.
        yield f"{margin}{ink('gutter', '-->')} {visible(place(block[0].site, column=True))}"
        yield bar
        previous_line = None
        ordered = sorted(block, key=lambda location: location.site)
        # Two spans far apart on one long line are cut differently, so that line is drawn for each.
        for (line, source), marks in groupby(ordered, lambda each: (each.site.line, excerpt(each).line)):
            if previous_line is not None and line > previous_line + 1:
                yield ink("gutter", "...")
            previous_line = line
            yield f"{ink('gutter', f'{line:>{len(margin)}} |')} {source}".rstrip()
            for location in marks:
                before, span, _ = excerpt(location)
                leads = location.role == primary.role
                underline = ("^" if leads else "-") * max(width(span), 1)
                text = ink(style if leads else "gutter", f"{underline} {visible(location.label)}")
                yield f"{bar} {' ' * width(before)}{text}"
        yield bar
