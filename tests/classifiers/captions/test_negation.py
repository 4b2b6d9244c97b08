import re
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from radsift.classifiers.captions.negation import scopes


def marked(text):
    for scope in reversed(scopes(text)):
        left, right = "<>" if scope.kind == "negated" else "{}"
        text = (
            f"{text[: scope.start]}{left}{text[scope.start : scope.end]}{right}{text[scope.end :]}"
        )
    return text


@pytest.mark.parametrize(
    "expected",
    [
        "No evidence of <pneumothorax>.",
        "No <change> in the pneumothorax or the effusion.",
        "No <filling> of the aneurysm.",
        "No <recurrence of the cyst>.",
        "No <fracture>, but a dislocation.",
        "No <fracture>, and an effusion is seen.",
        "No <mass> in the liver or <ascites>.",
        "No <haemorrhage>, <mass effect>, or <midline shift> is seen. A cyst.",
        "No <pulmonary embolism> (<PE>) or <infarct> (arrow).",
        "No <findings suggestive of abscess>.",
        "No <flow>, suggesting {thrombosis}.",
        "No <resolution> of the abscess.",
        "Absence of <uterus> and <ovaries>.",
        "Absence of <flow> and dilation of the duct.",
        "CT without <contrast> showing a haematoma.",
        "CT with and without contrast.",
        "A cyst (without <septa>) beside a stone.",
        "CT did not show <extravasation>.",
        "CT doesn’t show <extravasation>.",
        "The ventricles are not <dilated>.",
        "On CT, <the nodule> in the lingula was not seen.",
        "The heart is large and <the effusion> is no longer visible.",
        "A fracture that was not seen on the radiograph.",
        "A fracture not visible on the radiograph.",
        "A stone with hydroureter (not shown).",
        "Not only ascites but also varices.",
        "<A tear> was ruled out.",
        "MRI ruled out <a tear>.",
        "MRI to rule out {a tear}.",
        "{A tear} cannot be entirely excluded.",
        "Possible {abscess}; probably due to {a fistula}.",
        "Complete resolution of <the effusion>.",
        "Near-complete resolution of the effusion.",
        "<The effusion> has resolved.",
        "The effusion has partially resolved.",
        "The effusion has not <resolved>.",
        "High spatial resolution of the cochlea.",
        "Patient no. 3 with a fracture. Inhaled NO therapy.",
        "<Pneumothorax>: none.\n<Effusion>: no\nFracture: yes",
        "NO EVIDENCE OF\n<HAEMORRHAGE>\nOLD INFARCT",
        "There is no <acute\nhaemorrhage>.",
        "İ 🙂 Sjögren: no <sialolith>.",
    ],
)
def test_a_cue_reaches_what_it_governs_and_no_further(expected):
    assert marked(re.sub("[<>{}]", "", expected)) == expected


def test_a_scope_names_its_cue():
    text = "A mass without any sign of invasion. A tear was not seen."
    cues = [text[slice(*scope.cue)] for scope in scopes(text)]
    assert cues == ["without any sign of", "not seen"]


_PIECES = """no not without absent resolved likely possible and or of in the was seen mass cyst
    contrast , . : ( ) / isn't İ negative with such as to suggest""".split()  # noqa: SIM905


@given(st.lists(st.sampled_from(_PIECES), max_size=30).map(" ".join) | st.text())
def test_scopes_are_ordered_apart_and_inside_any_text(text):
    found = scopes(text)
    assert all(0 <= scope.start < scope.end <= len(text) for scope in found)
    assert all(first.end <= second.start for first, second in pairwise(found))
