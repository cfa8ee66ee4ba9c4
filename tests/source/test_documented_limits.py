import re
from pathlib import Path

from prefixlint.interpreter import limits as budgets
from prefixlint.source import limits

PAGE = Path(__file__).parents[2] / "docs/performance.md"


def test_the_docs_give_every_limit_and_each_value_is_the_real_one():
    rows = re.findall(r"\| ([\d,]+) \| `(\w+)` \|", PAGE.read_text(encoding="utf-8"))
    documented = {name: int(value.replace(",", "")) for value, name in rows}
    real = vars(limits) | vars(budgets)
    assert documented == {name: real.get(name) for name in documented}
    assert set(filter(str.isupper, vars(limits))) <= set(documented)
