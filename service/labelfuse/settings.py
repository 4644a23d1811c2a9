"""Settings, read from `LABELFUSE_*` environment variables."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, SecretStr, ValidationError, ValidationInfo, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from labelfuse.errors import LabelfuseError, listing

DEFAULT_BASE_MODELS = (
    "google-bert/bert-base-uncased",
    "distilbert/distilbert-base-uncased",
    "sentence-transformers/all-MiniLM-L6-v2",
)
_HOST_AND_PORT = re.compile(r"(\[[0-9A-Fa-f:.]+\]|[\w.-]+)(:(?P<port>[0-9]{1,5}))?")
_NAMEABLE_IN_A_POLICY = re.compile(r"[A-Za-z0-9-]+(\.[A-Za-z0-9-]+)*(:(?P<port>[0-9]{1,5}))?")


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="LABELFUSE_", env_ignore_empty=True, frozen=True)

    data_dir: Path = Path("labelfuse-data")
    database_url: SecretStr | None = None
    redis_url: SecretStr | None = None
    admin_key: SecretStr | None = None
    device: Literal["auto", "cuda", "cpu"] = "auto"
    auto_retrain: bool = True
    updater: bool = True
    base_models: Annotated[tuple[str, ...], NoDecode] = DEFAULT_BASE_MODELS
    model_store: str | None = None
    loaded_classifiers: int = Field(4, ge=1)
    model_memory_mb: int = Field(256, ge=1)
    kept_versions: int = Field(20, ge=1)
    rate_limit: int = Field(600_000, ge=0)
    log_format: Literal["auto", "json", "text"] = "auto"
    log_requests: bool = True
    job_niceness: int = Field(5, ge=0, le=19)
    job_lease_seconds: float = Field(30, ge=2, allow_inf_nan=False)
    webhook_hosts: Annotated[tuple[str, ...], NoDecode] = ()
    sync_seconds: float = Field(15, ge=1, le=86_400)
    media_hosts: Annotated[tuple[str, ...], NoDecode] = ()

    @field_validator("updater")
    @classmethod
    def _has_another_home(cls, updater: bool, info: ValidationInfo) -> bool:
        if not updater and info.data.get("database_url") is None:
            raise ValueError("can be off only on Postgres, beside `labelfuse updater`")
        return updater

    @property
    def embedded(self) -> bool:
        return self.database_url is None

    @property
    def admin_secret(self) -> str | None:
        return None if self.admin_key is None else self.admin_key.get_secret_value()

    def base_model(self, asked: str | None) -> str:
        """The encoder for a job that names this one, or none."""
        if asked is None:
            usual = DEFAULT_BASE_MODELS[0]
            return usual if usual in self.base_models else self.base_models[0]
        if asked not in self.base_models:
            raise LabelfuseError(
                f"{asked!r} is not an allowed base model; LABELFUSE_BASE_MODELS allows "
                f"{listing(self.base_models)}"
            )
        return asked

    @field_validator("base_models", mode="before")
    @classmethod
    def _split_at_commas(cls, names: Any) -> Any:
        if not (names := _as_list(names)):
            raise ValueError("must name at least one model")
        return names

    @field_validator("webhook_hosts", mode="before")
    @classmethod
    def _are_hosts(cls, hosts: Any) -> Any:
        for position, host in enumerate(hosts := _as_list(hosts), 1):
            found = _HOST_AND_PORT.fullmatch(host)
            if not found or not 0 < int(found["port"] or 1) < 2**16:
                raise ValueError(
                    f"entry {position} must be a host or host:port, with no scheme, path or "
                    "wildcard, as in hooks.example.com, 10.0.0.5:8080 or [::1]"
                )
        return hosts

    @field_validator("media_hosts", mode="before")
    @classmethod
    def _fit_a_content_security_policy(cls, hosts: Any) -> Any:
        for position, host in enumerate(hosts := _as_list(hosts), 1):
            found = _NAMEABLE_IN_A_POLICY.fullmatch(host)
            if not found or not 0 < int(found["port"] or 1) < 2**16:
                raise ValueError(
                    f"entry {position} must be a host or host:port, as in media.example.com or "
                    "10.0.0.5:8080, with no scheme, path or wildcard. Browsers take only ASCII "
                    "letters, digits, hyphens and dots here, so no IPv6 address"
                )
        return hosts

    @field_validator("model_store")
    @classmethod
    def _is_folder_or_bucket(cls, place: str | None) -> str | None:
        if place is not None and "://" in place and not re.fullmatch(r"s3://[^/@:]+(/.*)?", place):
            raise ValueError("must be a folder, or s3://BUCKET/PREFIX")
        return place

    @field_validator("database_url")
    @classmethod
    def _is_postgres(cls, url: SecretStr | None) -> SecretStr | None:
        return _with_scheme(url, "postgresql", "postgres", "postgresql+psycopg")

    @field_validator("redis_url")
    @classmethod
    def _is_redis(cls, url: SecretStr | None) -> SecretStr | None:
        return _with_scheme(url, "redis", "rediss", "unix")

    @field_validator("admin_key")
    @classmethod
    def _fits_a_header(cls, key: SecretStr | None) -> SecretStr | None:
        if key is None:
            return None
        # A key read from a secrets file often ends with a line break.
        text = key.get_secret_value().strip()
        if not (text and text.isascii() and text.isprintable()):
            raise ValueError("must be printable ASCII, because it travels in an HTTP header")
        return SecretStr(text)

    def as_environment(self) -> dict[str, str]:
        """The variables that give a child process these same settings."""
        values = {
            name: value.get_secret_value() if isinstance(value, SecretStr) else value
            for name, value in self
        }
        values["base_models"] = ",".join(self.base_models)
        values["webhook_hosts"] = ",".join(self.webhook_hosts)
        values["media_hosts"] = ",".join(self.media_hosts)
        return {
            f"LABELFUSE_{name.upper()}": "" if value is None else str(value)
            for name, value in values.items()
        }


def _as_list(value: Any) -> Any:
    if isinstance(value, str):
        return tuple(filter(None, map(str.strip, value.split(","))))
    return value


def _with_scheme(url: SecretStr | None, *schemes: str) -> SecretStr | None:
    if url is not None and url.get_secret_value().partition("://")[0] not in schemes:
        raise ValueError(f"must start with {schemes[0]}://")
    return url


def read_settings() -> Settings:
    try:
        return Settings()
    except ValidationError as error:
        # Not pydantic's own text, which would echo a URL with its password.
        first = error.errors()[0]
        cause = first["msg"].removeprefix("Value error, ")
        raise LabelfuseError(f"LABELFUSE_{str(first['loc'][0]).upper()}: {cause}") from None
