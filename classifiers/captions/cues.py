"""The English words that deny or doubt a finding, and those that end their reach."""

from enum import Enum, auto
from itertools import product


class Cue(Enum):
    DENIES_NEXT = auto()  # no effusion
    DENIES_WORD = auto()  # is not dilated
    DENIES_SUBJECT = auto()  # an effusion is not seen
    DENIES_EITHER = auto()  # CT excluded a tear; a tear was excluded
    ENDED_NEXT = auto()  # resolution of the effusion
    ENDED_EITHER = auto()  # the effusion has resolved; resolved effusion
    DOUBTS_NEXT = auto()  # possible effusion
    DOUBTS_SUBJECT = auto()  # a tear cannot be excluded
    DOUBTS_EITHER = auto()  # suspected tear; a tear is suspected
    NOTHING = auto()  # not only


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_SHOW = (
    "show|shows|showing|reveal|revealing|demonstrate|demonstrating|identify|detect|disclose|find"
    "|depict|display|exhibit|indicate|suggest|confirm|visualize|visualise|see|observe|have|contain"
    "|develop|cause|causing|represent|report|support|produce"
)
_SEEN = (
    "seen|visible|visualized|visualised|identified|identifiable|detected|detectable|observed|found"
    "|noted|present|evident|apparent|demonstrated|demonstrable|appreciated|appreciable|depicted"
    "|revealed|discernible|recognized|recognised|confirmed|encountered|noticed|exist|occur|recur"
)

# Each phrase is words in a row, with alternatives between bars. The longest match wins.
_PHRASES = {
    Cue.DENIES_NEXT: f"""no; without; neither; nor; absence|lack of; lacking|lacks|lacked; w/o;
        free|devoid|clear of; negative for; denies|denied|deny|denying; rather than; instead of;
        not|never {_SHOW}|had; not a|an; not associated|consistent|compatible with;
        not accompanied|complicated by; not suggestive|indicative|typical|diagnostic of;
        not suspicious|concerning for; not due to; fail|fails|failed|failing|unable to {_SHOW};
        no longer {_SHOW}|demonstrates|reveals|has; nil;
        no|without evidence|sign|signs of|for; without any evidence|sign|signs of|for""",
    Cue.DENIES_WORD: "not; never; no longer",
    Cue.DENIES_SUBJECT: f"not|never {_SEEN}; no longer|more {_SEEN}; none; negative",
    Cue.DENIES_EITHER: "absent; excluded|excludes; ruled|rules|ruling out",
    Cue.ENDED_NEXT: """resolution|disappearance|clearance|clearing|elimination of;
        complete|total|full regression|healing|remission|resorption of""",
    Cue.ENDED_EITHER: "resolved|disappeared|disappears|vanished|subsided|cleared|gone",
    Cue.DOUBTS_NEXT: """possible|probable|questionable|presumed|presumptive|equivocal|query;
        possibly|probably|presumably|perhaps; suspicious|concerning|worrisome for;
        suspicious|suggestive|suspicion|suggestion|possibility|question of; suspicion|concern for;
        suggesting|suggests|suggest; may|might|could represent|reflect|indicate|correspond;
        may|might be; could be a|an|due; suspected to be|represent|have;
        rule out; r/o; exclude; not exclude; not rule out; evaluate|evaluation|assess for;
        differential diagnosis|diagnoses; versus|vs; mimicking|mimics|simulating|resembling;
        masquerading|misdiagnosed|misinterpreted as; mistaken for; confused with; whether;
        favoring|favouring|favor|favour|favors|favours; thought|believed|felt to""",
    Cue.DOUBTS_SUBJECT: """not excluded; not ruled out; unlikely""",
    Cue.DOUBTS_EITHER: "suspected; likely; doubtful; uncertain",
    Cue.NOTHING: """not only|just|shown|necessarily|to|limited|confused|mistaken|uncommon;
        not to confused with; not confused with; not mistaken for; no|without doubt; whether or not;
        no|none other than; none of; possible to""",
}
CUES = {
    phrase: cue
    for cue, phrases in _PHRASES.items()
    for written in phrases.split(";")
    for phrase in product(*(word.split("|") for word in written.split()))
}

# Passed over inside a cue, as in "cannot be entirely excluded".
FILLERS = words(
    """be been being yet clearly definitely definitively reliably entirely completely totally fully
    confidently readily easily directly significantly obviously grossly convincingly"""
)
AUXILIARIES = words(
    """is are was were be been being has have had can could may might should would will do does did
    remains remain remained appears appear appeared became becomes"""
)
PREPOSITIONS = words(
    """of in on at to from into within inside outside between among around along across through
    throughout over under above below beneath behind beyond near by for during after before
    following since until upon via towards toward onto against than about involving affecting"""
)
DETERMINERS = words("a an the this these that those its his her their both some another")
# Each ends a clause, or the noun phrase that a cue governs.
STOPS = AUXILIARIES | words(
    """. ; : ! ? but however although though yet whereas while except apart aside besides despite
    which that who whose where when because as so thus therefore hence then only just still there it
    he she they we with due secondary related caused causing resulting leading indicating indicates
    indicative consistent compatible representing represents confirming confirms confirmed implying
    show shows showed showing shown reveal reveals revealed revealing demonstrate demonstrates
    demonstrated demonstrating depicts depicting displays displaying illustrates illustrating note
    seen noted identified observed found presented presenting underwent developed measuring compared
    obtained performed taken using located arising extending no not without neither other"""
)
# Nouns whose "of" leads to the finding itself: "no sign of X" denies X, "no filling of X" does not.
CARRIERS = words(
    """evidence evidences sign signs feature features finding findings indication indications proof
    history symptom symptoms complaint complaints presence appearance suggestion suspicion area
    areas focus foci site sites region regions zone zones kind type form degree amount trace traces
    episode episodes recurrence recurrences relapse reappearance development formation occurrence
    diagnosis visualization visualisation demonstration detection identification image images
    stigmata residue remnant remnants possibility case complication complications most all"""
)
# What starts a new statement rather than the next item of a denied list.
ASSERTING = (DETERMINERS - {"the"}) | words(
    """normal normally good intact patent preserved preservation stable unchanged persistent mild
    mildly moderate severe marked minimal slight small large extensive diffuse multiple several few
    bilateral increased decreased reduced improved improvement complete partial presence also now
    clear well restoration one two three single smooth homogeneous regular adequate satisfactory
    reduction decrease increase residual new appearance development"""
)
# What makes a resolution less than whole, or a property of the image.
PARTLY = words(
    """partial partially partly near nearly almost incomplete incompletely some gradual gradually
    progressive slight mild moderate significant significantly marked considerable substantial
    mostly largely subtotal ongoing slow spatial temporal high higher low lower poor better limited
    contrast image pixel time depth axial lateral creatinine before near-complete near-total"""
)
# Denying one of these says that the finding is still there.
CHANGES = words(
    """change changes increase decrease reduction growth progression regression improvement
    worsening aggravation deterioration resolution difference alteration response"""
)
