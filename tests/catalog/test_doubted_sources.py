import pytest

from prefixlint.catalog.rules import load_rules
from prefixlint.checks.doubts import case


@pytest.mark.parametrize(
    "what", [case.LISTING, case.MCP_TOOLS, case.TEMPORARY_PATH, case.PROFILE, *case.NAMED_STEPS]
)
def test_a_source_that_a_doubt_singles_out_is_in_the_catalog(what):
    assert what in {source.what for rule in load_rules(()).values() for source in rule.sources}
