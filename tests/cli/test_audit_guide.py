"""The walk-through in docs/audit.md, followed on a copy of the example."""

import re
import shutil
from pathlib import Path

ROOT = Path(__file__).parents[2]
GUIDE = (ROOT / "docs" / "audit.md").read_text()


def test_the_guide_shows_what_the_commands_print(workspace):
    shutil.copytree(ROOT / "examples", ".", dirs_exist_ok=True, ignore=shutil.ignore_patterns("*_cache"))
    sessions = re.findall(r"```console\n\$ prefixlint (.*?)\n(.*?)```", GUIDE, re.DOTALL)
    assert len(sessions) == 2
    for command, shown in sessions:
        printed = workspace.run(*command.split()).stdout.splitlines()
        assert [line for line in shown.splitlines() if line not in printed] == []
    workspace.write({".prefixlint.yaml": re.search(r"```yaml\n(.*?)```", GUIDE, re.DOTALL)[1]})
    summary = workspace.report()["summary"]
    assert (summary["prompts_partly_seen"], summary["notices"]) == (0, [])
    assert summary["total"]["usd_per_month"] > 0
