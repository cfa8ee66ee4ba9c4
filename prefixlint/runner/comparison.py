"""The same analysis of an earlier commit, with today's settings, and what differs."""

import os
from collections.abc import Sequence
from contextlib import suppress

from msgspec.structs import replace

from prefixlint.cost.overlap import disjoint
from prefixlint.cost.traffic import dearest_route, usd_of_route
from prefixlint.errors import UserError
from prefixlint.findings.fingerprints import fingerprinted
from prefixlint.findings.pairing import PromptPair, pair_prompts
from prefixlint.findings.prefix_changes import edit_notes
from prefixlint.findings.uses import renamed
from prefixlint.model.report import Comparison, Finding, Prompt, PromptChange, Skipped
from prefixlint.runner import git
from prefixlint.runner.analysis import Progress
from prefixlint.runner.lint_result import LintResult
from prefixlint.runner.revision import Revision
from prefixlint.runner.selection import PathSelection
from prefixlint.runner.stack import run_deep


class _Earlier:
    """The results for the project with the changes to some files undone."""

    def __init__(
        self,
        revision: Revision,
        undone: set[str],
        now: LintResult,
        selection: PathSelection,
        progress: Progress,
    ) -> None:
        self._config, self._renames = selection.config, revision.renames
        past = replace(selection, is_past=True)
        self.result = LintResult(revision.project(undone), past, progress) if undone else now
        self.uses = [renamed(use, self._renames) for use in self.result.uses_of(self.result.findings)]

    def new_in(self, now: LintResult) -> list[Finding]:
        new = now.against(self.uses).new
        if now.requests == self.result.requests:
            return new
        from prefixlint.runner.shortening import shortened

        found = run_deep(lambda: shortened(self.result, now, new, self._renames, self._config))
        return new + [kept for each in found if (kept := now.suppressor.filter(each))]


def turned_on(
    findings: Sequence[Finding], now: LintResult, selection: PathSelection, progress: Progress
) -> list[Finding]:
    """Of findings elsewhere, those that the uncommitted edits to the named files bring about.

    A flag or a model's name lies on no finding's trail, so the project is analysed without those edits.
    """
    # For a push, pre-commit names the files that differ from this commit.
    commit = git.commit_of(selection.root, os.environ.get("PRE_COMMIT_FROM_REF") or "HEAD")
    with suppress(UserError):
        if commit:
            revision = Revision(selection, commit, now.project)
            if undone := revision.changed & selection.paths:
                return now.against(
                    _Earlier(revision, undone, now, selection, progress).uses, among=findings
                ).new
    return []


class Base:
    """A project at the merge base."""

    def __init__(
        self, selection: PathSelection, ref: str, commit: str, now: LintResult, progress: Progress
    ) -> None:
        self._selection, self._ref, self._commit, self._progress = selection, ref, commit, progress
        self._revision = Revision(selection, commit, now.project)
        self._renames = self._revision.renames
        self._earlier = _Earlier(self._revision, self._revision.changed, now, selection, progress)

    @property
    def skipped(self) -> tuple[Skipped, ...]:
        return self._earlier.result.report.skipped

    def has_changed(self, file: Skipped) -> bool:
        """Whether a file that is skipped now was edited, or could be read at the base."""
        return file.path in self._revision.changed or file not in self.skipped

    def turned_on(self, findings: Sequence[Finding], now: LintResult) -> list[Finding]:
        """Of new findings outside the selection's paths, those that the changes inside them bring about."""
        undone = set(filter(self._selection.covers, self._revision.changed))
        if undone == self._revision.changed:
            return list(findings)
        new = _Earlier(self._revision, undone, now, self._selection, self._progress).new_in(now)
        caused = {each.fingerprint for each in new}
        return [each for each in findings if each.fingerprint in caused]

    def compare(self, now: LintResult, *, notes: bool) -> tuple[list[Finding], Comparison]:
        """The new findings of the whole project, and the comparison within the selection's paths."""
        selection, before, uses = self._selection, self._earlier.result, self._earlier.uses
        delta = now.against(uses)
        pairs = pair_prompts(before.report.prompts, now.report.prompts, self._renames)
        edits = fingerprinted(edit_notes(pairs, now.project, selection.config), now.project)
        new = self._earlier.new_in(now) + [kept for note in edits if (kept := now.suppressor.filter(note))]

        gone = set(delta.gone)
        remaining = {use.fingerprint for use in uses if use not in gone}
        fixed = [
            finding
            for finding in before.findings
            if finding.fingerprint not in remaining
            and (notes or finding.severity != "note")
            and any(
                selection.covers(self._renames.get(at.site.path, at.site.path)) for at in finding.locations
            )
        ]
        unchanged = sum(
            selection.covers_finding(each) and (notes or each.severity != "note") for each in delta.old
        )
        unread = {file.path for file in now.report.skipped}
        # A constant or helper can break a prompt that has no piece in its file.
        affected = {id for each in (*filter(selection.covers_finding, new), *fixed) for id in each.prompts}

        def is_reported(prompt: Prompt) -> bool:
            return prompt.site.path not in unread and (
                prompt.id in affected or selection.covers_prompt(prompt)
            )

        changes = [_change(pair) for pair in pairs if any(map(is_reported, filter(None, pair)))]
        # Many callers give the same row, and a prompt of which nothing is seen gives an empty one.
        rows = tuple(dict.fromkeys(change for change in changes if _has_figures(change)))
        return new, Comparison(self._ref, self._commit, tuple(fixed), unchanged, rows)


def _change(pair: PromptPair) -> PromptChange:
    old, new = pair
    prompt = new or old
    assert prompt is not None
    return PromptChange(
        site=prompt.site,
        symbol=prompt.symbol,
        stable_before=old.stable_prefix_tokens if old else None,
        stable_after=new.stable_prefix_tokens if new else None,
        usd_per_1k_before=_avoidable(old) if old else None,
        usd_per_1k_after=_avoidable(new) if new else None,
    )


def _has_figures(change: PromptChange) -> bool:
    return any((change.stable_before, change.stable_after, change.usd_per_1k_before, change.usd_per_1k_after))


def _avoidable(prompt: Prompt) -> float:
    return usd_of_route(dearest_route(disjoint(prompt.losses), prompt.traffic), prompt.traffic)
