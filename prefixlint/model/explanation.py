"""What the analysis made of one line. `why` is drawn from this alone."""

from typing import Literal

from msgspec import Struct

from prefixlint.model.decision import Reason
from prefixlint.model.evidence import Evidence, Reuse
from prefixlint.model.lifetime import Cadence
from prefixlint.model.report import Finding, Report
from prefixlint.model.request import Part, PieceKind
from prefixlint.model.site import Site

Standing = Literal["reported", "hidden", "baselined", "suppressed", "not-selected"]
"""Whether a finding is reported, or else what keeps it out of the report."""

Reaches = Literal["yes", "sends", "unread", "inferred", "not-seen", "not-analysed"]
"""How a line relates to a request.

In order: it is a piece of one; is a call that sends one; leads into a piece that was not read; leads into one
by the index alone; is not seen to lead to one; or is in a file that was not analysed.
"""


class Step(Struct, frozen=True):
    """One move of a value on its way through the program."""

    site: Site
    words: str


class Appearance(Struct, frozen=True):
    """A piece of a request that the line has a part in. Tokens are those of the typical path through it."""

    kind: PieceKind
    what: str
    changes: Cadence | None
    """None where that is not known."""
    placed: Site
    made: Site | None
    part: Part | Literal["cache key"]
    tokens_ahead: int
    tokens_behind: int
    """The fixed text behind it."""
    ahead_of_history: bool
    in_stable_prefix: bool
    optional: bool
    prompt: Site
    sent: tuple[Site, ...]
    evidence: Evidence
    use: Reuse
    reason: Reason | None
    """Why a value that changes is no finding."""


class Explanation(Struct, frozen=True, kw_only=True):
    site: Site
    source: str
    symbol: str
    reaches: Reaches
    report: Report
    """With only the findings about the line, and the prompts and unread calls that are sent there."""
    standings: tuple[Standing, ...] = ()
    """One for each finding of `report`."""
    appearances: tuple[Appearance, ...] = ()
    trail: tuple[Step, ...] = ()
    """From the line towards a request, where it is not a piece of one itself."""
    lost: tuple[Step, ...] = ()
    """Where the analysis stopped following it."""
    may_change: bool = False
    """By the index, a clock, a counter, a reply or the like flows into the line."""
    use: Reuse = Reuse.UNKNOWN

    @property
    def findings(self) -> list[tuple[Finding, Standing]]:
        return list(zip(self.report.findings, self.standings, strict=True))
