"""Inputs for the benchmarks, made from the public data sets."""

import gzip
import json
import os
from pathlib import Path

from PIL import Image

DATA = Path(os.environ.get("RADSIFT_TEST_DATA", Path(__file__).parents[2] / "shared" / "data"))


def rows_of(path: Path) -> list[dict]:
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt") as lines:
        return [json.loads(line) for line in lines]


def distinct_figures(folder: Path, count: int, parts: int = 1) -> list[Path]:
    """Manifests of original-size figures, no two files equal, each with another real caption.

    Each is saved again with its own quantisation tables, so it costs as much to decode.
    """
    originals = DATA / "figures-original-size"
    figures, captions = rows_of(originals / "figures.jsonl"), rows_of(DATA / "captions.jsonl.gz")
    captions = [row for row in captions if row["reference_subset"] == "radiology"]
    folder.mkdir(parents=True, exist_ok=True)
    lines = []
    for number in range(count):
        file, text = folder / f"{number}.jpg", captions[number % len(captions)]
        if not file.exists():
            with Image.open(originals / figures[number % len(figures)]["image"]) as picture:
                copy = number // len(figures)
                left, top = copy % 16 * 8 % picture.width, copy // 16 * 8 % picture.height
                picture.paste("gray", (left, top, left + 8, top + 8))
                picture.save(file, quality="keep")
        row = {name: text[name] for name in ("caption", "article", "licence")}
        lines.append(json.dumps(row | {"id": number, "image": file.name}) + "\n")
    manifests = [folder / f"{count}-{part}-of-{parts}.jsonl" for part in range(parts)]
    for part, manifest in enumerate(manifests):
        manifest.write_text("".join(lines[part::parts]))
    return manifests
