"""Checks whether a cached result is still valid, by repeating the queries that it depended on.

Every query to a `Project` or `Module` is recorded as a question, and the digest of its result is the answer.
Work that reads the project only through them gives the same result while all its answers are unchanged. The
digest of a definition covers everything that can be reached from it without another query.
"""

import os
import re
from collections.abc import Callable, Iterable, Set

from prefixlint.cache.packing import DIGEST_BYTES, digest
from prefixlint.source.journal import INDEX, Question
from prefixlint.source.module import Definition, Module
from prefixlint.source.project import Project

Answer = dict[str, bytes]
"""Digests by the path of each source that contributes. The empty path stands for the whole project."""

PASSING: Question = ("passing",)
"""Recorded by work whose result depends on the state of the machine. It makes the result uncacheable."""


def _digest_of(definitions: Iterable[Definition]) -> bytes | None:
    parts = [part for each in definitions for part in (each.digest, each.qualified_name, each.index)]
    return digest(*parts) if parts else None


def _digest_of_names(definitions: list[Definition]) -> bytes | None:
    return digest(*(each.name for each in definitions)) if definitions else None


_OF_ONE_MODULE: dict[str, Callable[..., bytes | None]] = {
    "module": lambda module: digest(module.name),
    "text": lambda module: module.digest,
    "binding": lambda module, name: _digest_of(module.binding(name)),
}
_SEARCHES: dict[str, Callable[..., bytes | None]] = {
    "mentioning": lambda module, word: b"",
    "matching": lambda module, word, text, flags: _digest_of(module.matching(re.compile(text, int(flags)))),
    "holding": lambda module, word, text, flags: b"" if re.search(text, module.text, int(flags)) else None,
    "subclass names": lambda module, word: _digest_of_names(module.classes_naming(word)),
}


def _import(project: Project, dotted: str, importer: str, level: str) -> object:
    module = project.imported(dotted, importer, int(level))
    return module and (module.path, module.name)


_OF_THE_PROJECT: dict[str, Callable[..., object]] = {
    "import": _import,
    "passing": lambda _: os.urandom(DIGEST_BYTES),
    "sources": lambda project: project.sources,
    "data files": lambda project: project.data_files,
    "read": lambda project, path: project.text_or_reason(path),
    "ending": Project.files_ending,
}


def digests(project: Project) -> dict[str, bytes]:
    """The digest of each source by its path and, under `/`, that of the root's import name."""
    found = {path: module.digest if (module := project.module(path)) else b"" for path in project.sources}
    return found | {"/": digest(project.resolver.root_name)}


def answer(project: Project, question: Question) -> Answer:
    kind, *arguments = question
    if kind == INDEX:
        return {"": digest(project.index(*arguments))}
    if kind in _OF_THE_PROJECT:
        return {"": digest(_OF_THE_PROJECT[kind](project, *arguments))}
    paths = project.mentioning(arguments[0]) if kind in _SEARCHES else arguments[:1]
    parts = ((path, _part(project.module(path), question)) for path in paths)
    return {path: part for path, part in parts if part is not None}


def still_holds(project: Project, question: Question, known: Answer, changed: Set[str]) -> bool:
    """True if `known` is still the answer, after the sources in `changed` were edited, added or removed."""
    kind = question[0]
    if kind == INDEX:
        return not changed or known == answer(project, question)
    if kind in _OF_THE_PROJECT:
        return (kind == "import" and not changed) or known == answer(project, question)
    paths = changed if kind in _SEARCHES else changed & {question[1]}
    return all(known.get(path) == _part(project.module(path), question) for path in paths)


def is_derived(question: Question) -> bool:
    """True if the index answers the question, so that the facts of all files must be read first."""
    return question[0] == INDEX


def make_known(project: Project, question: Question, known: Answer) -> None:
    """Limit a search to the sources in its cached answer, which the caller has found to hold."""
    if question[0] in _SEARCHES:
        project.known_sources[question] = sorted(known)


def _part(module: Module | None, question: Question) -> bytes | None:
    """The digest of what one module contributes to an answer. None if it contributes nothing."""
    kind, subject, *rest = question
    if module is None:
        return None
    if kind in _OF_ONE_MODULE:
        return _OF_ONE_MODULE[kind](module, *rest)
    return _SEARCHES[kind](module, subject, *rest) if subject in module.words else None
