"""Rebuilding the requests of one definition or prompt file."""

from __future__ import annotations

from pathlib import Path

from prefixlint.interpreter import functions, limits
from prefixlint.interpreter.budget import RunawayError
from prefixlint.interpreter.frame import Frame
from prefixlint.interpreter.machine import Machine
from prefixlint.interpreter.world import World
from prefixlint.model.lifetime import Scope
from prefixlint.model.request import BEYOND_BUDGET, Anchor, Piece, Request
from prefixlint.requests import prompt_files, rewriting
from prefixlint.requests.anchor_reader import AnchorReader
from prefixlint.requests.anchor_roles import AnchorRole
from prefixlint.requests.frameworks import hooks
from prefixlint.requests.linking import linked
from prefixlint.requests.root_search import Root
from prefixlint.semantics import dispatch
from prefixlint.source.project import Project


def new_world(project: Project, extensions: tuple[Path, ...] = ()) -> World:
    return World(project, extensions, dispatch, hooks)


def rebuild(world: World, root: Root) -> list[Request]:
    """The requests that a root builds, each tied to the calls that can send it."""
    if isinstance(root, str):
        return prompt_files.requests_in(world, root)
    m = Machine(world, root.site)
    reader = AnchorReader(m, root)
    m.last_climb = _last_climb(reader)
    if (reader.points or reader.wants_result) and not reader.holds_only_notices():
        kept = world.index.made_for(root.site)
        try:
            functions.run_definition(m, root, Frame(None, kept=kept, least_kept=kept and Scope.RUN), reader)
        except RunawayError:
            rest = Piece("unknown", "system", 1, 1, BEYOND_BUDGET, root.site, is_cut_short=True)
            reader.requests.append(Request(root.site, Anchor.CALL, (rest,), may_be_marked=True))
    return [
        linked(world, one, root.site, {node.site for node in reader.entry_points})
        for one in reader.requests + rewriting.requests_in(world, root)
    ]


def _last_climb(reader: AnchorReader) -> int:
    """The step after which callers are no longer read.

    Only a root that adds tools, a model or markers to its callers' text gains by reading them.
    """
    if reader.adds_tools:
        return limits.LAST_READING
    return 0 if {AnchorRole.CALL, AnchorRole.BODY}.isdisjoint(reader.roles.values()) else limits.LAST_CLIMB
