import numpy as np
import pytest
from PIL import Image, ImageDraw

from radsift.classifiers.panels.composing import compose
from radsift.classifiers.panels.fingerprints import are_copies, fingerprint
from radsift.classifiers.panels.layout import WHOLE, find_panels, grey_view
from radsift.indexer.pictures import decoded, open_picture


@pytest.fixture(scope="module")
def singles(real_data):
    files = sorted((real_data / "figures-original-size" / "images").iterdir())[1:61]
    return [decoded(open_picture(file.read_bytes())) for file in files]


@pytest.mark.parametrize("layout", [(2,), (1, 1), (2, 2), (3, 2), (3, 3, 3)])
def test_composed_panels_are_found_in_reading_order(singles, layout):
    rng = np.random.default_rng(sum(layout))
    figure = compose(singles[: sum(layout)], layout, 700, rng, gutter_px=6)
    true = np.divide(figure.regions, figure.picture.size * 2)
    assert np.array(find_panels(grey_view(figure.picture))) == pytest.approx(true, abs=0.06)


def test_letters_in_a_caption_do_not_split_single_figures(singles):
    split = [find_panels(grey_view(single), 2) != [WHOLE] for single in singles]
    assert sum(split) <= 2


@pytest.mark.parametrize("size", [(1, 1), (3000, 2), (24, 24), (600, 400)])
def test_a_blank_picture_of_any_shape_is_one_panel_with_no_fingerprint(size):
    grey = grey_view(Image.new("RGB", size, "white"))
    assert (find_panels(grey, 3), fingerprint(grey)) == ([WHOLE], b"")


def test_a_picture_with_a_lesion_added_is_no_copy(singles):
    changed = singles[0].convert("L")
    before = fingerprint(np.asarray(changed))
    middle = np.array(changed.size) / 2
    colour = 255 * (changed.getpixel(tuple(middle)) < 128)
    ImageDraw.Draw(changed).circle(tuple(middle), changed.width / 25, colour)
    assert not are_copies(before, fingerprint(np.asarray(changed)))
