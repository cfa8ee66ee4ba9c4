import shutil
from pathlib import Path

import pytest

from tests.fixes.programs import UNSAFE

EXAMPLE = Path(__file__).parents[2] / "examples/support_bot"


@pytest.fixture
def bot(workspace):
    return Path(shutil.copytree(EXAMPLE, workspace.root / "support_bot"))


def test_every_fix_that_the_example_offers_is_made(workspace, bot):
    assert "up to 1 with --fix, 3 with --fix --unsafe-fixes" in workspace.run("check").stdout
    report = workspace.report(*UNSAFE)
    assert (report["summary"]["fixed"], report["findings"]) == (3, [])
    # Behind the question, the clock would take the marker by which Anthropic reads the history.
    assert "It is now" in (bot / "builder.py").read_text()
    assert "request_id" not in (bot / "prompts/triage.md").read_text()
    assert "This is request {request_id}." in (bot / "tickets.py").read_text()


def test_nothing_is_moved_into_messages_that_one_adapter_does_not_send(workspace, bot):
    providers = bot / "providers.py"
    providers.write_text(providers.read_text().replace('"messages": messages,', '"messages": load(),'))
    workspace.report(*UNSAFE, "--select", "request-id-in-prefix")
    assert "This is request" not in (bot / "tickets.py").read_text()
