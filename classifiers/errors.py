"""The errors that every layer shares."""


class RadsiftError(Exception):
    """Bad input or state. The message is one sentence that names the cause."""


class UnavailableError(RadsiftError):
    """A store or queue cannot be used just now. The input is not at fault, so try again later."""
