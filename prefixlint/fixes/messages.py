"""Finding, from a system text, the newest user message of the same request, and adding to it."""

import libcst as cst
from msgspec import Struct
from msgspec.structs import replace

from prefixlint.fixes import layout, variables
from prefixlint.fixes.code import Code
from prefixlint.fixes.edits import Edit, Refusal
from prefixlint.fixes.kinds import is_text, kind_of
from prefixlint.fixes.moved_text import MovedText
from prefixlint.fixes.syntax import (
    block_of,
    is_logged,
    is_sum,
    is_tested,
    key_of,
    last_name,
    literal,
    spelling,
)
from prefixlint.fixes.template import body_of

_TEXT_KEYS = ("content", "text")
_SYSTEM_KEYS = ("system", "instructions", "system_prompt", "system_message")
_MESSAGE_CLASSES = {"SystemMessage": "system", "HumanMessage": "user", "AIMessage": "assistant"}
_GROWS = ("append", "extend", "insert")


class Ending(Struct, frozen=True):
    """How the messages of one request end. At least one of the two is known."""

    text: cst.CSTNode | None
    """The content of the newest user message."""
    messages: cst.CSTNode | None
    """The whole list, as it is handed over."""
    has_adapters: bool = False
    """The request is built by one of several functions, which may serve different providers."""


def role_of(code: Code, message: cst.CSTNode | None) -> str | None:
    role = literal(variables.entry(code, message, "role"))
    role = role or (_MESSAGE_CLASSES.get(last_name(message.func)) if isinstance(message, cst.Call) else None)
    return "system" if role == "developer" else role


def _content(code: Code, message: cst.CSTNode | None) -> cst.CSTNode | None:
    is_class = isinstance(message, cst.Call) and last_name(message.func) in _MESSAGE_CLASSES
    first = next((each.value for each in layout.members(message) if is_class and not key_of(each)), None)
    return variables.entry(code, message, "content") or first


def _only_use(code: Code, node: cst.CSTNode) -> cst.CSTNode:
    """The one read of the local variable to which a value goes, or else the value."""
    variable = variables.assigned_to(code, node)
    uses = _readers(code, variable) if variable and variables.is_local(code, variable) else []
    return uses[0] if len(uses) == 1 else node


def _readers(code: Code, variable: cst.CSTNode) -> list[cst.CSTNode]:
    """The reads of a variable, without those that only add to a list, test it or log it."""
    found = variables.reads(code, variable)
    found = [each for each in found if (code.method_called_on(each) or ("",))[0] not in _GROWS]
    return [each for each in found if not (is_logged(code, each) or is_tested(code, each))]


def ending_for(code: Code, text: cst.CSTNode, roles: tuple[str, ...] = ("system",)) -> Ending | None:
    """The ending of the request that takes a text as its system text, or as a message of these roles."""
    holder = code.parent(text)
    owner = code.parent(holder)
    if owner is None or not isinstance(holder, cst.Arg | cst.DictElement):
        return None
    if role_of(code, owner) in roles and _content(code, owner) is text:
        return _in_list(code, _only_use(code, owner))
    if key_of(holder) in _TEXT_KEYS and not role_of(code, owner):
        blocks = code.parent(code.parent(_only_use(code, owner)))
        return ending_for(code, _only_use(code, blocks), roles) if isinstance(blocks, cst.List) else None
    if key_of(holder) in _SYSTEM_KEYS and "system" in roles:
        messages, given = (variables.entry(code, owner, key) for key in ("messages", "input"))
        if given and kind_of(code, given).shape != "collection":
            return Ending(given, None) if is_text(code, given) else None
        if messages := messages or given:
            return Ending(_last_user_text(code, messages), messages)
    return _through_wrapper(code, text, roles)


def _in_list(code: Code, message: cst.CSTNode) -> Ending | None:
    call, whole = code.call_taking(message), code.parent(code.parent(message))
    variable: cst.CSTNode | None
    if call and isinstance(call.func, cst.Attribute) and call.func.attr.value in _GROWS:
        variable = call.func.value
    elif isinstance(whole, cst.List):
        while is_sum(outer := code.parent(whole)):
            whole = outer
        match statement := code.parent(whole):
            case cst.Assign(targets=[cst.AssignTarget(target=variable)]):
                pass
            case cst.AnnAssign(target=variable) | cst.AugAssign(target=variable):
                pass
            case _:
                return None if isinstance(statement, cst.Assign) else _ending(code, whole)
    else:
        return None
    readers = _readers(code, variable) if _first_value(code, variable) else []
    return _ending(code, readers[0]) if len(readers) == 1 else None


def _ending(code: Code, messages: cst.CSTNode) -> Ending | None:
    """The ending of a list of messages. None if it has no user text and may still grow."""
    text = _last_user_text(code, messages)
    is_handed_over = code.call_taking(messages) or key_of(code.parent(messages)) == "messages"
    return Ending(text, messages) if text or is_handed_over else None


def _last_user_text(code: Code, messages: cst.CSTNode) -> cst.CSTNode | None:
    last = last_message(code, messages)
    return _content(code, last) if role_of(code, last) == "user" else None


def last_message(code: Code, messages: cst.CSTNode) -> cst.CSTNode | None:
    """The last message of a list, if it is written in the same function and is last on every path."""
    if is_sum(messages):
        return last_message(code, messages.right)
    if isinstance(messages, cst.List):
        last = messages.elements[-1] if messages.elements else None
        return _written(code, last.value) if isinstance(last, cst.Element) else None
    value = _first_value(code, messages)
    if value is None:
        return None
    calls = (called[1] for each in variables.reads(code, messages) if (called := code.method_called_on(each)))
    sums = (each for each in variables.binders(code, messages) if isinstance(each, cst.AugAssign))
    steps: list[cst.Call | cst.AugAssign] = [*calls, *sums]
    steps = [each for each in steps if code.span(each) < code.span(messages)]
    if not steps:
        return last_message(code, value)
    final = max(steps, key=code.span)
    if block_of(code, final) not in (None, *code.ancestors(messages)):
        return None
    if isinstance(final, cst.AugAssign):
        return last_message(code, final.value) if isinstance(final.value, cst.List) else None
    is_append = spelling(final.func).endswith(".append") and len(final.args) == 1
    return _written(code, final.args[0].value) if is_append else None


def _first_value(code: Code, variable: cst.CSTNode) -> cst.CSTNode | None:
    """The value of a local list that is assigned once, and then only added to."""
    bound = variables.binders(code, variable) if variables.is_local(code, variable) else []
    match [each for each in bound if not isinstance(each, cst.AugAssign)]:
        case [cst.Assign(value=value) | cst.AnnAssign(value=cst.BaseExpression() as value)]:
            return value
    return None


def _written(code: Code, message: cst.CSTNode) -> cst.CSTNode:
    is_private = variables.is_local(code, message) and len(variables.reads(code, message)) == 1
    return variables.value_of(code, message) if is_private else message


def _through_wrapper(code: Code, text: cst.CSTNode, roles: tuple[str, ...]) -> Ending | None:
    """For `ask(system, question)`, the argument that the project's own function makes the user message of.

    Where the call may run one of several functions, as with an adapter for each provider, all must agree.
    """
    call = code.call_taking(text)
    if call is None:
        return None
    parameters = variables.parameters_for(code, text, skips_abstract=True)
    # A function that never reads the text, such as a base class's stub, does not send it.
    endings = [_in_wrapper(code, call, each, roles) for each in parameters if variables.reads(code, each)]
    if len(set(endings)) != 1 or endings[0] is None:
        return None
    return replace(endings[0], has_adapters=len(endings) > 1)


def _in_wrapper(code: Code, call: cst.Call, parameter: cst.Name, roles: tuple[str, ...]) -> Ending | None:
    """The ending of the request that a parameter's function builds, in terms of the call's arguments."""
    function, readers = code.enclosing(parameter, cst.FunctionDef), _readers(code, parameter)
    if function is None or len(readers) != 1 or function in code.ancestors(call):
        return None
    # Wrappers can call each other in a cycle.
    entered = code.kept("wrappers", set[cst.Name])
    if parameter in entered:
        return None
    entered.add(parameter)
    inner = ending_for(code, readers[0], roles)
    entered.remove(parameter)
    if inner is None or inner.has_adapters:
        return None
    given = variables.arguments(code, call, function) or {}

    def argument(node: cst.CSTNode | None) -> cst.CSTNode | None:
        bound = variables.binders(code, node) if isinstance(node, cst.Name) else []
        return given.get(spelling(node)) if [*map(type, bound)] == [cst.Param] else None

    if question := argument(inner.text):
        return Ending(question, None)
    match written := variables.value_of(code, inner.messages) if inner.messages else None:
        case cst.List(elements=[*_, cst.StarredElement() as rest]):
            written = rest.value
    messages = argument(written.right if isinstance(written, cst.BinaryOperation) else written)
    return Ending(_last_user_text(code, messages), messages) if messages else None


def sole_role(code: Code, ending: Ending) -> cst.CSTNode | None:
    """The written role of a request's only message."""
    written = written_list(code, ending.messages) if ending.messages else None
    if not isinstance(written, cst.List) or len(written.elements) != 1 or is_sum(code.parent(written)):
        return None
    return variables.entry(code, written.elements[0].value, "role")


def added_to(code: Code, text: cst.CSTNode, moved_text: MovedText) -> Edit:
    """Puts snippets at the end of an expression that is known to be text."""
    last = text
    while (isinstance(last, cst.ConcatenatedString) or is_sum(last)) and not last.lpar:
        last = last.right
    if isinstance(last, cst.FormattedString) and "r" not in last.prefix:
        source, (start, end) = code.home(last).text, body_of(code, last)
        indent = None
        if "\n" in source[start:end] and len(last.quote) == 3:
            end = start + len(source[start:end].rstrip())
            line = source[source.rfind("\n", 0, end) + 1 : end]
            indent = line[: len(line) - len(line.lstrip())] if "\n" in source[start:end] else ""
        if (inside := moved_text.source(last.quote, "\n\n", indent)) is not None and source[end - 1] != "\\":
            return code.edit(last, (end, end), inside)
    if isinstance(text, cst.Name):
        return code.replace(text, moved_text.literal("\n\n", f"{{{text.value}}}"))
    added = f" + {moved_text.literal(chr(10) * 2)}"
    is_operand = isinstance(code.parent(text), cst.Attribute | cst.Subscript | cst.ConcatenatedString)
    if is_operand or code.enclosing(text, cst.FormattedStringExpression):
        raise Refusal("the end of its text is inside another expression")
    if isinstance(text, cst.IfExp | cst.BooleanOperation | cst.NamedExpr) and not text.lpar:
        return code.replace(text, f"({code.text(text)}){added}")
    return code.append(text, added)


def added_to_user_message(code: Code, ending: Ending, moved_text: MovedText) -> tuple[Edit, ...]:
    """The edits that add text to the newest user message, whether that is a string or blocks."""
    text = ending.text
    if text and is_text(code, text):
        return (added_to(code, text, moved_text),)
    if isinstance(text, cst.List) and (
        blocks := [n.value for n in text.elements if isinstance(n, cst.Element)]
    ):
        kinds = [
            literal(variables.entry(code, each, "type"))
            for each in blocks
            if variables.entry(code, each, "text")
        ]
        if kinds:
            return (
                layout.add_last(code, text, layout.text_block(code, text, kinds[0], moved_text.literal())),
            )
    if ending.messages:
        return new_message(code, ending.messages, moved_text)
    if not isinstance(text, cst.Name):
        raise Refusal("the user's message is not seen to be text")
    name, block = text.value, layout.text_block(code, text, "text", moved_text.literal())
    as_text = moved_text.literal("\n\n", f"{{{name}}}")
    return (code.replace(text, f"{as_text} if isinstance({name}, str) else [*{name}, {block}]"),)


def behind_a_marker(code: Code, ending: Ending, moved_text: MovedText) -> tuple[Edit, ...]:
    """The edits that add text to the newest user message as a block of its own, behind a marker.

    The next turn repeats the question without that text, so the cache entry must end ahead of it.
    """
    text = ending.text
    message = code.parent(code.parent(text))
    if text is None or not is_text(code, text) or role_of(code, message) != "user" or message is None:
        raise Refusal("behind the newest message's breakpoint, it would keep the history from being read")
    call = code.call_taking(message)
    loop = code.enclosing(message, cst.While) or code.enclosing(message, cst.For)
    history = call.func.value if call and isinstance(call.func, cst.Attribute) else None
    if history and loop and loop not in code.ancestors(_first_value(code, history) or history):
        return (added_to(code, text, moved_text),)  # It is stored as it is sent.
    start = layout.quoted_like(code, text, '[{"type": "text", "text": ')
    marker = layout.quoted_like(code, text, ', "cache_control": {"type": "ephemeral"}}, ')
    return code.wrap(text, start, f"{marker}{layout.text_block(code, text, 'text', moved_text.literal())}]")


def new_message(code: Code, messages: cst.CSTNode, moved_text: MovedText) -> tuple[Edit, ...]:
    """The edits that send text as a last user message of its own, which is not stored."""
    last = last_message(code, messages)
    if role_of(code, last) == "assistant":
        raise Refusal("the request ends with the start of the answer")
    request = code.parent(code.parent(messages))
    if isinstance(request, cst.Call) and last_name(request.func).startswith("converse"):
        raise Refusal("Converse takes no two user messages in a row")
    if isinstance(last, cst.Call) and _MESSAGE_CLASSES.get(last_name(last.func)) == "user":
        message = f"{code.text(last.func)}(content={moved_text.literal()})"
    else:
        message = (
            layout.quoted_like(code, messages, '{"role": "user", "content": ') + moved_text.literal() + "}"
        )
    written = written_list(code, messages)
    if isinstance(written, cst.List) and written.elements:
        return (layout.add_last(code, written, message),)
    if is_sum(messages):
        return (code.append(messages, f" + [{message}]"),)
    is_atom = isinstance(messages, cst.Name | cst.Attribute | cst.Call | cst.Subscript)
    return code.wrap(messages, "[*" if is_atom else "[*(", f"{'' if is_atom else ')'}, {message}]")


def written_list(code: Code, messages: cst.CSTNode) -> cst.CSTNode:
    """The display that ends a list of messages, if nothing else reads or changes that list."""
    written = _written(code, messages)
    return written.right if is_sum(written) else written
