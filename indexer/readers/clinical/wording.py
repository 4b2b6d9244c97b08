"""Free text may name anyone, so only words that are known to be medical are kept of it.

`words.txt` has a word on each line, or a pair. A word that is also a name, such as Hodgkin or
brown, is listed only in pairs: "hodgkin lymphoma", "brown tumor".
"""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from radsift.classifiers.errors import RadsiftError

OWN_WORDS_FILE = "clinical-words.txt"
GAP = "[…]"

_LONGEST_CHARACTERS = 2_000
# A date, a telephone number or an address stays in one piece, and so is judged as one.
_WORD = re.compile(r"[^\W_]+(?:(?:(?<=\d)[-/.:, ](?=\d)|[@.](?=\w)|['’](?=\w))[^\W_]+)*")
_GRADE = re.compile(r"\d[a-d]?|[ivx]{1,4}[abc]?|[cp]?(?:[tnmgcls]\d{1,2}[a-d]?){1,3}|\d\d?[mc]m")
_TITLES = frozenset(["mr", "mrs", "ms", "miss", "dr", "prof", "mister", "doctor", "named"])
_ROOTS = re.compile(
    r"(?:adeno|angio|chondro|cysto|extra|fibro|hemato|hepato|hyper|hypo|inter|intra|lipo|lympho"
    r"|macro|micro|multi|myo|neuro|non|osteo|para|peri|post|pre|pseudo|sub)(.{5,})"
)
_BRITISH = (("ae", "e"), ("oe", "e"), ("our", "or"), ("ise", "ize"), ("tre", "ter"))
_ENDINGS = (("s", ""), ("es", "is"), ("ed", ""), ("ing", ""), ("osis", "oma"))


@dataclass(frozen=True)
class Wording:
    own_words: frozenset[str] = frozenset()

    @classmethod
    def of_site(cls, data: Path) -> "Wording":
        if not (file := data / OWN_WORDS_FILE).exists():
            return cls()
        try:
            text = unicodedata.normalize("NFC", file.read_text("utf-8-sig"))
            return cls(frozenset(map(folded, _WORD.findall(text))))
        except (OSError, UnicodeError):
            raise RadsiftError(f"{file} cannot be read as UTF-8 text.") from None

    def knows(self, word: str) -> bool:
        """A folded word, in British spelling too, or with a usual ending or prefix."""
        if word in self.own_words or _GRADE.fullmatch(word):
            return True
        spelled = re.sub(r"(?<=\D)\d\d?$", "", word)  # As in "lesion2".
        for british, american in _BRITISH if len(word) > 5 else ():
            spelled = spelled.replace(british, american)
        stems = [
            spelled.removesuffix(end) + start for end, start in _ENDINGS if spelled.endswith(end)
        ]
        forms = {word, spelled, *(stem for stem in stems if len(stem) > 5)}
        forms.update(found[1] for form in list(forms) if (found := _ROOTS.fullmatch(form)))
        return not _listed().isdisjoint(forms)

    def names_in(self, names: Iterable[str]) -> frozenset[str]:
        """Every word of a person's name, and those words of an id that are not medical."""
        found = set()
        for name in names:
            is_person = "^" in name and not re.search(r"\d", name)
            words = [word for word in letter_runs(name) if len(word) > 2]
            found |= {word for word in words if is_person or not self.knows(word)}
        return frozenset(found)

    def kept(self, text: str | None, names: frozenset[str]) -> str | None:
        """With a gap for each run of other words. None if no word of its own is left."""
        text = (text or "")[:_LONGEST_CHARACTERS]
        found = list(_WORD.finditer(text))
        words = ["", *(folded(word[0]) for word in found), ""]
        pieces: list[str] = []
        end = 0
        for match, before, word, after in zip(found, words, words[1:], words[2:], strict=False):
            is_paired = not _listed().isdisjoint((f"{before} {word}", f"{word} {after}"))
            is_kept = (
                (is_paired or self.knows(word)) and word not in names and before not in _TITLES
            )
            between, end = text[end : match.start()], match.end()
            if is_kept or pieces[-1:] != [GAP]:
                pieces += [between, match[0] if is_kept else GAP]
        kept = " ".join(("".join(pieces) + text[end:]).replace("_", " ").split())
        return kept[:_LONGEST_CHARACTERS] if re.search(r"[^\W\d]", kept) else None


def letter_runs(text: str) -> list[str]:
    return re.findall(r"[^\W\d_]+", folded(text))


def folded(text: str) -> str:
    """In lower case, without accents or a possessive ending."""
    plain = unicodedata.normalize("NFKD", re.sub(r"['’]s$", "", text.casefold()))
    return "".join(character for character in plain if not unicodedata.combining(character))


@cache
def _listed() -> frozenset[str]:
    lines = (Path(__file__).parent / "words.txt").read_text("utf-8").splitlines()
    return frozenset(line for line in lines if not line.startswith("#"))
