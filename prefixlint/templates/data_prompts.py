"""Finds the prompts in a YAML, JSON or TOML file: by a framework's shape, or else by the names of keys."""

import re
from collections.abc import Iterator

from prefixlint.source import ir
from prefixlint.templates.data import parse_lines
from prefixlint.templates.dialects import guess_dialect
from prefixlint.templates.document import Document, at, fields, items, model_in, string
from prefixlint.templates.framework_formats import (
    crew_messages,
    kernel_messages,
    langchain_messages,
    promptfoo_prompts,
)
from prefixlint.templates.messages import PromptFile, PromptMessage
from prefixlint.templates.prompt_names import (
    addresses_a_model,
    names_a_prompt,
    path_names_a_prompt,
    role_in_name,
    role_in_path,
    words_of,
)
from prefixlint.templates.source import Lines, TemplateError

# Searching is far faster than parsing, and most settings files have none of these keys.
_TELLING_KEY = re.compile(
    r"""(?:prompts?|template|instructions?|system|system_?message|role|backstory|expected_output|_type)"""
    r"""["']?[ \t]*+[:=\]]""",
    re.IGNORECASE,
)
_NOT_SENT = frozenset(
    {"description", "examples", "tests", "testData", "evaluators", "properties", "metadata", "$defs"}
)
# A file name, a URL, an identifier or a setting from the environment.
_REFERENCE = re.compile(r"[\w./\\:@~*-]*+|\$\{[^{}]*+\}|\$\w++", re.ASCII)
_BARE_KEYS = (["system"], ["user"], ["human"], ["developer"], ["instruction"], ["instructions"], ["prompt"])


def data_prompts(lines: Lines) -> list[PromptFile]:
    path = lines.path.lower()
    is_named = path_names_a_prompt(lines.path)
    is_promptfoo = "promptfooconfig" in path.rpartition("/")[2]
    if not (is_named or _TELLING_KEY.search(lines.text)):
        return []
    try:
        root = parse_lines(lines)
    except TemplateError:
        if is_named or is_promptfoo or lines.path.endswith(("agents.yaml", "tasks.yaml")):
            raise
        # Nothing says that this is a prompt, and a Helm chart is not meant to parse.
        return []
    document = Document(lines)
    if is_promptfoo:
        return list(promptfoo_prompts(document, root))
    if path.endswith((".prompt.yml", ".prompt.yaml")) and (
        chat := document.chat(at(root, "messages"), "double-braces")
    ):
        return [PromptFile("", root.site, chat, model_in(root))]
    return list(_search(document, root, (), None, is_named))


def _search(
    document: Document, node: ir.Expr, keys: tuple[str, ...], model: str | None, is_named: bool
) -> Iterator[PromptFile]:
    """The prompts at or below `node`. `is_named` says that the path, or a key above it, names a prompt."""
    name = ".".join(keys)
    model = model_in(node) or model
    for read in (langchain_messages, kernel_messages, crew_messages):
        if messages := read(document, node):
            settings = fields(at(node, "execution_settings")).values()
            yield PromptFile(name, node.site, messages, next(filter(None, map(model_in, settings)), model))
            return
    if chat := document.chat(node, None):
        if is_named or chat[0].role == "system":
            yield PromptFile(name, node.site, chat, model, by_name_only=True)
        return
    children = {key: value for key, value in fields(node).items() if key not in _NOT_SENT}
    texts = {key: value for key, value in children.items() if _is_text(value)}
    yield from _keyed_prompts(document, texts, keys, model, is_named or model_in(node) is not None, is_named)
    for key, child in (*children.items(), *((str(index), item) for index, item in enumerate(items(node)))):
        if not isinstance(child, ir.Constant):
            yield from _search(document, child, (*keys, key), model, is_named or names_a_prompt(key))


def _is_text(node: ir.Expr) -> bool:
    return any(not _REFERENCE.fullmatch(string(part).strip()) for part in items(node) or (node,))


def _keyed_prompts(
    document: Document,
    texts: dict[str, ir.Expr],
    keys: tuple[str, ...],
    model: str | None,
    is_for_a_model: bool,
    is_named: bool,
) -> Iterator[PromptFile]:
    roles = {key: role_in_name(key) for key in texts}
    users = {_subject(key): key for key in texts if roles[key] == "user"}
    pairs = {key: users[_subject(key)] for key in texts if roles[key] == "system" and _subject(key) in users}
    paired = set(pairs.values())
    for key, node in texts.items():
        text = string(node)
        if key in paired:
            continue
        if words_of(key) in _BARE_KEYS:
            # `instructions` may be for a person, and `prompt` for a terminal.
            is_prompt = key in pairs or is_for_a_model or addresses_a_model(text)
        elif names_a_prompt(key):
            is_prompt = bool(text or roles[key])
        elif roles[key] == "system" and addresses_a_model(text):
            is_prompt = True
        else:
            is_prompt = is_named and (addresses_a_model(text) or guess_dialect("", text) is not None)
        if is_prompt:
            role = roles[key] or (role_in_name(keys[-1]) if keys else role_in_path(document.lines.path))
            messages = [PromptMessage(role, document.lower(node, None))]
            if key in pairs:
                messages.append(PromptMessage("user", document.lower(texts[pairs.pop(key)], None)))
            yield PromptFile(".".join((*keys, key)), node.site, tuple(messages), model, by_name_only=True)


def _subject(key: str) -> tuple[str, ...]:
    """A key without its generic words, so that `judge_system_prompt` pairs with `judge_user_message`."""
    generic = r"(?i)system|sys|developer|user|human|prompt|message|msg|template|instructions?"
    return tuple(re.findall(r"[^\W_]+", re.sub(generic, " ", key)))
