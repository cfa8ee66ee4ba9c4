"""Which prompt or request of an earlier revision each of today's comes from."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence

from prefixlint.findings.matching import one_to_one
from prefixlint.findings.uses import text_digest
from prefixlint.model.report import Prompt
from prefixlint.model.request import Request

PromptPair = tuple[Prompt | None, Prompt | None]
"""A prompt before and after. None for a side that lacks it."""

RequestKey = Callable[[Request], Hashable]
"""Where a request is sent and from where, in terms that hold across revisions."""


def pair_prompts(
    old: Sequence[Prompt], new: Sequence[Prompt], renames: Mapping[str, str]
) -> list[PromptPair]:
    """Each prompt before and after. Ids, texts and places are tried in turn, the surest match first."""
    texts = {id(prompt): text_digest(prompt) for prompt in (*old, *new)}
    signs: tuple[Callable[[Prompt, str], Hashable], ...] = (
        lambda prompt, path: (prompt.id, texts[id(prompt)]),
        lambda prompt, path: (path, prompt.symbol, texts[id(prompt)]),
        lambda prompt, path: prompt.id,
        lambda prompt, path: texts[id(prompt)],
        lambda prompt, path: (path, prompt.symbol),
        lambda prompt, path: prompt.symbol and (prompt.symbol, _ending(prompt)),
    )
    pairs: list[PromptPair] = []
    for sign in signs:
        waiting = defaultdict(list)
        for prompt in reversed(old):
            waiting[sign(prompt, renames.get(prompt.site.path, prompt.site.path))].append(prompt)
        for prompt in new:
            if (key := sign(prompt, prompt.site.path)) and waiting[key]:
                pairs.append((waiting[key].pop(), prompt))
        paired = {id(prompt) for pair in pairs for prompt in pair}
        old = [prompt for prompt in old if id(prompt) not in paired]
        new = [prompt for prompt in new if id(prompt) not in paired]
    return [*pairs, *((prompt, None) for prompt in old), *((None, prompt) for prompt in new)]


def _ending(prompt: Prompt) -> str:
    return next((piece.text for piece in reversed(prompt.segments) if piece.kind == "text"), "")


def edited_requests(
    old: Sequence[Request], new: Sequence[Request], old_place: RequestKey, new_place: RequestKey
) -> list[tuple[Request, Request]]:
    """Each request whose pieces differ, with its earlier self. One that is new or only moved is left out."""
    places = {id(each): old_place(each) for each in old} | {id(each): new_place(each) for each in new}
    remaining = {places[id(each)] for each in new}
    signs: tuple[RequestKey, ...] = (lambda each: (places[id(each)], _shape(each)), _shape)
    for sign in signs:
        same = Counter(map(sign, old)) & Counter(map(sign, new))
        old, new = _without(old, same.copy(), sign), _without(new, same, sign)
    words = {id(each): _words(each) for each in (*old, *new)}
    candidates = []
    for o, before in enumerate(old):
        for n, after in enumerate(new):
            a, b = words[id(before)], words[id(after)]
            likeness = len(a & b) / max(len(a | b), 1)
            is_in_place = places[id(before)] == places[id(after)]
            # While a request's own place remains, one like it elsewhere is a copy.
            if is_in_place or (likeness >= 0.5 and places[id(before)] not in remaining):
                candidates.append((not is_in_place, -likeness, before.model != after.model, o, n))
    pairs = one_to_one((n, o) for *_, o, n in sorted(candidates))
    return [(old[o], new[n]) for n, o in sorted(pairs.items())]


def _shape(request: Request) -> Hashable:
    return tuple((one.kind, one.part, one.text, one.hole and one.hole.lifetime) for one in request.pieces)


def _words(request: Request) -> set[str]:
    return {word for piece in request.pieces if piece.kind == "text" for word in piece.text.split()}


def _without(requests: Sequence[Request], counts: Counter[Hashable], sign: RequestKey) -> list[Request]:
    """The requests that remain when `counts[key]` of those with each key are taken out."""
    rest = []
    for request in requests:
        key = sign(request)
        counts[key] -= 1
        if counts[key] < 0:
            rest.append(request)
    return rest
