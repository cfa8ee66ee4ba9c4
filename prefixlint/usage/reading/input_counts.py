"""Whether an input count includes the cached tokens, for the dialects that leave it open."""

from prefixlint.errors import UserError
from prefixlint.model.usage import LogLine
from prefixlint.usage.fields.counts import BrokenRecord
from prefixlint.usage.reading.ledger import Series


class InclusionEvidence:
    """What the options, or any one record, prove about the input counts of each model and dialect."""

    def __init__(self, stated: bool | None) -> None:
        self._stated = stated
        self._excluding: dict[tuple[str, str], LogLine] = {}
        self._including: set[tuple[str, str]] = set()
        self._open: dict[tuple[str, str], LogLine] = {}

    def weigh(
        self, series: Series, input: int, cached: int, total_less_output: int | None, path: str, line: int
    ) -> None:
        """Take in a record that has cached tokens, or refuse one that contradicts its dialect."""
        key = (series.model, series.dialect)
        if series.inclusion == "never" or (self._stated is False and series.inclusion != "always"):
            return
        if self._stated or series.inclusion in ("always", "by-default"):
            if cached > input:
                hint = "; if it leaves them out, pass --input-excludes-cache" * (series.inclusion != "always")
                raise BrokenRecord(f"{cached:,} cached tokens exceed the input count of {input:,}{hint}")
        elif cached > input or total_less_output == input + cached:
            if key not in self._excluding:
                self._excluding[key] = LogLine(path, line)
        elif total_less_output == input:
            self._including.add(key)
        elif series.inclusion == "unknown" and key not in self._open:
            self._open[key] = LogLine(path, line)

    def require_settled(self) -> None:
        for key, place in self._open.items():
            if key not in self._excluding and key not in self._including:
                raise UserError(
                    f"{place}: the input count may include the cached tokens, as OpenAI's does, or leave "
                    "them out, as Anthropic's does; pass --input-includes-cache or --input-excludes-cache"
                )

    def includes_cache(self, series: Series) -> bool:
        if series.inclusion in ("always", "never"):
            return series.inclusion == "always"
        if self._stated is not None:
            return self._stated
        return (series.model, series.dialect) not in self._excluding

    def notes(self) -> list[str]:
        return [
            f"The input counts of {model or 'the log'} are read as leaving the cached tokens out, "
            f"as the figures at {place} show."
            for (model, _), place in sorted(self._excluding.items())
        ]
