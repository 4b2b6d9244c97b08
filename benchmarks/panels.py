"""How well figures are split (composed, real multi-panel, real single), and copies are folded.

python -m benchmarks.panels [seen]

`panels.csv` gives the number of panels in real figures, model-labelled from contact sheets, and
blank where that is a matter of taste. Its articles are in two halves. The network and the
thresholds were made without the unseen half, which is what this reports unless told otherwise.
"""

import csv
import io
import json
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from string import ascii_uppercase

import numpy as np
from PIL import Image, ImageEnhance, ImageOps

from benchmarks.corpus import DATA, rows_of
from radsift.api import open_archive
from radsift.classifiers.panels.composing import compose, random_layout
from radsift.classifiers.panels.fingerprints import Originals, fingerprint
from radsift.classifiers.panels.layout import find_panels, grey_view
from radsift.classifiers.panels.subcaptions import count_lettered
from radsift.indexer.pictures import decoded, open_picture

COMPOSED = 1_000
LEAST_OVERLAP = 0.7
CHANGES = {
    "saved again": lambda picture: picture,
    "at half the size": lambda picture: picture.reduce(2),
    "a tenth brighter": lambda picture: ImageEnhance.Brightness(picture).enhance(1.1),
    "in a white frame": lambda picture: ImageOps.expand(picture, 15, "white"),
    "cropped by 2 px": lambda picture: ImageOps.crop(picture, 2),
}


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


def modalities(rows: list[dict]) -> Iterator[tuple[str, bool]]:
    """Each panel's caption is that of the figure that it was made from."""
    with tempfile.TemporaryDirectory() as scratch, open_archive(Path(scratch, "data")) as archive:
        folder, truths, lines = Path(scratch), {}, []
        for number, (data, _, shown) in enumerate(composed_figures(rows, COMPOSED // 5)):
            (folder / f"{number}.jpg").write_bytes(data)
            parts = zip(ascii_uppercase, shown, strict=False)
            caption = " ".join(
                f"({letter}) {row.get('caption', 'An image.')}" for letter, row in parts
            )
            lines.append(json.dumps({"id": number, "image": f"{number}.jpg", "caption": caption}))
            truths[str(number)] = [row["reference_modality"] for row in shown]
        (folder / "figures.jsonl").write_text("\n".join(lines))
        archive.ingest(folder / "figures.jsonl", processes=1)
        for record in archive.export():
            found, true = [panel.modality for panel in record.panels], truths[record.source_id]
            for number, modality in enumerate(true):
                is_right = len(found) == len(true) and found[number] == modality
                yield "composed, through an ingest: a panel's modality", is_right


def copies(rows: list[dict]) -> Iterator[tuple[str, bool]]:
    def print_of(data: bytes) -> bytes:
        return fingerprint(grey_view(decoded(open_picture(data))))

    rng = np.random.default_rng(2)
    for row in (row for row in rows if row["folder"] == "figures-original-size"):
        picture = open_picture(data := row["file"].read_bytes()).convert("RGB")
        for name, change in CHANGES.items():
            originals = Originals()
            originals.original_of(0, print_of(data))
            copy = print_of(as_published(change(picture), rng))
            yield f"copies, {name}: folded", originals.original_of(1, copy) == 0
    originals = Originals()
    for number, row in enumerate(rows_of(DATA / "figures" / "figures.jsonl")):
        print_ = print_of((DATA / "figures" / row["image"]).read_bytes())
        yield "distinct figures: folded", originals.original_of(number, print_) != number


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
    from_journals = [r for r in rows if r["panels"] == 1 and r["reference_source"] == "roco"]
    for name, outcome in chain(modalities(from_journals), copies(rows)):
        outcomes[name].append(outcome)
    for name, each in sorted(outcomes.items()):
        print(f"{name}: {sum(each)} of {len(each)}, {np.mean(each):.3f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
