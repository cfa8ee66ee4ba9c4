"""Reads the projects of small.md."""

import re
from pathlib import Path
from typing import NamedTuple

from tests.projects.analysis import report_on, write_files

RULES = " ".join(
    f"Rule {number} says to answer each question about shelf {number} politely." for number in range(115)
)

_FILE = re.compile(r"^`([^`\n]+)`\n```\w+\n(.*?)^```", re.MULTILINE | re.DOTALL)
_MARK = re.compile(r"  # <- (\S+)$")


class Small(NamedTuple):
    title: str
    files: dict[str, str]
    marks: dict[tuple[str, int], list[str]]


def read_projects():
    for section in (Path(__file__).parent / "small.md").read_text().split("\n## ")[1:]:
        files, marks = {}, {}
        for path, text in _FILE.findall(section):
            lines = text.replace("@RULES@", RULES).split("\n")
            marks |= {
                (path, at): found[1].split("|")
                for at, line in enumerate(lines, 1)
                if (found := _MARK.search(line))
            }
            files[path] = "\n".join(_MARK.sub("", line) for line in lines)
        yield Small(section.partition("\n")[0], files, marks)


def errors_and_warnings(root, files):
    write_files(root, files)
    report = report_on(root)
    assert report.skipped == ()
    assert report.prompts
    return [finding for finding in report.findings if finding.severity != "note"]
