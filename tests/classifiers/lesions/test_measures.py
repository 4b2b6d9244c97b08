from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.optimize import curve_fit
from scipy.special import expit

from radsift.classifiers.lesions.measures import measure
from radsift.classifiers.lesions.texture import fit_sigmoids
from radsift.classifiers.lesions.view import Lesion, view_of
from radsift.classifiers.terms.vocabulary import built_in, vocabulary_for
from tests.phantoms import phantom

LIVER = vocabulary_for("ct", "liver")


def groups(lesion):
    return measure(lesion, LIVER)[0].groups


def test_the_papers_groups_have_14_32_and_2_features():
    assert [len(groups(phantom(0))[name]) for name in ("histogram", "gabor", "boundary")] == [
        14,
        32,
        2,
    ]


def test_turning_a_lesion_changes_only_the_order_of_its_gabor_features():
    lesion = phantom(0, mottle=20, radii=(20, 12), lobes=0.15, angle=0.4)
    before = groups(lesion)
    after = groups(replace(lesion, pixels=np.rot90(lesion.pixels), mask=np.rot90(lesion.mask)))
    after["gabor"] = np.roll(after["gabor"].reshape(4, 8), 4, axis=1).ravel()
    for name, features in before.items():
        assert np.abs(after[name] - features).mean() < 0.05, name


def test_a_lesion_is_measured_in_millimetres_whatever_its_pixels():
    lesion = phantom(0, radii=(20, 12))
    stretched = Lesion(
        lesion.pixels.repeat(2, 0), lesion.mask.repeat(2, 0), (0.35, 0.7), is_hu=True
    )
    first, second = (measure(each, LIVER)[0] for each in (lesion, stretched))
    assert second.outline.elongation == pytest.approx(first.outline.elongation, rel=0.02)
    assert second.view.radius_px * second.view.mm_per_px == pytest.approx(0.7 * 240**0.5, rel=0.02)


@pytest.mark.parametrize(("radius", "diameter"), [(2, 12), (20, 40), (45, 80)])
def test_small_lesions_are_enlarged_and_large_ones_reduced(radius, diameter):
    view = view_of(phantom(0, radii=(radius, radius)), LIVER)
    assert 2 * view.radius_px == pytest.approx(diameter, rel=0.05)


def test_the_boundary_features_are_the_step_and_its_width():
    sharp, blurred = (groups(phantom(0, hu=40, blur=blur))["boundary"] for blur in (0.6, 3))
    assert sharp[0] * 280 == pytest.approx(70, abs=4)
    assert blurred[1] > sharp[1] + 1


def test_the_batched_sigmoid_fit_agrees_with_scipys():
    def sigmoid(x, base, step, middle, log_width):
        return base + step * expit((x - middle) / np.exp(log_width))

    x, rng = np.linspace(0, 20, 20), np.random.default_rng(0)
    truths = rng.uniform([0, 0.3, 8, -0.3], [0.3, 0.6, 12, 0.6], (12, 4))
    y = np.array([sigmoid(x, *truth) + rng.normal(0, 0.01, 20) for truth in truths])
    expected = np.array(
        [curve_fit(sigmoid, x, row, truth)[0] for row, truth in zip(y, truths, strict=True)]
    )
    steps, log_widths = fit_sigmoids(np.tile(x, (12, 1)), y, np.full(12, 10))
    assert np.abs(steps - expected[:, 1]).max() < 0.02
    assert np.abs(log_widths - expected[:, 3]).max() < 0.1


@given(
    arrays(bool, st.tuples(st.integers(1, 12), st.integers(1, 12))).filter(np.any),
    st.sampled_from([1, 3, 60]),
    st.sampled_from([None, (0.01, 0.01), (5, 0.5)]),
    st.sampled_from([0, 1, 1e6]),
    st.sampled_from(built_in()),
    st.booleans(),
)
def test_any_mask_on_any_pixels_gives_finite_features(
    mask, stretch, spacing, noise, vocabulary, is_hu
):
    mask = mask.repeat(stretch, axis=1)
    pixels = np.random.default_rng(0).normal(0, noise, mask.shape).astype(np.float32)
    assert np.isfinite(measure(Lesion(pixels, mask, spacing, is_hu), vocabulary)[0].features).all()
