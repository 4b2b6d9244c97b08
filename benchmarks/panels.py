"""How well figures are split: composed ones, real multi-panel ones, and real single ones.

python -m benchmarks.panels [seen]

`panels.csv` gives the number of panels in real figures, model-labelled from contact sheets, and
blank where that is a matter of taste. Its articles are in two halves. The network and the
thresholds were made without the unseen half, which is what this reports unless told otherwise.
"""

import csv
import io
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.corpus import DATA, rows_of
from radsift.classifiers.panels.composing import compose, random_layout
from radsift.classifiers.panels.layout import find_panels, grey_view
from radsift.classifiers.panels.subcaptions import count_lettered
from radsift.indexer.pictures import decoded, open_picture

COMPOSED = 1_000
LEAST_OVERLAP = 0.7


def labelled_figures() -> list[dict]:
    described = {
        (folder, row["id"]): row | {"file": DATA / folder / row["image"]}
        for folder in ("figures", "figures-original-size")
        for row in rows_of(DATA / folder / "figures.jsonl")
    }
    with Path(__file__).with_suffix(".csv").open() as lines:
        return [
            described[row["folder"], row["id"]] | row | {"panels": int(row["panels"] or 0)}
            for row in csv.DictReader(lines)
        ]


def as_published(picture: Image.Image, rng: np.random.Generator) -> bytes:
    file = io.BytesIO()
    if rng.random() < 0.8:
        picture.save(file, "JPEG", quality=int(rng.integers(60, 96)))
    else:
        picture.save(file, "BMP")
    return file.getvalue()


def found_boxes(data: bytes, lettered: int) -> np.ndarray:
    return np.array(find_panels(grey_view(decoded(open_picture(data))), lettered))


def overlaps(found: np.ndarray, true: np.ndarray) -> np.ndarray:
    """Intersection over union, box by box."""

    def area(starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
        return (ends - starts).clip(0).prod(axis=1)

    shared = area(np.maximum(found, true)[:, :2], np.minimum(found, true)[:, 2:])
    return shared / (area(found[:, :2], found[:, 2:]) + area(true[:, :2], true[:, 2:]) - shared)


def composed_figures(
    rows: list[dict], count: int
) -> Iterator[tuple[bytes, np.ndarray, list[dict]]]:
    """Each one's file, its true boxes, and the single figures that it shows."""
    rng = np.random.default_rng(1)
    for _ in range(count):
        layout = random_layout(rng)
        chosen = [rows[n] for n in rng.choice(len(rows), sum(layout), replace=False)]
        pictures = [open_picture(row["file"].read_bytes()) for row in chosen]
        figure = compose(pictures, layout, int(rng.integers(500, 1300)), rng)
        boxes = np.divide(figure.regions, figure.picture.size * 2)
        yield as_published(figure.picture, rng), boxes, chosen


def main(half: str = "unseen") -> None:
    rows = [row for row in labelled_figures() if row["half"] == half and row["panels"]]
    outcomes = defaultdict(list)
    for data, true, _ in composed_figures([row for row in rows if row["panels"] == 1], COMPOSED):
        for name, lettered in (("with letters in the caption", len(true)), ("with no caption", 0)):
            found = found_boxes(data, lettered)
            is_right = len(found) == len(true) and min(overlaps(found, true)) >= LEAST_OVERLAP
            outcomes[f"composed, {name}: every panel right, and in order"].append(is_right)
    for row in rows:
        count = len(found_boxes(row["file"].read_bytes(), count_lettered(row.get("caption", ""))))
        kind = "charts and drawings" if row["reference_modality"] == "graphic" else "images"
        if row["panels"] == 1:
            outcomes["real single figures: split"].append(count > 1)
            outcomes[f"real single {kind}: split"].append(count > 1)
        else:
            outcomes[f"real multi-panel {kind}: the right number"].append(count == row["panels"])
    for name, each in sorted(outcomes.items()):
        print(f"{name}: {sum(each)} of {len(each)}, {np.mean(each):.3f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
