"""Whether real text agrees with what prefixlint rebuilt."""

from functools import cache

import prefixlint.findings.prompts
from tests.projects.analysis import report_on


def analysed(root, monkeypatch):
    """The report, and the request of each prompt. A prompt's segments show one path, and its request all."""
    requests, stable_prefix = [], prefixlint.findings.prompts.stable_prefix
    with monkeypatch.context() as patch:
        patch.setenv("PREFIXLINT_DEBUG", "1")
        patch.setattr(
            prefixlint.findings.prompts,
            "stable_prefix",
            lambda one: requests.append(one) or stable_prefix(one),
        )
        return report_on(root), requests


def agrees(request, pieces, text, *, whole):
    """Whether some path through the pieces spells the text, or its start. Holes and repeats match all."""
    pieces = [piece for piece in pieces if piece.kind != "fork" or not piece.text.isdigit()]
    last_use = {fork: index for index, piece in enumerate(pieces) for fork, _ in piece.path}

    @cache
    def matches(index, position, is_open, taken):
        if index == len(pieces):
            return not whole or is_open or position == len(text)
        piece, arms = pieces[index], {fork: arm for fork, arm in taken if last_use[fork] >= index}
        for fork, arm in piece.path:
            if fork not in arms:
                options = range(request.forks[fork])
                return any(
                    matches(index, position, is_open, frozenset({*arms.items(), (fork, one)}))
                    for one in options
                )
            if arms[fork] != arm:
                return matches(index + 1, position, is_open, frozenset(arms.items()))
        taken = frozenset(arms.items())
        if piece.kind != "text" or piece.repeated:
            return matches(index + 1, position, True, taken)
        starts = (
            _occurrences(piece.text, text, position)
            if is_open
            else [position] * text.startswith(piece.text, position)
        )
        return any(matches(index + 1, start + len(piece.text), False, taken) for start in starts)

    return matches(0, 0, False, frozenset())


def _occurrences(words, text, position):
    while (position := text.find(words, position)) >= 0:
        yield position
        position += 1


def shared_start(texts):
    first, last = min(texts), max(texts)
    return first[: next((i for i, (a, b) in enumerate(zip(first, last, strict=False)) if a != b), len(first))]
