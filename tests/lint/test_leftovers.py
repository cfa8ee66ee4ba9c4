import pytest

BUILDER = """\
from datetime import datetime
def build_system_prompt():
    return f"It is {datetime.now()}. " + "Refunds take five working days. " * 400
"""
OTHERS = {f"app/part_{number}.py": "x = 1\n" for number in range(15)}


@pytest.mark.parametrize(
    ("others", "is_reported"),
    [
        (OTHERS, False),
        (OTHERS | {"app/main.py": "from app.prompt import build_system_prompt\n"}, True),
        ({}, True),
    ],
    ids=["unused", "imported", "in a project that may be an excerpt"],
)
def test_a_builder_is_a_note_only_if_a_whole_project_never_names_it(workspace, others, is_reported):
    workspace.write({"app/prompt.py": BUILDER} | others)
    severities = [finding["severity"] for finding in workspace.report("--notes")["findings"]]
    assert severities == ["warning" if is_reported else "note"]
