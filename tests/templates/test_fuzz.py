"""Any text is either read or refused with a reason: no reader may crash."""

import re
from contextlib import suppress
from typing import get_args

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from prefixlint.catalog.layouts import Dialect
from prefixlint.semantics.safe_regex import compile_safe
from prefixlint.source.encodings import decoded_as_stated
from prefixlint.source.syntax import walk
from prefixlint.templates.data import parse_data
from prefixlint.templates.dialects import lower_template
from prefixlint.templates.prompt_files import read_prompt_file
from prefixlint.templates.source import Lines, TemplateError

briefly = settings(max_examples=60, deadline=None, derandomize=True, database=None)

DATA = [
    *"[]{}=:,.\"'#;-|>&*!% \t\n\r\\",
    "a",
    "1",
    "é",
    '"""',
    "<<",
    "---\n",
    "[s]\n",
    "[DEFAULT]\n",
    "k = v\n",
]
TEMPLATE = [
    *"{}()[]|.,=$~#/>^!\\\"' \n\r",
    *("{{", "}}", "{%", "%}", "a", "1", "{{a}}", "{{#each a}}", "{{/each}}", "{{else}}", "{% if a %}"),
    *("{% endif %}", "{% for a in b %}", "{% endfor %}", "{% set a", "{{ a|", "map(", "join", "system:\n"),
]
ATOMS = [
    atom + repeat
    for atom in ("a", "b", r"\s", r"\w", r"\{", "[ab]")
    for repeat in ("", "*", "+", "?", "+?", "{1,2}")
]


def texts(words):
    return st.lists(st.sampled_from(words), max_size=14).map("".join)


@pytest.mark.parametrize("suffix", ["ini", "json", "toml", "yaml"])
@briefly
@given(text=texts(DATA))
def test_data_is_read_or_refused(suffix, text):
    with suppress(TemplateError):
        assert all(node.site.line >= 1 for node in walk(parse_data(f"a.{suffix}", text)))


@pytest.mark.parametrize("dialect", get_args(Dialect))
@briefly
@given(text=texts(TEMPLATE))
def test_a_template_is_lowered_or_refused(dialect, text):
    with suppress(TemplateError):
        body = lower_template(text, dialect, Lines("t", text).locate)
        assert all(node.site.path == "t" for statement in body for node in walk(statement))


@pytest.mark.parametrize("path", ["a.prompty", "a.prompt", "prompts/a.md", "prompts/a.yaml"])
@briefly
@given(text=texts([*TEMPLATE, "---\n", "prompt: ", "- ", "role: user", "content: "]))
def test_a_prompt_file_is_read_or_refused(path, text):
    with suppress(TemplateError):
        assert all(prompt.messages for prompt in read_prompt_file(path, text))


@briefly
@given(st.sampled_from(["utf-16", "gbk", "idna", "hex", "rot13", "undefined", "punycode", "x"]), st.binary())
def test_a_stated_encoding_gives_text_or_nothing(encoding, data):
    text = decoded_as_stated("a.txt", data, [f'open("a.txt", encoding="{encoding}")'])
    assert text is None or text == data.decode(encoding).removeprefix("\ufeff")


@briefly
@given(
    st.lists(st.sampled_from(ATOMS), max_size=4).map(lambda rest: "a" + "".join(rest)),
    st.text("ab {\n", max_size=12),
)
def test_a_safe_pattern_matches_as_python_does(pattern, text):
    if safe := compile_safe(pattern, 0):
        assert [one.span() for one in safe.matches(text)] == [
            one.span() for one in re.finditer(pattern, text)
        ]
