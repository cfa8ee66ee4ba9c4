"""Which of a project's regular expressions are run."""

import re

import pytest

from prefixlint.semantics.safe_regex import compile_safe

TEXT = "a <m>\none</m> {{ at }} {name} <m>two</m> [x1]"


@pytest.mark.parametrize(
    "pattern", [r"(?s)<m>.*?</m>", r"<m>[^<]*</m>", r"\{\{\s*(\w+)\s*\}\}", r"{name}", r"\[(?P<n>x\d{1,2})\]"]
)
def test_a_plain_pattern_matches_as_python_does(pattern):
    expected = [(one.span(), one.groups()) for one in re.finditer(pattern, TEXT)]
    assert expected
    assert [(one.span(), one.groups()) for one in compile_safe(pattern, 0).matches(TEXT)] == expected


@pytest.mark.parametrize(
    "pattern", [r"a(a+)+b", r"a(a|a)b", r"a(a){1,30}b", r".*x", r"a\s*\nb", r"a(", "a" * 301, r"a(b)\1"]
)
def test_any_other_pattern_is_not_run(pattern):
    assert compile_safe(pattern, 0) is None


@pytest.mark.parametrize("pattern", [r"a\w*\s*x", r"a[ax]*[ax]", r"a\w+?"])
def test_a_pattern_whose_repeat_must_give_text_back_is_not_run(pattern):
    assert compile_safe(pattern, 0) is None


def test_a_wildcard_is_not_run_from_very_many_places():
    assert compile_safe("a.*b", 0).matches("a" * 10_000) is None
