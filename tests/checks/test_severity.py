from itertools import product

import pytest

from prefixlint.checks.severity import reason_for_note, severity_of
from prefixlint.model.decision import Facts, Gain, Grade, Reason
from prefixlint.model.evidence import Evidence, Reuse
from prefixlint.model.report import SEVERITIES

TRACED, INFERRED, NAME = Evidence
REPEATED, UNKNOWN, ONCE, _, NEVER = Reuse
CERTAIN, UNSEEN = Gain(Grade.CERTAIN), Gain(Grade.LIKELY, rests_on_unseen=True)
SHORT, DATE = (Gain(Grade.SLIGHT, reason=reason) for reason in (Reason.TOO_SHORT, Reason.SLOW))


@pytest.mark.parametrize(
    ("facts", "severity", "reason"),
    [
        (Facts(CERTAIN, TRACED, TRACED, REPEATED), "error", None),
        (Facts(Gain(Grade.FAILURE), TRACED, TRACED, ONCE), "error", None),
        (Facts(CERTAIN, TRACED, INFERRED, REPEATED), "warning", None),
        (Facts(CERTAIN, TRACED, TRACED, ONCE), "warning", None),
        (Facts(UNSEEN, TRACED, NAME, UNKNOWN), "warning", None),
        (Facts(UNSEEN, NAME, TRACED, REPEATED), "note", Reason.WEAK_AND_UNSEEN_GAIN),
        (Facts(UNSEEN, INFERRED, TRACED, REPEATED), "warning", None),
        (Facts(UNSEEN, INFERRED, INFERRED, REPEATED), "note", Reason.WEAK_AND_UNSEEN_GAIN),
        (Facts(UNSEEN, NAME, NAME, UNKNOWN, confirmed=True), "error", None),
        (Facts(CERTAIN, NAME, TRACED, ONCE), "note", Reason.SENT_ONCE),
        (Facts(CERTAIN, TRACED, TRACED, NEVER), "note", Reason.NEVER_SENT),
        (Facts(SHORT, TRACED, TRACED, ONCE), "warning", None),
        (Facts(SHORT, NAME, TRACED, REPEATED), "note", Reason.TOO_SHORT),
        (Facts(DATE, TRACED, TRACED, REPEATED, confirmed=True), "note", Reason.SLOW),
    ],
)
def test_the_decision(facts, severity, reason):
    assert (severity_of(facts), reason_for_note(facts)) == (severity, reason)


def test_a_weaker_fact_never_gives_a_graver_severity():
    rows = list(product(range(3), Evidence, Evidence, Reuse))
    gains = CERTAIN, Gain(Grade.LIKELY), UNSEEN
    mildness = {row: SEVERITIES.index(severity_of(Facts(gains[row[0]], *row[1:]))) for row in rows}
    for strong, weak in product(rows, rows):
        # Neither of these two uses is the weaker.
        is_ordered = (strong[3], weak[3]) != (Reuse.ONCE, Reuse.UNSEEN)
        if is_ordered and all(a <= b for a, b in zip(strong, weak, strict=True)):
            assert mildness[strong] <= mildness[weak]
