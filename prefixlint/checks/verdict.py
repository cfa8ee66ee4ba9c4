"""What a rule says about one request, before the same fault in other requests is joined to it."""

from msgspec import Struct

from prefixlint.model.report import Confidence, Cost, LogEvidence, PrefixGain, Role, Severity
from prefixlint.model.site import Site


class Mark(Struct, frozen=True):
    role: Role
    site: Site
    label: str


class Verdict(Struct, frozen=True):
    rule: str
    severity: Severity
    confidence: Confidence
    message: str
    marks: tuple[Mark, ...]
    """The first is the line to edit."""
    cost: Cost
    cause: Site
    """Verdicts of one rule with one cause are one finding."""
    help: str = ""
    """In place of the rule's usual advice."""
    prefix: PrefixGain | None = None
    start: int = 0
    """Where the lost tokens start in the prompt, so that totals can leave out what two verdicts share."""
    is_guess: bool = False
    evidence: LogEvidence | None = None
