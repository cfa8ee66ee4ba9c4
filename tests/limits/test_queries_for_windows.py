"""Reading a window on the history from SQL, whatever the text holds."""

import random

import pytest

from prefixlint.requests.stored_windows import newest_rows

WORDS = ("ORDER BY", "id", "score", "DESC", "LIMIT", "20", "9" * 5_000, "\u0663", ",", "(", '"', "\n", "\0")


@pytest.mark.parametrize(
    ("sql", "rows"),
    [
        ("select * from turns order by created_at desc, id desc limit 20", 20),
        ("SELECT * FROM turns ORDER BY score DESC LIMIT 20", 0),
        ("ORDER BY id DESC LIMIT " + "9" * 5_000, 0),
        ("ORDER BY score DESC " * 20_000 + "ORDER BY id DESC LIMIT 7", 7),
    ],
    ids=["by age", "by score", "endless limit", "many orders"],
)
def test_only_a_limit_on_the_newest_rows_counts(sql, rows):
    assert newest_rows(sql) == rows


def test_scrambled_sql_gives_no_limit_that_it_lacks():
    draw, seen = random.Random(0), set()
    for _ in range(2_000):
        words = ["ORDER BY", "id", "DESC", "LIMIT", "20"]
        for _ in range(draw.randrange(4)):
            words.insert(draw.randrange(len(words) + 1), draw.choice(WORDS))
        seen.add(newest_rows(" ".join(words)))
    assert seen == {0, 3, 20}
