"""The frameworks that keep prompts in YAML or JSON. Each reader gives no messages for a shape not its own.

Read from the source of crewai 1.15.56, langchain-core 1.9.8 and semantic-kernel 1.45.0.
"""

import re
from collections.abc import Iterator

from prefixlint.catalog.formats import prompt_formats
from prefixlint.catalog.layouts import Dialect
from prefixlint.source import ir
from prefixlint.source.ir import Body
from prefixlint.templates.data_json import parse_json
from prefixlint.templates.dialects import MESSAGE_TAGS, lower_template
from prefixlint.templates.document import Document, at, fields, items, string
from prefixlint.templates.messages import HISTORY, PromptFile, PromptMessage, split_messages, switches_role
from prefixlint.templates.output import assign, call, joined, write, write_slot
from prefixlint.templates.source import Lines, Locate, TemplateError

Messages = tuple[PromptMessage, ...]

_PROMPTFOO_PROVIDER = re.compile(r"^\w+:(?:(?:chat|completion|messages|responses):)?")


def crew_messages(document: Document, node: ir.Expr) -> Messages:
    own = fields(node)
    for role, layout in prompt_formats().crew_layouts.items():
        if all(string(own.get(key)) for key in layout):
            body: Body = ()
            for key, lead in layout.items():
                start = document.locator(own[key])(0, 0)
                body += (write(ir.Constant(start, lead)), *document.lower(own[key], "braces"))
            return (PromptMessage(role, body),)
    return ()


def kernel_messages(document: Document, node: ir.Expr) -> Messages:
    own = fields(node)
    template = own.get("template")
    is_kernel = "execution_settings" in own or {"template_format", "name"} <= own.keys()
    if not (template and string(template) and is_kernel):
        return ()
    dialect = _dialect_of(node, "semantic-kernel")
    return kernel_template(string(template), dialect, document.locator(template))


def _dialect_of(node: ir.Expr | None, default: Dialect) -> Dialect:
    return prompt_formats().template_formats.get(string(at(node, "template_format")), default)


def kernel_template(text: str, dialect: Dialect, locate: Locate) -> Messages:
    body = lower_template(text, dialect, locate, markers=MESSAGE_TAGS)
    messages = split_messages(
        body,
        "system",
        strip=None,
        history_slots=("chat_history", "history"),
        after_history="user",
        loops_replay=True,
    )
    # Text with no markup at all is sent as one user message.
    is_plain = len(messages) == 1 and not switches_role(body)
    return split_messages(body, "user", strip=None) if is_plain else messages


def langchain_messages(document: Document, node: ir.Expr) -> Messages:
    match string(at(node, "_type")):
        case "prompt":
            body = _langchain_template(document, node, "template")
        case "few_shot":
            body = tuple(_few_shot(document, node))
        case "chat":
            # The loader keeps only the first message, and makes it the user's.
            first = next(iter(items(at(node, "messages"))), None)
            return (PromptMessage("user", _langchain_template(document, at(first, "prompt"), "template")),)
        case _:
            return tuple(_serialised(document, node)) if at(node, "lc") else ()
    return (PromptMessage(None, body),) if body else ()


def _langchain_template(document: Document, node: ir.Expr | None, key: str) -> Body:
    if (path := at(node, f"{key}_path")) and string(path):
        return (write(call(path.site, "template.include", path)),)
    return document.lower(at(node, key), _dialect_of(node, "f-string"))


def _few_shot(document: Document, node: ir.Expr) -> Iterator[ir.Stmt]:
    site = node.site
    separator = write(ir.Constant(site, string(at(node, "example_separator")) or "\n\n"))
    if prefix := _langchain_template(document, node, "prefix"):
        yield from (*prefix, separator)
    if examples := items(at(node, "examples")):
        example = ir.Name(site, "<example>")
        names = (assign(site, name, ir.Attribute(site, example, name)) for name in fields(examples[0]))
        body = (*names, *_langchain_template(document, at(node, "example_prompt"), "template"), separator)
        # In a function of its own, so that an example's `input` is not taken for the suffix's.
        yield write_slot(
            site, joined(site, (ir.For(site, example, ir.Display(site, "list", examples), body),))
        )
    yield from _langchain_template(document, node, "suffix")


def _serialised(document: Document, node: ir.Expr) -> Iterator[PromptMessage]:
    """The messages of a LangChain object as `dumpd` serialises it."""
    kind = "".join(map(string, items(at(node, "id"))[-1:]))
    arguments = at(node, "kwargs")
    role = prompt_formats().langchain_roles.get(kind.partition("Message")[0])
    if kind == "ChatPromptTemplate":
        for message in items(at(arguments, "messages")):
            yield from _serialised(document, message)
    elif kind == "MessagesPlaceholder":
        yield HISTORY
    elif kind == "PromptTemplate":
        yield PromptMessage(None, _langchain_template(document, arguments, "template"))
    elif isinstance(content := at(arguments, "content"), ir.Constant) and role and string(content):
        yield PromptMessage(role, (write(content),))
    elif prompt := at(arguments, "prompt"):
        parts = (
            _langchain_template(document, at(p, "kwargs"), "template") for p in items(prompt) or (prompt,)
        )
        yield PromptMessage(role, tuple(statement for part in parts for statement in part))


def promptfoo_prompts(document: Document, root: ir.Expr) -> Iterator[PromptFile]:
    provider = next(iter(items(at(root, "providers"))), None)
    named = string(at(provider, "id") or provider)
    model = _PROMPTFOO_PROVIDER.sub("", named) if ":" in named and "://" not in named else None
    prompts = at(root, "prompts")
    for index, entry in enumerate(items(prompts) or (prompts,)):
        node = at(entry, "raw") or at(entry, "id") or entry
        if node and (messages := _promptfoo_messages(document, node)):
            yield PromptFile(f"prompts.{index}", node.site, messages, model)


def _promptfoo_messages(document: Document, node: ir.Expr) -> Messages:
    text = string(node)
    if not text:
        return document.chat(node, "jinja")
    if text.startswith("file://") or re.fullmatch(r"[\w./*:-]+", text):
        if "*" in text or not text.endswith((".txt", ".md", ".j2")):
            return ()
        path = ir.Constant(node.site, text.removeprefix("file://"))
        return (PromptMessage("user", (write(call(node.site, "template.include", path)),)),)
    inner = Document(Lines(document.lines.path, text), document.locator(node))
    try:
        chat = inner.chat(parse_json(inner.lines), "jinja")
    except TemplateError:
        chat = ()
    return chat or (PromptMessage("user", document.lower(node, "jinja")),)
