"""From a project to everything that is found in it, before anything is suppressed or selected.

Each step is a task whose result the cache can hold, so the evaluator and the checks are imported only when
there is work for them.
"""

import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing, suppress
from datetime import UTC, datetime
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING, Any

from msgspec import Struct, json
from msgspec.structs import replace

from prefixlint.cache.folder import Folder
from prefixlint.cache.memory import Memory, opened
from prefixlint.cache.packing import digest
from prefixlint.config import Config
from prefixlint.errors import UserError
from prefixlint.index.facts import FileFacts
from prefixlint.model.report import CRASHED, Report
from prefixlint.model.request import Piece, Request
from prefixlint.model.site import Site
from prefixlint.runner.tasks import Result, Step, Tasks
from prefixlint.runner.workers import Chore
from prefixlint.source.answers import PASSING
from prefixlint.source.module import Module
from prefixlint.source.project import Project
from prefixlint.source.source import Source

if TYPE_CHECKING:
    from prefixlint.index.queries import Index
    from prefixlint.interpreter.world import World
    from prefixlint.runner.logs import Logs

# A process pays for itself with about a tenth of a second's work.
_FILES_PER_JOB = 40
_ROOTS_PER_JOB = 12
_SMALL_PROJECT_SOURCES = 30
"""In a larger project a root has callers and writers to follow, and one of them pays for a process."""

_A_SENTENCE = 40
"""Characters."""

Progress = Callable[[int, int], None] | None
Inspect = Callable[[list[Request]], None] | None


class _Scan(Struct, array_like=True):
    roots: list[Site]
    """The site of each definition that may hold a prompt."""
    stated: list[tuple[str, bool]]


def analyse(
    project: Project,
    config: Config,
    *,
    progress: Progress = None,
    logs: "Logs | None" = None,
    jobs: int | None = 1,
    cache: Folder | None = None,
    inspect: Inspect = None,
) -> Report:
    """The report of a project.

    `inspect` is called with all rebuilt requests while the cache is open, so it can ask the index cheaply.
    """
    memory = Memory(cache) if cache else None
    with opened(memory):
        analysis = _Analysis(project, config, memory, jobs)
        with closing(analysis.tasks.workers):
            analysis.read()
        with closing(analysis.tasks.workers):
            scans = analysis.scan()
            rebuilt = analysis.rebuild(scans, progress)
        report = analysis.check(rebuilt, scans, logs)
        if inspect:
            inspect(_unpacked(rebuilt))
        analysis.tasks.save()
    return replace(report, files=len(project.sources), skipped=tuple(project.skipped))


def _unpacked(rebuilt: list[Result[list[Request]]]) -> list[Request]:
    """The requests of all roots. Their pieces share equal texts, sites and paths, which saves most memory."""
    copies: dict[Any, Any] = {}
    one = copies.setdefault

    def shared(piece: Piece) -> Piece:
        text, site, path = piece.text, piece.site, piece.path
        return replace(piece, text=one(text, text), site=one(site, site), path=one(path, path))

    requests = (request for result in rebuilt for request in result.value())
    return [replace(request, pieces=tuple(map(shared, request.pieces))) for request in requests]


def _importing(name: str) -> Chore:
    return partial(import_module, f"prefixlint.{name}")


def _load_prices() -> None:
    from prefixlint.cost.price_lists import find_listing

    with suppress(UserError):  # It is raised again if a price is needed.
        find_listing("openai", [""], exact=False)


class _Analysis:
    def __init__(self, project: Project, config: Config, memory: Memory | None, jobs: int | None) -> None:
        self.project, self.config = project, config
        roots_per_job = _ROOTS_PER_JOB if len(project.sources) <= _SMALL_PROJECT_SOURCES else 1
        steps = {
            "read": Step(self._read, FileFacts, _FILES_PER_JOB, _importing("index.reader"), is_brief=True),
            "scan": Step(self._scan, _Scan, _FILES_PER_JOB, self._prepare, is_brief=True),
            "rebuild": Step(self._rebuild, list[Request], roots_per_job, self._prepare, can_move=True),
        }
        self.tasks = Tasks(project, memory, jobs, steps)
        self._paths = {path: path for path in project.sources if project.module(path)}
        # Later runs have nearly every price that they need in the cache.
        self._before_checks = iter([_importing("runner.checking"), *[_load_prices] * self.tasks.is_first_run])

    def read(self) -> None:
        """Gather the index's facts of each file. They are linked when the first question is asked."""
        results = self.tasks.run_each(
            "read", self._paths, [_importing("source.parsing"), _importing("requests.roots")]
        )
        self._name_the_lost(results)

        def build_index() -> "Index":
            from prefixlint.index.queries import Index

            return Index(
                self.project,
                self.config.extend_rules,
                lambda: {path: result.value() for path, result in results.items() if result},
            )

        self.project.provide_index(build_index)
        self.tasks.check_answers(derived=True, prepare=lambda: self._index().all_entry_points())

    def _index(self) -> "Index":
        from prefixlint.index.queries import index_of

        return index_of(self.project, self.config.extend_rules)

    def _entry_points(self) -> list[Site]:
        """The site of each definition in which the index sees a part of a request made."""
        found = filter(None, map(self.project.definition_at, self._index().all_entry_points()))
        return [one.site for one in dict.fromkeys(found) if one.kind != "class"]

    def scan(self) -> dict[str, _Scan]:
        results = self.tasks.run_each("scan", self._paths)
        self._name_the_lost(results)
        return {path: result.value() for path, result in results.items() if result}

    def rebuild(self, scans: dict[str, _Scan], progress: Progress) -> list[Result[list[Request]]]:
        listing = self.tasks.run("listing", self._prompt_files, list[str])
        points = self.tasks.run("entry points", self._entry_points, list[Site])
        first = self._rebuild_all(points, progress)
        # What is only named or shaped like a prompt is read if none of those requests holds its text.
        inputs = None if any(one.packed is None for one in first) else digest(*(one.packed for one in first))
        known = {*points, *self.tasks.run("read whole", partial(self._read_whole, first), list[Site], inputs)}
        rest = [root for scan in scans.values() for root in scan.roots if root not in known]
        return first + self._rebuild_all([*rest, *listing], progress)

    def _rebuild_all(self, roots: Sequence[Site | str], progress: Progress) -> list[Result[list[Request]]]:
        """Rebuilds each root, which is the site of a definition or the path of a prompt file."""
        named = {root if isinstance(root, str) else json.encode(root).decode(): root for root in roots}
        results = self.tasks.run_each("rebuild", named, self._before_checks, progress)
        for name, result in results.items():
            if result is None:
                self._skip_root(named[name], CRASHED)
        return [result for result in results.values() if result]

    def _read_whole(self, rebuilt: list[Result[list[Request]]]) -> list[Site]:
        """The site of each definition whose text is in a request that was read to its end."""
        requests = (request for result in rebuilt for request in result.value())
        whole = (one for one in requests if not one.is_fragment and not one.is_cut_short)
        sites = {
            piece.site
            for one in whole
            for piece in one.pieces
            if piece.kind == "text" and len(piece.text) >= _A_SENTENCE
        }
        found = filter(None, map(self.project.definition_at, sorted(sites)))
        return sorted({one.site for one in found})

    def check(
        self, rebuilt: list[Result[list[Request]]], scans: dict[str, _Scan], logs: "Logs | None"
    ) -> Report:
        stated = {path: scan.stated for path, scan in scans.items() if scan.stated}
        packed = [result.packed for result in rebuilt]
        today = datetime.now(UTC).date()  # Prices and providers' rules have dates.
        setting = None if logs or None in packed else digest(today, self.config)

        def work() -> Report:
            from prefixlint.findings.prompts import unread
            from prefixlint.runner.checking import check_requests

            report = check_requests(_unpacked(rebuilt), stated, self.project, self.config, logs, setting)
            return replace(report, unread_calls=unread(self._index().model_calls(), report.prompts))

        return self.tasks.run("judge", work, Report, setting and digest(setting, stated, *packed))

    def _name_the_lost(self, results: Mapping[str, object]) -> None:
        for path in (path for path, result in results.items() if result is None):
            self.project.skip(path, f"could not be analysed {CRASHED}")

    def _world(self) -> "World":
        """A new `World`. Each task needs its own, or remembered answers would hide what it depends on."""
        from prefixlint.requests.roots import new_world

        return new_world(self.project, self.config.extend_rules)

    def _prepare(self) -> None:
        """Link the index and search an empty module, so that each worker need not do so for itself."""
        from prefixlint.requests.root_search import definitions_in

        world = self._world()
        world.index.all_entry_points()
        definitions_in(world, Module(Source("", ""), "", False, self.project.journal))

    def _read(self, path: str) -> FileFacts:
        from prefixlint.index.reader import read_file

        module = self.project.module(path)
        assert module
        return read_file(module)

    def _scan(self, path: str) -> _Scan:
        from prefixlint.requests.root_search import definitions_in
        from prefixlint.requests.stated_models import stated_in

        world, module = self._world(), self.project.module(path)
        assert module
        module.verify_outline()
        roots = [each.site for each in definitions_in(world, module)]
        return _Scan(roots, stated_in(world, path))

    def _prompt_files(self) -> list[str]:
        from prefixlint.templates.prompt_names import could_be_prompt_file

        return list(filter(could_be_prompt_file, self.project.data_files))

    def _rebuild(self, place: Site | str) -> list[Request]:
        """The requests of one root. If that fails, its file is listed as skipped and the run goes on."""
        from prefixlint.requests.roots import rebuild

        root = place if isinstance(place, str) else self.project.definition_at(place)
        assert root
        try:
            return rebuild(self._world(), root)
        except Exception as error:
            if os.environ.get("PREFIXLINT_DEBUG"):
                raise
            if isinstance(error, MemoryError):
                self.project.journal.asked.add(PASSING)
            self._skip_root(place, f"({type(error).__name__})")
            return []

    def _skip_root(self, place: Site | str, cause: str) -> None:
        path, where = (place, "") if isinstance(place, str) else (place.path, f" at line {place.line}")
        self.project.skip(path, f"the prompt{where} could not be analysed {cause}")
