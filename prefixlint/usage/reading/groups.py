"""`--group-by`: numbering the values of a field, such as a team or a feature."""

from unicodedata import normalize

from prefixlint.usage.fields.counts import has_value
from prefixlint.usage.privacy import without_keys

# Each group is priced apart, so a field with a value for every request would take all the memory.
MAX_GROUPS = 10_000
OTHERS = "(others)"

_LONGEST_LABEL = 80


class GroupNames:
    """Numbers for the values of the field. 0 stands for a record that has none."""

    def __init__(self) -> None:
        self.labels: list[str | None] = [None, OTHERS]
        self.is_full = False
        self._numbers: dict[int, int] = {}

    def number(self, value: object) -> int:
        text = (", ".join(map(str, value)) if isinstance(value, list) else str(value)).strip()
        # People type one team's name in several ways.
        key = hash(normalize("NFKC", text).casefold().rstrip("."))
        if (number := self._numbers.get(key)) is not None:
            return number
        if not has_value(text):
            return 0
        if len(self._numbers) == MAX_GROUPS:
            self.is_full = True
            return 1
        self._numbers[key] = len(self.labels)
        self.labels.append(without_keys(text)[:_LONGEST_LABEL].encode(errors="backslashreplace").decode())
        return len(self.labels) - 1
