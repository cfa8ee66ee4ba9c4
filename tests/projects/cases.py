"""Reads the Markdown tests that README.md describes."""

import re
from dataclasses import dataclass, field

from markdown_it import MarkdownIt

LONG = " ".join(["Refunds take five working days."] * 400)

_SEND = re.compile(r"\bSEND\((?P<system>.*)\)(?=\s*(?:#.*)?$)", re.MULTILINE)
_CALL = (
    'openai.chat.completions.create(model="gpt-4.1", messages=['
    '{"role": "system", "content": \\g<system>}, {"role": "user", "content": input()}])'
)
_FINDING = re.compile(r"(error|warning|note): ([a-z]+(?:-[a-z]+)+)")
_FINDINGS = rf"{_FINDING.pattern}(?:, {_FINDING.pattern})*"
_COMMENT = re.compile(rf" *(?:\{{# {_FINDINGS} #\}}|<!-- {_FINDINGS} -->|# {_FINDINGS})$")


@dataclass
class Case:
    title: str
    files: dict = field(default_factory=dict)
    findings: list = field(default_factory=list)
    prompts: list | None = None
    gap: str = ""

    def add_file(self, path, content):
        assert path not in self.files, f"{self.title}: {path} is given twice"
        lines = content.split("\n")
        for index, line in enumerate(lines):
            if comment := _COMMENT.search(line):
                lines[index] = line[: comment.start()]
                self.findings += [
                    f"{path}:{index + 1} {severity} {rule}" for severity, rule in _FINDING.findall(comment[0])
                ]
        content = "\n".join(lines)
        self.files[path] = _expanded(content) if path.endswith(".py") else content.replace("{{LONG}}", LONG)


def _expanded(code):
    """What is added goes at the end, so that no line moves."""
    code, sends = _SEND.subn(_CALL, code)
    code += "import openai\n" if sends else ""
    code = code.replace("{{LONG}}", LONG)
    return code + (f'LONG = "{LONG}"\n' if re.search(r"\bLONG\b", code) else "")


def read_cases(markdown):
    cases, tokens = [], MarkdownIt().parse(markdown)
    for previous, token in zip([None, *tokens], tokens, strict=False):
        if previous and previous.type == "heading_open":
            cases.append(Case(token.content))
        elif token.type == "inline" and token.content.startswith("Known gap:"):
            cases[-1].gap = token.content
        elif token.type == "fence":
            _add_fence(cases[-1], token.info.split(maxsplit=1), token.content)
    for case in cases:
        assert case.files or not (case.findings or case.prompts), f"{case.title}: no files"
    return [case for case in cases if case.files]


def _add_fence(case, label, content):
    match label:
        case ["findings"]:
            case.findings += content.splitlines()
        case ["prompt"]:
            case.prompts = [*(case.prompts or ()), content.removesuffix("\n")]
        case ["no-prompts"]:
            case.prompts = []
        case ["python"]:
            case.add_file("app.py", content)
        case [_, path]:
            case.add_file(path, content)
        case _:
            raise AssertionError(f"{case.title}: a fence needs a language and a path, not {label}")
