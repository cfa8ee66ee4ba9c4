"""Projects that grow in one direction. Each has a clock that is seen only if the whole prompt is rebuilt."""

import random
from pathlib import Path

_WORDS = (
    "the",
    "order",
    "refund",
    "is",
    "sent",
    "within",
    "five",
    "days",
    "unless",
    "a",
    "parcel",
    "was",
    "lost",
)
_IMPORTS = """\
from datetime import datetime
from pathlib import Path

from openai import OpenAI
"""
_PROMPT = """

def build_{name}(options):
    parts = [(Path(__file__).parent / "{name}.md").read_text()]
{branches}
    parts.append(f"It is {{datetime.now()}}.")
    return "\\n".join(parts)


def answer_{name}(options, history, question):
    system = {{"role": "system", "content": build_{name}(options)}}
    messages = [system, *history, {{"role": "user", "content": question}}]
    return OpenAI().chat.completions.create(model="gpt-5.4", messages=messages)
"""
_CALLER = """\
from app.desk0 import answer_desk0


def ask(options, history):
    return answer_desk0(options, history, input())
"""


def write_project(
    folder: Path,
    *,
    modules: int = 1,
    prompts: int = 1,
    prompt_lines: int = 100,
    branches: int = 5,
    callers: int = 0,
) -> None:
    """Each module has `prompts` prompts, with one finding each. The callers all ask the first."""
    generator = random.Random(0)

    def sentence() -> str:
        return " ".join(generator.choices(_WORDS, k=14)) + "."

    package = folder / "app"
    package.mkdir(parents=True)
    (package / "__init__.py").touch()
    for index in range(modules):
        code = [_IMPORTS]
        for name in (f"desk{index * prompts + number}" for number in range(prompts)):
            (package / f"{name}.md").write_text("\n".join(sentence() for _ in range(prompt_lines)))
            appends = (
                f"    if options.rule{n}:\n        parts.append({sentence()!r})" for n in range(branches)
            )
            code.append(_PROMPT.format(name=name, branches="\n".join(appends)))
        (package / f"desk{index}.py").write_text("".join(code))
    for index in range(callers):
        (package / f"caller{index}.py").write_text(_CALLER)
