"""The rules. Each reads a request and states facts. None sees syntax, or picks a severity."""

from collections.abc import Callable, Iterator

from prefixlint.checks import breakpoints, conversation, inputs, invalid_markers, minimum, settings, values
from prefixlint.checks.verdict import Verdict
from prefixlint.cost.estimate import Pricing
from prefixlint.model.decision import Dismissal
from prefixlint.model.request import Request

CHECKS: tuple[Callable[[Request, Pricing], Iterator[Verdict | Dismissal]], ...] = (
    values.check_values,
    inputs.check_input,
    conversation.check_history,
    conversation.check_cache_key,
    settings.check_settings,
    invalid_markers.check_invalid,
    breakpoints.check_markers,
    minimum.check_minimum,
)
