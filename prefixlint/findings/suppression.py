"""Applying ignore comments and the selection of rules, and finding the comments that silence nothing."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from prefixlint.catalog.rules import load_rules
from prefixlint.config import Config, unknown_name
from prefixlint.findings.comments import MARKER, Ignore, find_ignores
from prefixlint.findings.occurrences import keeping, occurrences, placements
from prefixlint.findings.source_text import cells_holding
from prefixlint.model.report import Cost, Finding, Location, Report, Segment
from prefixlint.model.request import STATE_RULE
from prefixlint.model.site import Site
from prefixlint.source.project import Project

UNUSED = "unused-suppression"
PREFIX_CHANGED = "prefix-changed"
_OF_A_COMPARISON = (PREFIX_CHANGED, "prefix-shortened")
"""Rules that report an edit once, so that a comment for them silences nothing in any later run."""


def _awaits_a_log(ignore: Ignore, rule: str | None, unseen: Sequence[Segment]) -> bool:
    """Whether a comment may be there for a change that only a usage log shows."""
    from prefixlint.model.usage import RULES_OF

    for piece in unseen:
        kinds = (kind for kind in RULES_OF if kind.endswith("-message") == (piece.kind == "history"))
        rules = [each for kind in kinds for each in RULES_OF[kind] if rule in (each, None)]
        if piece.site and any(ignore.covers(each, piece.site) for each in rules):
            return True
    return False


class Suppressor:
    """Filters findings by ignore comments and selected rules, and remembers which comments were used."""

    def __init__(self, project: Project, config: Config) -> None:
        self._project = project
        self._config = config
        self._ignores: dict[str, list[Ignore]] = {}
        self._used: set[tuple[Ignore, str | None]] = set()
        self.suppressed: list[Finding] = []
        """Silenced by comments. Those of a rule that is not selected are not among them."""

    def filter(self, finding: Finding) -> Finding | None:
        """The finding without its silenced occurrences. None if none is left."""
        # Comments come first, so that one counts as used even where its rule is off.
        left = [(each, self._unsilenced(each)) for each in occurrences(finding)]
        selected = [
            rest
            for each, rest in left
            if self._config.for_path(each.locations[0].site.path).selects(each.rule)
        ]
        if kept := [each for each in selected if each]:
            return keeping(finding, kept)
        if selected:
            self.suppressed.append(finding)
        return None

    def _unsilenced(self, occurrence: Finding) -> Finding | None:
        """The occurrence without the placements that comments silence. None if they silence all of it."""
        first, placed = occurrence.locations[0], placements(occurrence)
        silenced = [
            at
            for at in occurrence.locations
            if (at is first or at.role in ("made", "placed")) and self.silences(occurrence.rule, at.site)
        ]
        if not silenced:
            return occurrence
        if not set(silenced) < set(placed) or first.role != "placed":
            return None
        rest = [at for at in occurrence.locations if at not in silenced]
        return replace(occurrence, locations=tuple(sorted(rest, key=lambda at: at.role != "placed")))

    def unused(self, report: Report) -> list[Finding]:
        """A finding for each comment that silenced nothing. Call it after every finding has been filtered."""
        # A text file that no prompt reads is no template, so what looks like a comment in it may be prose.
        read = {piece.site.path for prompt in report.prompts for piece in prompt.segments if piece.site}
        paths = (read | set(self._project.sources)) - {file.path for file in report.skipped}
        pieces = (piece for prompt in report.prompts for piece in prompt.segments)
        unseen = [
            piece
            for piece in pieces
            if piece.kind in ("unknown", "history") and piece.cadence == "never" and piece.part != "user"
        ]
        found = [finding for path in sorted(paths) for finding in self._unused_in(path, unseen)]
        return [finding for finding in found if self.filter(finding)]

    def _unused_in(self, path: str, unseen: Sequence[Segment]) -> Iterator[Finding]:
        for ignore in self._ignores_in(path):
            here = [piece for piece in unseen if piece.site and piece.site.path == path]
            for rule in ignore.rules or (None,):
                if STATE_RULE in (ignore.rules or ()) or _awaits_a_log(ignore, rule, here):
                    self._used.add((ignore, rule))
            if finding := self._finding_on(ignore, self._config.for_path(path)):
                yield finding

    def _finding_on(self, ignore: Ignore, config: Config) -> Finding | None:
        """The finding on a comment that silences nothing. None if it may be needed."""

        def unused(message: str, advice: str, idle: tuple[str, ...] | None = None) -> Finding:
            at = Location("made", ignore.site, "silences nothing", self._project.source_line(ignore.site))
            cost = Cost("", False, 0, False, None, reason="it costs no tokens")
            return Finding(UNUSED, "warning", "high", message, advice, (at,), cost, idle_rules=idle)

        remove = "remove the comment, or move it to where the value is made or placed"
        if ignore.rules is None:
            # With some rules off, it cannot be known that the comment is not there for one of them.
            if (ignore, None) in self._used or config.select is not None or config.ignore:
                return None
            return unused("this comment silences nothing", remove, ())
        if not ignore.rules:
            return unused(
                "this comment names no rule", "name a rule between the brackets, or remove the comment"
            )
        idle = [
            rule
            for rule in ignore.rules
            if (ignore, rule) not in self._used and rule not in (UNUSED, *_OF_A_COMPARISON)
        ]
        if not idle:
            return None
        known = load_rules(config.extend_rules)
        if unknown := [rule for rule in idle if rule not in known]:
            return unused(
                unknown_name("rule", unknown[0], known), "correct the name; `prefixlint rule` lists them"
            )
        if not (idle := [rule for rule in idle if config.selects(rule)]):
            return None
        names = ", ".join(idle)
        advice = remove if len(idle) == len(ignore.rules) else f"remove {names} from the comment"
        return unused(f"this comment silences no finding of {names}", advice, tuple(idle))

    def silences(self, rule: str, site: Site) -> bool:
        covering = [ignore for ignore in self._ignores_in(site.path) if ignore.covers(rule, site)]
        if rule == UNUSED:
            # A comment with no brackets would excuse itself, and one on its own line covers only the next.
            covering = [
                ignore
                for ignore in self._ignores_in(site.path)
                if UNUSED in (ignore.rules or ()) and (ignore in covering or ignore.site == site)
            ]
        self._used.update((ignore, None if ignore.rules is None else rule) for ignore in covering)
        return bool(covering)

    def _ignores_in(self, path: str) -> list[Ignore]:
        if path not in self._ignores:
            cells = cells_holding(self._project, path, MARKER)
            self._ignores[path] = [each for cell, text in cells for each in find_ignores(path, text, cell)]
        return self._ignores[path]
