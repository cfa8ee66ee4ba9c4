import pytest

from prefixlint.requests import roots
from tests.cache.runs import FILES
from tests.cli.workspace import workspace

__all__ = ["workspace"]


@pytest.fixture
def warm(workspace):
    """The project of `runs`, which has no fault, after one run."""
    workspace.write(FILES)
    assert workspace.report()["findings"] == []
    return workspace


@pytest.fixture
def rebuilt(monkeypatch):
    """The names of the roots that are evaluated from here on."""
    names, rebuild = [], roots.rebuild

    def counted(world, root):
        names.append(getattr(root, "name", root))
        return rebuild(world, root)

    monkeypatch.setattr(roots, "rebuild", counted)
    return names
