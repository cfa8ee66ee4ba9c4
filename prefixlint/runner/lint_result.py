"""One analysis of one tree, with fingerprints, comments and the selection of rules applied."""

from collections.abc import Sequence
from functools import cached_property

from msgspec import Struct
from msgspec.structs import replace

from prefixlint.cache.folder import Folder
from prefixlint.findings.fingerprints import fingerprinted
from prefixlint.findings.matching import has_a_peer, is_worse, loses_more, pair_up
from prefixlint.findings.occurrences import keeping, occurrences
from prefixlint.findings.suppression import Suppressor
from prefixlint.findings.uses import Use, Uses
from prefixlint.model.report import Finding, Prompt, Report
from prefixlint.model.request import Request
from prefixlint.runner import analysis
from prefixlint.runner.analysis import Progress
from prefixlint.runner.cache_salt import cache_salt
from prefixlint.runner.selection import PathSelection
from prefixlint.runner.stack import run_deep
from prefixlint.source.project import Project


def analyse_deep(
    project: Project, selection: PathSelection, progress: Progress, inspect: analysis.Inspect = None
) -> Report:
    def work() -> Report:
        cache = None
        if selection.uses_cache:
            # What is kept is checked against the content, so a trial of a fix can draw on it too.
            is_kept = selection.is_past or not project.overlay
            cache = Folder(selection.root, cache_salt(selection.config.extend_rules), is_writable=is_kept)
        return analysis.analyse(
            project,
            selection.config,
            progress=progress,
            logs=selection.logs,
            jobs=selection.jobs,
            cache=cache,
            inspect=inspect,
        )

    return run_deep(work)


class Delta(Struct, frozen=True):
    """Findings sorted into new and old, against the uses that a baseline or an earlier commit had."""

    new: list[Finding]
    old: list[Finding]
    gone: list[Use]
    matches: list[tuple[Use, Use]]
    """Each known use that is still reported, and what it is now."""


class LintResult:
    def __init__(
        self, project: Project, selection: PathSelection, progress: Progress, inspect: analysis.Inspect = None
    ) -> None:
        self.requests: list[Request] = []
        """Empty unless the selection keeps them."""
        report = analyse_deep(
            project, selection, progress, self.requests.extend if selection.keeps_requests else inspect
        )
        self.project = project
        self.suppressor = Suppressor(project, selection.config)
        everything = fingerprinted(report.findings, project)
        final = {
            old.fingerprint: new.fingerprint for old, new in zip(report.findings, everything, strict=True)
        }
        prompts = tuple(_charged(prompt, final) for prompt in report.prompts)
        self.report = replace(report, findings=tuple(everything), prompts=prompts)
        """With every finding, silenced or not."""
        self.findings = [kept for each in everything if (kept := self.suppressor.filter(each))]
        self.findings += fingerprinted(self.suppressor.unused(report), project)

    @cached_property
    def uses(self) -> Uses:
        return Uses(self.report.prompts, self.project)

    def uses_of(self, findings: Sequence[Finding]) -> list[Use]:
        return [use for finding in findings for use, _ in self.uses.of(finding)]

    def against(self, known: Sequence[Use], among: Sequence[Finding] | None = None) -> Delta:
        """The findings, or those in `among`, sorted into new and old by the uses that were known."""
        current = [pair for finding in self.findings for pair in self.uses.of(finding)]
        uses = [use for use, _ in current]
        pairs = pair_up(known, uses, self.uses.is_gone)
        accepted = {
            each
            for n, o in pairs.items()
            if not is_worse(uses[n], known[o]) or self.uses.is_only_regraded(uses[n], known[o])
            for each in current[n][1]
        }
        # Where the analysis is cut short, any edit can change which placements of an old value are seen.
        accepted.update(
            each
            for use, group in current
            if group[0] not in accepted and self.uses.is_cut_short(group[0]) and has_a_peer(use, known)
            for each in group
        )
        cheaper = {
            each: known[o].tokens
            for n, o in pairs.items()
            if loses_more(uses[n], known[o])
            for each in current[n][1]
        }
        new, old = [], []
        for finding in self.findings if among is None else among:
            if fresh := [each for each in occurrences(finding) if each not in accepted]:
                was = f"; before, it lost {cheaper[fresh[0]]:,}" if fresh[0] in cheaper else ""
                kept = keeping(finding, fresh)
                new.append(replace(kept, message=kept.message + was))
            else:
                old.append(finding)

        # What is only silenced, lies in a file that could not be read, or needs a log to show, has not gone.
        matched, reported = set(pairs.values()), set(uses)
        left = [use for index, use in enumerate(known) if index not in matched]
        silenced = [use for use in self.uses_of(self.report.findings) if use not in reported] if left else []
        matched = set(pair_up(left, silenced, self.uses.is_gone).values())
        unread = tuple(f"{file.path}::" for file in self.report.skipped)
        gone = [
            use
            for index, use in enumerate(left)
            if index not in matched
            and (self.report.usage or not use.log_only)
            and not any(at.startswith(unread) for at in (use.made, use.placed, use.sent))
        ]
        return Delta(new, old, gone, [(known[o], uses[n]) for n, o in pairs.items()])


def _charged(prompt: Prompt, fingerprints: dict[str, str]) -> Prompt:
    losses = (replace(loss, fingerprint=fingerprints.get(loss.fingerprint, "")) for loss in prompt.losses)
    return replace(prompt, losses=tuple(losses))
