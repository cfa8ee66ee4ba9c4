"""Prompt text, paths and comments stay text in every format."""

import json
import re
from unicodedata import category

import pytest

from prefixlint.report import FORMATS, render
from prefixlint.report.escaping import visible
from prefixlint.report.show import render_prompts
from tests.report.samples import report_full_of

AWKWARD = [
    "</script><!--",
    "::error::made up",
    "\u3000::error::made up",
    "x\n::error::made up\r::warning::too",
    "##[error]made up ##vso[task.complete]",
    "\x1b[2J\x9b2J\x07\x00",
    "\u202eyp.a\u2066\u2028\x85",
    "caf\udce9",
]


def outputs(text):
    report = report_full_of(text)
    return {
        **{format: render(report, format) for format in FORMATS},
        "show": render_prompts(report),
        "show as JSON": render_prompts(report, as_json=True),
    }


@pytest.mark.parametrize("text", AWKWARD, ids=ascii)
def test_no_output_acts_on_a_terminal_or_a_log(text):
    plain = outputs("plain")
    for format, output in outputs(text).items():
        hidden = {each for each in set(output) if category(each) in ("Cc", "Cf", "Cs", "Zl", "Zp")}
        assert hidden == {"\n"}, format
        assert output.count("\n") == plain[format].count("\n"), format
        assert not re.search(r"##(vso)?\[", output), format
        commands = re.findall(r"^\s*::", output, re.MULTILINE)
        assert len(commands) == (format == "github"), format


def test_a_coloured_line_does_not_open_with_a_command():
    assert render(report_full_of("::error::x"), "concise", colour=True).startswith("\x1b[1m\\::error")


@pytest.mark.parametrize("text", AWKWARD[:-1], ids=ascii)
def test_json_keeps_the_text_exactly(text):
    finding = json.loads(render(report_full_of(text), "json"))["findings"][0]
    assert finding["message"] == finding["locations"][0]["path"] == text


def test_json_spells_out_a_lone_surrogate():
    assert json.loads(render(report_full_of("caf\udce9"), "json"))["findings"][0]["message"] == r"caf\udce9"


@pytest.mark.parametrize("text", ["[bold]x[/bold] {0} %s", "می\u200cشد 👩\u200d💻 é 字", r"C:\new"])
def test_ordinary_text_is_left_alone(text):
    assert visible(text) == text
    assert f"]: {text}\n" in render(report_full_of(text), "text")
