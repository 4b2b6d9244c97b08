"""The age and sex of the one person whom a figure shows.

Nothing is given for a group, an animal, or patients who differ, and a fetus has no age.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from radsift.classifiers.captions.ages import ages
from radsift.classifiers.captions.cues import words

Sex = Literal["female", "male"]

_FEMALE = words("woman girl lady female she her primigravida multigravida primipara")
# Most captions have none of these, and need no closer look.
_HINT = re.compile(
    r"old|man|women|male|girl|boy|lady|gravida|primipara|year|yr|/[mfo]\b|\d ?y"
    r"|(?:^|[. ])(?:age|s?he\b|her\b|hi[sm]\b)"
)
_NOUN = re.compile(
    r"\b(?:(?:wo|gentle)?man(?![- ]made)|girl|boy|lady|(?:primi|multi)gravida|primipara"
    r"|(?:(?<=old[- ])|(?<=\ba ))(?:wo)?men)\b"
)
# "Male" is also said of animals, groups and anatomy in general, so it needs a person's context.
_ADJECTIVE = re.compile(
    r"(?P<person>(?:old|\d ?y|y/o|y\.o\.|\b(?:yo|y(?:ea)?rs?|months?|patient|case(?: \d+)?|sex"
    r"|gender|caucasian|elderly|young|aged|pregnant|healthy))[-,:( ]+(?:[\w+]+[- ]){0,2}?)?"
    r"\b(?P<sex>(?:fe)?male)\b"
    r"(?P<noun>[-,;/( ]+(?:aged? |\d+[- ]?(?:y|mo)|present|(?:(?:\w+ ){0,3}patient|child|infant"
    r"|neonate|newborn|baby|adolescent|volunteer|subject|smoker|athlete|cadaver|fo?etus|proband"
    r"|participant|with|who)\b))?"
)
_SHORTHAND = re.compile(
    r"(?<![^ (])\d\d(?: ?(?:yo|y/o|y\.o\.|yrs?|years?|year-old)[ /,]+|/)([mf])\b"
)
_PRONOUN = re.compile(
    r"\b(?:she|he|[Ss]he|He(?! [a-z]*(?:stain|gas))|[Hh]er(?![- ]?2)|his|(?<![a-z] )His(?! bundle)"
    r"|him)\b(?![-/])"
)
_KIN = re.compile(r"\b(?:mother|father|sister|brother|son|daughter|twin|wife|husband|or her)\b")
_GROUP = re.compile(
    r"\b(?:fe)?males\b|(?<!\ba )\b(?:wo)?men\b|\bmale (?:and|or|to) fe|\bfemale (?:and|or) ma"
)
_MANY = re.compile(
    r"\b(?:different|two|three|four|several|various|separate) (?:patients|cases|subjects)\b"
)
_ANIMAL = re.compile(
    r"\b(?:rats?|mouse|mice|murine|dogs?|cats?(?![- ](?:scan|scratch))|rabbits?|pig(?:let)?s?|swine"
    r"|sheep|lambs?|goats?|horses?(?![- ]?shoe)|foals?|colt|mare|gelding|stallion|cows?|cattle"
    r"|monkeys?|macaques?|baboons?|\w*fish|birds?|chick(?:en)?s?|turtles?|seals|lions?|elephants?"
    r"|animals?|neutered|spayed|castrated|terrier|retriever|shepherd dog|beagle|bitch|shorthair"
    r"|holotype|paratype|habitus of|sp\.|species|larvae?|flies|drosophila|worms?|seedlings?|plants?"
    r"|feline|equine|wild[- ]type|transgenic|littermates?)(?!\w)"
)
_HUMAN = re.compile(r"\b(?:patient|child|infant)\b")
_GROWN = re.compile(r"\b(?:agar|biofilm|cultures?|colon(?:y|ies)|medium|cells|grown)\b")
_STUDY = re.compile(
    r"\b(?:flow ?(?:chart|diagram)|kaplan|plots?|curves|trial|participants|cohort|randomi[sz]\w+"
    r"|groups|graphs|mean|adjusted|correlation|proportion|levels (?:at|in)"
    r"|questionnaire|confidence intervals?|error bars|sem|[pn] ?[<=] ?[.\d]+|each (?:wo)?man)\b"
)
_SOMEONE_ELSE = re.compile(
    r"\b(?:another|different|control|normal|healthy|volunteer|fo?etus|fo?etal|newborn|neonate|baby"
    r"|schematic|diagram|illustration|patients)\b"
)
_ONE_CASE = re.compile(
    r"\b(?:an?|one) (?:[\w.-]+ ){0,4}?(?:[\w-]*old|(?:wo)?man|boy|girl|(?:fe)?male)\b"
)


@dataclass(frozen=True)
class Patient:
    age_years: float | None = None
    sex: Sex | None = None


def patient_in(caption: str, title: str = "") -> Patient:
    """The title speaks for a caption that is silent, if it reports one case."""
    own = _described(caption)
    if own is None or (own.age_years is not None and own.sex):
        return own or Patient()
    if not _ONE_CASE.search(title.lower()) or not (case := _described(title)):
        return own
    lowered = caption.lower()
    is_same = own.age_years in (None, case.age_years) and own.sex in (None, case.sex)
    if not is_same or any(
        other.search(lowered) for other in (_SOMEONE_ELSE, _KIN, _STUDY, _ANIMAL)
    ):
        return own
    return case


def _described(text: str) -> Patient | None:
    """None if the text is about several people, or about no person."""
    if not _HINT.search(text.lower()):
        return Patient()
    # Captions often run a heading into their text: "in a womanCT shows".
    spaced = re.sub(r"(?<=man|ale|boy|irl|old)(?=[A-Z])", " ", text)
    lowered = re.sub(r"[‐-―−]", "-", " ".join(spaced.lower().split()))
    firm, loose = ages(lowered)
    nouns = set(_NOUN.findall(lowered))
    sexes = {_sex(noun) for noun in nouns} | set(_adjectives(lowered))
    if not (firm or loose or sexes or _PRONOUN.search(text)):
        return Patient()
    is_human = nouns or _HUMAN.search(lowered)
    # Days and weeks are as often the age of a culture.
    if (
        not (is_human or sexes)
        and 0 < max(firm + loose, default=0) < 0.1
        and _GROWN.search(lowered)
    ):
        return None
    if _MANY.search(lowered) and len(firm) < 2:
        return None
    if (not is_human and _ANIMAL.search(lowered)) or (not firm and _STUDY.search(lowered)):
        return None
    if not firm and _GROUP.search(lowered):
        return None
    if not sexes and not _KIN.search(lowered):
        sexes = {_sex(pronoun.lower()) for pronoun in _PRONOUN.findall(text)}
    stated = set(firm or loose)
    found = Patient(
        stated.pop() if len(stated) == 1 else None, next(iter(sexes)) if len(sexes) == 1 else None
    )
    return found if found != Patient() else None


def _adjectives(lowered: str) -> Iterator[Sex]:
    if "male" in lowered:
        for match in _ADJECTIVE.finditer(lowered):
            is_plural = re.match(r" (?:patients|subjects|volunteers)", lowered[match.end() :][:12])
            if (match["person"] or match["noun"]) and not is_plural:
                yield _sex(match["sex"])
    for letter in _SHORTHAND.findall(lowered):
        yield "female" if letter == "f" else "male"


def _sex(word: str) -> Sex:
    return "female" if word in _FEMALE or word == "women" else "male"
