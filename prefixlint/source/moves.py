"""Where the lines of edited files have gone, so that cached results can follow code that has only moved.

The pairing of old and new lines is a guess, which `answers` then checks. It keeps the lines in order, and
where two lines are paired, so are all the equal lines that follow them. So a definition whose first line is
paired, and whose text is the same, has moved as a whole.
"""

import re
from array import array
from collections import Counter
from collections.abc import Mapping, Sequence
from zlib import crc32

from msgspec import json

from prefixlint.model.site import Site

_SITE_AS_JSON = re.compile(rb'\[("(?:[^"\\]|\\.)*+"),(\d+),(\d+),(\d+),(\d+),0\]')
"""It cannot match inside a string, where the quotes would be escaped. Sites in notebooks are left alone."""


class Gone(Exception):
    """A site starts or ends on a line that was edited or removed."""


def line_hashes(text: str) -> bytes:
    return array("I", map(crc32, text.encode().split(b"\n"))).tobytes()


class Moves:
    def __init__(self, edited: Mapping[str, tuple[bytes, bytes]]) -> None:
        """`edited` holds the `line_hashes` of each file before and after."""
        self._lines = {
            json.encode(path): _paired(array("I", old), array("I", new))
            for path, (old, new) in edited.items()
        }

    def of_site(self, site: Site) -> Site:
        data = json.encode(site)
        return site if (moved := self.of_json(data)) is data else json.decode(moved, type=Site)

    def of_json(self, data: bytes) -> bytes:
        """JSON with each site in it moved. Raises `Gone`."""
        return _SITE_AS_JSON.sub(self._moved, data) if any(path in data for path in self._lines) else data

    def _moved(self, site: re.Match[bytes]) -> bytes:
        path, line, column, end_line, end_column = site.groups()
        if (lines := self._lines.get(path)) is None:
            return site[0]
        if int(line) not in lines or int(end_line) not in lines:
            raise Gone
        return b"[%b,%d,%b,%d,%b,0]" % (path, lines[int(line)], column, lines[int(end_line)], end_column)


def _paired(old: Sequence[int], new: Sequence[int]) -> dict[int, int]:
    """The new number of each old line that is still there, in linear time.

    After a difference, pairing resumes around the next line that occurs once in each version.
    """
    in_old, in_new = Counter(old), Counter(new)
    unique = {line: at for at, line in enumerate(new) if in_old[line] == in_new[line] == 1}
    anchors = ((at, unique[line]) for at, line in enumerate(old) if line in unique)
    pairs: dict[int, int] = {}
    done = taken = 0
    for at, to in ((0, 0), *anchors, (len(old), len(new))):
        if at < done or to < taken:
            continue
        while at > done and to > taken and old[at - 1] == new[to - 1]:
            at, to = at - 1, to - 1
        while at < len(old) and to < len(new) and old[at] == new[to]:
            done, taken = at, to = at + 1, to + 1
            pairs[at] = to
    return pairs
