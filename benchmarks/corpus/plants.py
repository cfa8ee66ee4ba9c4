"""Applies a plant to a private copy of a tree. The tree itself, which other runs share, is never changed."""

import os
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from benchmarks.corpus.cases import Edit, Plant
from benchmarks.corpus.trees import git
from benchmarks.linters import Line

_WITHOUT_CACHE = shutil.ignore_patterns(".prefixlint_cache")


@contextmanager
def linked_copy(tree: Path) -> Iterator[Path]:
    """A temporary copy with no cache. Its files are hard links: replace them, never write to them."""
    # Beside the parts' folders, because a hard link cannot leave its file system.
    with tempfile.TemporaryDirectory(dir=tree.parents[1], prefix=".copy-") as scratch:
        copy = Path(scratch, "tree")
        shutil.copytree(tree, copy, symlinks=True, ignore=_WITHOUT_CACHE, copy_function=_link_or_copy)
        # As in the repository that it comes from, a file is tracked even if it is ignored.
        git(copy, "-c", "core.compression=0", "add", "--all", "--force")
        yield copy


@contextmanager
def committed(copy: Path) -> Iterator[None]:
    """Make the unedited tree HEAD for the length of the block. The other measures run with no history."""
    identity = ("-c", "user.name=Corpus", "-c", "user.email=corpus@example.invalid")
    tree = git(copy, "write-tree").decode().strip()
    commit = git(copy, *identity, "commit-tree", "--no-gpg-sign", "-m", "Unedited", tree).decode().strip()
    git(copy, "update-ref", "HEAD", commit)
    try:
        yield
    finally:
        git(copy, "update-ref", "-d", "HEAD")


@contextmanager
def planted(copy: Path, plant: Plant) -> Iterator[set[Line]]:
    """Apply the plant for the length of the block, which is given the edited lines."""
    originals = {path: (copy / path).read_bytes() for path in plant.paths}
    try:
        yield _apply(copy, plant)
    finally:
        for path, content in originals.items():
            _replace(copy / path, content)


def write_planted(tree: Path, plant: Plant, folder: Path) -> set[Line]:
    """Write a full copy with the plant applied, which is safe to edit. Returns the edited lines."""
    shutil.copytree(tree, folder, symlinks=True, ignore=_WITHOUT_CACHE, dirs_exist_ok=True)
    return _apply(folder, plant)


def _apply(copy: Path, plant: Plant) -> set[Line]:
    edited: set[Line] = set()
    for path in plant.paths:
        text = (copy / path).read_bytes().decode()
        text, lines = _insert(text, [edit for edit in plant.edits if edit.path == path])
        _replace(copy / path, text.encode())
        edited.update((path, line) for line in lines)
    return edited


def _insert(text: str, edits: Sequence[Edit]) -> tuple[str, set[int]]:
    """The new text, and the numbers of its lines that hold something inserted."""
    lines = text.split("\n")
    result, taken = "", 0
    edited: set[int] = set()
    for edit in sorted(edits, key=lambda edit: (edit.line, edit.column)):
        offset = sum(len(line) + 1 for line in lines[: edit.line - 1]) + edit.column
        result += text[taken:offset]
        taken = offset
        first = result.count("\n") + 1
        edited.update(range(first, first + edit.insert.removesuffix("\n").count("\n") + 1))
        result += edit.insert
    return result + text[taken:], edited


def _replace(file: Path, content: bytes) -> None:
    file.unlink()
    file.write_bytes(content)


def _link_or_copy(source: str, target: str) -> None:
    try:
        os.link(source, target)
    except OSError:
        shutil.copy2(source, target)
