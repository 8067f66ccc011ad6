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
    "ask-stage": "Which stage has the {crop:term} crop reached: {stages:or term}?",
    "ask-reached": "Has the {crop:term} crop reached {stage:term}?",
    "ask-planted": "When was the {crop:term} crop planted, or is the block empty?",
    "ask-still-empty": "Has a new {crop:term} crop been planted?",
}
