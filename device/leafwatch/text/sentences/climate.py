"""A greenhouse's humidity, and what to do about it."""

from leafwatch.text.sentences import Sentences

SENTENCES: Sentences = {
    # Headlines, which have no full stop.
    "climate-has-dew": "Dry the house: water condenses on the crop",
    "climate-is-humid": "Dry the house: it is humid for too long",
    "climate-is-near": "The humidity is close to its limit",
    "climate-is-mending": "The house has become drier",
    "climate-is-dry": "The humidity is inside your limits",
    "climate-too-new": "The climate report needs three nights",
    "climate-not-known": "The climate is not known: too few nights were recorded",
    "title-dew-tonight": "Dew is likely tonight",
    # What happened.
    "last-night": "Last night: {humid_h} humid, {dew_h} of condensation, least deficit {deficit_kpa}.",
    "week-had-dew": (
        "Water probably condensed on the crop last night, for about {mean_h}, from {start:clock} to "
        "{end:clock}.",
        "Water probably condensed on the crop on {nights} of the last {count} nights, for about {mean_h}, "
        "mostly from {start:clock} to {end:clock}.",
    ),
    "week-was-humid": (
        "The air was too humid on {nights} of the last {count} nights, for about {mean_h}, mostly from "
        "{start:clock} to {end:clock}."
    ),
    "week-was-near": (
        "The humidity stayed around your limit of {limit_pct} on {nights} of the last {count} nights, for "
        "about {mean_h}, mostly from {start:clock} to {end:clock}."
    ),
    "week-was-damp-all-day": (
        "The humidity stayed high by day and by night.",
        "The humidity stayed high by day and by night, on {nights} of the last {count} days.",
    ),
    "week-was-dry": "The air kept to your limits on {sound} of the last {count} nights.",
    "least-deficit": "The deficit (VPD) fell to {deficit_kpa}.",
    # What to do.
    "vent-and-heat-at-dusk": (
        "Vent and heat at dusk: open the vents a little with the heating on, until the damp air is out."
    ),
    "warm-before-sunrise": "Warm up before sunrise: start the heating earlier, with the vents a little open.",
    "warm-the-fruit": (
        "Warm up before sunrise, and slowly: the air warms faster than fruit and stems, which then take dew. "
        "Start the heating earlier, and vent as the sun comes up."
    ),
    "vent-by-day": "Vent more by day, with some heat if it is dull, and water early.",
    "run-fans": "Run the fans, so that no cold corner gets wet. If the humidity climbs, vent and heat.",
    "vent-all-night": "Leave the vents or sides open overnight, unless frost or a storm is due.",
    "vent-at-sunrise": (
        "Open the vents before the sun reaches the house: the air warms faster than fruit and stems, which "
        "then take dew."
    ),
    "keep-leaves-dry": "Wet leaves let rot in: vent, and heat if you can, to keep them dry.",
    # Whether it worked.
    "week-better": "Humid hours fell from {before_h} a night to {now_h}. If you changed something, it works.",
    "week-worse": "Humid hours rose from {before_h} a night to {now_h}.",
    "week-the-same": "Humid hours are much as in the week before, at {now_h} a night.",
    "nights-mended": "The last {count} nights kept to your limits. If you changed something, it works.",
    # The moment, and the night ahead.
    "dew-near-air": (
        "Condensation is near: the air is at {temp_c} and the dew point is {dew_c}. "
        "Vent or heat now to keep the leaves dry."
    ),
    "dew-near-leaves": (
        "Condensation is near: the leaves are at {temp_c} and the dew point is {dew_c}. "
        "Vent or heat now to keep them dry."
    ),
    "dew-has-passed": "The risk of condensation has passed.",
    "dew-tonight": "By the forecast, water will condense on the crop tonight, from about {time:clock}.",
}
