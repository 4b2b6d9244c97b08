import json

import pytest

from radsift.indexer.readers.clinical.wording import OWN_WORDS_FILE, Wording

NOBODY = frozenset()


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("Hamartoma, per Dr Okafor on 2/3/24", "Hamartoma, per […] on […]"),
        ("Hodgkin's lymphoma (Mrs Hodgkin, 97 years)", "Hodgkin's lymphoma ([…])"),
        ("cyst; John Brown, MRN 4 471 123, j.brown@example.org", "cyst; […]"),
        ("Subdural haematoma, Dr Head", "Subdural haematoma, […]"),
        ("Haemangiomas, BI-RADS 4b, pT2N0M0", "Haemangiomas, BI-RADS 4b, pT2N0M0"),
        ("GTV_Smith2", "GTV […]"),
        ("王伟 Иванов", None),
    ],
)
def test_only_medical_words_are_kept(text, kept):
    assert Wording().kept(text, NOBODY) == kept


def test_a_medical_word_goes_if_it_is_the_patients_name_but_not_for_being_in_an_id():
    wording = Wording()
    assert (
        wording.kept("Hand lung cyst", wording.names_in(["HAND^Jo", "LUNG1-001"]))
        == "[…] lung cyst"
    )


def test_a_site_may_list_its_own_words(tmp_path):
    (tmp_path / OWN_WORDS_FILE).write_text("Hämangiom\r\nLeber\r\n", "utf-8-sig")
    assert Wording.of_site(tmp_path).kept("HÄMANGIOM Leber Meier", NOBODY) == "HÄMANGIOM Leber […]"


def test_real_diagnoses_are_kept_whole(real_data):
    lines = (real_data / "breast-lesions" / "lesions.jsonl").read_text().splitlines()
    diagnoses = {json.loads(line)["diagnosis"] for line in lines}
    assert {Wording().kept(text, NOBODY) for text in diagnoses} == diagnoses
