"""Models of the builtins and standard-library functions that take part in building text.

Importing this package registers them all.
"""

from prefixlint.semantics.stdlib import containers, matching, reflection, scalars, stringify, system

__all__ = ["containers", "matching", "reflection", "scalars", "stringify", "system"]
