import pytest

from prefixlint.runner.revision import Revision
from prefixlint.runner.selection import find_selections
from tests.cli.workspace import BROKEN, CLEAN, HEADER, RANDOM, THREE_FILES, asker


def snapshot(root):
    files = (path for path in root.rglob("*") if path.is_file() and ".prefixlint_cache" not in path.parts)
    return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in files}


def test_one_line_in_a_helper_fails_and_nothing_is_touched(workspace):
    workspace.commit(THREE_FILES | {"app/clock.py": "def stamp():\n    return 'now'\n"})
    workspace.write(THREE_FILES)
    before = snapshot(workspace.root)
    report = workspace.report("--base", "main", "app/clock.py")
    assert [finding["rule"] for finding in report["findings"]] == ["clock-in-prefix"]
    (change,) = report["comparison"]["prompts"]
    assert change["stable_before"] > 2000 > 10 > change["stable_after"]
    assert change["usd_per_1k_before"] == 0 < change["usd_per_1k_after"]
    assert workspace.run("check", "--base", "main").exit_code == 1
    assert snapshot(workspace.root) == before


def test_the_base_is_the_merge_base(workspace):
    workspace.commit({"a.py": BROKEN, "b.py": RANDOM})
    workspace.git("branch", "feature")
    workspace.commit({"a.py": CLEAN})
    workspace.git("switch", "feature")
    workspace.commit({"b.py": CLEAN})
    report = workspace.report("--base", "main")
    assert (report["findings"], report["comparison"]["unchanged"]) == ([], 1)
    assert [finding["rule"] for finding in report["comparison"]["fixed"]] == ["random-in-prefix"]
    assert workspace.report("--base", "main", "a.py")["comparison"]["fixed"] == []


@pytest.mark.parametrize("ending", ["# prefixlint: ignore-file[clock-in-prefix]\n", "\0"])
def test_a_silenced_or_unreadable_finding_is_not_fixed(workspace, ending):
    workspace.commit({"app.py": BROKEN})
    workspace.write({"app.py": BROKEN + ending})
    report = workspace.report("--base", "main")
    assert report["findings"] == report["comparison"]["fixed"] == []


def test_git_follows_a_renamed_script_whose_prompt_is_edited_too(workspace):
    body = asker().replace("def answer(question):\n", "").replace("    ", "").replace("return ", "")
    script = HEADER + "question = input()\n" + body
    workspace.commit({"bot/.prefixlint.yaml": "", "bot/a.py": script})
    workspace.git("mv", "bot/a.py", "bot/b c.py")
    workspace.write({"bot/b c.py": script.replace("five", "ten")})
    report = workspace.report("--base", "main", "bot")
    assert (report["findings"], report["comparison"]["unchanged"]) == ([], 1)


def test_a_hook_environment_does_not_misdirect_git(workspace, monkeypatch):
    workspace.commit({"bot/.prefixlint.yaml": "", "bot/app.py": BROKEN})
    monkeypatch.setenv("GIT_DIR", ".git")
    monkeypatch.setenv("GIT_INDEX_FILE", ".git/index")
    assert workspace.report("--base", "HEAD", "bot")["comparison"]["unchanged"] == 1


def test_a_project_that_the_base_lacks_is_all_new(workspace):
    workspace.commit({})
    workspace.write({"bot/.prefixlint.yaml": "", "bot/app.py": BROKEN})
    assert workspace.findings("--base", "main", "bot") == [("clock-in-prefix", "bot/app.py", 6)]


def test_the_base_is_read_as_it_was_committed(workspace):
    files = {".gitattributes": "b.txt export-subst\n", "b.txt": "$Format:%H$", "d \xe9/gone.py": "a = 1\r\n"}
    (workspace.root / "link.txt").symlink_to("b.txt")
    workspace.commit(files | {"same.py": "", "tests/test_gone.py": ""})
    workspace.write({"b.txt": "changed", "added.txt": "new", "added.py": ""})
    workspace.git("rm", "d \xe9/gone.py", "tests/test_gone.py")
    (target,) = find_selections([])
    revision = Revision(target, "HEAD", target.project())
    project = revision.project(revision.changed)
    assert project.sources == ["d \xe9/gone.py", "same.py"]
    assert project.module("d \xe9/gone.py").text == "a = 1\n"
    assert [project.read_text(name) for name in ("b.txt", "link.txt", "added.txt")] == ["$Format:%H$"] * 2 + [
        None
    ]


def test_a_finding_in_a_submodule_is_old(workspace, tmp_path):
    library = type(workspace)(tmp_path / "library")
    library.commit({"app.py": BROKEN})
    workspace.commit({})
    workspace.git("-c", "protocol.file.allow=always", "submodule", "add", str(library.root), "library")
    workspace.commit({})
    assert workspace.report("--base", "main")["comparison"]["unchanged"] == 1


def test_a_wrong_ref_says_what_to_do(workspace):
    assert "needs a git repository" in workspace.error("check", "--base", "main")
    workspace.commit({})
    assert "git fetch origin release:" in workspace.error("check", "--base", "origin/release")
    assert "no commit `--all`" in workspace.error("check", "--base=--all")
    assert "--base is empty" in workspace.error("check", "--base", "")
    workspace.git("switch", "--orphan", "unrelated")
    workspace.commit({"a.txt": ""})
    assert "share no history" in workspace.error("check", "--base", "main")


def test_a_shallow_clone_says_what_to_do(workspace, tmp_path, monkeypatch):
    workspace.commit({})
    workspace.git("switch", "--create", "feature")
    workspace.commit({"a.txt": ""})
    workspace.git(
        "clone", "--depth=1", "--no-single-branch", workspace.root.as_uri(), str(tmp_path / "clone")
    )
    monkeypatch.chdir(tmp_path / "clone")
    assert "git fetch --unshallow" in workspace.error("check", "--base", "origin/main")
    assert "did you mean `origin/main`?" in workspace.error("check", "--base", "main")


def rule_book(count, edited=None, model="gpt-4.1"):
    lines = [f"Rule {n} is {'new' if n == edited else 'old'} and must be kept.\n" for n in range(count)]
    return {"app.py": HEADER + asker(system=f'"""\n{"".join(lines)}"""').replace("gpt-4.1", model)}


@pytest.mark.parametrize(("edited", "share"), [(0, 1), (50, 1), (200, 0.5), (399, 0)])
def test_an_edit_to_a_cached_prefix_is_a_note_with_the_tokens_behind_it(workspace, edited, share):
    workspace.commit(rule_book(400))
    workspace.write(rule_book(400, edited))
    report = workspace.report("--base", "main", "--notes")
    (note,) = report["findings"]
    assert (note["rule"], note["locations"][0]["line"]) == ("prefix-changed", 7 + edited)
    # A hit ends on a step of 128 tokens, and not below the minimum.
    behind = share * report["prompts"][0]["stable_prefix_tokens"]
    assert behind <= note["cost"]["tokens_lost"] <= behind + 140
    assert workspace.run("check", "--base", "main", "--notes").exit_code == 0


def test_where_hits_end_at_breakpoints_the_whole_block_is_written_again(workspace):
    workspace.commit(rule_book(400, model="claude-sonnet-4-5"))
    workspace.write(rule_book(400, 399, model="claude-sonnet-4-5"))
    report = workspace.report("--base", "main", "--notes", "--select", "prefix-changed")
    assert report["findings"][0]["cost"]["tokens_lost"] >= report["prompts"][0]["stable_prefix_tokens"]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (rule_book(5), rule_book(5, 2)),
        (rule_book(400), {"app.py": rule_book(400)["app.py"].replace('"""', "'''").replace("\n", "\r\n")}),
    ],
)
def test_no_note_for_a_prefix_too_short_to_cache_or_for_formatting(workspace, before, after):
    workspace.commit(before)
    workspace.write(after)
    assert workspace.findings("--base", "main", "--notes") == []
