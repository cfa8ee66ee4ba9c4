"""Finding, beside a system text, the newest user message of the same request."""

import libcst as cst

from prefixlint.fixes import layout, names
from prefixlint.fixes.code import Code
from prefixlint.fixes.kinds import kind_of

_TEXT_KEYS = ("content", "text")
_SYSTEM_KEYS = ("system", "instructions")


def holder_of(code: Code, node: cst.CSTNode) -> cst.CSTNode | None:
    """The argument, dict entry or list element that is the only place to which a value goes."""
    variable = names.assigned_to(code, node)
    if isinstance(variable, cst.Name) and isinstance(names.scope(code, variable), cst.FunctionDef):
        uses = names.reads(code, variable)
        return code.parent(uses[0]) if len(uses) == 1 else None
    return code.parent(node)


def newest_user_text(code: Code, system: cst.CSTNode) -> cst.BaseExpression | None:
    holder = holder_of(code, system)
    # Out of a block, if it is in one, and then out of a message.
    while holder and names.key_of(holder) in _TEXT_KEYS:
        owner = code.parent(holder)
        assert owner
        element = holder_of(code, owner)
        sequence = code.parent(element)
        if not isinstance(sequence, cst.List):
            return None
        if names.literal(names.entry(code, owner, "role")) in ("system", "developer"):
            return _last_user_text(code, sequence)
        holder = holder_of(code, sequence)
    if names.key_of(holder) not in _SYSTEM_KEYS:
        return None
    request = code.parent(holder)
    messages = names.entry(code, request, "messages") or names.entry(code, request, "input")
    if messages and kind_of(code, messages).shape == "str":
        return messages
    return messages and _last_user_text(code, names.value_of(code, messages))


def _last_user_text(code: Code, messages: cst.CSTNode) -> cst.BaseExpression | None:
    if isinstance(messages, cst.BinaryOperation) and isinstance(messages.operator, cst.Add):
        return _last_user_text(code, messages.right)
    whole = messages
    while isinstance(outer := code.parent(whole), cst.BinaryOperation) and isinstance(
        outer.operator, cst.Add
    ):
        whole = outer
    tail = whole.right if isinstance(whole, cst.BinaryOperation) else whole
    if not isinstance(tail, cst.List):
        return None
    last: cst.CSTNode | None = tail.elements[-1].value if tail.elements else None
    if variable := names.assigned_to(code, whole):
        calls = [called[1] for each in names.reads(code, variable) if (called := code.method_called_on(each))]
        if calls:
            final = max(calls, key=code.span)
            is_append = names.spelling(final.func).endswith(".append") and len(layout.members(final)) == 1
            is_certain = _block(code, final) is _block(code, whole)
            last = final.args[0].value if is_append and is_certain else None
    is_user = isinstance(last, cst.Dict) and names.literal(names.entry(code, last, "role")) == "user"
    return names.entry(code, last, "content") if is_user else None


def _block(code: Code, node: cst.CSTNode) -> cst.CSTNode | None:
    return next((each for each in code.ancestors(node) if isinstance(each, cst.BaseSuite)), None)


def _statement(code: Code, node: cst.CSTNode) -> cst.CSTNode | None:
    return next((each for each in code.ancestors(node) if isinstance(each, cst.BaseSmallStatement)), None)


def always_precedes(code: Code, source: cst.CSTNode, target: cst.CSTNode) -> bool:
    """Whether `target` runs only together with `source`, and sees the same variables."""
    if names.scope(code, source) is not names.scope(code, target):
        return False
    if _block(code, source) not in (None, *code.ancestors(target)):
        return False
    if _statement(code, source) is not _statement(code, target) and code.span(target) < code.span(source):
        return False
    shared = set(code.ancestors(target))
    conditions = (cst.IfExp, cst.BooleanOperation)
    return not any(isinstance(each, conditions) and each not in shared for each in code.ancestors(source))
