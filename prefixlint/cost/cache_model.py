"""The one model of a prompt cache: what a request reads, writes and pays for in full.

    rules_text = Block("rules", 5000, "system", marker=USUAL_TTL)
    first = Prompt((rules_text, Block("first question", 40, "user")))
    second = Prompt((rules_text, Block("second question", 30, "user")))
    cache_use(first, second, rules)   # on Claude: 5,000 read, none written, 30 in full

It assumes that both requests reach the same cache, and that no entry is evicted before its TTL. A marker here
is one that the API accepts: whether a key is spelt and placed rightly is for the caller to judge.
"""

from collections.abc import Hashable, Mapping, Sequence
from datetime import datetime
from itertools import accumulate
from typing import Literal, overload

from msgspec import Struct, field

from prefixlint.cost.bill import Bill, bill_for
from prefixlint.cost.prices import Tariff
from prefixlint.model.caching import Boundary, CacheRules, Prices, Section, Setting
from prefixlint.model.request import Part

USUAL_TTL = 0
"""In place of a TTL, for a marker that names none."""

_SECTIONS: dict[Part, Section] = {"tools": "tools", "schema": "tools", "system": "system"}
_SECTION_ORDER: tuple[Section, ...] = ("tools", "system", "messages")


class Block(Struct, frozen=True):
    """A stretch of a request. Cut a content block into several wherever two requests start to differ."""

    identity: Hashable
    """Equal for equal text. None is equal to nothing, for text that is new in every request."""
    tokens: int
    """In the model's own tokens."""
    part: Part
    """A `history` block stands for whole earlier turns."""
    ends: Literal["text", "block", "message"] = "message"
    """What ends with it. `text` means that the same content block goes on."""
    marker: int | None = None
    """The TTL in seconds, or `USUAL_TTL`, of a marker at its end."""


class Prompt(Struct, frozen=True):
    """One request, with its blocks in the order in which the provider reads them."""

    blocks: tuple[Block, ...]
    settings: Mapping[Setting, Hashable] = field(default_factory=dict)
    top_level_marker: int | None = None
    """The TTL of a marker on the request itself, which the provider puts on the last block."""
    explicit_only: bool = False
    """An option turns off the writes that the provider makes unasked."""

    @property
    def tokens(self) -> int:
        return sum(block.tokens for block in self.blocks)


class CacheUse(Struct, frozen=True):
    """The tokens of one prompt, in three disjoint groups."""

    read: int = 0
    writes: tuple[tuple[int, int], ...] = ()
    """Pairs of a TTL in seconds and the tokens written for that long. Many providers charge no extra."""
    full: int = 0
    """Neither read nor written."""
    marked: bool = False
    """A marker took effect, which changes the rates of some providers."""

    @property
    def written(self) -> int:
        return sum(tokens for _, tokens in self.writes)

    @property
    def tokens(self) -> int:
        return self.read + self.written + self.full


def cache_use(
    previous: Prompt | None,
    current: Prompt,
    rules: CacheRules,
    *,
    gap_seconds: float = 0,
    is_second: bool = False,
) -> CacheUse:
    """The tokens that `current` reads and writes, `gap_seconds` after `previous` or on an empty cache.

    Traffic is taken to be steady, unless `is_second` says that `previous` itself found the cache empty.
    """
    if not rules.caches:
        return CacheUse(full=current.tokens)
    points = _Breakpoints(current, rules)
    read = 0 if previous is None else _hit(_Breakpoints(previous, rules), points, gap_seconds)
    if (
        previous
        and is_second
        and rules.warms_up
        and _shared_tokens(previous, current, rules) < previous.tokens
    ):
        read = 0
    most = rules.maximum or current.tokens
    read = min(read, most)
    writes = _writes(points.entries(), read, most)
    written = sum(tokens for _, tokens in writes)
    return CacheUse(read, writes, current.tokens - read - written, bool(points.markers))


def best_use(shared: int, rules: CacheRules, gap_seconds: float = 0) -> CacheUse:
    """The cache use of a prefix of `shared` tokens that is sent again, marked if the model needs that."""
    prompt = Prompt((Block("shared", shared, "system", marker=helpful_marker(rules)),))
    return cache_use(prompt, prompt, rules, gap_seconds=gap_seconds)


def helpful_marker(rules: CacheRules) -> int | None:
    """The marker to put at the end of a prefix. None for a model that can hit there without one."""
    return None if rules.boundary == "interval" else USUAL_TTL


@overload
def bill_of(use: CacheUse, tariff: Prices, *, output: int = 0) -> Bill: ...


@overload
def bill_of(
    use: CacheUse,
    tariff: Tariff | Prices,
    *,
    output: int = 0,
    when: datetime | None = None,
    service_tier: str | None = None,
) -> Bill | None: ...


def bill_of(
    use: CacheUse,
    tariff: Tariff | Prices,
    *,
    output: int = 0,
    when: datetime | None = None,
    service_tier: str | None = None,
) -> Bill | None:
    """The price of one request, or None for an unpriced model.

    A `Tariff` gives the rates for the prompt's length, each write's TTL and a `service_tier` such as `batch`.
    """

    def rates(ttl_seconds: int | None) -> Prices | None:
        if isinstance(tariff, Prices):
            return tariff
        return tariff.at(
            when,
            prompt_tokens=use.tokens,
            ttl_seconds=ttl_seconds,
            marked=use.marked,
            service_tier=service_tier,
        )

    if (usual := rates(None)) is None:
        return None
    bill = bill_for(usual, input=use.full, read=use.read, output=output)
    return sum((bill_for(rates(ttl) or usual, write=tokens) for ttl, tokens in use.writes), bill)


class _Breakpoints:
    """Where one request writes and looks up cache entries. A place is the index of the block before it."""

    def __init__(self, prompt: Prompt, rules: CacheRules) -> None:
        self.prompt, self.rules = prompt, rules
        self.offsets = list(accumulate(block.tokens for block in prompt.blocks))
        self.markers = self._markers()
        self.boundary: Boundary = "breakpoint" if self.markers and rules.markers_only else rules.boundary
        self.automatic = not (rules.needs_marker or prompt.explicit_only or self.boundary == "breakpoint")
        """Whether the provider stores what no marker asks for."""

    def _markers(self) -> dict[int, int]:
        """The TTL at each place that has a marker which the model honours."""
        rules, blocks = self.rules, self.prompt.blocks
        if not rules.honours_markers:
            return {}
        found = {place: block.marker for place, block in enumerate(blocks) if block.marker is not None}
        if blocks and self.prompt.top_level_marker is not None and rules.top_level_marker == "honoured":
            found.setdefault(len(blocks) - 1, self.prompt.top_level_marker)
        return {place: ttl or rules.ttl_seconds for place, ttl in found.items()}

    def entries(self) -> dict[int, int]:
        """The length in tokens of each prefix that the request leaves in the cache, with its TTL."""
        rules = self.rules
        places = dict(self.markers)
        if self.boundary == "message" and self.automatic:
            places = dict.fromkeys(self._message_ends()[-1:], rules.ttl_seconds) | places
        if rules.write_slots:
            places = dict(sorted(places.items())[-rules.write_slots :])
        if self.boundary == "message" and self.automatic:
            # OpenAI's guide lists this place only for reads, but live tests find an entry there.
            places = dict.fromkeys(self._opening_end(), rules.ttl_seconds) | places
        lengths = {self.offsets[place]: ttl for place, ttl in sorted(places.items())}
        if self.boundary == "interval" and self.automatic:
            lengths.setdefault(self.whole_intervals(self.prompt.tokens), rules.ttl_seconds)
        return {length: ttl for length, ttl in lengths.items() if self.is_long_enough(length)}

    def lookups(self) -> set[int]:
        """The prefix lengths that the request looks up, on a model whose hits end only at certain places."""
        places = set(self.markers)
        reach = self.rules.look_back
        if self.boundary == "breakpoint":
            blocks = self.prompt.blocks
            ends = [p for p, block in enumerate(blocks) if block.ends != "text" or p in self.markers]
            for marker in self.markers:
                places.update(_last(ends[: ends.index(marker) + 1], reach))
        elif self.boundary == "message" and self.automatic:
            places.update(_last(self._message_ends(), reach), self._opening_end())
        return {self.offsets[place] for place in places}

    def _message_ends(self) -> list[int]:
        """The ends of user messages, of runs of tool results, and of the opening instructions."""
        blocks = self.prompt.blocks
        following = [*(block.part for block in blocks[1:]), None]
        return self._opening_end() + [
            place
            for place, block in enumerate(blocks)
            if block.ends == "message"
            and (block.part in ("user", "history") or block.part == "tool" != following[place])
        ]

    def _opening_end(self) -> list[int]:
        """The end of the system messages that open the request, if it has any."""
        blocks = self.prompt.blocks
        count = next((p for p, block in enumerate(blocks) if block.part not in _SECTIONS), len(blocks))
        return [count - 1] if count and blocks[count - 1].part == "system" else []

    def whole_intervals(self, tokens: int) -> int:
        return tokens - tokens % self.rules.interval

    def is_long_enough(self, tokens: int) -> bool:
        return tokens >= (self.rules.minimum or 1)


def _last(places: Sequence[int], count: int | None) -> Sequence[int]:
    return places[-count:] if count else places


def _hit(previous: _Breakpoints, current: _Breakpoints, gap_seconds: float) -> int:
    """The tokens that the later request reads from the earlier one's entries."""
    shared = _shared_tokens(previous.prompt, current.prompt, current.rules)
    # An entry has expired by the time that a request comes exactly one TTL later.
    alive = [length for length, ttl in previous.entries().items() if gap_seconds < ttl]
    if previous.boundary != current.boundary:
        return 0
    lookups = current.lookups()
    hit = max((length for length in alive if length <= shared and length in lookups), default=0)
    if current.boundary == "interval" and previous.automatic:
        hit = max(hit, current.whole_intervals(min(shared, max(alive, default=0))))
    return hit if current.is_long_enough(hit) else 0


def _shared_tokens(previous: Prompt, current: Prompt, rules: CacheRules) -> int:
    """The length of the common prefix, up to the first section that a changed setting invalidates."""
    reset = [
        _SECTION_ORDER.index(section)
        for setting, section in (("model", "tools"), *rules.resets)
        if previous.settings.get(setting) != current.settings.get(setting)
    ]
    kept = _SECTION_ORDER[: min(reset, default=None)]
    shared = 0
    for before, now in zip(previous.blocks, current.blocks, strict=False):
        if now.identity is None or (before.identity, before.part) != (now.identity, now.part):
            break
        if _SECTIONS.get(now.part, "messages") not in kept:
            break
        shared += now.tokens
        if (before.ends == "message") != (now.ends == "message"):
            break
    return shared


def _writes(entries: Mapping[int, int], read: int, most: int) -> tuple[tuple[int, int], ...]:
    """The tokens written for each TTL. A token after the hit is written once, at its longest TTL."""
    writes = []
    start = read
    for ttl in sorted(set(entries.values()), reverse=True):
        end = min(max(length for length, lasts in entries.items() if lasts == ttl), most)
        if end > start:
            writes.append((ttl, end - start))
            start = end
    return tuple(writes)
