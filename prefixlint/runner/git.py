"""Reading the merge base with git's plumbing, which writes to neither the working tree nor the index.

`git archive` would not do: `export-ignore` drops files from it and `export-subst` rewrites them.
"""

import os
import subprocess
from collections.abc import Iterator
from pathlib import Path

from prefixlint.errors import UserError

BATCH_BYTES = 64 * 1024 * 1024
"""Files are read from git in batches of about this size, and a larger one is no source or prompt."""

_SYMLINK, _SUBMODULE = b"120000", b"160000"
# A hook inherits these, set for the top of the working tree and the commit in progress.
_HOOK_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX", "GIT_COMMON_DIR")
_FULL_HISTORY = "`git fetch --unshallow` (GitHub: `fetch-depth: 0` on checkout; GitLab: `GIT_DEPTH: 0`)"


def _run(folder: Path, *arguments: str, stdin: bytes = b"") -> "subprocess.CompletedProcess[bytes]":
    environment = {key: value for key, value in os.environ.items() if key not in _HOOK_VARIABLES}
    environment |= {"GIT_OPTIONAL_LOCKS": "0", "GIT_NO_LAZY_FETCH": "1", "LC_ALL": "C"}
    command = ["git", "-c", "core.fsmonitor=false", *arguments]
    try:
        return subprocess.run(command, cwd=folder, env=environment, input=stdin, capture_output=True)
    except OSError as error:
        raise UserError(f"--base needs git, which cannot be run: {error.strerror}") from error


def _output(folder: Path, *arguments: str, stdin: bytes = b"") -> bytes:
    done = _run(folder, *arguments, stdin=stdin)
    if done.returncode:
        said = done.stderr.decode(errors="replace").strip().replace("fatal: ", "")
        if "not a git repository" in said:
            raise UserError(f"--base needs a git repository, and {folder} is not in one")
        if "promisor" in said or "lazy fetch" in said:
            raise UserError("--base: this partial clone lacks the base's files; clone without --filter")
        raise UserError(f"--base: git {arguments[0]} failed: {said}")
    return done.stdout


def merge_base(root: Path, ref: str) -> str:
    shallow = _output(root, "rev-parse", "--is-shallow-repository").strip() == b"true"
    found = _run(root, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{ref}^{{commit}}")
    commit = found.stdout.decode().strip()
    if found.returncode or not commit.isalnum():
        raise UserError(f"--base: no commit `{ref}` in this repository; {_how_to_get(root, ref, shallow)}")
    base = _run(root, "merge-base", commit, "HEAD")
    if base.returncode and shallow:
        raise UserError(f"--base: this shallow clone lacks the merge base with `{ref}`; run {_FULL_HISTORY}")
    if base.returncode:
        raise UserError(f"--base: `{ref}` and HEAD share no history; name the branch that this one came from")
    return base.stdout.decode().strip()


def _how_to_get(root: Path, ref: str, shallow: bool) -> str:
    if _run(root, "rev-parse", "--verify", "--quiet", f"refs/remotes/origin/{ref}").returncode == 0:
        return f"did you mean `origin/{ref}`?"
    branch = ref.removeprefix("origin/")
    fetch = f"`git fetch origin {branch}:refs/remotes/origin/{branch}`"
    if shallow:
        return f"the clone is shallow, so run {_FULL_HISTORY}, and for another branch {fetch}"
    return f"check the name, or fetch the branch with {fetch}"


def renames_since(root: Path, commit: str) -> dict[str, str]:
    """Old path to new path, from `root`, for the files that git tracks."""
    arguments = ("diff-index", "-z", "--name-status", "--find-renames", "--diff-filter=R", "--relative")
    fields = [os.fsdecode(field) for field in _output(root, *arguments, commit, "--").split(b"\0")]
    return dict(zip(fields[1::3], fields[2::3], strict=True))


def export_tree(root: Path, commit: str, target: Path) -> None:
    """Write what `root` held at the commit into an empty folder."""
    links = []
    files = []
    for entry in _output(root, "ls-tree", "-r", "-z", "--long", commit).split(b"\0")[:-1]:
        header, _, raw_name = entry.partition(b"\t")
        mode, _, blob, size = header.split()
        name = os.fsdecode(raw_name)
        path = target / name
        # A crafted tree can hold names that a checkout would refuse.
        if {"..", ".git"} & set(Path(name.lower()).parts) or not path.is_relative_to(target):
            continue
        path.parent.mkdir(parents=True, exist_ok=True)
        if mode == _SUBMODULE:
            if os.path.lexists(root / name / ".git"):
                _export_submodule(root / name, blob.decode(), path)
        elif not size.isdigit():
            raise UserError(f"--base: this clone lacks {name} at the merge base; clone without --filter")
        elif int(size) <= BATCH_BYTES:
            files.append((path, blob, int(size), mode))
    for (path, _, _, mode), content in zip(files, _contents(root, [f[1:3] for f in files]), strict=True):
        if mode == _SYMLINK and os.name != "nt":
            links.append((path, os.fsdecode(content)))
        else:
            path.write_bytes(content)
    # Last, so that nothing is written through one.
    for path, destination in links:
        if not os.path.lexists(path):
            path.symlink_to(destination)


def _export_submodule(folder: Path, commit: str, target: Path) -> None:
    if _run(folder, "cat-file", "-e", commit).returncode:
        raise UserError(f"--base: the submodule {folder} lacks commit {commit[:10]}; run `git fetch` in it")
    export_tree(folder, commit, target)


def _contents(root: Path, blobs: list[tuple[bytes, int]]) -> Iterator[bytes]:
    start = total = 0
    for end, (_, size) in enumerate(blobs, 1):
        total += size
        if total < BATCH_BYTES and end < len(blobs):
            continue
        batch = blobs[start:end]
        data = _output(root, "cat-file", "--batch", stdin=b"".join(blob + b"\n" for blob, _ in batch))
        offset = 0
        for _, length in batch:
            offset = data.index(b"\n", offset) + 1
            yield data[offset : offset + length]
            offset += length + 1
        start, total = end, 0
