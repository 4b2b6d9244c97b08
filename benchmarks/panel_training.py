"""Makes the shipped cutting network again. Needs the `train` extra, and about a quarter of an hour.

python -m benchmarks.panel_training

It learns from figures composed of single ones. It sees no real multi-panel figure, and nothing
from an article in the unseen half of `panels.csv`.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import chain

import numpy as np
from PIL import Image, ImageOps

from benchmarks.corpus import DATA, rows_of
from benchmarks.panels import as_published, labelled_figures
from radsift.classifiers.modality.charts import draw_chart
from radsift.classifiers.panels import composing, training
from radsift.classifiers.panels.layout import SHIPPED, grey_view
from radsift.indexer.pictures import decoded, open_picture

FIGURES = 16_000
CROWDED_FIGURES = 3_500
STEPS = 14_000

_SINGLE_SHARE = 0.35
_CHARTS = 160
_SPEAKS_OF_PANELS = re.compile(r"\(b\)|\b[bB][).:,]|\((left|right|top|bottom)\)")


Singles = dict[str, list[Image.Image]]


def single_figures() -> Singles:
    """By modality. Of those that are not labelled, the wide and the lettered may not be single."""
    labelled = labelled_figures()
    unseen = {row.get("article", row["id"]) for row in labelled if row["half"] == "unseen"}
    counts = {row["id"]: row["panels"] for row in labelled}
    found = defaultdict(list)
    for row in rows_of(DATA / "figures" / "figures.jsonl"):
        picture = Image.open(DATA / "figures" / row["image"])
        is_plain = 0.6 < picture.width / picture.height < 1.6 or row["reference_source"] == "roco"
        seems_single = is_plain and not _SPEAKS_OF_PANELS.search(row.get("caption", ""))
        is_single = counts[row["id"]] == 1 if row["id"] in counts else seems_single
        if is_single and row.get("article", row["id"]) not in unseen:
            found[row["reference_modality"]].append(picture.copy())
        picture.close()
    charts = (draw_chart(seed, is_single=True)[1] for seed in range(_CHARTS))
    return {**found, "chart": list(map(Image.fromarray, charts))}


def varied(picture: Image.Image, rng: np.random.Generator) -> Image.Image:
    if rng.random() < 0.35:
        picture = picture.crop(
            tuple(([0, 0, 1, 1] + rng.uniform(0, 0.16, 4) * [1, 1, -1, -1]) * (picture.size * 2))
        )
    return ImageOps.mirror(picture) if rng.random() < 0.5 else picture


def learned_from(figure: composing.Composed, rng: np.random.Generator) -> list[training.Lesson]:
    grey = grey_view(decoded(open_picture(as_published(figure.picture, rng))))
    regions = np.rint(np.array(figure.regions) * grey.shape[1] / figure.picture.width)
    return training.lessons(grey, regions.astype(int).tolist(), rng)


def any_figures(singles: Singles, count: int) -> Iterator[training.Lesson]:
    rng = np.random.default_rng(0)
    pools = list(singles.values())
    chances = np.sqrt([len(pool) for pool in pools])
    for _ in range(count):
        layout = (1,) if rng.random() < _SINGLE_SHARE else composing.random_layout(rng)
        # Most figures show one modality, and some nearly the same picture again and again.
        kinds = rng.choice(len(pools), sum(layout), p=chances / chances.sum())
        kinds[:] = kinds[0] if rng.random() < 0.7 else kinds
        pictures = [pools[kind][rng.integers(len(pools[kind]))] for kind in kinds]
        pictures = pictures[:1] * len(kinds) if rng.random() < 0.12 else pictures
        pictures = [varied(picture, rng) for picture in pictures]
        if len(pictures) == 1 and rng.random() < 0.7:
            figure = composing.Composed(pictures[0], [composing.inked_region(pictures[0])])
        else:
            width_px = int(rng.integers(300, 420 if len(pictures) == 1 else 1000))
            figure = composing.compose(pictures, layout, width_px, rng)
        yield from learned_from(figure, rng)


def crowded_figures(singles: Singles, count: int) -> Iterator[training.Lesson]:
    """The hardest real ones: slices that touch, and charts with little paper between them."""
    rng = np.random.default_rng(1)
    for _ in range(count):
        kind = rng.choice(["ct", "ct", "ct", "mri", "photo", "chart", "chart", "graphic"])
        layout = composing.random_layout(rng)
        chosen = rng.integers(len(singles[kind]), size=sum(layout))
        chosen[:] = chosen[0] if rng.random() < 0.5 else chosen
        pictures = [singles[kind][number] for number in chosen]
        gutter_px = int(rng.integers(4, 24))
        if kind not in ("chart", "graphic"):
            pictures, gutter_px = [varied(picture, rng) for picture in pictures], 0
        figure = composing.compose(pictures, layout, int(rng.integers(400, 900)), rng, gutter_px)
        yield from learned_from(figure, rng)


if __name__ == "__main__":
    pools = single_figures()
    lessons = chain(any_figures(pools, FIGURES), crowded_figures(pools, CROWDED_FIGURES))
    training.train(lessons, STEPS, SHIPPED)
