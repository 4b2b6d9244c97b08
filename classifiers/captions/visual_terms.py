"""The visual semantic terms that a caption states, as the slugs that lesions have."""

import re
from dataclasses import dataclass

from radsift.classifiers.captions.cues import words

_LESIONS = words(
    """mass masses lesion lesions nodule nodules tumor tumors tumour tumours cyst cysts opacity
    opacities area areas focus foci collection collections node nodes metastasis metastases
    carcinoma cancer abscess hematoma haematoma hemangioma haemangioma adenoma meningioma neoplasm
    radiolucency lucency structure formation shadow growth swelling polyp granuloma"""
)
_MARGIN = r"(?:margins?|borders?|contours?|outlines?|edges?|boundary|boundaries)\b"
_ALSO = r"(?:(?:\w+(?:ed|ar|ct|th|rp|ly)|and|or|,|ill|well|outer|thick|thin) ){0,3}"
_ENHANCES = r"(?:\w+ly )?(?:contrast |gadolinium |post contrast )?enhanc\w+"
_MIXED = r"(?:heterogene?ous|inhomogene?ous|non ?homogene?ous)"
_EVEN = r"(?:homogene?ous)"


@dataclass(frozen=True)
class _Rule:
    slugs: tuple[str, ...]
    pattern: re.Pattern[str]
    needs_lesion: bool


def _margin(adjective: str) -> str:
    return rf"{adjective} {_ALSO}{_MARGIN}|{_MARGIN} (?:is|are|was|were) (?:\w+ly )?{adjective}"


def _pattern_of(adjective: str) -> str:
    return rf"{adjective}(?:ly)? {_ENHANCES}|enhanc\w+ (?:is |was )?{adjective}(?:ly)?(?= [.,;]|ly)"


# Slugs, the starts of words without which there is no match, and a pattern over plain words.
_SPECIFIC = (
    ("spiculated-margin", "spicul", r"spiculated|spiculations?|spicular"),
    ("microlobulated-margin", "microl lobula", r"micro ?lobulat\w+"),
    ("angular-margin", "angula", _margin("angula(?:r|ted)")),
    ("irregular-margin", "irregu", _margin("irregular") + "|irregularly marginated"),
    ("hypoechoic", "hypo hypoec", r"hypo ?echo(?:ic|genic|genicity)"),
    (
        "hypodense",
        "hypo hypode hypoat low",
        r"hypo ?(?:dens|attenuat)\w+|low (?:density|attenuat\w+)(?! lipo| poly)",
    ),
    ("water-density", "water fluid", r"(?:water|fluid) (?:like )?(?:density|attenuat\w+)(?! inv)"),
    ("soft-tissue-density", "soft", r"soft tissue (?:density|attenuat\w+)"),
    ("hypervascular", "hyperv hyper", r"hyper ?vascular\w*|hyper vascular"),
    (
        "subsolid",
        "subsol solid semiso ground ggn",
        r"(?:sub|semi|part) ?solid (?:\w+ ){0,2}(?:nodul|lesion|opacit)\w+|ggn"
        r"|ground glass (?:opacity |density )?nodules?|nodular ground glass",
    ),
    (
        "posterior-shadowing",
        "shadow",
        r"(?:acoustic(?:al)?|posterior|distal|dorsal) shadow(?:ing|s)?",
    ),
    (
        "posterior-enhancement",
        "acoust poster throug",
        r"(?:acoustic|posterior(?: echo)?) enhancement|(?:increased|enhanced) through transmission",
    ),
    ("echogenic-halo", "halo", r"(?:echogenic|hyper ?echoic) halo"),
    ("internal-nodules", "mural intram intern", r"(?:mural|intramural|internal) nodules?"),
    ("heterogeneous-enhancement", "enhanc", _pattern_of(_MIXED)),
    ("homogeneous-enhancement", "enhanc", _pattern_of(_EVEN)),
    (
        "peripheral-discontinuous-nodular-enhancement",
        "nodula globul",
        r"(?:peripheral|discontinuous) (?:, )?(?:nodular|globular) (?:\w+ )?enhancement"
        r"|(?:nodular|globular) (?:, )?peripheral (?:\w+ )?enhancement",
    ),
    ("centripetal-fill-in", "centri", r"centripetal(?:ly)? (?:\w+ )?(?:fill|enhanc)\w*"),
    ("nonenhancing", "nonenh enhanc unenha", r"(?:non|un) ?enhancing"),
    (
        "abuts-capsule-of-liver",
        "capsul",
        r"abut\w* (?:the )?(?:(?:liver|hepatic) capsule|capsule of the liver)",
    ),
)
# These words are said of other things too, so their sentence must name a lesion.
_GENERAL = (
    (
        "circumscribed-margin",
        "circum define demarc delimi margin sharp",
        r"(?<!poorly )(?<!ill )(?<!less )circumscribed|(?<!less )(?:well|sharply|clearly)"
        rf" (?:defined|demarcated|delimited|marginated)|{_margin('sharp')}",
    ),
    (
        "poorly-defined-margin indistinct-margin",
        "ill poorly indist unclea blurre",
        r"(?:ill|poorly) (?:defined|circumscribed|demarcated|marginated|delimited)"
        rf"|{_margin('(?:indistinct|unclear|blurred)')}",
    ),
    ("smooth-margin", "smooth", _margin("smooth") + "|smoothly marginated"),
    (
        "lobulated-margin",
        "lobula multil polylo",
        rf"(?<!micro )(?:multi|poly)?lobulat(?:ed|ions?)|lobular {_MARGIN}",
    ),
    ("lobular", "lobula", r"lobular (?:shaped?|mass|lesion|nodule|tumou?r)"),
    (
        "round",
        "round rounde roundi spheri",
        r"(?:round(?:ed|ish)?|spherical)(?! (?:ligament|window|cell|blue|of|the|foramen|\d))",
    ),
    ("ovoid", "oval ovoid", r"(?<!foramen )(?<!fossa )(?:oval|ovoid)(?! window)"),
    (
        "irregularly-shaped",
        "irregu",
        r"irregular(?:ly)? (?:in )?shaped?"
        rf"|irregular (?:(?!{_MARGIN}|wall|enhanc|with|of|in )\w+ |, )"
        r"{0,3}(?:mass|lesion|nodule|tumou?r)(?:e?s)?",
    ),
    ("calcified", "calcif", r"calcified|calcifications?"),
    ("heterogeneous", "hetero inhomo homoge nonhom", rf"{_MIXED}(?:ly)?(?! {_ENHANCES})"),
    ("homogeneous", "homoge", rf"{_EVEN}(?:ly)?(?! {_ENHANCES})"),
    (
        "enhancing",
        "enhanc",
        r"(?<!un )enhanc(?:ing|es)|(?:\w+ous|rim|ring|peripheral|intense|strong|avid|marked|mild"
        r"|moderate|nodular|arterial|shows?|showing) (?:contrast )?enhancement",
    ),
    ("solitary-lesion", "solita", r"solitary(?! fibrous| kidney| bone| plasma)"),
)
_KEY_LETTERS = 6


def _rules_by_key() -> dict[str, list[_Rule]]:
    rules: dict[str, list[_Rule]] = {}
    for table in (_SPECIFIC, _GENERAL):
        for slugs, keys, pattern in table:
            compiled = re.compile(rf"\b(?<!non )(?:{pattern})\b")
            for key in keys.split():
                rule = _Rule(tuple(slugs.split()), compiled, needs_lesion=table is _GENERAL)
                rules.setdefault(key, []).append(rule)
    return rules


_RULES = _rules_by_key()
TERMS = frozenset(slug for rules in _RULES.values() for rule in rules for slug in rule.slugs)


def terms_among(plain: list[str]) -> tuple[str, ...]:
    """From lower-case words and the marks `.`, `,` and `;`."""
    keys = _RULES.keys() & {word[:_KEY_LETTERS] for word in plain}
    if not keys:
        return ()
    text = " ".join(plain)
    of_lesions = " . ".join(s for s in text.split(" . ") if not _LESIONS.isdisjoint(s.split()))
    rules = [rule for key in keys for rule in _RULES[key]]
    matched = (r for r in rules if r.pattern.search(of_lesions if r.needs_lesion else text))
    return tuple(sorted({slug for rule in matched for slug in rule.slugs}))
