"""The Riesz paper's figures: ROC curves, and the derived ontology as a heat map."""

from math import ceil
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure, SubFigure
from sklearn.metrics import roc_curve

from radsift.classifiers.terms.evaluation import DEFAULT, Evaluation


def draw_evaluation(evaluation: Evaluation, file: Path) -> None:
    terms = [evaluation.cohort.vocabulary.terms[slug].name for slug in evaluation.terms]
    columns = min(len(terms), 3 if len(terms) < 10 else 4)
    rows = ceil(len(terms) / columns)
    figure = Figure((3 * columns + 7, max(3 * rows, 6)), dpi=110, layout="constrained")
    left, right = figure.subfigures(1, 2, squeeze=False, width_ratios=(3 * columns, 7))[0]
    figure.suptitle(f"{evaluation.cohort.name}, {evaluation.folds} folds of patients")
    _draw_curves(left, evaluation, terms, (rows, columns))
    axes = right.subplots()
    right.colorbar(axes.imshow(evaluation.ontology, cmap="hot", vmin=0, vmax=1), shrink=0.5)
    axes.set_xticks(range(len(terms)), terms, rotation=60, ha="right")
    axes.set_yticks(range(len(terms)), terms)
    axes.set_title("Distance between the terms' models")
    figure.savefig(file)


def _draw_curves(
    figure: SubFigure, evaluation: Evaluation, terms: list[str], grid: tuple[int, int]
) -> None:
    areas = evaluation.report()["auc"]
    for column, term in enumerate(terms):
        axes, labels = figure.add_subplot(*grid, column + 1), evaluation.labels[:, column]
        known = ~np.isnan(labels)
        for method, scores in evaluation.scores.items():
            false, true, _ = roc_curve(labels[known], scores[known, column])
            label = f"{method} {areas[method][evaluation.terms[column]]:.2f}"
            axes.plot(false, true, label=label, linewidth=2 if method == DEFAULT else 1)
        axes.set(title=term, xlim=(0, 1), ylim=(0, 1.01))
        axes.legend(fontsize=7, loc="lower right")
    figure.supxlabel("False positive rate")
    figure.supylabel("True positive rate")
