"""Values as bytes. MessagePack is decoded against a declared type, so loading it runs nothing."""

from hashlib import sha256
from typing import Any

from msgspec import msgpack

DIGEST_BYTES = 20
"""Too long for anyone to make two texts with one digest."""


def digest(*parts: object) -> bytes:
    """A hash of texts, bytes, and anything else whose `repr` is the same in every run."""
    state = sha256()
    for part in parts:
        text = part if isinstance(part, str | bytes) else repr(part)
        data = text if isinstance(text, bytes) else text.encode(errors="surrogatepass")
        state.update(b"%d:" % len(data))
        state.update(data)
    return state.digest()[:DIGEST_BYTES]


def pack(value: object) -> bytes | None:
    """A value as bytes. None for a huge integer, a lone surrogate or a very deep tree."""
    try:
        return msgpack.encode(value)
    except (OverflowError, UnicodeError, RecursionError):
        return None


def unpack(data: bytes | memoryview, schema: Any) -> Any:
    return msgpack.decode(data, type=schema)
