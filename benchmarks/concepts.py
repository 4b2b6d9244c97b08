"""Relevant captions missed, and precision, beside plain stemmed BM25.

`concepts.csv` holds model-labelled judgements, by line of queries.txt: 2 if the caption states the
thing, 1 if it is otherwise about it, and 0 if not or if it denies it. Each query's pool has every
hit of each ranking below, and of a broad regular expression. The lexicon was tuned on the odd lines
alone. A caption that was never judged counts as not relevant, and is reported.
"""

import csv
import json
import sys
from collections import defaultdict
from pathlib import Path

import tantivy
from tantivy import Filter, Occur

from benchmarks.corpus import DATA, rows_of
from radsift.api import open_archive
from radsift.api.cli.output import print_table

DEPTH = 1_000
ANALYZER = (
    tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.simple())
    .filter(Filter.lowercase())
    .filter(Filter.stopword("english"))
    .filter(Filter.stemmer("english"))
    .build()
)


class PlainBm25:
    def __init__(self, rows: list[dict]) -> None:
        builder = tantivy.SchemaBuilder().add_text_field("stems", tokenizer_name="whitespace")
        self._schema = builder.add_text_field("id", stored=True).build()
        index = tantivy.Index(self._schema)
        with index.writer(50_000_000, 1) as writer:
            for row in rows:
                stems = " ".join(ANALYZER.analyze(row["caption"]))
                writer.add_document(tantivy.Document(stems=stems, id=row["id"]))
        index.reload()
        self._searcher = index.searcher()

    def ranking(self, query: str, occur: Occur, depth: int) -> list[str]:
        terms = [
            tantivy.Query.term_query(self._schema, "stems", s) for s in ANALYZER.analyze(query)
        ]
        found = self._searcher.search(
            tantivy.Query.boolean_query([(occur, t) for t in terms]), depth
        )
        return [self._searcher.doc(address)["id"][0] for _, address in found.hits]


def rankings(scratch: Path, queries: list[str]) -> dict[str, list[list[str]]]:
    rows = rows_of(DATA / "captions.jsonl.gz")
    scratch.mkdir(parents=True, exist_ok=True)
    lines = [
        json.dumps({"id": r["id"], "caption": r["caption"], "image": "none.jpg"}) for r in rows
    ]
    (manifest := scratch / "captions.jsonl").write_text("\n".join(lines))
    with open_archive(scratch / "data") as archive:
        archive.ingest(manifest, source="captions")
        ours = [[hit.source_id for hit in archive.search(q, limit=DEPTH).hits] for q in queries]
    plain = PlainBm25(rows)
    return {
        "Radsift": ours,
        "BM25, all words": [plain.ranking(query, Occur.Must, DEPTH) for query in queries],
        # Read to its end it would miss little, among thousands of hits that share one word.
        "BM25, any word, as many hits": [
            plain.ranking(query, Occur.Should, max(len(hits), 10))
            for query, hits in zip(queries, ours, strict=True)
        ],
    }


def scored(found: list[list[str]], grades: list[dict[str, int]], least: int) -> list[object]:
    relevant = [{id_ for id_, grade in judged.items() if grade >= least} for judged in grades]
    pairs = list(zip(found, relevant, strict=True))
    return [
        sum(map(len, relevant)),
        sum(len(wanted - set(hits)) for hits, wanted in pairs),
        f"{sum(len(wanted & set(hits[:10])) for hits, wanted in pairs) / len(pairs) / 10:.3f}",
        f"{sum(len(wanted & set(hits)) for hits, wanted in pairs) / sum(map(len, found)):.3f}",
        sum(len(set(hits) - judged.keys()) for hits, judged in zip(found, grades, strict=True)),
    ]


def main(scratch: Path) -> None:
    queries = (DATA / "queries.txt").read_text().splitlines()
    judged: dict[int, dict[str, int]] = defaultdict(dict)
    for row in csv.DictReader(Path(__file__).with_suffix(".csv").read_text().splitlines()):
        judged[int(row["query"])][row["id"]] = int(row["grade"])
    grades, found = [judged[n + 1] for n in range(len(queries))], rankings(scratch, queries)
    table = [["queries", "grades", "", "relevant", "missed", "P@10", "precision", "unjudged"]]
    for half, start in (("held out", 1), ("tuning", 0)):
        for least in (1, 2):
            table += [
                [half, f"{least}+", name, *scored(hits[start::2], grades[start::2], least)]
                for name, hits in found.items()
            ]
    print_table(table, text_columns=3)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
