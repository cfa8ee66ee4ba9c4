"""Running the steps of an analysis, or taking their results from the last run.

A result is kept with the questions that its task asked of the project, and is used again only while every
one of them has the same answer. If the code that they are about has moved, the result may move with it.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing, suppress
from functools import partial
from typing import Any, Generic, TypeVar, cast

from msgspec import Struct, json
from msgspec.structs import replace

from prefixlint.cache.memory import Memory, ShelfEntry
from prefixlint.cache.packing import pack, unpack
from prefixlint.model.report import Skipped
from prefixlint.model.site import Site
from prefixlint.runner.snapshots import Snapshots
from prefixlint.runner.stack import collect_if_crowded
from prefixlint.runner.workers import Chore, Workers, default_jobs
from prefixlint.source import answers
from prefixlint.source.answers import Answer
from prefixlint.source.journal import Question
from prefixlint.source.moves import Gone, Moves, line_hashes
from prefixlint.source.project import Project

T = TypeVar("T")

QUESTIONS_PER_JOB = 4_000
"""The index takes about half a second to answer this many again, which pays for a process."""


class Result(Struct, Generic[T]):
    """A task's value. It is always unpacked anew, so it is the same from a worker or the cache."""

    schema: Any
    packed: bytes | None
    unpackable: T | None = None

    def value(self) -> T:
        return cast(T, self.unpackable if self.packed is None else unpack(self.packed, self.schema))


class Step(Struct):
    """Work that is done once for each of many subjects, such as files, and that workers can share."""

    work: Callable[[Any], object]
    schema: Any
    share: int
    """How many subjects pay for a process."""
    prepare: Chore = tuple
    """Runs ahead of any work, so that the workers inherit what it loads."""
    is_brief: bool = False
    """One subject takes too little time to be handed to a worker alone."""
    can_move: bool = False
    """The names and results of its tasks refer to places only by sites."""


class _Kept(Struct, array_like=True, gc=False):
    inputs: bytes
    packed: bytes
    asked: list[int]
    skipped: list[Skipped]


class _Table(Struct):
    digests: dict[str, bytes] = {}
    lines: dict[str, bytes] = {}
    """The hashes of each source's lines."""
    questions: list[tuple[tuple[str | Site, ...], Answer]] = []
    tasks: dict[str, dict[str, _Kept]] = {}


class _Done(Struct):
    packed: bytes | None
    unpackable: Any
    skipped: list[Skipped]
    asked: set[Question]
    answers: dict[Question, Answer]
    """To those questions that its process has not answered before."""
    learnt: list[ShelfEntry]


class Tasks:
    def __init__(
        self, project: Project, memory: Memory | None, jobs: int | None, steps: Mapping[str, Step]
    ) -> None:
        self._project, self._memory, self._jobs, self._steps = project, memory, jobs, steps
        self.workers = Workers[tuple[str, Any], _Done](
            lambda task: self._do(partial(steps[task[0]].work, task[1]))
        )
        self._records = memory is not None and memory.folder.is_writable
        self._snapshots = Snapshots(memory.folder) if memory else None
        digests = answers.digests(project) if memory else {}
        data = self._snapshots and self._snapshots.nearest(digests, self._digest_of)
        self.is_first_run = not data
        self._table: _Table = unpack(data, _Table) if data else _Table()
        before, self._table.digests = self._table.digests, digests
        self._changed = {path for path, _ in before.items() ^ self._table.digests.items()}
        self._numbers: dict[Question, int] = {}
        self._stale: set[int] = set()
        self._is_altered = bool(self._changed)
        self._moves = Moves(self._update_lines() if memory else {})
        self._moved = self._move_questions() if self._changed else set()
        self._unsettled = set(self._table.tasks) if self._moved else set()
        """The kinds of task whose results still have their old sites."""
        self.check_answers(derived=False)

    def check_answers(self, *, derived: bool, prepare: Chore = tuple) -> None:
        """Drop the results that rest on an answer which has changed. The index can answer once it is read.

        `prepare` runs ahead of any workers, so that they inherit what it loads.
        """
        questions = self._table.questions
        asked = {
            number for kept in self._table.tasks.values() for one in kept.values() for number in one.asked
        }
        due = [number for number in sorted(asked) if answers.is_derived(questions[number][0]) is derived]
        jobs = min(self._jobs or default_jobs(), len(due) // QUESTIONS_PER_JOB)
        if is_shared := derived and bool(self._changed) and jobs > 1:
            prepare()

        def holds(number: int) -> bool:
            return answers.still_holds(self._project, *questions[number], self._changed)

        with closing(Workers(holds)) as workers:
            for at, is_same in workers.results(due, jobs if is_shared else 0, are_brief=True):
                question, known = questions[due[at]]
                if is_same:
                    self._numbers[question] = due[at]
                    answers.make_known(self._project, question, known)
                else:
                    self._stale.add(due[at])
        self._drop_stale()
        self._is_altered |= bool(self._stale)

    def run(self, kind: str, work: Callable[[], T], schema: Any, inputs: bytes | None = b"") -> T:
        """The result of one task. `inputs` is a digest of what else it reads, or None if none can be made."""
        result = self._kept(kind, schema, inputs).get("")
        result = result or self._take_in(kind, "", schema, inputs, self._do(work, inputs is not None))
        return cast(T, result.value())

    def run_each(
        self,
        kind: str,
        subjects: Mapping[str, object],
        meanwhile: Iterable[Chore] = (),
        progress: Callable[[int, int], None] | None = None,
    ) -> dict[str, Result[Any] | None]:
        """The result of a step for each subject, by its name. None where the work ended its process.

        The chores in `meanwhile` are done only if this process has to wait for workers.
        """
        step = self._steps[kind]
        results = dict.fromkeys(subjects) | self._kept(kind, step.schema, b"", subjects, step.can_move)
        if not (due := [name for name, result in results.items() if result is None]):
            return results
        step.prepare()
        self._gather_news()
        most = self._jobs or default_jobs()
        jobs = min(most, len(due) if self._jobs else max(len(due) // step.share, len(self.workers)))
        finished = self.workers.results(
            [(kind, subjects[name]) for name in due],
            jobs if most > 1 else 0,
            are_brief=step.is_brief,
            meanwhile=meanwhile,
        )
        for count, (number, done) in enumerate(finished, 1):
            results[due[number]] = done and self._take_in(kind, due[number], step.schema, b"", done)
            if progress:
                progress(count, len(due))
        return results

    def _kept(
        self,
        kind: str,
        schema: Any,
        inputs: bytes | None,
        names: Iterable[str] = ("",),
        can_move: bool = False,
    ) -> dict[str, Result[Any]]:
        """The results from the last run that still hold."""
        if kind in self._unsettled:
            self._unsettled.remove(kind)
            self._table.tasks[kind] = dict(self._settled(kind, schema, can_move))
        kept, results = self._table.tasks.setdefault(kind, {}), {}
        for name in names:
            if (known := kept.get(name)) and known.inputs == inputs:
                results[name] = Result[Any](schema, known.packed)
                self._skip(known.skipped)
        return results

    def save(self) -> None:
        if self._memory and self._snapshots and self._records:
            table = pack(self._compacted()) if self._is_altered else None
            read = {
                str(question[1]): known[""]
                for question, known in self._table.questions
                if question[0] == "read"
            }
            files = self._snapshots.files(table, read | self._table.digests)
            self._memory.folder.write(self._memory.altered_files() | files)

    def _update_lines(self) -> dict[str, tuple[bytes, bytes]]:
        """Brings the hashes of lines up to date, and returns the old and new ones of each edited source."""
        lines, edited = self._table.lines, {}
        for path in self._changed:
            old = lines.pop(path, None)
            # A notebook's sites count within cells, so an edit to one leaves all its answers to be checked.
            if path.endswith(".py") and (module := self._project.module(path)):
                lines[path] = line_hashes(module.text)
                if old:
                    edited[path] = old, lines[path]
        return edited

    def _move_questions(self) -> set[int]:
        """Shifts the sites in all questions and answers, and returns the numbers of those that moved."""
        questions, moved = self._table.questions, set()
        for number, old in enumerate(questions):
            try:
                questions[number] = answers.moved(*old, self._moves)
            except Gone:
                self._stale.add(number)
            if questions[number] != old:
                moved.add(number)
        self._drop_stale()
        return moved

    def _settled(self, kind: str, schema: Any, can_move: bool) -> Iterator[tuple[str, _Kept]]:
        """The kept results of one kind, with their sites shifted. Those that cannot follow are left out."""
        for name, task in self._table.tasks[kind].items():
            if self._moved.isdisjoint(task.asked):
                yield name, task
            elif can_move and not task.skipped:  # The reason for a skip may spell out a line.
                with suppress(Gone):
                    value = json.decode(
                        self._moves.of_json(json.encode(unpack(task.packed, schema))), type=schema
                    )
                    moved = replace(task, packed=pack(value))
                    yield self._moves.of_json(name.encode()).decode(), moved

    def _digest_of(self, path: str) -> bytes:
        with self._project.journal.page():
            return answers.answer(self._project, ("read", path))[""]

    def _do(self, task: Callable[[], object], may_be_kept: bool = True) -> _Done:
        with self._project.journal.page() as (asked, skipped):
            value = task()
        collect_if_crowded()
        packed = pack(value) if may_be_kept else None
        asked = asked if self._records else set()
        found = {each: answers.answer(self._project, each) for each in asked if each not in self._numbers}
        self._number(found)
        return _Done(packed, None if packed else value, sorted(skipped), asked, found, self._gather_news())

    def _gather_news(self) -> list[ShelfEntry]:
        return self._memory.take_news() if self._memory else []

    def _take_in(self, kind: str, name: str, schema: Any, inputs: bytes | None, done: _Done) -> Result[Any]:
        self._skip(done.skipped)
        self._number(done.answers)
        if self._memory:
            self._memory.add(done.learnt)
        if self._records and done.packed is not None and inputs is not None:
            asked = [self._numbers[question] for question in done.asked]
            self._table.tasks[kind][name] = _Kept(inputs, done.packed, asked, done.skipped)
            self._is_altered = True
        return Result(schema, done.packed, done.unpackable)

    def _number(self, found: Mapping[Question, Answer]) -> None:
        questions = self._table.questions
        for question, answer in found.items():
            number = self._numbers.setdefault(question, len(questions))
            if number == len(questions):
                questions.append((question, answer))
            elif questions[number][1] != answer:
                self._stale.add(number)  # A file was edited between the reads of two workers.

    def _skip(self, files: list[Skipped]) -> None:
        for file in files:
            self._project.skip(file.path, file.reason)

    def _drop_stale(self) -> None:
        for kind, kept in self._table.tasks.items() if self._stale else ():
            self._table.tasks[kind] = {
                name: task for name, task in kept.items() if self._stale.isdisjoint(task.asked)
            }

    def _compacted(self) -> _Table:
        """The table without the questions that no task asks any more."""
        for kind in self._unsettled:
            del self._table.tasks[kind]
        self._drop_stale()
        numbers: dict[int, int] = {}
        for kept in self._table.tasks.values():
            for task in kept.values():
                task.asked = [numbers.setdefault(number, len(numbers)) for number in task.asked]
        self._table.questions = [self._table.questions[number] for number in numbers]
        return self._table
