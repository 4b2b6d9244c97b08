"""Keeps what libraries say about a file out of logs and failures, because they quote its values."""

import logging
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from radsift.classifiers.errors import InputError

# The filters of `warnings` are shared by all threads.
_ONE_AT_A_TIME = threading.RLock()

for _library in ("pydicom", "nibabel.global"):
    logging.getLogger(_library).addFilter(lambda _: False)
logging.getLogger("pydicom").propagate = False


@contextmanager
def parsing(what: str) -> Iterator[None]:
    """Any trouble becomes an `InputError` that says `what` is damaged."""
    with _ONE_AT_A_TIME, warnings.catch_warnings(action="ignore"):
        try:
            yield
        except InputError:
            raise
        except Exception as error:  # Parsers raise many kinds.
            if isinstance(error, OSError) and error.strerror:
                raise InputError(f"{what} cannot be read ({error.strerror})") from None
            raise InputError(f"{what} is damaged or incomplete") from None
