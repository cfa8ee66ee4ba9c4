"""Models of the builtins and standard-library functions that take part in building text.

Importing this package registers them all.
"""

from prefixlint.semantics.stdlib import containers, reflection, scalars, stringify, system

__all__ = ["containers", "reflection", "scalars", "stringify", "system"]
