"""API tokens and sign-ins. The store keeps their hashes, so every server of a cluster knows them.

A secret is 256 random bits, which no one can guess from a plain SHA-256.
"""

import hashlib
import secrets
from datetime import UTC, datetime, timedelta
from typing import Literal

from radsift.api.access.users import Role, User
from radsift.classifiers.errors import RadsiftError
from radsift.search.generations import read_state
from radsift.search.record import Frozen
from radsift.search.store import Store

TOKENS, SESSIONS = "tokens", "sessions"
MAX_NAME_CHARACTERS = 100
MAX_SESSIONS = 500  # A class may share one token.

# Lets a scanner for leaked secrets know one.
_PREFIX = "radsift_"
_ID_DIGITS = 12


class Grant(Frozen):
    """What a secret proves."""

    format: Literal[1] = 1
    key: str  # The secret's hash.
    user: User
    made: datetime
    expires: datetime
    token: str | None = None  # The key of the token that a sign-in was made with.

    @property
    def id(self) -> str:
        return self.key[:_ID_DIGITS]

    @property
    def is_live(self) -> bool:
        return datetime.now(UTC) < self.expires


def key_of(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()


def add_token(
    store: Store, name: str, role: Role, lifetime: timedelta, *, clinical: bool = False
) -> tuple[str, Grant]:
    """The secret, which is kept nowhere, and what it grants."""
    name = name.strip()
    if not 0 < len(name) <= MAX_NAME_CHARACTERS or not name.isprintable():
        raise RadsiftError(f"A name must be 1 to {MAX_NAME_CHARACTERS} printable characters.")
    secret = _new_secret()
    user = User(name=name, role=role, clinical=clinical, via=f"token {key_of(secret)[:_ID_DIGITS]}")
    return secret, _keep(store, TOKENS, secret, user, lifetime, None)


def add_session(store: Store, user: User, lifetime: timedelta, token: str | None = None) -> str:
    """A user's oldest sign-ins give way, so that no one can fill the shelf."""
    sessions = grants(store, SESSIONS)
    own = [grant for grant in sessions if grant.user.via == user.via]
    ended = [*own[: 1 - MAX_SESSIONS], *(grant for grant in sessions if not grant.is_live)]
    store.remove_notes(SESSIONS, [grant.key for grant in ended])
    _keep(store, SESSIONS, secret := _new_secret(), user, lifetime, token)
    return secret


def grants(store: Store, shelf: str) -> list[Grant]:
    return sorted(map(Grant.model_validate_json, store.notes(shelf).values()), key=lambda g: g.made)


def find_grant(store: Store, shelf: str, key: str) -> Grant | None:
    """If it is live. A sign-in ends with the token that it was made with."""
    note = store.notes(shelf, [key]).get(key)
    if not note or not (grant := Grant.model_validate_json(note)).is_live:
        return None
    return grant if not grant.token or find_grant(store, TOKENS, grant.token) else None


def revoke(store: Store, name_or_id: str) -> tuple[int, int]:
    """One token by its id, or all the tokens and sign-ins of a name. Counts each."""
    counts = []
    for shelf in (TOKENS, SESSIONS):
        keys = [
            grant.key
            for grant in grants(store, shelf)
            if grant.user.name.casefold() == name_or_id.casefold()
            or grant.user.via == f"token {name_or_id}"
        ]
        store.remove_notes(shelf, keys)
        counts.append(len(keys))
    if not any(counts):
        raise RadsiftError(f"No token or sign-in has the name or id {name_or_id!r}.")
    return counts[0], counts[1]


def _new_secret() -> str:
    return _PREFIX + secrets.token_urlsafe(32)


def _keep(
    store: Store, shelf: str, secret: str, user: User, lifetime: timedelta, token: str | None
) -> Grant:
    # A reader could not make a new archive's first generation.
    read_state(store)
    now = datetime.now(UTC)
    grant = Grant(key=key_of(secret), user=user, made=now, expires=now + lifetime, token=token)
    store.put_notes(shelf, {grant.key: grant.model_dump_json()})
    return grant
