from hypothesis import given
from hypothesis import strategies as st

from radsift.api.excerpts import excerpt
from radsift.search.query import Hit
from tests.wording import highlights

FILLER = st.text("ab µ", max_size=300)


@given(FILLER, FILLER)
def test_an_excerpt_is_a_short_part_of_the_caption_that_shows_the_match(before, after):
    hit = Hit.model_construct(caption=f"{before} cyst {after}")
    hit = hit.model_copy(update={"highlights": highlights(hit, "cyst")})
    pieces = excerpt(hit, 80)
    shown = "".join(text for text, _ in pieces).strip("…")
    assert ("cyst", True) in pieces
    assert shown in hit.caption
    assert len(shown) <= 80
