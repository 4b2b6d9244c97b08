"""A trained model of any method, and its files: `model.json` and `weights.npz`."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from radsift.classifiers.errors import RadsiftError
from radsift.classifiers.pathology import NOTHING, VOCABULARY, WORDS, Method
from radsift.classifiers.pathology.corpus import Slice, corpus_of
from radsift.classifiers.pathology.features import PAPER_FEATURES, Finding
from radsift.classifiers.pathology.linking import Scores
from radsift.classifiers.pathology.mixture import Mixture, fit_mixture
from radsift.classifiers.pathology.translation import Translator, fit_translator

FORMAT = 1

# The features that each method reads. Beside the others, the paper's only blur the Gaussians.
_READS = {
    "mixture": slice(len(PAPER_FEATURES), None),
    "paper": slice(len(PAPER_FEATURES)),
    "paper-all-features": slice(None),
}


@dataclass(frozen=True)
class PathologyModel:
    method: Method
    centre: np.ndarray  # These two standardise the features.
    scale: np.ndarray
    known: np.ndarray  # Which of WORDS it has learned.
    namer: Mixture | Translator

    @property
    def words(self) -> list[str]:
        return [word for word, is_known in zip(WORDS, self.known, strict=True) if is_known]

    def scores(self, finding: Finding) -> Scores | None:
        """p(w|r) for each word that it knows, or None for a false alarm."""
        features = (finding.features[_READS[self.method]] - self.centre) / self.scale
        row = self.namer.probabilities(features[None])[0]
        if row[VOCABULARY.index(NOTHING)] > 0.5 and not finding.is_given:
            return None
        # A given outline can be like nothing but false alarms. Then all words are as likely.
        shares = row[: len(WORDS)][self.known] + np.finfo(float).tiny
        return dict(zip(self.words, (shares / shares.sum()).round(4).tolist(), strict=True))


def fit(slices: Sequence[Slice], method: Method) -> PathologyModel:
    corpus = corpus_of(slices)
    known = corpus.words[:, : len(WORDS)].sum(axis=0) > 0
    if not known.any():
        raise RadsiftError(
            "There is nothing to learn from: no scan has both a region and a pathology word."
        )
    features = corpus.features[:, _READS[method]]
    centre, spread = features.mean(axis=0), features.std(axis=0)
    scale = np.where(spread > 1e-6, spread, 1)
    corpus = replace(corpus, features=(features - centre) / scale)
    namer = fit_mixture(corpus) if method == "mixture" else fit_translator(corpus)
    return PathologyModel(method, centre, scale, known, namer)


def save_model(model: PathologyModel, folder: Path) -> None:
    arrays = vars(model.namer)
    np.savez(
        folder / "weights.npz", centre=model.centre, scale=model.scale, known=model.known, **arrays
    )
    description = {"format": FORMAT, "method": model.method}
    (folder / "model.json").write_text(json.dumps(description) + "\n")


def load_model(folder: Path) -> PathologyModel:
    description = json.loads((folder / "model.json").read_bytes())
    if description["format"] != FORMAT:
        raise RadsiftError(f"The model in {folder} was made by a newer Radsift.")
    with np.load(folder / "weights.npz") as file:
        arrays = dict(file)
    centre, scale, known = (arrays.pop(name) for name in ("centre", "scale", "known"))
    namer = Mixture(**arrays) if description["method"] == "mixture" else Translator(**arrays)
    return PathologyModel(description["method"], centre, scale, known, namer)
