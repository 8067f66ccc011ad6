"""The paper's three rules: published, or with thresholds that a one-split Gini tree finds for the site."""

from dataclasses import dataclass

import numpy as np
import onnx
from numpy.typing import NDArray
from sklearn.tree import DecisionTreeClassifier

from leafwatch.inference.wetness.model import GRAPH_INPUT, GRAPH_OUTPUT
from leafwatch_train.export import OPSET
from leafwatch_train.wetness.data import Examples

Margins = NDArray[np.floating]

DEPRESSION = "dew_point_depression_c"
_LEAST_HOURS_A_SIDE = 10
_LEAST_HOURS_OF_EACH_KIND = 3


@dataclass(frozen=True)
class Threshold:
    """Wet from `limit` up or, with a `sign` of -1, from it down."""

    input: str
    limit: float
    sign: int = 1

    @property
    def inputs(self) -> list[str]:
        return [self.input]

    @property
    def settings(self) -> dict[str, float]:
        return {self.input: self.limit}

    def margins(self, examples: Examples) -> Margins:
        return self.sign * (examples.inputs[self.input] - np.float32(self.limit))

    def to_onnx(self) -> onnx.ModelProto:
        steps = f"above = Sub({self.input}, limit) {GRAPH_OUTPUT} = Mul(above, sign)"
        return _graph(self.inputs, {"limit": self.limit, "sign": self.sign}, steps)


@dataclass(frozen=True)
class Cart:
    """Gleason's tree. It was fitted on rain-free nights, so where there is a gauge, rain means wet."""

    has_wind: bool
    has_rain: bool
    depression_c: float = 3.7
    windy_from_ms: float = 2.5
    rh_pct: float = 87.8
    calm_score: float = 14.4674
    windy_score: float = 37

    @property
    def inputs(self) -> list[str]:
        windy = ["wind_ms", "rh_pct", "cart_windy"] * self.has_wind
        return [DEPRESSION, "cart_calm", *windy, *["rain_mm"] * self.has_rain]

    @property
    def settings(self) -> dict[str, float]:
        return {name: value for name, value in vars(self).items() if not name.startswith("has_")}

    def margins(self, examples: Examples) -> Margins:
        given = examples.inputs
        branch = given["cart_calm"] - self.calm_score
        if self.has_wind:
            windy = np.minimum(given["rh_pct"] - self.rh_pct, given["cart_windy"] - self.windy_score)
            branch = np.where(given["wind_ms"] < self.windy_from_ms, branch, windy)
        by_dew: Margins = np.minimum(self.depression_c - given[DEPRESSION], branch)
        return np.where(given["rain_mm"] > 0, np.maximum(by_dew, 1), by_dew) if self.has_rain else by_dew

    def to_onnx(self) -> onnx.ModelProto:
        windy = """humid = Sub(rh_pct, limit_rh_pct) score = Sub(cart_windy, limit_windy_score)
            windy = Min(humid, score) is_calm = Less(wind_ms, limit_windy_from_ms)
            branch = Where(is_calm, calm, windy)"""
        rainy = f"""rains = Greater(rain_mm, zero) soaked = Max(by_dew, one)
            {GRAPH_OUTPUT} = Where(rains, soaked, by_dew)"""
        steps = f"""calm = Sub(cart_calm, limit_calm_score)
            {windy if self.has_wind else "branch = Identity(calm)"}
            near = Sub(limit_depression_c, {DEPRESSION}) by_dew = Min(near, branch)
            {rainy if self.has_rain else f"{GRAPH_OUTPUT} = Identity(by_dew)"}"""
        limits = {f"limit_{name}": value for name, value in self.settings.items()}
        return _graph(self.inputs, {**limits, "zero": 0, "one": 1}, steps)


def published_cart(examples: Examples) -> Cart:
    return Cart("wind_ms" in examples.inputs, "rain_mm" in examples.inputs)


def calibrated_cart(examples: Examples) -> Cart:
    """Each node's threshold comes from the hours that reach it; the coefficients stay as published."""
    cart = published_cart(examples)
    if cart.has_rain:
        examples = examples.where(examples.inputs["rain_mm"] == 0)
    depression_c = split(examples, DEPRESSION, cart.depression_c)
    near = examples.where(examples.inputs[DEPRESSION] < depression_c)
    is_calm = near.inputs.get("wind_ms", np.zeros(len(near))) < cart.windy_from_ms
    windy = near.where(~is_calm)
    rh_pct = split(windy, "rh_pct", cart.rh_pct)
    calm_score = split(near.where(is_calm), "cart_calm", cart.calm_score)
    windy_score = split(windy.where(windy.inputs["rh_pct"] >= rh_pct), "cart_windy", cart.windy_score)
    return Cart(
        cart.has_wind, cart.has_rain, depression_c, cart.windy_from_ms, rh_pct, calm_score, windy_score
    )


def split(examples: Examples, name: str, published: float) -> float:
    """The published threshold stays where there is too little to split."""
    if min(examples.wet.sum(), (~examples.wet).sum()) < _LEAST_HOURS_OF_EACH_KIND:
        return published
    stump = DecisionTreeClassifier(max_depth=1, min_samples_leaf=_LEAST_HOURS_A_SIDE)
    tree = stump.fit(examples.matrix([name]), examples.wet).tree_
    return round(float(tree.threshold[0]), 4) if tree.node_count > 1 else published


def _graph(inputs: list[str], constants: dict[str, float], steps: str) -> onnx.ModelProto:
    """`steps` is in ONNX's text form, and may use each input and constant by its name."""
    lines = [
        *(f"{name} = Constant <value = float {{{value:f}}}> ()" for name, value in constants.items()),
        *(f"at_{name} = Constant <value = int64 {{{at}}}> ()" for at, name in enumerate(inputs)),
        *(f"{name} = Gather <axis = 1> ({GRAPH_INPUT}, at_{name})" for name in inputs),
    ]
    signature = f"rule (float[N, {len(inputs)}] {GRAPH_INPUT}) => (float[N] {GRAPH_OUTPUT})"
    return onnx.parser.parse_model(
        f'<opset_import: ["": {OPSET}]> {signature} {{ {" ".join(lines)} {steps} }}'
    )
