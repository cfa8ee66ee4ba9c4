"""Checks whether a cached result is still valid, by repeating the queries that it depended on.

Every query to a `Project` or `Module` is recorded as a question, and its result or a digest is the answer.
Work that reads the project only through them gives the same result while all its answers are unchanged. Sites
stay legible in both, so that `moves` can shift them: the same work on code that has moved gives the same
result, with its sites moved.
"""

import os
import re
from collections.abc import Callable, Iterable, Set

from msgspec import json

from prefixlint.cache.packing import DIGEST_BYTES, digest
from prefixlint.model.site import Site
from prefixlint.source import mutations
from prefixlint.source.journal import INDEX, Question
from prefixlint.source.module import Definition, Module
from prefixlint.source.moves import Moves
from prefixlint.source.project import Project

Answer = dict[str, bytes]
"""JSON or a digest, by the path of each source that contributes. The empty path is the whole project."""

PASSING: Question = ("passing",)
"""Recorded by work whose result depends on the state of the machine. It makes the result uncacheable."""


def _encoded(value: object) -> bytes:
    try:
        return json.encode(value)
    except UnicodeError:
        return digest(value)


def _identities(definitions: Iterable[Definition | None]) -> bytes | None:
    found = [each.identity for each in definitions if each]
    return _encoded(found) if found else None


def _effects_on_arguments(definition: Definition) -> object:
    if definition.kind != "function":
        return definition.identity
    parameters, code = mutations.parameters_in(definition.mask), definition.mask
    return digest(
        parameters, mutations.changed_among(parameters, code), mutations.relays_of(parameters, code)
    )


def about_effects(question: Question) -> Question:
    """A weaker question, for work that reads of a function only what it does to its arguments."""
    return ("effects", *question[1:]) if question[0] == "binding" else question


def _of_a_class(find: Callable[..., list[Definition]]) -> Callable[..., bytes | None]:
    def part(module: Module, site: Site, *arguments: str) -> bytes | None:
        cls = module.definition_holding(site)
        return _identities(find(cls, *arguments)) if cls else None

    return part


_OF_ONE_MODULE: dict[str, Callable[..., bytes | None]] = {
    "module": lambda module: digest(module.name),
    "text": lambda module: module.digest,
    "binding": lambda module, name: _identities(module.binding(name)),
    "definition": lambda module, site: _identities([module.definition_holding(site)]),
    "member": _of_a_class(Definition.binding),
    "members": _of_a_class(Definition.members_holding),
    "writers": _of_a_class(Definition.methods_changing),
    "effects": lambda module, name: _encoded([*map(_effects_on_arguments, module.binding(name))]),
    "lines": lambda module, site: digest(*module.lines(site)),
    "holds": lambda module, pattern: b"" if module.holds(pattern) else None,
}
_SEARCHES: dict[str, Callable[..., bytes | None]] = {
    "mentioning": lambda module, word: b"",
    "matching": lambda module, word, text, flags: _identities(module.matching(re.compile(text, int(flags)))),
    "holding": lambda module, word, text, flags: b"" if re.search(text, module.text, int(flags)) else None,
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
        return {"": _encoded(project.index(*arguments))}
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


def moved(question: Question, known: Answer, moves: Moves) -> tuple[Question, Answer]:
    """A question and its answer, with their sites shifted. Raises `Gone`."""
    if question[0] == INDEX:
        question = (*question[:-1], moves.of_json(question[-1].encode()).decode())
    else:
        question = tuple(moves.of_site(part) if isinstance(part, Site) else part for part in question)
    return question, {path: moves.of_json(part) for path, part in known.items()}


def is_derived(question: Question) -> bool:
    """True if the index answers the question, so that the facts of all files must be read first."""
    return bool(question[0] == INDEX)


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
