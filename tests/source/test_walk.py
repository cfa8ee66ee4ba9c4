import os
import subprocess

import pytest

from prefixlint.source.limits import MAX_IGNORE_WILDCARDS
from prefixlint.source.project import Project
from tests.source.trees import project_of, reasons, write


def test_tests_environments_and_caches_are_left_out(tmp_path):
    project = project_of(
        tmp_path,
        "app/a.py app/n.ipynb app/p.j2 app/env/b.py app/test_a.py app/a_test.py conftest.py tests/c.py "
        "v/pyvenv.cfg v/d.py node_modules/e.py .git/f.py .mypy_cache/g.py x-1.dist-info/METADATA",
    )
    assert project.sources == ["app/a.py", "app/env/b.py", "app/n.ipynb"]
    assert project.data_files == ["app/p.j2"]


@pytest.mark.parametrize(
    "patterns",
    [
        "gen/", "/a.py", "a.py\n!src/a.py", "*\n!*/\n!b.py", "src/**\n!src/a.py", "src/*\n!src/gen",
        "a.py\n!src/", "gen/\n!src/", "\ufeffgen\r\n[\r\n!\r\n", "src/\n!src/a.py", "**/gen/b.py",
        "/*\n!/src\ngen/", "gen/\n!*.py",
    ],
)  # fmt: skip
def test_ignored_files_agree_with_git(tmp_path, patterns):
    subprocess.run(["git", "init", "-q", tmp_path], check=True)
    write(tmp_path, {".gitignore": patterns, "lib/.gitignore": "b.py\n!a.py"})
    project = project_of(tmp_path, "a.py b.py src/a.py src/b.py src/gen/a.py src/gen/b.py lib/a.py lib/b.py")
    command = ["git", "ls-files", "--others", "--exclude-per-directory=.gitignore", "*.py"]
    assert project.sources == subprocess.check_output(command, cwd=tmp_path, text=True).split()


def test_an_outer_repository_counts_unless_it_ignores_the_root(tmp_path):
    write(tmp_path, {".git/HEAD": "", ".gitignore": "downloads/\ngen/"})
    assert project_of(tmp_path / "service", "a.py gen/b.py").sources == ["a.py"]
    assert project_of(tmp_path / "downloads/wheel", "a.py gen/b.py").sources == ["a.py", "gen/b.py"]


def test_named_paths_are_included_whatever_the_rules(tmp_path):
    write(tmp_path, {".gitignore": "gen/"})
    files = "tests/test_a.py gen/b.py scripts/c.py scripts/d.py app/e.py app/test_e.py"
    assert project_of(tmp_path, files, exclude=["scripts/"], named=[tmp_path]).sources == ["app/e.py"]
    named = [tmp_path / each for each in ("tests", "gen", "scripts/c.py", "app")]
    assert Project(tmp_path, ["scripts/"], named).sources == [
        "app/e.py",
        "gen/b.py",
        "scripts/c.py",
        "tests/test_a.py",
    ]


def test_a_pattern_with_too_many_wildcards_is_passed_over(tmp_path):
    name = "a" * 200 + ".py"
    write(tmp_path, {".gitignore": "*a" * (MAX_IGNORE_WILDCARDS + 1) + ".py"})
    assert project_of(tmp_path, name).sources == [name]


def test_links_never_loop_repeat_or_leave_the_root(tmp_path):
    root = tmp_path / "root"
    write(tmp_path, {"outside/secret.py": "secret = 1", "root/a.py": ""})
    links = {"loop": ".", "self.py": "self.py", "twin.py": "a.py", "out": "../outside"}
    for name, target in {**links, "out.py": "../outside/secret.py"}.items():
        (root / name).symlink_to(target)
    os.mkfifo(root / "pipe.py")
    project = Project(root)
    assert [path for path in project.sources if project.module(path)] == ["a.py"]
    assert reasons(project) == {
        "out.py": "a link that leads out of the project",
        "pipe.py": "not a regular file",
        "self.py": "cannot be read: Too many levels of symbolic links",
    }
