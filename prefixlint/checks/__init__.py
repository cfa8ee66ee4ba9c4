"""The rules. Each reads a request and yields verdicts, and never sees syntax."""

from collections.abc import Callable, Iterator

from prefixlint.checks import breakpoints, conversation, inputs, values
from prefixlint.checks.verdict import Verdict
from prefixlint.cost.estimate import Pricing
from prefixlint.model.request import Request

CHECKS: tuple[Callable[[Request, Pricing], Iterator[Verdict]], ...] = (
    values.check_values,
    inputs.check_input,
    conversation.check_history,
    conversation.check_cache_key,
    breakpoints.check_missing,
    breakpoints.check_wasted,
    breakpoints.check_invalid,
    breakpoints.check_minimum,
)
