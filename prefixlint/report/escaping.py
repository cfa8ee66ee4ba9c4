"""Keeping users' text as text: nothing in it may act on a terminal, a CI log or a parser."""

import json
import re
from collections.abc import Iterable

# Controls, line separators, bidi controls, zero-width spaces, lone surrogates and tag characters.
# Joiners stay, since ordinary words and emoji need them.
_UNPRINTABLE = (
    r"[\x00-\x1f\x7f-\x9f\u061c\u200b\u200e\u200f\u2028-\u202e\u2060-\u2069\ud800-\udfff\ufeff"
    r"\ufff9-\uffff\U000e0000-\U000e007f]"
)
# GitHub, Azure Pipelines and TeamCity obey these anywhere in a line of the log.
_LOG_COMMAND_BRACKET = r"(?<=##)\[|(?<=##vso)\[|(?<=##teamcity)\["

_UNSAFE_IN_TEXT = re.compile(f"{_UNPRINTABLE}|{_LOG_COMMAND_BRACKET}")
_UNSAFE_IN_JSON = re.compile(rf"[^\x00-\x7e]|{_LOG_COMMAND_BRACKET}")
_LEADING_COMMAND = re.compile(r"^((?:[^\S\n]|\x1b\[[\d;]*m)*)::", re.MULTILINE)


def visible(text: str) -> str:
    """One line, with a backslash escape for each character that would hide or act.

    A prefix of the text gives a prefix of the result, so columns can be mapped through it.
    """
    return _UNSAFE_IN_TEXT.sub(_backslashed, text)


def _backslashed(match: re.Match[str]) -> str:
    return r"\[" if match[0] == "[" else match[0].encode("unicode_escape").decode()


def log_text(lines: Iterable[str]) -> str:
    """Join lines so that none opens with `::`, which GitHub would run as a workflow command."""
    return _LEADING_COMMAND.sub(r"\1\\::", "\n".join(lines)) + "\n"


def json_text(document: object, *, indent: int | None = 2) -> str:
    """ASCII JSON that decodes to the same text, but for lone surrogates, which strict parsers reject."""
    separators = (",", ": " if indent else ":")
    text = json.dumps(document, ensure_ascii=False, indent=indent, separators=separators)
    return _UNSAFE_IN_JSON.sub(_json_escaped, text) + "\n"


def _json_escaped(match: re.Match[str]) -> str:
    character = match[0]
    if character == "[":
        return r"\u005b"
    if "\ud800" <= character <= "\udfff":
        character = visible(character)
    return json.dumps(character)[1:-1]
