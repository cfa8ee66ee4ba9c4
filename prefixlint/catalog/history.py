"""The words that suggest a conversation, for a list of which nothing else is known."""

from functools import cache

from prefixlint.catalog.loading import Facts, read_folder


class Words(Facts, frozen=True):
    words: tuple[str, ...]


@cache
def history_words() -> tuple[str, ...]:
    return dict(read_folder("history", Words, ()))["words"].words
