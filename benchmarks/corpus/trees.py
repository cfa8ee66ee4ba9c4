"""Writes out the code of each case, from a clone or a wheel, as TREES/PART/ID. The code is never run."""

import os
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from benchmarks.corpus.cases import Case, Commit
from benchmarks.downloads import DownloadFailed, unpack_wheel

# Git's own test for a binary file: a zero byte among this many at its start.
_BINARY_PROBE_BYTES = 8000
_LINK_MODE = b"120000"
# A partial clone must report a blob that it lacks, and not go to the network for it.
_GIT_ENVIRONMENT = {"GIT_NO_LAZY_FETCH": "1", "GIT_TERMINAL_PROMPT": "0"}


@dataclass(frozen=True)
class Trees:
    folder: Path
    clones: Path
    remote: str | None
    """Where OWNER/NAME is cloned from. None forbids cloning."""
    cases: Sequence[Case]
    """The whole corpus. Of the cases with one source the first holds the tree, and the others link to it."""

    def path(self, case: Case) -> Path:
        return self.folder / case.part / case.id

    def write(self, case: Case) -> Path:
        """The real folder of the case's tree, which is written if it is missing."""
        first = next(other for other in self.cases if other.source == case.source)
        tree, link = self.path(first), self.path(case)
        if not tree.is_dir():
            tree.parent.mkdir(parents=True, exist_ok=True)
            # An interrupted run must not leave half a tree under the final name.
            with tempfile.TemporaryDirectory(dir=self.folder, prefix=".draft-") as scratch:
                draft = Path(scratch, "tree")
                draft.mkdir()
                if isinstance(case.source, Commit):
                    _write_commit(self._clone(case.source.repo), case.source.sha, draft)
                else:
                    unpack_wheel(case.source, draft)
                git(draft, "init", "--quiet", "--template=")
                _publish(draft, tree)
        if not link.exists():
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(os.path.relpath(tree, link.parent))
        return tree

    def _clone(self, repo: str) -> Path:
        """The repository's git directory. One that is missing is made, with only the corpus's commits."""
        home = self.clones / repo.replace("/", "+")
        for folder in (home / "repo", home, self.clones / repo):
            for candidate in (folder / ".git", folder):
                if (candidate / "HEAD").is_file():
                    return candidate
        if self.remote is None:
            raise DownloadFailed(f"{self.clones} has no clone of {repo}")
        sources = {case.source for case in self.cases}
        shas = sorted(source.sha for source in sources if isinstance(source, Commit) and source.repo == repo)
        home.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=home) as scratch:
            draft = Path(scratch, "repo")
            git(home, "init", "--quiet", "--bare", str(draft))
            refs = (f"{sha}:refs/corpus/{sha}" for sha in shas)
            git(draft, "--git-dir=.", "fetch", "--quiet", "--depth=1", f"{self.remote}/{repo}", *refs)
            _publish(draft, home / "repo")
        return home / "repo"


def _publish(draft: Path, final: Path) -> None:
    try:
        draft.rename(final)
    except OSError:
        if not final.is_dir():  # Otherwise another run wrote it first.
            raise


def _write_commit(clone: Path, sha: str, tree: Path) -> None:
    """Write the commit's text files, and those of its links that stay inside the tree."""
    links = {}
    for mode, name, content in _blobs(clone, sha):
        if b"\0" in content[:_BINARY_PROBE_BYTES] or name.is_absolute() or {"..", ".git"} & set(name.parts):
            continue
        file = tree / name
        file.parent.mkdir(parents=True, exist_ok=True)
        if mode == _LINK_MODE:
            links[file] = os.fsdecode(content)
        else:
            file.write_bytes(content)
    for link, target in links.items():
        link.symlink_to(target)
    for link in links:
        if not Path(os.path.realpath(link)).is_relative_to(tree.resolve()):
            link.unlink()


def _blobs(clone: Path, sha: str) -> Iterator[tuple[bytes, PurePosixPath, bytes]]:
    """The mode, path and content of each file. Unlike `git archive`, this skips blobs that a clone lacks."""
    listing = git(clone, "--git-dir=.", "ls-tree", "-r", "-z", sha)
    with subprocess.Popen(
        ["git", "--git-dir=.", "cat-file", "--batch"],
        cwd=clone,
        env=os.environ | _GIT_ENVIRONMENT,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
    ) as reader:
        assert reader.stdin and reader.stdout
        for entry in listing.split(b"\0")[:-1]:
            facts, _, name = entry.partition(b"\t")
            mode, kind, blob = facts.split()
            if kind != b"blob":
                continue
            reader.stdin.write(blob + b"\n")
            reader.stdin.flush()
            header = reader.stdout.readline().split()
            if not header:
                raise DownloadFailed(f"git cat-file stopped at {os.fsdecode(name)} in {clone}")
            if header[-1] != b"missing":
                yield mode, PurePosixPath(os.fsdecode(name)), reader.stdout.read(int(header[-1]) + 1)[:-1]


def git(folder: Path, *arguments: str) -> bytes:
    done = subprocess.run(
        ["git", *arguments], cwd=folder, env=os.environ | _GIT_ENVIRONMENT, capture_output=True
    )
    if done.returncode:
        reason = done.stderr.decode(errors="replace").strip()
        raise DownloadFailed(f"git {' '.join(arguments)} failed in {folder}: {reason}")
    return done.stdout
