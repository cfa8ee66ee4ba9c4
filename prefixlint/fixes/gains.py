"""Whether the edits have let a request share more with the next one, by the prompts before and after."""

from collections.abc import Iterator, Sequence

from prefixlint.fixes import is_moved
from prefixlint.model.lifetime import CADENCES, Cadence
from prefixlint.model.report import Finding, Prompt, Report, Segment


def has_gained(finding: Finding, before: Report, after: Report) -> bool:
    """Whether a moved value lets a prompt share more. It could be only hidden, or behind another."""
    from prefixlint.checks.gain import WORTHWHILE  # A run that only shows fixes need not import the checks.

    if not is_moved(finding.rule) or finding.facts is None:
        return True
    wanted = max(min(WORTHWHILE, finding.facts.gain.tokens) // 2, 1)
    later = {prompt.id: prompt for prompt in after.prompts}
    gains = []
    for prompt, at in _showing(finding, [each for each in before.prompts if each.id in finding.prompts]):
        cadence = prompt.segments[at].cadence
        old, new = _shared(prompt, cadence), _shared(later[prompt.id], cadence) if prompt.id in later else []
        gains.append(_tokens(new) - _tokens(old) >= wanted or _boundaries(new) > _boundaries(old))
    return any(gains) or not gains


def value_ahead(finding: Finding, prompts: Sequence[Prompt]) -> list[Segment]:
    """For each prompt, the first value that ends the prefix just as often. Empty if one prompt has none."""
    found = [
        (prompt.segments[at], _shared(prompt, prompt.segments[at].cadence)[-1])
        for prompt, at in _showing(finding, prompts)
    ]
    return (
        []
        if not is_moved(finding.rule) or any(own is first for own, first in found)
        else [first for _, first in found]
    )


def _showing(finding: Finding, prompts: Sequence[Prompt]) -> Iterator[tuple[Prompt, int]]:
    """Each prompt whose drawn path has the finding's value, with the index of that segment."""
    placed = {at.site for at in finding.locations if at.role == "placed"}
    for prompt in prompts:
        own = (n for n, each in enumerate(prompt.segments) if each.kind == "hole" and each.site in placed)
        if (at := next(own, None)) is not None:
            yield prompt, at


def _shared(prompt: Prompt, cadence: Cadence) -> list[Segment]:
    """The segments up to and with the first value that changes at least this often."""
    # Two requests can be a minute apart, so what changes each minute is as bad as what always does.
    level = min(CADENCES.index(cadence), CADENCES.index("minute"))
    ends = (
        n
        for n, each in enumerate(prompt.segments)
        if each.kind == "hole" and CADENCES.index(each.cadence) >= level
    )
    return list(prompt.segments[: next(ends, len(prompt.segments)) + 1])


def _tokens(segments: list[Segment]) -> int:
    return sum(each.tokens for each in segments)


def _boundaries(segments: list[Segment]) -> int:
    """What is gained without being counted: unread text, a history, a marker, the end of a message."""
    uncounted = sum(each.kind in ("history", "breakpoint") or each.is_gap for each in segments)
    return uncounted + len({each.part for each in segments})
