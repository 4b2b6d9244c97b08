import gzip

import pytest

from radsift.classifiers.errors import InputError
from radsift.indexer.vocabularies.files import read_vocabulary

FILES = {
    "terms.obo": """format-version: 1.2
[Term]
id: X:1
name: cyst
[Term]
id: X:2
name: renal cyst
synonym: "kidney cyst (disorder)" EXACT []
synonym: "lump" BROAD []
is_a: X:1 ! cyst
[Term]
id: X:3
name: old
is_obsolete: true
[Typedef]
id: part_of
name: part of""",
    "radlex.owl": """<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:r="r:"
  xmlns:rdfs="http://www.w3.org/2000/01/rdf-schema#" xmlns:owl="http://www.w3.org/2002/07/owl#">
<owl:Class rdf:about="RID1"><rdfs:label xml:lang="en">cyst</rdfs:label></owl:Class><!-- next -->
<owl:Class rdf:about="RID2"><rdfs:subClassOf rdf:resource="RID1"/></owl:Class>
<rdf:Description rdf:about="RID2"><r:Synonym>kidney cyst</r:Synonym>
  <r:Synonym xml:lang="de">Nierenzyste</r:Synonym><r:Preferred_name>renal cyst</r:Preferred_name>
</rdf:Description></rdf:RDF>""",
    "desc.xml": """<?xml version="1.0"?><!DOCTYPE DescriptorRecordSet SYSTEM "absent.dtd">
<DescriptorRecordSet><DescriptorRecord><DescriptorUI>D1</DescriptorUI>
  <DescriptorName><String>cyst</String></DescriptorName>
  <TreeNumberList><TreeNumber>C04</TreeNumber></TreeNumberList></DescriptorRecord>
<DescriptorRecord><DescriptorUI>D2</DescriptorUI>
  <DescriptorName><String>cyst, renal</String></DescriptorName>
  <TreeNumberList><TreeNumber>C04.1</TreeNumber></TreeNumberList><ConceptList>
  <Concept PreferredConceptYN="Y"><TermList><Term><String>kidney cyst</String></Term></TermList>
  </Concept><Concept PreferredConceptYN="N"><TermList><Term><String>lump</String></Term></TermList>
  </Concept></ConceptList></DescriptorRecord></DescriptorRecordSet>""",
    "d.bin": """*NEWRECORD
MH = cyst
MN = C04
*NEWRECORD
MH = cyst, renal
ENTRY = kidney cyst|T047|NON|EQV
PRINT ENTRY = lump|T047|NON|BRD
MN = C04.1""",
    "bioportal.csv": """Class ID,Preferred Label,Synonyms,Obsolete,Parents
1,cyst,,false,
2,renal cyst,kidney cyst,false,1|9
3,old,,true,1""",
    "rows.tsv": """id\tname\ttype\ttree number
1\tcyst\tname\tC04
2\tkidney cyst\texact-synonym
2\trenal cyst\tname\tC04.1
2\tlump\trelated-synonym""",
}
SAVED = {
    "": str.encode,
    ".gz": lambda text: gzip.compress(text.replace("\n", "\r\n").encode("utf-8-sig")),
}


@pytest.mark.parametrize("suffix", SAVED)
@pytest.mark.parametrize("name", FILES)
def test_every_format_gives_the_same_names_and_parents(tmp_path, name, suffix):
    (file := tmp_path / (name + suffix)).write_bytes(SAVED[suffix](FILES[name]))
    (parent_id, parent), (_, child) = read_vocabulary(file).items()
    assert (parent.names, child.names) == (["cyst"], ["renal cyst", "kidney cyst"])
    assert parent_id in child.parents


def test_mesh_trees_give_headings_and_their_parents(tmp_path):
    (file := tmp_path / "mtrees.bin").write_text("Cysts;C04\nRanula;C04.182\n")
    assert read_vocabulary(file)["Ranula"].parents == ["Cysts"]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.obo", b"format-version: 1.2\n", "no terms"),
        ("a.obo", b"[Term]\nid: 1\nname: caf\xe9", "not UTF-8"),
        ("a.owl", b"<a><b></a>", "not well-formed"),
        ("a.zip", b"PK\x03\x04", "unpack it"),
        ("a.obo.gz", b"[Term]", "damaged"),
        ("a.txt", b"some words", "not OBO, OWL or MeSH"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, name, content, message):
    (file := tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=message):
        read_vocabulary(file)
