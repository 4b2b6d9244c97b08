"""The allow-list: all that may be said of a clinical image, in a store or in a message."""

from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from radsift.search.record import (
    Age,
    Description,
    Frozen,
    Id,
    Modality,
    Name,
    Sex,
    Term,
    Window,
)

# So few people are older that the exact age could identify one.
_OLDEST_AGE = 90.0

# Wider than any scanner's. Beyond them, the measures of a lesion would overflow.
MAX_HU = 100_000
_Millimetres = Annotated[float, Field(ge=0.0001, le=1_000)]
_Intercept = Annotated[float, Field(ge=-MAX_HU, le=MAX_HU)]


class Clinical(Frozen):
    kind: Literal["lesion", "scan"]
    source_id: Name
    patient: Id | None = None
    series: Id | None = None
    slice: float | None = None
    label: Name | None = None
    anatomy: Term | None = None
    diagnosis: Name | None = None
    spacing_mm: tuple[_Millimetres, _Millimetres] | None = None
    rescale_intercept: _Intercept | None = None
    window: Window | None = None
    age: Annotated[Age, AfterValidator(lambda age: min(age, _OLDEST_AGE))] | None = None
    sex: Sex | None = None
    given_modality: Modality | None = None
    given_terms: tuple[Term, ...] = ()
    from_diameter: bool = False
    withheld: Name | None = None

    def description(self) -> Description:
        fields = {name: getattr(self, name) for name in Clinical.model_fields}
        caption = f"{(self.anatomy or '').replace('-', ' ')} {self.kind}".strip().capitalize()
        caption += f" ({self.label})" if self.label else ""
        caption += f": {self.diagnosis}" if self.diagnosis else ""
        return Description.model_validate(fields | {"caption": caption})
