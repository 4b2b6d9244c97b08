from dataclasses import replace

import numpy as np
import pytest

from radsift.classifiers.errors import RadsiftError
from radsift.classifiers.pathology import METHODS, NOTHING, WORDS
from radsift.classifiers.pathology.corpus import Slice
from radsift.classifiers.pathology.evaluation import report
from radsift.classifiers.pathology.features import FEATURES, Finding
from radsift.classifiers.pathology.linking import best_word
from radsift.classifiers.pathology.model import fit, load_model, save_model
from radsift.classifiers.pathology.validation import Case, Named, Truth, compare, cross_validate

CENTRES = dict(
    zip((*WORDS, NOTHING), np.random.default_rng(0).normal(0, 9, (6, len(FEATURES))), strict=True)
)


def finding(word, seed=0, *, is_given=False):
    features = np.random.default_rng(seed).normal(CENTRES[word], 0.3)
    return Finding(np.eye(3, 2), 100, features, is_given)


def scan(n, *words):
    return Slice(f"p{n}", None, None, frozenset(words), tuple(finding(w, n) for w in words))


def case(each, *words, sizes=None, shared=None, reference=10):
    sizes, shared = (np.array(px or [10] * len(words)) for px in (sizes, shared))
    return Case(each, Truth(words, sizes, shared, reference))


PAIRS = [(WORDS[n % 5], WORDS[(n + 1 + n // 5 % 4) % 5]) for n in range(30)]
SCANS = [scan(n, *words) for n, words in enumerate(PAIRS)]


@pytest.mark.parametrize("method", METHODS)
def test_words_are_learned_from_reports_that_never_name_one_alone(method, tmp_path):
    save_model(model := fit(SCANS, method), tmp_path)
    for word in WORDS:
        scores = load_model(tmp_path).scores(finding(word, 99))
        assert scores == model.scores(finding(word, 99))
        assert best_word([scores]) == word
        assert sum(scores.values()) == pytest.approx(1, abs=1e-3)


@pytest.mark.parametrize("method", METHODS)
def test_normal_scans_teach_what_a_false_alarm_is_but_a_given_outline_is_never_one(method):
    model = fit([*SCANS, *(scan(n, NOTHING) for n in range(30, 36))], method)
    assert model.scores(finding(NOTHING, 99)) is None
    assert model.scores(finding(NOTHING, 99, is_given=True)).keys() == set(WORDS)
    assert fit(SCANS, method).scores(finding(NOTHING, 99)) is not None


@pytest.mark.parametrize("method", METHODS)
def test_a_word_that_no_report_had_is_never_given(method):
    assert fit([scan(0, "subdural")], method).scores(finding("epidural")) == {"subdural": 1}


@pytest.mark.parametrize("scans", [[], [scan(0, NOTHING)], [replace(SCANS[0], findings=())]])
def test_training_with_no_region_beside_a_word_is_refused(scans):
    with pytest.raises(RadsiftError, match="nothing to learn from"):
        fit(scans, "mixture")


def test_no_method_sees_the_patient_it_names_or_the_truth_of_a_region():
    scans = [scan(n, "subdural", "subarachnoid") for n in range(6)] + [scan(9, "epidural")] * 3
    named = cross_validate([case(s, *["intraventricular"] * len(s.findings)) for s in scans], 5)
    said = {word for its in named.values() for each in its for word in each.voted}
    assert said <= {"subdural", "subarachnoid"}


def test_a_region_is_truly_what_most_of_its_blood_is():
    truth = compare(np.array([[1, 1, 1, 1, 0, 2]]), np.array([[0, 5, 5, 1, 1, 0]]))
    assert (truth.words, truth.reference_px) == (("subdural", None), 4)
    assert (truth.sizes_px.tolist(), truth.shared_px.tolist()) == ([4, 1], [3, 0])


def test_the_report_counts_what_can_be_counted_by_hand():
    three = scan(0, "subdural", "epidural", "subarachnoid")
    cases = [
        case(three, "subdural", "epidural", None, shared=[10, 10, 0], reference=20),
        case(scan(1, "subdural"), "subdural", shared=[5], reference=40),
    ]
    named = [
        Named(["subdural"] * 3, ["subdural", "epidural", "subdural"]),
        Named(["epidural"], ["epidural"]),
    ]
    found = report(cases, {"mixture": named})
    assert found["dice"]["pooled"]["value"] == pytest.approx(50 / 100)
    assert found["dice"]["mean_of_slices"]["value"] == pytest.approx((0.8 + 0.2) / 2)
    assert (found["regions"], found["regions_without_blood"]) == (3, 1)
    assert found["commonest"] == {"word": "subdural", "errors": 1}
    method = found["methods"]["mixture"]
    assert (method["errors"], method["errors_before_vote"]) == (1, 2)
    assert (method["precision"]["value"], method["recall"]["value"]) == (2 / 3, 2 / 4)
