"""The frame of a notice. Its paragraphs are the reasons of plans and alerts."""

from leafwatch.text.sentences import Sentences

SENTENCES: Sentences = {
    "in-blocks": "{blocks}: {text}",
    "full-stop": "{text}.",
    "spray-called-off": "The spray against {diseases:term} can wait. You will hear when it falls due.",
    "how-to-answer": "Answer on the node's page, under Now.",
    "how-to-answer-stage": "Answer on the node's page, under Now, or with the command “leafwatch stage”.",
    "week-favoured": "That is by the week's climate, and needs no spray unless you find symptoms.",
    "week-may-have-infected": "Begin with {diseases:term}: the leaves were probably wet for long enough.",
    "title-look-for-any": "Look for {diseases:term}",
    "title-and-more": ("{title}, and {count} more thing", "{title}, and {count} more things"),
    "title-called-off": "The spray can wait",
    "title-look-for": "Look for {disease:term}",
    "title-count": "Count {disease:term}, to save sprays",
    "title-question": "A question about your crop",
    "title-risk": "{name:Term}",
    "title-symptoms": "Symptoms seen on the leaves",
    "title-disease-seen": "{disease:Term} seen on the leaves",
}
