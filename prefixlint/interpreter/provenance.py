"""Values that are not interpreted, with the lifetime that the index gives them by where they come from."""

from __future__ import annotations

from msgspec.structs import replace

from prefixlint.index.provenance import Provenance
from prefixlint.index.routes import MESSAGES
from prefixlint.index.searches import names_a_search
from prefixlint.index.state import State
from prefixlint.interpreter.classes import ClassInfo
from prefixlint.interpreter.frame import Frame
from prefixlint.interpreter.machine import Machine
from prefixlint.interpreter.sources import new_hole
from prefixlint.interpreter.values import (
    Arguments,
    Entries,
    Function,
    List,
    Placed,
    ReasonCode,
    Unknown,
    UnknownOrigin,
    Value,
    Volatile,
)
from prefixlint.model.request import STATE_RULE, Hole, HoleKind
from prefixlint.model.site import Site
from prefixlint.source import ir
from prefixlint.source.syntax import dotted, last_name, walk

WHOLE_PARTS = ("messages", "late", "system", "tools")
"""The sorts of the index that are a part of a request by themselves."""

_A_SENTENCE = 60
A_PARAGRAPH = 300
"""Characters. Code that handles a reply has shorter texts of its own, such as error messages."""


def is_prompt_material(carried: Provenance) -> bool:
    """Whether interpreting a value could show text, or something that changes."""
    return carried.length >= _A_SENTENCE or carried.reads_a_file or carried.is_drawn or carried.is_object


def has_instructions(carried: Provenance) -> bool:
    return carried.length >= A_PARAGRAPH or carried.reads_a_file


def _changing(hole: Hole, name: str = "") -> Unknown:
    return Unknown("changes during a conversation", hole.made, "computed", name, inputs=(Volatile(hole),))


def state_hole(what: str, site: Site, *, is_seen: bool = True) -> Hole:
    """The hole for a value that differs from turn to turn. Unless that `is_seen`, its confidence is low."""
    hole = new_hole(STATE_RULE, what, "request", site, Frame(None))
    return hole if is_seen else replace(hole, confidence="low")


def written(m: Machine, found: State, name: str = "") -> Value:
    """What a write between two requests leaves in a field."""
    if found.is_counted:
        return Volatile(count_hole("a running count", found.site, is_seen=bool(found.steps)))
    is_seen = bool(found.steps) and not any(_is_guarded(m, step, name) for step in found.steps)
    return _changing(state_hole("the state", found.site, is_seen=is_seen), name)


def _is_guarded(m: Machine, site: Site, field: str = "") -> bool:
    """Whether a place runs under a test of this field, or of one that its function sets.

    Code under `if self.title is None` or behind `if self.is_ready: return` fills a field once.
    """
    definition = m.project.definition_at(site)
    nodes = [node for top in (definition.code() if definition else ()) for node in walk(top)]
    targets = (one for node in nodes if isinstance(node, ir.Assign) for one in node.targets)
    fields = {field, *(dotted(one) for one in targets if isinstance(one, ir.Attribute))} - {""}
    return any(
        any(isinstance(part, ir.Attribute) and dotted(part) in fields for part in walk(test))
        and (node.site.holds(site) or any(isinstance(last, ir.Return) for last in body[-1:]))
        for node in nodes
        if isinstance(node, ir.If) and node.site < site
        for test, body in node.arms
    )


def count_hole(what: str, site: Site, *, is_seen: bool = True) -> Hole:
    return replace(state_hole(what, site, is_seen=is_seen), kind=HoleKind.COUNT)


def state(m: Machine, cls: ClassInfo, name: str) -> Value | None:
    """A field that is written between two requests with a count, a reply or the result of a tool."""
    index = m.world.index
    found = None if cls.inline else index.state(cls.definition.site, name)
    sorts = index.field_sorts(name) if found else ()
    if found is None or any(sort in MESSAGES for sort in sorts):
        return None  # A history changes too, and is tested apart.
    value = written(m, found, f"self.{name}")
    if not found.key:
        return value
    rest = Unknown("kept from earlier calls", found.site, name=f"self.{name}")
    return m.new_dict(Entries({found.key: value}, bases=(rest,)), found.site)


def parameter(m: Machine, function: Function, node: ir.Function, parameter: ir.Parameter) -> Unknown:
    """The unknown that stands for a parameter where its callers are not read."""
    index, site, name = m.world.index, parameter.site, parameter.name
    if function.routine.name == "__init__":
        return Unknown(ReasonCode.ARGUMENT, site, "opaque", name)
    if index.is_the_question(node.site, name):
        return Unknown("the question", site, "question", name)
    if index.is_handler(node.site):
        return Unknown(ReasonCode.HANDLER_ARGUMENT, site, "input", name)
    return Unknown(ReasonCode.ARGUMENT, site, "parameter", name)


def reply(m: Machine, frame: Frame, call: ir.Call) -> Value | None:
    """The result of a call that asks a model, unless it also brings instructions of its own."""
    index, definition = m.world.index, frame.definition
    if definition is None or frame.rendering is not None or not m.world.sends(definition, call):
        return None
    if not index.hands_off(call.site):
        return None  # It asks a model on the side, and may well return a prompt.
    carried = index.carried(call.site)
    if not (carried.is_replied or carried.is_object):
        return None
    composed = index.composed(call.site)
    is_replied = composed.is_replied
    if has_instructions(composed if is_replied else carried):
        return None
    is_named = names_a_search(last_name(call.function))
    if is_named or (not is_replied and index.is_a_search(call.site)):
        # A search asks a model too, to rewrite its query or to rank what it finds.
        hole = new_hole("retrieval-in-prefix", "the retrieved text", "request", call.site, frame)
        return Unknown("the result of a search", call.site, "computed", inputs=(Volatile(hole),))
    if not is_replied:
        return Unknown("the result of a call that asks a model", call.site)
    hole = new_hole(STATE_RULE, "the model's reply", "request", call.site, frame)
    # A reply that comes by way of a caller or of a field's writer may be kept for many requests.
    is_seen = not (frame.chain.level or _is_guarded(m, call.site))
    return _changing(replace(hole, kind=HoleKind.REPLY, confidence=hole.confidence if is_seen else "low"))


def passed_on(m: Machine, arguments: Arguments) -> Value | None:
    """For a call that is not read and whose result is sent as messages, the list that it is handed."""
    given = arguments.get(0, "messages")
    if (
        given is None
        or arguments.node is None
        or arguments.frame.rendering is not None
        or last_name(arguments.node.function) in m.world.frameworks.making_methods
        or not m.world.material(arguments.frame)
    ):
        return None
    reach = m.world.index.reach(arguments.site)
    if reach is None or not reach.is_messages:
        return None
    return given if any(isinstance(option, List) for option in m.options(given)) else None


def in_place_of(m: Machine, placed: Placed, site: Site, *, is_system: bool) -> Value:
    """A stand-in, from the index, for a short value in a text that would take long to work out."""
    carried = m.world.index.carried(site)
    if is_system and carried.is_counted and m.world.index.composed(site).is_counted:
        return Volatile(replace(count_hole("a running count", placed.site), confidence="medium"))
    origin: UnknownOrigin = "parameter" if carried.is_open or carried.changes else "setting"
    return Unknown("a short value that is not followed", placed.site, origin, placed.label)
