import math

import numpy as np
import pytest

from leafwatch.inference.leaf.findings import check_limits, combine
from leafwatch.records.verdict import Finding

HEALTHY = Finding(status="ok", label="healthy", confidence=0.99)
SKY = Finding(status="unfamiliar", label="scab", confidence=0.9, reason="unlike")


def scab(confidence, status="ok"):
    return Finding(status=status, label="scab", confidence=confidence)


@pytest.mark.parametrize(
    ("findings", "are_tiles", "status", "label"),
    [
        ([HEALTHY] * 19 + [scab(0.999)], True, "ok", "scab"),
        ([HEALTHY] * 19 + [scab(0.93)], True, "uncertain", "scab"),
        ([HEALTHY] * 12 + [scab(0.93)] * 8, True, "ok", "scab"),
        ([HEALTHY] * 19 + [scab(0.5, "uncertain")], True, "uncertain", "scab"),
        ([HEALTHY] * 3 + [SKY], True, "ok", "healthy"),
        ([HEALTHY] * 3 + [SKY], False, "uncertain", "healthy"),
        ([HEALTHY] + [SKY] * 3, True, "unfamiliar", "scab"),
    ],
)
def test_the_verdict_on_several_parts(classifier, findings, are_tiles, status, label):
    verdict = combine(classifier.manifest, findings, are_tiles)
    assert (verdict.status, verdict.label, verdict.leaves) == (status, label, findings)
    assert list(verdict.symptoms) == (["scab"] if (status, label) == ("ok", "scab") else [])


def test_many_tiles_do_not_multiply_false_alarms(classifier):
    """On healthy tiles, a calibrated model says scab with confidence c at most 1 - c of the time."""
    rng = np.random.default_rng(0)

    def alarms(tiles):
        photos = [[scab(c) if c > 0.8 else HEALTHY for c in rng.random(tiles)] for _ in range(1000)]
        return np.mean(
            [combine(classifier.manifest, each, True).symptoms.get("scab", 0) > 0.95 for each in photos]
        )

    assert alarms(1) == pytest.approx(0.05, abs=0.02)
    assert alarms(48) < 0.07


def test_an_answer_that_is_no_number_is_not_ok(classifier):
    assert check_limits(classifier.manifest, "healthy", 0.999, [-9, -9])[0] == "ok"
    assert check_limits(classifier.manifest, "healthy", math.nan, [-9, -9])[0] == "uncertain"
    assert check_limits(classifier.manifest, "healthy", 0.999, [math.nan, -9])[0] == "unfamiliar"
