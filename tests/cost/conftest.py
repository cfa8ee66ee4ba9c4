import json
import shlex

import pytest
from click.testing import CliRunner

from prefixlint.cli import main


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Runs a command line in an empty project."""
    (tmp_path / ".git").mkdir()
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("FORCE_COLOR", raising=False)
    return lambda line: CliRunner().invoke(main, shlex.split(line))


@pytest.fixture
def run_json(run):
    def parsed(line):
        result = run(f"{line} --format json")
        assert result.exit_code == 0, result.output
        return json.loads(result.stdout)

    return parsed
