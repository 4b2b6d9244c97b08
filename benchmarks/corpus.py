"""Inputs for the benchmarks, made from the public data sets."""

import gzip
import json
import os
import random
import re
from collections import Counter
from itertools import pairwise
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


def small_figures(folder: Path, count: int, caption: str | None = None) -> Path:
    """A manifest of 320 px figures, whose files differ in the bytes after the picture's end."""
    figures, captions = (
        rows_of(DATA / "figures" / "figures.jsonl"),
        rows_of(DATA / "captions.jsonl.gz"),
    )
    folder.mkdir(parents=True, exist_ok=True)
    lines = []
    for number in range(count):
        original = DATA / "figures" / figures[number * 7 % len(figures)]["image"]
        if not (file := folder / f"{number}{original.suffix}").exists():
            file.write_bytes(original.read_bytes() + b"%d" % number)
        text = caption or captions[number * 7 % len(captions)]["caption"]
        lines.append(json.dumps({"id": number, "image": file.name, "caption": text}) + "\n")
    (folder / f"{count}.jsonl").write_text("".join(lines))
    return folder / f"{count}.jsonl"


def clinical_queries() -> tuple[list[str], list[str]]:
    """Some to profile and warm up with, and others to time.

    Each set is half of queries.txt, and MeSH diseases that captions name.
    """
    listed = (DATA / "queries.txt").read_text().lower().splitlines()
    text = " ".join(row["caption"].lower() for row in rows_of(DATA / "captions.jsonl.gz"))
    words = re.findall(r"[a-z]+", text)
    counts = Counter([*words, *map(" ".join, pairwise(words))])
    table = (DATA / "vocabularies" / "mesh2015-anatomy-diseases.tsv").read_text().splitlines()
    diseases = {
        cells[1].lower() for line in table if (cells := line.split("\t"))[2].startswith("C")
    }
    named = sorted(name for name in diseases - set(listed) if counts[name] >= 3)
    timed = random.Random(0).sample(named, 176)
    return listed[::2] + [name for name in named if name not in timed], listed[1::2] + timed
