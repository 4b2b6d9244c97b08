"""How far a cue reaches: over the noun phrases that it governs, and not over where they are.

"No filling of the aneurysm" denies the filling and leaves the aneurysm. Every function takes a
window of words and gives places in it.
"""

from radsift.classifiers.captions.cues import (
    ASSERTING,
    AUXILIARIES,
    CARRIERS,
    CHANGES,
    DETERMINERS,
    PREPOSITIONS,
    STOPS,
    words,
)

_OR = words("or nor")
_JOINS = _OR | {",", "and"}
_EXAMPLES = words("including like such /")
_POINTING = words("suggestive suspicious indicative typical characteristic concerning diagnostic")
_AGREEING = words("consistent compatible suggesting indicating")
_SIGNS = CARRIERS | words("lesion lesions change changes abnormality abnormalities uptake mass")
_TECHNIQUE = words("contrast gadolinium suppression saturation")
_OF_CONTRAST = words(
    "enhancement extravasation leak leakage filling uptake medium material agent blush flow or"
    " excretion passage opacification"
)
_LINKING = words("be that representing represents due secondary related caused :")
_POINTERS = words("arrow arrows arrowhead arrowheads asterisk star circle left right a b c d")
# Verbs that can describe a subject: "the previously noted mass", "the mass seen on CT".
_DESCRIBING = words("seen noted identified observed demonstrated shown found located")
_LONGEST_ITEM = 4


def following(window: list[str]) -> list[int]:
    """The words governed by a cue that stands just before the window."""
    window = _clause(window)
    covered, is_covering, depth = list[int](), True, 0
    for at, word in enumerate(window):
        before = window[at - 1] if at else ""
        if word in ("(", ")"):
            depth += 1 if word == "(" else -1
        elif depth:
            # One word in brackets is the finding's abbreviation.
            is_alone = before == "(" and window[at + 1 : at + 2] == [")"]
            if is_covering and is_alone and word not in _POINTERS:
                covered.append(at)
        elif word in _JOINS:
            if not _continues_list(window, at):
                break
            is_covering = is_covering or _is_new_finding(window, at)
        elif word in PREPOSITIONS:
            if before in CHANGES and word in ("in", "of", "to"):
                break
            is_covering = is_covering and (not covered or _leads_on(before, word))
            if is_covering and covered:
                covered.append(at)
        elif word in _LINKING and not covered:
            continue
        elif word == "suggest" or (word == "indicate" and before == "to"):
            is_covering = True
        elif before in _TECHNIQUE and word not in _OF_CONTRAST:
            break
        elif is_covering and word != "/":
            covered.append(at)
    return covered


def subject(window: list[str]) -> list[int]:
    """The subject of a predicate that stands just after the window."""
    end = len(window)
    while end and (window[end - 1] in AUXILIARIES or _is_adverb(window[end - 1])):
        end -= 1
    if window[end - 1 : end] == [":"]:
        end -= 1
    start, depth, is_list = end, 0, False
    while start:
        word = window[start - 1]
        depth += (word == ")") - (word == "(")
        if depth < 0 or (not depth and _ends_subject(window, start - 1, is_list=is_list)):
            break
        is_list = is_list or word in _JOINS
        start -= 1
        opener = window[start - 1] if start else ""
        if not depth and word in DETERMINERS and opener not in PREPOSITIONS | _JOINS:
            break
    while start < end and window[start] in _JOINS:
        start += 1
    phrase = ["or" if word == "and" else word for word in window[start:end]]
    phrase = ["the" if word in _DESCRIBING else word for word in phrase]
    return [start + at for at in following(phrase)]


def _ends_subject(window: list[str], at: int, *, is_list: bool) -> bool:
    word = window[at]
    if word in _DESCRIBING:
        before = window[at - 1] if at else ""
        is_placed = not PREPOSITIONS.isdisjoint(window[at + 1 : at + 2])
        return before in AUXILIARIES or not (is_placed or before in ("previously", "the"))
    if word in (",", "and"):
        # Before either stands another item of the subject, or a whole other clause.
        earlier = []
        for other in reversed(window[:at]):
            if other in (",", ".", ";", ":", "that", "but"):
                break
            earlier.append(other)
        is_item = STOPS.isdisjoint(earlier) and PREPOSITIONS.isdisjoint(earlier[-1:])
        return not (is_item and (word == "and" or is_list) and window[at - 1 : at] != [","])
    return word in STOPS


def _is_adverb(word: str) -> bool:
    return word in ("also", "now", "all") or (
        word.endswith("ly") and not word.endswith(("megaly", "anomaly"))
    )


def _clause(window: list[str]) -> list[str]:
    """The window up to its first stop. A last item that has a verb of its own is left out."""
    depth = 0
    for at, word in enumerate(window):
        depth += (word == "(") - (word == ")")
        if depth < 0 or (word in STOPS and (not depth or word == ".") and _stops(window, at)):
            joins = [place for place in range(at) if window[place] in _JOINS]
            if joins and window[joins[-1]] not in _OR and _has_own_verb(window, joins[-1], at):
                return window[: joins[-1]]
            return window[:at]
    return window


def _stops(window: list[str], at: int) -> bool:
    word, before = window[at], window[at - 1] if at else ""
    if word == "other":
        return window[at + 1 : at + 2] == ["than"]
    if word in _DESCRIBING:
        return before not in ("previously", "the", "")
    if word == "as":
        return before != "such"
    if word == "with":
        return not (at > 1 and before in _AGREEING and window[at - 2] in _SIGNS)
    if word in _AGREEING or word in _POINTING:
        return before not in _SIGNS
    return not (at == 0 and word in _LINKING)


def _has_own_verb(window: list[str], join: int, stop: int) -> bool:
    if window[stop] not in AUXILIARIES:
        return window[stop].startswith(("show", "reveal", "demonstrat"))
    # "No mass and fluid were seen" has one verb for both.
    return window[stop] not in ("are", "were") or window[join + 1] in DETERMINERS


def _leads_on(before: str, preposition: str) -> bool:
    return preposition in ("of", "for") and (before in CARRIERS or before in _POINTING)


def _continues_list(window: list[str], at: int) -> bool:
    rest = window[at + 1 :]
    if window[at] in _OR or not rest or rest[0] in _OR or rest[0] in _EXAMPLES:
        return True
    item = _item(rest)
    is_plain = rest[0] not in ASSERTING and len(item) <= _LONGEST_ITEM
    if window[at] == "and":
        # "No flow and dilation of the duct", and "no flow, and dilation", assert the dilation.
        has_object = rest[len(item) : len(item) + 1] == ["of"]
        is_apart = window[at - 1] == "," and window[:at].count(",") == 1
        return is_plain and not has_object and not is_apart
    if rest[0] in DETERMINERS or rest[0] in PREPOSITIONS or rest[0].startswith("suggest"):
        return False
    if rest[0] == "and":
        return "," in window[:at]
    if not _OR.isdisjoint(rest):
        return True
    return is_plain and ("and" in rest or "," in rest or "," in window[:at])


def _item(rest: list[str]) -> list[str]:
    for at, word in enumerate(rest):
        if word in _JOINS or word in PREPOSITIONS or word == "(":
            return rest[:at]
    return rest


def _is_new_finding(window: list[str], join: int) -> bool:
    """After "no mass in the liver", whether a join brings a finding rather than another place."""
    rest = window[join + 1 :]
    if not rest or rest[0] == "the" or rest[0] in PREPOSITIONS:
        return False
    return window[join] in _OR or not _OR.isdisjoint(rest)
