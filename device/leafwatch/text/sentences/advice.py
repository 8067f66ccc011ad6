"""The plan, the advice on each disease, and the outlook."""

from leafwatch.text.sentences import Sentences

SENTENCES: Sentences = {
    # Headlines, which have no full stop.
    "spray-now": "Spray now",
    "spray-before": "Spray {deadline:before}",
    "cure-now": "Spray a curative now",
    "cure-before": "Spray a curative {deadline:before}",
    "protect-now": "Protect now",
    "protect-before": "Protect {deadline:before}",
    "look-for-symptoms": "Look for symptoms",
    "look-for-symptoms-from": "Look for symptoms from {time:near_day}",
    "take-a-count": "Count diseased leaves, to save sprays",
    "scout-without-product": "No product is left: keep scouting",
    "risk-not-known": "The risk is not known",
    "nothing-to-do": "Nothing to do",
    "nothing-to-do-yet": "Nothing to do yet",
    "no-spray-due": "No spray is due",
    # The pass.
    "use-to-protect": "Use {product} against {diseases:term}.",
    "use-to-cure": "Use {product} to cure {diseases:term}.",
    "use-any-protectant": "Use a protectant against {diseases:term}.",
    "use-any-curative": "Use a curative against {diseases:term}.",
    "none-listed-against": "Your settings list no product against {diseases:or term}.",
    "group-twice": (
        "{products} share FRAC group {group}. Replace one with a product of another group if you can, "
        "and mix them only if their labels allow it."
    ),
    "joins-the-pass": "Covering {diseases:term} now spares another pass.",
    "dry-until": "It should be dry until {end:clock}.",
    "dry-between": "It should be dry {start:on_day} from {start:clock} to {end:clock}.",
    "no-dry-spell": "No dry, calm spell is forecast in time.",
    "of-disease": "{disease:Term}: {reasons:sentences}",
    "next-spray-about": "The next spray falls due {time:on_day}.",
    "no-product-left": "A spray is due, but none of your products may be used for it.",
    "only-curatives": "Those that you have listed only cure; add a protectant.",
    "unknown-for": "The risk of {diseases:term} is not known.",
    "scout-for": "Keep looking for {diseases:term}.",
    "no-disease-calls": "No disease that this node watches calls for a spray.",
    "no-forecast": "The node has no weather forecast, so look at yours before rain.",
    # Why to spray.
    "infection-expected": "{infection:Term} expected {time:on}.",
    "spray-falls-due": "A spray falls due {time:on}.",
    "key-stage": "The crop is at the stage that matters most, so keep it covered.",
    "key-stage-guessed": "The crop's stage is uncertain, so it is taken to be the one that matters most.",
    "weather-goes-on": "The weather last brought an infection {time:on_day}, and may do so again.",
    "wait-for-grade": (
        "More wet hours could still worsen the last infection, so that it needs a curative too. "
        "Spray once the leaves have stayed dry."
    ),
    "spray-at-stage": "It takes one spray at {stage:term}.",
    "flowers-at-risk": "It has been warm enough for the next rain or heavy dew to infect the flowers.",
    "protect-flowers": "Spray the open flowers at most a day before they get wet; later ones will be bare.",
    "treat-flowers": "A bactericide on the open flowers works for about a day after they got wet.",
    "reach-not-known": "The deadline is for a curative that reaches back two days; check your label.",
    # Infections.
    "infection-unprotected": "{infection:Term} {time:on}, unprotected.",
    "infection-protected": "{infection:Term} {time:on}, protected by {spray}.",
    "infection-cured": "{infection:Term} {time:on}, cured by {spray}.",
    "spray-fell-due": "A spray fell due {time:on}.",
    "wet-for": "The leaves were wet for {wet_h} at {temp_c}.",
    "wet-with-rain": "The leaves were wet for {wet_h} at {temp_c}, with {rain_mm} of rain.",
    "past-curing": "No spray can stop it now.",
    "no-curative": "None of your products can cure it. A usual curative would, if sprayed {deadline:before}.",
    "may-worsen": "It needs no curative yet, but more wet hours could worsen it.",
    "not-worth-curing": "It does not call for a curative.",
    "spray-came-after": "It came before {spray}, which is not known to cure it.",
    "symptoms-from": "Look for symptoms from {time:near_day}, and log what you find.",
    "weather-favours": "The climate favoured it {time:on_day}.",
    "no-infection-lately": "There was no infection in the last two days.",
    "no-infection-since-start": (
        "There was no infection since the record began; the weather before it is not known."
    ),
    # Cover.
    "the-spray": "the spray of {time:day}",
    "the-spray-of": "the spray of {time:day} ({product})",
    "protects-until": "The cover from {spray} should last until {until:day}.",
    "protects-unless-rain": (
        "The cover from {spray} should last until {until:day}, unless unmeasured rain washes it off."
    ),
    "rain-will-wash-off": "By then rain will have washed off {spray}.",
    "rain-washed-off": "{rain_mm} of rain washed off {spray}.",
    "cover-ends": "The cover from {spray} ends {until:on_day}.",
    "cover-has-ended": "The cover from {spray} has ended.",
    # What the grower knows.
    "was-found": "It was found in the crop {time:on_day}.",
    "was-counted": "It was counted on {leaves_pct} of the leaves {time:on_day}.",
    "count-stops-sprays": "That is too little to spray for in summer. The count holds until {until:day}.",
    "look-again": "Look again from {time:near_day}.",
    "no-count": "Summer sprays go on until a count shows that the trees are clean.",
    "lesions-may-show": "The infection of {time:day} met no spray, so only a count can rule out lesions.",
    "lesions-likely": (
        "The infection of {time:day} met no spray, so lesions are likely. "
        "Only a count from {symptoms_from:day} on can rule them out."
    ),
    "how-to-count": (
        "Look at both sides of 1,000 leaves: ten on each of five shoots, on twenty trees. "
        "Log how many show it; under {limit_pct}, summer sprays stop."
    ),
    "resistant-outside-key-stages": "A resistant cultivar needs no spray at this stage, unless you find it.",
    "cultivar-resists": "The cultivar resists it, so lighter infections are left alone.",
    "none-last-year": "There was none last year, so it needs no spray unless you find it.",
    "sprays-have-ended": "The fruit is ripening, so it needs no more sprays unless you find it.",
    "outside-key-stages": "It needs sprays only from bloom until the berries resist it, unless you find it.",
    "sprayed-by-stage": "It is sprayed by growth stage, and not after each wet spell.",
    "scout-before-spraying": "Spray only if you find it.",
    # The days ahead.
    "no-infection-expected": "No infection is expected {until:before}.",
    "no-spray-expected": "No spray should fall due {until:before}.",
    "wetting-may-infect": "The leaves are wet, and an infection will follow if they stay so.",
    "expected-under-cover": "An infection is expected {time:on}, but the spray should hold.",
    "expected-despite-spray": "An infection is expected {time:on}, and the spray came too late for it.",
    "expected-beyond-cover": "No cover will hold off the infection expected {time:on}. Be ready to cure.",
    "expected-but-slight": "An infection is expected {time:on}, but it is too slight to spray for.",
    "infections-expected": "Infection weather is expected: {infections}.",
    "disease-at": "{disease:term} {time:moment}",
    "forecast-is-old": "The forecast is old: none has come since {issued:moment}.",
    "forecast-under-cover": "A weather forecast does not foretell infections under cover.",
    "forecast-needs-date": "A weather forecast is of no use until the node knows the date.",
    "forecast-never-came": "No weather forecast has come, so nothing is known of the days ahead.",
    "forecast-lacks-hours": "The weather forecast lacks values, so nothing is known of the days ahead.",
    "forecast-ran-out": (
        "No weather forecast has come since {issued:moment}, so nothing is known of the days ahead."
    ),
    # The first screen.
    "nothing-today": "Nothing to do today",
    "no-alerts": "No alerts",
    "weather-not-watched": "This node does not watch the weather for infections.",
    "no-prediction-title": "No forecast",
    "no-prediction-for": "There is no forecast for {name:term}.",
    "no-risk": "No risk",
    "low-risk": "Low risk",
    "moderate-risk": "Moderate risk",
    "high-risk": "High risk",
    "dew-headline": "Dew is near: vent or heat",
    "dew-vent-now": "The leaves are close to the dew point. Vent or heat now to keep them dry.",
    "check-part": "{part} needs a check",
    # Why a risk is not known.
    "not-worked-out-yet": "It has not been worked out yet.",
    "not-worked-out-lately": "It has not been worked out lately; check that the node runs.",
    "first-hour": "The node is recording its first hour.",
    "hour-not-recorded": "The last hour was not recorded.",
    "date-not-known": "The node does not know the date, on which this risk depends.",
    "time-was-lost": "The node's clock cannot tell how long it was off.",
    "no-current-reading": "There is no current reading of {quantities:or term}; check the sensors.",
    "weather-is-missing": "The risk of {diseases:term} is unknown, for want of readings; check the sensors.",
    "sensors-disagree": (
        "The sensors {one} and {other} disagree, and the more humid one decides. "
        "If they are in different places, give each a block of its own; if not, check them."
    ),
    "wetness-model-failed": "The humidity rule stands in for the wetness model. {cause}",
}
