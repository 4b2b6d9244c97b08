"""The one table of settings. With none set, Radsift is embedded and needs no server."""

import json
import os
import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    SecretStr,
    ValidationError,
    model_validator,
)

from radsift.classifiers.errors import RadsiftError
from radsift.search.query import explain
from radsift.search.record import Frozen

SETTINGS_FILE = "radsift.toml"


def _listed(value: object) -> object:
    return [part.strip() for part in value.split(",")] if isinstance(value, str) else value


def _table(value: object) -> object:
    return json.loads(value) if isinstance(value, str) else value


def _address(url: str) -> str:
    """Error messages show the address, so it must hold no password."""
    if not re.fullmatch(r"https?://[^/@]+:\d+(/.*)?", url):
        raise ValueError("write http(s)://HOST:PORT, and put any user name in search_user")
    return url


def _origin(url: str) -> str:
    """As a browser writes it in the Origin header."""
    url = url.lower().rstrip("/")
    if not re.fullmatch(r"https?://[a-z0-9.:_\[\]-]+", url):
        raise ValueError("write http(s)://HOST or http(s)://HOST:PORT, with no path")
    return url.removesuffix(":443" if url.startswith("https") else ":80")


def _issuer(url: str) -> str:
    if not re.match(r"https://|http://(localhost|127\.0\.0\.1)(:\d+)?(/|$)", url):
        raise ValueError("it must start with https://, unless it is on localhost")
    return url.removesuffix("/.well-known/openid-configuration")


def _upper(value: object) -> object:
    return value.upper() if isinstance(value, str) else value


Permission = Literal["reader", "annotator", "administrator", "clinical"]
Listed = BeforeValidator(_listed)
Address = Annotated[str, AfterValidator(_address)]


class Settings(Frozen):
    """docs/deploying.md explains each."""

    prefix: str = Field(default="radsift", pattern=r"^[a-z0-9][a-z0-9_-]{0,99}$")
    images_url: str | None = None
    images_options: Annotated[dict[str, Any], BeforeValidator(_table)] = Field(
        default={}, repr=False
    )
    roots: Annotated[tuple[Path, ...], Listed] = ()
    pseudonym_key: SecretStr | None = None

    search_url: Annotated[tuple[Address, ...], Listed] = ()
    search_user: str | None = None
    search_password: SecretStr = SecretStr("")
    search_api_key: SecretStr | None = None
    search_ca_file: Path | None = None
    search_shards: int = Field(default=1, ge=1)

    kafka: Annotated[tuple[str, ...], Listed] = ()
    kafka_tls: bool | None = None
    kafka_ca_file: Path | None = None
    kafka_cert_file: Path | None = None
    kafka_key_file: Path | None = None
    kafka_user: str | None = None
    kafka_password: SecretStr = SecretStr("")
    kafka_sasl: Annotated[
        Literal["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"], BeforeValidator(_upper)
    ] = "SCRAM-SHA-512"
    kafka_partitions: int = Field(default=12, ge=1)

    public_url: Annotated[str, AfterValidator(_origin)] | None = None
    oidc_issuer: Annotated[str, AfterValidator(_issuer)] | None = None
    oidc_client_id: str = "radsift"
    oidc_client_secret: SecretStr | None = None
    oidc_scopes: Annotated[tuple[str, ...], Listed] = ("profile", "email")
    oidc_claim: str = "groups"
    oidc_groups: Annotated[
        dict[Permission, Annotated[tuple[str, ...], Listed]], BeforeValidator(_table)
    ] = Field(default_factory=dict)
    session_hours: float = Field(default=8, gt=0, le=720)
    requests_per_second: int | None = Field(default=None, ge=1)
    audit_folder: Path = Path("audit")

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.search_url and not self.kafka:
            raise ValueError("search_url needs kafka, through which servers learn of new vectors")
        if self.search_url and not self.images_url:
            raise ValueError("search_url needs images_url: a folder or bucket that all can reach")
        if self.oidc_issuer and not self.public_url:
            raise ValueError("oidc_issuer needs public_url, to which the provider sends people")
        return self


def read_settings(folder: Path, given: Mapping[str, Any]) -> Settings:
    """From the data folder's file, then RADSIFT_* variables, then `given`: the last wins."""
    file = folder / SETTINGS_FILE
    try:
        written = tomllib.loads(file.read_text("utf-8-sig")) if file.is_file() else {}
    except ValueError as error:
        raise RadsiftError(f"{file} is not valid TOML: {error}.") from None
    variables = {name: os.environ.get(f"RADSIFT_{name.upper()}") for name in Settings.model_fields}
    chosen = {name.lower().replace("-", "_"): value for name, value in written.items()}
    chosen |= {name: value for name, value in variables.items() if value}
    try:
        return Settings.model_validate(chosen | dict(given))
    except ValidationError as error:
        raise RadsiftError(f"Bad setting: {explain(error, with_value=False)}.") from None
