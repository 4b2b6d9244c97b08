import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import fft

from radsift.classifiers.terms.riesz import (
    directional_parts,
    radial_parts,
    riesz_wavelets,
    steering_matrix,
)
from radsift.classifiers.terms.steering import steered_magnitudes

ANGLES = st.floats(-7, 7)
MODELS = np.random.default_rng(0).normal(size=(4, 3, 9))


def blobs(angle):
    """A pattern that can be turned about its middle pixel with no interpolation."""
    rows, columns = np.indices((129, 129)) - 64
    points, rng = (columns + 1j * rows) * np.exp(-1j * angle), np.random.default_rng(1)
    centres = rng.normal(0, 5, 20) + 1j * rng.normal(0, 5, 20)
    return sum(rng.normal() * np.exp(-(np.abs(points - centre) ** 2) / 5) for centre in centres)


def test_the_components_conserve_each_scales_energy():
    image = np.random.default_rng(2).normal(size=(45, 64))
    radii = 2 * np.pi * np.hypot(fft.fftfreq(45)[:, None], fft.fftfreq(64))
    bands = fft.ifft2(radial_parts(radii) * fft.fft2(image)).real
    energies = np.square(riesz_wavelets(image)).sum(axis=(1, 2, 3))
    assert energies == pytest.approx(np.square(bands).sum(axis=(1, 2)), rel=1e-4)


def test_the_scales_together_conserve_the_energy_between_their_peaks():
    rows, columns = np.indices((64, 64)) * 2 * np.pi / 64
    image = np.cos(5 * rows + 3 * columns) + 2 * np.sin(9 * rows - 11 * columns)
    assert np.square(riesz_wavelets(image)).sum() == pytest.approx(np.square(image).sum(), rel=1e-4)


@given(ANGLES, ANGLES)
def test_steering_matrices_are_rotations_that_compose(first, second):
    matrix = steering_matrix(first)
    assert np.allclose(matrix @ matrix.T, np.eye(9))
    assert np.allclose(matrix @ steering_matrix(second), steering_matrix(first + second))
    assert np.square(directional_parts(np.array([first]))).sum() == pytest.approx(1)


@pytest.mark.parametrize("angle", [0.3, 1.1, 2.5])
def test_steering_the_filters_equals_rotating_the_image(angle):
    still, turned = (riesz_wavelets(blobs(a))[..., 64, 64] for a in (0, -angle))
    assert np.allclose(still @ steering_matrix(angle).T, turned, atol=0.005 * np.abs(still).max())


@pytest.mark.parametrize("angle", [0.4, 1.9])
def test_steered_magnitudes_do_not_change_with_rotation(angle):
    still, turned = (steered_magnitudes(MODELS, riesz_wavelets(blobs(a))) for a in (0, angle))
    assert turned[..., 64, 64] == pytest.approx(still[..., 64, 64], rel=0.02)
    assert np.square(turned).sum((2, 3)) == pytest.approx(np.square(still).sum((2, 3)), rel=0.02)


def test_the_fast_kernel_agrees_with_a_dense_search_at_every_pixel():
    coefficients = riesz_wavelets(np.random.default_rng(3).normal(size=(19, 23)))
    matrices = np.array([steering_matrix(angle) for angle in np.arange(1440) * np.pi / 1440])
    responses = np.einsum("msn,anc,scyx->amsyx", MODELS, matrices, coefficients, optimize=True)
    ratios = np.square(steered_magnitudes(MODELS, coefficients) / np.abs(responses).max(axis=0))
    assert 0.995 < ratios.min() <= ratios.max() < 1.0002
