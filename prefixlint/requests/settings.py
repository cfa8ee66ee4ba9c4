"""Finding the settings of a request, such as its reasoning effort, that change within a conversation."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from msgspec.structs import replace

from prefixlint.catalog.layouts import Layout
from prefixlint.interpreter import limits
from prefixlint.interpreter.values import MISSING, Value, written_at
from prefixlint.model.lifetime import EACH_TURN, Lifetime, Period
from prefixlint.model.request import ChangingSetting, Hole
from prefixlint.requests.frameworks import options
from prefixlint.requests.piece_writer import PieceWriter
from prefixlint.semantics import dumps

RULE = "changing-settings"


def changing_settings(w: PieceWriter, layout: Layout, root: Value) -> Iterator[ChangingSetting]:
    """The settings whose values change between turns. It overwrites the writer's pieces."""
    for name, paths in layout.settings.items():
        for path, value in [(each, given) for each in paths for given in _given(w, root, each)]:
            w.pieces, w.is_stable = [], True
            # As for the tools, a condition on something that changes then leaves a hole.
            w.start_message("tools")
            w.m.within(limits.STEPS_PER_SLOT, partial(w.each, value, partial(_write, w)))
            for piece in w.pieces:
                if piece.hole and piece.hole.lifetime.cadence in EACH_TURN:
                    site = written_at(value, piece.site)
                    hole = replace(piece.hole, rule=RULE)
                    spelling = path.removeprefix("run.").rpartition("**.")[2]
                    yield ChangingSetting(name, spelling, site, hole, piece.path)


def _given(w: PieceWriter, root: Value, path: str) -> list[Value]:
    """The values at a path, in which `**` stands for every member of a list."""
    start, *steps = path.split(".**.")
    # Going through all the messages again is worth it only in a project that has the word.
    if steps and not w.m.project.mentioning(path.rpartition(".")[2]):
        return []

    def follow() -> list[Value]:
        values = [options.at(w, root, start)]
        for step in steps:
            values = [options.at(w, member, step) for one in values for member in w.possible_members(one)]
        return values

    values = w.m.attempt(limits.CONDITION_EXPRESSIONS, follow) if steps else follow()
    return [value for value in values or () if value is not MISSING]


def _write(w: PieceWriter, value: Value) -> None:
    w.write_all(dumps.dump(w.m, value, dumps.Style(w.site, w.frame), 1))
    if all(piece.hole is None for piece in w.pieces) and w.variability.of(value).is_question:
        site = getattr(value, "site", w.site)
        w.add_hole(Hole(RULE, "the question", Lifetime(Period.REQUEST), site, "medium"))
