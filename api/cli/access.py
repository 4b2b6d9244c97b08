"""`radsift token` and `radsift audit`: who may use the server, and who saw what."""

from contextlib import suppress
from datetime import date, datetime, timedelta
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated, Any

import typer

from radsift.api.cli.options import DEFAULT_DATA, AsJson, Data, opened
from radsift.api.cli.output import (
    counted,
    exit_for,
    harmless,
    print_json,
    print_result,
    print_table,
    warn,
)

if TYPE_CHECKING:
    from radsift.api.access.tokens import Grant

app = typer.Typer(help="Make, list and revoke the tokens that let people and programs in.")


class Role(StrEnum):
    READER = "reader"
    ANNOTATOR = "annotator"
    ADMINISTRATOR = "administrator"


@app.command()
def add(
    name: Annotated[str, typer.Argument(metavar="NAME", help="Whose it is, for the audit log.")],
    *,
    role: Role = Role.READER,
    clinical: Annotated[bool, typer.Option("--clinical", help="Show lesions and scans.")] = False,
    days: Annotated[int, typer.Option(min=1, max=36_500, help="Until it expires.")] = 365,
    data: Data = DEFAULT_DATA,
    as_json: AsJson = False,
) -> None:
    """Make a token, and print it this once."""
    from radsift.api.access.tokens import add_token

    with opened(data, create=True) as archive:
        secret, made = add_token(
            archive.store, name, role.value, timedelta(days), clinical=clinical
        )
    print_result(_shown(made) | {"token": secret}, secret, as_json=as_json)
    warn(f"Token {made.id} expires on {made.expires.date()}. It cannot be shown again.")


@app.command("list")
def list_all(*, data: Data = DEFAULT_DATA, as_json: AsJson = False) -> None:
    """List the tokens, without their secrets."""
    from radsift.api.access.tokens import TOKENS, grants

    with opened(data) as archive:
        found = grants(archive.store, TOKENS)
    if as_json:
        print_json(list(map(_shown, found)))
    elif found:
        rows = (
            (g.id, g.user.name, g.user.role, "clinical" if g.user.clinical else "", _ending(g))
            for g in found
        )
        print_table(rows, text_columns=5)
    else:
        print("There are no tokens; make one with `radsift token add NAME`.")


@app.command()
def revoke(
    name: Annotated[str, typer.Argument(metavar="NAME_OR_ID")],
    *,
    data: Data = DEFAULT_DATA,
    as_json: AsJson = False,
) -> None:
    """End one token, or all of a user's tokens and sign-ins, on every server."""
    from radsift.api.access.tokens import revoke

    with opened(data) as archive:
        tokens, sessions = revoke(archive.store, name)
    said = f"Revoked {counted(tokens, 'token')} and {counted(sessions, 'sign-in')}."
    print_result({"tokens": tokens, "sign_ins": sessions}, said, as_json=as_json)


def audit(
    *,
    user: Annotated[str | None, typer.Option(metavar="NAME", help="Only this user's.")] = None,
    record: Annotated[str | None, typer.Option(metavar="ID", help="Only to this record.")] = None,
    since: Annotated[
        datetime | None, typer.Option(formats=["%Y-%m-%d"], help="From this day, in UTC.")
    ] = None,
    data: Data = DEFAULT_DATA,
    as_json: AsJson = False,
) -> None:
    """Print who read or changed which clinical records through the server, oldest first."""
    from radsift.api.access.audit import read_log
    from radsift.search.engine import UnknownRecordError

    with opened(data) as archive:
        folder = archive.folder / archive.settings.audit_folder.expanduser()
        # The log outlives a record, whose id then stands as it was typed.
        with suppress(UnknownRecordError):
            record = record and archive.record(record).id
    damaged: list[str] = []
    for access in read_log(folder, since.date() if since else date.min, damaged.append):
        lists = {"read": access.read, "changed": access.changed, "withheld": access.withheld}
        if user and user.casefold() != access.user.casefold():
            continue
        if record and not any(record in ids for ids in lists.values()):
            continue
        what = "  ".join(f"{verb} {','.join(ids)}" for verb, ids in lists.items() if ids)
        who = f"{access.user} ({access.via}, {access.address})"
        line = f"{access.time:%Y-%m-%d %H:%M:%S}Z  {who}  {access.action} {access.status}  {what}"
        print(access.model_dump_json() if as_json else harmless(line))
    exit_for(damaged)


def _shown(token: "Grant") -> dict[str, Any]:
    dates = token.model_dump(mode="json", include={"made", "expires"})
    return {"id": token.id} | token.user.model_dump(exclude={"via"}) | dates


def _ending(token: "Grant") -> str:
    return f"{'expires' if token.is_live else 'expired'} {token.expires.date()}"
