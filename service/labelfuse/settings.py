"""Settings, read from `LABELFUSE_*` environment variables."""

from pathlib import Path
from typing import Literal

from pydantic import SecretStr, ValidationError, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from labelfuse.errors import LabelfuseError


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="LABELFUSE_", env_ignore_empty=True, frozen=True)

    data_dir: Path = Path("labelfuse-data")
    database_url: SecretStr | None = None
    redis_url: SecretStr | None = None
    admin_key: SecretStr | None = None
    device: Literal["auto", "cuda", "cpu"] = "auto"
    auto_retrain: bool = True

    @property
    def embedded(self) -> bool:
        return self.database_url is None

    @property
    def admin_secret(self) -> str | None:
        return None if self.admin_key is None else self.admin_key.get_secret_value()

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
        return {
            f"LABELFUSE_{name.upper()}": "" if value is None else str(value)
            for name, value in values.items()
        }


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
