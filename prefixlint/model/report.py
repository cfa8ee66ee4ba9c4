"""What a run found. Every output format is drawn from a Report alone, without opening a file."""

from typing import Literal

from msgspec import Struct

from prefixlint.model.decision import Dismissal, Facts, Reason
from prefixlint.model.evidence import Confidence as Confidence
from prefixlint.model.lifetime import Cadence
from prefixlint.model.markers import MarkerEdit
from prefixlint.model.remedy import Remedy
from prefixlint.model.site import Site

Severity = Literal["error", "warning", "note"]
LocationRole = Literal["made", "placed", "via", "stranded", "sent"]

MarkerState = Literal["automatic", "marked", "missing", "unknown", "ignored", "no-cache", "too-short"]
"""The model needs no cache marker; has one; lacks one; needs one, which unread code may add; ignores the one
that it is given; has no cache at all; or would not cache so short a prompt."""

SEVERITIES: tuple[Severity, ...] = ("error", "warning", "note")


class Location(Struct, frozen=True):
    role: LocationRole
    site: Site
    label: str
    source: str = ""
    """The text of the site's first line."""
    symbol: str = ""
    """The enclosing definition, such as `Builder.system_prompt`. Empty at module level and in a template."""


class Traffic(Struct, frozen=True):
    """What is known or assumed about the requests to one prompt."""

    requests_per_day: float | None = None
    turns_per_conversation: float = 5
    history_tokens: int | None = None
    """None stands for a usual length."""
    within_ttl_share: float | None = None
    """The share of requests that follow another within the TTL, where a usage log shows it."""


class Loss(Struct, frozen=True):
    """Tokens that could be read from the cache, and are paid for in full whenever a value changes."""

    cadence: Cadence
    tokens: int
    """Fixed text, in the model's own tokens."""
    history: bool
    """Whether the conversation history is lost too."""
    usd_per_token: float
    """The price paid now, less the cache read price."""
    ttl_seconds: int
    fingerprint: str = ""
    """The finding that is charged with it."""
    changed_share: float | None = None
    """Of the requests that come in time, those in which the value changes, where that is known."""
    route: int = 0
    """A request takes one route, so only the losses of one route are added up."""
    start: int = 0
    """Where the lost tokens start in the prompt."""
    model: str = ""
    """The model of its route."""
    usd_per_cold_token: float = 0.0
    """What the fix adds to the price of each token in a request that finds the cache empty."""


class Cost(Struct, frozen=True):
    """What a finding costs, and what the figure assumes."""

    model: str
    model_assumed: bool
    tokens_lost: int
    at_least: bool
    usd_per_1k_requests: float | None
    """None where the finding has no price. `reason` then says why, as it does for a price of zero."""
    usd_per_month: float | None = None
    usd_per_1k_history_tokens: float | None = None
    """What each 1,000 tokens of history add to `usd_per_1k_requests`, when their number is not known."""
    reason: str = ""
    assumptions: tuple[str, ...] = ()
    loss: Loss | None = None
    """The terms of the figure, so that it can be worked out again for other traffic."""
    obstacles: tuple[str, ...] = ()
    """What else must change before the fix saves this much, on the models that it is sent to."""
    other_values: tuple[str, ...] = ()
    """What else changes in the same prefix, and must be mended too."""


class PrefixGain(Struct, frozen=True):
    """The stable prefix now and after the fix, in o200k_base tokens."""

    now: int
    after_fix: int
    minimum: int | None
    after_fix_range: tuple[int, int] | None = None
    """The least and the most over the paths through the code. The other figures are the typical path's."""


class LogEvidence(Struct, frozen=True):
    """What usage logs show of a finding. It holds no text of theirs."""

    requests: float
    """Those of its prompts. Where a log cannot tell prompts apart, each has an equal share."""
    usd: float | None
    """What it cost over those requests."""
    confirmed: bool = False
    log_only: bool = False
    """The source alone does not show it."""
    compared: int = 0
    """Sampled requests that were compared at this place with the one whose cache entry they could read."""
    changed: int = 0
    example: str = ""
    """The file and line of one that changed."""
    never_read: bool = False
    """It is about the markers or the length of a prompt, and no request read from the cache."""
    refuted: bool = False
    """The log shows that it does no harm, so it is only a note."""


class Finding(Struct, frozen=True):
    rule: str
    severity: Severity
    confidence: Confidence
    message: str
    help: str
    locations: tuple[Location, ...]
    """The first is the line to edit. A value in several prompts has several `placed` and `sent`."""
    cost: Cost
    prefix: PrefixGain | None = None
    prompts: tuple[str, ...] = ()
    """The ids of the prompts that it affects, the costliest first."""
    fingerprint: str = ""
    occurrences: tuple["Finding", ...] = ()
    """Where it joins several requests, the finding as each alone would give it. Only `lint` reads them."""
    evidence: LogEvidence | None = None
    """None without a usage log, or where the log has none of its prompts."""
    facts: Facts | None = None
    """What decided the severity. None for a finding that is not about a request."""
    reason: Reason | None = None
    """Why it is only a note."""
    marker_edit: MarkerEdit | None = None
    """The edit to the markers that gains something in every request that it joins."""
    idle_rules: tuple[str, ...] | None = None
    """Those that an ignore comment names in vain. None unless it is a well-formed comment with no use."""
    remedy: Remedy | None = None
    """None where the rule gives advice only, or the output format shows no fixes."""


class Segment(Struct, frozen=True):
    """One stretch of a rebuilt prompt."""

    kind: Literal["text", "hole", "unknown", "history", "breakpoint"]
    part: str
    """`tools`, `schema`, `history`, or the role of the message: `system`, `user`, `assistant`, `tool`."""
    text: str
    """The text itself. For the other kinds, a few words on what stands there, or a breakpoint's TTL."""
    tokens: int
    """In o200k_base. For an unread piece, its likely length. Zero for the other kinds."""
    site: Site | None
    cadence: Cadence = "never"
    optional: bool = False
    """Present only on some paths through the code, or repeated an unknown number of times."""
    in_prefix: bool = False
    """Part of the stable prefix."""
    is_gap: bool = False
    """It was not read and stands ahead of the newest message, so the prompt is only partly seen."""
    is_cut_short: bool = False


class Size(Struct, frozen=True):
    """Tools, system text and example turns, in o200k_base; or else the fixed text of the first message."""

    tokens: int = 0
    """On the typical path."""
    least: int = 0
    most: int | None = None
    """None where text is unseen."""
    tools: int = 0
    """The tools' part of `tokens`."""


class Pool(Struct, frozen=True):
    """Prompts that share one figure for the requests a day."""

    part: str = ""
    """An override's paths, or the id of a prompt that a log counts. Empty for the rest of the project."""
    project: str = ""
    """Set where a report covers several."""


class Route(Struct, frozen=True):
    """One way in which a prompt is sent."""

    site: Site
    caller: Site | None
    model: str
    model_assumed: bool
    model_known: bool
    markers: MarkerState = "automatic"


class Prompt(Struct, frozen=True):
    """A prompt with all the routes that send it. The site, model and segments are the best-seen route's."""

    id: str
    """Unique in a report, and free of line numbers."""
    site: Site
    symbol: str
    model: str
    model_assumed: bool
    model_known: bool
    complete: bool
    stable_prefix_tokens: int
    """On the typical path."""
    minimum_tokens: int | None
    segments: tuple[Segment, ...]
    traffic: Traffic = Traffic()
    losses: tuple[Loss, ...] = ()
    """They can overlap, and are in the order in which a total charges them."""
    token_ratio: float = 1.0
    """The model's own tokens for each o200k_base token, which puts the minimum on the segments' scale."""
    caller: Site | None = None
    """The call that tells it from other prompts with the same site."""
    logged_requests: float | None = None
    """None without a usage log."""
    least_stable_tokens: int = 0
    """The stable prefix on the shortest path, if every condition that is not understood varies."""
    size: Size = Size()
    sent: tuple[Site, ...] = ()
    """All the calls that can send it."""
    routes: tuple[Route, ...] = ()
    files: tuple[str, ...] = ()
    """Those that hold, pass on or send any of its text."""
    pool: Pool = Pool()
    written: int = 0
    """The characters of literal instructions on all paths together, each text counted once."""
    caller_symbol: str = ""
    most_stable_tokens: int = 0
    """The stable prefix on the typical path, if nothing that is unseen changes."""
    is_cut_short: bool = False
    """The budget ran out before all of it was read."""
    is_handed_over: bool = False
    """Its site is a call that hands the parts of a request to the project's own client."""

    @property
    def models(self) -> list[str]:
        return list(dict.fromkeys(route.model for route in self.routes))


CRASHED = "(its process crashed)"
"""How the reason ends for a file whose worker was lost."""


class Skipped(Struct, frozen=True, order=True):
    path: str
    reason: str
    fails: bool = False
    """It may hide a finding that the run should report, so the run does not pass."""

    @property
    def is_crash(self) -> bool:
        return self.reason.endswith(CRASHED)


class CandidateCall(Struct, frozen=True, order=True):
    """A call that sends a request, or looks as if it might."""

    site: Site
    spelling: str
    """The names of what is called, such as `client.chat`."""
    arguments: tuple[str, ...] = ()
    """Those by which it looks like a call to a model. Empty if the catalog describes it."""


class PromptChange(Struct, frozen=True):
    """One prompt at the merge base and now. None stands for a side that lacks the prompt."""

    site: Site
    symbol: str
    stable_before: int | None
    stable_after: int | None
    usd_per_1k_before: float | None
    usd_per_1k_after: float | None


class Comparison(Struct, frozen=True):
    """What `--base` adds. The report's own findings are then the new ones."""

    ref: str
    commit: str
    fixed: tuple[Finding, ...]
    unchanged: int
    prompts: tuple[PromptChange, ...]


class LogSummary(Struct, frozen=True):
    """How the requests of usage logs were divided among the prompts."""

    requests: int
    matched: int
    """Known by their bodies."""
    shared: int
    """Divided equally among the prompts that could have sent them."""


class FileChange(Struct, frozen=True):
    path: str
    old: bytes
    new: bytes


class Report(Struct, frozen=True):
    """Paths are relative to the project root until `lint` hands it over, then to the working directory."""

    findings: tuple[Finding, ...]
    prompts: tuple[Prompt, ...]
    files: int
    skipped: tuple[Skipped, ...] = ()
    traffic: Traffic = Traffic()
    notes_hidden: int = 0
    suppressed: int = 0
    baselined: int = 0
    baseline_stale: int = 0
    fixed: int = 0
    """Findings that `--fix` removed in this run."""
    comparison: Comparison | None = None
    changes: tuple[FileChange, ...] = ()
    """What `--fix` wrote, or what `--diff` would write."""
    usage: LogSummary | None = None
    dismissed: tuple[Dismissal, ...] = ()
    """What the rules looked at and do not report, each with its reason."""
    notices: tuple[str, ...] = ()
    """Sentences on settings and code that the run passed over, such as an entry that matches nothing."""
    unread_calls: tuple[CandidateCall, ...] = ()
    """Those for which no prompt was rebuilt."""
    hidden_notes: tuple[Finding, ...] = ()
    """The findings that `notes_hidden` counts, for a format that can reveal them."""
