"""How to look for a disease."""

from leafwatch.text.sentences import Sentences

SENTENCES: Sentences = {
    "scout-basil-mildew": (
        "Early in the morning, turn over leaves that are yellow between the veins, and look for grey down."
    ),
    "scout-cucurbit-mildew": (
        "Check both sides of 50 old leaves from all over the crop for white, powdery spots. One such leaf is "
        "enough to start spraying."
    ),
    "scout-grey-mould": (
        "Check the stem bases, wounds, dead flowers and oldest leaves of 50 plants for brown rot or grey "
        "fur, in the dampest corner first."
    ),
    "scout-leaf-mould": (
        "Check 50 lower leaves for pale yellow patches with olive-brown velvet beneath, where the crop is "
        "thickest."
    ),
    "scout-rice-blast": (
        "Check the upper leaves of 20 plants across the field for diamond-shaped spots with grey centres, in "
        "lush and shaded parts first."
    ),
    "scout-tomato-mildew": (
        "Check the upper side of 50 leaves from all over the crop for white, powdery spots, near doors and "
        "vents first."
    ),
    "wounds-rot": (
        "Wounds from de-leafing or picking can rot for a day even in dry air, so cut cleanly, early on a "
        "bright day."
    ),
}
