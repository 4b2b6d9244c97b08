"""The record: what a search returns, and what an export holds."""

import re
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, PositiveFloat

from radsift.search.licences import tidy_licence

MAX_TEXT_CHARACTERS = 100_000
MAX_NAME_CHARACTERS = 2_000

Origin = Literal["given", "caption", "measured", "predicted", "corrected"]
Kind = Literal["figure", "lesion", "scan"]

_SPELLINGS = {
    "mr": "mri", "us": "ultrasound", "xr": "xray", "radiograph": "xray", "radiography": "xray",
    "cr": "xray", "dx": "xray", "petct": "pet", "pt": "pet", "nm": "nuclear", "spect": "nuclear",
    "nuclearmedicine": "nuclear", "photograph": "photo", "f": "female", "m": "male",
}  # fmt: skip


def _respelled(value: object) -> object:
    if not isinstance(value, str):
        return value
    word = re.sub(r"[\W_]+", "", value.lower())
    return _SPELLINGS.get(word, word)


def _slug(term: str) -> str:
    if not (slug := "-".join(re.findall(r"[^\W_]+", term.lower()))):
        raise ValueError("a term needs letters or digits")
    return slug


def _web_link(url: str) -> str:
    """Only links that a browser opens as a page: `javascript:` would run in ours."""
    if re.match(r"https?://", url, re.IGNORECASE):
        return url
    if re.match(r"10\.\d+/", url):
        return f"https://doi.org/{url}"
    if re.match(r"[\w-]+(\.[\w-]+)+(/|$)", url):
        return f"https://{url}"
    raise ValueError("a link must start with http:// or https://")


Text = Annotated[str, Field(max_length=MAX_TEXT_CHARACTERS)]
Name = Annotated[str, Field(max_length=MAX_NAME_CHARACTERS)]
ModalityName = Literal["ct", "mri", "xray", "ultrasound", "pet", "nuclear", "photo", "graphic"]
Modality = Annotated[ModalityName, BeforeValidator(_respelled)]
Sex = Annotated[Literal["female", "male"], BeforeValidator(_respelled)]
Term = Annotated[Name, AfterValidator(_slug)]
Licence = Annotated[Name, AfterValidator(tidy_licence)]
Year = Annotated[int, Field(ge=1000, le=9999)]
Age = Annotated[float, Field(ge=0, le=130)]
_Millimetres = Annotated[float, Field(gt=0, le=1_000)]
Spacing = tuple[_Millimetres, _Millimetres]
Intercept = Annotated[float, Field(ge=-1e6, le=1e6)]
Window = tuple[float, PositiveFloat]
Id = Annotated[str, Field(pattern="^[0-9a-f]{24}$")]
Sha256 = Annotated[str, Field(pattern="^[0-9a-f]{64}$")]


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Description(Frozen):
    """What the source says about an image. Nothing here is computed."""

    source_id: Name = Field(description="The image's id in its manifest, folder or article")
    kind: Kind = "figure"
    label: Name | None = Field(default=None, description="Such as 'Figure 2'")
    caption: Text = ""
    mentions: tuple[Text, ...] = Field(
        default=(), description="The paragraphs that cite the figure"
    )
    abbreviations: dict[Name, Name] = Field(
        default_factory=dict, description="Those in its text that the article defines elsewhere"
    )
    title: Text | None = None
    authors: tuple[Name, ...] = ()
    journal: Name | None = None
    year: Year | None = None
    article: Name | None = Field(
        default=None, description="The same for all figures of one article"
    )
    doi: Name | None = None
    pmid: Name | None = None
    pmcid: Name | None = None
    licence: Licence | None = None
    retracted: bool = False
    url: Annotated[Name, AfterValidator(_web_link)] | None = None
    age: Age | None = Field(default=None, description="In years")
    sex: Sex | None = None
    image_name: Name | None = Field(
        default=None, description="The image file's name, without its folder"
    )
    given_modality: Modality | None = None
    given_terms: tuple[Term, ...] = ()
    patient: Id | None = Field(default=None, description="A keyed pseudonym")
    anatomy: Term | None = None
    diagnosis: Name | None = None
    spacing_mm: Spacing | None = Field(default=None, description="Between rows, then columns")
    rescale_intercept: Intercept | None = Field(
        default=None, description="Add it to a pixel for HU"
    )
    series: Id | None = Field(default=None, description="A keyed pseudonym")
    slice: float | None = Field(default=None, description="Neighbours in a series differ by 1")
    window: Window | None = Field(default=None, description="Centre and width, for display")
    from_diameter: bool = Field(
        default=False, description="The outline is a circle or ellipse on measured diameters"
    )
    withheld: Name | None = Field(default=None, description="Why its pixels were not stored")

    def described(self) -> dict[str, Any]:
        """These fields alone, without those of a subclass."""
        values = vars(self)
        return {name: values[name] for name in _DESCRIBED}


_DESCRIBED = tuple(Description.model_fields)


class StoredImage(Frozen):
    sha256: Sha256
    media_type: str
    aspect: PositiveFloat | None = Field(default=None, description="A figure's width over height")


class Panel(Frozen):
    box: tuple[float, float, float, float] = Field(
        default=(0, 0, 1, 1), description="Left, top, right and bottom, as fractions of the image"
    )
    modality: ModalityName | None = Field(description="As predicted")
    label: str | None = Field(default=None, description="Its letter or number, if it is not alone")
    caption: str = Field(default="", description="Its own part of the figure's caption")
    spans: tuple[tuple[int, int], ...] = Field(default=(), description="Where those words stand")


class Stated(Frozen):
    """What a figure's own words say of it."""

    age: Age | None = None
    sex: Sex | None = None
    anatomy: tuple[str, ...] = Field(default=(), description="The main one first")
    terms: tuple[str, ...] = ()


class Region(Frozen):
    """A haematoma in one slice."""

    outline_rc: tuple[tuple[float, float], ...] = Field(description="In the stored image's pixels")
    scores: dict[str, float] = Field(description="The probability of each pathology word")
    word: str = Field(description="From this slice alone")
    lesion_word: str = Field(description="From all the slices that the haematoma spans")


class Record(Description):
    format: Literal[1] = 1
    id: str
    source: str = Field(description="The manifest, folder or article that it came from")
    reusable: bool = Field(description="Whether its licence allows reuse with credit")
    image: StoredImage | None
    image_missing: bool
    panels: tuple[Panel, ...]
    modality: ModalityName | None = None
    modalities: tuple[ModalityName, ...] = Field(
        default=(), description="What a filter finds it by: that one, and those of its panels"
    )
    predicted_modality: ModalityName | None = None
    modality_origin: Origin | None = None
    modality_confidence: float | None = Field(description="Of the predicted modality")
    modality_unsure: bool = False
    modality_votes: dict[str, ModalityName] = Field(description="Without members that abstain")
    stated: Stated = Stated()
    terms: tuple[str, ...] = ()
    term_origins: dict[str, Origin] = Field(default_factory=dict)
    term_scores: dict[str, float] = Field(default_factory=dict)
    found_terms: dict[str, Origin] = Field(
        default_factory=dict, description="Measured or predicted, before people's labels apply"
    )
    vocabulary: tuple[str, ...] = Field(default=(), description="The terms that a lesion may have")
    unpredicted: str | None = Field(default=None, description="Why terms were not predicted")
    regions: tuple[Region, ...] = ()
    pathology: tuple[str, ...] = ()
    origins: dict[str, Origin] = Field(
        default_factory=dict, description="Of age, sex, anatomy and pathology"
    )
    corrected: bool = Field(default=False, description="Whether a user has changed a label")
    models: dict[str, str] = Field(description="The version of each model that made the record")

    def described(self) -> dict[str, Any]:
        stated = {name: None for name, origin in self.origins.items() if origin == "caption"}
        return super().described() | stated
