import pytest

from radsift.classifiers.pathology.reports import report_words, word_named

SHORT = {
    "epidural": "EDH", "intraparenchymal": "IPH", "intraventricular": "IVH",
    "subarachnoid": "SAH", "subdural": "SDH", "none": "normal",
}  # fmt: skip


@pytest.mark.parametrize(
    ("report", "expected"),
    [
        ("Acute left subdural haematoma, 1.2 cm thick.", "SDH"),
        ("RIGHT EXTRA-DURAL HEMATOMA. NO SAH.", "EDH"),
        ("Bilateral SDHs and tSAH.", "SAH SDH"),
        ("Bifrontal contusions; sub arachnoid bleed", "IPH SAH"),
        ("ICH with IVH", "IPH IVH"),
        ("Subdural, subarachnoid and intraventricular hemorrhages.", "IVH SAH SDH"),
        ("Left thalamic haemorrhage with intraventricular extension.", "IPH IVH"),
        ("Basal ganglia haematoma without intraventricular extension.", "IPH"),
        ("Haematoma in the right temporal lobe, rupturing into the ventricles.", "IPH IVH"),
        ("Blood is seen in the basal cisterns and sylvian fissures.", "SAH"),
        ("Subdural haematoma with effacement of the sulci and the left ventricle.", "SDH"),
        ("Epidural haematoma resulting in compression of the lateral ventricle.", "EDH"),
        ("Subarachnoid haemorrhage in the left frontal lobe.", "SAH"),
        ("Cerebellar subdural haematoma.", "SDH"),
        ("Subdural\nhaematoma.", "SDH"),
        ("Subdural hygroma and subarachnoid blood.", "SAH"),
        ("Intraventricular catheter. Scalp contusion. Small EDH.", "EDH"),
        ("No epidural or subdural haematoma, but there is subarachnoid haemorrhage.", "SAH"),
        ("Possible small SDH. Large intracerebral haemorrhage.", "IPH"),
        ("Intracranial haemorrhage (ICH): the ICH is an SDH.", "SDH"),
        ("History: SDH last year. Fall.\nFindings: Acute EDH.", "EDH"),
        ("Indication: known SAH\nSmall subdural haematoma.", "SDH"),
        ("No intracranial haemorrhage. Prominent subarachnoid spaces.", "normal"),
        ("No subdural, epidural or subarachnoid haemorrhage.", "normal"),
        ("Left parietal scalp haematoma. No acute intracranial abnormality.", "normal"),
        ("The subdural haematoma has resolved.", "normal"),
        ("Normal study.", "normal"),
        ("Cannot exclude a thin subdural haematoma. Otherwise normal.", ""),
        ("Extra-axial haemorrhage. No SAH.", ""),
        ("Thin left subdural. Otherwise normal.", ""),
        ("Hyperdense left subdural collection. No SAH.", "SDH"),
        ("Hypodense subdural collections. No acute haemorrhage.", ""),
        ("See the addendum.", ""),
        ("Hématome sous-dural aigu.", ""),
    ],
)
def test_a_report_gives_the_words_that_it_asserts_of_blood(report, expected):
    assert " ".join(sorted(SHORT[word] for word in report_words(report))) == expected


@pytest.mark.parametrize(
    ("name", "word"),
    [
        ("Subdural", "subdural"),
        ("extra-dural haematoma", "epidural"),
        ("IVH", "intraventricular"),
        ("Normal", "none"),
        ("glioma", None),
        ("no SDH", None),
    ],
)
def test_a_listed_word_may_go_by_any_of_its_names(name, word):
    assert word_named(name) == word
