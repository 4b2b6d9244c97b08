"""Training and measuring the models of visual semantic terms."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from radsift.api.archive import Archive
from radsift.api.cli.output import ProgressLine, counted, print_json, print_table, warn
from radsift.api.cli.reports.cohorts import Learning, for_each_cohort, plot_file
from radsift.classifiers.errors import RadsiftError
from radsift.classifiers.terms import evaluation, training
from radsift.classifiers.terms.model import TermModel, save_model
from radsift.classifiers.terms.plots import draw_evaluation
from radsift.classifiers.terms.training import Cohort
from radsift.indexer.models import SHIPPED_NAME, terms_role
from radsift.indexer.terms import reader_for
from radsift.search.failures import Failure


def train(archive: Archive, learning: Learning, *, as_json: bool) -> list[Failure]:
    def learn(cohort: Cohort) -> dict[str, Any]:
        warn(f"Training on {counted(len(cohort.examples), 'lesion')} of {cohort.name}...")
        model = training.train(cohort)
        role = terms_role(cohort.vocabulary.modality, cohort.vocabulary.anatomy)
        if not learning.manifest and archive.models.in_use().get(role) == SHIPPED_NAME:
            _require_better(archive, cohort, model)
        return {"model": archive.models.install(role, partial(save_model, model))} | model.report

    reports, failures = for_each_cohort(archive, learning, learn)
    if as_json:
        print_json({"models": reports})
        return failures
    for report in reports:
        print(
            f"{report['model']}: {report['lesions']:,} lesions, {report['patients']:,} patients\n"
        )
        rows = [(term, f"{area:.3f}") for term, area in report["auc"].items()]
        print_table([("Term", "Out-of-fold AUC"), *rows])
        print()
    print("New lesions will use this. `radsift reindex` updates the stored ones.")
    return failures


def evaluate(
    archive: Archive, learning: Learning, folds: int | None, plot: Path, *, as_json: bool
) -> list[Failure]:
    drawn: list[Path] = []

    def measure(cohort: Cohort) -> dict[str, Any]:
        with ProgressLine("folds") as line:
            measured = evaluation.evaluate(cohort, folds, line.show)
        draw_evaluation(measured, file := plot_file(plot, cohort, drawn))
        return measured.report() | {"plot": str(file)}

    reports, failures = for_each_cohort(archive, learning, measure)
    if as_json:
        print_json({"cohorts": reports})
        return failures
    for report in reports:
        print(
            f"== {report['anatomy']} {report['modality']}: AUC over {report['lesions']:,} lesions, "
            f"in {report['folds']:,} folds of {report['patients']:,} patients ==\n"
        )
        areas = report["auc"]
        rows = [
            (t, n, *(f"{a[t]:.3f}" for a in areas.values())) for t, n in report["present"].items()
        ]
        means = ("Mean", "", *(f"{area:.3f}" for area in report["mean_auc"].values()))
        print_table([("Term", "Present", *areas), *rows, means])
        print(f"\nDefault probabilities are off by {report['calibration_error']:.3f} on average.")
        print(f"The ROC curves and the ontology are drawn in {report['plot']}\n")
    return failures


def _require_better(archive: Archive, cohort: Cohort, model: TermModel) -> None:
    """A few annotations must not cost an archive the model that learned from hundreds."""
    kind = cohort.vocabulary.modality, cohort.vocabulary.anatomy
    shipped = reader_for(archive.models.toolkit(), *kind).model
    if not shipped or shipped.is_hu != cohort.is_hu:
        return
    if lost := [term for term in shipped.terms if term not in model.terms]:
        raise RadsiftError(
            f"The shipped model for {cohort.name} stays: the annotations are too few to learn "
            f"{', '.join(lost)}."
        )
    probabilities = shipped.lesions.probabilities(cohort.features())
    before = np.mean(training.areas_under_roc(cohort.labels(shipped.terms), probabilities))
    if before > (after := np.mean([model.report["auc"][term] for term in shipped.terms])):
        raise RadsiftError(
            f"The shipped model for {cohort.name} stays: its mean AUC on these annotations is "
            f"{before:.3f}, and that of one trained on them is {after:.3f}."
        )
