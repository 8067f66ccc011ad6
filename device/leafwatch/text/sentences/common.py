"""Sentences, and parts of dates, that belong to no one part of the node."""

from leafwatch.text.sentences import Sentences

SENTENCES: Sentences = {
    "quoted": "{text}",
    "yesterday": "yesterday",
    "today": "today",
    "tomorrow": "tomorrow",
    "on-day": "on {day}",
    "day-and-clock": "{day} at {clock}",
    "on-weekday": "on {weekday}",
    "before-clock": "before {time:clock} {time:on_day}",
    "before-midnight": "before midnight {day:on_day}",
}
