"""The manual's commands run, it names every option, and its links lead somewhere."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
import typer
from PIL import Image
from pydicom import uid

from radsift.api import open_archive
from radsift.api.cli import app
from tests import heads, studies
from tests.phantoms import write_phantoms
from tests.processes import radsift_here
from tests.samples import fig, jats, picture, write_article

ROOT = Path(__file__).parents[2]
PAGES = {page.name: page for page in (ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md")))}
# These never end, need a cluster, or take an hour. Other tests run them, so here they are parsed.
NOT_RUN = {"serve", "demo", "worker", "submit", "replay", "migrate", "--rebuild"}
OWL = """<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"
 xmlns:rdfs="http://www.w3.org/2000/01/rdf-schema#" xmlns:owl="http://www.w3.org/2002/07/owl#">
<owl:Class rdf:about="#a"><rdfs:label>halo sign</rdfs:label></owl:Class>
<owl:Class rdf:about="#b"><rdfs:label>reversed halo</rdfs:label><rdfs:subClassOf rdf:resource="#a"/>
</owl:Class></rdf:RDF>"""


def commands_in(page):
    blocks = re.findall(r"```sh\n(.*?)```", page.read_text().replace("\\\n", ""), re.DOTALL)
    lines = (shlex.split(line, comments=True) for block in blocks for line in block.splitlines())
    return [[word for word in line[1:] if word != "&"] for line in lines if line[:1] == ["radsift"]]


@pytest.fixture(scope="module")
def desk(tmp_path_factory):
    """A folder with every file that the manual names, and an archive."""
    folder = tmp_path_factory.mktemp("desk")
    write_phantoms(folder, range(24))
    shutil.copy(folder / "0.png", folder / "nodule.png")
    shutil.copy(folder / "0-mask.png", folder / "mask.png")
    studies.saved(
        folder / "slice.dcm",
        uid.CTImageStorage,
        studies.box(0, 0, 9, 9, (96, 96)).astype("i2"),
        Modality="CT",
    )
    pairs = (f"p{a},p{b},{3 if (a - b) % 4 == 0 else 1}\n" for a in range(24) for b in range(a))
    (folder / "pairs.csv").write_text("a,b,grade\n" + "".join(pairs))
    heads.write_cohort(folder).rename(folder / "scans.jsonl")
    for name in ("study", "scans"):
        studies.write_ct(folder / name)
    studies.write_aim(
        folder / "outlines" / "a.xml",
        studies.aim_markup("Polyline", [(5, 5), (20, 5), (20, 20)]),
    )
    shutil.make_archive(folder / "outlines", "zip", folder / "outlines")
    write_article(folder / "articles" / "a", jats(fig("f1", "Axial CT")), ["f1.jpg"])
    shutil.make_archive(folder / "PMC123", "gztar", folder / "articles")
    (folder / "photos").mkdir()
    two_panels = Image.new("RGB", (410, 200), "white")
    for seed in range(12):
        picture(seed).save(folder / "photos" / f"{seed}.png")
        two_panels.paste(picture(seed, (200, 200)), (seed % 2 * 210, 0))
    two_panels.save(folder / "example.jpg")
    rows = "".join(
        f"photos/{n}.png,CT of a renal stone,{n},{('ct', 'mri')[n % 2]}\n" for n in range(12)
    )
    for name in ("figures.csv", "labelled.csv"):
        (folder / name).write_text(f"image,caption,article,reference_modality\n{rows}")
    (folder / "stored.csv").write_text("image,caption\nexample.jpg,(A) CT. (B) MRI.\n")
    for name in ("cert.pem", "key.pem"):
        (folder / name).touch()
    (folder / "RadLex.owl").write_text(OWL)
    with open_archive(folder / "radsift-data") as archive:
        archive.ingest(folder / "stored.csv", write_phantoms(folder / "stored", range(4)))
    return folder


@pytest.mark.parametrize("name", [name for name, page in PAGES.items() if commands_in(page)])
def test_a_pages_commands_run(name, desk, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(desk, tmp_path / "desk"))
    with open_archive("radsift-data") as archive:
        ids = [
            hit.id
            for hit in archive.search(kind="figure" if name == "panels.md" else "lesion").hits
        ]
    for command in commands_in(PAGES[name]):
        unused = iter(ids)
        words = [next(unused) if word == "ID" else word for word in command]
        if NOT_RUN.isdisjoint(words):
            radsift_here(*(word for word in words if word != "--json"))
        else:
            typer.main.get_command(app).commands[words[0]].make_context(words[0], words[1:])


def test_every_command_and_option_is_in_the_manual():
    manual = "".join(page.read_text() for page in PAGES.values())
    commands = list(typer.main.get_command(app).commands.items())
    for name, command in commands:
        commands += [(f"{name} {sub}", c) for sub, c in getattr(command, "commands", {}).items()]
        assert f"radsift {name}" in manual
        for option in (o for p in command.params for o in p.opts if o.startswith("--")):
            assert option in manual, f"{name} {option}"


def test_every_link_names_a_file_and_a_heading_that_exist():
    for page in PAGES.values():
        for file, anchor in re.findall(r"\]\((?!http)([^)#\s]*)#?([^)\s]*)\)", page.read_text()):
            target = page.parent / file if file else page
            assert target.exists(), f"{page.name}: {file}"
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE) if anchor else [""]
            anchors = [re.sub(r"[^\w-]", "", text.lower().replace(" ", "-")) for text in headings]
            assert anchor in anchors, f"{page.name}: {file}#{anchor}"
