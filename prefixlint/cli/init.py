"""`prefixlint init`."""

import os
from collections.abc import Iterator
from itertools import takewhile
from pathlib import Path

import click
import yaml
from msgspec.structs import replace

from prefixlint.cli.console import emit, printable, progress_meter, warn_of_omissions
from prefixlint.cli.options import PATH, jobs_option, no_cache_option
from prefixlint.config import YAML_NAMES, config_file, git_ignores, is_shared_folder
from prefixlint.errors import UserError
from prefixlint.files import write_atomically
from prefixlint.findings.baseline import read_baseline
from prefixlint.model.report import Report
from prefixlint.report.summary import coverage
from prefixlint.report.wording import count
from prefixlint.runner import config_edits
from prefixlint.runner.pipeline import Options, lint
from prefixlint.runner.selection import PathSelection, find_selections

_BASELINE = ".prefixlint-baseline.json"
_PRE_COMMIT = ".pre-commit-config.yaml"


@click.command(short_help="Set up the config, the hook and a baseline.")
@click.argument("path", type=PATH, default=".")
@no_cache_option
@jobs_option
def command(path: Path, no_cache: bool, jobs: int | None) -> None:
    """Adopt prefixlint in the project around PATH (default: .).

    It adds the settings, an entry for pre-commit and, if there are findings, a baseline that accepts them.
    What is there already is kept as it is, so it is safe to run again.
    """
    (selection,) = find_selections([path])
    selection = replace(selection, paths=frozenset("."), named=(), uses_cache=not no_cache, jobs=jobs)
    top = _repository_of(selection.root)
    # Whatever can be wrong with these files fails before anything is written.
    hooks = _hook_config(top / _PRE_COMMIT) if top else ""
    baseline = selection.config.baseline or selection.root / _BASELINE
    report, about_baseline = _accept_findings(selection, baseline)
    warn_of_omissions(report)
    said = [coverage(report), about_baseline]
    if top and baseline.exists() and baseline.is_relative_to(top) and git_ignores(top, baseline):
        said.append(f"git ignores {_shown(baseline)}; commit it with `git add --force`.")
    said += _configure(selection, needs_baseline=baseline.exists() and not selection.config.baseline)
    said += _add_hook(top, selection.root, hooks) if top else ["No hook: this is not a git repository."]
    said.append("`prefixlint prompts` lists the prompts, and how much of each was seen.")
    emit("\n".join(map(printable, said)), for_console=True)


def _repository_of(root: Path) -> Path | None:
    """The git repository that holds the project, unless it ignores it or is a home folder."""
    folders = (root, *takewhile(lambda folder: not is_shared_folder(folder), root.parents))
    top = next((folder for folder in folders if os.path.lexists(folder / ".git")), None)
    return None if top and top != root and git_ignores(top, root) else top


def _accept_findings(selection: PathSelection, baseline: Path) -> tuple[Report, str]:
    is_new = not os.path.lexists(baseline)
    if not is_new:
        read_baseline(baseline)
    options = Options(write_baseline=baseline) if is_new else Options(baseline=baseline)
    options = replace(options, notes=selection.config.fail_on == "note")
    with progress_meter() as progress:
        report = lint([selection], options, progress=progress, tell=lambda _: None)
    if not is_new:
        return report, f"Kept {_shown(baseline)}; {count(len(report.findings), 'finding')} not in it."
    if report.baselined or selection.config.baseline:
        accepted = count(report.baselined, "finding")
        return report, f"Wrote {_shown(baseline)}: {accepted} accepted, which `check --no-baseline` shows."
    baseline.unlink()
    return report, "No findings, so no baseline."


def _configure(selection: PathSelection, *, needs_baseline: bool) -> Iterator[str]:
    own = config_file(selection.root)
    settings = ({} if own else {"fail-on": "warning"}) | ({"baseline": _BASELINE} if needs_baseline else {})
    if own and not settings:
        yield f"Kept the settings in {_shown(own)}."
        return
    pyproject, fallback = selection.root / "pyproject.toml", selection.root / YAML_NAMES[0]
    for path in [own] if own else [pyproject] * pyproject.is_file() + [fallback]:
        edit = config_edits.pyproject_with if path == pyproject else config_edits.yaml_config_with
        if (edited := edit(_read(path), settings)) is not None:
            _write(path, edited)
            yield f"Set {' and '.join(f'`{key}`' for key in settings)} in {_shown(path)}."
            return
    yield f"Could not add to {_shown(path)} as it is laid out. Set `baseline` there to `{_BASELINE}`."


def _hook_config(path: Path) -> str:
    text = _read(path)
    try:
        config_edits.has_hook(text)
    except yaml.YAMLError as error:
        raise UserError(f"{_shown(path)} is not valid YAML, so nothing was changed: {error}") from error
    return text


def _add_hook(top: Path, root: Path, text: str) -> Iterator[str]:
    path = top / _PRE_COMMIT
    entry = config_edits.hook_entry("" if root == top else root.relative_to(top).as_posix())
    if config_edits.has_hook(text):
        yield f"Kept the hook in {_shown(path)}."
    elif (edited := config_edits.pre_commit_with(text, entry)) is None:
        yield f"Could not add to {_shown(path)} as it is laid out. Put this under `repos`:"
        yield from (f"  {line}" for line in entry.splitlines())
    else:
        _write(path, edited)
        yield f"Added the hook to {_shown(path)}. Run `pre-commit install`, and keep prefixlint on your PATH."


def _read(path: Path) -> str:
    """A file's text with its line ends and any byte-order mark, to be written back as they were."""
    return path.read_bytes().decode(errors="surrogateescape") if path.exists() else ""


def _write(path: Path, text: str) -> None:
    write_atomically(path, text.encode(errors="surrogateescape"))


def _shown(path: Path) -> str:
    return os.path.relpath(path)
