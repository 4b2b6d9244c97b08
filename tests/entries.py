"""Entries made without the pipeline, for tests of the stores."""

import numpy as np

from radsift.indexer.items import record_id
from radsift.search.examples import Example
from radsift.search.record import Record
from radsift.search.store import Entry


def id_of(name):
    return record_id("test", str(name))


def unit_vector(seed):
    vector = np.random.default_rng(seed).normal(size=16)
    return (vector / np.linalg.norm(vector)).astype("<f2")


def entry(name, version=1, *, vector=None, embedding="e1", **fields):
    blank = {
        "source": "test", "reusable": False, "image": None, "image_missing": vector is None,
        "panels": (), "modality_confidence": None, "modality_votes": {},
        "models": {} if vector is None else {"embedding": embedding},
    }  # fmt: skip
    record = Record(id=id_of(name), source_id=str(name), **blank | fields)
    vectors = b"" if vector is None else vector.tobytes()
    return Entry(id=record.id, version=version, record=record, vectors=vectors)


def tombstone(name, version):
    return Entry(id=id_of(name), version=version)


def like(seed, embedding="e1"):
    """Stands for an uploaded image, in `Engine.search`."""
    return lambda _: Example(embedding, unit_vector(seed).tobytes())
