"""The one list of the platforms."""

from contextlib import closing

from labelfuse.features.connections.label_studio.mapping import LabelStudio
from labelfuse.features.connections.platform import Platform, PlatformError
from labelfuse.features.webhooks.destinations import Destinations, RefusedUrl

PLATFORMS: dict[str, type[Platform]] = {"label-studio": LabelStudio}


def reach(
    destinations: Destinations, platform: str, url: str, project: str, token: str
) -> closing[Platform]:
    """Every call goes through here, so a host that is taken off the list is called no more."""
    try:
        allowed = destinations.check(url)
    except RefusedUrl as error:
        raise PlatformError(f"the address {error}") from None
    return closing(PLATFORMS[platform](str(allowed), project, token))
