"""The messages of the ingest topic, which other systems may produce too. See docs/messages.md."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, TypeAdapter, ValidationError, model_validator

from radsift.classifiers.errors import InputError, UnavailableError
from radsift.indexer.items import Deletion, Document, Item, Staged, record_id
from radsift.indexer.pseudonyms import WrongKeyError, require_key
from radsift.indexer.readers.clinical.fields import Clinical
from radsift.search.query import explain
from radsift.search.record import Description, Frozen, Id, Name, Sha256
from radsift.search.store import Store, version_now

_MAX_FIGURES = 2_000
_EARLIEST_VERSION = 10**15
_DAY_US = 86_400 * 10**6


def _plausible(version: int) -> int:
    """A version in nanoseconds would outrank every later write, for ever."""
    if not _EARLIEST_VERSION <= version <= version_now() + _DAY_US:
        raise ValueError("must be a past time in microseconds since 1970")
    return version


class _InStore(Frozen):
    sha256: Sha256


class _InRoot(Frozen):
    path: Annotated[str, Field(max_length=4096, pattern=r"^[^\x00]+$")]


class _Figure(Description):
    kind: Literal["figure"] = "figure"
    patient: None = None
    series: None = None
    id: Id | None = None
    image: _InStore | _InRoot | None = None


class _Staged(Clinical):
    image: _InStore | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if bool(self.image) == bool(self.withheld):
            raise ValueError("a clinical record has an image, or else says why that is withheld")
        return self


class _Article(Frozen):
    names: tuple[Name, ...] = Field(min_length=1, max_length=10)
    edition: int = Field(default=1, ge=0)


class _Message(Frozen):
    format: Literal[1]
    version: Annotated[int, AfterValidator(_plausible)]


class _Figures(_Message):
    type: Literal["figures"]
    source: Name | None = None
    article: _Article | None = None
    figures: tuple[_Figure, ...] = Field(max_length=_MAX_FIGURES)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not self.article and not (self.source and len(self.figures) == 1):
            raise ValueError("without an article, a message has a source and one figure")
        if len({figure.source_id for figure in self.figures}) < len(self.figures):
            raise ValueError("two figures have the same source_id")
        return self


class _ClinicalMessage(_Message):
    type: Literal["clinical"]
    source: Name
    key_id: Id
    record: _Staged


class _Delete(_Message):
    type: Literal["delete"]
    id: Id | None = None
    article: Name | None = None
    patient: Id | None = None
    source: Name | None = None
    source_id: Name | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        given = {name for name, value in self if value} - {"format", "version", "type"}
        if given not in ({"id"}, {"article"}, {"patient"}, {"source", "source_id"}):
            raise ValueError("a delete has an id, article or patient, or a source and a source_id")
        return self


_Any = _Figures | _ClinicalMessage | _Delete
_MESSAGE: TypeAdapter[_Any] = TypeAdapter(Annotated[_Any, Field(discriminator="type")])


def encode(change: Document | Deletion, key_id: str | None) -> bytes:
    """Every image must be staged. `key_id` is needed for a lesion or a scan."""
    message: dict[str, Any] = {"format": 1, "version": change.version}
    if isinstance(change, Deletion):
        message |= dict([("type", "delete"), change.owner or ("id", change.key)])
    elif change.is_clinical:
        [item] = change.items
        record = item.description.model_dump(include=set(Clinical.model_fields))
        message |= {"type": "clinical", "source": item.source, "key_id": key_id}
        message["record"] = record | _image_field(item)
    else:
        figures = [
            {**i.description.described(), **_image_field(i), "id": i.id} for i in change.items
        ]
        message |= {"type": "figures", "figures": figures}
        if change.article_names:
            message["article"] = {"names": change.article_names, "edition": change.edition}
        else:
            message["source"] = change.items[0].source
    try:
        return _MESSAGE.dump_json(_MESSAGE.validate_python(message), exclude_defaults=True)
    except ValidationError as error:
        raise InputError(explain(error, with_value=False)) from None


def decode(
    value: bytes | None, place: str, roots: Sequence[Path], store: Store
) -> Document | Deletion:
    """A refusal never quotes the message, which might hold what it should not."""
    try:
        message = _MESSAGE.validate_json(value or b"")
    except ValidationError as error:
        raise InputError(explain(error, with_value=False)) from None
    if isinstance(message, _Delete):
        for kind in ("article", "patient"):
            if name := getattr(message, kind):
                return Deletion.of_all(kind, name, message.version)
        key = message.id or record_id(message.source or "", message.source_id or "")
        return Deletion(key, message.version)
    if isinstance(message, _ClinicalMessage):
        try:
            require_key(store, message.key_id)
        except WrongKeyError:
            raise InputError("its pseudonyms were not made with this archive's key") from None
        record, source = message.record, message.source
        id_, image = (
            record_id(source, record.source_id),
            Staged(record.image.sha256) if record.image else None,
        )
        return Document(
            (Item(id_, source, record.description(), image, place),), version=message.version
        )
    names = message.article.names if message.article else ()
    source = names[0].casefold() if names else str(message.source)
    items = tuple(_item(figure, source, place, roots) for figure in message.figures)
    return Document(
        items, names, message.article.edition if message.article else 1, message.version
    )


def _image_field(item: Item) -> dict[str, Any]:
    return {"image": {"sha256": item.image.sha256} if isinstance(item.image, Staged) else None}


def _item(figure: _Figure, source: str, place: str, roots: Sequence[Path]) -> Item:
    image: Path | Staged | None = None
    if isinstance(figure.image, _InStore):
        image = Staged(figure.image.sha256)
    elif figure.image:
        image = _under_roots(figure.image.path, roots)
    id_ = figure.id or record_id(source, figure.source_id)
    return Item(id_, source, figure, image, place, figure.source_id)


def _under_roots(path: str, roots: Sequence[Path]) -> Path:
    """After following links, so that none leads out of a root."""
    resolved = [root.resolve() for root in roots]
    try:
        candidates = {root: (root / path).resolve() for root in resolved}
        allowed = {root: file for root, file in candidates.items() if file.is_relative_to(root)}
        found = next((file for file in allowed.values() if file.is_file()), None)
    except (OSError, RuntimeError):
        raise InputError("the image's path cannot be followed") from None
    if found:
        return found
    if absent := [root for root in allowed if not root.is_dir()]:
        raise UnavailableError(f"The root {absent[0]} is not there.")
    raise InputError("the image's path names no file under the worker's `roots`")
