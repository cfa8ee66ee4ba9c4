"""Calls: their arguments, what they reach, and whether they must be made at once."""

from __future__ import annotations

from functools import cache, partial

from prefixlint.interpreter import (
    decorators,
    def_use,
    dicts,
    effects,
    expressions,
    functions,
    limits,
    objects,
    opaque,
    provenance,
    sequences,
)
from prefixlint.interpreter.frame import Frame
from prefixlint.interpreter.machine import Machine
from prefixlint.interpreter.values import (
    NONE,
    Arguments,
    Cell,
    Choice,
    Class,
    Const,
    Entries,
    Function,
    Instance,
    Lazy,
    List,
    Native,
    Unknown,
    Value,
    Volatile,
    plain,
)
from prefixlint.source import ir
from prefixlint.source.syntax import MUTATORS, last_name


def evaluate_call(m: Machine, frame: Frame, node: ir.Call) -> Value:
    criterion = frame.criterion
    if criterion is None or node not in criterion.enclosing:
        return (
            provenance.reply(m, frame, node)
            or _by_index_if_remote(m, frame, node)
            or call(m, expressions.evaluate(m, frame, node.function), arguments_of(m, frame, node))
        )
    callee, arguments = expressions.delay(m, frame, node.function), arguments_of(m, frame, node)
    result = m.later(
        lambda: provenance.reply(m, arguments.frame, node) or call(m, callee, arguments), expr=node
    )
    if node in criterion.points and not criterion.is_dry_run:
        criterion.saw_call(m, node, callee, arguments, result)
    return call(m, callee, arguments) if _is_a_link(m, frame, node, callee) else result


def _is_a_link(m: Machine, frame: Frame, node: ir.Call, callee: Value) -> bool:
    """Whether a call is of a builder's method, whose change the next call of the chain must see."""
    if (
        type(node.function) is not ir.Attribute
        or not frame.definition
        or m.world.sends(frame.definition, node)
    ):
        return False
    method = m.probe(m.force, callee)
    return isinstance(method, Function) and method.routine.returns_itself


def _by_index_if_remote(m: Machine, frame: Frame, node: ir.Call) -> Value | None:
    """The result of a method call by the index's call graph, if finding its receiver would be costly."""
    method = node.function
    if m.probing or type(method) is not ir.Attribute or type(method.value) not in (ir.Name, ir.Attribute):
        return None
    receiver = expressions.delay(m, frame, method.value)
    if m.attempt(limits.RECEIVER_EXPRESSIONS, lambda: list(m.options(receiver))) is not None:
        return None
    if frame.rendering is not None or def_use.root_key(method.value) in m.world.material(frame):
        return None
    return opaque.by_index(m, arguments_of(m, frame, node)) if m.world.index.callees(node.site) else None


def run_for_effect(m: Machine, frame: Frame, node: ir.Call) -> None:
    """Run a call whose result is dropped, if it may change something that is read later."""
    receiver = node.function.value if isinstance(node.function, ir.Attribute) else node.function
    keys = [def_use.root_key(value) for value in (receiver, *node.arguments, *dict(node.keywords).values())]
    # An object that hands itself to a call, as to an event bus, is not changed by it.
    keys[1:] = [key for key in keys[1:] if key != def_use.EVERY_FIELD]
    is_live = frame.slice is None or any(map(frame.slice.is_changeable, keys))
    if frame.slice is not None and last_name(node.function) in MUTATORS:
        is_live = frame.slice.is_live(keys[0])
    criterion = frame.criterion
    if not is_live and not (criterion and node in criterion.enclosing):
        return
    # In `builder.add(a).add(b)` and `groups[key].append(c)`, finding the callee changes something too.
    is_chained = is_live and receiver is not node.function and isinstance(receiver, ir.Call | ir.Subscript)
    callee = (expressions.evaluate if is_chained else expressions.delay)(m, frame, node.function)
    arguments = arguments_of(m, frame, node)
    if criterion is not None and node in criterion.points:
        if not criterion.is_dry_run:
            criterion.saw_call(m, node, callee, arguments, m.later(lambda: call(m, callee, arguments)))
        if criterion.sends(node):
            return
    if is_live and last_name(node.function) not in MUTATORS:
        is_live = m.attempt(limits.RECEIVER_EXPRESSIONS, partial(m.force, callee)) is not None
    if is_live:
        m.each(callee, lambda one: _affect(m, one, arguments, node))


def _affect(m: Machine, callee: Value, arguments: Arguments, node: ir.Call) -> Value:
    if isinstance(callee, Function):
        seeds = effects.changed_by(m, callee, arguments, node)
        enter = partial(functions.enter, m, callee, arguments, seeds, wants_result=False)
        if functions.is_constructor(callee.routine) or (
            callee.routine.definition and m.world.index.is_on_a_route(callee.routine.definition.site)
        ):
            return m.sharing(enter) if seeds else NONE
        return m.within(limits.STEPS_PER_EFFECT, enter) if seeds else NONE
    if isinstance(callee, Native) and callee.call:
        return callee.call(arguments)
    if not isinstance(callee, Unknown):
        return NONE
    if not callee.is_library and last_name(node.function) not in MUTATORS:
        _lend(m, arguments.frame, node)
    return m.world.semantics.affect(m, callee, arguments)


def _lend(m: Machine, frame: Frame, node: ir.Call) -> None:
    """Note that a call which is not followed may change the objects that it is handed."""
    for name in _names_handed_to(node):
        if _holds_a_cell(m, frame, name) and isinstance(one := m.force(frame.variables[name]), Instance):
            one.is_lent = True


def run_for_both(m: Machine, frame: Frame, node: ir.Call) -> Value:
    """The result of a call: lazy, unless the call is seen to change a list or dict that it is handed."""
    function = node.function
    if frame.is_on_the_way(node):
        return expressions.delay(m, frame, node)
    if isinstance(function, ir.Attribute) and function.name in MUTATORS:
        is_now = _is_on_a_cell(m, frame, function) or function.name == "setdefault"
        return (expressions.evaluate if is_now else expressions.delay)(m, frame, node)
    if (callee := _changing_callee(m, frame, node)) is None:
        return expressions.delay(m, frame, node)
    arguments = arguments_of(m, frame, node)
    seeds = effects.changed_by(m, callee, arguments, node) - {def_use.EVERY_FIELD}
    if seeds & callee.routine.changed:
        return functions.enter(m, callee, arguments, seeds)
    result = expressions.delay(m, frame, node)
    if seeds & effects.changed_parameters(m, callee):
        # A function that passes a list on is often long, so its result stays lazy.
        enter = partial(functions.enter, m, callee, arguments, seeds, wants_result=False)
        m.within(limits.STEPS_PER_EFFECT, enter)
    return result


def changes_a_container(m: Machine, frame: Frame, node: ir.Call) -> bool:
    """Whether a call is seen to change a list or dict that is read later."""
    function = node.function
    if frame.is_on_the_way(node):
        return False
    if isinstance(function, ir.Attribute) and function.name in MUTATORS:
        return _is_live(frame, def_use.root_key(function.value)) and _is_on_a_cell(m, frame, function)
    return _changing_callee(m, frame, node) is not None


def _changing_callee(m: Machine, frame: Frame, node: ir.Call) -> Function | None:
    """The function that a call hands a live list or dict to, if its text suggests that it changes one."""
    names = _names_handed_to(node)
    is_material = frame.slice is not None and any(map(frame.slice.is_changeable, names))
    if not any(_is_live(frame, name) and _holds_a_cell(m, frame, name) for name in names) and not (
        is_material and effects.changes_arguments(m, frame, node)
    ):
        return None
    callee = m.probe(lambda: m.force(expressions.evaluate(m, frame, node.function)))
    if not isinstance(callee, Function):
        return None
    is_closure = callee.routine.inline is not None and bool(callee.routine.changed)
    return callee if is_closure or effects.changed_parameters(m, callee) else None


@cache
def _names_handed_to(call: ir.Call) -> list[str]:
    values = (*call.arguments, *(value for _, value in call.keywords))
    return [value.id for value in values if isinstance(value, ir.Name) and value.id != "self"]


def _is_on_a_cell(m: Machine, frame: Frame, method: ir.Attribute) -> bool:
    """Whether the receiver of a method is a list, dict or object in a variable, or a list in a field."""
    key = def_use.root_key(method.value)
    if _holds_a_cell(m, frame, key):
        return True
    # Reading a field can be dear, and only a removal has a result that is used.
    if not (key.startswith("self.") and method.name in ("pop", "popleft") and _is_live(frame, key)):
        return False
    return isinstance(m.probe(lambda: m.force(expressions.evaluate(m, frame, method.value))), List)


def _holds_a_cell(m: Machine, frame: Frame, name: str) -> bool:
    """True if a variable holds a list, dict or object on some path."""
    value, part = frame.variables.get(name), frame.slice
    if part and name in part.made_here and isinstance(value, Lazy | Choice) and part.is_live(name):
        return bool(m.probe(lambda: any(isinstance(option, Cell) for option in m.options(value))))
    return isinstance(value, Cell)


def _is_live(frame: Frame, name: str) -> bool:
    return frame.slice is None or frame.slice.is_live(name)


def arguments_of(m: Machine, frame: Frame, node: ir.Call) -> Arguments:
    positional: list[Value] = []
    keywords: dict[str, Value] = {}
    rest: list[Value] = []
    for argument in node.arguments:
        if type(argument) is not ir.Starred:
            positional.append(expressions.delay(m, frame, argument))
            continue
        spread = expressions.delay(m, frame, argument.value)
        values = plain(sequences.members(m, spread, frame, argument.site))
        positional.extend(values or ())
        if values is None:
            rest.append(spread)
            break
    for name, expr in node.keywords:
        value = expressions.delay(m, frame, expr)
        if name is not None:
            keywords[name] = value
            continue
        merged = m.new_dict(Entries(), expr.site)
        dicts.update(m, merged, value, frame)
        entries = m.entries(merged)
        keywords |= {key: entry for key, entry in entries.known.items() if isinstance(key, str)}
        rest.extend(entries.bases)
        if entries.pairs:
            rest.append(Unknown("under a key that is not known", expr.site))
    return Arguments(node.site, frame.snapshot(), tuple(positional), keywords, tuple(rest), node)


def call(m: Machine, callee: Value, arguments: Arguments) -> Value:
    result = m.each(callee, lambda one: _call_one(m, one, arguments))
    return m.world.semantics.after_call(m, arguments, result)


def _call_one(m: Machine, callee: Value, arguments: Arguments) -> Value:
    match callee:
        case Function():
            return (
                m.world.hooks.own_source(m, callee, arguments)
                or decorators.call_through(m, callee, arguments)
                or functions.enter(m, callee, arguments)
            )
        case Class():
            return objects.construct(m, callee.info, arguments)
        case Native() if callee.call is not None:
            return callee.call(arguments)
        case Unknown():
            return m.world.semantics.call(m, callee, arguments)
        case Instance():
            return call_method(m, callee, "__call__", arguments)
        case Const() if arguments.frame.rendering is not None and arguments.node:
            # A template cannot call what is undefined, so this is a global that was not seen being set.
            return arguments.frame.rendering.unfilled(last_name(arguments.node.function), arguments.site)
        case Const() | Volatile():
            return callee
    name = last_name(arguments.node.function) if arguments.node else ""
    return Unknown("the result of a call that was not followed", arguments.site, name=name)


def call_method(m: Machine, receiver: Value, name: str, arguments: Arguments) -> Value:
    method = objects.attribute(m, receiver, name, arguments.site, arguments.frame)
    return m.each(method, lambda one: _call_one(m, one, arguments))
