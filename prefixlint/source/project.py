"""The files of one project, searched as text and parsed only on demand.

Every path is relative to the root, with `/`. Each public method records its query in the journal, even when
the result is memoised.
"""

from __future__ import annotations

import os
import posixpath
import re
from collections.abc import Callable, Hashable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar, cast

from prefixlint.cache.memory import remembered
from prefixlint.model.report import Skipped
from prefixlint.model.site import Site
from prefixlint.source.encodings import decoded_as_stated
from prefixlint.source.files import FileReader
from prefixlint.source.imports import ImportResolver
from prefixlint.source.journal import Journal, Question
from prefixlint.source.limits import MAX_NOTEBOOK_BYTES, MAX_SOURCE_BYTES, MAX_TEXT_BYTES
from prefixlint.source.module import Definition, Module
from prefixlint.source.notebook import notebook_source
from prefixlint.source.source import Refused, Source, python_source
from prefixlint.source.walk import SOURCE_SUFFIXES, list_files

T = TypeVar("T")

Answerer = Callable[..., object]
"""Takes the arguments of a question from the journal, and gives its present answer."""

_UNINDEXED_WORDS = 12
"""Indexing every word of every source takes as long as searching for this many."""


class Project:
    def __init__(
        self,
        root: Path,
        exclude: Sequence[str] = (),
        named: Sequence[Path] = (),
        overlay: Mapping[str, bytes | None] | None = None,
        files: list[str] | None = None,
    ) -> None:
        """`named` paths are included even if ignored or excluded, and `files` stand in for the whole walk.

        `overlay` replaces files' content, or with None takes them away.
        """
        self.root = Path(os.path.realpath(root))
        self.journal = Journal()
        self.skip = self.journal.skip
        self.overlay = overlay or {}
        files, self.imported_tests = (
            list_files(self.root, exclude, named, self.skip) if files is None else (files, [])
        )
        self._sources = [path for path in files if path.endswith(SOURCE_SUFFIXES)]
        self._data_files = [path for path in files if not path.endswith(SOURCE_SUFFIXES)]
        self._source_set = frozenset(self._sources)
        self._modules: dict[str, Module | None] = {}
        self._imports: dict[tuple[str, str, int], Module | None] = {}
        self._texts: dict[str, tuple[str | None, str]] = {}
        self._files = FileReader(self.root, self.overlay, self._source_set)
        self._mentions: dict[str, list[str]] = {}
        self.known_sources: dict[Question, list[str]] = {}
        """For each search whose cached answer still holds, the only sources that need be read."""
        self._build_index: Callable[[], Answerer] | None = None
        self._found: dict[Question, list[Any]] = {}
        self._shared: dict[tuple[Hashable, ...], tuple[Any, set[Question], set[Skipped]]] = {}

    def shared(self, compute: Callable[..., T], *arguments: Hashable) -> T:
        """`compute(self, *arguments)`, worked out once for all tasks. Each call records its queries again."""
        key = compute, *arguments
        if key not in self._shared:
            with self.journal.page() as recorded:
                self._shared[key] = compute(self, *arguments), *recorded
        result, asked, skipped = self._shared[key]
        self.journal.copy_in(asked, skipped)
        return cast(T, result)

    def provide_index(self, build: Callable[[], Answerer]) -> None:
        """Say how to build the index, which belongs to a higher layer. Only the first call counts."""
        self._build_index = self._build_index or build

    @cached_property
    def index(self) -> Answerer:
        assert self._build_index, "no index has been provided"
        return self._build_index()

    @property
    def sources(self) -> list[str]:
        self._note("sources")
        return self._sources

    @property
    def data_files(self) -> list[str]:
        self._note("data files")
        return self._data_files

    @property
    def skipped(self) -> list[Skipped]:
        """One entry for each file that is wholly or partly left out. It grows as definitions are parsed."""
        for path in self._sources:
            self._module(path)
        return [Skipped(path, reason) for path, reason in sorted(self.journal.reasons.items())]

    def module(self, path: str) -> Module | None:
        self._note("module", path)
        return self._module(path)

    def find_module(self, dotted: str, importer: Module, level: int = 0) -> Module | None:
        """The module that an import means, or None if it is not part of the project."""
        return self.imported(dotted, importer.path, level)

    def imported(self, dotted: str, importer: str, level: int) -> Module | None:
        """Like `find_module`, with the importer given by its path."""
        self._note("import", dotted, importer, str(level))
        key = (dotted, importer, level)
        if key not in self._imports:
            with self.journal.page():
                location = self.resolver.locate(*key)
            if location is not None and location not in self._source_set and location not in self._modules:
                name = self.resolver.name_of(location)
                self._modules[location] = Module(Source(location, ""), name, True, self.journal)
            self._imports[key] = None if location is None else self._module(location)
        return self._imports[key]

    def mentioning(self, word: str) -> list[str]:
        """The sources that hold the word anywhere, in strings and comments too."""
        self._note("mentioning", word)
        if word not in self._mentions:
            if (known := self.known_sources.get(("mentioning", word))) is not None:
                return known
            self._mentions[word] = self._find_mentions(word)
        return self._mentions[word]

    def definitions_matching(self, word: str, pattern: re.Pattern[str]) -> list[Definition]:
        """In the sources that mention the word, the innermost definition where each match starts."""
        question = ("matching", word, pattern.pattern, str(pattern.flags))
        return self._search(question, lambda module: module.matching(pattern))

    def sources_matching(self, word: str, pattern: re.Pattern[str]) -> list[str]:
        """The sources that mention the word and match the pattern. A cached result survives most edits."""
        question = ("holding", word, pattern.pattern, str(pattern.flags))
        return self._search(question, lambda module: [module.path] if pattern.search(module.text) else [])

    def read_text(self, path: str) -> str | None:
        """A text file inside the project. One that exists but cannot be used is also reported as skipped."""
        text, reason = self.text_or_reason(path)
        if reason:
            self.skip(posixpath.normpath(path), reason)
        return text

    def text_or_reason(self, path: str) -> tuple[str | None, str]:
        """A file's text, or None and why it is unusable. A missing file has an empty reason."""
        self._note("read", path)
        if path not in self._texts:
            self._texts[path] = None, ""
            if self._files.is_file(path):
                try:
                    text = self._decoded(path, self._files.read(posixpath.normpath(path), MAX_TEXT_BYTES))
                    self._texts[path] = text.replace("\r\n", "\n").replace("\r", "\n"), ""
                except Refused as refusal:
                    self._texts[path] = None, refusal.reason
        return self._texts[path]

    def files_ending(self, suffix: str) -> list[str]:
        """The data files whose path ends with these whole components."""
        self._note("ending", suffix)
        ending = "/" + posixpath.normpath(suffix).lstrip("/")
        candidates = self._data_files_by_name.get(posixpath.basename(ending), ())
        return [path for path in candidates if f"/{path}".endswith(ending)]

    def source_line(self, site: Site) -> str:
        return next(iter(self.source_lines(site)), "")

    def source_lines(self, site: Site) -> list[str]:
        if module := self.module(site.path):
            return module.lines(site)
        text = self.read_text(site.path)
        return [] if text is None else text.split("\n")[site.line - 1 : site.end_line]

    def definition_at(self, site: Site) -> Definition | None:
        module = self.module(site.path)
        return module.definition_holding(site) if module else None

    def symbol_at(self, site: Site) -> str:
        """The qualified name of the innermost definition at a site, or an empty string."""
        module = self.module(site.path)
        if module is None:
            return ""
        offset = module.source.offset(site.line, site.column, site.cell)

        def find() -> str:
            definition = module.definition_at(offset)
            return definition.qualified_name if definition else ""

        # It saves finding the definitions of every file that has a prompt.
        return remembered("symbols", (module.digest, offset), str, find)

    @cached_property
    def resolver(self) -> ImportResolver:
        return ImportResolver(self.root, self._sources, self._text_of, self.mentioning)

    @cached_property
    def _words_by_source(self) -> list[tuple[str, frozenset[str]]]:
        return [(path, module.words) for path in self._sources if (module := self._module(path))]

    @cached_property
    def _data_files_by_name(self) -> dict[str, list[str]]:
        index: dict[str, list[str]] = {}
        for path in self._data_files:
            index.setdefault(posixpath.basename(path), []).append(path)
        return index

    def _note(self, *question: str) -> None:
        self.journal.asked.add(question)

    def _module(self, path: str) -> Module | None:
        if path not in self._modules:
            if path not in self._source_set:
                return None
            # Every run loads every source, so a skipped one is not tied to the task that asks first.
            with self.journal.page():
                self._modules[path] = self._load(path)
        return self._modules[path]

    def _find_mentions(self, word: str) -> list[str]:
        if len(self._mentions) >= _UNINDEXED_WORDS or not (word.isascii() and word.isidentifier()):
            return [path for path, words in self._words_by_source if word in words]
        alone = re.compile(rf"{word}(?!\w)(?<!\w{word})")
        modules = filter(None, map(self._module, self._sources))
        with self.journal.page():
            return [each.path for each in modules if word in each.text and alone.search(each.text)]

    def _text_of(self, path: str) -> str:
        module = self._module(path)
        return module.text if module else ""

    def _search(self, question: Question, find: Callable[[Module], list[T]]) -> list[T]:
        self._note(*question)
        if question not in self._found:
            with self.journal.page():
                paths = self.known_sources.get(question)
                modules = filter(
                    None, map(self._module, self.mentioning(question[1]) if paths is None else paths)
                )
                self._found[question] = [each for module in modules for each in find(module)]
        return self._found[question]

    def _load(self, path: str) -> Module | None:
        try:
            if path.endswith(".ipynb"):
                source, problems = notebook_source(path, self._files.read(path, MAX_NOTEBOOK_BYTES))
                for problem in problems:
                    self.skip(path, problem)
            else:
                source = python_source(path, self._files.read(path, MAX_SOURCE_BYTES))
        except Refused as refusal:
            self.skip(path, refusal.reason)
            return None
        return Module(
            source, self.resolver.name_of(path), posixpath.basename(path) == "__init__.py", self.journal
        )

    def _decoded(self, path: str, data: bytes) -> str:
        with suppress(UnicodeError):
            # UTF-16 without a byte-order mark passes for UTF-8.
            if b"\0" not in data[:2]:
                return data.decode("utf-8-sig")
        with self.journal.page():
            text = decoded_as_stated(path, data, map(self._text_of, self._sources))
        if text is None:
            raise Refused("not UTF-8 text")
        return text
