"""The builtins and standard-library functions that take part in building text.

Each module adds its functions to MODELS when it is imported.
"""

from prefixlint.semantics.stdlib import containers, matching, outside, reflection, scalars, writing
from prefixlint.semantics.stdlib.registry import MODELS

__all__ = ["MODELS", "containers", "matching", "outside", "reflection", "scalars", "writing"]
