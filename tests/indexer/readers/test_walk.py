import os
import shutil
import tarfile
import zipfile

import pytest

from tests.samples import by_source_id, encoded, fig, jats, picture, write_article, write_manifest


def packed(folder, kind):
    return shutil.make_archive(
        folder.with_name(f"{folder.name}-packed"), kind, folder.parent, folder.name
    )


def zipped(path, members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as package:
        for name, data in members.items():
            package.writestr(name, data)
    return path


@pytest.mark.parametrize("kind", ["zip", "gztar"])
def test_a_package_gives_the_same_records_as_its_folder(archive, tmp_path, kind):
    folder = write_article(tmp_path / "PMC77", jats(fig("f1", "One")), ["f1.jpg"])
    assert archive.ingest(packed(folder, kind)).added == 1
    assert archive.ingest(folder).unchanged == 1
    assert [path.name for path in (archive.folder / "scratch").iterdir() if path.is_dir()] == []


def test_an_image_is_one_record_by_whichever_path_it_is_reached(archive, tmp_path):
    folder = tmp_path / "in" / "sub"
    folder.mkdir(parents=True)
    picture(0).save(folder / "a.PNG")
    (folder / "._a.PNG").write_bytes(b"resource fork")
    for path in (folder / "a.PNG", folder, folder.parent):
        assert archive.ingest(path, path).failed == 0
    assert list(by_source_id(archive)) == ["sub/a.PNG"]


def test_a_folder_with_a_manifest_does_not_double_its_images(archive, tmp_path):
    write_manifest(tmp_path / "in" / "z", [{"id": "listed", "image": "../a.png"}])
    for seed, name in enumerate(["a.png", "b.png"]):
        picture(seed).save(tmp_path / "in" / name)
    (tmp_path / "in" / "other.csv").write_text("dose,count\n1,2\n")
    assert archive.ingest(tmp_path / "in").passed_over == {".csv": 1}
    assert set(by_source_id(archive)) == {"listed", "b.png"}


def test_the_data_folder_is_never_read_as_a_source(archive, tmp_path):
    picture(0).save(tmp_path / "a.png")
    picture(1).save(archive.folder / "modality-confusion.png")
    assert archive.ingest(tmp_path).added == 1


@pytest.mark.parametrize(
    ("members", "cause"),
    [
        ({"../escape.png": b"x"}, "outside the package"),
        ({"a\\..\\..\\escape.png": b"x"}, "outside the package"),
        ({"m.csv": "image,caption\n../../../../../outside.png,x\n"}, "outside the package"),
    ],
    ids=["member", "backslashes", "row"],
)
def test_a_package_stays_within_its_limits(archive, tmp_path, members, cause):
    picture(0).save(tmp_path / "outside.png")
    assert archive.ingest(zipped(tmp_path / "p.zip", members)).added == 0
    assert cause in archive.failures()[0].cause
    assert not list(tmp_path.rglob("escape.png"))


@pytest.mark.parametrize(("depth", "added"), [(3, 1), (4, 0)])
def test_packages_nest_three_deep(archive, tmp_path, depth, added):
    members = {"a.png": encoded(picture(0))}
    for _ in range(depth):
        members = {"p.zip": zipped(tmp_path / "p.zip", members).read_bytes()}
    tally = archive.ingest(tmp_path / "p.zip")
    assert (tally.added, tally.failed) == (added, 1 - added)


@pytest.mark.parametrize("kind", ["zip", "gztar"])
def test_a_package_cut_short_gives_nothing(archive, tmp_path, kind):
    folder = write_article(tmp_path / "PMC77", jats(fig("f1", "One")), ["f1.png"])
    package = tmp_path / packed(folder, kind)
    package.write_bytes(package.read_bytes()[:-2000])
    assert archive.ingest(package).added == 0
    assert "cannot be unpacked" in archive.failures()[0].cause


def test_links_and_absolute_names_in_a_package_lead_nowhere(archive, tmp_path):
    (outside := tmp_path / "outside").mkdir()
    picture(0).save(tmp_path / "a.png")
    with tarfile.open(tmp_path / "p.tar", "w") as package:
        for name, kind, target in (
            ("link", tarfile.SYMTYPE, outside),
            ("b.png", tarfile.SYMTYPE, tmp_path / "a.png"),
            ("c.png", tarfile.LNKTYPE, tmp_path / "a.png"),
        ):
            link = tarfile.TarInfo(name)
            link.type, link.linkname = kind, str(target)
            package.addfile(link)
        for name in ("link/a.png", f"{outside}/a.png"):
            package.add(
                tmp_path / "a.png",
                filter=lambda entry, name=name: entry.replace(name=name, deep=False),
            )
    assert archive.ingest(tmp_path / "p.tar").added == 2
    assert not list(outside.iterdir())


def test_a_pipe_is_not_read_and_a_broken_link_is_reported(archive, tmp_path):
    (folder := tmp_path / "in").mkdir()
    for name in ("a.csv", "a.xml", "a.zip"):
        os.mkfifo(folder / name)
    (folder / "b.csv").symlink_to(folder / "gone.csv")
    assert archive.ingest(folder).failed == 1


def test_any_reading_removes_what_a_killed_one_left_unpacked(archive, tmp_path):
    (left := archive.folder / "scratch" / "killed" / "files").mkdir(parents=True)
    picture(0).save(tmp_path / "a.png")
    assert archive.ingest(tmp_path / "a.png").added == 1
    assert not left.parent.exists()
