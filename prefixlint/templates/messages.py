"""A prompt that a file holds, and how one template divides into messages."""

import re
from collections.abc import Iterable, Iterator

from msgspec import Struct
from msgspec.structs import replace

from prefixlint.model.site import Site
from prefixlint.source import ir
from prefixlint.source.ir import Body
from prefixlint.templates.dialects import guess_dialect, lower_template
from prefixlint.templates.output import ROLE_SWITCH, write
from prefixlint.templates.source import Locate, TemplateError

MESSAGE_ROLES = ("system", "user", "assistant", "history")

MAX_MESSAGES = 1000
"""In one prompt. More is a transcript, and each message repeats the template's definitions."""

_EXAMPLE = re.compile(r"""\bf(?:"[^"\n]{0,200}"|'[^'\n]{0,200}')|```(?:ba|z)?sh(?:ell)?\n[^`]{0,5000}+```""")

_BLANK_IN_WORDS = re.compile(r"(?<![{$])\{[A-Za-z]++ [A-Za-z][\w .,/-]{0,80}+\}")
"""As in `{what you found}`. `str.format` would fail on it, so the file's braces are for the model to fill."""


class PromptMessage(Struct, frozen=True):
    role: str | None
    """One of MESSAGE_ROLES, or None when the file does not say."""
    body: Body
    """The body of a generator, as `lower_template` gives. Empty for history."""


class PromptFile(Struct, frozen=True):
    name: str
    """The dotted key inside the file, or empty for the whole file."""
    site: Site
    messages: tuple[PromptMessage, ...]
    model: str | None = None
    by_name_only: bool = False
    """No known format says that this is a prompt; only its path, its key or its wording does."""


HISTORY = PromptMessage("history", ())


def lower_guessed(text: str, locate: Locate) -> Body:
    """Lower a template of unknown dialect. If the guess fails to parse, only `{{x}}` slots are read."""
    try:
        # The braces of an f-string, and the variables of a shell script, in a code example are no slots.
        dialect = guess_dialect("", _EXAMPLE.sub("", text)) or "double-braces"
        if dialect == "braces" and _BLANK_IN_WORDS.search(text):
            dialect = "double-braces"
        return lower_template(text, dialect, locate, keep_trailing_newline=True)
    except TemplateError:
        return lower_template(text, "double-braces", locate)


def switches_role(body: Body) -> bool:
    return any(_role_of(statement) for statement in body)


def split_messages(
    body: Body,
    first_role: str | None,
    *,
    strip: str | None = "",
    history_slots: Iterable[str] = (),
    after_history: str | None = None,
    loops_replay: bool = False,
) -> tuple[PromptMessage, ...]:
    """Divide `body` at its top-level role switches. Switches inside a block stay where they are.

    `strip` is what the format's loader strips from the ends of a message, as for `str.strip`. Text that
    follows the history keeps the role before it, unless the format gives it the role `after_history`.
    `loops_replay` says that roles are written as text, so that a loop which writes `.role` is the history.
    """
    history_slots = frozenset(history_slots)
    parts: list[tuple[str | None, list[ir.Stmt]]] = [(first_role, [])]
    for statement in body:
        role = _role_of(statement)
        if role == "history" or _is_history(statement, history_slots, loops_replay):
            parts += [("history", []), (after_history or parts[-1][0], [])]
        elif role:
            parts.append((role if role in MESSAGE_ROLES else "user", []))
        else:
            parts[-1][1].append(statement)
    if len(parts) > MAX_MESSAGES:
        raise TemplateError(f"a prompt has more than {MAX_MESSAGES} messages")
    return tuple(_messages(parts, strip))


def _messages(parts: list[tuple[str | None, list[ir.Stmt]]], strip: str | None) -> Iterator[PromptMessage]:
    # Each message repeats the definitions before it, so that it can be evaluated alone.
    definitions: list[ir.Stmt] = []
    for role, body in parts:
        if role == "history":
            yield HISTORY
        elif not all(_is_definition(statement) or _is_blank(statement) for statement in body):
            body[0] = _stripped(body[0], strip, at_start=True)
            body[-1] = _stripped(body[-1], strip, at_start=False)
            yield PromptMessage(role, (*definitions, *(part for part in body if _fixed(part) != "")))
        definitions += filter(_is_definition, body)


def _written(statement: ir.Stmt) -> ir.Expr | None:
    match statement:
        case ir.Evaluate(value=ir.Yield(value=value)):
            return value
    return None


def _fixed(statement: ir.Stmt) -> str | None:
    written = _written(statement)
    return str(written.value) if isinstance(written, ir.Constant) else None


def _slot(statement: ir.Stmt) -> ir.Expr | None:
    match _written(statement):
        case ir.Text(parts=(ir.Slot(value=value),)):
            return value
    return None


def _role_of(statement: ir.Stmt) -> str | None:
    match _written(statement):
        case ir.Call(function=ir.Library(name=name), arguments=(ir.Constant(value=role),)) if (
            name == ROLE_SWITCH
        ):
            return str(role)
    return None


def _is_definition(statement: ir.Stmt) -> bool:
    return isinstance(statement, ir.Assign | ir.Function)


def _is_blank(statement: ir.Stmt) -> bool:
    text = _fixed(statement)
    return text is not None and not text.strip()


def _is_history(statement: ir.Stmt, slots: frozenset[str], loops_replay: bool) -> bool:
    if isinstance(statement, ir.For):
        return any(
            _role_of(part) == "history"
            or (loops_replay and isinstance(slot := _slot(part), ir.Attribute) and slot.name == "role")
            for part in statement.body
        )
    return isinstance(slot := _slot(statement), ir.Name) and slot.id in slots


def _stripped(statement: ir.Stmt, characters: str | None, *, at_start: bool) -> ir.Stmt:
    text, site = _fixed(statement), statement.site
    if text is None:
        return statement
    kept = text.lstrip(characters) if at_start else text.rstrip(characters)
    if at_start and site.end_line > site.line and (lines := text.count("\n") - kept.count("\n")):
        site = replace(site, line=min(site.line + lines, site.end_line), column=1)
    return write(ir.Constant(site, kept))
