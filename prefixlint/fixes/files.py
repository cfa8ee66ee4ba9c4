"""The new content of a project's files, kept in memory until all of it has been checked."""

import ast
import os
import stat
import warnings
from bisect import bisect_right
from collections.abc import Mapping, Sequence

import libcst as cst
from msgspec import Struct

from prefixlint.errors import UserError
from prefixlint.files import write_atomically
from prefixlint.fixes.edits import Document, Edit
from prefixlint.source.module import Module
from prefixlint.source.project import Project


class Changes(Struct, frozen=True):
    old: Mapping[str, bytes] = {}
    new: Mapping[str, bytes] = {}

    def with_edits(self, project: Project, edits: Sequence[Edit]) -> "Changes | None":
        """These changes with more edits, made for the content in `project`. None if they damage a file."""
        old, new = dict(self.old), dict(self.new)
        for path in sorted({edit.path for edit in edits}):
            if path not in old:
                old[path] = _read(project, path)
            module = project.module(path)
            try:
                document = Document(path, new.get(path, old[path]))
                analysed = module.text if module else project.read_text(path) or ""
                # Python's own decoding drops a carriage return at the very end.
                if document.text.rstrip("\n") != analysed.rstrip("\n"):
                    raise _changed(project, path)
                new[path] = document.spliced(edit for edit in edits if edit.path == path)
                if module and not _still_parses(document.text, Document(path, new[path]).text):
                    return None
            except ValueError:
                return None
        return Changes(old, new)

    def write(self, project: Project) -> None:
        """Writes the files, unless one has changed since it was read. Then none is written."""
        for path in self.new:
            if _read(project, path) != self.old[path]:
                raise _changed(project, path)
        for path, data in sorted(self.new.items()):
            write_atomically(project.root / path, data)


def why_not_editable(project: Project, path: str, *, writes: bool) -> str:
    """Why a file must not be edited. Empty if it may be."""
    file = project.root / path
    if path.endswith(".ipynb"):
        return "notebooks are not edited"
    if path not in project.sources and path not in project.data_files:
        return f"{path} is ignored or excluded"
    if os.path.realpath(file) != str(file):
        return f"{path} is reached through a link"
    # Replacing a file needs only the folder's permission, and would go past a read-only flag.
    is_writable = all(os.access(each, os.W_OK) for each in (file, file.parent))
    if writes and not (is_writable and file.stat().st_mode & stat.S_IWUSR):
        return f"{path} is read-only"
    try:
        Document(path, project.overlay.get(path) or _read(project, path))
    except ValueError:
        return f"{path} is not UTF-8, or would not be written back byte for byte"
    return ""


def breaks_the_syntax(module: Module, edits: Sequence[Edit]) -> bool:
    """Whether a file's sorted edits stop it from parsing. Only the statements that they span are parsed."""
    statements = module.definitions
    first, last = (
        bisect_right(statements, at, key=lambda each: each.span.start)
        for at in (edits[0].start, edits[-1].end)
    )
    start = statements[first - 1].span.start if first else 0
    old = new = module.text[start : statements[last].span.start if last < len(statements) else None]
    for edit in reversed(edits):
        new = new[: edit.start - start] + edit.text + new[edit.end - start :]
    return not _still_parses(old, new)


def _read(project: Project, path: str) -> bytes:
    try:
        return (project.root / path).read_bytes()
    except OSError as error:
        raise UserError(f"cannot read {project.root / path}: {error.strerror}") from error


def _changed(project: Project, path: str) -> UserError:
    return UserError(f"{project.root / path} changed during the run, so nothing was fixed; run it again")


def _still_parses(old: str, new: str) -> bool:
    """Whether edited code parses: by Python, or by LibCST if its syntax is too new for this Python."""
    if (parses := _python_parses(new)) or _python_parses(old):
        return parses
    try:
        cst.parse_module(new)
    except (cst.ParserSyntaxError, cst.CSTValidationError, cst.CSTLogicError):
        return False
    return True


def _python_parses(text: str) -> bool:
    with warnings.catch_warnings(action="ignore"):
        try:
            ast.parse(text)
        except SyntaxError:
            return False
    return True
