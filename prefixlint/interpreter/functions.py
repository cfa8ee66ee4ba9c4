"""Entering a function of the project, with real arguments or with those of its callers."""

from __future__ import annotations

from collections.abc import Set
from functools import partial

from msgspec.structs import replace

from prefixlint.index.units import CONSTRUCTORS
from prefixlint.interpreter import (
    callers,
    declared,
    expressions,
    lazy_init,
    limits,
    merging,
    objects,
    operators,
    provenance,
    run_once,
    statements,
)
from prefixlint.interpreter.classes import ClassInfo
from prefixlint.interpreter.criterion import Criterion
from prefixlint.interpreter.frame import CallChain, Frame
from prefixlint.interpreter.machine import Machine
from prefixlint.interpreter.routines import Routine
from prefixlint.interpreter.values import (
    MISSING,
    Arguments,
    Class,
    Const,
    Entries,
    Function,
    ReasonCode,
    Spread,
    Tuple,
    Unknown,
    Value,
    Volatile,
)
from prefixlint.model.lifetime import EACH_RUN, Scope
from prefixlint.model.site import Site
from prefixlint.source import ir
from prefixlint.source.module import Definition
from prefixlint.source.syntax import constant_text, dotted


def enter(
    m: Machine,
    function: Function,
    arguments: Arguments,
    seeds: frozenset[str] = frozenset(),
    *,
    wants_result: bool = True,
) -> Value:
    """The result of calling a function. `seeds` are the keys whose changes the caller will read."""
    routine, caller = function.routine, arguments.frame
    if routine.line_count > limits.PROBED_LINES:
        m.refuse_probe()
    if routine in caller.chain.stack:
        return Unknown(
            "the result of a recursive call",
            arguments.site,
            "computed",
            routine.name,
            inputs=(Unknown("recursion", arguments.site), *arguments.positional[:1]),
        )
    if m.exhausted or len(caller.chain.stack) >= limits.CALL_DEPTH:
        return provenance.passed_on(m, arguments) or m.out_of_budget(arguments.site)
    node = routine.node
    if node is None or routine.is_abstract:
        return Unknown("the result of a function whose body is not seen", arguments.site, name=routine.name)
    if caller.chain.level and node.returns and wants_result:
        # Among the callers, the class of an object is all that is needed of it.
        made = declared.project_class(m, node.returns, function.closure)
        if made is not None and not m.world.index.is_on_a_route(node.site):
            return objects.unseen_instance(m, made, "")
    frame = _new_frame(m, function, caller)
    frame.variables = bind(m, function, node, arguments)
    material = m.world.material(frame)
    if seeds and is_constructor(routine):
        material = _without_fields(material)
    statements.select(m, frame, node.body, seeds, material, wants_result=wants_result)
    result = _run(m, frame, node)
    if frame.yielded is not None:
        return frame.yielded
    if isinstance(result, Volatile):
        sites = (*result.hole.via, _last_line(node), arguments.site)
        return Volatile(replace(result.hole, via=sites), result.form)
    if node.returns is not None and wants_result:
        return declared.refine_now(m, result, node.returns, frame)
    return result


def _without_fields(material: frozenset[str]) -> frozenset[str]:
    """Drop the `self.` keys, since a constructor is run for one field and the rest are found when read."""
    return frozenset(name for name in material if not name.startswith("self."))


def _last_line(node: ir.Function) -> Site:
    return node.body[-1].site if node.body else node.site


def _new_frame(m: Machine, function: Function, caller: Frame) -> Frame:
    routine, closure, chain = function.routine, function.closure, caller.chain
    if routine.definition is not None:
        m.visit(routine.definition)
    if caller.returns is closure.returns and routine.inline and "nonlocal" not in routine.text:
        # A call that was put off sees the variables as they were where it is written.
        closure = replace(closure, variables=closure.variables | caller.variables)
    return Frame(
        closure.module,
        routine.definition,
        parent=closure if routine.inline else None,
        function=function,
        kept=Scope.PROCESS if routine.is_cached and not routine.is_property else caller.kept,
        chain=CallChain((*chain.stack, routine), chain.level, chain.doubtful),
        rendering=caller.rendering if closure.rendering else None,
    )


def _run(m: Machine, frame: Frame, node: ir.Function) -> Value:
    if node.is_generator:
        frame.yielded = m.new_list((), node.site)
    start = m.store
    if frame.kept in EACH_RUN:
        frame.kept = run_once.by_early_return(node) or lazy_init.by_lookup(m, node) or frame.kept
    if statements.run_block(m, frame, node.body):
        frame.returns.append(statements.here(m, frame))
    if not frame.returns:
        m.store = start
        return MISSING
    last = frame.returns[-1].variables
    if frame.criterion is None:
        # Only closures read the variables from now on, so those of the last exit will do.
        for state in frame.returns:
            state.variables = last
    end = statements.join_exits(m, frame.returns)
    statements.resume(m, frame, end)
    return end.value


def bind(m: Machine, function: Function, node: ir.Function, arguments: Arguments) -> dict[str, Value]:
    positional = list(arguments.positional)
    if function.receiver is not None:
        positional.insert(0, function.receiver)
    keywords, bound = dict(arguments.keywords), {}
    for parameter in node.parameters:
        value: Value
        if parameter.kind == "args":
            value, positional = Tuple((*positional, *map(Spread, arguments.rest)), parameter.site), []
        elif parameter.kind == "kwargs":
            value = m.new_dict(Entries(dict(keywords.items()), bases=arguments.rest), parameter.site)
        elif parameter.kind == "positional" and positional:
            value = positional.pop(0)
        else:
            given = keywords.pop(parameter.name, MISSING)
            value = merging.or_else(m, given, partial(_absent, m, function, parameter, arguments))
        if parameter.annotation is not None and parameter.kind in ("positional", "keyword"):
            value = declared.refine(m, value, parameter.annotation, function.closure)
        bound[parameter.name] = value
    return bound


def _absent(m: Machine, function: Function, parameter: ir.Parameter, arguments: Arguments) -> Value:
    options = [default_of(m, function, parameter)] if parameter.default else []
    for rest in arguments.rest[:1]:
        key, site = Const(parameter.name), arguments.site
        options.append(m.later(operators.item, m, rest, key, site, arguments.frame))
    return m.one_of(options, parameter.site) if options else unknown_parameter(parameter)


def default_of(m: Machine, function: Function, parameter: ir.Parameter) -> Value:
    assert parameter.default is not None
    frame = (function.defined or function.closure).snapshot()
    if function.routine.inline is None:
        # A default is made once, when the function is defined.
        frame.kept, frame.cls = Scope.PROCESS, function.owner
    return expressions.delay(m, frame, parameter.default)


def unknown_parameter(parameter: ir.Parameter) -> Unknown:
    return Unknown(ReasonCode.ARGUMENT, parameter.site, "parameter", parameter.name)


def method_of(owner: ClassInfo, routine: Routine, receiver: Value | None) -> Function:
    return Function(routine, Frame(owner.definition.module), owner, receiver)


def function_of(m: Machine, definition: Definition, name: str = "self") -> Function:
    """The function of a definition. A method is bound to an object whose construction is not seen."""
    routine, closure = m.world.routine(definition), Frame(definition.module)
    if definition.owner is None:
        return Function(routine, closure)
    owner = m.world.class_info(definition.owner)
    receiver: Value | None = objects.unseen_instance(m, owner, name)
    if "staticmethod" in routine.decorators:
        receiver = None
    elif "classmethod" in routine.decorators:
        receiver = Class(owner)
    return Function(routine, closure, owner, receiver)


def run_uncalled(
    m: Machine,
    function: Function,
    outer: Frame,
    seeds: Set[str],
    criterion: Criterion | None,
    *,
    wants_result: bool = False,
    preset: dict[str, Value] | None = None,
) -> tuple[Frame, Value]:
    """Run a function that nothing on this path calls. An argument that is read is sought in its callers."""
    routine, node = function.routine, function.routine.node
    frame = _new_frame(m, function, outer)
    if node is None:
        return frame, MISSING
    if function.owner and (
        is_constructor(routine) or "cached_property" in routine.decorators or _is_a_factory(function)
    ):
        frame.kept = frame.kept or m.world.index.lifetime(function.owner.definition.site)
    frame.least_kept = outer.least_kept
    if (
        criterion is not None
        and criterion.sending_loops & criterion.enclosing
        and not routine.inline
        and frame.kept in EACH_RUN
    ):
        index = m.world.index
        # A loop around other loops of steps takes a user's turns, unless a caller is seen to take them.
        is_outermost = frame.least_kept and not index.runs_each_turn(node.site)
        takes_steps = not (is_outermost or criterion.sends_items) and index.answers_one_turn(node.site)
        frame.kept = Scope.RUN if takes_steps else Scope.CONVERSATION
    frame.variables = (preset or {}) | callers.parameters(m, function, node, frame)
    frame.criterion = criterion
    material = m.world.material(frame)
    if is_constructor(routine) and criterion is None:
        material = _without_fields(material)
    statements.select(m, frame, node.body, seeds, material, wants_result=wants_result)
    result = _run(m, frame, node)
    if criterion is not None:
        criterion.finished(m, frame, frame.yielded or result)
    run_closures(m, frame, outer)
    return frame, frame.yielded or result


def _is_a_factory(function: Function) -> bool:
    """True for a static or class method that makes an object of its own class, as an async `create` does."""
    routine = function.routine
    if routine.decorators.isdisjoint({"staticmethod", "classmethod"}):
        return False
    returns = (
        dotted(routine.node.returns) or constant_text(routine.node.returns)
        if routine.node and routine.node.returns
        else None
    )
    return returns in ("Self", function.owner and function.owner.name) or any(
        f" {name}(" in routine.code for name in ("cls", function.owner and function.owner.name)
    )


def run_closures(m: Machine, frame: Frame, outer: Frame) -> None:
    """Run the nested functions that hold a point of the criterion."""
    criterion = frame.criterion
    while criterion and (function := next(filter(None, criterion.closures.values()), None)):
        node = function.routine.inline
        assert node is not None
        criterion.closures[node] = None
        fresh = Frame(frame.module, chain=CallChain(frame.chain.stack, outer.chain.level))
        run_uncalled(m, function, fresh, criterion.seeds, criterion)


def is_constructor(routine: Routine) -> bool:
    return routine.name in CONSTRUCTORS


def run_definition(m: Machine, definition: Definition, outer: Frame, criterion: Criterion) -> None:
    """Run a function or a statement for the points of a criterion."""
    if definition.kind == "function":
        run_uncalled(
            m,
            function_of(m, definition),
            outer,
            criterion.seeds,
            criterion,
            wants_result=criterion.wants_result,
        )
        return
    m.visit(definition)
    owner = m.world.class_info(definition.owner) if definition.owner else None
    frame = Frame(
        definition.module,
        definition,
        cls=owner,
        kept=run_once.at_the_top(m, definition.module),
        chain=CallChain(level=outer.chain.level),
        criterion=criterion,
    )
    statements.run_for(m, frame, definition.code(), criterion.seeds)
    criterion.finished(m, frame, MISSING)
    run_closures(m, frame, outer)


def body_of(definition: Definition) -> tuple[ir.Stmt, ...]:
    code = definition.code()
    return (
        code[0].body if code and isinstance(code[0], ir.Function) and definition.kind == "function" else code
    )
