import numpy as np
import pytest
from skimage.draw import polygon2mask

from radsift.classifiers.pathology import WORDS
from radsift.classifiers.pathology.features import FEATURES, MAX_REGIONS, find_regions
from tests.heads import SPACING_MM, clot, disc, head

SPACING = (SPACING_MM, SPACING_MM)


def dice(a, b):
    return 2 * (a & b).sum() / (a.sum() + b.sum())


def described(mask, hu=None, spacing_mm=SPACING):
    (finding,), _ = find_regions(head(mask) if hu is None else hu, spacing_mm, mask)
    return dict(zip(FEATURES, finding.features, strict=True))


@pytest.mark.parametrize("word", WORDS)
def test_each_kind_of_clot_is_segmented_and_its_outline_follows_it(word):
    (finding,), labels = find_regions(head(clot(word)), SPACING)
    assert labels[clot(word)].mean() > 0.8
    assert dice(labels > 0, clot(word)) > 0.6
    assert dice(polygon2mask(labels.shape, finding.outline_rc), labels > 0) > 0.9


def test_calcium_a_swollen_scalp_and_a_scanner_that_reads_high_are_not_blood():
    hu = head() + 12
    hu[disc((30, 0), 3)] = 400
    hu[disc((0, 72), 9) & (hu < 1000)] = 70
    assert find_regions(hu, SPACING)[0] == []


def test_a_clot_is_found_although_part_of_the_skull_was_removed():
    hu = head(clot("intraparenchymal"))
    hu[disc((0, -65), 35) & (hu > 1000)] = 35
    assert dice(find_regions(hu, SPACING)[1] > 0, clot("intraparenchymal")) > 0.8


@pytest.mark.parametrize(
    "hu",
    [
        np.zeros((1, 1)),
        np.full((9, 300), 3000.0),
        np.full((64, 64), np.nan),
        np.minimum(head(), 70),
        head()[40:100, 80:128],
    ],
)
@pytest.mark.parametrize("spacing_mm", [None, (1e-9, 1e-9), (900, 0.1)])
def test_a_slice_without_a_whole_head_has_no_regions(hu, spacing_mm):
    assert find_regions(hu, spacing_mm, np.ones(hu.shape, bool))[0] == []


def test_the_features_of_the_paper_are_those_of_the_shapes():
    ball, crescent = described(disc((0, 30), 15)), described(clot("subdural"))
    assert ball["axis_mm"] == pytest.approx(30, rel=0.03)
    assert ball["extent"] == pytest.approx(np.pi / 4, abs=0.05)
    assert ball["solidity"] > 0.9 > 0.5 > crescent["solidity"]
    assert (ball["touches_skull"], crescent["touches_skull"]) == (0, 1)


def test_features_are_in_millimetres_whatever_the_shape_of_a_pixel():
    mask = clot("epidural")
    finer = described(mask.repeat(2, 1), head(mask).repeat(2, 1), (SPACING_MM, SPACING_MM / 2))
    assert finer == pytest.approx(described(mask), rel=0.1, abs=0.15)


def test_a_given_outline_replaces_the_segmentation_and_only_its_largest_parts_count():
    given = np.zeros_like(clot("epidural"))
    given[40:100, 50:90] = np.kron(np.ones((15, 10)), np.pad(np.ones((2, 2)), 1))
    findings, labels = find_regions(head(clot("epidural")), SPACING, given)
    assert len(findings) == MAX_REGIONS
    assert not labels[~given].any()
