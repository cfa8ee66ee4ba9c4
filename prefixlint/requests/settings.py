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
from prefixlint.requests.pieces import Writer
from prefixlint.semantics import dumps

RULE = "changing-settings"


def changing_settings(w: Writer, layout: Layout, root: Value) -> Iterator[ChangingSetting]:
    """The settings whose values change between turns. It overwrites the writer's pieces."""
    for name, paths in layout.settings.items():
        for path in paths:
            value = options.at(w, root, path)
            if value is MISSING:
                continue
            w.pieces, w.is_stable = [], True
            # As for the tools, a condition on something that changes then leaves a hole.
            w.start_message("tools")
            w.m.within(limits.STEPS_PER_SLOT, partial(w.each, value, partial(_write, w)))
            for piece in w.pieces:
                if piece.hole and piece.hole.lifetime.cadence in EACH_TURN:
                    site = written_at(value, piece.site)
                    hole = replace(piece.hole, rule=RULE)
                    yield ChangingSetting(name, path.removeprefix("run."), site, hole, piece.path)


def _write(w: Writer, value: Value) -> None:
    w.write_all(dumps.dump(w.m, value, dumps.Style(w.site, w.frame), 1))
    if all(piece.hole is None for piece in w.pieces) and _is_made_from_the_question(w, value):
        site = getattr(value, "site", w.site)
        w.add_hole(Hole(RULE, "the question", Lifetime(Period.REQUEST), site, "medium"))


def _is_made_from_the_question(w: Writer, value: Value) -> bool:
    return w.judge.verdict(value).is_question
