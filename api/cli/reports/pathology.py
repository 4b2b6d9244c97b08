"""Training and measuring the names of haematomas."""

from functools import partial
from pathlib import Path
from typing import Any

from radsift.api.archive import Archive
from radsift.api.cli.output import ProgressLine, counted, print_json, print_table
from radsift.classifiers.pathology import DEFAULT_METHOD, NOTHING, VOCABULARY, WORDS, Method
from radsift.classifiers.pathology.corpus import scans as scans_of
from radsift.classifiers.pathology.model import fit, save_model
from radsift.indexer.pathology import PATHOLOGY
from radsift.indexer.training import pathology as labelled
from radsift.search.failures import Failure

_HEADINGS = {
    "found": "Regions as an ingest finds them",
    "outlined": "Reference outlines, without their words, as if they were given",
}


def train(archive: Archive, manifest: Path, method: Method, *, as_json: bool) -> list[Failure]:
    with ProgressLine("rows") as line:
        scans = labelled.read_scans(manifest, line.show)
    slices = [case.slice for case in scans.found]
    model = fit(slices, method)
    said = [slices[places[0]].words for places in scans_of(slices)]
    trained: dict[str, Any] = {
        "model": archive.models.install(PATHOLOGY, partial(save_model, model)),
        "method": method,
        "slices": len(slices),
        "slices_without_words": scans.without_words,
        "regions": sum(len(each.findings) for each in slices),
        "scans": {word: sum(word in words for words in said) for word in VOCABULARY},
        "words": model.words,
    }
    if as_json:
        print_json(trained)
    else:
        _print_trained(trained)
    return scans.failures


def evaluate(
    manifest: Path, folds: int | None, plot: Path, sample: str | None, *, as_json: bool
) -> list[Failure]:
    with ProgressLine("rows") as line:
        scans = labelled.read_scans(manifest, line.show, with_truth=True, sample=sample)
    results = labelled.evaluate(scans, folds)
    _draw(results["found"], plot)
    if as_json:
        print_json(results | {"plot": str(plot)})
        return scans.failures
    found = results["found"]
    print(
        f"{counted(found['slices'], 'slice')} of {counted(found['patients'], 'patient')}, in "
        f"{results['folds']} folds of patients (95% intervals)."
    )
    _print_left_out(results)
    for name, heading in _HEADINGS.items():
        if results[name]:
            print_report(heading, results[name])
    print(f"\nPrecision and recall are drawn in {plot}")
    return scans.failures


def print_report(heading: str, report: dict[str, Any]) -> None:
    print(f"\n== {heading} ==")
    if dice := report["dice"]:
        pooled, mean = _interval(dice["pooled"]), _interval(dice["mean_of_slices"])
        print(f"\nDice is {pooled} over all pixels, and {mean} as a mean of slices.")
    methods = report["methods"]
    if commonest := report["commonest"]:
        print(
            f"\n{counted(report['regions'], 'region')} on reference blood, and "
            f"{report['regions_without_blood']:,} on none. Always naming {commonest['word']} makes "
            f"{counted(commonest['errors'], 'error')}.\n"
        )
        rows = [
            (name, its["errors_before_vote"], its["errors"], _interval(its["of_commonest"]))
            for name, its in methods.items()
        ]
        print_table([("Method", "Errors in 2D", "After the vote", "Of the commonest's"), *rows])
        print(f"\nThe {DEFAULT_METHOD} (rows) against the reference (columns)\n")
        confusion = methods[DEFAULT_METHOD]["confusion"]
        print_table(
            [("", *WORDS), *((w, *(n or "-" for n in confusion[w].values())) for w in WORDS)]
        )
    print("\nEach scan's words against those of its report\n")
    rows = [
        (
            name,
            _interval(its["precision"]),
            _interval(its["recall"]),
            f"{its['normal_scans_named']:,} of {its['normal_scans']:,}",
        )
        for name, its in methods.items()
    ]
    print_table([("Method", "Precision", "Recall", "Normal scans named"), *rows])


def _print_trained(trained: dict[str, Any]) -> None:
    regions, slices = counted(trained["regions"], "region"), counted(trained["slices"], "slice")
    print(f"Learned {', '.join(trained['words'])} from {regions} in {slices}.")
    _print_left_out(trained)
    print()
    print_table([("Word", "Scans"), *trained["scans"].items()])
    print()
    if not trained["scans"][NOTHING]:
        print("No scan was normal, so it will name dense dura and sinuses as haematomas too.")
    print(f"New head CT will use {trained['model']}. `radsift reindex` updates what is stored.")


def _print_left_out(results: dict[str, Any]) -> None:
    if count := results["slices_without_words"]:
        print(f"Left out {counted(count, 'slice')} with no report, or one that is unclear.")


def _interval(ratio: dict[str, float] | None) -> str:
    return "{value:.2f} ({low:.2f}-{high:.2f})".format(**ratio) if ratio else "-"


def _draw(report: dict[str, Any], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure((5.4, 5), dpi=130, layout="constrained")
    axes = figure.subplots()
    for name, its in report["methods"].items():
        x, y = (
            its[k] or dict.fromkeys(("value", "low", "high"), 0) for k in ("recall", "precision")
        )
        (point,) = axes.plot(x["value"], y["value"], "o", label=name, clip_on=False)
        axes.hlines(y["value"], x["low"], x["high"], point.get_color(), alpha=0.5)
        axes.vlines(x["value"], y["low"], y["high"], point.get_color(), alpha=0.5)
    title = f"Words against reports, {counted(report['patients'], 'patient')}"
    axes.set(xlim=(0, 1), ylim=(0, 1), xlabel="Recall", ylabel="Precision", title=title)
    axes.legend(loc="lower left")
    figure.savefig(path)
