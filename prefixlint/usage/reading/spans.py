"""Parent spans, which repeat the counts of the model calls beneath them and must not be billed again.

Children can come before or after their parent, or in another file, so nothing is decided until all is read.
"""

from array import array
from collections import Counter
from collections.abc import Iterator


class Spans:
    """The spans of a log, with ids held as hashes and 0 for none, since there can be a million."""

    def __init__(self) -> None:
        self._calls = array("q")
        """For each model call: its key in the ledger, trace, id, parent and output tokens."""
        self._parents: list[tuple[int, int, int, int, int]] = []

    def add(self, key: int, trace: object, id: object, parent: object, output: int, is_parent: bool) -> None:
        """`is_parent` is for a span that says it stands above model calls, as an agent's does."""
        span = (key, hash(trace or 0), hash(id or 0), hash(parent or 0), output)
        if is_parent:
            self._parents.append(span)
        else:
            self._calls.extend(span)

    def repeats(self) -> Iterator[int]:
        """The keys of the spans whose tokens are counted in others."""
        keys, traces, ids, parents, outputs = (memoryview(self._calls)[column::5] for column in range(5))
        traces_with_parents = {trace for _, trace, *_ in self._parents}
        in_trace: Counter[int] = Counter()
        beneath: Counter[int] = Counter()
        for trace, parent, output in zip(traces, parents, outputs, strict=True):
            if trace in traces_with_parents:
                in_trace[trace] += output
            if parent:
                beneath[parent] += output
        # One call that two libraries both traced, or a loop of calls that is typed as one.
        for key, id, output in zip(keys, ids, outputs, strict=True):
            if id in beneath and beneath[id] == output:
                yield key
        above_others = {parent for *_, parent, _ in self._parents if parent}.union(beneath)
        for key, trace, id, _, output in self._parents:
            # Spans with no counts may lie between. A remote agent has no children here, and is billed.
            if id in above_others or (trace in in_trace and in_trace[trace] >= output):
                yield key
