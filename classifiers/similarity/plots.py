"""The similarity paper's figures: precision against recall, and NDCG(K)."""

from pathlib import Path
from typing import Any

from matplotlib import colormaps
from matplotlib.figure import Figure

from radsift.classifiers.similarity.training import DEFAULT


def draw_evaluation(report: dict[str, Any], file: Path) -> None:
    figure = Figure((14, 5.5), dpi=110, layout="constrained")
    figure.suptitle(f"{report['anatomy']} {report['modality']}, {report['queries']:,} queries")
    left, right = figure.subplots(1, 2)
    for number, (name, curve) in enumerate(report["ndcg"].items()):
        style: dict[str, Any] = {
            "color": "black" if name == DEFAULT else colormaps["tab20"](number),
            "linewidth": 2.5 if name == DEFAULT else 1.3,
            "linestyle": ":" if "given" in name else "-",
        }
        right.plot(range(1, len(curve) + 1), curve, label=name, **style)
        if name in report["precision"]:
            left.plot(report["recalls"], report["precision"][name], **style)
    left.set(xlabel="Recall", ylabel="Precision", ylim=(0, 1.02))
    right.set(xlabel="K", ylabel="NDCG(K)", ylim=(0, 1.02))
    figure.legend(loc="outside right center")
    figure.savefig(file)
