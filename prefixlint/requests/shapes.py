"""The syntax that marks a prompt where no known call is in sight."""

from __future__ import annotations

import re
from functools import cache

from prefixlint.interpreter import history
from prefixlint.requests.anchor_roles import AnchorRole
from prefixlint.requests.cache_keys import KEYWORDS as CACHE_KEYS
from prefixlint.requests.fields import ROLE_CLASS
from prefixlint.source import ir
from prefixlint.source.module import Definition
from prefixlint.source.syntax import constant_text, dotted, last_name, snake, statements, walk

_SYSTEM_TEXT = re.compile(
    r"(?:^|_)(?:system|sys|developer)_(?:prompt|message|msg|instructions?|content|text)"
    r"(?:_(?:text|str|suffix|prefix|content|parts|sections))?$|^system_(?:parts|sections|blocks)$"
)
SETS_THE_SYSTEM_TEXT = r"(?:set|update|append|extend|with)_(?:system_(?:prompt|instructions?)|instructions)"
BUILDS = r"(?:build|render|compose|assemble|__str__)"
_OF_THE_SYSTEM_TEXT = re.compile(r"(?:^|_)system_prompts?(?:_builder)?$")
_INSTRUCTIONS = re.compile(r"^(?:(?:agent|global|static|base|tool)_)?instructions?$")
_PROMPT_BUILDER = re.compile(r"(?:^|_)(?:prompt|instructions)(?:_(?:text|str|async|sync))?$")
_NOT_A_BUILDER = re.compile(
    r"^(?:set|save|update|delete|validate|is|has|should|print|show|log|parse|extract|test"
    r"|on|handle|ask|process|run|send|call|execute|count|register|list|remove|diff|compare)_"
)
_OPENING_WORDS = re.compile(r"\s*(?:You are (?:an? |the |[A-Z]|$)|你是)")
_MAKES_A_MESSAGE = re.compile(r"^_?(?:(?:build|get|make|create)_)?system_(?:message|msg)$")
_FOR_PEOPLE = re.compile(
    r"(?:install(?:ation)?|setup|usage|help|manual|upgrade|login|auth|shell|input|confirm)_"
)
_SYSTEM_BUILDER = re.compile(
    r"(?:^|_)(?:system|sys)_(?:prompt|message|instruction|blocks)|instructions$|build_system$"
)
_OPENING_NAME = re.compile(
    r"prompt|system|instruct|preamble|persona|initial|(?:build|prepare|get)_(?:messages|context)"
)
_ANNOUNCES = re.compile(r"(?:^|_)(?:emit|notify|notifier|broadcast|publish|send_json)(?:_|$)")
ASKS = r"\.a?(?:chat|ask|complete|completion|generate|invoke|stream|call)\w*"
"""The methods by which a project's own client is usually asked."""
_OWN_CLIENT = re.compile(rf"(?:llm\w*|model|provider){ASKS}$")
_TOOL_LIST = re.compile(r"(?:^|_)(?:tool|function)s?_(?:schemas?|definitions|specs|defs)$")
_NAMED_TOOLS = re.compile(r"(?:^|_)(?:tool|function)s?_descriptions$|^get_(?:all_|enabled_)?tools$")
_CUTS_A_HISTORY = re.compile(r"^(?:trim|truncate|prune|limit|window)\w*_(?:messages|history)$")
_FILLS = ("format", "render", "substitute", "safe_substitute")
_LONG_PROMPT = 1_000
"""Characters. An f-string with less is too short to strand anything."""
_SYSTEM_SECTION = re.compile(r"(?:^|_)(?:skills?|tools?)_prompt$")
JINJA_CLOCK = re.compile(r"\{\{ ?(?:utc)?now\(")
OPENING_ROLES = ("system", "developer")


@cache
def names_system_text(name: str) -> bool:
    return _SYSTEM_TEXT.search(snake(name)) is not None


@cache
def names_instructions(name: str) -> bool:
    return _INSTRUCTIONS.search(snake(name)) is not None


@cache
def builder_role(name: str) -> AnchorRole | None:
    """What a function of this name returns, such as a prompt for `build_prompt`. None for most names."""
    words = snake(name)
    if _NOT_A_BUILDER.match(words) or _FOR_PEOPLE.search(words):
        return None
    if _CUTS_A_HISTORY.search(words):
        return AnchorRole.HISTORY
    if _TOOL_LIST.search(words):
        return AnchorRole.TOOL_LIST
    if _NAMED_TOOLS.search(words):
        return AnchorRole.NAMED_TOOLS
    if _SYSTEM_BUILDER.search(words) or _SYSTEM_SECTION.search(words):
        return AnchorRole.INSTRUCTIONS
    return AnchorRole.PROMPT if _PROMPT_BUILDER.search(words) and "_" in words else None


def builds_the_system_text(function: Definition) -> bool:
    """Whether a function is a plain `build` in a class or module named for the system prompt."""
    holder = function.owner.name if function.owner else function.module.name
    return (
        re.fullmatch(BUILDS, function.name) is not None
        and _OF_THE_SYSTEM_TEXT.search(snake(holder)) is not None
    )


def _role_spelt(expr: ir.Expr | None) -> str:
    if isinstance(expr, ir.Attribute):
        return (last_name(expr.value) if expr.name == "value" else expr.name).lower()
    return constant_text(expr) or ""


def entries_of(node: ir.DictDisplay) -> dict[str | None, ir.Expr]:
    return {constant_text(key): value for key, value in node.entries}


def _may_be_text(expr: ir.Expr) -> bool:
    return constant_text(expr) is not None or isinstance(
        expr, ir.Text | ir.Name | ir.Call | ir.Attribute | ir.Operation
    )


def message_in(node: ir.Node) -> tuple[str, ir.Expr | None]:
    """The role and the content of a message that is written out here. The role is empty for other nodes."""
    fields: dict[str | None, ir.Expr]
    match node:
        case ir.Call():
            if _MAKES_A_MESSAGE.search(last_name(node.function)):
                return "system", None
            fields, name = dict(node.keywords), dotted(node)
            role = _role_of_maker(name) or _role_spelt(fields.get("role"))
            if len(node.arguments) > 1 and name.endswith(("Message", "Msg")):
                role = role or _role_spelt(node.arguments[0])
            if node.arguments:
                fields.setdefault("content", node.arguments[-1])
        case ir.DictDisplay():
            fields = entries_of(node)
            role = _role_spelt(fields.get("role"))
        case ir.Display(kind="tuple", items=(ir.Constant(value="system"), second)) if _may_be_text(second):
            is_role_list = (constant_text(second) or " ").isidentifier()
            return "" if is_role_list else "system", second
        case _:
            return "", None
    content = fields.get("content") or fields.get("parts") or fields.get("text")
    return role if content else "", content


@cache
def _role_of_maker(name: str) -> str:
    if found := ROLE_CLASS.search(name):
        return found[1].lower()
    return "system" if name.endswith(("from_system", "Message.system")) else ""


def takes_instructions(call: ir.Call, keyword: str) -> bool:
    """Whether a keyword holds system text. Outside an agent, one `instruction` is mostly the task."""
    return names_instructions(keyword) and (keyword != "instruction" or "agent" in dotted(call).lower())


def fills_a_prompt(call: ir.Call) -> bool:
    """Whether it is a call such as `SOME_PROMPT.format(...)`."""
    method = call.function
    return isinstance(method, ir.Attribute) and method.name in _FILLS and "PROMPT" in last_name(method.value)


def is_long_prompt(name: str, value: ir.Expr) -> bool:
    """Whether an assignment is `prompt = f"..."`, with a slot and a long text."""
    parts = value.parts if isinstance(value, ir.Text) and snake(name).endswith("prompt") else ()
    length = sum(len(str(part.value)) for part in parts if isinstance(part, ir.Constant))
    return length >= _LONG_PROMPT and any(isinstance(part, ir.Slot) for part in parts)


def added_system_text(call: ir.Call) -> ir.Expr | None:
    """What `system_prompt.append(...)` or `chat.set_system_prompt(...)` is given."""
    method = call.function
    if not isinstance(method, ir.Attribute) or len(call.arguments) != 1:
        return None
    is_added = method.name == "append" and names_system_text(dotted(method.value))
    return call.arguments[0] if is_added or re.fullmatch(SETS_THE_SYSTEM_TEXT, method.name) else None


def handed_messages(call: ir.Call) -> ir.Expr | None:
    """The conversation that is given to a client of the project's own, unless it is only passed on."""
    if not _OWN_CLIENT.search(dotted(call).lower()):
        return None
    given = dict(call.keywords).get("messages") or next(iter(call.arguments), None)
    names = (last_name(node) for node in walk(given) if isinstance(node, ir.Expr)) if given else ()
    return given if any(map(history.names_a_history, names)) else None


def edits_of_the_system_message(node: ir.If) -> list[ir.Stmt]:
    """The assignments to a message's content under `if message["role"] == "system"`."""
    tests = [
        (test, body)
        for guard, body in node.arms
        for test in walk(guard)
        if isinstance(test, ir.Compare) and test.operator == "==" and constant_text(test.right) == "system"
    ]
    return [
        statement
        for test, body in tests
        if dotted(test.left).endswith("role")
        for statement in statements(body)
        if _assigned(statement) == dotted(test.left).removesuffix("role") + "content"
    ]


def _assigned(statement: ir.Stmt) -> str:
    if isinstance(statement, ir.Assign):
        return dotted(statement.targets[0])
    return dotted(statement.target) if isinstance(statement, ir.Augment) else ""


def is_put_first(call: ir.Call) -> bool:
    """Whether it is a call such as `messages.insert(0, ...)`."""
    return last_name(call.function) == "insert" and any(_is_zero(one) for one in call.arguments[:1])


def _is_zero(expr: ir.Expr) -> bool:
    return isinstance(expr, ir.Constant) and expr.value == 0


def is_for_people(name: str) -> bool:
    return _FOR_PEOPLE.search(snake(name)) is not None


def names_an_opening(name: str) -> bool:
    return _OPENING_NAME.search(snake(name)) is not None


def reads_as_instructions(text: ir.Text) -> bool:
    """Whether it is an f-string that opens the way system prompts do."""
    has_slots = any(isinstance(part, ir.Slot) for part in text.parts)
    return has_slots and _OPENING_WORDS.match(constant_text(text.parts[0]) or "") is not None


def is_opening_message(node: ir.Node) -> bool:
    return message_in(node)[0] in OPENING_ROLES


def keys_of_body(node: ir.DictDisplay) -> set[str | None]:
    """The keys of a dict, unless it only passes on what was put together elsewhere, as a log record does."""
    fields = entries_of(node)
    has_system_text = "system" in fields or "instructions" in fields
    builds_messages = isinstance(fields.get("messages"), ir.Display | ir.Operation)
    return set(fields) if has_system_text or builds_messages else set()


def parts_of_a_record(call: ir.Call) -> list[ir.Node]:
    """The nodes of messages that are only emitted as an event or dumped as a list, and so not sent."""
    if _ANNOUNCES.search(last_name(call.function)):
        return [inner for one in call.arguments if is_opening_message(one) for inner in walk(one)]
    match call.arguments if dotted(call) == "json.dumps" else ():
        case (ir.Operation() | ir.Display(kind="list") as dumped, *_) if any(
            map(is_opening_message, walk(dumped))
        ):
            return list(walk(dumped))
    return []


def is_computed(expr: ir.Expr) -> bool:
    return any(isinstance(node, ir.Name) for node in walk(expr))


def cache_key_values(node: ir.Node) -> list[ir.Expr]:
    match node:
        case ir.DictDisplay():
            return [value for key, value in node.entries if constant_text(key) in CACHE_KEYS]
        case ir.Call(function=ir.Attribute(name="setdefault"), arguments=(key, default)):
            return [default] if constant_text(key) in CACHE_KEYS else []
        case ir.Call():
            return [value for name, value in node.keywords if name in CACHE_KEYS]
        case ir.Assign(targets=(ir.Subscript() | ir.Attribute() as target,), value=value) if (
            value and last_name(target) in CACHE_KEYS and not dotted(target).startswith("self.")
        ):
            return [value]
    return []


def is_first_message(expr: ir.Expr | None) -> bool:
    """Whether an expression is `messages[0]` or a copy of it, which is by custom the system message."""
    match expr:
        case ir.Subscript(index=ir.Constant(value=0)):
            return history.names_a_history(dotted(expr))
        case ir.Call(function=ir.Attribute(name="copy", value=inner), arguments=()):
            return is_first_message(inner)
        case ir.Call(arguments=(inner,)) if last_name(expr.function) in ("dict", "copy", "deepcopy"):
            return is_first_message(inner)
    return False


def is_first_message_content(target: ir.Expr, aliases: set[str]) -> bool:
    """Whether a target is the content of the first message, which the variables in `aliases` hold."""
    match target:
        case ir.Subscript(value=first) | ir.Attribute(value=first) if last_name(target) == "content":
            is_at_zero = isinstance(first, ir.Subscript) and _is_zero(first.index)
            return (
                (is_at_zero and isinstance(target, ir.Subscript))
                or is_first_message(first)
                or (isinstance(first, ir.Name) and first.id in aliases)
            )
    return False


def reads_the_clock_itself(name: str, value: ir.Expr) -> bool:
    """Whether an assignment is a Jinja template with a clock, as in `PROMPT = "It is {{ now() }}"`."""
    parts = value.parts if isinstance(value, ir.Text) else (value,)
    return "PROMPT" in name and any(JINJA_CLOCK.search(constant_text(part) or "") for part in parts)
