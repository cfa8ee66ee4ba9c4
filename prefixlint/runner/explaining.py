"""What the analysis made of one line: the pieces of requests that it has a part in, and the verdicts."""

import re
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from prefixlint.checks.facts import use_of
from prefixlint.checks.lengths import known_tokens
from prefixlint.checks.placement import Placement
from prefixlint.checks.stable_prefix import stable_start
from prefixlint.errors import UserError
from prefixlint.findings.baseline import read_baseline
from prefixlint.findings.coverage import strongest
from prefixlint.findings.presentation import in_order, relocated
from prefixlint.findings.secrets import masked, masked_finding
from prefixlint.findings.source_text import excerpt
from prefixlint.findings.supplied_texts import with_texts
from prefixlint.index.queries import index_of
from prefixlint.index.trails import Hop
from prefixlint.model.decision import Reason
from prefixlint.model.evidence import Evidence, Reuse
from prefixlint.model.explanation import Appearance, Explanation, Reaches, Standing, Step
from prefixlint.model.report import Finding, Prompt, Report
from prefixlint.model.request import Piece, Request, name_and_reason
from prefixlint.model.site import Site
from prefixlint.runner.analysis import Progress
from prefixlint.runner.lint_result import LintResult
from prefixlint.runner.selection import PathSelection
from prefixlint.source.project import Project
from prefixlint.source.walk import SOURCE_SUFFIXES

_Match = tuple[Request, Piece]


def explain(selection: PathSelection, path: str, line: int, cell: int, progress: Progress) -> Explanation:
    """What `why` prints for one line. `path` starts from the root."""
    project = replace(selection, named=()).project()
    accepted = read_baseline(selection.config.baseline) if selection.config.baseline else []
    subject = _Line(project, selection, Site(path, line, 1, line, 1, cell))
    result = LintResult(project, selection, progress, subject.inspect)
    report = result.report
    everything = {one.fingerprint: one for one in (*result.findings, *report.findings)}
    about = replace(
        report,
        findings=tuple(masked_finding(one) for one in everything.values() if subject.concerns(one)),
        prompts=tuple(filter(subject.sends, report.prompts)),
        unread_calls=tuple(call for call in report.unread_calls if subject.is_in(call.site)),
    )
    about = in_order(about)
    omission = _omission(project, path, report)
    reaches = subject.reaches(sends=bool(about.prompts), is_read=not omission)
    trail, lost = ([], []) if about.unread_calls and reaches == "not-seen" else (subject.trail, subject.lost)
    baselined = result.against(accepted).old if accepted else []
    explanation = Explanation(
        site=subject.site,
        source=masked(subject.source),
        symbol=project.symbol_at(replace(subject.site, column=subject.site.end_column - 1)),
        reaches=reaches,
        report=about,
        standings=tuple(_standing(finding, result, baselined) for finding in about.findings),
        appearances=tuple(_appearance(*match, report) for match in subject.matches),
        trail=_masked(trail),
        lost=_masked([Step(subject.site, omission)] if reaches == "not-analysed" else lost),
        may_change=subject.may_change,
        use=subject.use,
    )
    return relocated(explanation, selection.root)


def _masked(steps: Sequence[Step]) -> tuple[Step, ...]:
    return tuple(Step(one.site, masked(one.words)) for one in steps)


def _omission(project: Project, path: str, report: Report) -> str:
    """Why a file was not analysed. Empty if it was."""
    if reason := next((one.reason for one in report.skipped if one.path == path), None):
        return f"this file was skipped, wholly or in part: {reason}"
    if path in project.sources or path in project.data_files:
        return ""
    return "this file is a test, or is ignored or excluded; `check` reads it if you name it"


class _Line:
    """One line of source, and the pieces of requests that it is found to have a part in."""

    def __init__(self, project: Project, selection: PathSelection, site: Site) -> None:
        self._project, self._config = project, selection.config
        self.source = project.source_line(site)
        if (site.path in project.sources and project.module(site.path)) or site.path in project.data_files:
            _refuse_missing_line(project, site)
        indent = len(self.source) - len(self.source.lstrip())
        self.site = replace(site, column=indent + 1, end_column=max(len(self.source.rstrip()), indent) + 1)
        self.matches: list[_Match] = []
        self.trail: list[Step] = []
        self.lost: list[Step] = []
        self.may_change, self.use = False, Reuse.UNKNOWN
        self._is_sent = False

    def is_in(self, site: Site) -> bool:
        own = self.site
        return (site.path, site.cell) == (own.path, own.cell) and site.line <= own.line <= site.end_line

    def starts(self, site: Site) -> bool:
        return site.line == self.site.line and self.is_in(site)

    def inspect(self, rebuilt: list[Request]) -> None:
        requests, _ = with_texts(strongest(rebuilt), self._config.texts, self._project)
        requests.sort(key=lambda one: (one.is_fragment, -one.anchor, -_tools_seen(one), one.link))
        pieces = [(request, piece) for request in requests for piece in (*request.pieces, *request.cache_key)]
        self.matches = _distinct([match for match in pieces if self._has_a_part_in(match[1])])
        is_a_call = any(self.starts(site) for one in requests for site in (*one.sent, one.caller or one.site))
        if not self.matches and not is_a_call and self.site.path.endswith(SOURCE_SUFFIXES):
            # A piece that has only the site of its whole call would seem to hold every argument.
            placed = (match for match in pieces if match[1].site != match[0].site)
            self._follow([match for match in placed if match[1].kind not in ("text", "fork")])
        for _, piece in self.matches:
            if piece.kind in ("unknown", "fixed"):
                name, reason = name_and_reason(piece.text)
                self.lost.append(
                    Step(piece.site, f"`{name}` was not read: {reason}" if name != reason else reason)
                )

    def _has_a_part_in(self, piece: Piece) -> bool:
        if piece.kind == "text":
            return self.is_in(piece.site) and not piece.text.isspace()
        hole = piece.hole
        sites = (piece.site, *piece.via, *((hole.made, *hole.via) if hole else ()))
        return piece.kind != "fork" and any(map(self.starts, sites))

    def _follow(self, unwritten: Sequence[_Match]) -> None:
        """For a line that is no piece itself, finds the first piece or call that its value reaches."""
        index = index_of(self._project, self._config.extend_rules)
        hops = index.trail(self.site)
        if not hops:
            return
        self.use, self.may_change = index.reuse(hops[0].site), index.carried(hops[0].site).changes
        for hop in hops:
            self.matches = _distinct([match for match in unwritten if self._joins(hop, match[1])])
            if hop.outcome == "sent" and not self.matches:
                self.matches = _distinct(_named_on_the_way(hop, unwritten))
            if self.matches or hop.outcome == "sent":
                self.trail, self._is_sent = _way_to(hop), True
                return
        ends = [hop for hop in hops if hop.outcome == "lost"]
        self.lost = list(dict.fromkeys(Step(hop.site, hop.words) for hop in ends))
        ends += [hop for hop in hops if hop.outcome == "ends"]
        self.trail = _way_to((ends or hops)[0])
        # The index knows ways that this walk does not, such as a framework's.
        if (reach := index.reach(hops[0].site)) and reach.sends:
            self.trail, self._is_sent = [_way_to(hops[0])[0], Step(reach.sends[0], "is sent here")], True
            self.lost = []

    def _joins(self, hop: Hop, piece: Piece) -> bool:
        if not hop.name or not (hop.site.holds(piece.site) or piece.site.holds(hop.site)):
            return False
        return re.search(rf"\b{re.escape(hop.name)}\b", excerpt(self._project, piece.site)) is not None

    def reaches(self, *, sends: bool, is_read: bool) -> Reaches:
        if any(piece.kind not in ("unknown", "fixed") for _, piece in self.matches):
            return "inferred" if self.trail else "yes"
        if self.matches or sends:
            return "sends" if sends else "unread"
        return "inferred" if self._is_sent else "not-seen" if is_read else "not-analysed"

    def sends(self, prompt: Prompt) -> bool:
        return any(map(self.starts, (*prompt.sent, *(one.caller or one.site for one in prompt.routes))))

    def concerns(self, finding: Finding) -> bool:
        sources = {piece.hole.made for _, piece in self.matches if piece.hole}
        return any(
            (self.is_in(at.site) if at.role == "stranded" else self.starts(at.site))
            or (at.role == "made" and at.site in sources)
            for at in finding.locations
        )


def _tools_seen(request: Request) -> int:
    return sum(len(piece.text) for piece in request.pieces if (piece.part, piece.kind) == ("tools", "text"))


def _refuse_missing_line(project: Project, site: Site) -> None:
    if site.path.endswith(".ipynb") and not site.cell:
        raise UserError(f"name the cell too, as in `{site.path}:cell 2:{site.line}`")
    if site.line < 1 or not project.source_lines(site):
        raise UserError(f"{site.path}{f' cell {site.cell}' * bool(site.cell)} has no line {site.line}")


def _distinct(matches: list[_Match]) -> list[_Match]:
    """Each piece once, in the request that is best seen. Text is listed once, and only if nothing else is."""
    matches = [match for match in matches if match[1].kind != "text"] or matches
    found: dict[object, _Match] = {}
    for request, piece in matches:
        key = (piece.site, piece.kind, piece.hole and piece.hole.made) if piece.kind != "text" else None
        first, own = found.setdefault((key, piece.part), (request, piece))
        if request.caller and request.caller == first.caller:
            found[key, piece.part] = replace(first, sent=tuple(dict.fromkeys(first.sent + request.sent))), own
    return sorted(found.values(), key=lambda match: match[1].hole is None)


def _backwards(hop: Hop | None) -> Iterator[Hop]:
    while hop:
        yield hop
        hop = hop.previous


def _way_to(hop: Hop) -> list[Step]:
    return [Step(one.site, one.words) for one in _backwards(hop)][::-1]


def _named_on_the_way(send: Hop, unwritten: Sequence[_Match]) -> list[_Match]:
    """The pieces that are named like a variable on the way to `send`, as a template's slot usually is."""
    names = {one.name for one in _backwards(send)}
    return [
        (request, piece)
        for request, piece in unwritten
        if piece.name in names
        and any(site.holds(send.site) or send.site.holds(site) for site in request.sent)
    ]


def _appearance(request: Request, piece: Piece, report: Report) -> Appearance:
    hole, is_key = piece.hole, not any(one is piece for one in request.pieces)
    pieces = [piece] if is_key else request.typical_path(piece.path)
    at = next(number for number, one in enumerate(pieces) if one is piece)
    behind = pieces[at + 1 :]
    return Appearance(
        piece.kind,
        masked(hole.what if hole else piece.text),
        hole.lifetime.cadence if hole else "never" if piece.kind in ("text", "fixed") else None,
        piece.site,
        hole.made if hole else None,
        "cache key" if is_key else piece.part,
        known_tokens(pieces[:at]),
        known_tokens(behind),
        any(one.kind == "history" for one in behind),
        at < len(stable_start(pieces)),
        bool(piece.path) or piece.repeated,
        request.caller or request.site,
        request.sent,
        max(request.link, hole.evidence if hole else Evidence.TRACED),
        use_of(request),
        _why_no_finding(Placement(request, pieces, piece, hole), report) if hole else None,
    )


def _why_no_finding(place: Placement, report: Report) -> Reason | None:
    site, made = place.piece.site, place.hole.made
    of_the_value = [
        [at.site for at in finding.locations]
        for finding in report.findings
        if any(at.site == made for at in finding.locations)
    ]
    if any(site in sites for sites in of_the_value):
        return None
    dismissed = (one.reason for one in report.dismissed if (one.sites[0], one.sites[-1]) == (site, made))
    otherwise = Reason.REPORTED_ELSEWHERE if of_the_value else place.harmless_because
    return next(dismissed, None) or place.right_place or otherwise


def _standing(finding: Finding, result: LintResult, baselined: Sequence[Finding]) -> Standing:
    def is_among(findings: Sequence[Finding]) -> bool:
        return any(one.fingerprint == finding.fingerprint for one in findings)

    if not is_among(result.findings):
        return "suppressed" if is_among(result.suppressor.suppressed) else "not-selected"
    return "baselined" if is_among(baselined) else "hidden" if finding.severity == "note" else "reported"
