"""The files of `rules/formats/`, whose comments say what each key holds."""

from functools import cache

from prefixlint.catalog.layouts import Dialect
from prefixlint.catalog.loading import BUILT_IN, Facts, read_file
from prefixlint.model.lifetime import Period


class PromptFormats(Facts, frozen=True):
    source: str
    checked: str
    crew_layouts: dict[str, dict[str, str]]
    template_formats: dict[str, Dialect]
    langchain_roles: dict[str, str]


class TimeNames(Facts, frozen=True):
    day: frozenset[str]
    hour: frozenset[str]
    minute: frozenset[str]
    dates: frozenset[str]
    zone: frozenset[str]

    def period(self, name: str) -> Period | None:
        """How often the attribute or unit of this name changes. None if it is not listed."""
        periods = ((self.day, Period.DAY), (self.hour, Period.HOUR), (self.minute, Period.MINUTE))
        return next((period for names, period in periods if name in names), None)


@cache
def prompt_formats() -> PromptFormats:
    return read_file(BUILT_IN / "formats" / "prompt-files.yaml", PromptFormats)


@cache
def time_names() -> TimeNames:
    return read_file(BUILT_IN / "formats" / "times.yaml", TimeNames)
