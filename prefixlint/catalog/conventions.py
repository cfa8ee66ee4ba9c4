"""Names that mean the same across libraries, from `rules/python/`."""

from functools import cache
from typing import Literal

from prefixlint.catalog.loading import Facts, read_folder

Role = Literal["system", "user", "assistant", "tool"]


class Conventions(Facts, frozen=True):
    """The file's comments say what each list holds."""

    source: str
    checked: str
    roles: dict[Role, frozenset[str]]
    content: frozenset[str]
    message_classes: frozenset[str]
    markers: tuple[str, ...]
    keeps_members: frozenset[str]
    keeps_text: frozenset[str]
    parses: frozenset[str]
    reads_files: frozenset[str]
    endpoints: frozenset[str]
    handlers: frozenset[str]
    factories: frozenset[str]
    generators: dict[str, str]
    injects: frozenset[str]
    queues: frozenset[str]
    waits: frozenset[str]
    tools: frozenset[str]
    arguments: dict[Literal["system", "messages", "tools", "question"], frozenset[str]]
    sends: frozenset[str]
    asks: frozenset[str]
    model_arguments: frozenset[str]
    model_inputs: frozenset[str]
    looks_up: frozenset[str]
    searches: frozenset[str]
    finds_by_meaning: frozenset[str]
    finds_no_text: frozenset[str]
    settings: frozenset[str]
    questions: frozenset[str]
    said: frozenset[str]
    steers: frozenset[str]

    def role(self, word: str) -> Role | None:
        word = word.lower()
        return next((role for role, words in self.roles.items() if word in words), None)


@cache
def load_conventions() -> Conventions:
    return next(content for _, content in read_folder("python", Conventions, ()))
