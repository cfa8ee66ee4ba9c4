"""The `try` statement.

A request is rebuilt as it is when nothing fails. The one failure that is followed is that of a lookup such as
`TEXTS[language]`, since code catches it to choose a text.
"""

from __future__ import annotations

from functools import cache, partial

from prefixlint.interpreter import conditions, def_use, expressions, lazy_init, statements, text
from prefixlint.interpreter.frame import Frame
from prefixlint.interpreter.machine import Machine
from prefixlint.interpreter.predicates import Block
from prefixlint.interpreter.values import MISSING, Dict, Fork, List, Unknown, computed
from prefixlint.model.lifetime import EACH_RUN
from prefixlint.source import ir
from prefixlint.source.syntax import walk

_LOOKUP_ERRORS = frozenset({"KeyError", "IndexError", "LookupError"})
_ANY_ERROR = frozenset({"Exception", "BaseException"})


def run_try(m: Machine, frame: Frame, statement: ir.Try) -> bool:
    before, earlier = statements.here(m, frame), len(frame.returns)
    wanted = [block for block in statement.handlers if any(map(frame.is_on_the_way, block))]
    if wanted or _lookup_handler(statement) is None:
        goes_on = statements.run_block(m, frame, statement.body)
    else:
        goes_on = _run_catching(m, frame, statement, 0)
    if not goes_on and len(frame.returns) == earlier and statement.handlers and not frame.jumps:
        statements.resume(m, frame, before)
        goes_on = statements.run_block(m, frame, statement.handlers[0])
    else:
        after, returns = statements.here(m, frame), len(frame.returns)
        for handler in wanted:
            _recover(m, frame, handler)
            statements.resume(m, frame, after)
            del frame.returns[returns:]
    if goes_on or not statement.final or len(frame.returns) == earlier:
        return goes_on and statements.run_block(m, frame, statement.final)
    # The body has returned, and the last way out of it stands for all.
    leaving = frame.returns[-1]
    statements.resume(m, frame, leaving)
    if statements.run_block(m, frame, statement.final):
        leaving.store = m.store
    return False


@cache
def _lookup_handler(statement: ir.Try) -> int | None:
    """The position of the handler that recovers from a failed lookup, if one does."""
    for index, (names, block) in enumerate(zip(statement.catches, statement.handlers, strict=True)):
        if not names or not (_LOOKUP_ERRORS | _ANY_ERROR).isdisjoint(names):
            return None if block and getattr(block[-1], "kind", "") == "raise" else index
    return None


@cache
def _lookups_in(statement: ir.Stmt) -> list[ir.Subscript]:
    value = (
        statement.value if isinstance(statement, ir.Assign | ir.Augment | ir.Return | ir.Evaluate) else None
    )
    nodes = list(walk(value)) if value else []
    if any(isinstance(node, ir.Comprehension | ir.Conditional | ir.Function) for node in nodes):
        return []  # Its lookups may not run, or may read variables that are not bound yet.
    return [node for node in nodes if isinstance(node, ir.Subscript) and not isinstance(node.index, ir.Slice)]


def _run_catching(m: Machine, frame: Frame, statement: ir.Try, first: int) -> bool:
    """Run the body from a position, and the handler on the path on which a lookup fails."""
    handler = _lookup_handler(statement)
    assert handler is not None
    is_expected = not _LOOKUP_ERRORS.isdisjoint(statement.catches[handler])
    recover = partial(_recover, m, frame, statement.handlers[handler])

    def go_on(index: int) -> bool:
        step = statement.body[index : index + 1]
        return statements.run_block(m, frame, step) and _run_catching(m, frame, statement, index + 1)

    for index, inner in enumerate(statement.body[first:], first):
        runs = frame.slice is None or inner in frame.slice.runs
        for lookup in _lookups_in(inner) if runs and not frame.is_on_the_way(inner) else ():
            # `except Exception` stands around much code that is not expected to fail.
            found = _succeeds(m, frame, lookup) if is_expected or _is_written_out(frame, lookup) else True
            if found is False:
                return recover()
            if found is None and is_expected:
                test = computed(lookup.site, expressions.delay(m, frame, lookup.index), name="in")
                fork = Fork("condition", lookup.site, test)
                return statements.run_arms(m, frame, fork, (partial(go_on, index), recover))
        if not statements.run_block(m, frame, (inner,)):
            return False
    return True


def _recover(m: Machine, frame: Frame, handler: Block) -> bool:
    """Run the handler of a failed lookup. What it puts into the store is there the next time."""
    kept = frame.kept
    if kept in EACH_RUN:
        names = sorted(name for one in handler for name in def_use.written(one))
        frame.kept = lazy_init.by_write_back(m, frame, names, handler) or kept
    goes_on = statements.run_block(m, frame, handler)
    frame.kept = kept
    return goes_on


def _is_written_out(frame: Frame, lookup: ir.Subscript) -> bool:
    table = lookup.value
    if isinstance(table, ir.Name):
        return isinstance(frame.variables.get(table.id), Dict | List)
    return isinstance(table, ir.Display | ir.DictDisplay)


def _succeeds(m: Machine, frame: Frame, lookup: ir.Subscript) -> bool | None:
    """Whether the key or position is there. None if that differs by path or is not cheap to tell."""
    value = m.probe(m.force, expressions.delay(m, frame, lookup))
    if value is MISSING:
        return False
    if value is None or isinstance(value, Unknown) or not conditions.is_certain(value):
        return None
    key = expressions.delay(m, frame, lookup.index)
    return m.probe(lambda: all(text.constant(m, one) for one in m.options(key))) or None
