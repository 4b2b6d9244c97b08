import json

import pytest

from tests.samples import by_source_id, fig, jats, picture, write_article

BY = '<permissions><license xlink:href="https://creativecommons.org/licenses/by/4.0/"/></permissions>'


def read(archive, folder, xml, images=()):
    archive.ingest(write_article(folder / "in", xml, images))
    return by_source_id(archive)


def write_bulk_version(root, version, figures, **metadata):
    name = f"PMC77.{version}"
    xml = jats("".join(fig(f, f"Version {version}", f"{f}.jpg") for f in figures), meta=BY)
    write_article(root / name, xml, [f"{f}.jpg" for f in figures], f"{name}.xml")
    listed = {"pmcid": "PMC77", "version": version, "license_code": "CC BY", "is_retracted": False}
    listed["media_urls"] = [f"s3://bucket/{name}/{f}.jpg?md5=0" for f in figures]
    (root / "metadata").mkdir(exist_ok=True)
    (root / "metadata" / f"{name}.json").write_text(json.dumps(listed | metadata))
    return root / name


def test_the_citation_and_the_citing_paragraphs_are_kept(archive, tmp_path):
    body = f'<p>See <xref rid="f1 f2">both</xref>.{fig("f1", "One")}</p><p>Unrelated.</p>'
    record = read(archive, tmp_path, jats(body, meta=BY, floats=fig("f2", "Two")), ["f1.jpg"])["f2"]
    assert record.model_dump(include=set(record.described()), exclude_defaults=True) == {
        "source_id": "f2", "label": "Figure f2", "caption": "Two", "mentions": ("See both.",),
        "title": "A study", "authors": ("First Author",), "journal": "Example Radiology",
        "year": 2021, "article": "PMC77", "doi": "10.1000/Example", "pmid": "55", "pmcid": "PMC77",
        "licence": "CC BY 4.0", "url": "https://doi.org/10.1000/Example", "image_name": "f2",
    }  # fmt: skip


@pytest.mark.parametrize(
    ("markup", "words"),
    [
        ("<bold>A</bold>xial T<sub>2</sub> <italic>in</italic> <italic>vivo</italic>", "Axial T2 in vivo"),
        ("Signs:<list><list-item><p>cyst</p></list-item><list-item><p>mass</p></list-item></list>", "Signs: cyst mass"),
        ("left<break/>right<!-- hidden --> side", "left right side"),
        ("5&nbsp;&micro;m &agr;&ndash;&beta; &amp;lt; &lt;", "5 µm α–β &lt; <"),
        (
            "At <inline-formula><alternatives><tex-math>x</tex-math><mml:math><mml:mi>p</mml:mi>"
            "<mml:mo>=</mml:mo><mml:mfrac><mml:mn>1</mml:mn><mml:mn>2</mml:mn></mml:mfrac></mml:math>"
            '<inline-graphic xlink:href="e1"/></alternatives></inline-formula> only',
            "At p=1/2 only",
        ),
    ],
)  # fmt: skip
def test_a_caption_keeps_all_its_words_and_spaces(archive, tmp_path, markup, words):
    assert read(archive, tmp_path, jats(fig("f1", markup)))["f1"].caption == words


def test_members_of_a_group_share_its_caption(archive, tmp_path):
    group = f"<fig-group><caption><title>Both.</title></caption>{fig('a', 'Left')}{fig('b', 'Right')}</fig-group>"
    captions = {name: r.caption for name, r in read(archive, tmp_path, jats(group)).items()}
    assert captions == {"a": "Both. Left", "b": "Both. Right"}


def test_each_picture_of_a_figure_is_found(archive, tmp_path):
    xml = jats(fig("f1", "Two parts", "a", '<graphic xlink:href="b"/>'))
    records = read(archive, tmp_path, xml, ["a.png", "b.png"])
    assert {name: r.image_name for name, r in records.items()} == {"f1": "a.png", "f1~2": "b.png"}


@pytest.mark.parametrize(
    ("link", "file"),
    [("x.1.g001", "x.1.g001.jpg"), ("F1.tif", "f1.JPG"), ("f%201.eps", "graphic/f 1.png")],
)
def test_the_file_is_found_whatever_the_link_calls_it(archive, tmp_path, link, file):
    records = read(archive, tmp_path, jats(fig("f1", "One", link)), [file])
    assert [r.image_name for r in records.values() if r.image] == [file.rpartition("/")[2]]
    assert len(records) == 1


def test_the_full_image_is_preferred_to_the_thumbnail(archive, tmp_path):
    folder = write_article(tmp_path / "in", jats(fig("f1", "One", "f1.gif")), ["f1.gif", "e1.gif"])
    picture(0, (400, 300)).save(folder / "f1.jpg", quality=5)
    archive.ingest(folder)
    assert [record.image_name for record in archive.export()] == ["f1.jpg"]


def test_a_figure_with_no_file_is_searchable_marked_and_counted(archive, tmp_path):
    tally = archive.ingest(write_article(tmp_path / "in", jats(fig("f1", "CT of a pneumothorax"))))
    results = archive.search("pneumothorax")
    assert (tally.missing_images, tally.failed) == (1, 0)
    assert (results.hits[0].image_missing, results.hits[0].modality) == (True, "ct")
    assert results.facets["image_missing"] == {"true": 1}


@pytest.mark.parametrize("runs", [[["full"], ["text"]], [["full", "text"]], [["text", "full"]]])
def test_a_text_only_copy_does_not_cost_a_figure_its_image(archive, tmp_path, runs):
    write_article(tmp_path / "full", jats(fig("f1", "One")), ["f1.jpg"])
    write_article(tmp_path / "text", jats(fig("f1", "One")))
    for names in runs:
        archive.ingest(*(tmp_path / name for name in names))
    assert [record.image_missing for record in archive.export()] == [False]


def test_a_reprinted_figure_does_not_get_the_articles_licence(archive, tmp_path):
    own = "<permissions><copyright-statement>Reprinted by permission</copyright-statement></permissions>"
    records = read(
        archive, tmp_path, jats(fig("f1", "Ours") + fig("f2", "Theirs", extra=own), meta=BY)
    )
    assert {name: r.reusable for name, r in records.items()} == {"f1": True, "f2": False}


@pytest.mark.parametrize("order", [(2, 10), (10, 2), None])
def test_the_newest_version_wins_in_any_order(archive, tmp_path, order):
    root = tmp_path / "bulk"
    folders = {
        2: write_bulk_version(root, 2, ["f1", "f2"]),
        10: write_bulk_version(root, 10, ["f1", "f3"]),
    }
    for path in [folders[version] for version in order] if order else [root]:
        archive.ingest(path)
    captions = {name: record.caption for name, record in by_source_id(archive).items()}
    assert captions == {"f1": "Version 10", "f3": "Version 10"}
    assert archive.search("version").total == 2


def test_an_article_that_gains_a_doi_is_not_doubled(archive, tmp_path):
    archive.ingest(
        write_article(tmp_path / "manuscript", jats(fig("f1", "Old"), ids=[("pmc", "77")]))
    )
    archive.ingest(write_article(tmp_path / "published", jats(fig("f1", "New"))))
    assert [record.caption for record in archive.export()] == ["New"]


@pytest.mark.parametrize(
    ("metadata", "expected"),
    [
        ({}, ("CC BY 4.0", True, False)),
        ({"license_code": None, "is_retracted": True}, (None, False, True)),
        ({"license_code": "TDM"}, ("TDM", False, False)),
    ],
)
def test_the_bulk_metadata_gives_licence_and_retraction(archive, tmp_path, metadata, expected):
    archive.ingest(write_bulk_version(tmp_path / "bulk", 1, ["f1"], **metadata))
    assert [(r.licence, r.reusable, r.retracted) for r in archive.export()] == [expected]


def test_a_retraction_in_the_article_itself_is_kept(archive, tmp_path):
    notice = '<related-article related-article-type="retraction-forward"/>'
    assert read(archive, tmp_path, jats(fig("f1", "One"), meta=notice))["f1"].retracted


def test_an_entity_reads_no_file(archive, tmp_path):
    (tmp_path / "private.txt").write_text("private")
    declared = (
        f'.dtd" [<!ENTITY x SYSTEM "{(tmp_path / "private.txt").as_uri()}"><!ENTITY y "own">]>'
    )
    xml = jats(fig("f1", "A &x; &y; B")).replace('.dtd">', declared)
    assert read(archive, tmp_path, xml)["f1"].caption == "A own B"


def test_broken_xml_is_a_failure_and_its_images_are_not_indexed_alone(archive, tmp_path):
    assert read(archive, tmp_path, jats(fig("f1", "One"))[:-20], ["f1.jpg"]) == {}
    [failure] = archive.failures()
    assert failure.place.endswith("article.nxml")
    assert "not well-formed" in failure.cause


def test_real_articles_from_many_publishers_are_read(archive, real_data):
    tally = archive.ingest(real_data / "articles")
    assert (tally.added, tally.missing_images, tally.failed) == (97, 60, 0)
    assert tally.passed_over == {}
    for record in (r for r in archive.export() if not r.source_id.startswith("pdf-")):
        assert all([record.title, record.authors, record.journal, record.year, record.doi])
        assert record.reusable
