"""The `prefix-shortened` findings between two results of one project."""

from collections.abc import Hashable, Mapping, Sequence
from difflib import SequenceMatcher
from functools import partial

from msgspec.structs import replace

from prefixlint.catalog.providers import load_providers
from prefixlint.catalog.rules import load_rules
from prefixlint.checks.shortening import Version, check_shortening
from prefixlint.checks.verdict import Verdict
from prefixlint.config import Config
from prefixlint.findings.coverage import strongest
from prefixlint.findings.fingerprints import fingerprinted, unformatted
from prefixlint.findings.grouping import Occurrence, finding_of, grouped
from prefixlint.findings.pairing import edited_requests
from prefixlint.findings.source_text import excerpt, lines_of
from prefixlint.model.decision import Reason
from prefixlint.model.report import Finding, Prompt
from prefixlint.model.request import Anchor, Request
from prefixlint.model.site import Site
from prefixlint.runner.lint_result import LintResult
from prefixlint.runner.models import ModelChooser
from prefixlint.source.project import Project

_FOR_LACK_OF_SIGHT = (Reason.SMALL_GAIN, Reason.WEAK_AND_UNSEEN_GAIN)
"""Reasons for a note that a fuller view of the prompt can overturn."""


def shortened(
    before: LintResult, now: LintResult, new: Sequence[Finding], renames: Mapping[str, str], config: Config
) -> list[Finding]:
    """The findings that `new` does not already cover, before ignore comments and `select` apply."""
    requests = _compared(now.requests)
    places = partial(_place, before.project, renames), partial(_place, now.project, {})
    failing = [each for each in new if each.severity != "note"]
    reported, faulty = _sites_of(failing), {id for each in failing for id in each.prompts}
    judge = _Judge(before, now, requests, renames, config)
    occurrences = []
    for number, (old, request) in enumerate(edited_requests(_compared(before.requests), requests, *places)):
        prompt = _prompt_of(request, now.report.prompts)
        if prompt is None or prompt.id in faulty:
            continue
        verdict = judge.first_verdict(old, request, prompt)
        if verdict and not _is_at(verdict, reported):
            occurrences.append(Occurrence(verdict, request, prompt.id, number))
    rules = load_rules(config.extend_rules)
    found = [finding_of(group, "", rules, now.project) for group in grouped(occurrences, now.project)]
    return fingerprinted(found, now.project)


def _compared(requests: list[Request]) -> list[Request]:
    """The strongest requests, and each view of a message list, which may show a value that they lack."""
    kept = strongest(requests)
    seen = {(each.site, each.caller) for each in kept}
    views = (one for one in requests if one.anchor is Anchor.MESSAGES and (one.site, one.caller) not in seen)
    return [*kept, *dict.fromkeys(views)]


def _prompt_of(request: Request, prompts: Sequence[Prompt]) -> Prompt | None:
    """The prompt that a request is a route of, or else the one with most of its text."""
    for prompt in prompts:
        if any((way.site, way.caller) == (request.site, request.caller) for way in prompt.routes):
            return prompt
    sites = {piece.site for piece in request.pieces if piece.kind == "text"}
    shared = [sum(each.tokens for each in prompt.segments if each.site in sites) for prompt in prompts]
    return prompts[shared.index(max(shared))] if any(shared) else None


class _Judge:
    def __init__(
        self,
        before: LintResult,
        now: LintResult,
        requests: list[Request],
        renames: Mapping[str, str],
        config: Config,
    ) -> None:
        self._before, self._now = before, now
        self._former = {after: path for path, after in renames.items()}
        self._edited: dict[str, set[int]] = {}
        self._chooser = ModelChooser(load_providers(config.extend_rules), config, {})
        findings = now.report.findings
        ignored = [one for one in findings if one.rule in config.for_path(one.locations[0].site.path).ignore]
        self._waived = _sites_of([*now.suppressor.suppressed, *ignored])
        in_doubt = _sites_of([one for one in findings if one.reason in _FOR_LACK_OF_SIGHT])
        self._judged = {piece.site for one in requests for piece in one.pieces if piece.hole} - in_doubt
        """Where some request sees what a value is, and another that does not has nothing to add."""

    def first_verdict(self, old: Request, request: Request, prompt: Prompt) -> Verdict | None:
        assumed = replace(request, model=prompt.model, model_is_default=prompt.model_assumed)
        pricing = self._chooser.pricing(request if request.model else assumed)
        versions = (
            Version(old, partial(_code, self._before.project)),
            Version(request, partial(_code, self._now.project)),
        )
        own = {piece.site for piece in request.pieces if piece.hole}
        for verdict in check_shortening(*versions, pricing, self._is_edited):
            site = verdict.marks[0].site
            # A wrapper's own line holds other callers' values too, and they say nothing of this one.
            is_same_value = request.anchor < Anchor.CALL or self._is_edited(site)
            is_judged = site in self._judged and site not in own and is_same_value
            if not (
                is_judged
                or _is_at(verdict, self._waived)
                or self._now.suppressor.silences(verdict.rule, site)
            ):
                return verdict
        return None

    def _is_edited(self, site: Site) -> bool:
        path = site.path
        if path not in self._edited:
            old, new = (
                lines_of(self._before.project, self._former.get(path, path)),
                lines_of(self._now.project, path),
            )
            matcher = SequenceMatcher(None, [line.strip() for line in old], [line.strip() for line in new])
            changes = (change for change in matcher.get_opcodes() if change[0] != "equal")
            self._edited[path] = {index + 1 for *_, start, end in changes for index in range(start, end)}
        # A notebook's lines count within a cell, so there any edit may be the one.
        lines = self._edited[path]
        return bool(lines) if site.cell else not lines.isdisjoint(range(site.line, site.end_line + 1))


def _place(project: Project, renames: Mapping[str, str], request: Request) -> Hashable:
    sites = filter(None, (request.site, request.caller))
    return tuple((renames.get(site.path, site.path), project.symbol_at(site)) for site in sites)


def _code(project: Project, site: Site) -> str:
    return unformatted(excerpt(project, site))


def _sites_of(findings: Sequence[Finding]) -> set[Site]:
    return {at.site for each in findings for at in each.locations if at.role in ("placed", "made")}


def _is_at(verdict: Verdict, sites: set[Site]) -> bool:
    return verdict.cause in sites or verdict.marks[0].site in sites
