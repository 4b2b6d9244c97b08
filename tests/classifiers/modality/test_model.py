import numpy as np
import pytest
from PIL import Image

from radsift.classifiers.modality import MEMBERS, UNSURE_BELOW
from radsift.classifiers.modality.charts import draw_chart
from radsift.classifiers.modality.descriptors import DESCRIPTORS, describe
from radsift.classifiers.modality.members import Clues
from radsift.classifiers.modality.model import SHIPPED, load_model, save_model
from radsift.classifiers.modality.network import SIDE_PX
from tests.samples import picture


@pytest.fixture(scope="module")
def model():
    return load_model()


@pytest.fixture(scope="module")
def chart(model):
    return model.look([np.asarray(Image.fromarray(draw_chart(5001)[1]).resize((SIDE_PX,) * 2))])[0]


def predict(model, *clues):
    return model.predict([Clues(*clues)])[0]


def test_the_shipped_files_are_within_15_megabytes():
    assert sum(file.stat().st_size for file in SHIPPED.iterdir()) <= 15_000_000


def test_with_no_caption_only_the_visual_members_vote(model, chart):
    prediction = predict(model, "", "", chart)
    assert (prediction.modality, list(prediction.votes)) == ("graphic", ["descriptors", "cnn"])


def test_with_no_picture_only_the_text_members_vote(model):
    prediction = predict(model, "Sagittal T2-weighted MRI of the knee", "", None)
    assert (prediction.modality, prediction.votes) == ("mri", {"rules": "mri", "text": "mri"})


def test_with_both_every_member_votes(model, chart):
    assert list(predict(model, "Graph of doses", "", chart).votes) == list(MEMBERS)


def test_with_neither_nothing_is_predicted(model):
    assert predict(model, "", "A title", None) is None


def test_an_uninformative_caption_is_unsure(model):
    assert predict(model, "The lesion (arrow).", "", None).confidence < UNSURE_BELOW


def test_the_embedding_has_unit_length(chart):
    assert np.linalg.norm(chart.embedding.astype(float)) == pytest.approx(1, abs=1e-2)


def test_a_saved_model_loads_as_the_same_version(model, tmp_path):
    save_model(model, tmp_path)
    assert load_model(tmp_path).versions == model.versions


@pytest.mark.parametrize("image", [Image.new("RGB", (192, 192)), picture(1, (192, 192))])
def test_descriptors_are_finite_even_for_a_blank_picture(image):
    values = describe(np.asarray(image))
    assert values.shape == (DESCRIPTORS,)
    assert np.isfinite(values).all()


def test_a_prediction_does_not_depend_on_its_batch(model, chart):
    batch = [
        Clues("Axial CT", "", None),
        Clues("", "", chart),
        Clues("", "", None),
        Clues("US", "T", chart),
    ]
    assert model.predict(batch) == [predict(model, *clues) for clues in batch]
    assert model.predict([]) == []
