"""Writing tools and schemas as the JSON that is sent."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from itertools import groupby

from msgspec.structs import replace

from prefixlint.interpreter import limits, text
from prefixlint.interpreter.machine import Machine
from prefixlint.interpreter.sources import new_hole
from prefixlint.interpreter.values import (
    MISSING,
    Branch,
    Dict,
    Fork,
    Items,
    List,
    Repeat,
    Tuple,
    Unknown,
    Value,
    Volatile,
    written_at,
)
from prefixlint.model.request import BUILT_IN_TOOL, STATE_RULE, Piece
from prefixlint.model.site import Site
from prefixlint.requests import arms, branching, defaults, markers, tool_candidates
from prefixlint.requests.fields import fields_of
from prefixlint.requests.piece_writer import PieceWriter
from prefixlint.semantics import dumps, tools

STEPS_PER_TOOL_LIST = 8_000
"""For finding the members of a list. The system text has as much left afterwards as it had before."""

STEPS_PER_TOOL = 4_000
"""For one tool, on top of that. Most take a tenth, but a loop over its parameters gets only a quarter."""

USUAL_TOOLS = 20
"""Of more candidates, a deployment is taken to enable this many. OpenAI's guide advises no more at a time."""

LAST_TOOL_STEP = limits.LAST_READING // 2
"""From this step on a tool gets no share of its own, so that the system text is sure to get one."""

_CHOOSE_TOOLS = ("retrieval-in-prefix", STATE_RULE)

_SOURCES_SEARCHED = 3
"""The list itself, and the nearest of those that it is made from."""


def write_tools(w: PieceWriter, value: Value) -> None:
    start, unseen = len(w.pieces), list[Site]()
    write = partial(w.at, written_at(value), "", partial(w.each, value, partial(_write_list, w, unseen)))
    _on_own_budget(w.m, STEPS_PER_TOOL_LIST, write)
    if unseen:
        sources = [site for site in dict.fromkeys((written_at(value), *unseen)) if site.path]
        _write_candidates(w, tool_candidates.candidates(w.m, sources, w.pieces[start:]), start)
        _note_search(w, sources, start)


def _note_search(w: PieceWriter, sources: Sequence[Site], start: int) -> None:
    """Add a hole if the list was cut short by the budget, and the index sees a search choose its tools."""
    written = w.pieces[start:]
    if any(piece.hole for piece in written) or not any(one.is_cut_short for one in written):
        return
    if search := next(filter(None, map(w.m.world.index.search_behind, sources[:_SOURCES_SEARCHED])), None):
        hole = new_hole("changing-tools", "the choice of tools", "request", search, w.frame, doubtful=True)
        w.add_hole(hole, sources[0])
        w.pieces.insert(start, w.pieces.pop())


def _write_candidates(w: PieceWriter, found: Sequence[Value], start: int) -> None:
    """Write tools that may or may not be sent, behind the list's own members and ahead of a marker."""
    end, repeated, frame = len(w.pieces), w.repeated, w.frame
    w.repeated, w.frame = True, frame.doubted()
    rest = tuple(found[USUAL_TOOLS : limits.UNROLLED_ITEMS])
    enabled = Fork("variant", w.site, Unknown("whether all tools are enabled", w.site, "setting"))
    _write_members(w, [], (*found[:USUAL_TOOLS], *([Branch(enabled, ((), rest))] if rest else ())), start)
    w.repeated, w.frame = repeated, frame
    place = next((index for index in range(start, end) if w.pieces[index].kind == "breakpoint"), end)
    w.pieces[place:] = [*w.pieces[end:], *w.pieces[place:end]]


def _on_own_budget(m: Machine, steps: int, write: Callable[[], None]) -> None:
    """Write on a budget of its own, which is not taken from what follows."""
    start = m.steps
    steps = min(steps, max(LAST_TOOL_STEP - start, m.step_limit - start, 0))
    m.with_own_share(steps, partial(m.within, steps, write))
    m.step_limit = max(m.step_limit, min(m.step_limit + m.steps - start, limits.LAST_READING))


def _write_list(w: PieceWriter, unseen: list[Site], value: Value) -> None:
    if isinstance(value, Unknown) and value.is_library and value.arguments is None:
        return  # The SDKs' own markers for an argument that is not given.
    if isinstance(value, Volatile):
        # A time or an id is no list of tools, so the way that led here was wrong.
        w.write(value) if value.hole.rule in _CHOOSE_TOOLS else w.add("unknown", "tools that are not seen")
    elif not isinstance(value, List | Tuple | Unknown):
        _write_tool(w, value)
    elif items := w.members(value):
        w.add("text", "[")
        first = len(w.pieces)
        _write_members(w, unseen, items, first)
        w.pieces[first:] = _without_repeats(w.pieces[first:])
        w.add("text", "]")


def _write_members(w: PieceWriter, unseen: list[Site], items: Items, first: int) -> None:
    """Write the tools of a list, and add to `unseen` the sources of those that cannot be read."""

    def write_run(run: Items) -> None:
        start = len(w.pieces)
        _write_members(w, unseen, run, first)
        if w.repeated:
            w.pieces[start:] = _each_candidate(w, w.pieces[start:])

    for item in items:
        if isinstance(item, Branch):
            branching.write_fork(w, item.fork, item.arms, lambda arm: _write_members(w, unseen, arm, first))
        elif isinstance(item, Repeat):
            start = len(w.pieces)
            branching.write_repeat(w, item, write_run)
            if isinstance(item.source, Unknown) and any(map(_is_unread, w.pieces[start:])):
                unseen.extend(filter(None, (item.site, item.source.site)))
        elif isinstance(item, Value):
            w.block += 1
            if w.has_written_since(first):
                w.add("text", ", ")
            _on_own_budget(w.m, STEPS_PER_TOOL, partial(w.each, item, partial(_write_tool, w)))


def _without_repeats(pieces: Sequence[Piece]) -> list[Piece]:
    """The pieces without the second copy of any tool.

    A registry is seen both as it was and as its writers fill it, but holds each tool only once.
    """
    kept: list[Piece] = []
    seen: dict[str, Piece] = {}
    for _, group in groupby(pieces, key=lambda piece: piece.block):
        tool = list(group)
        texts = [piece for piece in tool if piece.kind == "text" and piece.text != ", "]
        first = seen.setdefault("".join(piece.text for piece in texts), texts[0]) if texts else None
        is_copy = first and first is not texts[0] and texts[0].repeated and {*first.path} <= {*texts[0].path}
        kept += [piece for piece in tool if not is_copy or piece.kind in ("hole", "breakpoint")]
    return kept


def _is_unread(piece: Piece) -> bool:
    return piece.kind in ("unknown", "fixed") and piece.repeated


def _each_candidate(w: PieceWriter, pieces: list[Piece]) -> list[Piece]:
    """The pieces of a loop's body, written once for each tool that its member can be."""
    around = dict(w.path)
    choices = {
        number
        for fork, number in w.forks.items()
        if fork.kind != "condition" and fork.site.path and number not in around
        if not defaults.offers_default(fork)
    }
    lengths = arms.lengths_by_fork((piece.path, len(piece.text)) for piece in pieces)
    longest = next((number for number, _ in lengths.most_common() if number in choices), None)
    if longest is None:
        return pieces
    count = w.arm_counts[longest]
    # A tool's name and its description each fork on their own, over the same candidates.
    alike = {number for number in lengths.keys() & choices if w.arm_counts[number] == count}
    shared: list[Piece] = []
    for tool in arms.by_arm(pieces, alike, count):
        w.block += 1
        shared += (replace(piece, block=w.block) for piece in tool)
    return shared if len(shared) <= limits.FORKED_PIECES else pieces


def _write_tool(w: PieceWriter, tool: Value) -> None:
    declared = tools.declaration(w.m, tool, w.site, w.frame)
    w.each(declared, partial(write_schema, w))
    if declared is not tool and isinstance(tool, Unknown) and (fields := fields_of(w, tool)):
        markers.write_markers(w, fields)


def write_schema(w: PieceWriter, value: Value) -> None:
    m, fields = w.m, fields_of(w, value)
    style = dumps.Style(
        w.site, w.frame, is_retyped=isinstance(value, Unknown), convert=partial(tools.as_json, m)
    )
    if isinstance(value, Unknown) and fields and value.arguments:
        value = m.new_table(value.arguments.keywords, value.site)
    if isinstance(value, Dict):
        entries = m.entries(value)
        if m.world.sdks.is_built_in_tool(text.literal(m, entries.known.get("type", MISSING)) or ""):
            w.add("fixed", BUILT_IN_TOOL)
        unmarked = {key: entry for key, entry in entries.known.items() if key not in markers.KEYS}
        value = (
            m.new_dict(replace(entries, known=unmarked), value.site)
            if unmarked or entries.pairs or entries.bases
            else MISSING
        )
    start = len(w.pieces)
    w.write_all(dumps.dump(m, value, style, 1))
    w.pieces[start:] = _joined(w.pieces[start:])
    if fields is not None:
        markers.write_markers(w, fields)


def _joined(pieces: Sequence[Piece]) -> list[Piece]:
    """The pieces with each run of literal JSON made into one, at the site of its longest part."""
    joined: list[Piece] = []
    for (kind, *_), group in groupby(pieces, key=lambda piece: (piece.kind, piece.path, piece.repeated)):
        run = list(group)
        if kind == "text":
            longest = max(run, key=lambda piece: len(piece.text))
            run = [replace(longest, text="".join(piece.text for piece in run))]
        joined += run
    return joined
