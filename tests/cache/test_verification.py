"""Which files are checked for syntax errors that no prompt leads to."""

import pytest

from prefixlint.runner import analysis
from tests.cache.runs import checked
from tests.cli.workspace import CLEAN

WRONG = "def unused():\n    return = 1\n"


@pytest.mark.parametrize(
    ("limit", "path", "skipped"),
    [
        (analysis.VERIFIED_CHARACTERS, ".", ["chat.py", "large.py", "open.py", "small/few.py"]),
        (1000, ".", ["chat.py", "open.py"]),
        (1000, "small", ["small/few.py"]),
        (0, ".", ["open.py"]),
        (0, "large.py", ["large.py"]),
    ],
)
def test_named_files_and_each_group_that_is_small_enough(workspace, monkeypatch, limit, path, skipped):
    monkeypatch.setattr(analysis, "VERIFIED_CHARACTERS", limit)
    workspace.write({"pyproject.toml": "", "chat.py": CLEAN + WRONG, "large.py": "x = 1\n" * 200 + WRONG})
    workspace.write({"small/few.py": WRONG, "open.py": "x = [\n"})
    assert [each["path"] for each in checked(workspace, path)["summary"]["skipped"]] == skipped
