"""What the infection models say, and the doubts about a block's weather record."""

from leafwatch.text.sentences import Sentences

SENTENCES: Sentences = {
    # An alert begins with its disease and one of the headlines that follow.
    "disease-news": "{disease:Term}: {headline}",
    "infected": "infection at {time:clock} {time:on_day}.",
    "infected-primary": "primary infection at {time:clock} {time:on_day}.",
    "infected-secondary": "secondary infection at {time:clock} {time:on_day}.",
    "infected-summer": "summer infection at {time:clock} {time:on_day}.",
    "infected-blossom": "infection of open flowers at {time:clock} {time:on_day}.",
    "infection-built-up": "infection has built up since {start:day}, and a spray is due.",
    "infection-building": "infection is building up, and a spray will soon be due.",
    "infection-by-tomorrow": "infection by tomorrow if this weather lasts.",
    "infection-if-wet": "infection at about {time:clock} {time:on_day} if the leaves stay wet.",
    "infection-if-humid": "infection within hours if the air stays this humid.",
    "time-to-scout": "it is time to look for it.",
    "outbreak-weather": "the last week's climate leads to outbreaks.",
    "infection-if-flowers-wet": "infection if open flowers get wet {until:before}.",
    "infection-not-ruled-out": "infection cannot be ruled out {day:on_day}.",
    "some-infection-possible": "some infection is possible {day:on_day}.",
    # Any model.
    "symptoms-show-from": "Look for symptoms from {day:day}.",
    "cover-on-record": "The spray of {sprayed:day} was on record as cover.",
    "product-on-record": "The spray of {sprayed:day} ({product}) was on record as cover.",
    "cover-outlasted": "The last spray no longer protected.",
    "light-infection-stands": "There was a light infection {time:on}.",
    "moderate-infection-stands": "There was a moderate infection {time:on}.",
    "severe-infection-stands": "There was a severe infection {time:on}.",
    "last-infection-day": "The last infection was {day:on_day}.",
    "hour-lacks-readings": "The last full hour has no record of {quantities:or term}.",
    "out-of-season-dates": "It is out of season, and is watched from {first:day} to {last:day}.",
    "out-of-season-stages": "It is out of season, and is watched during {stages:term}.",
    "out-of-season-until": "It is out of season, and is watched from {first:term} to harvest.",
    "spray-due-since": "A spray has been due since {day:day}.",
    "spray-interval": (
        "That calls for a spray every {count} day.",
        "That calls for a spray every {count} days.",
    ),
    # Models of wet hours.
    "leaves-dry": "The leaves were dry in the last full hour.",
    "leaves-have-dried": "The leaves have now been dry for {dry_h}.",
    "dew-without-rain": "There was dew in the last full hour, but infection starts with rain.",
    "wet-spell": "The leaves were wet for {wet_h} at {temp_c} from {since:clock} {since:on_day}.",
    "wet-without-temperature": (
        "The leaves were wet for {wet_h} from {since:clock} {since:on_day}, but no temperature was recorded."
    ),
    "wet-hours-estimated": "For {estimated_h} of that time, the wetness was estimated and not measured.",
    "wet-hours-assumed": "For {assumed_h} of that time nothing was recorded, and it counts as wet.",
    "wet-hours-needed": "Infection takes {needed_h} at that temperature.",
    "wet-spell-harmless": "That does not infect.",
    "wet-spell-untested": "The risk of infection is not known at that temperature.",
    "ascospores-released": "This rain has released {released_pct} of the season's spores.",
    "few-ascospores-released": "This rain has released under 1 % of the season's spores.",
    "ascospores-spent": "The spring's spores are spent, so only scab that is on the trees can spread.",
    "oospores-unripe": "There can be no infection yet: the spores in the soil are {ripe_pct} ripe.",
    "wet-without-spores": "The leaves were wet in the last full hour, but had no spores to infect them.",
    "too-cool-for-blast": "At {temp_c}, the last five days were too cool to favour blast.",
    "blossom-warmth": "Four days gave {share_pct} of the warmth that an infection needs.",
    "flowers-wet": "The flowers were wet for {wet_h} from {since:clock} {since:on_day}.",
    # Models that score days.
    "tomcast-no-points": "The weather has added no infection points yet, and {spray_at} call for a spray.",
    "tomcast-points": (
        "Warm, wet weather has added {count} infection point since {since:day}, and {spray_at} call for a "
        "spray.",
        "Warm, wet weather has added {count} infection points since {since:day}, and {spray_at} call for a "
        "spray.",
    ),
    "tomcast-last-day": (
        "The last day was wet for {wet_h}, and added {count} point.",
        "The last day was wet for {wet_h}, and added {count} points.",
    ),
    "blitecast-points": (
        "Long humid spells have added {count} infection point, and {spray_at} call for the first spray.",
        "Long humid spells have added {count} infection points, and {spray_at} call for the first spray.",
    ),
    "blitecast-rain-days": (
        "Mild, rainy weather has lasted {count} day, and {spray_at} days call for it too.",
        "Mild, rainy weather has lasted {count} days, and {spray_at} days call for it too.",
    ),
    "blitecast-week": (
        "The last week had {count} infection point from humid spells, and was mild and rainy on {rain_days} "
        "of its days.",
        "The last week had {count} infection points from humid spells, and was mild and rainy on {rain_days} "
        "of its days.",
    ),
    "blitecast-alert": "That is close to calling for a spray.",
    "blitecast-no-spray": "That calls for no spray.",
    "bspcast-share": "The last three days gave {share_pct} of the infection weather that calls for a spray.",
    "hutton-no-day": "The last day did not favour blight.",
    "hutton-days": ("{count} day has favoured blight.", "{count} days in a row have favoured blight."),
    "hutton-rule": (
        "Infection takes {count} day with {humid_h} at {rh_pct} humidity and no hour below {temp_c}.",
        "Infection takes {count} days with {humid_h} at {rh_pct} humidity and no hour below {temp_c}.",
    ),
    "hutton-last-day": "The last day was that humid for {humid_h}, and its coldest hour was {temp_c}.",
    "powdery-mildew-index": "Long spells at {low_c} to {high_c} put infection pressure at {index} of 100.",
    "simcast-blight": (
        "Humid spells have added {count} blight unit, and {spray_at} call for a spray.",
        "Humid spells have added {count} blight units, and {spray_at} call for a spray.",
    ),
    "simcast-fungicide": (
        "The last spray has weathered by {count} unit, and lasts for {most}.",
        "The last spray has weathered by {count} units, and lasts for {most}.",
    ),
    # Models of humid hours.
    "blight-spell": (
        "Blight needs {needed_h} in a row at {rh_pct} humidity and {temp_c} or more, and has had {spell_h}."
    ),
    "blight-hours": (
        "A long mild, humid spell has given blight {count} hour in which to infect.",
        "A long mild, humid spell has given blight {count} hours in which to infect.",
    ),
    "blight-weather-was": "There was blight weather {day:on_day}, which calls for a week of cover.",
    "favourable-hours": (
        "In the last week {count} hour favoured it; scouting pays from {scout_from_h}.",
        "In the last week {count} hours favoured it; scouting pays from {scout_from_h}.",
    ),
    "yunis-week": (
        "In the last week the leaves were wet for {wet_h} a day, and the nights were mild for {mild_h}. "
        "Outbreaks follow when these exceed {most_wet_h} and {most_mild_h}."
    ),
    "yunis-remedy": "Vent or heat until the leaves are wet for less than {most_wet_h} a day.",
    # The weather record.
    "gap-suspected": "The hours that were not recorded may have held an infection.",
    "gap-may-hide": (
        "The weather was not recorded for {unrecorded_h} between {first:moment} and {last:moment}. An "
        "infection by {diseases:or term} may have gone unseen. If the leaves were wet then, act as after an "
        "infection."
    ),
    "gap-past": "The gap in the weather record is now two days past.",
    "gap-closed": "The gap in the weather record no longer hides an infection.",
    "models-not-loaded": (
        "Some diseases are not watched, because an added model cannot be loaded: {models}. "
        "Install its package again, or remove it, and restart the node."
    ),
    "dry-plate-suspected": (
        "The leaf wetness sensor reads dry, but the air has been humid enough for an infection."
    ),
    "dry-plate-may-hide": (
        "The leaf wetness sensor stayed dry in air humid enough for dew, for {humid_h} between "
        "{first:moment} and {last:moment}. If the leaves were wet, that was an infection by "
        "{diseases:or term}. Spray the sensor with water to test it."
    ),
    "plate-dry-in-rain": (
        "The leaf wetness sensor has stayed dry through {rain_h} of rain. Wetness is estimated from the "
        "weather until it reads wet again. Spray it with water; check its cable, its place and its wet "
        "threshold."
    ),
    "plate-dry-in-dew": (
        "The leaf wetness sensor has stayed dry through {humid_h} of air humid enough for dew. Wetness is "
        "estimated from the weather until it reads wet again. Spray it with water; check its cable, its "
        "place and its wet threshold."
    ),
    "plate-wet-in-dry-air": (
        "The leaf wetness sensor has read wet for {wet_h} on end, {dry_air_h} of that in dry air. Wetness is "
        "estimated from the weather until it reads dry again. Clean it, and check its wet threshold."
    ),
    "plate-stuck-wet": (
        "The leaf wetness sensor is stuck at wet. Wetness is estimated from the weather until it changes. "
        "Clean it, and check its cable and its wet threshold."
    ),
    "plate-stuck-dry": (
        "The leaf wetness sensor is stuck at dry. Wetness is estimated from the weather until it changes. "
        "Clean it, and check its cable and its wet threshold."
    ),
    "plate-always-wet": (
        "The leaf wetness sensor has read wet for {unchanged_h} on end, and there is no humidity reading to "
        "check it against. Wipe it dry to see whether it answers."
    ),
    "plate-always-dry": (
        "The leaf wetness sensor has read dry for {unchanged_h} on end, and there is no humidity reading to "
        "check it against. Spray it with water to see whether it answers."
    ),
    "plate-wetter-than-air": (
        "In two weeks the leaf wetness sensor was wet for {wet_h}, and the humidity bore out {agreed_h} of "
        "that. The humidity sensor may read low, or the wetness sensor is dirty or sprinkled: check both. "
        "Measured wetness is still used."
    ),
    "plate-drier-than-air": (
        "In two weeks the weather suggested wet leaves for {wet_h}, and the leaf wetness sensor saw "
        "{agreed_h} of that. Spray it with water to test it; if it answers, the humidity sensor may read "
        "high, or the estimate needs calibrating for this site. Measured wetness is still used."
    ),
    "plate-trusted-again": "The leaf wetness sensor is trusted again.",
    "gauge-counts-nothing": (
        "The rain gauge has counted nothing while the leaves were wet for {wet_h} around noon. Any wetness "
        "is taken as rain until it counts again. Clear its funnel, and pour water in to test it."
    ),
    "gauge-counts-again": "The rain gauge counts rain again.",
}
