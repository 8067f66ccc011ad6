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
    "wait-to-enter": "Keep out of the crop until {until:moment}.",
    "wait-to-pick": "Do not pick until {until:moment}.",
}
