"""The table of prompts, which `prefixlint prompts` prints and the HTML audit opens with."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Literal

from msgspec import Struct

from prefixlint.cost.traffic import dearest_route, usd_of_route
from prefixlint.model.report import (
    SEVERITIES,
    CandidateCall,
    Finding,
    Loss,
    MarkerState,
    Prompt,
    Report,
    Route,
    Segment,
)
from prefixlint.model.request import JSON_PARTS, name_and_reason
from prefixlint.model.site import Site
from prefixlint.report.totals import charged_losses
from prefixlint.report.wording import count, some

Sight = Literal["whole", "part", "none"]

_GAPS_NAMED = 2

_MARKERS: dict[MarkerState, str] = {
    "missing": "missing",
    "ignored": "ignored",
    "unknown": "not seen",
    "marked": "set",
    "no-cache": "no cache",
    "automatic": "not needed",
    "too-short": "too short",
}
"""The most pressing first."""


class Row(Struct, frozen=True):
    prompt: Prompt
    findings: list[Finding]
    hidden_notes: list[Finding]
    losses: list[Loss]
    """Those that a total charges to this prompt."""
    site: Site
    """The call that sends it or hands it on. Where prompts share that, the place of its longest text."""
    symbol: str

    @property
    def usd_per_1k_requests(self) -> float:
        return usd_of_route(dearest_route(self.losses, self.prompt.traffic), self.prompt.traffic)

    @property
    def title(self) -> str:
        return self.symbol or self.site.path.rpartition("/")[2]

    @property
    def size(self) -> str:
        size = self.prompt.size
        return f"{size.tokens:,}{'+' * (size.most is None)}" if size.tokens else "?"

    @property
    def stable(self) -> str:
        if (shares := stable_shares(self.prompt)) is None:
            return "?"
        # Rounded down, so that only a prompt that is stable to its end reads 100%.
        return "-".join(dict.fromkeys(str(int(share * 100)) for share in shares)) + "%"

    @property
    def route(self) -> Route | Prompt:
        """The route whose model is shown: the one that the row is priced by, or else the prompt's own."""
        priced = {loss.model for loss in dearest_route(self.losses, self.prompt.traffic)}
        routes: tuple[Route | Prompt, ...] = self.prompt.routes
        return next((route for route in routes if route.model in priced), self.prompt)

    @property
    def other_models(self) -> list[str]:
        return [model for model in self.prompt.models if model != self.route.model]

    @property
    def markers(self) -> str:
        """The state that most needs a look, among those of its routes."""
        states = marker_states(self.prompt) or ["automatic"]
        worst = min(states, key=list(_MARKERS).index)
        is_partial = len(states) > 1 and worst not in ("marked", "automatic")
        return _MARKERS[worst] + " on a route" * is_partial

    @property
    def problems(self) -> str:
        found = Counter(finding.severity for finding in (*self.findings, *self.hidden_notes))
        return ", ".join(count(found[each], each) for each in SEVERITIES if found[each])

    @property
    def unseen(self) -> str:
        prompt = self.prompt
        names = [
            "part of the tools" if each.part in JSON_PARTS else name_and_reason(each.text)[0]
            for each in gaps(prompt)
        ]
        if not names and (sight(prompt) == "none" or (prompt.sent and not prompt.complete)):
            names = ["its text" if sight(prompt) == "none" else "some of its text"]
        return some(list(dict.fromkeys(["its call"] * (not prompt.sent) + names)), _GAPS_NAMED)


def rows(report: Report) -> list[Row]:
    """A row for each prompt, the largest first."""
    findings, notes = _by_prompt(report.findings), _by_prompt(report.hidden_notes)
    sharers = Counter(prompt.caller or prompt.site for prompt in report.prompts)

    def named(prompt: Prompt) -> tuple[Site, str]:
        call = prompt.caller or prompt.site
        texts = (each for each in prompt.segments if each.kind == "text" and each.part not in JSON_PARTS)
        longest = max(texts, key=lambda each: each.tokens, default=None)
        if sharers[call] > 1 and longest and longest.site:
            return longest.site, ""
        return call, prompt.caller_symbol if prompt.caller else prompt.symbol

    found = (
        Row(each, findings[each.id], notes[each.id], losses, *named(each))
        for each, losses in charged_losses(report)
    )
    return sorted(found, key=lambda row: (-row.prompt.size.tokens, -row.usd_per_1k_requests))


def _by_prompt(findings: Iterable[Finding]) -> dict[str, list[Finding]]:
    found = defaultdict(list)
    for finding in findings:
        for id in finding.prompts:
            found[id].append(finding)
    return found


def stable_shares(prompt: Prompt) -> tuple[float, float] | None:
    """The least and the most of a prompt that is stable: up to its first unseen piece, or change."""
    least, whole = prompt.stable_prefix_tokens, prompt.size.tokens
    most = max(least, prompt.most_stable_tokens)
    return (min(least / whole, 1), min(most / whole, 1)) if whole else None


def marker_states(prompt: Prompt) -> list[MarkerState]:
    return list(dict.fromkeys(route.markers for route in prompt.routes))


def gaps(prompt: Prompt) -> Iterable[Segment]:
    return {(each.part, each.text): each for each in prompt.segments if each.is_gap}.values()


def sight(prompt: Prompt) -> Sight:
    if prompt.complete:
        return "whole"
    has_text = any(each.kind == "text" and each.text.strip() for each in prompt.segments)
    return "part" if has_text or prompt.size.tokens else "none"


def is_all_seen(report: Report) -> bool:
    """Whether every prompt, call and file was read, so that no findings means nothing is wrong."""
    is_whole = all(prompt.complete for prompt in report.prompts)
    return is_whole and bool(report.prompts) and not (report.unread_calls or report.skipped or report.notices)


def why_unread(call: CandidateCall) -> str:
    if not call.arguments:
        return "no prompt was found for it"
    return f"it is handed {', '.join(f'`{each}`' for each in call.arguments)}, but is not a known client"
