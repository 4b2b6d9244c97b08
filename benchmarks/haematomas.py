"""Haematomas of the head CT set, with the patients that the settings were chosen on apart.

python -m benchmarks.haematomas MANIFEST
"""

import sys
import time
from pathlib import Path

import numpy as np

from radsift.api.cli.reports.pathology import print_report
from radsift.api.cli.training import DEFAULT_FOLDS
from radsift.classifiers.folds import group_folds
from radsift.classifiers.pathology.evaluation import report
from radsift.classifiers.pathology.validation import cross_validate
from radsift.indexer.training.pathology import read_scans


def main(manifest: Path) -> None:
    scans = read_scans(manifest, lambda *_: None, with_truth=True)
    started = time.process_time()
    count = len(read_scans(manifest, lambda *_: None).found)
    spent_ms = 1_000 * (time.process_time() - started) / count
    print(f"Reading, segmenting and describing take {spent_ms:.0f} ms of CPU a slice.")
    halves = group_folds([case.slice.patient for case in scans.found], 2)
    for regions, cases in [("Segmented", scans.found), ("Outlined", scans.outlined)]:
        named = cross_validate(cases, DEFAULT_FOLDS)
        for patients, wanted in [("held-out", [1]), ("design", [0]), ("all", [0, 1])]:
            rows = np.flatnonzero(np.isin(halves, wanted))
            its = {method: [each[row] for row in rows] for method, each in named.items()}
            heading = f"{regions} regions, {patients} patients, {len(rows)} slices"
            print_report(heading, report([cases[row] for row in rows], its))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
