"""Modules that are named like tests, such as `ab_test.py`, and that the program itself imports."""

import os
import posixpath
import re
from collections.abc import Iterator, Set
from pathlib import Path, PurePosixPath

from prefixlint.source.limits import MAX_SOURCE_BYTES

_IMPORT = re.compile(r"^[ \t]*(?:from +(\.*)([\w.]*) +)?import +(\([^)]*|(?:.*\\\n)*.*)", re.MULTILINE)
_TEST_WORD = re.compile(r"test(?<![a-zA-Z0-9]test)s?(?![a-zA-Z0-9])")
# The line of an import, or one in its brackets.
_LINE_OF_AN_IMPORT = re.compile(
    r"[ \t]*(?:from [\w.]+ import |import |(?:\w+(?: as \w+)?, *)*\w+(?: as \w+)?[,)]? *(?:#.*)?$)", re.M
)
_USES_A_TEST_RUNNER = re.compile(r"^(?:(?:from|import) +(?:pytest|unittest)\b|(?:async )?def test_)", re.M)


def is_a_real_test(root: Path, path: str) -> bool:
    """Whether the file imports a test runner or defines a test function."""
    return bool(_USES_A_TEST_RUNNER.search(raw_text(root, path)))


def imported_by(root: Path, importer: str, left_out: Set[str]) -> Iterator[str]:
    """The modules that a source imports from among the files and folders in `left_out`."""
    text = raw_text(root, importer)
    # Nearly every source fails this, which is far quicker than reading its imports.
    starts = (text.rfind("\n", 0, word.start()) + 1 for word in _TEST_WORD.finditer(text))
    if not (_TEST_WORD.search(importer) or any(_LINE_OF_AN_IMPORT.match(text, start) for start in starts)):
        return
    folders = [str(folder) for folder in PurePosixPath(importer).parents]
    for dots, package, members in _IMPORT.findall(text):
        bases = folders[len(dots) - 1 : len(dots)] if dots else [*folders, "src"]
        for member in re.findall(r"(?:^|[(,])[\s\\]*([\w.*]+)", re.sub(r"#.*", "", members)):
            parts = [part for part in f"{package}.{member}".split(".") if part]
            for base in (base for base in bases if _TEST_WORD.search("/".join((base, *parts)))):
                stems = (posixpath.join(base, *parts[:end]) for end in range(len(parts) + 1))
                for stem in map(posixpath.normpath, stems):
                    for path in (f"{stem}.py", f"{stem}/__init__.py"):
                        is_out = any(str(each) in left_out for each in (path, *PurePosixPath(path).parents))
                        if is_out and os.path.isfile(root / path):
                            yield path


def raw_text(root: Path, path: str) -> str:
    """A file's text, with undecodable bytes replaced. Empty for a link or a file that cannot be opened."""
    name = os.path.join(root, path)
    try:
        if not os.path.isfile(name) or os.path.islink(name):
            return ""
        with open(name, encoding="utf-8-sig", errors="replace") as file:
            return file.read(MAX_SOURCE_BYTES)
    except OSError:
        return ""
