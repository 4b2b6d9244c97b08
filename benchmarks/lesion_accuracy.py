"""Terms and similarity on the public sets, for all patients and for those held back from design.

python -m benchmarks.lesion_accuracy SCRATCH_FOLDER
"""

import sys
import zlib
from pathlib import Path

import numpy as np

from benchmarks.corpus import DATA, rows_of
from radsift.api import open_archive
from radsift.classifiers.similarity import training as similarity
from radsift.classifiers.similarity.plots import draw_evaluation as draw_similarity
from radsift.classifiers.terms import evaluation
from radsift.classifiers.terms.plots import draw_evaluation
from radsift.classifiers.terms.training import areas_under_roc
from radsift.indexer.training.lesions import Annotations


def is_held_back(patient: str) -> bool:
    """Features and settings were chosen by the scores of the other patients alone."""
    return bool(zlib.crc32(f"design{patient}".encode()[::-1]) >> 7 & 1)


def ignore(*_: int) -> None:
    pass


def main(scratch: Path) -> None:
    with open_archive(scratch / "empty") as archive:
        toolkit = archive.models.toolkit()
    for name in ("lung-nodules", "breast-lesions"):
        manifest, annotations = DATA / name / "lesions.jsonl", Annotations()
        annotations.read_manifest(manifest)
        [cohort] = annotations.cohorts(toolkit, None, ignore)
        patients = {row["id"]: row["patient"] for row in rows_of(manifest)}
        held = np.array([is_held_back(patients[example.name]) for example in cohort.examples])
        terms = evaluation.evaluate(cohort, 5, ignore)
        draw_evaluation(terms, scratch / f"{name}-terms.png")
        print(f"{name}: all {len(held)}, and {held.sum()} held back")
        for method, scores in terms.scores.items():
            areas = (np.mean(areas_under_roc(terms.labels[s], scores[s])) for s in (..., held))
            print("  AUC {:40} {:.3f} {:.3f}".format(method, *areas))
        print(f"  calibration error {terms.report()['calibration_error']:.3f}")
        study = similarity.study_of(cohort, None, None)
        ranked = similarity.evaluate(study, 5, ignore)
        draw_similarity(ranked.report(), scratch / f"{name}-similarity.png")
        asked = held[(study.relevance > 0).any(axis=1)]
        for method, curves in ranked.ndcg.items():
            print(f"  NDCG@10 {method:40} {curves[:, 9].mean():.3f} {curves[asked, 9].mean():.3f}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
