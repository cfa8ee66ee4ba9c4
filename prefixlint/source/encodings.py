"""The encoding in which a program reads one of its own files, taken from its source and never guessed."""

import codecs
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress

# `encoding="gbk"`, `ENCODING = "gbk"`, `.decode("gbk")`, `read_text("gbk")` and `codecs.open(p, "r", "gbk")`.
_STATED = re.compile(
    r"""(?:(?:encoding|charset)\w*["']?(?: *: *str)? *[=:]|\.decode\(|\.read_text\(|["']r[bt]?["'],)"""
    r"""\s*["']([\w-]+)["']""",
    re.IGNORECASE,
)


def decoded_as_stated(path: str, data: bytes, sources: Iterable[str]) -> str | None:
    """Decode a file that is not UTF-8 with the encoding that the project's sources name for it.

    The encoding that is written nearest to the file's name wins. If no source spells the name, every encoding
    that can decode the file must give the same text. Returns None if none fits, or if they disagree.
    """
    stem = re.compile(rf"\b{re.escape(posixpath.basename(path).partition('.')[0])}[.\"']")
    readings: dict[float, set[str]] = defaultdict(set)
    for source in sources:
        stated = list(_STATED.finditer(source))
        names = [source.count("\n", 0, match.start()) for match in stem.finditer(source)] if stated else []
        for match in stated:
            line = source.count("\n", 0, match.start())
            with suppress(LookupError, UnicodeError):
                if "escape" not in codecs.lookup(match[1]).name and "\0" not in (
                    text := data.decode(match[1])
                ):
                    readings[min((abs(line - each) for each in names), default=float("inf"))].add(text)
    nearest = readings[min(readings, default=0)]
    return nearest.pop().removeprefix("\ufeff") if len(nearest) == 1 else None
