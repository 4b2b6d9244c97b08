import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from skimage.measure import points_in_poly

from radsift.indexer.readers.clinical.shapes import Shape, filled
from tests.studies import SHAPE, box, corners


@given(st.integers(0, 10_000), st.integers(3, 12))
def test_any_polygon_fills_the_pixels_whose_centres_it_holds(seed, count):
    points = np.random.default_rng(seed).uniform(-10, 55, (count, 2))
    expected = points_in_poly(np.argwhere(np.ones(SHAPE)), points).reshape(SHAPE)
    assert np.array_equal(filled([Shape(points)], SHAPE), expected)


def test_nested_contours_alternate_while_overlapping_and_repeated_ones_add_up():
    outer, hole, island, overlap = (2, 2, 20, 20), (5, 5, 15, 15), (8, 8, 10, 10), (18, 18, 25, 25)
    shapes = [Shape(corners(*edges)) for edges in (island, outer, overlap, hole, outer)]
    expected = box(*outer) & ~box(*hole) | box(*island) | box(*overlap)
    assert np.array_equal(filled(shapes, SHAPE), expected)


def test_two_diameters_make_an_ellipse_and_are_ignored_beside_a_polygon():
    lines = [Shape(np.array([[20.0, 9.5], [20, 30.5]])), Shape(np.array([[14.5, 20], [25.5, 20]]))]
    mask = filled(lines, SHAPE)
    assert (mask[20].sum(), mask[:, 20].sum()) == (21, 11)
    assert np.array_equal(filled([*lines, Shape(corners(1, 1, 4, 4))], SHAPE), box(1, 1, 4, 4))
