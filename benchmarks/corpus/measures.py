"""The definition of each measure, as a function of prefixlint's JSON. Only errors and warnings count."""

from collections.abc import Iterable, Sequence
from typing import Any

from benchmarks.corpus.cases import MainPrompt, Place, PlaceKind, Plant
from benchmarks.linters import Line

FAULT_SLACK_LINES = 2
SENT_SLACK_LINES = 3
SIZE_FACTOR = 1.5
# An estimate below this is too rough to compare with, so a prompt of any size is joined.
SMALL_PROMPT_TOKENS = 500
COUNTED_ROLES = ("made", "placed", "sent")

Finding = dict[str, Any]
Prompt = dict[str, Any]


def errors_and_warnings(report: dict[str, Any]) -> list[Finding]:
    return [finding for finding in report["findings"] if finding["severity"] in ("error", "warning")]


def is_near(place: Place, lines: Iterable[Line]) -> bool:
    """True if one of the lines is within two lines of a fault, or exactly on a harmless place."""
    slack = 0 if place.kind is PlaceKind.HARMLESS else FAULT_SLACK_LINES
    return any(_within(slack, line, own) for line in lines for own in place.at)


def is_reported(place: Place, findings: Sequence[Finding]) -> bool:
    """True if a finding of one of the place's rules is made, placed or sent near it."""
    lines = (
        _line(location)
        for finding in findings
        if finding["rule"] in place.rules
        for location in finding["locations"]
        if location["role"] in COUNTED_ROLES
    )
    return is_near(place, lines)


def of_its_rules(plant: Plant, findings: Sequence[Finding]) -> list[Finding]:
    """The findings that count for a plant. For a twin, all do."""
    return [finding for finding in findings if not plant.breaks or finding["rule"] in plant.rules]


def is_caught(before: Sequence[Finding], after: Sequence[Finding], edited: set[Line]) -> bool:
    """True if the edits give more findings, or a new one with a location on an edited line."""
    known = {finding["fingerprint"] for finding in before}
    return len(after) > len(before) or any(
        _line(location) in edited
        for finding in after
        if finding["fingerprint"] not in known
        for location in finding["locations"]
    )


def fails_the_gate(plant: Plant, report: dict[str, Any]) -> bool:
    """True if `check --base` reports anything new. A skipped file counts against a twin, and for no plant."""
    return bool(errors_and_warnings(report)) or (
        not plant.breaks and report["summary"].get("incomplete", False)
    )


def sent_sizes(main: MainPrompt, prompts: Sequence[Prompt]) -> list[int]:
    """The tokens of each prompt that is sent from the main prompt's call, or from any if it names none."""
    return [
        _tokens(prompt)
        for prompt in prompts
        if any(main.sent is None or _within(SENT_SLACK_LINES, call, main.sent) for call in _calls(prompt))
    ]


def is_joined(main: MainPrompt, tokens: int) -> bool:
    return main.tokens < SMALL_PROMPT_TOKENS or 2 * tokens >= main.tokens


def is_sized(main: MainPrompt, tokens: int) -> bool:
    return main.tokens / SIZE_FACTOR <= tokens <= main.tokens * SIZE_FACTOR


def _calls(prompt: Prompt) -> list[Line]:
    # 0.1.0 has no `sent`: a prompt that it sees sent has the call as its own site.
    return [_line(site) for site in prompt.get("sent", [prompt])]


def _tokens(prompt: Prompt) -> int:
    if "tokens" in prompt:
        return prompt["tokens"] or 0
    return sum(each["tokens"] or 0 for each in prompt["segments"] if each["part"] in ("tools", "system"))


def _line(site: dict[str, Any]) -> Line:
    return site["path"], site["line"]


def _within(slack: int, one: Line, other: Line) -> bool:
    return one[0] == other[0] and abs(one[1] - other[1]) <= slack
