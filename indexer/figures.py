"""The pipeline's stages for journal figures: panels, modality, and vectors to search by."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field
from itertools import islice
from typing import Any

import numpy as np
from PIL import Image

from radsift.classifiers.captions.statements import STATEMENTS_VERSION, statements
from radsift.classifiers.modality import MODALITIES, UNSURE_BELOW
from radsift.classifiers.modality.members import Appearance, Clues
from radsift.classifiers.modality.model import ModalityModel, Prediction
from radsift.classifiers.panels import layout
from radsift.classifiers.panels.fingerprints import fingerprint
from radsift.classifiers.panels.layout import WHOLE, Box
from radsift.classifiers.panels.subcaptions import Subcaption, count_lettered, subcaptions
from radsift.indexer.models import Toolkit
from radsift.indexer.pictures import decoded, network_view, open_picture, panel_view
from radsift.indexer.tasks import Task
from radsift.search.record import StoredImage
from radsift.search.store import Entry

_IMAGE_STAGES = ("modality-image", "panels")
# A larger figure is cut at once, so that a batch holds little.
_MAX_HELD_BYTES = 2 << 20


@dataclass(frozen=True)
class _Uncut:
    data: bytes
    picture: Image.Image
    is_reduced: bool
    grey: np.ndarray
    lettered: int


@dataclass
class FigureTask(Task):
    """`views` and `seen` hold the whole figure and then, if it has several, each panel."""

    boxes: list[Box] = field(default_factory=lambda: [WHOLE])
    views: list[np.ndarray] = field(default_factory=list)
    seen: list[Appearance] = field(default_factory=list)
    fingerprint: bytes = b""
    uncut: _Uncut | None = None

    def decode(self, sha256: str, read: Callable[[], bytes], toolkit: Toolkit) -> None:
        """An image that these networks have already seen is not even read."""
        before = self.known.record if self.known else None
        lettered = count_lettered(self.item.description.caption)
        if (
            self.known
            and before
            and sha256 == (before.image and before.image.sha256)
            and all(before.models.get(s) == versions(toolkit)[s] for s in _IMAGE_STAGES)
            and count_lettered(before.caption) == lettered
        ):
            self.image, self.boxes = before.image, [panel.box for panel in before.panels]
            self.seen = _known_appearances(self.known, len(self.boxes))
            self.fingerprint = self.known.fingerprint
            return
        file = open_picture(data := read())
        media_type = file.get_format_mimetype() or "application/octet-stream"
        full_px, picture = max(file.size), decoded(file)
        aspect = float(f"{picture.width / picture.height:.4g}")
        self.image = StoredImage(sha256=sha256, media_type=media_type, aspect=aspect)
        self.views = [panel_view(picture, WHOLE)]
        is_reduced = max(picture.size) < full_px
        self.uncut = _Uncut(data, picture, is_reduced, layout.grey_view(picture), lettered)
        if len(data) + 4 * picture.width * picture.height > _MAX_HELD_BYTES:
            self.cut()

    def cut(self) -> None:
        """Into panels. It is a third quicker for many figures in a row than between decodings."""
        if not (uncut := self.uncut):
            return
        self.uncut, picture = None, uncut.picture
        self.boxes = layout.find_panels(uncut.grey, uncut.lettered)
        self.fingerprint = fingerprint(uncut.grey)
        if len(self.boxes) > 1:
            # A JPEG was decoded at a scale that serves one picture, which would blur a small panel.
            if uncut.is_reduced:
                shares = (
                    min(right - left, bottom - top) for left, top, right, bottom in self.boxes
                )
                picture = decoded(open_picture(uncut.data), min(shares))
            self.views += [panel_view(picture, box) for box in self.boxes]


def versions(toolkit: Toolkit) -> dict[str, str]:
    """Of all that a figure's record depends on. A change makes the stored ones outdated."""
    return toolkit.modality.versions | {
        "panels": layout.version(),
        "statements": STATEMENTS_VERSION,
    }


def look(tasks: Sequence[FigureTask], toolkit: Toolkit) -> None:
    # With nothing to look at, the network is not even loaded.
    if views := [view for task in tasks for view in task.views]:
        seen = iter(toolkit.modality.look(views))
        for task in tasks:
            task.seen += islice(seen, len(task.views))


def classify(tasks: Sequence[FigureTask], toolkit: Toolkit) -> None:
    if not tasks:
        return
    parts = [
        subcaptions(task.item.description.caption, task.boxes) if len(task.boxes) > 1 else []
        for task in tasks
    ]
    clues = [clue for pair in zip(tasks, parts, strict=True) for clue in _clues(*pair)]
    predictions, current = iter(toolkit.modality.predict(clues)), versions(toolkit)
    for task, its_parts in zip(tasks, parts, strict=True):
        whole, *by_panel = islice(predictions, 1 + len(its_parts))
        prediction, given = _leading(whole, by_panel), task.item.description
        stages = current if task.seen else ["statements", *["modality-text"] * bool(prediction)]
        computed = {
            "panels": list(map(_panel, task.boxes, its_parts, by_panel))
            or [{"modality": whole and whole.modality}],
            "predicted_modality": prediction and prediction.modality,
            "modality_confidence": round(prediction.confidence, 3) if prediction else None,
            "modality_votes": prediction.votes if prediction else {},
            "stated": asdict(statements(given.caption, given.title or "")),
            "models": {stage: current[stage] for stage in stages},
        }
        ballots = b"".join(seen.ballots.astype("<f4").tobytes() for seen in task.seen)
        task.finish(computed, b"".join(map(_stored_vector, task.seen)), ballots)
        assert task.outcome
        task.outcome = task.outcome.model_copy(update={"fingerprint": task.fingerprint})


def embed(data: bytes, model: ModalityModel) -> bytes:
    """The vector of an image that is not to be stored."""
    return _stored_vector(model.look([network_view(open_picture(data))])[0])


def _clues(task: FigureTask, parts: list[Subcaption]) -> list[Clues]:
    given = task.item.description
    title = given.title or ""
    whole = Clues(given.caption, title, next(iter(task.seen), None))
    by_panel = zip(parts, task.seen[1:], strict=True)
    return [whole, *(Clues(part.about(seen.ballots[-1]), title, seen) for part, seen in by_panel)]


def _leading(whole: Prediction | None, by_panel: list[Prediction | None]) -> Prediction | None:
    """The figure's own modality: the whole picture's, unless unsure and none of its panels'."""
    panels = [prediction for prediction in by_panel if prediction]
    counts = Counter(prediction.modality for prediction in panels)
    if not panels or (whole and (whole.modality in counts or whole.confidence >= UNSURE_BELOW)):
        return whole
    return max(panels, key=lambda p: (counts[p.modality], p.confidence))


def _panel(box: Box, part: Subcaption, prediction: Prediction | None) -> dict[str, Any]:
    words = {"label": part.label, "caption": part.text, "spans": part.spans}
    return words | {"box": box, "modality": prediction and prediction.modality}


def _stored_vector(seen: Appearance) -> bytes:
    return seen.embedding.astype("<f2").tobytes()


def _known_appearances(entry: Entry, panels: int) -> list[Appearance]:
    views = panels + (panels > 1)
    ballots = np.frombuffer(entry.image_ballots, "<f4").reshape(views, -1, len(MODALITIES))
    return list(map(Appearance, np.frombuffer(entry.vectors, "<f2").reshape(views, -1), ballots))
