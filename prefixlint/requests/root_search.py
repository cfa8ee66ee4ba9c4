"""Finding, by text search alone, the definitions that may hold a prompt.

The search errs towards too many. `anchor_nodes` looks at the syntax of each, and drops the empty ones.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from prefixlint.interpreter.world import World
from prefixlint.requests import rewriting, shapes, tool_shapes
from prefixlint.source.module import Definition, Module

Root = Definition | str
"""A definition, or the path of a prompt file."""

_QUOTE = "[\"']"
# Each pattern starts with fixed text, which is what makes a search quick. The key is a cheaper first test.
_SHAPES = [
    (word, re.compile(pattern))
    for word, pattern in (
        ("role", rf"role{_QUOTE}?\s*[:=]\s*(?:{_QUOTE}|[\w.]+\.)(?i:system|developer)\b(?![\"']\s*\])"),
        (
            "role",
            rf"role{_QUOTE}?\s*[:=]\s*{_QUOTE}user{_QUOTE},\s*{_QUOTE}?(?:content|parts){_QUOTE}?\s*[:=]\s*"
            rf"(?:f{_QUOTE}|\(|\[|[\w.]*(?:prompt|PROMPT|template|TEMPLATE|\.format))",
        ),
        ("system", rf"system(?<={_QUOTE}system){_QUOTE}\s*,\s*(?:f?{_QUOTE}(?!\w+{_QUOTE})|[A-Za-z_(])"),
        ("system", r"system(?<=from_system)\(|system(?<=Message\.system)\("),
        ("System", r"System(?:Prompt|Chat)?(?:Message|Msg|Part)(?:Param)?\("),
        (
            "Message",
            r"Message(?:(?<=HumanMessage)|(?<=UserMessage))\(\s*(?:content=)?(?:f[\"']|[\w.]*(?:prompt|PROMPT))",
        ),
        ("Message", r"Message(?<=DeveloperMessage)\("),
        (
            "sys",
            r"sys(?:tem)?_(?:prompt|message|msg|instructions?|content|text|parts|sections|blocks)\w*[\"'\]]*\s*"
            r"(?::[^=\n(]{1,40})?\+?=(?!=)(?!\s*(?:None|False|True|[\"']{2}(?![\"'])))",
        ),
        ("SYS", r"SYS(?:TEM)?_(?:PROMPT|MESSAGE|INSTRUCTIONS?)\s*(?::[^=\n]{1,40})?\+?=(?!=)"),
        ("system", r"system(?<!\wsystem)=(?:f[\"']|[\w(\[])"),
        ("system = f", r"system(?<![\w.]system) = f[\"']"),
        ("system = ", r"system(?<![\w.]system) = (?:await )?(?!platform\.)[\w.]+\("),
        ("now(", shapes.JINJA_CLOCK.pattern),
        ("system_m", r"system_m(?:essage|sg)\([^()\n]*\)(?:,|\] *\+)"),
        (
            "You are",
            r"You are(?:(?<=f\"You are)|(?<=f\"\"\"You are)|(?<=f\"\"\"\nYou are)) (?:an? |the |[A-Z{])",
        ),
        ("你是", r"你是(?:(?<=f\"你是)|(?<=f\"\"\"你是)|(?<=f\"\"\"\n你是))"),
        ("instruction", r"instructions?\s*\+?=(?!=)\s*(?:f[\"']|\(|\[|\w+[.(]\w)"),
        ("instruction", r"instructions?=(?!None|self\.|instructions?\b)\w"),
        ("messages", rf"messages(?<={_QUOTE}messages){_QUOTE}: *\["),
        ("system", rf"system(?<={_QUOTE}system){_QUOTE}: *(?:f{_QUOTE}|.*\s*{_QUOTE}messages{_QUOTE})"),
        ("instructions", rf"instructions(?<={_QUOTE}instructions){_QUOTE}:[^\n]*\s*{_QUOTE}input{_QUOTE}:"),
        ("llm", rf"llm\w*{shapes.ASKS}\(\s*(?:messages=)?(?!messages[,)]|prompt[,)])[\w\[]"),
        ("model", rf"model{shapes.ASKS}\(\s*(?:messages=)?(?!messages[,)]|prompt[,)])[\w\[]"),
        ("provider", rf"provider{shapes.ASKS}\(\s*(?:messages=)?(?!messages[,)])[\w\[]"),
        ("PROMPT", r"PROMPT\w*\.(?:format|render|(?:safe_)?substitute)\("),
        ("prompt = f", r"prompt = f\"\"\"[^\"]{400}"),
        ("system_prompt.append", r"system_prompt\.append\("),
        ("_system_", rf"\.{shapes.SETS_THE_SYSTEM_TEXT}\("),
        ("_instructions(", rf"\.{shapes.SETS_THE_SYSTEM_TEXT}\("),
        ("cache_control", rf"cache_control{_QUOTE}\s*:"),
        ("prompt_cache_key", rf"prompt_cache_key(?:{_QUOTE}\]?)?\s*[:=,]"),
        ("cache_salt", rf"cache_salt(?:{_QUOTE}\]?)?\s*[:=]"),
        ("[0]", rf"\[0\](?:\[{_QUOTE}content{_QUOTE}\]|\.content)\s*\+?=(?!=)"),
    )
]
_TOOL_SHAPES = [
    re.compile(
        rf"description{_QUOTE}?\s*[:=]\s*(?:\(\s*(?:{_QUOTE}.*\n\s*)*)?"
        rf"(?:f{_QUOTE}|[\w.]+\.format\(|[A-Za-z_]\w*_\w*\()"
    ),
    re.compile(rf"enum{_QUOTE}\s*:\s*(?:list\(|\[\*|\[\w[^\]]* for |[a-z_])"),
    re.compile(rf"required{_QUOTE}\s*:\s*(?:list\(|\[\*|\[\w[^\]]* for )"),
    re.compile(rf"\[{_QUOTE}(?:enum|required){_QUOTE}\] = list\("),
    re.compile(r"def description\("),
    re.compile(r"bind_tools\("),
    re.compile(r"tools ?= ?list\(set\("),
    re.compile(rf"\[\s*\{{\s*{_QUOTE}(?:type{_QUOTE}: {_QUOTE}function{_QUOTE}|name{_QUOTE}: \w+\.)"),
]
_BUILDER = re.compile(r"def (\w*(?:prompt|system|instruction|tool|function_|_messages|_history)\w*)\(")
_PLAIN_BUILDER = re.compile(rf"def (?:{shapes.BUILDS}|\w*(?:definitions|schemas))\(")
_GIVES_A_RESULT = re.compile(r"\b(?:return|yield) (?!None|self\.\w+\n)")
_TESTS_THE_ROLE = re.compile(r"== [\"']system[\"']")
_TAKES_THE_FIRST = re.compile(r"messages\[0\](?:\)|\.copy\(\))?\n")
_ASSIGNS_CONTENT = re.compile(r"content(?:[\"']\]|(?<=\.content)) \+?= ")


def definitions_in(world: World, module: Module) -> list[Definition]:
    """The definitions of a module that may hold a prompt or reshape a history, in source order."""
    found = {*_holding_a_shape(world, module), *rewriting.definitions_in(world, module)}
    found.update(_editing_the_system_message(module))
    return sorted(found, key=lambda definition: definition.span.start)


def _holding_a_shape(world: World, module: Module) -> Iterator[Definition]:
    for offset in _offsets(world, module):
        definition = module.definition_at(offset)
        # The mask blanks strings and comments, so a match in a docstring or comment has no code next to it.
        is_code = module.mask[max(offset - 6, 0) : offset + 24].strip()
        if definition is not None and definition.kind != "class" and is_code:
            yield definition


def _editing_the_system_message(module: Module) -> Iterator[Definition]:
    for match in (*_TESTS_THE_ROLE.finditer(module.text), *_TAKES_THE_FIRST.finditer(module.text)):
        definition = module.definition_at(match.start())
        if definition and definition.kind == "function" and _ASSIGNS_CONTENT.search(definition.text):
            yield definition


def _offsets(world: World, module: Module) -> Iterator[int]:
    """Where the module's text matches a pattern for a message, a tool, a model call or a builder."""
    text = module.text
    patterns = [pattern for word, pattern in _SHAPES if word in text]
    patterns += _TOOL_SHAPES if "Tool" in text or "tool" in text else []
    patterns += world.sdks.patterns_for(text) + world.frameworks.patterns_for(world.project, module)
    for pattern in patterns:
        yield from (match.start() for match in pattern.finditer(text))
    for match in _BUILDER.finditer(text):
        definition = module.definition_at(match.start()) if shapes.builder_role(match[1]) else None
        if definition and _GIVES_A_RESULT.search(definition.text):
            yield match.start()
    for match in _PLAIN_BUILDER.finditer(text):
        definition = module.definition_at(match.start())
        if definition and (
            shapes.builds_the_system_text(definition) or tool_shapes.lists_its_tools(definition)
        ):
            yield match.start()
