"""The terms for one modality and anatomy, and how its lesions are sampled. See docs/terms.md."""

import tomllib
from collections.abc import Collection, Iterable
from functools import cache
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, PositiveFloat, model_validator

Location = Literal["peripheral", "internal"]
_Slug = Annotated[str, Field(pattern=r"^[^\W_A-Z]+(-[^\W_A-Z]+)*$")]
_Diameter = Annotated[float, Field(ge=8, le=128)]


class _Part(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Term(_Part):
    slug: _Slug
    label: str | None = None
    radlex: str | None = None
    location: Location | None = None  # Of its patches. Without one, a term is not modelled.
    excludes: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        return self.label or self.slug.replace("-", " ")


class Category(_Part):
    name: str
    terms: tuple[Term, ...]


class Vocabulary(_Part):
    modality: str
    anatomy: str
    histogram_hu: tuple[float, float] = (-160, 240)
    spacing_mm: PositiveFloat | None = None  # Lesions are resampled to this,
    diameter_px: tuple[_Diameter, _Diameter] = (48, 48)  # and then enlarged or reduced to this.
    usual_spacing_mm: PositiveFloat = 1  # Assumed of an image that states none.
    categories: tuple[Category, ...] = ()

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (
            self.histogram_hu[0] >= self.histogram_hu[1]
            or self.diameter_px[0] > self.diameter_px[1]
        ):
            raise ValueError("a range must give its lower number first")
        if len(self.terms) < sum(len(category.terms) for category in self.categories):
            raise ValueError("a term is listed twice")
        return self

    @property
    def terms(self) -> dict[str, Term]:
        return {term.slug: term for category in self.categories for term in category.terms}

    def contradict(self, first: str, second: str) -> bool:
        terms = self.terms
        return any(
            a in terms and b in terms[a].excludes for a, b in ((first, second), (second, first))
        )

    def spoken_for(self, given: Collection[str]) -> set[str]:
        """The terms of each category from which a person has already chosen."""
        slugs = ({term.slug for term in category.terms} for category in self.categories)
        return {slug for category in slugs if not category.isdisjoint(given) for slug in category}

    def extended(self, slugs: Iterable[str]) -> "Vocabulary":
        """With a category of its own for each term that a site uses and this does not list."""
        added = (
            Term(slug=slug, location="peripheral" if "margin" in slug else "internal")
            for slug in sorted(set(slugs) - self.terms.keys())
        )
        others = (Category(name=term.name.capitalize(), terms=(term,)) for term in added)
        return self.model_copy(update={"categories": (*self.categories, *others)})


def read_vocabulary(file: Path) -> Vocabulary:
    return Vocabulary.model_validate(tomllib.loads(file.read_text("utf-8-sig")))


@cache
def built_in() -> tuple[Vocabulary, ...]:
    files = (Path(__file__).parent / "vocabularies").glob("*.toml")
    return tuple(map(read_vocabulary, sorted(files)))


def vocabulary_for(modality: str, anatomy: str) -> Vocabulary:
    """The built-in one, or else one with no terms."""
    fitting = (v for v in built_in() if (v.modality, v.anatomy) == (modality, anatomy))
    return next(fitting, None) or Vocabulary(modality=modality, anatomy=anatomy)
