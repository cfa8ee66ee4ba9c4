"""One analysis of one tree, with fingerprints, comments and the selection of rules applied."""

from collections.abc import Callable, Sequence
from functools import cached_property

from msgspec import Struct
from msgspec.structs import replace

from prefixlint.config import Config
from prefixlint.lint.identity import Use, Uses, fingerprinted, is_worse, pair_up
from prefixlint.lint.placements import keeping
from prefixlint.lint.stack import run_deep
from prefixlint.lint.suppression import Silencer
from prefixlint.model.report import Finding, Location, Prompt, Report
from prefixlint.program.project import Project

Progress = Callable[[int, int], None] | None


def analyse_deep(project: Project, config: Config, progress: Progress) -> Report:
    from prefixlint.lint.analysis import analyse

    return run_deep(lambda: analyse(project, config, progress=progress))


class Verdict(Struct, frozen=True):
    """A survey's findings against the uses that were known before."""

    new: list[Finding]
    old: list[Finding]
    gone: list[Use]
    matches: list[tuple[Use, Use]]
    """Each known use that is still reported, and what it is now."""


class Survey:
    def __init__(self, project: Project, config: Config, progress: Progress) -> None:
        report = analyse_deep(project, config, progress)
        self.project = project
        self.silencer = Silencer(project, config)
        everything = fingerprinted(report.findings, project)
        final = {
            old.fingerprint: new.fingerprint for old, new in zip(report.findings, everything, strict=True)
        }
        prompts = {prompt.id: _charged(prompt, final) for prompt in report.prompts}
        self.report = replace(report, findings=tuple(everything), prompts=tuple(prompts.values()))
        """With every finding, silenced or not."""
        self.findings = [kept for each in everything if (kept := self.silencer.filter(each, prompts))]
        self.findings += fingerprinted(self.silencer.unused(report), project)

    @cached_property
    def uses(self) -> Uses:
        return Uses(self.report.prompts, self.project)

    def uses_of(self, findings: Sequence[Finding]) -> list[Use]:
        return [use for finding in findings for _, use in self.uses.of(finding)]

    def against(self, known: Sequence[Use]) -> Verdict:
        current = [pair for finding in self.findings for pair in self.uses.of(finding)]
        uses = [use for _, use in current]
        pairs = pair_up(known, uses)
        fresh: dict[str, list[Location]] = {}
        for index, (at, use) in enumerate(current):
            if index not in pairs or is_worse(use, known[pairs[index]]):
                fresh.setdefault(use.fingerprint, []).append(at)
        new = [
            keeping(f, fresh[f.fingerprint], self.uses.prompts)
            for f in self.findings
            if f.fingerprint in fresh
        ]
        old = [finding for finding in self.findings if finding.fingerprint not in fresh]

        # What is only silenced, or lies in a file that could not be read this time, has not gone.
        matched, reported = set(pairs.values()), set(uses)
        left = [use for index, use in enumerate(known) if index not in matched]
        silenced = [use for use in self.uses_of(self.report.findings) if use not in reported] if left else []
        matched = set(pair_up(left, silenced).values())
        unread = tuple(f"{file.path}::" for file in self.report.skipped)
        gone = [
            use
            for index, use in enumerate(left)
            if index not in matched
            and not any(at.startswith(unread) for at in (use.made, use.placed, use.sent))
        ]
        return Verdict(new, old, gone, [(known[o], uses[n]) for n, o in pairs.items()])


def _charged(prompt: Prompt, fingerprints: dict[str, str]) -> Prompt:
    losses = (replace(loss, fingerprint=fingerprints.get(loss.fingerprint, "")) for loss in prompt.losses)
    return replace(prompt, losses=tuple(losses))
