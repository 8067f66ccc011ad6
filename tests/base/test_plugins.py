import json

import pytest

from leafwatch.base.errors import InputError
from leafwatch.base.plugins import Registry
from tests.outside_package import install_package


@pytest.fixture
def registry(tmp_path, monkeypatch):
    entries = "[trial.kinds]\nBell = trial_bell:TONE\nplain = trial_bell:TONE\nbroken = trial_bell:ABSENT"
    monkeypatch.syspath_prepend(install_package(tmp_path, "trial_bell", "TONE = 440", entries))
    return Registry("trial.kinds", {"plain": "json:loads", "unused": "no_such_module:anything"})


def test_another_package_adds_a_type_and_replaces_none(registry):
    assert registry.names == ["bell", "broken", "plain", "unused"]
    assert (registry.load("BELL"), registry.load("plain")) == (440, json.loads)


@pytest.mark.parametrize(
    ("name", "cause"), [("bel", 'did you mean "bell"'), ("broken", "trial_bell.*ABSENT")]
)
def test_a_type_that_cannot_be_had_is_an_error_of_the_settings(registry, name, cause):
    with pytest.raises(InputError, match=cause):
        registry.load(name)
