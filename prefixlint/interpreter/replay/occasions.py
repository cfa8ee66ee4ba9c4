"""Whether the code that cuts or edits a history runs on each turn.

A replay shows what the code does if it runs on each turn. That it does is shown by a chain of calls from a
function that sends a request or adds a turn, with no condition on the way that the turn does not share.
Code that only a command, a tool, a resumed session or a summary leads to has no such chain.
"""

from __future__ import annotations

from collections.abc import Iterator
from enum import IntEnum

from msgspec import Struct
from msgspec.structs import replace

from prefixlint.catalog.conventions import load_conventions
from prefixlint.interpreter.replay import screening
from prefixlint.interpreter.replay.guards import Guard, guards_of
from prefixlint.interpreter.replay.sites import GROWS, PointKind, ProgramPoint, are_apart, nodes_in
from prefixlint.interpreter.world import World
from prefixlint.source import ir
from prefixlint.source.module import Definition
from prefixlint.source.syntax import dotted, last_name, walk

REPLAYED_LEVELS = 2
"""How far up a replay starts, to see how often a limit is passed and what becomes of the result."""

_LEVELS_ABOVE_A_TURN = 2
"""How far up a request is followed, to see whether it is itself made only now and then."""

_MOST_CALLS = 40
"""The calls that are read for one place. Each may need a definition to be parsed."""


class Occasion(IntEnum):
    NOT_SEEN = 0
    EACH_CALL = 1
    """The result is made anew for whoever asks, and is not followed to a request."""
    EACH_TURN = 2


class _Chain(Struct, frozen=True):
    """What is known of the calls between a function and the place."""

    names: frozenset[str] = frozenset()
    """The variables and fields that they mention."""
    length: int = 0
    is_stored: bool = False
    """The result outlasts the request, so one run says nothing of the next."""
    above_a_turn: int = 0
    """The functions in it from the first that sends or adds a turn."""
    is_handed_on: bool = False
    """That function's request is given the result, or can find it where it is stored."""


def occasion_of(world: World, definition: Definition, place: ProgramPoint) -> Occasion:
    if place.is_queue:
        return Occasion.EACH_TURN  # It cuts itself whenever it is added to.
    return _Search(world, place).upwards(definition, place, _Chain())


def calls_of(world: World, step: ProgramPoint) -> Iterator[tuple[Definition, ProgramPoint]]:
    """The calls that name the function around a place. Calls through a table of handlers are left out."""
    function = step.function
    for call in world.index.callers(function.site) if function else ():
        caller = world.project.definition_at(call.site)
        for node, around in nodes_in(caller) if caller and function else ():
            if isinstance(node, ir.Call) and node.site == call.site and caller and function:
                names = {last_name(one) for one in (node.function, *node.arguments[: call.skipped])}
                if function.name in names or function.name == "__init__":
                    yield caller, ProgramPoint(PointKind.CALL, node, around)


class _Search:
    def __init__(self, world: World, place: ProgramPoint) -> None:
        self._world, self._place = world, place
        self._seen: set[tuple[ir.Node, bool, bool]] = set()

    def upwards(self, definition: Definition, step: ProgramPoint, below: _Chain) -> Occasion:
        """How often the place runs, by the most frequent chain of callers that leads through a step."""
        key = step.node, below.is_stored, bool(below.above_a_turn)
        if key in self._seen:
            return Occasion.NOT_SEEN
        self._seen.add(key)
        chain = self._through(definition, step, below)
        if chain is None:
            return Occasion.NOT_SEEN
        found, has_callers = Occasion.NOT_SEEN, False
        is_open = chain.above_a_turn <= _LEVELS_ABOVE_A_TURN and len(self._seen) < _MOST_CALLS
        for caller, call in calls_of(self._world, step) if is_open else ():
            if call.function is not step.function:
                found, has_callers = max(found, self.upwards(caller, call, chain)), True
            if found is Occasion.EACH_TURN:
                break
        if has_callers:
            return found
        if chain.above_a_turn:
            return Occasion.EACH_TURN if chain.is_handed_on else Occasion.EACH_CALL
        is_made_anew = not chain.is_stored and step.function is not None
        return Occasion.EACH_CALL if is_made_anew and self._may_be_sent(step) else Occasion.NOT_SEEN

    def _may_be_sent(self, step: ProgramPoint) -> bool:
        """False for a caller that only shows the result, where another is seen to send it."""
        own = self._world.index.reach(self._place.node.site)
        return (
            step is self._place or not (own and own.sends) or self._world.index.is_on_a_route(step.node.site)
        )

    def _through(self, definition: Definition, step: ProgramPoint, below: _Chain) -> _Chain | None:
        """The chain with one more function, or None if that does not get to the step on each turn."""
        guards, sends = guards_of(step), self._sends_beside(definition, step)
        if step.is_in_handler or _is_in_a_tool(step) or any(guard.is_rare for guard in guards):
            return None
        if any(guard.is_command for guard in guards) and not all(map(_is_commanded, sends)):
            return None  # The ordinary turn is the other request.
        names = below.names | _names_in(step.statement if step.gives_a_list else step.subject)
        chain = _Chain(names, below.length + 1, below.is_stored or _stores(step, self._place))
        if self._is_outside_the_conversation(step, sends):
            return None
        events = [
            guard
            for guard in guards
            if guard.is_an_event({*names, *_names_in(*screening.sources_of(definition, step, step.subject))})
            or (guard.is_threshold and (below.above_a_turn or below.length > REPLAYED_LEVELS))
        ]
        if below.above_a_turn:
            is_aside = any(_is_an_aside(guard, step, sends) for guard in events)
            return None if is_aside else replace(below, above_a_turn=below.above_a_turn + 1)
        added = list(_added_turns(definition, step, names))
        turns = [*_without_summaries(definition, step, sends), *added]
        needed = events if chain.is_stored else []
        if any(not are_apart(one, step) and all(one.is_in(guard.block) for guard in needed) for one in turns):
            is_used = step.gives_a_list or (
                step.kind is PointKind.CALL and not isinstance(step.around[-1], ir.Evaluate)
            )
            is_a_value = is_used and not (chain.is_stored or added)
            given = (screening.sources_of(definition, one, one.node) for one in sends)
            is_handed_on = not is_a_value or any(step.node in nodes for nodes in given)
            return replace(chain, above_a_turn=1, is_handed_on=is_handed_on)
        return None if needed else chain

    def _sends_beside(self, definition: Definition, step: ProgramPoint) -> list[ProgramPoint]:
        """The calls in a step's own function in whose course a request is sent."""
        sites = set(self._world.index.sending_calls(definition.site))
        return [one for one in _calls_beside(definition, step) if one.node.site in sites]

    def _is_outside_the_conversation(self, step: ProgramPoint, sends: list[ProgramPoint]) -> bool:
        """Whether a step lies outside the loop that takes one question after another, and so runs once.

        A loop that only runs tools takes no question, and the whole of it is one turn.
        """
        beside = [one for one in sends if not are_apart(one, step)]
        loops = {loop for one in beside for loop in one.around if isinstance(loop, ir.For | ir.While)}
        if not loops.isdisjoint(step.around):
            return False
        # A request ahead of the loop may hold a whole conversation of its own.
        is_a_send = any(one.node is step.node for one in sends)
        passed = (loop for loop in loops if not is_a_send or loop.site < step.node.site)
        return any(self._takes_questions(loop, sends) for loop in passed)

    def _takes_questions(self, loop: ir.For | ir.While, sends: list[ProgramPoint]) -> bool:
        first = min(one.node.site for one in sends if loop in one.around)
        for node in (one for one in walk(loop) if one.site < first):
            match node:
                case ir.Call(function=ir.Name(id="input")):
                    return True
                case (
                    ir.Assign(targets=(ir.Name(id=name),), value=ir.Call()) | ir.For(target=ir.Name(id=name))
                ):
                    is_own = node is loop or isinstance(node, ir.Assign)
                    if is_own and self._world.index.sorts(node.site, name) == ("question",):
                        return True
        return False


def _names_in(*nodes: ir.Node) -> frozenset[str]:
    named = (one for node in nodes for one in walk(node) if isinstance(one, ir.Name | ir.Attribute))
    return frozenset(map(last_name, named)) - {"self"}


def _calls_beside(definition: Definition, step: ProgramPoint) -> Iterator[ProgramPoint]:
    calls = (
        ProgramPoint(PointKind.CALL, *one) for one in nodes_in(definition) if isinstance(one[0], ir.Call)
    )
    return (one for one in calls if one.function is step.function)


def _is_in_a_tool(step: ProgramPoint) -> bool:
    decorators = step.function.decorators if step.function else ()
    return any(dotted(one).rpartition(".")[2] in load_conventions().tools for one in decorators)


def _is_commanded(send: ProgramPoint) -> bool:
    return any(guard.is_command for guard in guards_of(send))


def _stores(step: ProgramPoint, place: ProgramPoint) -> bool:
    """Whether a step towards a place changes a list in place, or keeps the result for later turns."""
    code = list(walk(step.function or step.statement))
    match step.statement:
        case _ if step.kind is PointKind.CUT and not step.gives_a_list:
            # A function that hands the list back may be given a copy.
            results = (one.value for one in code if isinstance(one, ir.Return) and one.value)
            return _names_in(*results).isdisjoint(_names_in(step.node))
        case _ if step.kind is PointKind.EDIT:
            return False
        case ir.Evaluate(value=value) if value is step.node:
            return place.kind is PointKind.EDIT
        case ir.Evaluate(value=ir.Call(function=ir.Attribute(name=method, value=ir.Attribute()))):
            return method in GROWS
        case ir.Assign(targets=targets):
            return any(_outlasts_the_call(target, step, code) for target in targets)
    return False


def _outlasts_the_call(target: ir.Expr, step: ProgramPoint, code: list[ir.Node]) -> bool:
    name = dotted(target)
    is_put_back = any(dotted(one) == name for one in walk(step.node) if isinstance(one, ir.Expr))
    if isinstance(target, ir.Name):
        is_outer = any(name in one.names for one in code if isinstance(one, ir.Global))
        return is_outer or (is_put_back and step.loop is not None)
    assigned = (one for node in code if isinstance(node, ir.Assign) for one in node.targets)
    is_local = name.partition(".")[0] in (one.id for one in assigned if isinstance(one, ir.Name))
    return is_put_back or (isinstance(target, ir.Attribute) and not is_local)


def _without_summaries(
    definition: Definition, step: ProgramPoint, sends: list[ProgramPoint]
) -> list[ProgramPoint]:
    """The calls in `sends`, less those whose reply is put ahead of what the step keeps, as a summary is."""
    ahead = (one for one in walk(step.statement) if isinstance(one, ir.Name | ir.Call))
    earlier = (one for one in ahead if one.site < step.node.site and step.node not in walk(one))
    targets = {one for target in getattr(step.statement, "targets", ()) for one in walk(target)}
    made_from = screening.sources_of(definition, step, *(one for one in earlier if one not in targets))
    is_kept_in_a_loop = step.loop is not None
    return [
        one for one in sends if one.node is not step.node and (is_kept_in_a_loop or one.node not in made_from)
    ]


def _added_turns(definition: Definition, step: ProgramPoint, names: frozenset[str]) -> Iterator[ProgramPoint]:
    """Where a function adds what it is handed to one of these lists."""
    given = {one.name for one in getattr(step.function, "parameters", ())} - {"self", "cls"}
    for call in _calls_beside(definition, step):
        match call.node:
            case ir.Call(function=ir.Attribute(name=method, value=owner), arguments=(*_, added)):
                is_added = method in GROWS and not names.isdisjoint(_names_in(owner))
                is_added &= call.loop is step.loop and call.node not in step.around
                if is_added and given & _names_in(*screening.sources_of(definition, call, added)):
                    yield call
    match step.node:
        case ir.Subscript(value=ir.Operation(operator="+", operands=(_, *_, added))) if given & _names_in(
            added
        ):
            yield step


def _is_an_aside(guard: Guard, step: ProgramPoint, sends: list[ProgramPoint]) -> bool:
    """Whether a request is made now and then, besides one that each turn makes."""
    others = (one for one in sends if not one.is_in(guard.block) and not are_apart(one, step))
    return not isinstance(guard.block[-1], ir.Return | ir.Jump) and guard.holds and any(others)
