"""The sizes beyond which a file is skipped and reported. Each is well above what real projects have."""

MAX_SOURCE_BYTES = 5_000_000
"""A Python file, or the code of a notebook. Larger ones are generated data."""

MAX_NOTEBOOK_BYTES = 40_000_000
"""A notebook with its outputs, which are mostly images and are dropped at once."""

MAX_TEXT_BYTES = 5_000_000
"""A prompt or template file: over a million tokens, which fills the largest context windows."""

MAX_STATEMENTS = 100_000
"""Statements directly in one module or class. Each costs an object even if it is never parsed."""

MAX_DEFINITION_TOKENS = 200_000
"""Tokens in one function or statement. LibCST needs seconds and hundreds of megabytes for this many."""

MAX_DEFINITION_LINES = 25_000
"""Lines in one function or statement, apart from those in strings. Even empty ones cost LibCST time."""

MAX_NESTING = 200
"""Open brackets, or f-strings within f-strings. CPython stops here too; LibCST crashes near 5,000."""

MAX_CLASS_NESTING = 100
"""Classes within classes. CPython allows no more levels of indentation than this."""

MAX_CHAIN = 3_000
"""Operators, calls or `elif` arms in one chain. CPython stops near here too; LibCST crashes near 10,000."""

MAX_IGNORE_WILDCARDS = 8
"""Runs of `*` in one ignore pattern. One with more is passed over, since matching takes exponential time."""
