"""Requests and replies of the connection routes."""

from typing import Annotated, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    Field,
    SecretStr,
    StrictBool,
    WithJsonSchema,
    model_validator,
)

from labelfuse.errors import listing
from labelfuse.features.connections.platforms import PLATFORMS
from labelfuse.runtime.web.fields import PROJECT_NAME, Body, Name, StoredMoment

_MOST_CHARACTERS = 2_000


def _is_a_platform(name: str) -> str:
    if name not in PLATFORMS:
        raise ValueError(f"must be one of {listing(list(PLATFORMS))}")
    return name


def _fits_a_header(token: SecretStr) -> SecretStr:
    text = token.get_secret_value().strip()
    if not (0 < len(text) <= _MOST_CHARACTERS and text.isascii() and text.isprintable()):
        raise ValueError(f"must be from 1 to {_MOST_CHARACTERS:,} printable ASCII characters")
    return SecretStr(text)


Address = Annotated[
    str, Field(max_length=_MOST_CHARACTERS, pattern=r"^(?i:https?)://[^\x00-\x20]+$")
]
PlatformName = Annotated[
    str, AfterValidator(_is_a_platform), WithJsonSchema({"type": "string", "enum": list(PLATFORMS)})
]


class NewConnection(Body):
    platform: PlatformName
    url: Address = Field(description="Where the platform is. The operator must allow its host.")
    remote_project: Name = Field(description="The project's id there.")
    token: Annotated[SecretStr, AfterValidator(_fits_a_header)] = Field(
        description="For the platform's API. It cannot be read again."
    )
    service_url: Address | None = Field(
        None, description="Where the platform reaches this service. By default, where you did."
    )
    write_back: StrictBool = Field(
        True, description="Write labels there, and have it serve the tasks that need answers."
    )
    suggest: StrictBool = Field(False, description="Show annotators the present label.")

    @model_validator(mode="after")
    def _may_write(self) -> Self:
        if self.suggest and not self.write_back:
            raise ValueError("suggest needs write_back")
        return self


class NewConnectedProject(NewConnection):
    name: str | None = Field(
        None, pattern=PROJECT_NAME, description="Of the project here. By default, from its title."
    )


class ConnectionView(BaseModel):
    project: str
    platform: str
    url: str
    remote_project: str
    title: str = Field(description="Of the project there.")
    questions: dict[str, str] = Field(description="By control, the kind of its question.")
    write_back: bool
    suggest: bool
    has_webhook: bool
    created_at: StoredMoment
    in_step_at: StoredMoment | None = Field(description="All that happened there before is here.")
    is_syncing: bool = Field(description="Whether a sync that was asked for has yet to end.")
    tasks: int
    tasks_to_pull: int
    tasks_to_write: int
    last_error: str | None = Field(description="Why the last sync failed. Null if it did not.")
    warnings: list[str]
    annotators: dict[str, str] = Field(description="By id, what they are called there.")


class ConnectionList(BaseModel):
    connections: list[ConnectionView] = Field(description="A project has one at most.")
