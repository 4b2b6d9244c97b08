"""The caption rule set. Like GoldMiner's, it abstains when no modality is named."""

import re

import numpy as np

from radsift.classifiers.modality import MODALITIES

_CT = r"(?:[a-z]{0,2}-?ct|computed tomograph\w*)"
_VESSELS = r"(?:[- ]\w+)?[- ]?(?:\w*angiogra|venogra|arteriogra|urogra|myelogra|arthrogra)\w*"

# Names of a technique. At one place in the text the first modality listed wins, and takes the
# words that follow it: "PET/CT" is not also CT, and "CT angiogram" is not also a radiograph.
_NAMES = {
    "pet": rf"(?:ct[-/ ]+)?(?:\w*PET|pet(?=[-/ ]+(?:ct|scan))|positron[- ]emission"
    rf"(?: computed)?(?: tomograph\w*)?)\)?(?:[-–/ (]+(?:{_CT}|mri?))?|\w*fdg|fluoro-?deoxy\w*",
    "nuclear": rf"(?:spect|single[- ]photon emission(?: computed)?(?: tomograph\w*)?)\)?"
    rf"(?:[-–/ (]+{_CT})?|\w*scinti(?:gra|scan|mammo)\w*|(?:bone|thyroid|gallium|hida|octreotide"
    r"|perfusion lung|v/q|nuclear(?: medicine)?|isotope)[- ]scan\w*|octreoscan|pentetreotide"
    r"|datscan|radionuclide|technetium|99m-?tc\w*|tc-?99m?|\w*mibg|\w*mibi|dmsa|gamma camera"
    r"|renogram",
    "photo": r"(?:fluorescein|indocyanine green|icg|fundus) angiogra\w*|optical coherence"
    r"(?: tomograph\w*)?|OCT|TEM|FFA|(?<!radiographic )photo(?:graph\w*|s)?"
    r"|\w*micrograph\w*|microscop\w*|histo(?:patho)?log(?:y|ic|ical)|h ?(?:&|and) ?e"
    r"|ha?ematoxylin|immuno(?:histo|cyto|fluor|stain)\w*|slit[- ]lamp|fundus"
    r"|(?:gross|resected) specimen"
    r"|(?:endo|colono|gastro|broncho|laparo|arthro|cysto|laryngo|dermo|dermato)scop(?:ic|y)"
    r" (?:view|image|picture|appearance|finding|show|reveal)\w*"
    r"|intra-?operative (?:view|picture|appearance)",
    "mri": rf"(?:[fc]?mri?s?|magnetic[- ]resonance|nmr|irm|rmn?)\)?(?:{_VESSELS}"
    r"|[- ](?:cholangio|tomogra)\w*)?|mr(?:a|v|cp|t)|cmr|t[12]\*?[- ]?(?:weighted|wi?)|flair|dwi"
    r"|STIR|ADC|SWI|diffusion[- ](?:weighted|tensor)|spin[- ]echo|gradient[- ]echo"
    r"|tractography|gadolinium|résonance magnétique",
    "ct": rf"(?:(?:hr|md|ms|ce|nc|cb|ne|de|4d|3d|micro|µ)?cts?|cat scan|(?:computed|computer"
    rf"|computeri[sz]ed)(?: axial| assisted)? ?tomogra\w*)\)?(?:{_VESSELS}|[- ]\w+ograph\w*)?"
    r"|c?cta|ctpa|cone[- ]beam|tdm|tomodensitom\w*|scanner (?:thorac|abdom|c[ée]r[ée]b)\w*"
    r"|angio-?scanner|scannograph\w*",
    "ultrasound": r"ultra-?so(?:und|n)\w*|\w*sono-?\w*gra\w*|\w*[ée]cho-?(?:cardio)?gra\w*|doppler"
    r"|US|USG|EUS|IVUS|CEUS|TEE|TTE|TOE|TRUS|UBM|duplex|transo?esophageal|transthoracic echo"
    r"|[bm]-(?:mode|scan)|elastograph\w*",
    "xray": r"x[-– ]?rays?|radiogra\w*|roentgen\w*|skiagra\w*|(?:plain|chest) films?"
    r"|CXR|AXR|KUB|OPG|OPT|IOPA|RVG|IVU|IVP|HSG|topogram|o?esophagram"
    r"|fluoroscop\w*|barium|dsa|ercp|(?:ortho)?panto\w*|panoramic|(?:mammo|\w*angio|arterio|aorto"
    r"|veno|\w*cholangio\w*|pyelo|uro|\w*cysto|\w*urethro|o?esophago|\w*salpingo|fistulo|myelo"
    r"|ventriculo|porto|sialo|cephalo|coronaro|phlebo|arthro|nephrosto|pancreato)"
    r"gra(?:m|ph)\w*",
    "graphic": r"graphs?|(?:flow-?)?charts?|diagram\w*|schem(?:e|atic\w*)|drawings?|cartoon"
    r"|(?:box|scatter)?plots?|histograms?|kaplan[-– ]+meier|(?:survival|roc) curves?"
    r"|consort|algorithm|timeline|error bars|heat ?maps?|electrocardiogra\w*",
}

# Words that only one modality's reports use. They count when no technique is named.
_SIGNS = {
    "pet": r"suv\w*|hyper ?m[eé]tabol\w*",
    "nuclear": r"(?:radio)?tracer|photopenic",
    "mri": r"(?:hyper|hypo|iso)-?intens\w*|(?:high|low) signal|signal intensit\w*|t[12]"
    r"|fat[- ](?:sat|suppress)\w*",
    "ct": r"(?:hyper|hypo|iso)-?(?:dens|attenuat)\w*|hounsfield|(?:lung|bone|mediastinal) window",
    "ultrasound": r"(?:hyper|hypo|an|iso)-?echo\w*|echogenic\w*|echo|parasternal"
    r"|acoustic shadow\w*",
    "xray": r"radiolucen\w*|anteroposterior|antero-posterior|(?:ap|pa) view",
    "photo": r"stain(?:ing|ed|s)?|magnification",
    "graphic": r"95% (?:ci|confidence)|standard (?:error|deviation)|p ?[<=] ?0?\.\d+",
}


def _compiled(patterns: dict[str, str]) -> re.Pattern[str]:
    choices = "|".join(f"(?P<{modality}>{pattern})" for modality, pattern in patterns.items())
    return re.compile(rf"\b(?=\w)(?:{choices})(?!\w)")


NAMES, SIGNS = _compiled(_NAMES), _compiled(_SIGNS)

# The patterns are in lower case, which matches several times faster than ignoring case does.
# Those in capitals are abbreviations that mean something else otherwise, such as "US".
_ABBREVIATIONS = "|".join(re.findall(r"[A-Z]{2,}", "".join(_NAMES.values())))
_CAPITALS = re.compile(rf"(PET|\b(?:{_ABBREVIATIONS}))\b")


def without_names(caption: str) -> str:
    return NAMES.sub(" ", _lowered(caption))


def rule_scores(caption: str) -> np.ndarray | None:
    """Each modality's share of the mentions, or None to abstain.

    A caption names its own figure first and others later ("CT shows what the radiograph
    missed"), so each mention counts a third as much as the one before.
    """
    lowered = _lowered(caption)
    mentions = list(NAMES.finditer(lowered)) or list(SIGNS.finditer(lowered))
    if not mentions:
        return None
    scores = np.zeros(len(MODALITIES))
    for place, mention in enumerate(mentions):
        scores[MODALITIES.index(str(mention.lastgroup))] += 3.0**-place
    return scores / float(scores.sum())


def _lowered(caption: str) -> str:
    parts = _CAPITALS.split(caption)
    parts[::2] = [part.lower() for part in parts[::2]]
    return "".join(parts)
