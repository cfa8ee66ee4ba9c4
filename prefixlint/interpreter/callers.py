"""Following a parameter up to the calls that supply it.

The index names the calls, and each caller is evaluated up to its call. The parameter is a Choice over them.
All parameters of one function share that fork, so one caller's clock never meets another's text.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from itertools import starmap, zip_longest

from prefixlint.catalog.conventions import load_conventions
from prefixlint.index.queries import CallSite
from prefixlint.interpreter import (
    declared,
    expressions,
    functions,
    limits,
    merging,
    provenance,
    run_once,
    text,
)
from prefixlint.interpreter.criterion import Criterion
from prefixlint.interpreter.frame import AMONG_CALLERS, CallChain, Frame
from prefixlint.interpreter.machine import Machine
from prefixlint.interpreter.values import (
    Arguments,
    Cell,
    Choice,
    Const,
    Entries,
    Fork,
    Function,
    Instance,
    Lazy,
    Native,
    ReasonCode,
    Unknown,
    Value,
    Volatile,
)
from prefixlint.model.lifetime import Scope
from prefixlint.model.site import Site
from prefixlint.source import ir
from prefixlint.source.module import Definition
from prefixlint.source.syntax import last_name, walk


class Callers(Value):
    fork: Fork
    calls: tuple[Arguments, ...]


def parameters(m: Machine, function: Function, node: ir.Function, frame: Frame) -> dict[str, Value]:
    """The parameters of a function that nothing on this path calls."""
    receiver = function.receiver
    if isinstance(receiver, Instance) and function.routine in receiver.parameters:
        return receiver.parameters[function.routine]
    bound: dict[str, Value] = {}
    start = frame.snapshot()
    for index, parameter in enumerate(node.parameters):
        if index == 0 and receiver is not None:
            bound[parameter.name] = receiver
        else:
            key = (function.routine, parameter.name)
            bound[parameter.name] = m.once(key, partial(_parameter, m, function, node, parameter, start))
    if isinstance(receiver, Instance):
        receiver.parameters[function.routine] = bound
    return bound


def _parameter(
    m: Machine, function: Function, node: ir.Function, parameter: ir.Parameter, frame: Frame
) -> Value:
    m.refuse_probe()
    if (described := m.world.hooks.parameter(m, function, parameter)) is not None:
        return described
    if (injected := _injected_text(m, function, parameter)) is not None:
        return injected
    is_constructor = functions.is_constructor(function.routine)
    unknown = provenance.parameter(m, function, node, parameter)
    is_switch = isinstance(parameter.default, ir.Constant) and isinstance(parameter.default.value, bool)
    if is_constructor and frame.kept and is_switch:
        return Unknown("an option of its class", parameter.site, "setting", parameter.name)

    def pick(arguments: Arguments) -> Value:
        return functions.bind(m, function, node, arguments)[parameter.name]

    if _is_worth_following(m, node, parameter, frame) and (
        value := from_callers(m, node.site, frame.chain.level, pick, frame.kept, constructs=is_constructor)
    ):
        return value
    if parameter.kind == "kwargs":
        return m.new_dict(Entries(bases=(unknown,)), parameter.site)
    annotation = parameter.annotation
    value = declared.refine(m, unknown, annotation, function.closure) if annotation else unknown
    if parameter.default is None:
        return value
    default = functions.default_of(m, function, parameter)
    is_none = isinstance(default, Const) and default.value is None
    return value if is_none else Choice(Fork("variant", parameter.site, unknown), (default, value))


def _injected_text(m: Machine, function: Function, parameter: ir.Parameter) -> Value | None:
    """The text that a web framework makes for each request, as for `system: str = Depends(system_text)`."""
    written = (node for one in (parameter.default, parameter.annotation) if one for node in walk(one))
    marks = (node for node in written if isinstance(node, ir.Call) and node.arguments)
    mark = next((one for one in marks if last_name(one.function) in load_conventions().injects), None)
    if mark is None:
        return None
    frame = function.closure.snapshot()
    if parameter.annotation and declared.project_class(m, parameter.annotation, frame):
        return None
    provider = m.force(expressions.evaluate(m, frame, mark.arguments[0]))
    if not isinstance(provider, Function):
        return None
    value = m.within(
        limits.STEPS_PER_CALLER, lambda: m.force(functions.enter(m, provider, Arguments(mark.site, frame)))
    )
    return value if any(text.is_text(one) or isinstance(one, Volatile) for one in m.options(value)) else None


def _is_worth_following(m: Machine, node: ir.Function, parameter: ir.Parameter, frame: Frame) -> bool:
    """Whether the callers can tell more than the index: a text, a changing value, an object or a setting."""
    index = m.world.index
    calls = index.callers(node.site)
    count = len(calls)
    if not count:
        return False
    sorts = index.sorts(node.site, parameter.name)
    last_climb = min(m.last_climb, m.last_adapter_climb) if index.is_an_adapter(node.site) else m.last_climb
    if (
        m.steps >= last_climb
        and any(sort in provenance.WHOLE_PARTS for sort in sorts)
        and not _makes_an_object(frame)
        and index.is_handed_off(node.site)
        and any(index.hands_off(one.site) for one in calls)
    ):
        return False
    is_a_part = any(sort.rstrip(".") in provenance.WHOLE_PARTS for sort in sorts)
    if parameter.annotation and declared.project_class(m, parameter.annotation, frame):
        # The fields of a declared class are read from the class, which is far cheaper.
        return is_a_part or (frame.chain.level == 0 and count <= limits.FEW_CALLERS)
    if provenance.is_prompt_material(index.carried_by_parameter(node.site, parameter.name)) or is_a_part:
        return True
    return (
        "question" not in sorts
        and count <= limits.SETTING_CALLERS
        and frame.chain.level < limits.SETTING_LEVELS
    )


def _makes_an_object(frame: Frame) -> bool:
    """Whether the frame builds something that outlasts the call, and so is sent by later requests."""
    is_constructor = frame.function is not None and functions.is_constructor(frame.function.routine)
    return is_constructor or (
        frame.chain.level > 0 and frame.kept is not Scope.SHARED and not frame.least_kept
    )


def from_callers(
    m: Machine, callee: Site, level: int, pick: Callable[[Arguments], Value], kept: Scope, *, constructs: bool
) -> Value | None:
    """A choice of what each caller passes, or None if none is seen. `kept` is the callee's lifetime."""
    if m.exhausted:
        return None
    found = m.force(m.once(("callers", callee), partial(_find, m, callee, level, kept, constructs)))
    if not isinstance(found, Callers) or not found.calls:
        return None
    if len(found.calls) == 1:
        return pick(found.calls[0])

    def arm(arguments: Arguments) -> Lazy:
        return m.later(lambda: m.within(limits.STEPS_PER_CALLER, lambda: m.force(pick(arguments))))

    return merging.choice(found.fork, [arm(arguments) for arguments in found.calls])


def _find(m: Machine, callee: Site, level: int, kept: Scope, constructs: bool) -> Callers:
    """The arguments of each call of `callee`. The callers beyond the budget are one unknown arm."""
    holders: dict[Definition, list[CallSite]] = {}
    for one in m.world.index.callers(callee):
        if definition := m.project.definition_at(one.site):
            holders.setdefault(definition, []).append(one)
    calls: list[Arguments] = []
    last_step, is_cut_short = m.steps + (m.step_limit - m.steps) // 3, False
    for definition, own in holders.items():
        if calls and m.steps > last_step:
            is_cut_short = True
            break
        index = m.world.index
        may_send = bool(index.sending_calls(definition.site)) or not index.has_sends()
        criterion = _CallCriterion(own, sends=not constructs and may_send)
        chain = CallChain(level=level + 1, doubtful=all(one.is_candidate for one in own))
        least_kept = Scope.RUN if kept and not constructs else Scope.SHARED
        outer = Frame(None, chain=chain, kept=kept, least_kept=least_kept)
        m.within(
            limits.STEPS_PER_CALLER,
            partial(m.force, m.later(_run_caller, m, definition, outer, criterion)),
        )
        calls.extend(criterion.calls)
    if is_cut_short:
        calls.append(Arguments(callee, Frame(None), rest=(m.out_of_budget(callee),)))
    test = Unknown("depends on the caller", callee, "parameter")
    return Callers(Fork("caller", callee, test, tuple(arguments.site for arguments in calls)), tuple(calls))


def _run_caller(m: Machine, definition: Definition, outer: Frame, criterion: _CallCriterion) -> Value:
    m.visit(definition)
    criterion.mark_towards(functions.body_of(definition), [one.site for one in criterion.sites.values()])
    if criterion.enclosing:
        functions.run_definition(m, definition, outer, criterion)
    return Const(None)


class _CallCriterion(Criterion):
    def __init__(self, sites: Sequence[CallSite], *, sends: bool) -> None:
        super().__init__()
        self.sites = {(one.site.end_line, one.site.end_column): one for one in sites}
        self._sends = sends
        self.calls: list[Arguments] = []

    def wants(self, node: ir.Node) -> bool:
        return type(node) is ir.Call and (node.site.end_line, node.site.end_column) in self.sites

    def sends(self, node: ir.Node) -> bool:
        return self._sends and node in self.points

    def saw_call(self, m: Machine, node: ir.Call, callee: Value, arguments: Arguments, result: Value) -> None:
        site = self.sites[node.site.end_line, node.site.end_column]
        if site.is_candidate and isinstance(m.probe(m.force, callee), Native):
            return

        def as_now(value: Value, expr: ir.Expr | None) -> Value:
            # The caller may go on to change what it has passed.
            item = expr if self._sends and isinstance(expr, ir.Name) and expr.id in self.items else None
            return m.later(lambda: _as_item(m, value, item) if item else _copied(m, value))

        written = dict(node.keywords)
        given = zip_longest(arguments.positional, node.arguments[: len(arguments.positional)])
        positional = tuple(starmap(as_now, given))[site.skipped :]
        keywords = {name: as_now(value, written.get(name)) for name, value in arguments.keywords.items()}
        self.calls.append(Arguments(node.site, arguments.frame, positional, keywords, arguments.rest, node))


def _as_item(m: Machine, value: Value, name: ir.Name) -> Value:
    return m.each(
        value,
        lambda one: (
            Unknown(ReasonCode.LOOP_ITEM, name.site, "loop", name.id) if isinstance(one, Unknown) else one
        ),
    )


def _copied(m: Machine, value: Value) -> Value:
    return m.each(value, lambda one: m.copy(one) if isinstance(one, Cell) else one)


def value_at(m: Machine, site: Site, chain: CallChain = AMONG_CALLERS) -> Value:
    """The value of an expression in a function that nothing on this path calls."""
    definition, criterion = m.project.definition_at(site), _ValueCriterion(site)
    if definition is not None and not m.exhausted:
        kept = run_once.by_callers(m, site)
        m.visit(definition)
        criterion.mark_towards(functions.body_of(definition), [site])
        functions.run_definition(m, definition, Frame(None, kept=kept, chain=chain), criterion)
    return criterion.value or m.out_of_budget(site)


class _ValueCriterion(Criterion):
    def __init__(self, site: Site) -> None:
        super().__init__()
        self._site = site
        self.value: Value | None = None

    def wants(self, node: ir.Node) -> bool:
        return not self.points and self._site.holds(node.site) and not isinstance(node, ir.Assign)

    def sends(self, node: ir.Node) -> bool:
        return False

    def saw(self, m: Machine, frame: Frame, node: ir.Node, value: Value) -> None:
        self.value = value

    def saw_call(self, m: Machine, node: ir.Call, callee: Value, arguments: Arguments, result: Value) -> None:
        self.value = result
