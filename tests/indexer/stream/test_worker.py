"""Through the real broker and search server."""

import json
import re
import shutil
from pathlib import Path

import pytest

from radsift.api import RadsiftError, open_archive
from radsift.indexer.stream.messages import decode
from radsift.search.cluster.broker import Outgoing
from radsift.search.store import version_now
from tests.clusters import drain
from tests.keeping import traces
from tests.processes import radsift, radsift_json
from tests.samples import (
    PLANTED_NAME,
    by_source_id,
    fig,
    jats,
    picture,
    write_article,
    write_lesions,
    write_mixed,
)
from tests.topics import topic_messages

NOW = version_now()


def figure(name, version=NOW, **fields):
    figures = [{"source_id": name, "caption": "Axial CT"} | fields]
    return {"format": 1, "type": "figures", "version": version, "source": "s", "figures": figures}


def produce(archive, *messages):
    values = [json.dumps(m).encode() if isinstance(m, dict) else m for m in messages]
    archive.broker().send(archive.broker().ingest_topic, [Outgoing(b"key", v) for v in values])


def test_the_stream_gives_what_an_embedded_ingest_gives(cluster, archive, tmp_path):
    sources = write_mixed(tmp_path / "in"), write_lesions(tmp_path / "clinical", [{"id": "lesion"}])
    archive.ingest(*sources)
    shutil.copy(archive.folder / "pseudonym.key", cluster.folder)
    data = ("--data", cluster.folder)
    assert [radsift_json("submit", *sources, *data)["submitted"] for _ in range(2)] == [10, 10]
    assert (cluster.status().lag, cluster.status().records) == (18, 0)
    for folder in sources[0], sources[1].parent:
        shutil.rmtree(folder)
    done = radsift("worker", "--until-idle", *data)
    assert (done.returncode, cluster.status().lag) == (0, 0)
    assert "10 added, 10 unchanged" in done.stderr
    assert list(cluster.export()) == list(archive.export())
    for message in topic_messages(cluster, cluster.broker().ingest_topic):
        assert PLANTED_NAME.lower().encode() not in message.value.lower()
    # The rest is here because a search server expunges only once its index is 30 seconds old.
    delivered = [m.value for m in topic_messages(cluster, cluster.broker().ingest_topic)]
    lesion = cluster.record("lesion")
    radsift_json("submit", "--delete", "PMC77", "PMC11", "--patient", PLANTED_NAME, *data)
    cluster.broker().send(cluster.broker().ingest_topic, [Outgoing(None, v) for v in delivered])
    assert (drain(cluster).removed, cluster.failures()) == (4, [])
    assert sorted(by_source_id(cluster)) == ["b", "c", "d", "e", "f", "loose.png"]
    assert (cluster.check(), cluster.status().waiting_erasures) == ((6, []), 0)
    assert len([file for file in (tmp_path / "shared").rglob("*") if file.is_file()]) == 5
    assert traces(tmp_path / "shared", lesion.image.sha256) == []


def test_an_old_message_overwrites_nothing_and_revives_nothing(cluster):
    delete = {"format": 1, "type": "delete", "version": NOW + 2, "source": "s", "source_id": "gone"}
    produce(cluster, figure("kept", NOW), delete)
    drain(cluster)
    produce(
        cluster,
        figure("kept", NOW + 2),
        figure("kept", NOW + 1, caption="Old"),
        figure("gone", NOW + 1),
    )
    assert drain(cluster).outdated == 2
    assert {name: r.caption for name, r in by_source_id(cluster).items()} == {"kept": "Axial CT"}


def test_a_newer_edition_replaces_an_articles_figures(cluster, tmp_path):
    for edition, body in [
        (1, fig("f1", "1") + fig("f2", "1")),
        (3, fig("f1", "3")),
        (2, fig("f4", "2")),
    ]:
        cluster.submit(write_article(tmp_path / f"PMC77.{edition}", jats(body)))
    drain(cluster)
    assert {name: r.caption for name, r in by_source_id(cluster).items()} == {"f1": "3"}


def test_bad_messages_wait_with_their_cause_and_can_be_replayed(cluster, tmp_path):
    root = tmp_path / "root"
    root.mkdir()
    picture(0).save(tmp_path / "outside.png")
    (root / "link.png").symlink_to(tmp_path / "outside.png")
    (root / "later.png").write_text("not yet a picture")
    lesion = {
        "kind": "lesion",
        "source_id": "1",
        "patient": PLANTED_NAME,
        "image": {"sha256": "0" * 64},
    }
    clinical = {"format": 1, "type": "clinical", "version": NOW, "source": "s", "key_id": "0" * 24}
    bad = [
        (b"\xff{", "Invalid JSON"),
        (None, "Invalid JSON"),
        (figure("a") | {"format": 2}, "format"),
        (figure("a", NOW * 1000), "microseconds"),
        (figure("a", image={"sha256": "0" * 64}), "no image 000"),
        (figure("a", image={"path": str(tmp_path / "outside.png")}), "roots"),
        (figure("a", image={"path": "../outside.png"}), "roots"),
        (figure("a", image={"path": "link.png"}), "roots"),
        (clinical | {"record": lesion}, "patient"),
        (figure("later", image={"path": "later.png"}), "not an image"),
    ]
    cluster.images.put([("f" * 64, b"")])
    produce(cluster, *(message for message, _ in bad), figure("good"))
    with open_archive(cluster.folder, roots=[root]) as rooted:
        drain(rooted)
        letters = topic_messages(cluster, cluster.broker().dead_letter_topic)
        causes = sorted(
            (dict(x.headers)["origin"], dict(x.headers)["cause"].decode()) for x in letters
        )
        for (_, cause), (_, expected) in zip(causes, bad, strict=True):
            assert expected in cause
        assert PLANTED_NAME not in str(cluster.failures())
        assert (list(by_source_id(cluster)), cluster.status().dead_letters) == (["good"], 10)
        picture(1).save(root / "later.png")
        assert radsift_json("replay", "--data", cluster.folder) == {"replayed": 10}
        drain(rooted)
    status = cluster.status()
    assert (status.records, status.dead_letters, status.failures) == (2, 9, 9)


def test_a_producer_without_the_archives_key_sends_nothing(cluster, tmp_path):
    manifest = write_lesions(tmp_path / "in", [{}])
    cluster.submit(manifest)
    (tmp_path / "other").mkdir()
    shutil.copy(cluster.folder / "radsift.toml", tmp_path / "other")
    with (
        open_archive(tmp_path / "other") as other,
        pytest.raises(RadsiftError, match="pseudonym key"),
    ):
        other.submit(manifest)
    assert cluster.status().lag == 1


def test_the_manuals_messages_are_valid(archive, tmp_path):
    manual = (Path(__file__).parents[3] / "docs" / "messages.md").read_text()
    examples = re.findall(r"```json\n(.*?)```", manual, re.S)
    (tmp_path / "atlas").mkdir()
    (tmp_path / "atlas" / "17.png").touch()
    assert (
        len({decode(text.encode(), "manual", [tmp_path], archive.store).key for text in examples})
        == 3
    )
