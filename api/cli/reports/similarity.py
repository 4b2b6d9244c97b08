"""Training and measuring the similarity of lesions."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from radsift.api.archive import Archive
from radsift.api.cli.output import ProgressLine, print_json, print_table
from radsift.api.cli.reports.cohorts import Learning, for_each_cohort, plot_file, read_annotations
from radsift.classifiers.errors import RadsiftError
from radsift.classifiers.similarity import training
from radsift.classifiers.similarity.plots import draw_evaluation
from radsift.classifiers.similarity.training import Study
from radsift.classifiers.terms.training import Cohort
from radsift.indexer.terms import reader_for
from radsift.indexer.training.pairs import read_pairs
from radsift.search.failures import Failure
from radsift.search.lesions import keep_weights

_DEPTHS = (1, 5, 10, 30)


def train(archive: Archive, learning: Learning, *, as_json: bool) -> list[Failure]:
    def learn(study: Study) -> dict[str, Any]:
        weights, vocabulary = training.train(study), study.cohort.vocabulary
        keep_weights(archive.store, vocabulary.modality, vocabulary.anatomy, weights)
        described = vocabulary.model_dump(include={"modality", "anatomy"})
        return (
            described | {"lesions": len(study.relevance)} | weights.model_dump(exclude={"format"})
        )

    reports, failures = _for_each_study(archive, learning, learn)
    if as_json:
        print_json({"models": reports})
        return failures
    for report in reports:
        print(f"{report['anatomy']} {report['modality']}, from {report['lesions']:,} lesions\n")
        print_table([("Group", "Weight"), *((g, f"{w:.3f}") for g, w in report["weights"].items())])
        print()
    print("Searches use these weights from now on.")
    return failures


def evaluate(
    archive: Archive, learning: Learning, folds: int | None, plot: Path, *, as_json: bool
) -> list[Failure]:
    drawn: list[Path] = []

    def measure(study: Study) -> dict[str, Any]:
        with ProgressLine("folds") as line:
            report = training.evaluate(study, folds or len(study.relevance), line.show).report()
        draw_evaluation(report, file := plot_file(plot, study.cohort, drawn))
        return report | {"plot": str(file)}

    reports, failures = _for_each_study(archive, learning, measure)
    if as_json:
        print_json({"cohorts": reports})
        return failures
    for report in reports:
        print(
            f"== {report['anatomy']} {report['modality']}: {report['queries']:,} queries, "
            f"in {report['folds']:,} folds of patients ==\n"
        )
        header = ("Ranking", *(f"NDCG@{depth}" for depth in _DEPTHS), "Mean precision")
        print_table([header, *(_row(name, report) for name in report["ndcg"])])
        if not learning.pairs:
            print("\nThe truth here comes from the given terms, so their rows are no fair test.")
        print(f"The curves are drawn in {report['plot']}\n")
    return failures


def _row(name: str, report: dict[str, Any]) -> tuple[str, ...]:
    precisions = report["precision"].get(name)
    mean = f"{sum(precisions) / len(precisions):.3f}" if precisions else "-"
    return name, *(f"{report['ndcg'][name][:depth][-1]:.3f}" for depth in _DEPTHS), mean


def _for_each_study(
    archive: Archive, learning: Learning, work: Callable[[Study], dict[str, Any]]
) -> tuple[list[dict[str, Any]], list[Failure]]:
    annotations, pairs = read_annotations(archive, learning), None
    if learning.pairs:
        pairs, failures = read_pairs(learning.pairs, {e.name for e in annotations.lesions.values()})
        if not pairs:
            raise RadsiftError(
                f"{learning.pairs} has no usable pair{f' ({failures[0]})' if failures else ''}."
            )
        annotations.failures += failures

    def study(cohort: Cohort) -> dict[str, Any]:
        vocabulary = cohort.vocabulary
        model = reader_for(archive.models.toolkit(), vocabulary.modality, vocabulary.anatomy).model
        is_fitting = model and (model.is_hu, model.vocabulary) == (cohort.is_hu, vocabulary)
        return work(training.study_of(cohort, pairs, model if is_fitting else None))

    return for_each_cohort(archive, learning, study, annotations)
