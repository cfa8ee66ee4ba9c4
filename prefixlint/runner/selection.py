"""From the paths on a command line to the projects to analyse, and the part of each to report."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path, PurePosixPath

from msgspec import Struct

from prefixlint.config import Config, config_file, find_root, is_shared_folder, load_config, matches
from prefixlint.errors import UserError
from prefixlint.model.report import Finding, Prompt
from prefixlint.runner.logs import Logs
from prefixlint.source.project import Project
from prefixlint.source.walk import would_list

WHOLE = "."


class PathSelection(Struct, frozen=True):
    """A project, the paths in it that a command names, and how to analyse it."""

    root: Path
    config: Config
    paths: frozenset[str]
    """The files and folders to report on, from the root."""
    named: tuple[str, ...]
    """Those that are analysed even where a walk would leave them out."""
    uses_cache: bool = False
    jobs: int | None = 1
    """None for as many processes as pay."""
    logs: Logs | None = None
    config_file: Path | None = None
    """The one that the command line names."""
    keeps_requests: bool = False
    """Results hold the rebuilt requests, for a comparison."""
    is_past: bool = False
    """An earlier revision is analysed, whose results the cache keeps beside those of the working tree."""

    def covers(self, path: str) -> bool:
        if WHOLE in self.paths or path in self.paths:
            return True
        return any(str(folder) in self.paths for folder in PurePosixPath(path).parents)

    def covers_finding(self, finding: Finding) -> bool:
        return any(self.covers(at.site.path) for at in finding.locations)

    def covers_prompt(self, prompt: Prompt) -> bool:
        return any(map(self.covers, prompt.files))

    def project(self, *, overlay: Mapping[str, bytes] | None = None) -> Project:
        named = tuple(self.root / path for path in self.named)
        return Project(self.root, exclude=self._exclude(), named=named, overlay=overlay)

    def among_its_files(self, removed: Iterable[str]) -> set[str]:
        """Of some removed files, those that a walk of the project would have listed."""
        paths = set(removed)
        # A named folder that a walk leaves out is walked on its own.
        probes = {f"{folder}/_": f"{folder}/" for folder in self.named}
        walked = set(would_list(self.root, self._exclude(), [*paths, *probes]))
        forced = tuple(folder for probe, folder in probes.items() if probe not in walked)
        return {path for path in paths if path in walked or path.startswith(forced)}

    def _exclude(self) -> tuple[str, ...]:
        return (*self._strangers(), *self.config.exclude)

    def _strangers(self) -> tuple[str, ...]:
        """Patterns that exclude the other folders of a root such as a home folder."""
        if WHOLE in self.paths or not is_shared_folder(self.root):
            return ()
        tops = sorted({path.partition("/")[0] for path in self.paths})
        return ("/*/", *("!/" + re.sub(r"([][*?\\])", r"\\\1", top) + "/" for top in tops))


def find_selections(
    paths: Sequence[Path], *, explicit_config: Path | None = None, force_exclude: bool = False
) -> list[PathSelection]:
    resolved = {_resolved(path) for path in paths or [Path()]}
    roots: dict[Path, Path] = {}
    groups: dict[Path, list[Path]] = {}
    for path in sorted(resolved):
        # What lies in a folder that is named too belongs to that folder's project.
        outermost = next((folder for folder in reversed(path.parents) if folder in resolved), path)
        # The files of one folder have one root, and a hook can name thousands.
        key = outermost if outermost.is_dir() else outermost.parent / "*"
        if key not in roots:
            roots[key] = find_root(outermost)
        groups.setdefault(roots[key], []).append(path)
    return [_selection(root, groups[root], explicit_config, force_exclude) for root in sorted(groups)]


def _resolved(path: Path) -> Path:
    try:
        path.lstat()
    except FileNotFoundError as error:
        raise UserError(f"no such file or folder: {path}") from error
    except OSError as error:
        raise UserError(f"cannot read {path}: {error.strerror}") from error
    if not (path.is_dir() or path.is_file() or path.is_symlink()):
        raise UserError(f"{path} is not a file or a folder")
    # A link to a file stays in the project that holds it, which decides whether it may be followed.
    return Path(os.path.realpath(path)) if path.is_dir() else Path(os.path.realpath(path.parent), path.name)


def _selection(
    root: Path, paths: list[Path], explicit_config: Path | None, force_exclude: bool
) -> PathSelection:
    config = load_config(root, explicit_config)
    # The walk lists a linked file under its real name.
    paths = [real if (real := Path(os.path.realpath(path))).is_relative_to(root) else path for path in paths]
    named = [path.relative_to(root).as_posix() for path in paths]
    if force_exclude:
        named = [n for n in named if not matches(config.exclude, f"{n}/" if (root / n).is_dir() else n)]
    # A change to the settings can alter any finding, so a hook that is given them reports on everything.
    settings = [explicit_config or config_file(root), config.baseline, *config.extend_rules]
    settings += [root / text.file for text in config.texts if text.file]
    whole = _any_within(paths, filter(None, settings))
    reported = frozenset([WHOLE] if whole else named)
    forced = () if force_exclude else tuple(name for name in named if name != WHOLE)
    return PathSelection(
        root, config, reported, forced, config_file=explicit_config and explicit_config.resolve()
    )


def _any_within(paths: list[Path], places: Iterable[Path]) -> bool:
    return any(path.is_relative_to(place) for place in map(os.path.realpath, places) for path in paths)
