"""The errors that every layer shares. A message is one sentence that names the cause."""


class RadsiftError(Exception):
    """Anything that the user, and not the programmer, can put right."""


class InputError(RadsiftError):
    """One file, row or message is at fault. It becomes a failure, and the rest go on."""


class UnavailableError(RadsiftError):
    """A store or queue cannot be used just now. No input is at fault, so try again later."""
