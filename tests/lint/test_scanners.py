"""The scanners of comments, code and templates on odd text. One that backtracks here never ends."""

import random
import re

import pytest

from prefixlint.findings.comments import find_ignores
from prefixlint.findings.fingerprints import unformatted
from prefixlint.fixes.dates import date_format
from prefixlint.fixes.snippets import snippets_around
from prefixlint.fixes.template import CHANGING, _written_slots

IGNORE = "# prefixlint: ignore[r]"
BITS = [*"\"'\\\n\n #(){}$%:|<>a", '"""', "{{", "}}", "{%", "%}", "{#", "#}", "<a>", "</a>", "%H", "%d"]
BITS += [IGNORE, "f", "above", "Now: ", "```", CHANGING]


def texts():
    draw = random.Random(0)
    return ["".join(draw.choices(BITS, k=draw.randint(1, 14))) for _ in range(2000)]


@pytest.mark.parametrize("path", ["a.py", "a.yaml", "a.j2"])
def test_an_ignore_comment_is_where_its_site_says(path):
    found = [(text, each.site) for text in texts() for each in find_ignores(path, text)]
    assert found
    for text, site in found:
        assert text.split("\n")[site.line - 1][site.column - 1 : site.end_column - 1].endswith("ignore[r]")


def test_slots_are_those_that_the_plain_pattern_finds():
    plain = re.compile(r"(?s)\{%.*?%\}|\{#.*?#\}|\{\{.*?\}\}|\$?\{[^{}\n]*\}|\$\w+")
    for text in texts():
        found = [slot.span for slot in _written_slots(text, 0, len(text))]
        assert found == [each.span() for each in plain.finditer(text)]


def test_a_snippet_holds_its_slot_and_a_date_format_only_shrinks():
    for text in texts():
        view = f"Now: {CHANGING}\n{text}"
        for snippet in snippets_around(view, [5]) or ():
            assert snippet.cut[0] <= snippet.span[0] <= 5 < snippet.span[1] <= snippet.cut[1]
        assert len(date_format(text) or "") < len(text)


def test_long_runs_of_what_is_never_closed():
    assert find_ignores("a.py", f"{IGNORE}\n" + '"\\' * 200_000) == []
    assert len(find_ignores("a.py", f"{IGNORE}\n" * 5000)) == 5000
    assert unformatted("don't " + "\\a" * 200).startswith('don"t')
    assert not list(_written_slots("{%" * 50_000, 0, 100_000))


def test_a_comment_is_found_behind_a_string_that_only_newer_pythons_read():
    (ignore,) = find_ignores("a.py", f"""a = f"{{b["it's"]}}"  {IGNORE}\n""")
    assert ignore.lines == (1, 1)
