"""`--group-by`: the totals for each value of a field, such as a team or a feature."""

from typing import TYPE_CHECKING
from unicodedata import normalize

from prefixlint.errors import UserError
from prefixlint.model.usage import Totals
from prefixlint.usage.marks import has_value
from prefixlint.usage.privacy import without_keys

if TYPE_CHECKING:
    from prefixlint.usage.billing import Books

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


def group_totals(field: str, books: "Books", names: GroupNames) -> list[tuple[str | None, Totals]]:
    """The costliest first. The day and the model are those of the report, wherever a record keeps them."""
    groups: list[tuple[str | None, Totals]]
    if field.lower() == "day":
        groups = list(books.by(lambda bucket: bucket.day).items())
    elif field.lower() == "model":
        groups = list(books.by(lambda bucket: bucket.account.name or None).items())
    else:
        groups = [(names.labels[number], totals) for number, totals in books.by_group().items()]
        if all(label is None for label, _ in groups):
            raise UserError(f"--group-by: no record has a value for `{field}`; give a nested field as a.b.c")
    return sorted(groups, key=lambda group: (-(group[1].usd or 0), -group[1].requests, group[0] or ""))
