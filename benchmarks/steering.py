"""Steering 18 models at 3 scales over 96 x 96 px on one core, beside NumPy over 180 angles."""

import timeit

import numpy as np
from threadpoolctl import threadpool_limits

from radsift.classifiers.terms.riesz import riesz_wavelets, steering_matrix
from radsift.classifiers.terms.steering import steered_magnitudes


def searched(weights, coefficients, matrices):
    """One matrix product for each model and scale, which is the quickest way found in NumPy."""
    flat = coefficients.reshape(3, 9, -1)
    rotated = np.einsum("msn,anc->msac", weights, matrices, optimize=True)
    magnitudes = np.empty((len(weights), 3, flat.shape[2]), np.float32)
    for model, scale in np.ndindex(magnitudes.shape[:2]):
        responses = rotated[model, scale] @ flat[scale]
        np.abs(responses, out=responses).max(axis=0, out=magnitudes[model, scale])
    return magnitudes


def matrices(count):
    return np.array([steering_matrix(k * np.pi / count) for k in range(count)], np.float32)


def patch_energies(magnitudes):
    return np.square(magnitudes).reshape(18, 3, 8, 12, 8, 12).sum(axis=(3, 5))


def main():
    rng = np.random.default_rng(1)
    weights = rng.normal(size=(18, 3, 9)).astype(np.float32)
    coefficients, coarse = riesz_wavelets(rng.normal(size=(96, 96))), matrices(180)
    ours = patch_energies(steered_magnitudes(weights, coefficients))
    dense = patch_energies(searched(weights, coefficients, matrices(3600)))
    with threadpool_limits(1):
        fast, slow = (
            min(timeit.repeat(run, number=1, repeat=20)) * 1000
            for run in (
                lambda: steered_magnitudes(weights, coefficients),
                lambda: searched(weights, coefficients, coarse),
            )
        )
    print(f"Radsift {fast:.2f} ms; NumPy {slow:.1f} ms; ratio {slow / fast:.1f}")
    print(f"Worst patch energy against 3,600 angles: {np.abs(ours / dense - 1).max():.3%}")


if __name__ == "__main__":
    main()
