"""Negation beside negspacy, and age and sex, on the model-labelled rows in `labels/`.

pip install negspacy; python -m benchmarks.captions
"""

import csv
import time
from collections.abc import Callable
from pathlib import Path

import negspacy.negation  # noqa: F401
import spacy

from benchmarks.corpus import DATA, rows_of
from radsift.classifiers.captions.negation import scopes
from radsift.classifiers.captions.statements import statements

# The later rows were drawn and labelled once the rules were fixed.
_SETS = ("tuning", "held-out", "later")
_TIMED = 5_000

_NLP = spacy.blank("en")
_NLP.add_pipe("sentencizer")
_NEGEX = _NLP.create_pipe("negex")


def radsift_denies(text: str, start: int, end: int) -> bool:
    return any(s.kind == "negated" and s.start < end and start < s.end for s in scopes(text))


def negspacy_denies(text: str, start: int, end: int) -> bool:
    """With its clinical term set, and given the mention, so that it runs no entity model."""
    document = _NLP(text)
    document.ents = [document.char_span(start, end, "finding", alignment_mode="expand")]
    return _NEGEX(document).ents[0]._.negex


def labels(name: str, part: str) -> list[dict[str, str]]:
    with (Path(__file__).parent / "labels" / name).open() as file:
        return [row for row in csv.DictReader(file) if row["set"] == part]


def scores(pairs: list[tuple[object, object]]) -> str:
    """Of (found, true) pairs, in which None is no answer. A wrong answer counts against both."""
    right = sum(found == true for found, true in pairs if true is not None)
    answered, present = (sum(pair[side] is not None for pair in pairs) for side in (0, 1))
    return (
        f"precision {right}/{answered} = {right / answered:.3f}, "
        f"recall {right}/{present} = {right / present:.3f}, "
        f"F {2 * right / (answered + present):.3f}"
    )


def cpu_ms(work: Callable[[dict], object], rows: list[dict]) -> str:
    started = time.process_time()
    for row in rows:
        work(row)
    return f"{(time.process_time() - started) / len(rows) * 1000:.3f} ms a caption"


def main() -> None:
    captions = {row["id"]: row for row in rows_of(DATA / "captions.jsonl.gz")}
    timed = list(captions.values())[:: len(captions) // _TIMED]
    captions |= {row["id"]: row for row in rows_of(DATA / "figures" / "figures.jsonl")}
    for denies in (radsift_denies, negspacy_denies):
        for part in _SETS:
            pairs = []
            for row in labels("negation.csv", part):
                found = denies(captions[row["id"]]["caption"], int(row["start"]), int(row["end"]))
                pairs.append((found or None, row["negated"] == "1" or None))
            print(denies.__name__, part, scores(pairs))
        print(denies.__name__, cpu_ms(lambda row, f=denies: f(row["caption"], 0, 1), timed))

    def stated(row: dict):
        return statements(row["caption"], row.get("title") or "")

    for part in _SETS:
        rows = [(stated(captions[row["id"]]), row) for row in labels("patients.csv", part)]
        ages = [(found.age, float(row["age"]) if row["age"] else None) for found, row in rows]
        print("age", part, scores(ages))
        print("sex", part, scores([(found.sex, row["sex"] or None) for found, row in rows]))
    print("age, sex, anatomy and terms", cpu_ms(stated, timed))


if __name__ == "__main__":
    main()
