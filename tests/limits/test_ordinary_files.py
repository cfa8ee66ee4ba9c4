"""A file as people really save it gives the same result as a clean one."""

import json

import pytest

from tests.limits.command import FAULTY, check, places, run

CHINESE = FAULTY.replace("answer", "回答").replace("POLICY", "规则").replace("It is", "现在的时间是")
FRENCH = FAULTY.replace("It is", "Voilà l'heure:")
LOADER = """\
import openai, time
def answer(question):
    text = open("prompts/system.md", encoding="utf-8-sig").read().format(when=time.time())
    openai.responses.create(model="gpt-4.1", instructions=text, input=question)
"""
PROMPT = "You help customers.\nIt is {when}.\n" + "Refunds take five working days.\n" * 400


def result(root, files):
    """The findings, and the text of the prompt, without the names of the files."""
    report, _ = check(root, files)
    assert report["summary"]["skipped"] == []
    (prompt,) = json.loads(run(root, "show", "--format", "json").stdout)["prompts"]
    found = [
        (one["rule"], one["severity"], one["locations"][0]["line"], one["cost"]) for one in report["findings"]
    ]
    return found, "".join(segment["text"] for segment in prompt["segments"])


@pytest.mark.parametrize(
    ("clean", "saved"),
    [
        pytest.param(FAULTY, FAULTY.encode("utf-8-sig"), id="a byte-order mark"),
        pytest.param(FAULTY, FAULTY.replace("\n", "\r\n"), id="CRLF"),
        pytest.param(FAULTY, FAULTY.replace("    ", "\t"), id="tabs"),
        pytest.param(f"#\n{CHINESE}", f"# coding: gbk\n{CHINESE}".encode("gbk"), id="GBK"),
        pytest.param(f"#\n{FRENCH}", f"# coding: latin-1\n{FRENCH}".encode("latin-1"), id="Latin-1"),
        pytest.param(
            FAULTY,
            FAULTY.replace("answer(", "answer[T = str](").replace("{POLICY}", '{"" + POLICY}')
            + "type Text = str\ndef other():\n    try:\n"
            + '        return t"{POLICY}"\n    except KeyError, OSError:\n        pass\n',
            id="syntax of Python 3.12 to 3.14",
        ),
    ],
)
def test_a_source_file(clean, saved, tmp_path):
    assert result(tmp_path / "saved", {"app.py": saved}) == result(tmp_path / "clean", {"app.py": clean})


def test_a_prompt_file_with_a_byte_order_mark_and_crlf(tmp_path):
    saved = PROMPT.replace("\n", "\r\n").encode("utf-8-sig")
    assert result(tmp_path / "saved", {"app.py": LOADER, "prompts/system.md": saved}) == result(
        tmp_path / "clean", {"app.py": LOADER, "prompts/system.md": PROMPT}
    )


def test_chinese_names_and_spaces_in_paths(tmp_path):
    report, _ = check(tmp_path / "my project", {"客服 bot/回答 one.py": CHINESE})
    assert places(report) == [("clock-in-prefix", "客服 bot/回答 one.py", 4)]
    assert report["findings"][0]["locations"][0]["column"] == CHINESE.splitlines()[3].index("{") + 1


@pytest.mark.parametrize("encoding", ["ascii", "cp1252", "gbk"])
@pytest.mark.parametrize(
    ("command", "status", "shown"), [("check", 1, b"clock-in-prefix"), ("show", 0, b"Refunds")]
)
def test_a_console_that_is_not_utf_8(encoding, command, status, shown, tmp_path):
    (tmp_path / "回答.py").write_text(CHINESE.replace("现在", "🕒现在"), encoding="utf-8")
    done = run(tmp_path, command, ".", environment={"PYTHONIOENCODING": encoding})
    assert done.returncode == status, done.stderr
    assert shown in done.stdout
