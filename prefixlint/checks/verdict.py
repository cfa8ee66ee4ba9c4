"""What a rule says about one request, before the same fault in other requests is joined to it."""

from msgspec import Struct

from prefixlint.checks.severity import severity_of
from prefixlint.model.decision import Facts
from prefixlint.model.markers import MarkerEdit
from prefixlint.model.report import Cost, LocationRole, LogEvidence, PrefixGain, Severity
from prefixlint.model.site import Site


class Mark(Struct, frozen=True):
    """A labelled place in the source. It becomes a `Location` of the finding."""

    role: LocationRole
    site: Site
    label: str


class Verdict(Struct, frozen=True):
    rule: str
    facts: Facts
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
    subject: str = ""
    """What the value is, where its origin is not seen and `cause` therefore cannot identify it."""
    evidence: LogEvidence | None = None
    marker_edit: MarkerEdit | None = None

    @property
    def severity(self) -> Severity:
        return severity_of(self.facts)
