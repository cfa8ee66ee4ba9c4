"""The files of one project, searched as text and parsed only on demand.

Every path is relative to the root, with `/`. Nothing outside the root is ever read.
"""

from __future__ import annotations

import os
import posixpath
import re
import stat
from collections.abc import Mapping, Sequence, Set
from functools import cached_property
from pathlib import Path

from prefixlint.model.report import Skipped
from prefixlint.model.site import Site
from prefixlint.program.imports import Layout
from prefixlint.program.limits import MAX_NOTEBOOK_BYTES, MAX_SOURCE_BYTES, MAX_TEXT_BYTES
from prefixlint.program.module import Definition, Module
from prefixlint.program.notebook import notebook_source
from prefixlint.program.source import Refused, Source, python_source
from prefixlint.program.walk import SOURCE_SUFFIXES, VERSION_CONTROL, list_files

_WORD_BYTES = bytes(
    byte if byte > 127 or chr(byte).isalnum() or byte == ord("_") else 32 for byte in range(256)
)


class Project:
    def __init__(
        self,
        root: Path,
        exclude: Sequence[str] = (),
        named: Sequence[Path] = (),
        overlay: Mapping[str, bytes] | None = None,
    ) -> None:
        """`named` paths are included even if ignored or excluded. `overlay` replaces files' content."""
        self.root = Path(os.path.realpath(root))
        self._overlay = overlay or {}
        self._reasons: dict[str, str] = {}
        files = list_files(self.root, exclude, named, self.skip)
        self.sources = [path for path in files if path.endswith(SOURCE_SUFFIXES)]
        self.data_files = [path for path in files if not path.endswith(SOURCE_SUFFIXES)]
        self._source_set = frozenset(self.sources)
        self._modules: dict[str, Module | None] = {}
        self._imports: dict[tuple[str, str, int], Module | None] = {}
        self._texts: dict[str, str | None] = {}
        self._mentions: dict[str, list[str]] = {}
        self._matches: dict[tuple[str, re.Pattern[str]], list[Definition]] = {}
        self._declared: dict[tuple[str, str], list[Definition]] = {}
        self._subclasses: dict[str, list[Definition]] = {}

    @property
    def skipped(self) -> list[Skipped]:
        """One entry for each file that is wholly or partly left out. It grows as definitions are parsed."""
        for path in self.sources:
            self.module(path)
        return [Skipped(path, reason) for path, reason in sorted(self._reasons.items())]

    def skip(self, path: str, reason: str) -> None:
        # Of several reasons keep the same one, in whatever order they turn up.
        self._reasons[path] = min(reason, self._reasons.get(path, reason))

    def verify(self, path: str) -> None:
        """Check the syntax of a whole file, so that an error is reported even where nothing is asked for."""
        if module := self.module(path):
            module.verify()

    def module(self, path: str) -> Module | None:
        if path not in self._modules:
            if path not in self._source_set:
                return None
            self._modules[path] = self._load(path)
        return self._modules[path]

    def find_module(self, dotted: str, importer: Module, level: int = 0) -> Module | None:
        """The module that an import means, or None if it is not part of the project."""
        key = (dotted, importer.path, level)
        if key not in self._imports:
            location = self._layout.locate(*key)
            if location is not None and location not in self._source_set and location not in self._modules:
                name = self._layout.name_of(location)
                self._modules[location] = Module(Source(location, ""), name, True, self.skip)
            self._imports[key] = None if location is None else self.module(location)
        return self._imports[key]

    def mentioning(self, word: str) -> list[str]:
        """The sources that hold the word anywhere, in strings and comments too."""
        if word not in self._mentions:
            self._mentions[word] = [path for path, words in self._words_by_source if word in words]
        return self._mentions[word]

    def words(self) -> Set[str]:
        return self._all_words

    def definitions_matching(self, word: str, pattern: re.Pattern[str]) -> list[Definition]:
        """In the sources that mention the word, the innermost definition where each match starts."""
        if (word, pattern) not in self._matches:
            found: dict[Definition, None] = {}
            for module in self._modules_mentioning(word):
                for match in pattern.finditer(module.text):
                    # A pattern may take in the indentation before the definition that it is about.
                    offset = match.end() - (len(match[0].lstrip()) or len(match[0]))
                    definition = module.definition_at(offset)
                    if definition and (definition.kind != "class" or offset < definition.body_start):
                        found[definition] = None
            self._matches[word, pattern] = list(found)
        return self._matches[word, pattern]

    def classes_named(self, name: str) -> list[Definition]:
        return self._declarations("class", name)

    def methods_named(self, name: str) -> list[Definition]:
        return [definition for definition in self._declarations("def", name) if definition.owner]

    def subclasses_naming(self, base_name: str) -> list[Definition]:
        """The classes whose header lists the name."""
        if base_name not in self._subclasses:
            listed = re.compile(rf"[(,.]\s*{re.escape(base_name)}\s*[,)\[]")
            self._subclasses[base_name] = [
                definition
                for module in self._modules_mentioning(base_name)
                for definition, header in module.class_headers
                if listed.search(header)
            ]
        return self._subclasses[base_name]

    def read_text(self, path: str) -> str | None:
        """A text file inside the project. One that exists but cannot be used is also reported as skipped."""
        if path not in self._texts:
            self._texts[path] = None
            real = self._inside(path)
            if real and (path in self._overlay or os.path.isfile(real)):
                name = posixpath.normpath(path)
                try:
                    text = self._read(name, MAX_TEXT_BYTES).decode("utf-8-sig")
                    self._texts[path] = text.replace("\r\n", "\n").replace("\r", "\n")
                except UnicodeError:
                    self.skip(name, "not UTF-8 text")
                except Refused as refusal:
                    self.skip(name, refusal.reason)
        return self._texts[path]

    def is_dir(self, path: str) -> bool:
        real = self._inside(path)
        return real is not None and os.path.isdir(real)

    def files_ending(self, suffix: str) -> list[str]:
        """The data files whose path ends with these whole components."""
        ending = "/" + posixpath.normpath(suffix).lstrip("/")
        candidates = self._data_files_by_name.get(posixpath.basename(ending), ())
        return [path for path in candidates if f"/{path}".endswith(ending)]

    def source_line(self, site: Site) -> str:
        return next(iter(self.source_lines(site)), "")

    def source_lines(self, site: Site) -> list[str]:
        if module := self.module(site.path):
            return module.source.lines(site)
        text = self.read_text(site.path)
        return [] if text is None else text.split("\n")[site.line - 1 : site.end_line]

    def symbol_at(self, site: Site) -> str:
        module = self.module(site.path)
        definition = module and module.definition_at(module.source.offset(site.line, site.column, site.cell))
        return definition.qualified_name if definition else ""

    @cached_property
    def _layout(self) -> Layout:
        return Layout(self.root, self.sources, self._text_of, self.mentioning)

    @cached_property
    def _words_by_source(self) -> list[tuple[str, frozenset[str]]]:
        return [(path, _words(self._text_of(path))) for path in self.sources]

    @cached_property
    def _all_words(self) -> frozenset[str]:
        return frozenset[str]().union(*(words for _, words in self._words_by_source))

    @cached_property
    def _data_files_by_name(self) -> dict[str, list[str]]:
        index: dict[str, list[str]] = {}
        for path in self.data_files:
            index.setdefault(posixpath.basename(path), []).append(path)
        return index

    def _text_of(self, path: str) -> str:
        module = self.module(path)
        return module.text if module else ""

    def _modules_mentioning(self, word: str) -> list[Module]:
        return [module for path in self.mentioning(word) if (module := self.module(path))]

    def _declarations(self, keyword: str, name: str) -> list[Definition]:
        if (keyword, name) not in self._declared:
            pattern = re.compile(rf"{keyword}[\s\\]+{re.escape(name)}(?!\w)")
            kind = "class" if keyword == "class" else "function"
            matching = self.definitions_matching(name, pattern)
            self._declared[keyword, name] = [
                each for each in matching if (each.kind, each.name) == (kind, name)
            ]
        return self._declared[keyword, name]

    def _load(self, path: str) -> Module | None:
        try:
            if path.endswith(".ipynb"):
                source, problems = notebook_source(path, self._read(path, MAX_NOTEBOOK_BYTES))
                for problem in problems:
                    self.skip(path, problem)
            else:
                source = python_source(path, self._read(path, MAX_SOURCE_BYTES))
        except Refused as refusal:
            self.skip(path, refusal.reason)
            return None
        return Module(
            source, self._layout.name_of(path), posixpath.basename(path) == "__init__.py", self.skip
        )

    def _inside(self, path: str) -> str | None:
        """The real path, if it is in the project. Version control folders are not: they hold credentials."""
        try:
            real = os.path.realpath(os.path.join(self.root, path))
        except (ValueError, OSError, RecursionError):
            return None
        root = os.path.join(self.root, "")
        if os.path.isabs(path) or not os.path.join(real, "").startswith(root):
            return None
        return real if VERSION_CONTROL.isdisjoint(real[len(root) :].lower().split(os.sep)) else None

    def _read(self, path: str, limit: int) -> bytes:
        if path in self._overlay:
            return self._overlay[path]
        real = self._inside(path)
        if real is None:
            raise Refused("a link that leads out of the project")
        try:
            status = os.stat(real)
            if not stat.S_ISREG(status.st_mode):
                raise Refused("not a regular file")
            if status.st_size > limit:
                raise Refused(f"larger than {limit // 1_000_000} MB")
            with open(real, "rb") as file:
                return file.read()
        except OSError as error:
            raise Refused(f"cannot be read: {error.strerror}") from error


def _words(text: str) -> frozenset[str]:
    words = frozenset(text.encode().translate(_WORD_BYTES).decode().split())
    if text.isascii():
        return words
    # Punctuation outside ASCII also ends a word.
    return words.union(re.findall(r"\w+", " ".join([word for word in words if not word.isascii()])))
