"""The words with which reports speak of blood and of where it lies."""

import re

from radsift.classifiers.pathology import WORDS

_SHORT = {
    "epidural": "edh",
    "intraparenchymal": "iph ich contusion",
    "intraventricular": "ivh haemocephalus hemocephalus",
    "subarachnoid": "sah tsah asah",
    "subdural": "sdh asdh csdh",
}
_PLACES = {
    "epidural": "epidural extradural",
    "intraparenchymal": "intraparenchymal parenchymal parenchyma intracerebral intraaxial cerebral "
    "intracerebellar cerebellar cerebellum lobar lobe ganglia ganglionic thalamic thalamus "
    "putaminal putamen caudate lentiform capsular pontine pons brainstem midbrain",
    "intraventricular": "intraventricular ventricular ventricle horn",
    "subarachnoid": "subarachnoid sulcal sulci sulcus cisternal cistern sylvian",
    "subdural": "subdural",
}
BY_SHORT = {name: word for word, names in _SHORT.items() for name in names.split()}
BY_PLACE = {name: word for word, names in _PLACES.items() for name in names.split()}
# These name a site, which a compartment overrides: "a subdural haematoma over the frontal lobe".
SITES = BY_PLACE.keys() - {*WORDS, "extradural", "parenchymal", "intracerebral", "intraaxial"}

BLOOD = re.compile(r"ha?em(atoma(ta)?|orrhag(e|ic))|bleed(ing)?|blood|clot")
# A collection is blood if it is one of these.
FRESH = frozenset(["acute", "hyperdense", "hyperattenuating"])
# Said of no normal scan, and often short for the haematoma: "a thin left subdural".
DURAL = frozenset(["epidural", "extradural", "subdural"])
SPREAD = frozenset(["extension", "component", "rupture"])
# What may stand between a place and its blood: "subdural, and a small left subarachnoid bleed".
BETWEEN = frozenset(
    [
        ",",
        "/",
        "(",
        ")",
        "and",
        "or",
        "a",
        "an",
        "the",
        "of",
        "acute",
        "subacute",
        "chronic",
        "on",
        "small",
        "large",
        "thin",
        "trace",
        "left",
        "right",
        "bilateral",
        "traumatic",
        "hyperdense",
        "space",
        "frontal",
        "parietal",
        "temporal",
        "occipital",
    ]
)
INTO = frozenset(["in", "into", "within", "involving", "filling", "fill", "throughout"])
NEW_TOPIC = frozenset(
    [
        "with",
        "without",
        "but",
        "causing",
        "effacing",
        "effacement",
        "compressing",
        "compression",
        "mass",
        "shift",
        "oedema",
        "edema",
        "catheter",
        "drain",
        "shunt",
        "infarct",
        "resulting",
    ]
)
NOT_BLOOD = frozenset(
    [
        "hygroma",
        "empyema",
        "abscess",
        "effusion",
        "cyst",
        "catheter",
        "drain",
        "shunt",
        "artery",
        "oedema",
        "edema",
        "atrophy",
        "volume",
        "infarct",
        "calcification",
    ]
)
OUTSIDE = frozenset(
    [
        "scalp",
        "subgaleal",
        "subcutaneous",
        "extracranial",
        "tissue",
        "facial",
        "periorbital",
        "orbital",
        "pulmonary",
        "lung",
        "skin",
    ]
)

_LISTED = frozenset(["collection"]).union(
    BY_SHORT, BY_PLACE, SPREAD, BETWEEN, INTO, NEW_TOPIC, NOT_BLOOD, OUTSIDE
)


def plain(word: str) -> str:
    """As the lists above spell it: "Intra-axial" and "ventricles" are "intraaxial", "ventricle"."""
    word = re.sub(r"[\s-]", "", word.lower())
    singular = word.removesuffix("s")
    return singular if singular in _LISTED or BLOOD.fullmatch(singular) else word
