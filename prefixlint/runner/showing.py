"""Choosing the prompts that `show` draws."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from prefixlint.errors import UserError
from prefixlint.findings.presentation import presented
from prefixlint.findings.secrets import masked_prompt
from prefixlint.model.report import Prompt, Report
from prefixlint.model.site import Site
from prefixlint.runner.analysis import Progress
from prefixlint.runner.lint_result import analyse_deep
from prefixlint.runner.pipeline import narrowed
from prefixlint.runner.selection import PathSelection
from prefixlint.source.project import Project


def prompts_in(selection: PathSelection, line: int | None, progress: Progress) -> Report:
    """A report of the prompts in the selected paths, or of those at one line of one file."""
    project = selection.project()
    report = narrowed(analyse_deep(project, selection, progress), selection, project, keep=set())
    if line is not None and selection.named and report.prompts:
        report = replace(report, prompts=_at_line(report.prompts, project, selection.named[-1], line))
    prompts = tuple(map(masked_prompt, report.prompts))
    return presented([(selection.root, replace(report, findings=(), prompts=prompts))])


def _at_line(prompts: Sequence[Prompt], project: Project, path: str, line: int) -> tuple[Prompt, ...]:
    def within(first: int, last: int) -> tuple[Prompt, ...]:
        return tuple(
            prompt
            for prompt in prompts
            if any(site.line <= last and first <= site.end_line for site in _sites(prompt, path))
        )

    if found := within(line, line):
        return found
    # In a notebook a line number is one in every cell, so no one definition lies around it.
    module = None if path.endswith(".ipynb") else project.module(path)
    if module and (definition := module.definition_at(module.source.offset(line + 1, 1) - 1)):
        site = definition.site
        if line <= site.end_line and (found := within(site.line, site.end_line)):
            return found
    lines = sorted({site.line for prompt in prompts for site in _sites(prompt, path)})
    if not lines:
        return tuple(prompts)  # Their text only passes through this file.
    nearest = min(lines, key=lambda each: abs(each - line))
    raise UserError(f"no prompt has a piece at line {line} of {path}; the nearest is at line {nearest}")


def _sites(prompt: Prompt, path: str) -> Iterator[Site]:
    roots = (site for route in prompt.routes for site in (route.site, route.caller))
    sites = (*roots, *prompt.sent, *(piece.site for piece in prompt.segments))
    return (site for site in sites if site and site.path == path)
