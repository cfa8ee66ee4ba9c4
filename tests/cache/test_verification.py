"""Syntax errors that no prompt leads to are reported too."""

import pytest

from tests.cache.runs import checked
from tests.cli.workspace import CLEAN

WRONG = "def unused():\n    return = 1\n"


@pytest.mark.parametrize(
    ("path", "skipped"),
    [
        (".", ["chat.py", "indented.py", "large.py", "open.py", "small/few.py"]),
        ("small", ["small/few.py"]),
        ("large.py", ["large.py"]),
    ],
)
def test_every_file_that_is_reported_on(workspace, path, skipped):
    workspace.write({"pyproject.toml": "", "chat.py": CLEAN + WRONG, "large.py": "x = 1\n" * 200 + WRONG})
    workspace.write({"small/few.py": WRONG, "open.py": "x = [\n", "indented.py": "def f():\n    a\n  b\n"})
    assert [each["path"] for each in checked(workspace, path)["summary"]["skipped"]] == skipped
