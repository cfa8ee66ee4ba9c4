"""Token counts for logged requests that have none, from the cache model.

The model compares two requests. A provider's cache holds all recent ones, so each request is compared with
those that opened as it does, and reads the most that any of them left.
"""

from operator import itemgetter
from typing import cast

from msgspec import Struct
from msgspec.structs import replace

from prefixlint.catalog.provider_schema import ttl_to_seconds
from prefixlint.cost.cache_model import USUAL_TTL, Block, CacheUse, Prompt, cache_use
from prefixlint.model.caching import CacheRules
from prefixlint.model.request import Part
from prefixlint.tokens import count_tokens
from prefixlint.usage.bodies.blocks import Body, LoggedMarker, without_attachments
from prefixlint.usage.bodies.differences import first_differing, shared_start
from prefixlint.usage.bodies.prompt_groups import characters
from prefixlint.usage.bodies.recent_requests import RecentRequests

MAX_COUNTED = 1_000_000
"""Characters of distinct text that are tokenised. The rest is taken to have as many tokens for its length."""

# Openings are looked up in steps of this many characters.
_STEP = 512
# What a block and a key take in memory beside the text, in bytes.
_OVERHEAD = 300


class _Sent(Struct, eq=False):
    body: Body
    prompt: Prompt
    time: float
    is_first: bool = False
    """No earlier request opened like it."""


class Estimator:
    def __init__(self) -> None:
        self._recent: RecentRequests[_Sent] = RecentRequests()
        self._counted: dict[str, int] = {}
        self._characters = self._tokens = 0

    def use(self, body: Body, rules: CacheRules, time: float) -> CacheUse:
        """What the request reads and writes, after those that were given before. A `time` of 0 is unknown."""
        if ttl := _seconds(body.ttl, rules):
            rules = replace(rules, ttl_seconds=ttl)
        sent = _Sent(body, self._prompt(body, rules), time)
        keys, reaches = _openings(sent, rules)
        best: CacheUse | None = None
        # Each earlier request once, with the most that it can share: the longest start comes last.
        candidates = dict(zip(map(self._recent.find, keys), reaches, strict=True))
        for earlier, reach in sorted(candidates.items(), key=itemgetter(1), reverse=True):
            if earlier and not (best and best.read >= reach):
                gap = abs(time - earlier.time) if time and earlier.time else 0
                pair = _cut_at_difference(earlier, sent)
                use = cache_use(*pair, rules, gap_seconds=gap, is_second=earlier.is_first)
                best = use if best is None or use.read > best.read else best
        sent.is_first = best is None
        self._recent.add(sent, keys, characters(body.blocks) + _OVERHEAD * (len(keys) + len(body.blocks)))
        return best or cache_use(None, sent.prompt, rules)

    def _prompt(self, body: Body, rules: CacheRules) -> Prompt:
        blocks = tuple(
            Block(
                block.text,
                round(self._count(block.text) * rules.ratio.typical),
                cast(Part, block.part),
                "message" if index in body.ends else "block",
                _ttl_of(body.markers[index], rules) if index in body.markers else None,
            )
            for index, block in enumerate(body.blocks)
        )
        settings = {name: value for name, (_, value) in body.settings.items()}
        return Prompt(blocks, settings, _ttl_of(body.request_marker, rules), body.explicit_only)

    def _count(self, text: str) -> float:
        """The tokens of a text. Equal texts always get equal counts, which the cache model relies on."""
        if text in self._counted:
            return self._counted[text]
        words = without_attachments(text)
        if self._characters >= MAX_COUNTED:
            return len(words) * self._tokens / self._characters
        tokens = count_tokens(words)
        if words == text:
            self._counted[text] = tokens
        self._characters += len(words)
        self._tokens += tokens
        return tokens


def _seconds(ttl: str, rules: CacheRules) -> int:
    """A TTL such as `1h` in seconds, or `USUAL_TTL` if the model does not offer it."""
    return ttl_to_seconds(ttl) if ttl and ttl_to_seconds(ttl) in rules.marker_ttls else USUAL_TTL


def _ttl_of(marker: LoggedMarker | None, rules: CacheRules) -> int | None:
    return _seconds(marker.ttl, rules) if marker and rules.treatment(marker.key) == "honoured" else None


def _openings(sent: _Sent, rules: CacheRules) -> tuple[list[int], list[int]]:
    """A key for each start of the request, and the most tokens that one which departs there can share.

    The latest request with the same start may have had other settings, or no marker there. So the end of a
    block then has a second key, which tells those apart.
    """
    key = hash((rules.model, rules.platform))
    settings, tokens = tuple(sent.prompt.settings.items()), 0
    keys, reaches = [], []
    for (part, text), block in zip(sent.body.blocks, sent.prompt.blocks, strict=True):
        for start in range(0, len(text), _STEP):
            keys.append(key)
            reaches.append(tokens + block.tokens * min(start + _STEP, len(text)) // len(text))
            key = hash((key, part, text[start : start + _STEP]))
        tokens += block.tokens
        if settings or block.marker is not None:
            keys.append(hash((key, settings, block.marker)))
            reaches.append(tokens)
    return [*keys, key], [*reaches, tokens]


def _cut_at_difference(earlier: _Sent, later: _Sent) -> tuple[Prompt, Prompt]:
    """Both prompts, with the first differing block split where the difference starts.

    The cache model compares whole blocks, and would miss the start that they share.
    """
    prompts = earlier.prompt, later.prompt
    index = first_differing(earlier.body.blocks, later.body.blocks)
    if index is None or not (
        start := shared_start(*(each.body.blocks[index].text for each in (earlier, later)))
    ):
        return prompts
    shared = min(
        each.prompt.blocks[index].tokens * start // len(each.body.blocks[index].text)
        for each in (earlier, later)
    )

    def cut(prompt: Prompt) -> Prompt:
        ahead, block, behind = prompt.blocks[:index], prompt.blocks[index], prompt.blocks[index + 1 :]
        parts = Block(start, shared, block.part, "text"), replace(block, tokens=block.tokens - shared)
        return replace(prompt, blocks=(*ahead, *parts, *behind))

    return cut(earlier.prompt), cut(later.prompt)
