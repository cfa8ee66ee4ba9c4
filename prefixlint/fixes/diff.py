"""A unified diff of bytes, which `git apply` and `patch -p1` take whatever the file's encoding."""

import difflib
import io
import os
import re

_NEEDS_QUOTES = re.compile(rb'["\\\x00-\x1f\x7f]')


def unified_diff(path: str, old: bytes, new: bytes) -> bytes:
    # Both tools end a line only at `\n`, and `splitlines` would also end one at a carriage return.
    before, after = (io.BytesIO(data).readlines() for data in (old, new))
    lines = difflib.diff_bytes(difflib.unified_diff, before, after, _name(f"a/{path}"), _name(f"b/{path}"))
    return b"".join(
        line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n" for line in lines
    )


def _name(path: str) -> bytes:
    name = os.fsencode(path)
    if _NEEDS_QUOTES.search(name):
        return b'"%s"' % _NEEDS_QUOTES.sub(lambda found: b"\\%03o" % ord(found[0]), name)
    return name + b"\t" if b" " in name else name
