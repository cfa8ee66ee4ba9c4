"""What `--base` asks of git: the merge base, and the files of a commit and of the index."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from prefixlint.errors import UserError
from prefixlint.git import records, run_git

LINK, SUBMODULE = "120000", "160000"
_FULL_HISTORY = "`git fetch --unshallow` (GitHub: `fetch-depth: 0` on checkout; GitLab: `GIT_DEPTH: 0`)"
_PARTIAL_CLONE = "--base: this partial clone lacks the base's files; clone without --filter"


class TreeEntry(NamedTuple):
    """A file, link or submodule as git stores it."""

    repository: Path
    mode: str
    id: str


def _output(folder: Path, *arguments: str, stdin: bytes = b"") -> bytes:
    done = run_git(folder, *arguments, stdin=stdin)
    if done.returncode:
        said = done.stderr.decode(errors="replace").strip().replace("fatal: ", "")
        if "not a git repository" in said:
            raise UserError(f"--base needs a git repository, and {folder} is not in one")
        if "promisor" in said or "lazy fetch" in said:
            raise UserError(_PARTIAL_CLONE)
        raise UserError(f"--base: git {arguments[0]} failed: {said}")
    return done.stdout


def commit_of(root: Path, ref: str) -> str | None:
    found = run_git(root, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{ref}^{{commit}}")
    commit = found.stdout.decode().strip()
    return commit if found.returncode == 0 and commit.isalnum() else None


def merge_base(root: Path, ref: str) -> str:
    shallow = _output(root, "rev-parse", "--is-shallow-repository").strip() == b"true"
    if (commit := commit_of(root, ref)) is None:
        raise UserError(f"--base: no commit `{ref}` in this repository; {_how_to_get(root, ref, shallow)}")
    base = run_git(root, "merge-base", commit, "HEAD")
    if base.returncode and shallow:
        raise UserError(f"--base: this shallow clone lacks the merge base with `{ref}`; run {_FULL_HISTORY}")
    if base.returncode:
        raise UserError(f"--base: `{ref}` and HEAD share no history; name the branch that this one came from")
    return base.stdout.decode().strip()


def _how_to_get(root: Path, ref: str, shallow: bool) -> str:
    if commit_of(root, f"refs/remotes/origin/{ref}"):
        return f"did you mean `origin/{ref}`?"
    branch = ref.removeprefix("origin/")
    fetch = f"`git fetch origin {branch}:refs/remotes/origin/{branch}`"
    if shallow:
        return f"the clone is shallow, so run {_FULL_HISTORY}, and for another branch {fetch}"
    return f"check the name, or fetch the branch with {fetch}"


def renames_since(root: Path, commit: str) -> dict[str, str]:
    """Old path to new path, from `root`, for the files that git tracks."""
    arguments = ("diff-index", "-z", "--name-status", "--find-renames", "--diff-filter=R", "--relative")
    fields = records(_output(root, *arguments, commit, "--"))
    return dict(zip(fields[1::3], fields[2::3], strict=True))


def top_of(folder: Path) -> Path:
    return Path(os.fsdecode(_output(folder, "rev-parse", "--show-toplevel").removesuffix(b"\n")))


def committed(folder: Path, commit: str) -> dict[str, TreeEntry]:
    """What a folder held at a commit, by path. A submodule that is checked out adds its files."""
    entries = {}
    for record in records(_output(folder, "ls-tree", "-r", "-z", commit)):
        header, _, path = record.partition("\t")
        mode, _, id = header.split()
        entries[path] = TreeEntry(folder, mode, id)
        if _is_checked_out(folder, path, mode):
            if commit_of(folder / path, id) is None:
                raise UserError(f"--base: the submodule {folder / path} lacks commit {id[:10]}; fetch it")
            entries |= {f"{path}/{name}": each for name, each in committed(folder / path, id).items()}
    return entries


def tracked(folder: Path) -> dict[str, str | None]:
    """The object id of each path in the index, or None where the working tree differs from it."""
    ids: dict[str, str | None] = {}
    for record in records(_output(folder, "ls-files", "-z", "--stage")):
        header, _, path = record.partition("\t")
        mode, ids[path], _ = header.split()
        if _is_checked_out(folder, path, mode):
            ids |= {f"{path}/{name}": id for name, id in tracked(folder / path).items()}
    return ids | dict.fromkeys(records(_output(folder, "ls-files", "-z", "--modified")))


def _is_checked_out(folder: Path, path: str, mode: str) -> bool:
    return mode == SUBMODULE and os.path.lexists(folder / path / ".git")


def contents(entries: Sequence[TreeEntry]) -> Iterator[tuple[TreeEntry, bytes]]:
    for repository in {entry.repository for entry in entries}:
        own = [entry for entry in entries if entry.repository == repository]
        ids = "".join(f"{entry.id}\n" for entry in own)
        data, offset = _output(repository, "cat-file", "--batch", stdin=ids.encode()), 0
        for entry in own:
            start = data.index(b"\n", offset) + 1
            size = data[offset:start].split()[-1]
            if not size.isdigit():
                raise UserError(_PARTIAL_CLONE)
            offset = start + int(size) + 1
            yield entry, data[start : offset - 1]
