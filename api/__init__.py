"""The ways in: Python, the command line, HTTP and the web page."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from radsift.api.archive import Archive, open_archive
    from radsift.classifiers.errors import RadsiftError

__all__ = ["Archive", "RadsiftError", "open_archive"]


def __getattr__(name: str) -> Any:
    """Imported on first use, so that `radsift --help` loads none of it."""
    if name not in __all__:
        raise AttributeError(name)
    return getattr(import_module("radsift.api.archive"), name)
