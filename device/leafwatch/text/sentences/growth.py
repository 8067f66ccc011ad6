"""Where a crop stands, and what the grower is asked about it."""

from leafwatch.text.sentences import Sentences

SENTENCES: Sentences = {
    "stage-unknown": "The {crop:term} crop's stage is not known, so it is taken to be open to infection.",
    "stage-evergreen": "The {crop:term} crop is in leaf all year.",
    "stage-empty": "No {crop:term} crop is planted, so its diseases are not watched.",
    "stage-not-emerged": "The {crop:term} crop was planted on {day:day}. It is watched from {up:day}.",
    "stage-planted": "The {crop:term} crop has been growing since {day:day}, as entered.",
    "stage-entered": "The {crop:term} crop's stage is {stage:term}, as entered.",
    "stage-entered-on": "The {crop:term} crop's stage is {stage:term} since {day:day}, as entered.",
    "stage-estimated": "The {crop:term} crop's stage is {stage:term}, by estimate.",
    "stage-estimated-on": "The {crop:term} crop's stage is {stage:term} since {day:day}, by estimate.",
    "watching": "{crop:Term}: watching {diseases:term}.",
    "watching-none": "{crop:Term}: no disease is watched.",
    "model-borrowed": "{crop:Term}: the model of {disease:term} is borrowed from {origins:term}.",
    "not-covered": "{crop:Term}: no model covers {diseases:or term}; keep scouting for them.",
    "watched-between": "{disease:Term} is watched from {first:day} to {last:day}.",
    "watched-afresh": "{disease:Term} is watched all year, afresh from {first:day}.",
    "sum-needs-crop": "{disease:Term} adds up over a season: name its crop, or set season_start.",
    "sum-needs-planting": "{disease:Term} adds up over a season: enter the day of planting.",
    "made-for-the-open": "The model of {disease:term} was made for crops in the open, not under cover.",
    "ask-stage": "Which stage has the {crop:term} crop reached: {stages:or term}?",
    "ask-reached": "Has the {crop:term} crop reached {stage:term}?",
    "ask-planted": "When was the {crop:term} crop planted, or is the block empty?",
    "ask-still-empty": "Has a new {crop:term} crop been planted?",
}
