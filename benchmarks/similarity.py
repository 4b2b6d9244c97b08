"""Keyword overlap with the 10 nearest figures, beside DINOv2-small. Needs the `train` extra.

python -m benchmarks.similarity DATA_FOLDER, after the model card's rebuild into that folder

Queries and neighbours are the randomly drawn figures of one fold, embedded by the network that
never saw that fold. The query's own article is left out.
"""

import sys
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from transformers import AutoImageProcessor, AutoModel

from benchmarks.corpus import DATA, rows_of
from radsift.classifiers.modality.distillation.teachers import DINO
from radsift.classifiers.modality.network import Network
from radsift.classifiers.modality.training import RANDOM_SAMPLE, rebuild_folds
from radsift.indexer.pictures import network_view, open_picture
from radsift.indexer.training.modality import read_labelled

_UNSEEN_SOURCES = ("encoda", "kul-nucmed")


def overlaps(vectors: np.ndarray, keywords: list[set], articles: np.ndarray) -> list[float]:
    vectors = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    likeness = np.where(articles[:, None] == articles, -np.inf, vectors @ vectors.T)
    return [
        np.mean([len(own & keywords[n]) / len(own | keywords[n]) for n in nearest])
        for own, nearest in zip(keywords, np.argsort(-likeness)[:, :10], strict=True)
    ]


@torch.inference_mode()
def main(data: Path) -> None:
    figures = read_labelled(DATA / "figures" / "figures.jsonl", None)
    folds = rebuild_folds(figures.examples, _UNSEEN_SOURCES)
    listed = {
        row["id"]: row.get("reference_keywords") for row in rows_of(DATA / "captions.jsonl.gz")
    }
    prepare, dino = AutoImageProcessor.from_pretrained(DINO), AutoModel.from_pretrained(DINO)
    scores: dict[str, list[float]] = {"Radsift": [], "DINOv2-small": [], "random": []}
    for fold in range(folds.max() + 1):
        rows = [
            r for r in np.flatnonzero(folds == fold) if figures.examples[r].sample == RANDOM_SAMPLE
        ]
        files = [figures.files[row] for row in rows]
        network = Network(next(data.glob(f"training/*/fold{fold}-*.onnx")))
        squares = (network_view(open_picture(file.read_bytes())) for file in files)
        prepared = prepare([Image.open(file).convert("RGB") for file in files], return_tensors="pt")
        embeddings = {
            "Radsift": np.array([network.run(pixels)[1] for pixels in squares]),
            "DINOv2-small": np.vstack(
                [dino(x).pooler_output for x in prepared.pixel_values.split(8)]
            ),
            "random": np.random.default_rng(fold).normal(size=(len(rows), 64)),
        }
        keywords = [set(listed[file.stem.removeprefix("roco-")]) for file in files]
        articles = np.array([figures.examples[row].article for row in rows])
        for name, vectors in embeddings.items():
            scores[name] += overlaps(vectors, keywords, articles)
    for name, found in scores.items():
        share = np.mean(found) / np.mean(scores["DINOv2-small"])
        print(
            f"{name}: {np.mean(found):.4f} over {len(found)} queries, {share:.1%} of DINOv2-small"
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
