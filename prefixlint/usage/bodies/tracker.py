"""Grouping request bodies by prompt, and comparing each with the request whose cache entry it could read.

That is the previous turn of its conversation, or else a recent request with the same tools and system text,
or else the prompt's last request. So conversations that interleave in a log are not mistaken for breaks.
"""

from collections import defaultdict, deque
from collections.abc import Hashable
from functools import cache, partial
from typing import NamedTuple

from prefixlint.catalog.providers import load_providers
from prefixlint.model.usage import Block, LoggedRequest
from prefixlint.usage.bodies.blocks import Body, read_body, system_text
from prefixlint.usage.bodies.differences import head_length
from prefixlint.usage.bodies.estimation import Estimator
from prefixlint.usage.bodies.prompt_groups import MIN_STRANDED, PROBES, PromptGroup, SeenRequest, characters
from prefixlint.usage.bodies.recent_requests import RecentRequests
from prefixlint.usage.bodies.stacks import Stack, read_stack, route_of
from prefixlint.usage.fields.counts import LONG_TTLS
from prefixlint.usage.options import UsageOptions, rules_of

# Applications have tens of prompts. Beyond this many, requests that fit none are counted and not compared.
MAX_PROMPTS = 2_000
# A new opening is tried against this many of a model's prompts, the most recently used first.
MAX_CANDIDATES = 64

ALL_COMPARED = 2_000
"""Requests of one prompt. Comparing is most of the work of reading a log, so the rest are sampled."""
PERIOD = 32_000
"""There is one sample in each stretch of a prompt's requests. Stretches double in length, up to this."""
WARM_UP = 400
"""Requests ahead of a sample that are only remembered, so that it finds the earlier turns of its chats."""
SAMPLED = 500

# An earlier request with the same opening is taken to be in the cache for this long.
_WARM_SECONDS = 3_600
_MAX_QUICK_KEYS = 10_000
_QUICK_KEY_CHARACTERS = 64


class EstimatedCounts(NamedTuple):
    input: int
    """Neither read from the cache nor written to it."""
    read: int
    write: int = 0
    write_1h: int = 0
    write_12h: int = 0


class PromptTracker:
    def __init__(self, options: UsageOptions) -> None:
        self.groups: list[PromptGroup] = []
        self.ungrouped = 0
        self.rules_of = cache(
            partial(rules_of, options=options, providers=load_providers(options.extend_rules))
        )
        self._candidates: dict[str, list[PromptGroup]] = {}
        self._by_opening: dict[int, PromptGroup] = {}
        self._by_quick_key: dict[Hashable, PromptGroup | None] = {}
        """None where requests of several prompts have the same key."""
        self._estimates: dict[PromptGroup, deque[EstimatedCounts]] = defaultdict(
            partial(deque, maxlen=SAMPLED)
        )
        self._recent: RecentRequests[SeenRequest] = RecentRequests()
        self._estimator = Estimator()

    def take(self, logged: LoggedRequest) -> tuple[int | None, EstimatedCounts | None]:
        """The number of the request's prompt, and its token counts if it has none of its own."""
        stack = read_stack(logged.stack)
        quick_key = _quick_key(logged, stack)
        group = self._by_quick_key.get(quick_key)
        if group and _weight(group.requests) is None and (logged.has_counts or self._estimates[group]):
            group.requests += 1
            return group.number, None if logged.has_counts else self._sampled_counts(group)
        body = read_body(logged)
        if not body.blocks:
            return None, None
        counts = None if logged.has_counts else self._estimate(logged, body)
        head = head_length(body.blocks)
        if (group := self.group_of(logged, body.blocks, head, stack)) is None:
            self.ungrouped += 1
            return None, counts
        if quick_key and (quick_key in self._by_quick_key or len(self._by_quick_key) < _MAX_QUICK_KEYS):
            self._by_quick_key[quick_key] = (
                group if self._by_quick_key.get(quick_key, group) is group else None
            )
        weight = _weight(group.requests)
        if weight is not None:
            request = SeenRequest(body, head, characters(body.blocks), logged.time, logged.place, weight)
            self._track(request, group, logged)
        if counts and weight:
            self._estimates[group].append(counts)
        elif counts and self._estimates[group]:
            # The cache model has not been shown the requests whose entries this one could read.
            counts = self._sampled_counts(group)
        group.requests += 1
        return group.number, counts

    def _sampled_counts(self, group: PromptGroup) -> EstimatedCounts:
        """Counts for a request that is not sampled: those of the latest sampled ones, in turn."""
        sample = self._estimates[group]
        sample.rotate(-1)
        return sample[-1]

    def _estimate(self, logged: LoggedRequest, body: Body) -> EstimatedCounts:
        rules = self.rules_of(logged.model, logged.platform)
        use = self._estimator.use(body, rules, logged.time)
        if rules.boundary == "interval" and not use.marked:
            # Such a provider stores text unasked, and bills it as ordinary input.
            return EstimatedCounts(use.full + use.written, use.read)
        hour, half_day = (dict(use.writes).get(ttl, 0) * (ttl != rules.ttl_seconds) for ttl in LONG_TTLS)
        return EstimatedCounts(use.full, use.read, use.written, hour, half_day)

    def group_of(
        self, logged: LoggedRequest, blocks: tuple[Block, ...], head: int, stack: Stack
    ) -> PromptGroup | None:
        opening = _opening(blocks, head)
        # With no opening to go by, only the code that sends them tells prompts apart.
        key = hash((logged.model, opening or route_of(stack)))
        if group := self._by_opening.get(key):
            return group
        candidates = self._candidates.setdefault(logged.model, [])
        best = 0
        for candidate in candidates:
            if (likeness := candidate.likeness(opening, stack)) > best:
                group, best = candidate, likeness
                if likeness >= PROBES - 1:
                    break
        if group is not None:
            candidates.remove(group)
            group.routes.add(route_of(stack))
        elif len(self.groups) < MAX_PROMPTS:
            group = self._by_opening[key] = PromptGroup(len(self.groups), opening, logged.place, stack)
            self.groups.append(group)
        else:
            # Or each later request would be tried against prompts that were seen only once.
            candidates[:] = [candidate for candidate in candidates if candidate.requests > 1]
            return None
        candidates[:] = [group, *candidates[: MAX_CANDIDATES - 1]]
        return group

    def _track(self, request: SeenRequest, group: PromptGroup, logged: LoggedRequest) -> None:
        keys: list[Hashable] = []
        previous, continues = self._link(request, group.number, logged.task, keys)
        self._recent.add(request, keys, request.memory)
        group.count(request, continues)
        if previous is None or not request.weight:
            return
        group.compared += 1
        # Many exports put the newest request first.
        before, after = (request, previous) if 0 < request.time < previous.time else (previous, request)
        if continues:
            group.count_history(after, request.weight)
        self.compare(group, before, after, continues, logged)

    def compare(
        self,
        group: PromptGroup,
        before: SeenRequest,
        after: SeenRequest,
        continues: bool,
        logged: LoggedRequest,
    ) -> None:
        group.compare(before, after, continues, self.rules_of(logged.model, logged.platform))

    def _link(
        self, request: SeenRequest, prompt: int, task: str, keys: list[Hashable]
    ) -> tuple[SeenRequest | None, bool]:
        """The request to compare with, and whether this one is the next turn of its conversation.

        `keys` is filled with those by which later requests find this one.
        """
        find, blocks = self._recent.find, request.body.blocks
        turns = blocks[request.head :]
        same_head = (prompt, "head", hash(blocks[: request.head]))
        # A request is known by how it ends, and a later turn repeats that somewhere before its own end.
        endings = ((prompt, task, turns[max(end - 2, 0) : end]) for end in range(len(turns), 0, -1))
        keys += prompt, same_head, next(endings, prompt)
        previous = next(filter(None, map(find, endings)), None)
        if len(turns) > 1:
            # A narrow window keeps only the last message of the turn before.
            keys.append((prompt, task, turns[-1]))
            previous = previous or find((prompt, task, turns[0]))
        if len(turns) > 2:
            # The history may keep a question without what was added to it for one turn.
            keys.append((prompt, task, "stem", turns[-3:-1]))
            previous = previous or find((prompt, task, "stem", turns[-5:-3]))
        if task:
            keys.append((prompt, task))
            in_task = find((prompt, task))
            if previous is None and in_task is not None:
                replies = [
                    [b for b in each.body.blocks if b.part == "assistant"] for each in (in_task, request)
                ]
                return in_task, replies[0] != replies[1]
        if previous is not None:
            return previous, True
        alike = find(same_head)
        return alike if alike and abs(request.time - alike.time) <= _WARM_SECONDS else find(prompt), False


def _quick_key(logged: LoggedRequest, stack: Stack) -> Hashable:
    """A key by which a busy prompt is known again without reading its whole body. None if it has none."""
    if not (text := system_text(logged)):
        return (logged.model, stack) if stack else None
    middle = len(text) // 2
    return logged.model, stack, len(text), text[middle : middle + _QUICK_KEY_CHARACTERS]


def _weight(earlier: int) -> float | None:
    """How many requests of a prompt the next one stands for. None if it need not even be remembered."""
    if earlier < ALL_COMPARED:
        return 1
    stretch = min(ALL_COMPARED << (earlier // ALL_COMPARED).bit_length() - 1, PERIOD)
    place = (earlier + stretch // 2) % stretch
    return 0 if place < WARM_UP else stretch / SAMPLED if place < WARM_UP + SAMPLED else None


def _opening(blocks: tuple[Block, ...], head: int) -> str:
    """What tells prompts apart: the system text, or else the tools, or else a long first message."""
    system = [block.text for block in blocks[:head] if block.part == "system"]
    if head:
        return "".join(system or sorted(block.text for block in blocks[:head]))
    return blocks[0].text if len(blocks[0].text) >= MIN_STRANDED else ""
