import json

from msgspec.structs import replace

from prefixlint.model.report import Report, Segment
from prefixlint.report import render
from prefixlint.report.pieces import merged
from prefixlint.report.show import CONTENT_COLUMNS, render_prompts
from tests.report.samples import CHAT, REPORT, SEGMENTS, site


def rows(*segments, **changes):
    """The drawing of one prompt, with runs of spaces closed up."""
    report = replace(REPORT, prompts=(replace(CHAT, segments=segments, **changes),))
    return [" ".join(line.split()) for line in render_prompts(report).splitlines()]


def test_a_prompt_is_drawn_in_order():
    assert rows(*SEGMENTS) == [
        "app/llm.py:153 in Agent.reply",
        "5,642 tokens of text, only partly seen; gpt-4.1 caches from 1,024 tokens",
        "",
        "part tokens changes content from",
        r'system 72 fixed "You are a support agent.\nNow: " app/context.py:90',
        "======== stable prefix ends: 72 tokens (minimum 1,024)",
        "- every minute {the time} app/context.py:77",
        r'5,570 fixed "# Guidelines\nBe brief. Be br...rief. The end." app/guide.md:1',
        "-------- breakpoint (5m) app/llm.py:150",
        "history - grows <earlier turns>",
        "user -? unknown <question> app/llm.py:140",
        "",
        "? only on some paths, or repeated + and values that were not read",
        "1 prompt in 212 files, 1 only partly seen.",
    ]


def test_wide_text_is_abbreviated_by_columns():
    content = rows(Segment("text", "user", "字" * 500, 500, None))[5].split()[-1]
    assert CONTENT_COLUMNS - 2 <= len(content) + content.count("字") <= CONTENT_COLUMNS


def test_a_marker_that_closes_the_prefix_is_drawn_inside_it():
    drawn = rows(SEGMENTS[0], SEGMENTS[3], SEGMENTS[5])
    assert [line[:8] for line in drawn[5:7]] == ["--------", "========"]


def test_optional_stable_text_names_the_path_of_the_figure():
    drawn = rows(replace(SEGMENTS[0], optional=True), stable_prefix_tokens=0)
    assert "prefix ends: 0 tokens on the typical path" in drawn[5]


def test_an_unknown_model_has_no_minimum():
    drawn = rows(SEGMENTS[0], model="acme-1", model_known=False, minimum_tokens=None)
    assert drawn[1].endswith("acme-1 (unknown model) has no known minimum")
    assert drawn[5] == "======== stable prefix ends: 72 tokens"


def text(content, path="a.py", part="system"):
    return Segment("text", part, content, 1, site(1, path))


def test_text_is_merged_within_a_file_and_a_part_and_counted_as_one():
    segments = [text("hel"), text("lo"), text("\n", "c.py"), text("d", "d.md"), text("e", "d.md", "user")]
    assert [(each.text, each.tokens) for each in merged(segments)] == [("hello\n", 2), ("d", 1), ("e", 1)]


def test_tools_are_one_piece_and_so_is_repeated_history():
    pieces = merged([text("[", part="tools"), text("]", "b.py", "tools"), SEGMENTS[4], SEGMENTS[4]])
    assert [piece.text for piece in pieces] == ["[]", "earlier turns"]


def test_a_fixed_value_that_was_not_read_stays_in_its_text():
    drawn = rows(text("in"), Segment("hole", "system", "a path", 0, site()), text("."))
    assert drawn[5] == 'system 2+ fixed "in{a path}." a.py:1'


def test_json_has_the_keys_of_check_and_every_segment_in_full():
    document = json.loads(render_prompts(REPORT, as_json=True))
    segments = document["prompts"][0].pop("segments")
    assert document == {"schema": 1, "prompts": json.loads(render(REPORT, "json"))["prompts"]}
    assert [segment["text"] for segment in segments] == [segment.text for segment in SEGMENTS]
    assert [segment["changes"] for segment in segments] == ["never", "minute", "never", *[None] * 3]


def test_no_prompt_says_so():
    assert render_prompts(Report((), (), 1)).startswith("No prompts found in 1 file")
