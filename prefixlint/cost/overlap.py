"""Two findings can lose the same tokens. A total charges each token to only one of them."""

from collections import defaultdict
from collections.abc import Iterable

from msgspec.structs import replace

from prefixlint.model.report import Loss


def disjoint(losses: Iterable[Loss]) -> list[Loss]:
    """The losses, each reduced by the tokens that earlier losses on the same route cover."""
    kept: list[Loss] = []
    charged: dict[int, list[range]] = defaultdict(list)
    for loss in losses:
        spans = [range(loss.start, loss.start + loss.tokens)]
        for taken in charged[loss.route]:
            spans = [part for span in spans for part in _without(span, taken) if part]
        charged[loss.route] += spans
        history = loss.history and not any(each.history and each.route == loss.route for each in kept)
        if history or any(spans):
            kept.append(replace(loss, tokens=sum(map(len, spans)), history=history))
    return kept


def _without(span: range, taken: range) -> tuple[range, range]:
    """The parts of `span` before and after `taken`. Either may be empty."""
    return range(span.start, min(span.stop, taken.start)), range(max(span.start, taken.stop), span.stop)
