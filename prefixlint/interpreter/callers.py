"""Following a parameter up to the calls that supply it.

Callers are found by text search and confirmed by evaluating them up to the call. The parameter is then a
Choice over them. All parameters of one function share that fork, so one caller's clock never meets another's
text.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Hashable
from functools import partial

from msgspec import Struct

from prefixlint.interpreter import declared, functions, interest, limits, merging, opaque
from prefixlint.interpreter.classes import ClassInfo
from prefixlint.interpreter.frame import Frame
from prefixlint.interpreter.machine import Machine
from prefixlint.interpreter.values import (
    Arguments,
    Cell,
    Choice,
    Class,
    Const,
    Entries,
    Fork,
    Function,
    Instance,
    Lazy,
    Unknown,
    Value,
)
from prefixlint.interpreter.watching import Watch
from prefixlint.model.lifetime import Scope
from prefixlint.source import ir
from prefixlint.source.module import Definition
from prefixlint.source.syntax import RUNS_ITS_ARGUMENT, last_name

_FEW_CALLERS = 2
"""With more, an argument of a declared class is read from the class, which is far cheaper."""

_HANDLER_DECORATORS = frozenset({"get", "post", "put", "route", "websocket", "task", "command", "on_message"})

_MARKS: dict[Hashable, tuple[set[ir.Node], set[ir.Node], set[ir.Node]]] = {}
"""Where a body calls a name. Many anchors share one long caller."""


class Callers(Value):
    fork: Fork
    calls: tuple[Arguments, ...]


class Target(Struct):
    """What is being called."""

    name: str
    definition: Definition
    accepts: Callable[[Value], bool]
    owner: ClassInfo | None = None
    keyword: str = ""
    """Only calls that may pass this keyword are of interest."""
    is_constructor: bool = False


def parameters(m: Machine, function: Function, node: ir.Function, frame: Frame) -> dict[str, Value]:
    """The parameters of a function that nothing on this path calls."""
    receiver = function.receiver
    if isinstance(receiver, Instance) and function.routine in receiver.parameters:
        return receiver.parameters[function.routine]
    bound: dict[str, Value] = {}
    for index, parameter in enumerate(node.parameters):
        if index == 0 and receiver is not None:
            bound[parameter.name] = receiver
        else:
            key = (function.routine, parameter.name, frame.level)
            bound[parameter.name] = m.once(key, partial(_parameter, m, function, node, parameter, frame))
    if isinstance(receiver, Instance):
        receiver.parameters[function.routine] = bound
    return bound


def _parameter(
    m: Machine, function: Function, node: ir.Function, parameter: ir.Parameter, frame: Frame
) -> Value:
    m.refuse_probe()
    routine, annotation = function.routine, parameter.annotation
    is_constructor = functions.is_constructor(routine)
    is_switch = isinstance(parameter.default, ir.Constant) and isinstance(parameter.default.value, bool)
    if is_constructor and is_switch:
        return Unknown("an option of its class", parameter.site, "setting", parameter.name)
    unknown = functions.unknown_parameter(parameter)
    if is_constructor:
        unknown.origin = "opaque"
    elif routine.decorators & _HANDLER_DECORATORS:
        unknown.origin, unknown.reason = "input", "an argument of a request handler"
    if interest.is_deployment_detail(parameter.name) and is_constructor:
        unknown.origin, unknown.reason = "setting", "a setting"
    target = _target(function)
    if target is not None and not _is_worth_following(m, target, parameter, frame):
        target = None

    def pick(arguments: Arguments) -> Value:
        return functions.bind(m, function, node, arguments)[parameter.name]

    value = from_callers(m, target, frame.level, pick) if target else None
    if value is not None:
        return value
    if parameter.kind == "kwargs":
        return m.new_dict(Entries(bases=(unknown,)), parameter.site)
    value = declared.refine(m, unknown, annotation, function.closure) if annotation else unknown
    if parameter.default is None:
        return value
    default = functions.default_of(m, function, parameter)
    is_none = isinstance(default, Const) and default.value is None
    return value if is_none else Choice(Fork("variant", parameter.site, unknown), (default, value))


def _is_worth_following(m: Machine, target: Target, parameter: ir.Parameter, frame: Frame) -> bool:
    annotation = parameter.annotation
    if interest.is_deployment_detail(parameter.name):
        return False
    if annotation and declared.project_class(m, annotation, frame):
        return frame.level == 0 and not target.is_constructor and _are_near(m, target, _FEW_CALLERS)
    if interest.is_prompt_material(parameter.name) or parameter.name in ("model", "client"):
        return True
    if frame.level == 0 and "system" in target.name and parameter.name in ("content", "text"):
        return True
    return frame.level < limits.CALLER_LEVELS - 1 and _are_near(m, target, limits.DISTANT_CALLERS)


def _are_near(m: Machine, target: Target, most: int) -> bool:
    """Whether the callers are few and short enough to be read for the sake of any argument."""
    candidates = _candidates(m, target)
    return (
        len(candidates) <= most and sum(found.line_count for found in candidates) <= limits.NEAR_CALLER_LINES
    )


def _target(function: Function) -> Target | None:
    routine, owner = function.routine, function.owner
    if routine.definition is None or routine.name == "<lambda>":
        return None
    if routine.name == "__init__" and owner is not None:
        return constructor_target(owner)
    if routine.name.startswith("__"):
        return None

    def accepts(callee: Value) -> bool:
        if isinstance(callee, Function):
            return callee.routine is routine or (owner is not None and callee.owner in owner.lineage)
        # A receiver of unknown class will do for a name that no other class uses.
        return (
            owner is not None and isinstance(callee, Unknown) and _is_distinctive(callee, owner, routine.name)
        )

    return Target(routine.name, routine.definition, accepts, owner)


def _is_distinctive(callee: Unknown, owner: ClassInfo, name: str) -> bool:
    if callee.is_library:
        return False
    others = (
        owner.world.class_info(found.owner)
        for found in owner.world.project.methods_named(name)
        if found.owner
    )
    is_only = all(set(other.lineage) & set(owner.lineage) for other in others)
    receiver = callee.name.rpartition(".")[0].rpartition(".")[2].strip("_").replace("_", "").lower()
    is_named_alike = len(receiver) > 2 and any(receiver in info.name.lower() for info in owner.lineage)
    return (is_only and "_" in name) or is_named_alike


def constructor_target(owner: ClassInfo, keyword: str = "") -> Target:
    def accepts(callee: Value) -> bool:
        if isinstance(callee, Function):
            return callee.owner is owner and callee.routine.name == "__init__"
        if isinstance(callee, Unknown):
            return callee.name.rpartition(".")[2] in owner.holders
        return isinstance(callee, Class) and owner in callee.info.lineage

    return Target(owner.name, owner.definition, accepts, owner, keyword, True)


def from_callers(m: Machine, target: Target, level: int, pick: Callable[[Arguments], Value]) -> Value | None:
    """What each caller passes, or None where no caller is seen."""
    if level >= limits.CALLER_LEVELS or m.is_spent(level):
        return None
    key = ("callers", target.definition, target.name, target.keyword, level)
    found = m.force(m.once(key, lambda: _find(m, target, level)))
    if not isinstance(found, Callers) or not found.calls:
        return None
    if len(found.calls) == 1:
        return pick(found.calls[0])

    def arm(arguments: Arguments) -> Lazy:
        return m.later(lambda: m.within(limits.STEPS_PER_CALLER, lambda: m.force(pick(arguments))))

    return merging.choice(found.fork, [arm(arguments) for arguments in found.calls])


def _names(target: Target) -> list[str]:
    if not target.is_constructor or target.owner is None:
        return [target.name]
    heirs = [info.name for info in target.owner.subclasses if not info.own("__init__")]
    return [target.name, *heirs[: limits.OVERRIDES], *target.owner.holders]


def _candidates(m: Machine, target: Target) -> list[Definition]:
    found: dict[Definition, None] = {}
    for name in _names(target):
        lead = r"\." if target.owner and not target.is_constructor else r"\b"
        pattern = re.compile(rf"{name}(?<={lead}{name})(?<!def {name})(?<!class {name})(?:\(|,)")
        found |= dict.fromkeys(m.project.definitions_matching(name, pattern))
    if target.is_constructor and target.owner is not None:
        heirs = (info.own("__init__") for info in target.owner.subclasses[: limits.OVERRIDES])
        found |= dict.fromkeys(getattr(heir, "definition", target.definition) for heir in heirs)
        found |= dict.fromkeys(member for member in target.definition.members if " cls(" in member.text)
    word = target.keyword  # It comes first in the pattern, which makes the search many times faster.
    keyword = re.compile(rf"{word}\b(?<!\w{word})")
    return [
        definition
        for definition in found
        if definition.kind != "class"
        and not definition.is_import
        and (not word or keyword.search(definition.text))
    ]


def _find(m: Machine, target: Target, level: int) -> Callers:
    candidates = _candidates(m, target)
    limit = limits.CALLERS if level == 0 and not target.is_constructor else limits.DISTANT_CALLERS
    if len(candidates) > limit:
        candidates = _nearest(m, target, candidates)
    calls: list[Arguments] = []
    lines, is_cut_short = limits.CALLER_LINES >> level, len(candidates) > limit
    for definition in candidates[:limit]:
        if calls:
            lines -= definition.line_count
        if m.is_spent(level) or lines < 0:
            is_cut_short = True
        else:
            watch = _CallWatch(target)
            run = m.later(partial(_run_caller, m, definition, watch, level))
            m.within(limits.STEPS_PER_CALLER, partial(m.force, run))
            calls.extend(watch.calls)
    if calls and is_cut_short:
        site = target.definition.site
        calls.append(Arguments(site, Frame(None), rest=(m.out_of_budget(site),)))
    sites = tuple(arguments.site for arguments in calls)
    test = Unknown("depends on the caller", target.definition.site, "parameter")
    return Callers(Fork("caller", target.definition.site, test, sites), tuple(calls))


def _nearest(m: Machine, target: Target, candidates: list[Definition]) -> list[Definition]:
    """Those that can be seen to know the callee first, since a common name has many false candidates."""
    home = target.definition.module
    hints = [info.name for info in target.owner.lineage] if target.owner else [home.name.rpartition(".")[2]]
    knowing = {home.path, *(path for hint in hints for path in m.project.mentioning(hint))}
    near = [definition for definition in candidates if definition.module.path in knowing]
    return sorted(near or candidates, key=lambda definition: definition.module is not home)


def _run_caller(m: Machine, definition: Definition, watch: _CallWatch, level: int) -> Value:
    m.visit(definition)
    body = functions.body_of(definition)
    key = (body, watch.target.is_constructor, *sorted(watch.names))
    if key not in _MARKS:
        watch.mark(body)
        _MARKS[key] = (watch.hot, watch.watched, watch.sending_loops)
    watch.hot, watch.watched, watch.sending_loops = _MARKS[key]
    if watch.hot:
        # What is handed to a constructor is kept by the object.
        kept = Scope.CONVERSATION if watch.target.is_constructor else Scope.SHARED
        functions.run_definition(m, definition, Frame(None, kept=kept, level=level + 1), watch)
    return Const(None)


class _CallWatch(Watch):
    def __init__(self, target: Target) -> None:
        super().__init__()
        self.target = target
        self.names = {*_names(target), *(("__init__", "cls") if target.is_constructor else ())}
        self.calls: list[Arguments] = []

    def wants(self, node: ir.Node) -> bool:
        if not isinstance(node, ir.Call):
            return False
        return last_name(node.function) in self.names or self._handed_at(node) is not None

    def sends(self, node: ir.Node) -> bool:
        return node in self.watched and not self.target.is_constructor

    def _handed_at(self, node: ir.Call) -> int | None:
        """Where the callee is an argument of a call that runs it with the rest, like `asyncio.to_thread`."""
        position = RUNS_ITS_ARGUMENT.get(last_name(node.function))
        if position is not None and position < len(node.arguments):
            return position if last_name(node.arguments[position]) in self.names else None
        return None

    def saw_call(self, m: Machine, node: ir.Call, callee: Value, arguments: Arguments, result: Value) -> None:
        positional = arguments.positional
        if (position := self._handed_at(node)) is not None and position < len(positional):
            callee, positional = positional[position], positional[position + 1 :]
        options = m.attempt(limits.RECEIVER_EXPRESSIONS, lambda: list(m.options(callee)))
        is_named_so = options is None and opaque.only_class_with(m, self.target.name) is not None
        if not is_named_so and not any(map(self.target.accepts, options or m.options(callee))):
            return

        def as_now(value: Value) -> Value:
            # The caller may go on to change what it has passed.
            return m.later(lambda: _copied(m, value))

        keywords = {name: as_now(value) for name, value in arguments.keywords.items()}
        self.calls.append(
            Arguments(
                node.site, arguments.frame, tuple(map(as_now, positional)), keywords, arguments.rest, node
            )
        )


def _copied(m: Machine, value: Value) -> Value:
    return m.each(value, lambda one: m.copy(one) if isinstance(one, Cell) else one)
