import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from radsift.classifiers.errors import RadsiftError
from radsift.indexer.pictures import flatten, open_picture, rendition, square_pixels
from tests.samples import encoded, picture

COLOUR = picture(0)
GREY = COLOUR.convert("L")
LEVELS = np.asarray(GREY).astype(np.uint16)
TURNED = Image.Exif()
TURNED[274] = 6


def white_is_zero_tiff():
    data = encoded(Image.fromarray(65535 - LEVELS * 257), "TIFF")
    tag = b"\x06\x01\x03\x00\x01\x00\x00\x00"
    return data.replace(tag + b"\x01", tag + b"\x00")


FORMS = {
    "16-bit PNG": (encoded(Image.fromarray(LEVELS * 257)), GREY),
    "12 bits in a 16-bit TIFF": (encoded(Image.fromarray(LEVELS * 16), "TIFF"), GREY),
    "white-is-zero 16-bit TIFF": (white_is_zero_tiff(), GREY),
    "CMYK JPEG": (encoded(COLOUR.convert("CMYK"), "JPEG", quality=95), COLOUR),
    "CMYK TIFF": (encoded(COLOUR.convert("CMYK"), "TIFF"), COLOUR),
    "WebP": (encoded(COLOUR, "WEBP", lossless=True), COLOUR),
    "black ink on nothing": (
        encoded(Image.merge("LA", [GREY.point(lambda _: 0), GREY.point(lambda v: 255 - v)])),
        GREY,
    ),
    "transparent GIF": (
        encoded(Image.new("P", (9, 9)), "GIF", transparency=0),
        Image.new("L", (9, 9), 255),
    ),
    "turned by EXIF": (encoded(COLOUR.rotate(90, expand=True), "JPEG", exif=TURNED), COLOUR),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_figure_looks_as_it_does_in_the_journal(form):
    data, printed = FORMS[form]
    found = np.asarray(flatten(open_picture(data), 500).convert("RGB"), dtype=float)
    assert np.abs(found - np.asarray(printed.convert("RGB"))).mean() < 5


def test_a_rendition_is_bounded_and_drops_metadata():
    small = rendition(encoded(picture(0, (900, 300)), "JPEG", comment="a name"), 480)
    assert open_picture(small).size == (480, 160)
    assert b"a name" not in small


@pytest.mark.parametrize("side", [9_200, 10_000, 20_000])
def test_too_many_pixels_are_refused_from_the_header(side):
    with pytest.raises(RadsiftError, match="pixels"):
        open_picture(encoded(Image.new("1", (side, side)), "TIFF", compression="group4"))


@pytest.mark.filterwarnings("ignore::UserWarning")
@given(st.sampled_from(["JPEG", "PNG", "GIF", "WEBP", "BMP"]), st.floats(0, 0.9))
def test_a_file_cut_short_is_a_clear_error(kind, fraction):
    data = encoded(COLOUR, kind)
    with pytest.raises(RadsiftError, match=r"damaged|not an image"):
        square_pixels(open_picture(data[: int(len(data) * fraction)]), 192)
