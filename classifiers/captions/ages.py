"""Ages in lower-case text, told apart from follow-up times, gestations and ranges."""

import re

_OLDEST_YEARS = 115
_SMALL = (
    "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen"
    " sixteen seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_VALUES = {word: n for n, word in enumerate(_SMALL.split(), 1)} | {
    word: 10 * n for n, word in enumerate(_TENS.split(), 2)
}
_YEARS_IN = {"y": 1.0, "m": 1 / 12, "w": 7 / 365.25, "d": 1 / 365.25, "h": 1 / 8766}

_SMALL_WORD, _TENS_WORD = (f"(?:{'|'.join(text.split())})" for text in (_SMALL, _TENS))
_HALF = r"(?:[- ]?½|[- ]1/2|[- ]and[- ](?:a[- ])?half)"
_NUMBER = (
    rf"(?:(?<![\d.])\d{{1,3}}(?:[.,]\d\d?)?(?!\d)|(?<=[a-z]\.)\d{{1,3}}(?!\d)"
    rf"|\b(?:{_TENS_WORD}(?:[- ]?{_SMALL_WORD})?|{_SMALL_WORD})\b){_HALF}?"
)
_UNIT = r"(?:years?|yrs?|y|months?|mos?|mths?|weeks?|wks?|days?|d|hours?|h)"
_PART = re.compile(rf"({_NUMBER})[- ]{{0,3}}({_UNIT}(?=old|o\b|\b))?")
_SPAN = re.compile(rf"{_PART.pattern}(?:(?<=[rs])[-, ]{{1,2}}(?:and[- ])?{_NUMBER}[- ]?months?)?")

_PERSON = (
    r"(?:(?:wo|gentle)?man|(?:fe)?male|boy|girl|lady|child|patient|infant|baby|neonate|[mf])\b"
)
_OLD = re.compile(r"[-. ]{0,3}old(?!er|est)|[/.]?o\b\.?|[- ]of[- ](?:age|life)\b")
_THEN_PERSON = re.compile(rf"[-,/ ]{{1,2}}(?:adult )?{_PERSON}(?! follow|[- ]*(?:survival|years))")
_AFTER_PERSON = re.compile(rf"\b{_PERSON}(?:[,;/] ?| ?\(| of )$|^{_PERSON} $")
_WITH_SEX = re.compile(r"(?<![^ (])\d\d/[mf]\b(?!/)")
_AGED = re.compile(r"\b(?:aged?|age of|age was)[:=, ]{0,3}$")
_NOT_OF_A_PERSON = re.compile(
    r"\b(?:gestation(?:al)?|bone|skeletal|dental|menstrual|fo?etal|mean|median|average|maternal"
    r"|conceptional|corrected|estimated) age\b[a-z:=, ]{0,8}$|[<>≤≥±] ?(?:age )?$"
    r"|\b(?:under|over|above|below|than|before|until|after|since|between) (?:the )?"
    r"(?:ages? (?:of )?)?$(?<!after )"
    r"|\d(?:-| ?- | to |- to |- and | and |- or | or )$(?<!\d\d\d-)"
)
_NOT_A_PERSON = re.compile(
    r"[- ](?:(?:human|normal|(?:fe)?male|gestation(?:al)?) )?(?:fo?etus|embryo|gestation|pregnancy"
    r"|wound|fracture|injury|scar|infarct|ha?ematoma|lesion|thromb|culture|colon[yi]|biofilm|graft"
    r"|implant|prosthesis|stent|mummy|trauma|history|cell|sample|specimen|tumou?r|children|infants"
    r"|patients|subjects|adults|girls|boys|males|females|(?:and|or) (?:older|over|above|younger))"
)
_GOES_ON = re.compile(r" ?(?:-|to |and |or ) ?\d| ?[±+%]| (?:of )?gestation| (?:and over|or more)")
_ELAPSED = re.compile(r"[- ](?:after|post|later|before|prior|follow|ago|histor|earlier|status|of)")


def ages(text: str) -> tuple[list[float], list[float]]:
    """In years: those that say who is shown ("a 5-year-old"), and looser ones ("at age 5")."""
    firm, loose = list[float](), list[float]()
    for match in _SPAN.finditer(text):
        before, end, unit = text[max(match.start() - 40, 0) : match.start()], match.end(), match[2]
        old = _OLD.match(text, end) if unit else None
        is_years = bool(unit) and unit[0] == "y"
        if old and "of" not in old[0]:
            found, end = firm, old.end()
        elif (unit and unit[0] in "ym" and _THEN_PERSON.match(text, end)) or (
            not unit and _WITH_SEX.match(text, match.start())
        ):
            found = firm
        elif (old and "life" not in old[0]) or _AGED.search(before):
            found, end = loose, old.end() if old else match.start() + len(match[0].rstrip("- "))
        elif not is_years or _ELAPSED.match(text, end):
            continue
        elif _AFTER_PERSON.search(before) or _is_bracketed(match, before):
            found = loose
        else:
            continue
        is_other = _NOT_OF_A_PERSON.search(before) or _NOT_A_PERSON.match(text, end)
        is_range = found is loose and _GOES_ON.match(text, end)
        if not (is_other or is_range) and (years := _years(match[0])) <= _OLDEST_YEARS:
            found.append(years)
    return firm, loose


def _is_bracketed(match: re.Match[str], before: str) -> bool:
    """Years and months alone in brackets, as orthodontists give an age."""
    after = match.string[match.end() : match.end() + 1]
    return before.endswith("(") and after == ")" and "month" in match[0]


def _years(span: str) -> float:
    parts = _PART.findall(span)
    return round(sum(_value(number) * _YEARS_IN[(unit or "y")[0]] for number, unit in parts), 2)


def _value(number: str) -> float:
    whole = re.sub(f"{_HALF}$", "", number)
    half = 0.5 if whole != number else 0
    if whole[0].isdigit():
        return float(whole.replace(",", ".")) + half
    return sum(_VALUES[word] for word in re.findall(rf"{_TENS_WORD}|{_SMALL_WORD}\b", whole)) + half
