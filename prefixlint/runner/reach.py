"""Whether anything in a project leads to a definition. It goes by names alone, and errs towards yes."""

import re
from collections.abc import Iterable, Iterator

from prefixlint.source.module import Definition, Module
from prefixlint.source.project import Project

_REGISTERS = re.compile(
    r"@(?!(?:\w+\.)*(?:(?:static|class|abstract)method|\w*property|dataclass|override)\b)"
)
_ENTRY_POINT = re.compile(r"(?:^|_)(?:main|cli|run|handler?|app|serve|start)(?:_|$)")
_FINDS_PLUGINS = ("__subclasses__", "iter_modules", "walk_packages", "getmembers")

_MOST_VISITS = 200


def is_reached(definition: Definition, project: Project) -> bool:
    """From a statement of a module, an entry point, a decorator or the exports of the top package."""
    return _Search(project).reaches(definition)


def mentions(definition: Definition, project: Project) -> Iterator[tuple[Module, int]]:
    """Where its name stands, in strings and comments too, but for its own header."""
    word = definition.name  # It comes first in the pattern, which makes the search many times faster.
    name = re.compile(rf"{word}\b(?<!\w{word})(?<!def {word})(?<!class {word})")
    for module in filter(None, map(project.module, project.mentioning(definition.name))):
        yield from ((module, match.start()) for match in name.finditer(module.text))


def has_bases(definition: Definition) -> bool:
    return "(" in definition.masked_header


class _Search:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._answers: dict[Definition, bool] = {}

    def reaches(self, definition: Definition) -> bool:
        if len(self._answers) >= _MOST_VISITS:
            return True
        if definition not in self._answers:
            self._answers[definition] = False  # What only leads to itself is not reached.
            owner = definition.owner
            self._answers[definition] = (owner is None or self.reaches(owner)) and self._is_used(definition)
        return self._answers[definition]

    def _is_used(self, definition: Definition) -> bool:
        if definition.kind == "statement" or self._is_called_from_outside(definition):
            return True
        users = list(self._users(definition))
        return _is_exported(definition, users) or any(self.reaches(one) for one in users if not one.is_import)

    def _is_called_from_outside(self, definition: Definition) -> bool:
        name, owner = definition.name, definition.owner
        if _REGISTERS.search(definition.masked_decorators):
            return True
        if definition.kind == "class":
            return has_bases(definition) and any(map(self._project.mentioning, _FINDS_PLUGINS))
        if owner is None:
            return _ENTRY_POINT.search(name) is not None
        # A base class may call any method.
        if name.endswith("__") or has_bases(owner):
            return True
        return name[0] != "_" and _is_exported(owner, self._users(owner))

    def _users(self, definition: Definition) -> Iterator[Definition]:
        for module, offset in mentions(definition, self._project):
            # A name in a string may be looked up. One in a sentence is only talked about.
            is_meant = module.mask.startswith(definition.name, offset) or module.text[offset - 1] in "\"'.:{"
            user = module.definition_at(offset) if is_meant else None
            if user and definition not in (user, user.owner):
                yield user


def _is_exported(definition: Definition, users: Iterable[Definition]) -> bool:
    """Or imported under another name, which is not followed."""
    return any(
        (user.module.is_package and "." not in user.module.name) or f"{definition.name} as " in user.text
        for user in users
        if user.is_import
    )
