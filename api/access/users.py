"""Users, and the one whose request is being answered."""

from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Literal, get_args

from radsift.classifiers.errors import RadsiftError
from radsift.search.record import Frozen

Role = Literal["reader", "annotator", "administrator"]
# Each may do all that those before it may.
ROLES: tuple[Role, ...] = get_args(Role)


class ForbiddenError(RadsiftError):
    pass


class User(Frozen):
    name: str
    role: Role | None
    clinical: bool
    via: str  # How they proved it: "token ID", "oidc SUBJECT" or "local".

    def has(self, role: Role) -> bool:
        return self.role is not None and ROLES.index(self.role) >= ROLES.index(role)


OWNER = User(name="local", role="administrator", clinical=True, via="local")
NOBODY = User(name="", role=None, clinical=False, via="")


@dataclass
class Visit:
    """One request. It gathers the ids of clinical records, for the audit log."""

    user: User
    read: set[str] = field(default_factory=set)
    changed: set[str] = field(default_factory=set)
    withheld: set[str] = field(default_factory=set)


# It follows a request into its threads. Code that has no request behind it is nobody's.
VISIT: ContextVar[Visit] = ContextVar("visit", default=Visit(NOBODY))  # noqa: B039


def current_user() -> User:
    return VISIT.get().user


def require(role: Role) -> None:
    if not current_user().has(role):
        raise ForbiddenError(f"That needs the role of {role}.")


def require_clinical() -> None:
    if not current_user().clinical:
        raise ForbiddenError("That needs the clinical permission.")
