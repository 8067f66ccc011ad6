"""What each disease looks like on both sides of a leaf, in this project's own words."""

from leafwatch.text.sentences import Sentences

SENTENCES: Sentences = {
    # On many crops.
    "signs-powdery-mildew": (
        "On top: white, floury patches that rub off. Underneath: often the same, and sometimes there first. "
        "Young leaves may curl."
    ),
    "signs-powdery-mildew-beneath": (
        "On top: yellow blotches with soft edges, or white, floury patches that rub off. "
        "Underneath: a thin white dust below the blotches."
    ),
    "signs-downy-mildew": (
        "On top: pale or yellow patches with straight edges, held in by the veins, which later turn brown. "
        "Underneath: white, grey or violet down below them, best seen early in the morning."
    ),
    "signs-grey-mould": (
        "On top: large tan blotches that spread from the edge, a wound or a fallen petal. "
        "Underneath: grey-brown fur in damp air, which sheds dust when touched. Check flowers and fruit too."
    ),
    "signs-rust": (
        "On top: small yellow or orange spots. "
        "Underneath: raised orange or brown blisters, whose powder stains a finger."
    ),
    "signs-leaf-spot": (
        "On top: round brown or grey spots with a dark rim, often with tiny black dots inside. "
        "Underneath: the same spots, with no down or powder."
    ),
    "signs-bacterial-spot": (
        "On top: small, dark, greasy spots, often with a yellow halo, and with no rings or black dots. "
        "Underneath: they look soaked, and bear no mould."
    ),
    "signs-angular-leaf-spot": (
        "On top: small brown spots with straight edges, held in by the veins. "
        "Underneath: they look soaked or glassy against the light, and may ooze or dry to a crust; no down."
    ),
    "signs-anthracnose": (
        "On top: roundish brown spots with darker rims, which may dry and tear. "
        "Underneath: the same, with no down. On fruit and stalks they are sunken, with pink ooze when wet."
    ),
    "signs-virus": (
        "On top: a mosaic of light and dark green, or yellowing, on leaves that are puckered, narrow or "
        "curled. Underneath: no mould, but perhaps aphids or whitefly."
    ),
    "signs-wilt": (
        "On top: leaves yellow and droop from the base up, often on one side only. "
        "Underneath: no spots or mould. A cut stem is streaked brown inside."
    ),
    "signs-phytophthora": (
        "On top: large, soaked, dark green blotches that dry tan, and the plant wilts quickly. "
        "Underneath: little or no mould. Look for dark rot at the stem's base."
    ),
    "signs-unknown": "Look at both sides of the leaf, and compare it with a description of this disease.",
    # Apple and pear.
    "signs-scab": (
        "On top: olive-green to black, velvety spots with a feathery edge, which do not rub off. "
        "Underneath: fainter, sooty smudges, often along the midrib, and in spring there first."
    ),
    "signs-fire-blight": (
        "On top: whole leaves turn brown or black and stay on a shoot whose tip bends into a hook. "
        "Underneath: the midrib darkens from the stalk outwards, and there may be sticky amber drops."
    ),
    "signs-juniper-rust": (
        "On top: bright yellow or orange spots, often with a red rim and black dots in the middle. "
        "Underneath: from summer on, a swelling with small tubes or horns."
    ),
    "signs-frog-eye": (
        "On top: purple specks that grow into round spots with a tan centre and a purple rim. "
        "Underneath: the same spots, flat and with no velvet."
    ),
    "signs-pear-brown-spot": (
        "On top: small brown spots that spread into dark wedges from the edge towards the midrib. "
        "Underneath: the same, with no velvet. Fruit gets sunken spots with a red halo."
    ),
    # Grape.
    "signs-oil-spots": (
        "On top: round, yellow, oily spots; late in the season, small angular ones. "
        "Underneath: dense white down below them after a humid night."
    ),
    "signs-grape-black-rot": (
        "On top: small, round, red-brown spots with a dark rim and a ring of black dots. "
        "Underneath: the same spots, with no down. Berries shrivel and turn black."
    ),
    "signs-phomopsis": (
        "On top: tiny dark specks with yellow halos, on puckered leaves near the shoot's base. "
        "Underneath: dark flecks on the veins, and no down. Look for black cracks on the shoot."
    ),
    "signs-esca": (
        "On top: yellow or red stripes between the veins, which dry from their middle. "
        "Underneath: the same, with no mould. It affects a whole arm or vine."
    ),
    # Potato and tomato.
    "signs-late-blight": (
        "On top: large, dull, grey-green to brown blotches with a pale edge, which cross the veins and grow "
        "within days. Underneath: a fringe of white down around them in damp weather."
    ),
    "signs-early-blight": (
        "On top: dry brown spots with rings like a target and a yellow halo, on old leaves first. "
        "Underneath: the same spots, with no white down."
    ),
    "signs-septoria": (
        "On top: many small round spots with a grey centre, a dark rim and black dots, on low leaves first. "
        "Underneath: the same spots, soaked at first, with no down."
    ),
    "signs-leaf-mould": (
        "On top: pale yellow blotches with soft edges. Underneath: olive-brown velvet below each blotch."
    ),
    # Other crops.
    "signs-peacock-spot": (
        "On top: round, sooty spots in rings, often with a yellow halo; such leaves fall early. "
        "Underneath: usually nothing, or a dark streak on the midrib."
    ),
    "signs-olive-cercospora": (
        "On top: vague yellow patches, which turn brown. Underneath: lead-grey, sooty smudges."
    ),
    "signs-olive-dieback": (
        "On top: leaves dry from the tip or roll up, on whole branches. Underneath: no spots or mould. "
        "Only a laboratory can tell the two apart, and in many countries Xylella must be reported."
    ),
    "signs-gummy-stem-blight": (
        "On top: tan wedges that spread in from the edge, with black dots. "
        "Underneath: the same, with no down. Look for amber gum on the stem."
    ),
    "signs-soft-rot": (
        "On top: the outer leaves wilt and lie flat. Underneath: wet brown rot on the midribs that touch the "
        "soil, perhaps with white wool and black grains."
    ),
    "signs-onion-leaf-blight": (
        "On every side: small, white, sunken specks with a silvery halo, and tips that die back; no down."
    ),
    "signs-purple-blotch": (
        "On every side: sunken oval spots with a purple centre, rings and a yellow edge, on old leaves first."
    ),
    "signs-onion-downy-mildew": (
        "On every side: long pale patches, with grey-violet down in the morning. The leaf folds over there."
    ),
    "signs-strawberry-powdery-mildew": (
        "On top: the edges curl upwards, and there are purple blotches. Underneath: a thin white powder."
    ),
    "signs-rice-blast": (
        "On both sides: spots with pointed ends, a grey centre and a brown rim. "
        "Underneath, the centre bears grey mould on a damp morning."
    ),
    "signs-rice-brown-spot": "On both sides: small, oval brown spots with blunt ends and a yellow halo.",
    "signs-sheath-blight": (
        "On both sides: large grey-green bands with wavy brown rims, which climb from the waterline."
    ),
    "signs-rice-bacterial-blight": (
        "On both sides: yellow to straw stripes with a wavy edge, which run down from the tip. "
        "In the morning they may bear milky drops."
    ),
}
