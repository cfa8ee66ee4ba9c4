"""From files to records: JSON Lines, JSON arrays and CSV. `files` is the way in."""

from collections.abc import Callable, Iterator
from typing import Any

Records = Iterator[tuple[int, Any]]
"""Each record, with the line on which it starts."""
Skip = Callable[[int, str], None]
"""Is told of a line that cannot be read, and why. Line 0 stands for the whole file."""
