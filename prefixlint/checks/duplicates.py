"""The rule about two long prompts that would share a cache, but for a few words near their start."""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile

from prefixlint.checks import wording
from prefixlint.checks.facts import facts_of
from prefixlint.checks.lengths import shared_length
from prefixlint.checks.verdict import Mark, Verdict
from prefixlint.cost.estimate import Pricing
from prefixlint.model.decision import Gain, Grade, Reason
from prefixlint.model.evidence import Evidence
from prefixlint.model.request import Piece, Request, text_of
from prefixlint.model.site import Site
from prefixlint.tokens import count_tokens

_SHORTEST = 2_000
"""Characters. No shorter text reaches any provider's minimum."""

_MOST_WORDS_APART = 3
"""More differing words than this are a different prompt, and no slip."""

_COMPARED_TAIL = 200
"""Words. Prompts are compared only if they end alike, which keeps the search linear."""


def check_duplicates(prompts: Sequence[tuple[Request, Pricing]]) -> Iterator[tuple[int, Verdict]]:
    """Each verdict, with the index of the prompt that it is about."""
    firsts: dict[tuple[str, ...], tuple[str, list[str], list[Piece]]] = {}
    for index, (request, pricing) in enumerate(prompts):
        pieces = list(takewhile(_is_opening_text, request.longest_path()))
        text = text_of(pieces)
        if len(text) < _SHORTEST:
            continue
        words = re.findall(r"\w+", text.lower())
        key = (pricing.rules.model, *words[-_COMPARED_TAIL:])
        other, other_words, other_pieces = firsts.setdefault(key, (text, words, pieces))
        if text == other:
            continue
        shared = shared_length(text, other)
        is_early = shared <= len(text) // 2
        if not is_early or _words_apart(words, other_words) > _MOST_WORDS_APART:
            continue
        here, there = _site_at(pieces, shared), _site_at(other_pieces, shared)
        if here == there or pricing.is_surely_short(count_tokens(text)):
            continue
        marks = (Mark("placed", here, "the two differ here"), Mark("made", there, "the other prompt"))
        amount = wording.tokens(count_tokens(text[shared:]))
        message = f"this prompt and another differ only slightly, ahead of {amount} that they could share"
        cost = pricing.free(
            "each is cached on its own, so the saving depends on how rarely each is sent", priced=False
        )
        facts = facts_of(request, Gain(Grade.SLIGHT, reason=Reason.CACHED_APART), Evidence.INFERRED)
        yield index, Verdict("near-duplicate-prefix", facts, message, marks, cost, here)


def _is_opening_text(piece: Piece) -> bool:
    return piece.kind == "text" and piece.part != "user"


def _words_apart(first: list[str], second: list[str]) -> int:
    """The number of words between the start and the end that two texts have in common."""
    same = shared_length(first, second) + shared_length(first[::-1], second[::-1])
    return max(len(first), len(second)) - same


def _site_at(pieces: Sequence[Piece], offset: int) -> Site:
    for piece in pieces:
        if offset < len(piece.text):
            return piece.site
        offset -= len(piece.text)
    return pieces[-1].site
