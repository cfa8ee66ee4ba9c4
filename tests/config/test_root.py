import pytest

from prefixlint.config import find_root
from prefixlint.runner.selection import find_selections

OURS = "[tool.prefixlint]\n"


@pytest.mark.parametrize(
    ("files", "path", "root"),
    [
        (["a/pkg/__init__.py", "a/pkg/sub/__init__.py"], "a/pkg/sub/x.py", "a"),
        (["a/pkg/__init__.py"], "a/pkg/namespace/x.py", "a"),
        (["a/src/pkg/__init__.py"], "a/src/pkg/x.py", "a"),
        (["a/pkg-1.0.dist-info/METADATA"], "a/pkg/deep/x.py", "a"),
        (["a/setup.py"], "a/scripts/x.py", "a"),
        (["a/pyproject.toml", "a/b/pyproject.toml"], "a/b/x.py", "a/b"),
        (["a/.prefixlint.yaml", "a/b/pyproject.toml"], "a/b/x.py", "a"),
        ([], "a/x.py", "."),
    ],
)
def test_the_root_outside_git(workspace, files, path, root):
    workspace.write(dict.fromkeys([*files, path], ""))
    assert find_root(workspace.root / path) == workspace.root / root


def test_a_folder_with_no_sign_of_a_project_is_its_own_root(workspace):
    workspace.write({"a/x.py": ""})
    assert find_root(workspace.root / "a") == workspace.root / "a"


@pytest.mark.parametrize(
    ("files", "root"),
    [
        ({"a/pyproject.toml": ""}, "."),
        ({"a/pyproject.toml": OURS}, "a"),
        ({"a/pkg-1.0.dist-info/METADATA": ""}, "a"),
        ({".gitignore": "a/\n"}, "a"),
    ],
)
def test_the_root_in_a_repository(workspace, files, root):
    workspace.commit({"a/pkg/__init__.py": "", **files})
    assert find_root(workspace.root / "a/pkg") == workspace.root / root


def test_a_repository_of_dotfiles_does_not_own_the_home_folder(workspace, monkeypatch):
    monkeypatch.setenv("HOME", str(workspace.root))
    workspace.commit({"code/bot/x.py": ""})
    assert find_root(workspace.root / "code/bot/x.py") == workspace.root / "code/bot"


def test_a_script_or_package_in_the_home_folder_does_not_bring_in_its_neighbours(workspace, monkeypatch):
    monkeypatch.setenv("HOME", str(workspace.root))
    workspace.write(
        dict.fromkeys(["try.py", "prompts.py", "pkg/__init__.py", "pkg/a/b.py", "other/x.py"], "")
    )
    (script,) = find_selections([workspace.root / "try.py"])
    assert script.project().sources == ["prompts.py", "try.py"]
    (module,) = find_selections([workspace.root / "pkg/__init__.py"])
    assert module.project().sources == ["pkg/__init__.py", "pkg/a/b.py", "prompts.py", "try.py"]


def test_paths_are_grouped_by_project(workspace):
    workspace.write({"a/pyproject.toml": OURS, "a/x.py": "", "a/y.py": "", "b/pyproject.toml": OURS})
    a, b = workspace.root / "a", workspace.root / "b"
    targets = find_selections([b, a / "y.py", a / "x.py"])
    assert [(each.root, each.paths) for each in targets] == [(a, {"x.py", "y.py"}), (b, {"."})]
    assert [each.root for each in find_selections([a / "x.py", workspace.root])] == [workspace.root]
