"""Ingest and training on the lung set, and searches by a drawn outline among 100,000 lesions.

    python -m benchmarks.lesions SCRATCH_FOLDER [LESIONS]

The stored lesions are drawn from a Gaussian mixture fitted to the features of half the patients.
The queries are real nodules of the other half.
"""

import base64
import json
import sys
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image
from scipy.special import expit, logit
from skimage.measure import find_contours
from sklearn.mixture import GaussianMixture

from benchmarks.corpus import DATA, rows_of
from benchmarks.generated import real_entries
from benchmarks.lesion_accuracy import is_held_back
from benchmarks.timing import client_of, latencies, timed_command
from radsift.api import Archive, open_archive
from radsift.classifiers.similarity import measure
from radsift.classifiers.similarity.vector import Layout, pack
from radsift.indexer.items import record_id
from radsift.search.examples import Example
from radsift.search.generations import live
from radsift.search.lesions import weights_for
from radsift.search.query import Query
from radsift.search.store import Entry, embedding_version
from tests.processes import serving

LUNG = DATA / "lung-nodules"


def groups_of(entries: list[Entry]) -> dict[str, np.ndarray]:
    vectors = np.array([np.frombuffer(entry.vectors, "<f2") for entry in entries], np.float32)
    return Layout(len(entries[0].record.vocabulary), vectors.shape[1]).unpack(vectors)


def generated(real: list[Entry], count: int) -> list[Entry]:
    groups = groups_of(real)
    groups["semantic"] = logit(np.clip(groups["semantic"], 1e-3, 1 - 1e-3))
    mixture = GaussianMixture(4, reg_covar=1e-4, random_state=0)
    drawn, _ = mixture.fit(np.hstack(list(groups.values())).astype(float)).sample(count)
    ends = np.cumsum([part.shape[1] for part in groups.values()])[:-1]
    entries = []
    for number, row in enumerate(np.random.default_rng(0).permutation(drawn)):
        parts = dict(zip(groups, np.split(row, ends), strict=True))
        fields = {"id": record_id("generated", str(number)), "age": 20.0 + number % 70}
        record = real[number % len(real)].record.model_copy(update=fields)
        vectors = pack(parts | {"semantic": expit(parts["semantic"])})
        entries.append(Entry(id=record.id, version=1, record=record, vectors=vectors))
    return entries


def print_recall(archive: Archive, stored: list[Entry], queries: list[Entry]) -> None:
    weights, ids = weights_for(archive.store, "ct", "lung"), np.array([e.id for e in stored])
    found = measure.differences(groups_of(queries), groups_of(stored))
    totals = measure.weighted_sum(measure.relative(found, weights.usual), weights.weights)
    ages = np.array([entry.record.age for entry in stored])
    for age, passing in ((None, ages > 0), ("20-36", ages < 37), ("20", ages == 20)):
        shares = []
        for query, row in zip(queries, totals, strict=True):
            example = Example(embedding_version(query.record), query.vectors)
            hits = archive.engine.search(Query(age=age, limit=10), lambda _, e=example: e).hits
            best = ids[passing][np.argpartition(row[passing], 10)[:10]]
            shares.append(len({hit.id for hit in hits} & set(best)) / 10)
        print(f"Recall@10 where {passing.mean():.0%} pass: {np.mean(shares):.3f}")


def drawing(row: dict) -> bytes:
    with Image.open(LUNG / row["mask"]) as mask:
        outline = max(find_contours(np.pad(np.asarray(mask) > 0, 1), 0.5), key=len)[:, ::-1] - 0.5
    image = base64.b64encode((LUNG / row["image"]).read_bytes()).decode()
    said = {name: row[name] for name in ("modality", "anatomy", "spacing_mm", "rescale_intercept")}
    return json.dumps(said | {"image": image, "outline": outline.tolist()}).encode()


def main(scratch: Path, count: int) -> None:
    real = {entry.record.source_id: entry for entry in real_entries(scratch / "lung", LUNG)}
    rows = rows_of(LUNG / "lesions.jsonl")
    unseen = [row for row in rows if is_held_back(row["patient"])][:100]
    stored = generated([real[r["id"]] for r in rows if not is_held_back(r["patient"])], count)
    with open_archive(scratch / f"lesions-{count}") as archive:
        if not archive.search(limit=0).total:
            live(archive.store).write(stored)
        print_recall(archive, stored, [real[row["id"]] for row in unseen])
    with serving("serve", "--data", archive.folder) as address, client_of(address) as ask:
        bodies = list(map(drawing, unseen))
        latencies("HTTP, a drawn outline", lambda body: ask("/api/lesions/search", body), bodies)
        latencies("Page, a drawn outline", lambda body: ask("/draw", body), bodies)
        latencies("HTTP, like a lesion", lambda e: ask("/api/search", like=e.id), stored[:100])
    with tempfile.TemporaryDirectory(dir=scratch) as folder:
        seconds, _ = timed_command("ingest", LUNG, "--data", folder)
        print(f"Ingest of {len(rows)} nodules: {len(rows) / seconds:.0f} a second")
        seconds, _ = timed_command("train", "terms", LUNG / "lesions.jsonl", "--data", folder)
        print(f"Training on them: {seconds:.0f} s")


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 100_000)
