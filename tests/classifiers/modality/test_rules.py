import pytest

from radsift.classifiers.modality import MODALITIES
from radsift.classifiers.modality.rules import rule_scores


@pytest.mark.parametrize(
    ("caption", "modality"),
    [
        ("Axial contrast-enhanced computed tomography", "ct"),
        ("CT angiogram of the aorta", "ct"),
        ("Coronary angiogram after stenting", "xray"),
        ("MR angiography of the circle of Willis", "mri"),
        ("Fluorescein angiography of the left eye", "photo"),
        ("Fused FDG PET/CT image", "pet"),
        ("Positron emission tomography-computed tomography", "pet"),
        ("SPECT/CT of the neck", "nuclear"),
        ("Bone scintigraphy", "nuclear"),
        ("US of the gallbladder", "ultrasound"),
        ("Chest X-ray; the CT is in figure 2", "xray"),
        ("A hyperintense mass", "mri"),
        ("Kaplan–Meier curves of survival", "graphic"),
    ],
)
def test_the_technique_named_first_wins(caption, modality):
    assert MODALITIES[rule_scores(caption).argmax()] == modality


@pytest.mark.parametrize("caption", ["", "This tells us little", "A pet with an infarct", "Arrows"])
def test_the_rules_abstain_when_no_technique_is_named(caption):
    assert rule_scores(caption) is None


def test_a_hybrid_scan_gives_no_share_to_its_second_half():
    assert rule_scores("PET/CT")[MODALITIES.index("ct")] == 0
