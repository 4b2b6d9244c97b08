"""Words to stems. Both stores index these and nothing else, so they match the same records."""

import re
import unicodedata
from functools import lru_cache

import tantivy

Phrase = tuple[str, ...]

WORD = re.compile(r"([^\W_]+(?:[\u0300-\u036f\u00ad]+[^\W_]*)*(?:['’]s\b)?)")
FILLERS = frozenset(["a", "an", "and", "at", "by", "for", "in", "of", "on", "the", "to", "with"])

_LONGEST_WORD = 64
_SNOWBALL = (
    tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.raw()).filter(tantivy.Filter.stemmer("english"))
).build()
_FOLDER = (
    tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.raw()).filter(tantivy.Filter.ascii_fold())
).build()

# British spellings to American, then Greek and Latin endings that Snowball does not know. A rule
# that misfires does no harm, because it does so alike in a query and in a caption.
_RESPELLINGS = {
    r"ao+e(?=dem|soph)": "e",
    r"oo?e(?=dem|soph|str|tal|tus|le|li|b|a$|ic$)": "e",
    r"ae(?=[a-z])": "e",
    r"our(?<=[a-z]{3}our)(?=s?$|ed|ing|al|ous)": "or",
    r"re(?<=[a-z]{2}[bt]re)(?=[sd]?$)": "er",
    r"leuc": "leuk",
    r"disk": "disc",
    r"grey": "gray",
    r"sulph": "sulf",
    r"artefact": "artifact",
    r"ae$": "a",
    r"omata$": "oma",
    r"thoraces$": "thorax",
    r"sis(?<=[a-z]{3}sis)$": "ses",
}
_RESPELLED = re.compile("|".join(f"{pattern}()" for pattern in _RESPELLINGS))
_REPLACEMENTS = ("", *_RESPELLINGS.values())
_IN_US = "alveol bronch calcul embol foc fung glomerul gyr humer menisc nev nucle ram sulc thalam "
_IN_US += "thromb thromboembol toph vill"
_IN_UM = "acetabul atri diverticul hil labr osti sept sequestr"
_SINGULARS = {
    **{f"{root}i": f"{root}us" for root in _IN_US.split()},
    **{f"{root}a": f"{root}um" for root in _IN_UM.split()},
    **{f"{root}ices": f"{root}ex" for root in ("ap", "cort")},
    **{f"{root}ces": f"{root}x" for root in ("appendi", "cali", "caly", "vari")},
    "feet": "foot", "femora": "femur", "foramina": "foramen", "ganglia": "ganglion",
    "mets": "metastases", "phalanges": "phalanx", "teeth": "tooth", "testes": "testis",
}  # fmt: skip
# Snowball would make "pancreatitis" one with "pancreatic", "embolization" with "embolism", and
# "lateral" with "later". The forms between bars share a stem that no other word has.
_IZE = re.compile(r"(?<=[a-z]{2}[^aceiouv])i[sz](?:e[ds]?|ing|ations?)$")
_KEPT_APART = """abruption adhesive blocked calculous capitate clotting coiling
    collection|collections dilator|dilators echogenicity enteric extremity|extremities facing
    impacted|impaction|impactions insufficient lateral|laterally narrow nonenhancing obturator
    occluder|occluders occlusal perforator|perforators redness several stroking thinned|thinning"""
_OWN_STEMS = {
    word: f"{forms.split('|')[0]}_" for forms in _KEPT_APART.split() for word in forms.split("|")
}


@lru_cache(maxsize=10_000)
def stems(text: str) -> Phrase:
    return tuple(map(stem, WORD.findall(text)))


@lru_cache(maxsize=100_000)
def stem(word: str) -> str:
    letters = word[:_LONGEST_WORD].lower()
    if not (letters.isascii() and letters.isalnum()):
        decomposed = unicodedata.normalize("NFKD", letters).casefold()
        letters = "".join(filter(str.isalnum, re.sub(r"['’]s$", "", decomposed)))
        letters = "".join(_FOLDER.analyze(letters)).lower()
    letters = _RESPELLED.sub(lambda found: _REPLACEMENTS[found.lastindex or 0], letters)
    letters = _SINGULARS.get(letters, letters)
    if letters.endswith("itis"):
        return letters
    if ending := _IZE.search(letters):
        return f"{letters[: ending.start()]}iz"
    return _OWN_STEMS.get(letters) or "".join(_SNOWBALL.analyze(letters)) or "_"


def contains(phrase: Phrase, part: Phrase) -> bool:
    return any(phrase[at : at + len(part)] == part for at in range(len(phrase) - len(part) + 1))
