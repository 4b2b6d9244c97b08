"""Times the embedded deployment, beside ViT-B/32's forward pass. Needs the `train` extra.

python -m benchmarks.embedded SCRATCH_FOLDER [FIGURES]
"""

import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

import httpx

from benchmarks.corpus import DATA, distinct_figures
from benchmarks.timing import latencies, timed_command
from radsift.api import Archive, open_archive
from radsift.classifiers.modality.model import save_model
from radsift.indexer.models import MODALITY
from tests.processes import radsift, serving, started

_VIT = """
import time, timm, torch
model = timm.create_model("vit_base_patch32_clip_224", num_classes=512).eval()
images, times = torch.randn(32, 3, 224, 224), []
with torch.inference_mode():
    for _ in range(6):
        start = time.perf_counter(); model(images); times.append(time.perf_counter() - start)
print(32 / sorted(times[1:])[2])
"""


def change_model(archive: Archive, member: str) -> None:
    model = archive.models.modality()
    weights = model.weights | {member: model.weights[member] * 1.01}
    archive.models.install(MODALITY, partial(save_model, replace(model, weights=weights)))


def time_searches(archive: Archive, scratch: Path) -> None:
    queries = (DATA / "queries.txt").read_text().splitlines()
    ids = [hit.id for hit in archive.search(limit=50).hits]
    images = [(scratch / f"{number}.jpg").read_bytes() for number in range(50)]
    data = ("--data", archive.folder)
    latencies("radsift --help", radsift, ["--help"] * 10)
    latencies("radsift search WORDS", lambda q: radsift("search", q, *data), queries[:10])
    latencies("radsift search --like ID", lambda i: radsift("search", "--like", i, *data), ids[:10])
    files = [scratch / f"{number}.jpg" for number in range(10)]
    latencies("radsift search --like IMAGE", lambda f: radsift("search", "--like", f, *data), files)
    latencies("Python, words", archive.search, queries)
    latencies("Python, like a record", lambda id_: archive.search(like=id_), ids)
    with serving("serve", *data) as address, httpx.Client(base_url=address) as client:
        latencies("HTTP, words", lambda q: client.get("/api/search", params={"q": q}), queries)
        latencies("HTTP, like a record", lambda i: client.get(f"/api/search?like={i}"), ids)
        latencies("HTTP, like an upload", lambda x: client.post("/api/search", content=x), images)
        latencies("Page, words", lambda q: client.get("/", params={"q": q}), queries)


def main(scratch: Path, count: int) -> None:
    [manifest], [small] = distinct_figures(scratch, count), distinct_figures(scratch, 20)
    baseline = float(subprocess.check_output([sys.executable, "-c", _VIT]))
    print(f"ViT-B/32 forward pass: {baseline:.1f} a second")
    with tempfile.TemporaryDirectory(dir=scratch) as folder:
        print(
            f"Ingest of 20: {timed_command('ingest', small, '--data', f'{folder}/small')[0]:.1f} s"
        )
        seconds, megabytes = timed_command("ingest", manifest, "--data", folder)
        rate = count / seconds
        print(f"Ingest of {count}: {rate:.0f} a second, {rate / baseline:.1f}x, {megabytes:.0f} MB")
        again, _ = timed_command("ingest", manifest, "--data", folder)
        print(f"Ingest again, unchanged: {count / again:.0f} a second")
        with open_archive(folder) as archive:
            assert archive.search().total == count
            time_searches(archive, scratch)
            change_model(archive, "text")
        again, _ = timed_command("reindex", "--data", folder)
        print(
            f"Reindex, new text model: {count / again:.0f} a second, {seconds / again:.1f}x ingest"
        )
        with open_archive(folder) as archive:
            change_model(archive, "cnn")
        [more] = distinct_figures(scratch, 3_000)
        with started("reindex", "--data", folder, stderr=subprocess.DEVNULL) as reindex:
            time.sleep(3)
            beside = 3_000 / timed_command("ingest", more, "--data", folder)[0]
            assert reindex.poll() is None
        print(f"Ingest during a reindex of every image: {beside:.0f} a second, {beside / rate:.0%}")


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 20_000)
