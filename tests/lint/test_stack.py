import gc
import sys

import pytest

from prefixlint.runner.stack import CROWD, RECURSION_LIMIT, collect_if_crowded, run_deep


def descend(levels):
    return 0 if levels == 0 else 1 + descend(levels - 1)


def test_work_runs_deep_with_no_collection_and_the_settings_come_back():
    limit = sys.getrecursionlimit()
    assert run_deep(lambda: (descend(limit), gc.isenabled())) == (limit, False)
    assert (sys.getrecursionlimit(), gc.isenabled()) == (limit, True)


def descend_natively():
    return sum(map(lambda _: descend_natively(), [None]))  # noqa: C417


def test_the_recursion_limit_is_reached_before_the_end_of_the_stack():
    with pytest.raises(RecursionError):
        run_deep(lambda: descend(RECURSION_LIMIT))
    with pytest.raises(RecursionError):
        run_deep(descend_natively)


def test_what_survives_the_collections_of_a_large_run_is_never_searched_again():
    def work():
        kept = []
        for _ in range(20):
            kept += [[] for _ in range(CROWD + 1)]
            collect_if_crowded()
        return kept

    frozen = gc.get_freeze_count()
    kept = run_deep(work)
    assert gc.get_freeze_count() - frozen >= len(kept)
