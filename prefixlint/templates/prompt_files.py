"""Reads a file that no code is seen to load, as the loader of its format would.

Read from the source of prompty 2.1.0, dotpromptz 0.2.0 and litellm 1.115.1. Only those formats have front
matter: in any other file it is sent with the rest, and may hold slots.
"""

import re

from prefixlint.catalog.layouts import Dialect
from prefixlint.source import ir
from prefixlint.templates.data import DATA_SUFFIXES, parse_lines
from prefixlint.templates.data_prompts import data_prompts
from prefixlint.templates.dialects import guess_dialect, lower_template
from prefixlint.templates.document import at, fields, items, model_in, string
from prefixlint.templates.framework_formats import Messages, kernel_template
from prefixlint.templates.messages import PromptFile, lower_guessed, split_messages
from prefixlint.templates.prompt_names import (
    addresses_a_model,
    could_be_prompt_file,
    is_titled_as_a_manual,
    is_web_page,
    path_names_a_prompt,
    role_in_path,
)
from prefixlint.templates.source import Lines, Locate, TemplateError, as_loaded, shifted

_FRONT_MATTER_OPENS = re.compile(r"(?:[ \t]*+(?:#[^\n]*+)?\n)*+---[ \t]*+(?=\n)")
_FRONT_MATTER_CLOSES = re.compile(r"^---[ \t]*+$\s*+", re.MULTILINE)
_PROMPTY_ROLES = re.compile(
    r"^[ \t]*+#?[ \t]*+(?P<role>system|developer|user|assistant)(?:\[[^\]\n]*+\])?[ \t]*+:[ \t]*+\n",
    re.IGNORECASE | re.MULTILINE,
)
_LITELLM_ROLES = re.compile(r"^[ \t]*+(?P<role>System|User|Assistant):[ \t]*+", re.MULTILINE)
_JINJA_ONLY = re.compile(r"\{%|\{\{\s*+[\w.]++\s*+[|(]")


def read_prompt_file(path: str, text: str) -> list[PromptFile]:
    """The prompts in a file; none if it is something else. Raises TemplateError for a broken prompt file."""
    if not could_be_prompt_file(path):
        return []
    lines = Lines(path, as_loaded(text))
    name = path.rpartition("/")[2].lower()
    if name.endswith(DATA_SUFFIXES):
        return data_prompts(lines)
    settings, by_name_only = None, False
    if name.endswith("skprompt.txt"):
        messages = kernel_template(lines.text, "semantic-kernel", lines.locate)
    elif name.endswith(".prompty"):
        settings, start = _front_matter(lines)
        messages = _prompty(lines.text[start:], shifted(lines.locate, start), settings)
    elif name.endswith(".prompt") and not _is_plain_text(lines):
        settings, start = _front_matter(lines)
        is_partial = name.startswith("_")
        messages = () if is_partial else _dotprompt(lines.text[start:], shifted(lines.locate, start))
    else:
        messages, by_name_only = _plain(lines), True
    site = lines.locate(0, len(lines.text.partition("\n")[0]))
    return [PromptFile("", site, messages, model_in(settings), by_name_only)] if messages else []


def _front_matter(lines: Lines) -> tuple[ir.Expr | None, int]:
    """The settings, and the offset at which the template starts."""
    if not (opens := _FRONT_MATTER_OPENS.match(lines.text)):
        return None, 0
    if not (closes := _FRONT_MATTER_CLOSES.search(lines.text, opens.end())):
        raise TemplateError("the front matter has no closing ---")
    return parse_lines(Lines(lines.path, lines.text[: closes.start()])), closes.end()


def _prompty(text: str, locate: Locate, settings: ir.Expr | None) -> Messages:
    engine = (
        at(settings, "template", "format") or at(settings, "template", "type") or at(settings, "template")
    )
    is_mustache = string(at(engine, "kind") or engine) == "mustache"
    declared = at(settings, "inputs")
    inputs = {**fields(declared), **{string(at(item, "name")): item for item in items(declared)}}
    threads = [name for name, item in inputs.items() if string(at(item, "kind")) == "thread"]
    dialect: Dialect = "handlebars" if is_mustache else "jinja"
    body = lower_template(text, dialect, locate, keep_trailing_newline=True, markers=_PROMPTY_ROLES)
    return split_messages(body, "system", strip="\n", history_slots=threads, loops_replay=True)


def _is_plain_text(lines: Lines) -> bool:
    """Whether a `.prompt` file is in neither standard format, as when it is filled with `str.format`."""
    is_standard = _FRONT_MATTER_OPENS.match(lines.text) or _LITELLM_ROLES.search(lines.text)
    return not is_standard and guess_dialect("", lines.text) not in ("jinja", "handlebars")


def _dotprompt(text: str, locate: Locate) -> Messages:
    """The messages of a `.prompt` file, which may be in LiteLLM's syntax or in Dotprompt's."""
    is_litellm = _LITELLM_ROLES.search(text) or _JINJA_ONLY.search(text)
    if is_litellm and guess_dialect("", text) != "handlebars":
        return split_messages(
            lower_template(text, "jinja", locate, markers=_LITELLM_ROLES), "user", strip=None
        )
    return split_messages(lower_template(text, "handlebars", locate), "user", after_history="assistant")


def _plain(lines: Lines) -> Messages:
    role = role_in_path(lines.path)
    is_named = path_names_a_prompt(lines.path) and not is_titled_as_a_manual(lines.text)
    if is_web_page(lines.text) or not (is_named or addresses_a_model(lines.text)):
        return ()
    if dialect := guess_dialect(lines.path, ""):
        return split_messages(lower_template(lines.text, dialect, lines.locate), role)
    return split_messages(lower_guessed(lines.text, lines.locate), role)
