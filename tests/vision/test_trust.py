import math

import numpy as np
import pytest

from leafwatch.records.scan import ScanSettings
from leafwatch.records.verdict import Finding
from leafwatch.sim.leaves import DRAWN_MODEL
from leafwatch.vision.classifier import LeafClassifier
from leafwatch.vision.findings import check_limits, combine
from leafwatch.vision.incidence import incidence
from tests.vision.photos import drawn, saved

HEALTHY = Finding(status="ok", label="healthy", confidence=0.99)
SKY = Finding(status="unfamiliar", label="scab", confidence=0.9, reason="unlike")


def scab(confidence, status="ok"):
    return Finding(status=status, label="scab", confidence=confidence)


@pytest.mark.parametrize(
    ("findings", "are_tiles", "status", "label"),
    [
        ([HEALTHY] * 19 + [scab(0.999)], True, "ok", "scab"),
        ([HEALTHY] * 19 + [scab(0.98)], True, "uncertain", "scab"),
        ([HEALTHY] * 12 + [scab(0.98)] * 8, True, "ok", "scab"),
        ([HEALTHY] * 19 + [scab(0.5, "uncertain")], True, "uncertain", "scab"),
        ([HEALTHY] * 3 + [SKY], True, "uncertain", "healthy"),
        ([HEALTHY] * 3 + [SKY], False, "uncertain", "healthy"),
        ([HEALTHY] + [SKY] * 3, True, "unfamiliar", "scab"),
    ],
)
def test_the_verdict_on_several_parts(classifier, findings, are_tiles, status, label):
    verdict = combine(classifier.manifest, findings, are_tiles)
    assert (verdict.status, verdict.label, verdict.leaves) == (status, label, findings)
    assert list(verdict.symptoms) == (["scab"] if (status, label) == ("ok", "scab") else [])


@pytest.mark.parametrize(("colour", "status"), [((150, 190, 240), "ok"), ((70, 110, 40), "uncertain")])
def test_a_refused_tile_is_excused_only_if_it_cannot_be_a_leaf(colour, status):
    """The network is left out: each tile is healthy, but for the blank last one."""
    photo = np.full((360, 1224, 3), colour, np.uint8)
    photo[:, :864] = np.hstack([drawn("healthy", seed) for seed in range(2)])[:, :864]
    classifier = LeafClassifier(DRAWN_MODEL)
    classifier._judge_patch = lambda manifest, patch, *_: SKY if patch.problem else HEALTHY
    verdict = classifier.judge(saved(photo), ScanSettings(tiles=4))
    assert (verdict.status, verdict.leaves) == (status, [HEALTHY] * 3 + [SKY])


@pytest.mark.parametrize(
    ("diseased", "healthy", "refused", "share", "bounds"),
    [
        (2, 0, 54, None, (3.6, 100)),
        (2, 0, 2, None, (50, 100)),
        (0, 95, 5, None, (0, 5)),
        (0, 0, 3, None, (0, 100)),
        (0, 99, 1, 0, (0, 1)),
        (30, 67, 3, 30.9, (30, 33)),
        (7, 0, 0, 100, (100, 100)),
    ],
)
def test_a_share_that_refusals_could_overturn_is_withheld(
    classifier, diseased, healthy, refused, share, bounds
):
    figures = incidence(classifier.manifest, [scab(0.99)] * diseased + [HEALTHY] * healthy + [SKY] * refused)
    assert (figures.incidence_pct, (figures.least_pct, figures.most_pct)) == (share, bounds)


def test_no_mean_lesion_area_leaves_out_the_leaves_that_could_not_be_measured(classifier):
    clean = HEALTHY.model_copy(update={"lesion_pct": 0.2})
    assert incidence(classifier.manifest, [clean] * 2).mean_lesion_pct == 0.2
    assert incidence(classifier.manifest, [clean, scab(0.99)]).mean_lesion_pct is None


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
