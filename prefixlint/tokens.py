"""Counting tokens in o200k_base, from the vocabulary that ships in the package."""

import gzip
from binascii import a2b_base64
from functools import cache, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tiktoken import Encoding

VOCABULARY = Path(__file__).parent / "data" / "o200k_base.tiktoken.gz"
_LEAD = r"[^\r\n\p{L}\p{N}]?"
_UPPER = r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]"
_LOWER = r"[\p{Ll}\p{Lm}\p{Lo}\p{M}]"
_SUFFIX = r"(?i:'s|'t|'re|'ve|'m|'ll|'d)?"
# How o200k_base cuts text into pieces before it merges bytes. It is part of the encoding's definition.
_PIECES = (
    rf"{_LEAD}{_UPPER}*{_LOWER}+{_SUFFIX}|{_LEAD}{_UPPER}+{_LOWER}*{_SUFFIX}"
    r"|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n/]*|\s*[\r\n]+|\s+(?!\S)|\s+"
)


@cache
def _encoding() -> "Encoding":
    from tiktoken import Encoding

    tokens = gzip.decompress(VOCABULARY.read_bytes()).split()[::2]
    ranks = {a2b_base64(token): rank for rank, token in enumerate(tokens)}
    return Encoding("o200k_base", pat_str=_PIECES, mergeable_ranks=ranks, special_tokens={})


@lru_cache(maxsize=8192)
def count_tokens(text: str) -> int:
    return sum(len(_encoding().encode_ordinary(text[i : i + 100_000])) for i in range(0, len(text), 100_000))
