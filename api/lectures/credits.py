"""What must be said beside an image that leaves the archive."""

import re

from radsift.api.web.views import citation
from radsift.search.record import Record

RETRACTED = "RETRACTED: this article has been retracted."
NOT_REUSABLE = "NOT REUSABLE: no licence allows reuse, so ask the copyright holder."
CLINICAL = "CLINICAL IMAGE: check consent, and that nothing in it identifies the patient."

# XML cannot hold these.
_UNWRITABLE = re.compile("[\x00-\x1f\x7f\ud800-\udfff\ufffe\uffff]")


def flags(record: Record) -> list[str]:
    is_figure = record.kind == "figure"
    reasons = {
        RETRACTED: record.retracted,
        NOT_REUSABLE: is_figure and not record.reusable,
        CLINICAL: not is_figure,
    }
    return [flag for flag, applies in reasons.items() if applies]


def source(record: Record) -> str:
    """The citation, with the figure's label and the article's identifier."""
    identifier = f"doi:{record.doi}" if record.doi else record.pmcid or record.article
    label = record.label and f"{record.label.rstrip('.')}."
    return one_line(" ".join(filter(None, (citation(record), label, identifier))))


def licence(record: Record) -> str:
    return one_line(f"Licence: {record.licence or 'none stated'}")


def full_text(record: Record) -> str:
    lines = (*flags(record), record.caption, source(record), record.url, licence(record))
    return "\n".join(one_line(line) for line in lines if line)


def one_line(text: str) -> str:
    return " ".join(_UNWRITABLE.sub(" ", text).split())
