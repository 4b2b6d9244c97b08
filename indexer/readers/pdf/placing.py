"""Which part of a page is each caption's figure: above it, below it or at its side."""

from dataclasses import dataclass

from radsift.indexer.readers.pdf.captions import Caption, PageText
from radsift.indexer.readers.pdf.rectangles import Rect, around

# What each side costs, in points of distance. A figure mostly stands above its caption.
_SIDES = {"above": 0, "below": 20, "left": 20, "right": 20}
_UNUSUAL_SIDE_PT = 40
_ASKEW_PT = 120
_FARTHEST_PT = 150
_BETWEEN_MARKS_PT = 60
_BETWEEN_WORDS_PT = 13
_LEAST_SIDE_PT = 28
_SPECK_AREA = 300
_MAX_CAPTIONS = 24


@dataclass(frozen=True)
class Sheet:
    text: PageText
    marks: list[Rect]
    size: tuple[float, float]

    def figures(self) -> dict[Caption, Rect]:
        """For those of the figures' captions that have a picture next to them."""
        captions = self.text.captions[:_MAX_CAPTIONS]
        facing = {(c, side): self._facing(c, side) for c in captions for side in _SIDES}
        options = [(c, side) for (c, side), marks in facing.items() if marks and c.number]
        sides = [side for _, side in options]
        usual = "below" if sides.count("below") > sides.count("above") > 0 else "above"

        def cost(option: tuple[Caption, str]) -> tuple[bool, float]:
            caption, side = option
            penalty = _SIDES[side] if usual == "above" else _UNUSUAL_SIDE_PT * (side != usual)
            mark = facing[option][0]
            is_askew = max(caption.rect.across(mark), caption.rect.down(mark)) <= 0
            return not caption.is_plain, caption.rect.gap(mark) + penalty + _ASKEW_PT * is_askew

        found: dict[Caption, Rect] = {}
        for caption, side in sorted(options, key=cost):
            if caption in found:
                continue
            others = {
                mark
                for (other, its_side), marks in facing.items()
                if other != caption and _competes(other, its_side, side, usual)
                for mark in marks
            }
            barred = others - set(facing[caption, side])
            free = [m for m in self.marks if m not in barred and _is_on(side, m, caption.rect)]
            region = self._grown(facing[caption, side][0], free, list(found.values()))
            if region and min(region.width, region.height) >= _LEAST_SIDE_PT:
                strip = _between(side, caption.rect, region)
                region = around([region, *filter(strip.holds, self.text.loose)])
                found[caption] = self._with_words(region, list(found.values()))
        return found

    def lone_figure(self, taken: list[Rect]) -> Rect | None:
        """A large picture that has no caption on its own page."""
        for mark in self.marks[:3]:
            region = self._grown(mark, self.marks, taken)
            if region and region.area > self.size[0] * self.size[1] / 10:
                return self._with_words(region, taken)
        return None

    def _facing(self, caption: Caption, side: str) -> list[Rect]:
        """The marks straight out from one side of it, up to any prose. The nearest comes first.

        Specks come last: the keys of a legend may lie far below their chart.
        """
        rect, barriers = caption.rect, self._barriers()
        is_upright = side in ("above", "below")
        shared = rect.across if is_upright else rect.down
        # A short caption may end before a centred picture starts.
        least = -_ASKEW_PT if is_upright and rect.height < 15 else 0
        found = [
            mark
            for mark in self.marks
            if _is_on(side, mark, rect)
            and shared(mark) > least
            and not any(b != rect and b.overlaps(_between(side, rect, mark)) for b in barriers)
        ]
        straight = [mark for mark in found if shared(mark) > 0]
        found = sorted(straight or found, key=lambda m: (m.area <= _SPECK_AREA, rect.gap(m)))
        return found if found and rect.gap(found[0]) < _FARTHEST_PT else []

    def _grown(self, seed: Rect, marks: list[Rect], taken: list[Rect]) -> Rect | None:
        if any(seed.overlaps(other) for other in taken):
            return None
        barriers = [*self._barriers(), *taken]
        # A speck, such as a bracket of an equation, is taken in only from as near as a word is.
        marks = [mark for mark in marks if mark.area > _SPECK_AREA]
        region = _spread(seed, marks, _BETWEEN_MARKS_PT, barriers)
        # Panels in a row may be spread out over the width of the page.
        level = [m for m in marks if m.down(region) > max(m.height / 2, _LEAST_SIDE_PT)]
        region = _spread(region, level, _FARTHEST_PT, barriers)
        return _spread(region, marks, _BETWEEN_MARKS_PT, barriers)

    def _with_words(self, region: Rect, taken: list[Rect]) -> Rect:
        """Axis titles, legends and panel letters stand outside the marks."""
        words = [*self.text.loose, *(mark for mark in self.marks if mark.area <= _SPECK_AREA)]
        return _spread(region, words, _BETWEEN_WORDS_PT, [*self._barriers(), *taken])

    def _barriers(self) -> list[Rect]:
        return [*self.text.prose, *(caption.rect for caption in self.text.captions)]


def _competes(other: Caption, its_side: str, side: str, usual: str) -> bool:
    """Whether what lies on that side of another caption is likelier to be its than ours."""
    if not other.number:
        return its_side == "below"
    return its_side == side or (side != usual and its_side == usual)


def _spread(region: Rect, rects: list[Rect], reach_pt: float, barriers: list[Rect]) -> Rect:
    """Takes in what lies near, again and again, while that covers no further barrier."""
    barriers = [barrier for barrier in barriers if not region.overlaps(barrier)]
    while near := [r for r in rects if region.gap(r) < reach_pt]:
        rects = [r for r in rects if region.gap(r) >= reach_pt]
        for rect in sorted(near, key=region.gap):
            larger = around((region, rect))
            if larger != region and not any(map(larger.overlaps, barriers)):
                region = larger
    return region


def _is_on(side: str, mark: Rect, caption: Rect) -> bool:
    slack = 4
    return {
        "above": mark.bottom <= caption.top + slack,
        "below": mark.top >= caption.bottom - slack,
        "left": mark.right <= caption.left + slack,
        "right": mark.left >= caption.right - slack,
    }[side]


def _between(side: str, caption: Rect, mark: Rect) -> Rect:
    """The strip, as wide as the mark, from it to the caption."""
    return {
        "above": mark._replace(top=mark.bottom, bottom=caption.top),
        "below": mark._replace(top=caption.bottom, bottom=mark.top),
        "left": mark._replace(left=mark.right, right=caption.left),
        "right": mark._replace(left=caption.right, right=mark.left),
    }[side]
