"""Sites follow the lines of an edited file."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec import json

from prefixlint.model.site import Site
from prefixlint.source.moves import Gone, Moves, line_hashes


def moves(old, new):
    return Moves({"a.py": (line_hashes("\n".join(old)), line_hashes("\n".join(new)))})


def new_line(found, line):
    try:
        return found.of_site(Site("a.py", line, 1, line, 1)).line
    except Gone:
        return None


@pytest.mark.parametrize(
    ("old", "new", "lines"),
    [
        ("abc", "xabyc", [2, 3, 5]),
        ("abc", "ac", [1, None, 2]),
        ("abc", "aBc", [1, None, 3]),
        ("a--b--", "ax--b--", [1, 3, 4, 5, 6, 7]),
        ("--", "x--", [2, 3]),
    ],
)
def test_lines_are_paired(old, new, lines):
    assert [new_line(moves(old, new), line) for line in range(1, len(old) + 1)] == lines


def test_only_the_sites_of_the_edited_file_are_shifted():
    own, other = Site("a.py", 1, 2, 2, 3), Site("b/a.py", 1, 2, 2, 3)
    quoted = json.encode(own).decode()
    data = moves("ab", "xayb").of_json(json.encode((own, other, quoted)))
    assert data == json.encode((Site("a.py", 2, 2, 4, 3), other, quoted))


@settings(max_examples=300, deadline=None, derandomize=True, database=None)
@given(st.text("abcdef", min_size=1), st.text("abcdef", min_size=1))
def test_pairs_keep_their_order_and_extend_over_equal_lines(old, new):
    found = moves(old, new)
    pairs = {line: to for line in range(1, len(old) + 1) if (to := new_line(found, line))}
    assert list(pairs.values()) == sorted(set(pairs.values()))
    for line, to in pairs.items():
        assert old[line - 1] == new[to - 1]
        if old[line : line + 1] == new[to : to + 1] != "":
            assert pairs[line + 1] == to + 1
