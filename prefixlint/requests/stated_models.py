"""The default model that a project states, for requests whose own model is not seen.

A model's id counts by where it stands, and not by the name that it is given. An id in a list of choices, a
table of prices or a comparison says nothing about the model in use.
"""

from __future__ import annotations

import ast
import re
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterator

from prefixlint.interpreter.world import World
from prefixlint.source.module import Definition, Module
from prefixlint.source.outline import indentation

Stated = list[tuple[str, bool]]
"""The models that a file names, each with whether it is named as a default."""

_QUOTED_ID = re.compile(r"""["']([A-Za-z][A-Za-z/:_]*+[-.\d][\w.:/@-]*+)["']""")
_TAKE_A_FALLBACK = frozenset({"getenv", "get", "getattr", "pop", "setdefault"})
# Scripts and examples pass many models that the application does not use.
_WEAK_VOTE = 0.1


def stated_in(world: World, path: str) -> Stated:
    module = world.project.module(path)
    return stated_in_module(module, world.providers.is_model) if module else []


def stated_in_module(module: Module, is_model: Callable[[str], bool]) -> Stated:
    """The models that a module names, in source order. Only the definitions that hold one are parsed."""
    quoted = list(_QUOTED_ID.finditer(module.text))
    ids = set(filter(is_model, {match[1] for match in quoted}))
    holders = dict.fromkeys(module.definition_at(match.start()) for match in quoted if match[1] in ids)
    return [model for definition in holders if definition for model in _stated(definition, ids)]


def _stated(definition: Definition, ids: set[str]) -> Stated:
    """Empty for syntax that the running Python cannot read."""
    text = definition.text
    if definition.kind == "class":
        text = text[: definition.body_start - definition.span.start] + " ..."
    if definition.owner:
        margin = indentation(definition.module.text, definition.span.start)
        text = f"class Owner:\n{margin if margin.isspace() else ' '}{text}"
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(text)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return []
    found: dict[tuple[int, int, str], bool] = {}
    for node in ast.walk(tree):
        for values, is_default in ((_defaults(node), True), (_choices(node, ids), False)):
            for value in values:
                if isinstance(value, ast.Constant) and isinstance(value.value, str) and value.value in ids:
                    key = value.lineno, value.col_offset, value.value
                    found[key] = is_default or found.get(key, False)
    return [(name, is_default) for (_, _, name), is_default in sorted(found.items())]


def _defaults(node: ast.AST) -> Iterator[ast.expr | None]:
    """The constants, field and parameter defaults and fallbacks that stand directly under a node."""
    match node:
        case ast.Module(body=body) | ast.ClassDef(body=body):
            values = [each.value for each in body if isinstance(each, ast.Assign | ast.AnnAssign)]
            yield from values
            if isinstance(node, ast.ClassDef):
                # As in `Field("gpt-5.4")`.
                yield from (value.args[0] for value in values if isinstance(value, ast.Call) and value.args)
        case ast.arguments():
            yield from (*node.defaults, *node.kw_defaults)
        case ast.BoolOp(op=ast.Or(), values=[*_, fallback]) | ast.keyword(arg="default", value=fallback):
            yield fallback
        case ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name), args=[*_, _, fallback]):
            if name in _TAKE_A_FALLBACK:
                yield fallback


def _choices(node: ast.AST, ids: set[str]) -> Iterator[ast.expr | None]:
    """The arguments, assigned values and dict entries that stand directly under a node."""
    if isinstance(node, ast.keyword | ast.Assign | ast.AnnAssign):
        yield node.value
    elif isinstance(node, ast.Dict):
        models = [value for value in node.values if isinstance(value, ast.Constant) and value.value in ids]
        # A dict that holds little else is a table of aliases.
        if len(models) <= (len(node.values) + 1) // 2:
            yield from models


def project_defaults(stated: dict[str, Stated]) -> list[str]:
    """The models that a project names, the likeliest default first.

    Each file shares one vote among its defaults, and a weaker one among the rest.
    """
    votes: defaultdict[str, float] = defaultdict(float)
    for _, names in sorted(stated.items()):
        for is_default, vote in ((True, 1), (False, _WEAK_VOTE)):
            peers = dict.fromkeys(name for name, own in names if own == is_default)
            for name in peers:
                votes[name] += vote / len(peers)
    return sorted(votes, key=lambda name: -votes[name])
