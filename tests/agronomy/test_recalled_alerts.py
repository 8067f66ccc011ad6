"""A block that is worked out afresh neither repeats what it has told nor holds back what is new."""

import random

import pytest

from leafwatch.agronomy.block import Block
from leafwatch.agronomy.catalog import known_diseases
from leafwatch.agronomy.identities import BARE, Sent
from leafwatch.agronomy.settings import DiseaseSettings
from leafwatch.records.hour import HOUR
from tests.blocks import Logged, diary, site
from tests.infection_weather import NOON, changeable, day, timed

EVERY = site(*(DiseaseSettings(model=name, name=name) for name in known_diseases()))


def recomputed(hours, sprays, sent):
    """The block, and the alerts that it finds still to be told."""
    block = Block(EVERY, diary=diary(EVERY, *sprays))
    alerts = [alert for hour in hours for alert in block.restore(hour).alerts]
    block.recall(map(Sent, sent))
    return block, block.untold(each for each in alerts if each.valid_until > hours[-1].start)


def weather_and_sprays(seed):
    dice = random.Random(seed)
    sprays = [Logged(NOON + dice.uniform(0, 400) * HOUR, None, dice.uniform(0.5, 4)) for _ in range(4)]
    return timed(changeable(20, seed)), sprays, dice.randint(100, 400)


@pytest.mark.parametrize("seed", range(4))
def test_a_restart_changes_no_alert_and_no_id(seed):
    hours, sprays, stop = weather_and_sprays(seed)
    lasting = Block(EVERY, diary=diary(EVERY, *sprays))
    sent = [alert for hour in hours[:stop] for alert in lasting.restore(hour).alerts]
    restarted, untold = recomputed(hours[:stop], sprays, sent)
    assert untold == []
    for hour in hours[stop:]:
        assert restarted.untold(restarted.restore(hour).alerts) == lasting.restore(hour).alerts
    assert restarted.infections() == lasting.infections()


@pytest.mark.parametrize("seed", range(4))
def test_after_a_change_of_sprays_every_recent_infection_has_one_id_and_it_has_been_told(seed):
    hours, sprays, stop = weather_and_sprays(seed)
    first = Block(EVERY, diary=diary(EVERY, *sprays[:2]))
    sent = [alert for hour in hours[:stop] for alert in first.restore(hour).alerts]
    block, untold = recomputed(hours[:stop], sprays[2:], sent)
    infections = block.infections()
    assert len({each.id for each in infections}) == len(infections)
    recent = {each.id for each in infections if each.time > hours[stop - 24].start}
    assert recent <= {alert.id.removesuffix(BARE) for alert in sent + untold}
    assert recomputed(hours[:stop], sprays[2:], sent + untold)[0].infections() == infections


def test_a_week_of_outbreak_weather_is_told_after_a_restart_though_a_wetting_in_it_was():
    house = site("grey-mould", setting="greenhouse")
    hours = timed(day(10, 18) * 9)
    lasting = Block(house)
    alerts = [alert for hour in hours for alert in lasting.restore(hour).alerts]
    outbreak = next(each for each in alerts if each.evidence.get("infection_kind") == "spray-due")
    restarted = Block(house)
    restarted.recall(Sent(each) for each in alerts if each.time < outbreak.time)
    again = [alert for hour in hours for alert in restarted.untold(restarted.restore(hour).alerts)]
    assert again[0] == outbreak
