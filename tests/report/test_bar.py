from msgspec.structs import replace

from prefixlint.report.bar import TITLE_COLUMNS, bar
from tests.report.samples import CHAT, CLOCK, SEGMENTS


def layout(prompt, findings=()):
    return [(block.look, block.tokens) for block in bar(prompt, findings).blocks]


def test_the_break_the_minimum_and_the_breakpoint_are_marked():
    assert layout(CHAT, [CLOCK]) == [
        ("stable", 72),
        ("culprit", 0),
        ("stranded", 952),
        ("minimum", 0),
        ("stranded", 4618),
        ("breakpoint", 0),
        ("history", 0),
        ("unseen", 0),
    ]


def test_a_value_that_no_finding_blames_is_no_break():
    assert layout(CHAT)[:4] == [("stable", 72), ("end", 0), ("value", 0), ("text", 952)]


def test_the_minimum_is_drawn_on_the_scale_of_the_text():
    short = replace(CHAT, segments=SEGMENTS[:1], minimum_tokens=1500, token_ratio=1.5)
    assert layout(short) == [("stable", 72), ("end", 0), ("shortfall", 928), ("minimum", 0)]


def test_the_opening_words_skip_the_tools():
    tools = replace(SEGMENTS[0], part="tools", text="[{}]")
    opening = bar(replace(CHAT, segments=(tools, SEGMENTS[2])), []).opening
    assert opening == ("# Guidelines " + "Be brief. " * 20)[:TITLE_COLUMNS] + "..."


def test_a_title_holds_only_the_ends_of_a_long_text():
    title = bar(CHAT, [CLOCK]).blocks[2].title
    assert title.endswith("The end.") and len(title.removeprefix("system, 5,570 tokens: ")) == TITLE_COLUMNS
