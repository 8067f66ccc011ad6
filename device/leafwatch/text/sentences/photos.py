"""Verdicts on photos, cameras' faults, and symptom alerts."""

from leafwatch.text.sentences import Sentences

SENTENCES: Sentences = {
    # Why a file cannot be read.
    "photo-empty": "The file is empty; copy or take it again.",
    "photo-no-file": "This is not an ordinary file.",
    "photo-not-read": "The file cannot be read: {error}.",
    "photo-unknown-format": "This is not a {formats:or} photo, or it is cut off; copy or take it again.",
    "photo-damaged": "The photo is damaged or cut off ({error}); copy or take it again.",
    "photo-rows-missing": "Part of the picture is missing; copy or take it again.",
    "photo-too-many-bytes": "The photo is larger than {most} MB; save it smaller.",
    "photo-too-many-pixels": (
        "A photo of this kind may have at most {most} megapixels; save it smaller, or as an ordinary JPEG."
    ),
    # Why a photo cannot be judged.
    "photo-dark": "The photo is too dark.",
    "photo-blown-out": "The photo is blown out.",
    "photo-blank": "The photo is blank.",
    "photo-blurred": "The photo is blurred, or the leaf is too small in it.",
    "photo-grey": "The photo is grey, and this model learned from colour.",
    "photo-colour-cast": "The picture is pink or purple, which hides symptoms.",
    "photo-part-lost": "The photo is partly smeared or flat green: data was lost on its way from the camera.",
    "photo-too-few-pixels": "The photo, or a region of it, has too few pixels.",
    "photo-unlike-training": "This is unlike the photos that the model learned from.",
    "leaf-blown-out": "The leaf is blown out; use less light or a shorter exposure.",
    "leaves-too-far": "The leaves are too far away or too blurred to judge.",
    "leaves-too-many": "Only {most} leaves of a photo are judged; lay out fewer at a time.",
    "no-leaf": "No leaf was found.",
    "no-leaf-on-sheet": (
        "No leaf was found; this model needs leaves laid apart on a plain sheet that fills the photo."
    ),
    # Why a verdict is uncertain.
    "model-unsure": "The model is not sure enough; look at the leaf, or take another photo.",
    "healthy-needs-sheet": (
        "No symptom was seen, but this model can rule disease out only for a leaf on a plain background."
    ),
    "symptoms-at-one-end": "One end of the photo may show symptoms; photograph one leaf at a time.",
    "leaves-touch": "No symptom was seen, but this may be two leaves that touch; lay them apart.",
    "spot-passed-over": "No symptom was seen, apart from a spot that you said is not a disease.",
    "region-unjudged": "No symptom was seen, but a region could not be judged. {cause}",
    "leaves-suspect": "{suspects} of {total} leaves may be diseased, but the model is not sure enough.",
    "tiles-suspect": "{suspects} of {total} tiles may be diseased, but the model is not sure enough.",
    "few-leaves-healthy": "Only {healthy} of {total} leaves are surely healthy.",
    "few-tiles-healthy": "Only {healthy} of {total} tiles are surely healthy.",
    # What to do after a verdict.
    "come-closer": (
        "A leaf is about {leaf_px} sharp pixels long. It needs {needed_px}, or better twice that. "
        "Check the focus, and move the camera about {times} times closer or zoom in."
    ),
    "check-both-sides": "Check both sides of the leaf, since this model does not name the cause.",
    "may-name-on-paper": (
        "Check both sides of the leaf. If you pick it and lay it on plain paper, this model may name the "
        "disease, but only if it looks like the leaves that the model learned from."
    ),
    "lay-on-paper": (
        "Pick a leaf, lay it on plain paper in daylight, and photograph it from above. "
        "For leaves on the plant, use the model symptoms."
    ),
    "cannot-name-leaf": (
        "The leaf is well laid out, but this model cannot tell what it shows. "
        "Look at both its sides, or show it to an adviser."
    ),
    "fill-picture": "Take a sharp photo in even daylight, in which one leaf fills most of the picture.",
    "look-around-leaves": "Look at these leaves, and at the plants around them.",
    "only-these-leaves": "This holds only for the leaves in the photo.",
    "look-and-label": "Look at the leaves yourself. Your label below teaches the next model.",
    "try-another-leaf": "Try another leaf with the same marks, or label this one if you know what it is.",
    "check-crop-and-retake": "Check that the model is for this crop, and take the photo again.",
    "retake-photo": "Take the photo again.",
    "take-on-paper": (
        "Pick the leaf and lay it flat on a sheet of white paper, with the marked side up. Keep several "
        "leaves apart. Photograph it from above in the shade, so near that the paper fills the picture."
    ),
    "take-on-plant": (
        "Leave the leaf on the plant. Come so near that one or a few leaves fill the picture, "
        "with the marked side towards you and out of direct sun."
    ),
    # Symptom alerts, questions and answers.
    "symptoms-seen": 'The camera "{camera}" sees symptoms of a disease; go and look at the leaves.',
    "disease-seen": 'The camera "{camera}" sees {disease:term}; go and look at the leaves.',
    "symptoms-new": (
        'The camera "{camera}" sees new symptoms {places} of its picture; go and look at the leaves.'
    ),
    "symptoms-growing": (
        'The camera "{camera}" sees symptoms growing {places} of its picture; go and look at the leaves.'
    ),
    "at-top-left": "at the top left",
    "at-top": "at the top",
    "at-top-right": "at the top right",
    "at-left": "at the left",
    "at-centre": "at the centre",
    "at-right": "at the right",
    "at-bottom-left": "at the bottom left",
    "at-bottom": "at the bottom",
    "at-bottom-right": "at the bottom right",
    "symptoms-due": "Symptoms of {disease:term} are due now, from the infection period of {infected:day}.",
    "symptoms-stem-from": "It probably stems from the infection period of {infected:day}.",
    "answer-on-page": "Then say what it is on the node's page.",
    "ask-first-day": (
        'The camera "{camera}" has seen marks on the leaves since its first day. Are they a disease? '
        "It raises an alert for them only if they grow."
    ),
    "ask-doubt": 'The camera "{camera}" has been in doubt about a mark on a leaf for days. Is it a disease?',
    "symptoms-confirmed": 'You confirmed that what the camera "{camera}" saw is {disease:term}.',
    "symptoms-dismissed": 'You said that what the camera "{camera}" saw is not a disease.',
    "symptoms-reopened": 'You took back your answer on what the camera "{camera}" saw, so it stands again.',
    "spots-dismissed": "You said that this is not a disease.",
    "spots-passed-over": "The camera passes over these marks from now on, unless they grow.",
    "is-it-a-disease": "Is this a disease?",
    "still-on-leaves": "{disease:Term} is still on the leaves",
    "photo-may-show": "One photo may show {disease:term}",
    "symptoms-remain": 'The camera "{camera}" last saw it {time:on}.',
    "suspect-due": "Due now, from the infection period of {infected:day}.",
    "suspect-planned": "{disease:Term} is in the diary, and the plan takes it into account.",
    "suspect-unplanned": (
        "{disease:Term} is in the diary. This node does not forecast it, so its plan cannot time a spray. "
        "Check how far it has spread, and ask your adviser about treatment."
    ),
    "model-may-name": (
        "The model {model} knows {diseases:term}. It names one only if your photo is like those that it "
        "learned from, and it often refuses leaves from the field."
    ),
    # A camera's faults.
    "camera-would-miss": (
        'The camera "{camera}" would miss a disease: it could not judge {unjudged} of its last {total} '
        "photos. {cause} {cure}"
    ),
    "aim-at-crop": (
        "Aim it at leaves of the model's crop, or train a model on about 30 of its own photos a class, "
        "with `leafwatch-train leaf`."
    ),
    "aim-at-leaves": "Aim it so that leaves fill the picture.",
    "mend-colour": (
        "Set its `daylight` to hours without grow lamps, and check its white balance and its infrared filter."
    ),
    "check-aim": "Check its aim and its `regions`, or move it closer.",
    "clean-lens": "Clean the lens, and check its focus and its daylight hours.",
    "save-whole-files": "Have it save whole JPEG or PNG files.",
    "camera-folder-silent": (
        'No photo has reached the camera "{camera}" for {days} days; check whatever fills its folder.'
    ),
    "camera-photo-waits": (
        'The camera "{camera}" could not judge the photo {file}, and will try again. {cause} '
        "If this goes on, free some memory, or remove that file."
    ),
    "picture-frozen": (
        'The picture of the camera "{camera}" has not changed for hours, so it would miss a disease. '
        "Restart the camera, and whatever fetches its photos."
    ),
    "camera-framing": (
        "Leaves near enough to judge fill {judged_pct} of the picture. "
        "The nearer ones are about {leaf_px} pixels long, and {needed_px} are needed."
    ),
}
