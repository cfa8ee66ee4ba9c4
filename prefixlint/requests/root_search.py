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

_Q = "[\"']"
_SHAPES = {
    "role ": (
        rf"role{_Q}?\s*[:=]\s*(?:(?:{_Q}|[\w.]+\.)(?i:system|developer)\b(?!{_Q}\s*\])"
        rf"|{_Q}user{_Q},\s*{_Q}?(?:content|parts){_Q}?\s*[:=]\s*"
        rf"(?:f{_Q}|\(|\[|[\w.]*(?:prompt|PROMPT|template|TEMPLATE|\.format)))"
    ),
    " system ": (
        rf"system(?:(?<={_Q}system){_Q}\s*,\s*(?:f?{_Q}(?!\w+{_Q})|[A-Za-z_(])"
        rf"|(?<={_Q}system){_Q}: *(?=f{_Q}|.*\s*{_Q}messages{_Q})"
        rf"|(?<=Message\.system)\(|(?<!\wsystem)=(?:f{_Q}|[\w(\[])"
        rf"|(?<![\w.]system) = (?:f{_Q}|(?:await )?(?!platform\.)[\w.]+\())"
    ),
    "from_system ": r"system(?<=from_system)\(",
    "System": r"System(?:Prompt|Chat)?(?:Message|Msg|Part)(?:Param)?\(",
    "Message ": (
        r"Message(?:(?<=DeveloperMessage)\(|(?:(?<=HumanMessage)|(?<=UserMessage))"
        rf"\(\s*(?:content=)?(?:f{_Q}|[\w.]*(?:prompt|PROMPT)))"
    ),
    "sys": (
        r"sys(?:tem)?_(?:prompt|message|msg|instructions?|content|text|parts|sections|blocks)\w*[\"'\]]*\s*"
        rf"(?::[^=\n(]{{1,40}})?\+?=(?!=)(?!\s*(?:None|False|True|{_Q}{{2}}(?!{_Q})))"
    ),
    "SYS": r"SYS(?:TEM)?_(?:PROMPT|MESSAGE|INSTRUCTIONS?)\s*(?::[^=\n]{1,40})?\+?=(?!=)",
    "system_m": r"system_m(?:essage|sg)\([^()\n]*\)(?:,|\] *\+)",
    "system_prompt ": r"system_prompt\.append\(",
    "_system_": rf"\.{shapes.SETS_THE_SYSTEM_TEXT}\(",
    "_instructions ": rf"\.{shapes.SETS_THE_SYSTEM_TEXT}\(",
    "instruction": (
        rf"instructions?(?:\s*\+?=(?!=)\s*(?:f{_Q}|\(|\[|\w+[.(]\w)|=(?!None|self\.|instructions?\b)\w"
        rf"|(?<={_Q}instructions){_Q}:(?=[^\n]*\s*{_Q}input{_Q}:))"
    ),
    " You ": r'You are(?:(?<=f"You are)|(?<=f"""You are)|(?<=f"""\nYou are)) (?:an? |the |[A-Z{])',
    "你是": r'你是(?:(?<=f"你是)|(?<=f"""你是)|(?<=f"""\n你是))',
    "now ": shapes.JINJA_CLOCK.pattern,
    "PROMPT": r"PROMPT\w*\.(?:format|render|(?:safe_)?substitute)\(",
    "prompt ": r'prompt = f"""[^"]{400}',
    " messages ": rf"messages(?<={_Q}messages){_Q}: *\[",
    " content ": rf"\[0\](?:\[{_Q}content{_Q}\]|\.content)\s*\+?=(?!=)",
    "llm": rf"llm\w*{shapes.ASKS}\(\s*(?:messages=)?(?!messages[,)]|prompt[,)])[\w\[]",
    "model ": rf"model{shapes.ASKS}\(\s*(?:messages=)?(?!messages[,)]|prompt[,)])[\w\[]",
    "provider ": rf"provider{shapes.ASKS}\(\s*(?:messages=)?(?!messages[,)])[\w\[]",
    "cache_control ": rf"cache_control{_Q}\s*:",
    "prompt_cache_key ": rf"prompt_cache_key(?:{_Q}\]?)?\s*[:=,]",
    "cache_salt ": rf"cache_salt(?:{_Q}\]?)?\s*[:=]",
}
"""Each pattern is filed under a part of a word that a match must hold. A space stands for the word's edge.

A pattern starts with fixed text, which is what makes a search quick.
"""
_TOOL_SHAPES = {
    "description ": (
        rf"description(?:(?<=def description)\(|{_Q}?\s*[:=]\s*(?:\(\s*(?:{_Q}.*\n\s*)*)?"
        rf"(?:f{_Q}|[\w.]+\.format\(|[A-Za-z_]\w*_\w*\())"
    ),
    "enum ": rf"enum{_Q}(?:\] = list\(|\s*:\s*(?:list\(|\[\*|\[\w[^\]]* for |[a-z_]))",
    "required ": rf"required{_Q}(?:\] = list\(|\s*:\s*(?:list\(|\[\*|\[\w[^\]]* for ))",
    "bind_tools ": r"bind_tools\(",
    "tools ": r"tools ?= ?list\(set\(",
    "": rf"\[\s*\{{\s*{_Q}(?:type{_Q}: {_Q}function{_Q}|name{_Q}: \w+\.)",
}
"""Likewise, for a module that speaks of tools."""
_BUILDER = re.compile(
    rf"def ({shapes.BUILDS}"
    r"|\w*(?:prompt|system|instruction|tool|function_|_messages|_history|definitions|schemas)\w*)\("
)
_GIVES_A_RESULT = re.compile(r"\b(?:return|yield) (?!None|self\.\w+\n)")
_FINDS_THE_SYSTEM_MESSAGE = (r"== [\"']system[\"']", r"messages\[0\](?:\)|\.copy\(\))?\n")
_ASSIGNS_CONTENT = re.compile(r"content(?:[\"']\]|(?<=\.content)) \+?= ")


def definitions_in(world: World, module: Module) -> list[Definition]:
    """The definitions of a module that may hold a prompt or reshape a history, in source order."""
    found = {*_holding_a_shape(world, module), *rewriting.definitions_in(world, module)}
    found.update(_builders(module), _editing_the_system_message(module))
    return sorted((one for one in found if one.kind != "class"), key=lambda one: one.span.start)


def _holding_a_shape(world: World, module: Module) -> Iterator[Definition]:
    """The definitions whose code matches a pattern for a message, a tool or a call to a model."""
    words = f" {' '.join(module.words)} "
    shaped = _SHAPES | _TOOL_SHAPES if "Tool" in words or "tool" in words else _SHAPES
    own = [re.compile(pattern) for word, pattern in shaped.items() if word in words]
    calls = world.sdks.patterns_for(module.text) + world.frameworks.patterns_for(module, world.index.heirs())
    for pattern in (*own, *calls):
        for match in pattern.finditer(module.text):
            offset, definition = match.start(), module.definition_at(match.start())
            # The mask blanks strings and comments, so a match in a docstring or comment has no code by it.
            if definition and module.mask[max(offset - 6, 0) : offset + 24].strip():
                yield definition


def _builders(module: Module) -> Iterator[Definition]:
    """The functions whose names say that they return a prompt or tools, and those that hold one."""
    for match in _BUILDER.finditer(module.mask):
        if function := module.definition_at(match.start()):
            is_plain = shapes.builds_the_system_text(function) or tool_shapes.lists_its_tools(function)
            if is_plain or (shapes.builder_role(match[1]) and _GIVES_A_RESULT.search(function.text)):
                yield function


def _editing_the_system_message(module: Module) -> Iterator[Definition]:
    for pattern in _FINDS_THE_SYSTEM_MESSAGE if "content" in module.words else ():
        for match in re.finditer(pattern, module.text):
            definition = module.definition_at(match.start())
            if definition and definition.kind == "function" and _ASSIGNS_CONTENT.search(definition.text):
                yield definition
