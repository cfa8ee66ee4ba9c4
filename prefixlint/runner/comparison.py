"""`--base`: the same analysis of the merge base, with today's settings, and what differs."""

import tempfile
from pathlib import Path

from prefixlint.cost.overlap import disjoint
from prefixlint.cost.traffic import dearest_route, usd_of_route
from prefixlint.findings.edits import Pair, edit_notes, pair_prompts
from prefixlint.findings.identity import fingerprinted, renamed
from prefixlint.model.report import Comparison, Finding, Prompt, PromptChange
from prefixlint.runner import git
from prefixlint.runner.survey import Progress, Survey
from prefixlint.runner.targets import Target


class Base:
    """A project at the merge base."""

    def __init__(self, target: Target, ref: str, progress: Progress) -> None:
        self._target, self._ref = target, ref
        self._commit = git.merge_base(target.root, ref)
        self._renames = git.renames_since(target.root, self._commit)
        with tempfile.TemporaryDirectory(prefix="prefixlint-", ignore_cleanup_errors=True) as folder:
            copy = Path(folder).resolve()
            git.export_tree(target.root, self._commit, copy)
            survey = Survey(target.project(copy), target, progress)
            self._uses = [renamed(use, self._renames) for use in survey.uses_of(survey.findings)]
        self._findings, self._prompts = survey.findings, survey.report.prompts

    def compare(self, now: Survey, *, notes: bool) -> tuple[list[Finding], Comparison]:
        """The new findings of the whole project, and the comparison within the target's paths."""
        target = self._target
        sorting = now.against(self._uses)
        pairs = pair_prompts(self._prompts, now.report.prompts, self._renames)
        edits = fingerprinted(edit_notes(pairs, now.project, target.config), now.project)
        new = sorting.new + [kept for note in edits if (kept := now.silencer.filter(note))]

        gone = set(sorting.gone)
        remaining = {use.fingerprint for use in self._uses if use not in gone}
        fixed = [
            finding
            for finding in self._findings
            if finding.fingerprint not in remaining
            and (notes or finding.severity != "note")
            and any(target.covers(self._renames.get(at.site.path, at.site.path)) for at in finding.locations)
        ]
        unchanged = sum(
            target.covers_finding(each) and (notes or each.severity != "note") for each in sorting.old
        )
        unread = {file.path for file in now.report.skipped}
        # A constant or helper can break a prompt that has no piece in its file.
        affected = {id for each in (*filter(target.covers_finding, new), *fixed) for id in each.prompts}

        def is_reported(prompt: Prompt) -> bool:
            return prompt.site.path not in unread and (prompt.id in affected or target.covers_prompt(prompt))

        changes = [_change(pair) for pair in pairs if any(map(is_reported, filter(None, pair)))]
        # Many callers give the same row, and a prompt of which nothing is seen gives an empty one.
        rows = tuple(dict.fromkeys(change for change in changes if _has_figures(change)))
        return new, Comparison(self._ref, self._commit, tuple(fixed), unchanged, rows)


def _change(pair: Pair) -> PromptChange:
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
