"""The limits of products, and what the node asks about its diary."""

from leafwatch.text.sentences import Sentences

SENTENCES: Sentences = {
    "limit-uses": "That is spray {use} of {product} this season, and its label allows {most}.",
    "limit-group-uses": "That is spray {use} of FRAC group {group} this season, and the limit is {most}.",
    "limit-group-running": "That is {running} sprays of FRAC group {group} running, which breeds resistance.",
    "limit-harvest-interval": "After {product}, the {crop:term} crop may not be picked until {until:day}, "
    "but its harvest is on {harvest:day}.",
    "limit-reentry": "An earlier spray closes the block until {until:moment}.",
    "is-block-renamed": "Is {name} the block that was called {left:or}, or new ground? Until you answer, its "
    "past is not known. Answer under Log on the page, or with `leafwatch answer`.",
    "is-product-renamed": "Is {name} the product that was called {left:or}, or a new one? Its uses this "
    "season depend on that. Answer under Log on the page, or with `leafwatch answer`.",
    # What a form or a command refuses. Like other errors, each is a clause that the page makes a sentence.
    "named-twice": 'two {what:term} are named "{name}"; give each a `name` of its own',
    "not-recent": "{time} is not in the recent past; log only what has been done",
    "not-watched-in": "{name:term} is not watched in {blocks}",
    "crop-not-there": "{crop:term} is not watched there; choose from {crops:or term}",
    "not-logged": "nothing was logged. {cause}",
    "label-not-changed": "the label was not changed: {cause}",
    "severity-off-scale": "a severity of {severity} is impossible on this model's scale; give {limits}",
    "protection-out-of-range": "a spray protects for 0 to {most} days",
    "too-few-leaves": "{seen} leaves are too few to show that a field is clean; look at {least} or more",
    "product-is-new": '"{name}" is new here. Tick what it works against, and the node will remember',
    "product-is-new-or-mistyped": '"{name}" (did you mean {near}?) is new here. Tick what it works against, '
    "and the node will remember",
    "not-a-time": '"{text}" is not a time; write it like 2027-05-14 07:30',
    "not-a-number": "give {what:term} as a number, such as 7 or 2.5",
    "wait-to-enter": "Keep out of the crop until {until:moment}.",
    "wait-to-pick": "Do not pick until {until:moment}.",
}
