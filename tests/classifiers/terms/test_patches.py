import numpy as np
import pytest

from radsift.classifiers.lesions.view import view_of
from radsift.classifiers.terms import patches
from radsift.classifiers.terms.patch_model import fit_patch_model, fit_weights, ontology
from radsift.classifiers.terms.vocabulary import vocabulary_for
from tests.phantoms import annotated_phantom, phantom

LIVER = vocabulary_for("ct", "liver")


def test_patches_are_centred_on_the_outline_or_have_their_corners_inside():
    view = view_of(phantom(0), LIVER)
    peripheral, internal = (patches.patch_centres(view, at) for at in ("peripheral", "internal"))
    assert len({*map(tuple, peripheral)}) == len({*map(tuple, internal)}) == 50
    assert (np.abs(view.depth_px[*peripheral.T]) < 1).all()
    for corner in ((-6, -6), (-6, 5), (5, -6), (5, 5)):
        assert view.mask[*(internal + corner).T].all()


def test_a_lesion_too_small_for_a_patch_gets_nine_on_its_deepest_pixels():
    view = view_of(phantom(0, radii=(3, 3)), LIVER)
    depths = view.depth_px[*patches.patch_centres(view, "internal").T]
    assert sorted(depths) == sorted(view.depth_px.ravel())[-9:]


def test_a_patchs_histogram_has_twenty_bins_from_minus_60_to_220_hu():
    view = view_of(phantom(0, hu=3, radii=(25, 25)), LIVER)
    centres = patches.patch_centres(view, "internal")
    histograms = patches.patch_histograms(view, centres)
    assert histograms.sum(axis=1) == pytest.approx(1)
    assert histograms.mean(axis=0)[4] > 0.8  # From -4 to 10 HU.


def test_a_terms_map_is_high_where_its_texture_is_and_opposites_are_far_apart():
    lesions = [annotated_phantom(seed) for seed in range(24)]
    terms = ["heterogeneous", "homogeneous", "poorly-defined-margin"]
    labels = np.array([[term in its for term in terms] for _, its in lesions], float)
    training = (
        [view_of(each, LIVER) for each, _ in lesions],
        labels,
        ["internal", "internal", "peripheral"],
    )
    model = fit_patch_model(*training, fit_weights(*training))
    half = phantom(99, radii=(32, 32))
    half.pixels[:, :48] = phantom(99, radii=(32, 32), mottle=25).pixels[:, :48]
    view = view_of(half, LIVER)
    found, middle = model.likelihood_map(view, 0, "internal"), view.mask.shape[1] // 2
    assert np.array_equal(np.isfinite(found), view.mask)
    assert np.nanmean(found[:, : middle - 6]) > 0.7
    assert np.nanmean(found[:, middle + 6 :]) < 0.4
    distances = ontology(model.weights)
    assert (distances[0, 1], distances.trace()) == (pytest.approx(1), 0)
    assert np.array_equal(distances, distances.T)
