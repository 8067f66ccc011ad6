"""The answers of severity and survey models. An `input` or `outcome` is named as in the model's file."""

from leafwatch.text.sentences import Sentences

SENTENCES: Sentences = {
    "severity-risk": "The risk of {name} is {level:term} this week.",
    "survey-risk": "This site is at {level:term} risk of {name}.",
    "severity-expected": "Expect a severity of {severity:amount} (90 % interval {low} to {high}), {basis}.",
    "from-scouting": "from {scouting}",
    "severity-of": "The severity of {scouting}",
    "scouting-today": "today's scouting",
    "scouting-yesterday": "yesterday's scouting",
    "scouting-days-ago": ("scouting {count} day ago", "scouting {count} days ago"),
    "no-severity": "No prediction.",
    "no-score": "No score.",
    "no-score-for": "No score for whether {outcome}.",
    "outcome-scored": "The probability is {probability_pct} that {outcome}.",
    "outcome-unlikely": "The probability is under 1 % that {outcome}.",
    "outcome-likely": "The probability is over 99 % that {outcome}.",
    "disease-present": "disease is present",
    "target-above": "{target} is above {threshold}",
    "severity-model-weak": "This prediction does not beat its baseline, a simple guess.",
    "survey-model-weak": "On whether {outcome}, the model does not beat its baseline.",
    "week-missing": "The week of the year is missing.",
    "week-out-of-season": "Week {week} is outside the season that the model learned, {season}.",
    "season-weeks": "weeks {weeks} ({spans})",
    "season-span": "{first:day} to {last:day}",
    "inputs-missing": "Too much is missing: {inputs}.",
    "input-missing": "{input} is missing, so the model did without it.",
    "input-unseen": '{input} is "{value}", a category that training never saw.',
    "input-just-below": "{input} is {value}, a little below the training range.",
    "input-just-above": "{input} is {value}, a little above the training range.",
    "input-outside": "{input} is {value}, outside the training range of {low} to {high}.",
}
