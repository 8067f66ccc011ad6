"""Every estimator that the trainer compares, simplest first. A new one is one entry here."""

from collections.abc import Callable
from dataclasses import dataclass

from leafwatch.agronomy.wetness import RULE_RH_PCT
from leafwatch.base.settings import Cultivation
from leafwatch_train.wetness import networks
from leafwatch_train.wetness.data import Examples
from leafwatch_train.wetness.rules import DEPRESSION, Cart, Threshold, calibrated_cart, published_cart, split

Fitted = Threshold | Cart | networks.Learned

RULE, CALIBRATED_RULE = "rh", "rh-calibrated"


@dataclass(frozen=True)
class Method:
    about: str
    fit: Callable[[Examples], Fitted]


def calibrated_rh_pct(examples: Examples, setting: Cultivation) -> float:
    return split(examples, "rh_pct", RULE_RH_PCT[setting])


def methods(setting: Cultivation, seed: int) -> dict[str, Method]:
    def ranked_network(examples: Examples) -> Fitted:
        best = list(networks.rank_inputs(examples, seed))[: networks.RANKED_INPUTS]
        return networks.paper_network(examples, best, seed)

    return {
        RULE: Method(
            f"RH from {RULE_RH_PCT[setting]} %", lambda _: Threshold("rh_pct", RULE_RH_PCT[setting])
        ),
        CALIBRATED_RULE: Method(
            "RH from the site's threshold", lambda data: Threshold("rh_pct", calibrated_rh_pct(data, setting))
        ),
        "dpd": Method("Air within 2 °C of its dew point", lambda _: Threshold(DEPRESSION, 2, -1)),
        "dpd-calibrated": Method(
            "Air within the site's distance of its dew point",
            lambda data: Threshold(DEPRESSION, split(data, DEPRESSION, 2), -1),
        ),
        "cart": Method("Gleason's tree", published_cart),
        "cart-calibrated": Method("Gleason's tree with the site's thresholds", calibrated_cart),
        "network": Method(
            "Network on temperature, RH, rain, radiation and wind",
            lambda data: networks.paper_network(data, networks.PUBLISHED_INPUTS, seed),
        ),
        "network-calibrated": Method("Network on the four inputs that a tree ranks first", ranked_network),
        "history": Method(
            "Networks on drying, dew onset and a water balance over the past hours",
            lambda data: networks.history_networks(data, seed),
        ),
    }
