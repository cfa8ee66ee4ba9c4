"""What `prefixlint why` prints."""

from collections.abc import Iterator, Sequence

from prefixlint.model.evidence import Evidence
from prefixlint.model.explanation import Appearance, Explanation, Reaches, Standing, Step
from prefixlint.model.report import Finding
from prefixlint.model.request import PART_NAMES, name_and_reason
from prefixlint.report import wording
from prefixlint.report.columns import aligned
from prefixlint.report.escaping import log_text, visible
from prefixlint.report.inventory import rows, why_unread
from prefixlint.report.json import document, finding_fields, placed
from prefixlint.report.pieces import abbreviated
from prefixlint.report.prompts import table_lines
from prefixlint.report.terminal import Ink
from prefixlint.report.text import headline
from prefixlint.report.wording import count, place

_MOST_LISTED = 5
"""A helper can be in dozens of prompts. JSON has them all."""
_SOURCE_COLUMNS, _QUOTE_COLUMNS = 110, 50

_ANSWERS: dict[Reaches, str] = {
    "yes": "It reaches a request.",
    "sends": "It sends a request.",
    "unread": "It may lead into a part of a request that was not read, so a change here can go unreported.",
    "inferred": "It may lead into a request.",
    "not-seen": "It is not seen to reach a request.",
    "not-analysed": "It was not analysed.",
}
_STANDINGS: dict[Standing, str] = {
    "reported": "reported",
    "hidden": "hidden unless you pass --notes",
    "baselined": "accepted in the baseline",
    "suppressed": "silenced by an ignore comment",
    "not-selected": "its rule is turned off",
}


def render_explanation(why: Explanation, *, colour: bool = False, as_json: bool = False) -> str:
    if as_json:
        return _as_json(why)
    ink = Ink(colour)
    where = ink("bold", visible(place(why.site))) + visible(f" in {why.symbol}") * bool(why.symbol)
    blocks = [
        [where, *[f"    {abbreviated(why.source.strip(), _SOURCE_COLUMNS)}"] * bool(why.source.strip())],
        [ink("bold", _answer(why))],
        _steps("Its trail:", [one for one in why.trail if one not in why.lost], ink),
        *(_named(_appearance(one), ink) for one in why.appearances[:_MOST_LISTED]),
        _more(len(why.appearances), "piece"),
        _named(_by_the_index(why), ink),
        list(table_lines(rows(why.report), ink)),
        *(_finding(why, *pair, ink) for pair in why.findings[:_MOST_LISTED]),
        _more(len(why.findings), "finding"),
        _steps("The trail was lost:", _losses(why)[:_MOST_LISTED], ink),
        _more(len(_losses(why)), "place"),
    ]
    return log_text([line for block in blocks if block for line in (*block, "")][:-1])


def _answer(why: Explanation) -> str:
    if why.reaches == "yes" and not any(one.sent for one in why.appearances):
        return "It is in a prompt that no call is seen to send."
    if why.reaches == "not-seen" and not (why.trail or why.lost or why.report.unread_calls):
        return f"{_ANSWERS['not-seen']} The line holds no value that is followed."
    return _ANSWERS[why.reaches]


def _losses(why: Explanation) -> list[Step]:
    calls = (Step(one.site, f"`{one.spelling}`: {why_unread(one)}") for one in why.report.unread_calls)
    return [*calls, *why.lost]


def _more(number: int, noun: str) -> list[str]:
    rest = number - _MOST_LISTED
    return [f"And {count(rest, f'more {noun}')}, which --format json lists."] * (rest > 0)


def _steps(title: str, steps: Sequence[Step], ink: Ink) -> list[str]:
    return (
        [ink("bold", title), *aligned([("", place(one.site), one.words) for one in steps])] if steps else []
    )


def _named(lines: Iterator[tuple[str, str]], ink: Ink) -> list[str]:
    return [f"  {ink('bold', f'{name:>9}')}  {visible(text)}" for name, text in lines if text]


def _appearance(one: Appearance) -> Iterator[tuple[str, str]]:
    made = f", made at {place(one.made)}" if one.made else ""
    match one.kind:
        case "text":
            yield "piece", f'the text "{abbreviated(one.what, _QUOTE_COLUMNS)}"'
        case "breakpoint":
            yield "piece", "a cache breakpoint"
        case _:
            yield "piece", name_and_reason(one.what)[0] + made
    unknown = {"history": "it only grows", "breakpoint": ""}.get(one.kind, "not known")
    yield "changes", wording.CHANGES[one.changes].replace("fixed", "never") if one.changes else unknown
    yield "position", _position(one)
    sent = wording.some([place(site) for site in one.sent], 3) or "no call that is seen"
    yield "prompt", place(one.prompt) + f", sent by {sent}" * (one.sent != (one.prompt,))
    if one.reason:
        yield "gain", f"none, so it is no finding: {one.reason.value}"
    elif one.kind in ("unknown", "fixed"):
        yield "gain", "not known"
    yield "evidence", wording.EVIDENCE[one.evidence]
    yield "use", wording.USE[one.use]


def _position(one: Appearance) -> str:
    if one.part == "cache key":
        return f"in the cache key, at {place(one.placed)}"
    behind = [count(one.tokens_behind, "token")] * bool(one.tokens_behind)
    behind += ["the history"] * one.ahead_of_history
    phrases = [
        f"in {PART_NAMES[one.part]} at {place(one.placed)}",
        f"after {count(one.tokens_ahead, 'token')}",
        f"ahead of {' and '.join(behind)}" * bool(behind),
        "within the stable prefix" * one.in_stable_prefix,
        "on some paths" * one.optional,
    ]
    return ", ".join(filter(None, phrases))


def _by_the_index(why: Explanation) -> Iterator[tuple[str, str]]:
    if why.trail and not why.appearances:
        source = "clock, random value, order, counter or reply"
        yield (
            "changes",
            f"perhaps: a {source} flows into it" if why.may_change else f"no {source} is seen in it",
        )
        if why.reaches == "inferred":
            yield "position", f"not known; `prefixlint show {place(why.trail[-1].site)}` draws the request"
            yield "evidence", wording.EVIDENCE[Evidence.INFERRED]
            yield "use", wording.USE[why.use]


def _finding(why: Explanation, finding: Finding, standing: Standing, ink: Ink) -> list[str]:
    explanation = wording.explanation(finding, wording.unknown_models(why.report))
    lines = [("at", place(finding.locations[0].site)), ("status", _STANDINGS[standing]), *explanation]
    return [headline(finding, ink), *(f"  = {ink('bold', name)}: {visible(text)}" for name, text in lines)]


def _as_json(why: Explanation) -> str:
    return document(
        site=why.site,
        reaches=why.reaches,
        pieces=why.appearances,
        findings=[finding_fields(finding) | {"status": standing} for finding, standing in why.findings],
        sends=[prompt.id for prompt in why.report.prompts],
        trail=[placed(one.site, text=one.words) for one in why.trail],
        lost=[placed(one.site, text=one.words) for one in _losses(why)],
    )
