"""The builtins and standard-library functions that take part in building text.

Each module adds its functions to MODELS when it is imported.
"""

from prefixlint.evaluate.stdlib import containers, outside, reflection, scalars, writing
from prefixlint.evaluate.stdlib.registry import MODELS

__all__ = ["MODELS", "RUNS_ITS_ARGUMENT", "containers", "outside", "reflection", "scalars", "writing"]

RUNS_ITS_ARGUMENT = {"to_thread": 0, "partial": 0, "submit": 0, "run_sync": 0, "run_in_executor": 1}
"""Functions that call one argument with those after it, and that argument's position."""
