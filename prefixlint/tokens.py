"""Counting tokens in o200k_base, from the vocabulary that ships in the package.

Building tiktoken's encoder takes longer than a small run spends on everything else. So the first few texts
are counted here, by the same rules and with the same result, and the encoder is built once it pays.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cache, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING
from unicodedata import category

import msgspec

from prefixlint.cache.memory import remembered

if TYPE_CHECKING:
    from tiktoken import Encoding

VOCABULARY = Path(__file__).parent / "data" / "o200k_base.msgpack"
"""The sorted tokens and their ranks, as two MessagePack lists, so there is no table to build."""

# Beyond this much text in one process, building the encoder costs less than doing without it.
SMALL_JOB_BYTES = 300_000
# Merging is quadratic here, so a text with a longer unbroken piece goes to the encoder.
LONGEST_PIECE = 400
# tiktoken panics on a very long run of spaces, so it gets chunks of this length, or at most twice that.
CHUNK = 25_000
# The pieces of every prompt in a large project.
_MEMOISED_TEXTS = 16_384

_LEAD = r"[^\r\n\p{L}\p{N}]?"
_UPPER = r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]"
_LOWER = r"[\p{Ll}\p{Lm}\p{Lo}\p{M}]"
_SUFFIX = r"(?i:'s|'t|'re|'ve|'m|'ll|'d)?"
# How o200k_base cuts text into pieces before it merges bytes. It is part of the encoding's definition.
_PIECES = (
    rf"{_LEAD}{_UPPER}*{_LOWER}+{_SUFFIX}|{_LEAD}{_UPPER}+{_LOWER}*{_SUFFIX}"
    r"|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n/]*|\s*[\r\n]+|\s+(?!\S)|\s+"
)
# Places where a piece always ends, so that a cut there changes no count.
_SAFE_CUT = re.compile(r"(?<=\S)(?= )|(?<=\n)(?=\w)")
_NO_TOKEN = 1 << 30

_bytes_counted = 0


@lru_cache(maxsize=_MEMOISED_TEXTS)
def count_tokens(text: str) -> int:
    """The number of o200k_base tokens in a text. Special tokens count as ordinary text."""
    return remembered("tokens", (text,), int, lambda: _count(text)) if text else 0


def _count(text: str) -> int:
    global _bytes_counted
    _bytes_counted += len(text.encode(errors="replace"))
    if _bytes_counted <= SMALL_JOB_BYTES and (count := count_without_encoder(text)) is not None:
        return count
    _bytes_counted = SMALL_JOB_BYTES
    return sum(len(encoder().encode_ordinary(chunk)) for chunk in _chunks(text))


@cache
def _vocabulary() -> tuple[list[bytes], list[int]]:
    return msgspec.msgpack.decode(VOCABULARY.read_bytes(), type=tuple[list[bytes], list[int]])


@cache
def _rank(token: bytes) -> int:
    tokens, ranks = _vocabulary()
    at = bisect_right(tokens, token) - 1
    return ranks[at] if tokens[at] == token else _NO_TOKEN


@cache
def encoder() -> "Encoding":
    from tiktoken import Encoding

    ranks = dict(zip(*_vocabulary(), strict=True))
    return Encoding("o200k_base", pat_str=_PIECES, mergeable_ranks=ranks, special_tokens={})


def _chunks(text: str) -> Iterator[str]:
    start = 0
    while start < len(text):
        cut = _SAFE_CUT.search(text, start + CHUNK, start + 2 * CHUNK)
        end = cut.start() if cut else start + 2 * CHUNK
        yield text[start:end]
        start = end


def count_without_encoder(text: str) -> int | None:
    """The token count, or None for a text that needs tiktoken to be counted exactly or in linear time."""
    import regex  # type: ignore[import-untyped]

    # Two regex engines can disagree on the newest characters, and a surrogate has no UTF-8.
    if not text.isascii() and any(category(character) in ("Cn", "Cs") for character in set(text)):
        return None
    pieces: list[str] = regex.findall(_PIECES, text)
    if any(len(piece) > LONGEST_PIECE for piece in pieces):
        return None
    return sum(map(_count_piece, pieces))


@cache
def _count_piece(piece: str) -> int:
    """Byte-pair encoding: merge the two neighbours that make the lowest-ranked token, while any do."""
    data = piece.encode()
    if _rank(data) != _NO_TOKEN:
        return 1
    parts = [data[i : i + 1] for i in range(len(data))]
    pairs = [_rank(data[i : i + 2]) for i in range(len(data) - 1)]
    while (best := min(pairs, default=_NO_TOKEN)) != _NO_TOKEN:
        i = pairs.index(best)
        parts[i] += parts.pop(i + 1)
        del pairs[i]
        for j in range(max(i - 1, 0), min(i + 1, len(pairs))):
            pairs[j] = _rank(parts[j] + parts[j + 1])
    return len(parts)
