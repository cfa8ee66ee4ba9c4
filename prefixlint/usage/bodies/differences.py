"""Where two requests first differ, and what kind of thing differs there."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from functools import lru_cache
from itertools import compress, count
from operator import ne

from prefixlint.model.request import SHARED_PARTS
from prefixlint.model.usage import Block, DifferenceKind

# A value is looked for this far on each side of the difference. A long date with its time fits.
_VALUE_REACH = 48

LONG_STRETCH = 200
"""Characters. So much unchanged text between two differences is fixed text, and no part of one value."""
_SPLITS = 4

_MONTH = r"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]{0,6}\.?"
_VALUES: tuple[tuple[DifferenceKind, re.Pattern[str]], ...] = (
    ("id", re.compile(r"[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}")),
    (
        "time",
        re.compile(
            r"(?<!\d)(?:\d{4}[-/]\d\d?[-/]\d\d?T?|\d\d?[/.]\d\d?[/.]\d{4}|\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?)"
            r"|\b1\d{9}(?:\d{3}){0,3}(?:\.\d+)?\b|\b\d{8}[T_-]\d{4,6}Z?\b"
            r"|\b(?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)day\b"
            rf"|\b{_MONTH} \d\d?\b|\b\d\d? {_MONTH}|datetime\([\d, ]+"
        ),
    ),
    ("id", re.compile(r"(?:id|ID|Id|nonce|trace|session)\b[\"']?\s*[:=#]\s*[\"']?[\w.-]+")),
    ("number", re.compile(r"(?<![\w-])-?\d+(?:[.,]\d+)*(?![\w-])")),
    ("id", re.compile(r"(?<![\w-])(?=[\w-]*\d)[\w-]{6,}", re.ASCII)),
    ("number", re.compile(r"\d+")),
)
# With its digits made alike, a clock reads in few ways, and each is classified once. An epoch's 1 stays.
_FEW_DIGITS = str.maketrans("023456789", "0" * 9)
_KEY = re.compile(r"""[\w .-]*["']?\s*:""")
_WORD = re.compile(r"\w+")


def first_differing(before: Sequence[Block], after: Sequence[Block]) -> int | None:
    """The index of the first block that differs. None if one request only adds to the other."""
    return next(compress(count(), map(ne, before, after)), None)


def shared_start(a: str, b: str) -> int:
    """The length of the common prefix. Halving compares in C, which is far quicker than a loop."""
    return bisect_left(range(min(len(a), len(b))), True, key=lambda i: not b.startswith(a[: i + 1]))


def shared_end(a: str, b: str, start: int) -> int:
    """The length of the common suffix, behind a common prefix of length `start`."""
    rest = min(len(a), len(b)) - start
    if len(a) == len(b) and a.endswith(b[start + _VALUE_REACH :]):
        # The usual case: one short value changed.
        same = max(rest - _VALUE_REACH, 0)
        return same + shared_start(a[start : len(a) - same][::-1], b[start : len(b) - same][::-1])
    return bisect_left(range(rest), True, key=lambda i: not b.endswith(a[-i - 1 :]))


def differing_runs(old: str, new: str, depth: int = _SPLITS) -> list[tuple[slice, slice]]:
    """Where two texts differ, as slices of each. Long text that both have keeps two differences apart."""
    start = shared_start(old, new)
    end = shared_end(old, new, start)
    old_end, new_end = len(old) - end, len(new) - end
    room = new_end - start - LONG_STRETCH
    for at in (start + room * eighths // 8 for eighths in (4, 2, 6, 1, 7) if depth and room > 0):
        probe = new[at : at + LONG_STRETCH]
        # Text that repeats is looked for near its own place first.
        found = old.find(probe, max(at - LONG_STRETCH, start), old_end)
        if found >= 0 or (found := old.find(probe, start, old_end)) >= 0:
            behind = differing_runs(old[found:], new[at:], depth - 1)
            return differing_runs(old[:found], new[:at], depth - 1) + [
                (slice(a.start + found, a.stop + found), slice(b.start + at, b.stop + at)) for a, b in behind
            ]
    return [(slice(start, old_end), slice(start, new_end))] * (old != new)


def is_one_value_apart(a: str, b: str) -> bool:
    """Whether the texts first differ in a value or an order, and not in their wording."""
    start = shared_start(a, b)
    return a != b and _classify_text(a, b, start, shared_end(a, b, start)) is not None


def head_length(blocks: Sequence[Block]) -> int:
    """How many blocks stand before the conversation."""
    return next((i for i, block in enumerate(blocks) if block.part not in SHARED_PARTS), len(blocks))


def classify(
    before: Sequence[Block], after: Sequence[Block], index: int, start: int, end: int
) -> DifferenceKind:
    """What differs in the blocks at `index`, whose first `start` and last `end` characters are equal."""
    old, new = before[index], after[index]
    if "tools" in (old.part, new.part):
        old_tools, new_tools = ([b.text for b in blocks if b.part == "tools"] for blocks in (before, after))
        if sorted(old_tools) == sorted(new_tools):
            return "tool-order"
        if len(old_tools) != len(new_tools) or new.text in old_tools or old.text in new_tools:
            return "tools"
        return _classify_text(old.text, new.text, start, end) or "tools"
    if old.part not in SHARED_PARTS or new.part not in SHARED_PARTS:
        if _resumes(after, index, before):
            return "dropped-message"
        if _resumes(before, index, after):
            return "inserted-message"
    otherwise: DifferenceKind = "text" if new.part in SHARED_PARTS else "edited-message"
    return (old.part == new.part and _classify_text(old.text, new.text, start, end)) or otherwise


def _resumes(blocks: Sequence[Block], index: int, other: Sequence[Block]) -> bool:
    """Whether the block at `index` comes later in the other request, and not merely as a repeated "yes"."""
    return any(
        other[later] == blocks[index]
        and all(a == b for a, b in zip(other[later : later + 2], blocks[index:], strict=False))
        for later in range(index + 1, len(other))
    )


def _classify_text(old: str, new: str, start: int, end: int) -> DifferenceKind | None:
    if (old[start : start + 1].isspace() or new[start : start + 1].isspace()) and (
        "".join(old[start : start + _VALUE_REACH * 4].split())[:_VALUE_REACH]
        == "".join(new[start : start + _VALUE_REACH * 4].split())[:_VALUE_REACH]
    ):
        return "white-space"
    if _is_reordered(old, new, start, end):
        return "key-order" if _KEY.match(old, start) and _KEY.match(new, start) else "item-order"
    first = max(start - _VALUE_REACH, 0)
    old_value, new_value = (text[first : start + _VALUE_REACH].translate(_FEW_DIGITS) for text in (old, new))
    return _kind_of_value(old_value, new_value, start - first)


@lru_cache(maxsize=1024)
def _kind_of_value(old: str, new: str, offset: int) -> DifferenceKind | None:
    for kind, pattern in _VALUES:
        if _covers(pattern, old, offset) and _covers(pattern, new, offset):
            return kind
    return None


def _is_reordered(old: str, new: str, start: int, end: int) -> bool:
    """Whether the changed stretch has the same words in another order."""
    if len(old) != len(new) or len(old) - end - start < len("a,b"):
        return False
    changed = [text[start : len(text) - end] for text in (old, new)]
    # Two values far apart leave a long stretch, which is summed far quicker than it is sorted.
    if len({sum(text.encode(errors="replace")) for text in changed}) > 1:
        return False
    if sorted(changed[0]) != sorted(changed[1]):
        return False
    stretch = slice(max(start - _VALUE_REACH, 0), len(old) - end + _VALUE_REACH)
    old_words, new_words = _WORD.findall(old[stretch]), _WORD.findall(new[stretch])
    return old_words != new_words and sorted(old_words) == sorted(new_words)


def _covers(pattern: re.Pattern[str], text: str, offset: int) -> bool:
    return any(match.start() <= offset <= match.end() for match in pattern.finditer(text))
