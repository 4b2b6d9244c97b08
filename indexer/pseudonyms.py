"""Keyed pseudonyms. The key stays with the producers; the store knows only its fingerprint."""

import hmac
import os
import secrets
from functools import cached_property
from pathlib import Path

from filelock import FileLock

from radsift.classifiers.errors import RadsiftError
from radsift.search.generations import SHELF
from radsift.search.store import Store

KEY_FILE = "pseudonym.key"

_KEY_ID = "pseudonym-key-id"
_SHORTEST_KEY = 32


class WrongKeyError(RadsiftError):
    """With a second key, one patient would become two."""

    def __init__(self) -> None:
        super().__init__(
            f"This is not the archive's pseudonym key; copy {KEY_FILE} from the data folder that "
            "first read clinical images, or set pseudonym_key."
        )


class Pseudonyms:
    """The key is made, or checked, when the first pseudonym is needed."""

    def __init__(self, store: Store, folder: Path, configured_key: str | None) -> None:
        self._store, self._file, self._configured = store, folder / KEY_FILE, configured_key

    def of(self, kind: str, identity: str) -> str:
        return _keyed(self._key, f"{kind}:{identity}")

    @property
    def key_id(self) -> str:
        return _keyed(self._key, _KEY_ID)

    @cached_property
    def _key(self) -> str:
        with FileLock(self._file.with_suffix(".lock")):
            # It is empty if the process that was making it died, or found the disk full.
            if not (self._configured or (self._file.exists() and self._file.stat().st_size)):
                if stored_key_id(self._store):
                    raise WrongKeyError
                self._file.touch(0o600)
                with self._file.open("w") as file:
                    file.write(secrets.token_hex(32) + "\n")
                    file.flush()
                    os.fsync(file.fileno())
            key = (self._configured or self._file.read_text()).strip()
        if len(key) < _SHORTEST_KEY:
            raise RadsiftError(f"The pseudonym key must have at least {_SHORTEST_KEY} characters.")
        require_key(self._store, _keyed(key, _KEY_ID))
        return key


def require_key(store: Store, key_id: str) -> None:
    """The first key that an archive meets becomes its own."""
    store.swap_note(SHELF, _KEY_ID, None, key_id)
    if stored_key_id(store) != key_id:
        raise WrongKeyError


def stored_key_id(store: Store) -> str | None:
    return store.notes(SHELF, [_KEY_ID]).get(_KEY_ID)


def _keyed(key: str, text: str) -> str:
    return hmac.new(key.encode(), text.encode(errors="replace"), "sha256").hexdigest()[:24]
