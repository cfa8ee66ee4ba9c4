"""The default model that a project states, for requests whose own model is not seen."""

from __future__ import annotations

import re
from collections import Counter

from prefixlint.interpreter.world import World

Stated = list[tuple[str, bool]]
"""The models that a file names, each with whether it is named as a default."""

_DEFAULT = re.compile(
    r"""(?i:default\w*(?:model|llm)|model\w*default|model\w*: *(?:str|Optional)|getenv|environ)"""
)


def stated_in(world: World, path: str) -> Stated:
    module = world.project.module(path)
    found: Stated = []
    text = module.text if module else ""
    for match in re.finditer(r"""["'](?:[\w.:/-]+[/:.])?[a-z][\w.:@-]*\d[\w.:@-]*["']""", text):
        line = text[text.rfind("\n", 0, match.start()) + 1 : match.start()]
        name = match[0][1:-1]
        is_assigned = re.search(
            r"(?i:model|llm)\w*[\"']?\s*(?::[^=]*=|[=,:])\s*(?:\w+\((?:default=)?)?$", line
        )
        if is_assigned and "#" not in line and world.providers.is_model(name):
            found.append((name, _DEFAULT.search(line) is not None))
    return found


def project_defaults(stated: dict[str, Stated]) -> list[str]:
    """The likeliest first: defaults in a configuration file, then other defaults, then the commonest name."""
    weights: Counter[str] = Counter()
    for path, names in sorted(stated.items()):
        for name, is_default in names:
            weights[name] += (100 if re.search(r"config|setting", path) else 10) if is_default else 1
    return [name for name, _ in weights.most_common()]
