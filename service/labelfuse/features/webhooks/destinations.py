"""Which URLs a webhook may call."""

from collections.abc import Iterable

import httpx

from labelfuse.errors import LabelfuseError

_USUAL_PORTS = {"http": 80, "https": 443}


class RefusedUrl(LabelfuseError):
    pass


class Destinations:
    def __init__(self, hosts: Iterable[str]) -> None:
        """Each is `host:port`, or a host alone, which allows all of its ports."""
        try:
            listed = [httpx.URL(f"//{host}") for host in hosts]
        except httpx.InvalidURL as error:
            raise LabelfuseError(f"LABELFUSE_WEBHOOK_HOSTS: {error}") from None
        self._listed = {(one.raw_host, one.port) for one in listed}

    def check(self, text: str) -> httpx.URL:
        """Send to the URL that this returns, so that no second parser can read another host."""
        try:
            url = httpx.URL(text)
        except (httpx.InvalidURL, UnicodeError) as error:
            raise RefusedUrl(f"is not a valid URL: {error}") from None
        if url.scheme not in _USUAL_PORTS or not url.raw_host:
            raise RefusedUrl("must start with http:// or https:// and a host")
        if url.userinfo:
            raise RefusedUrl("must not hold a user name or a password")
        port = _USUAL_PORTS[url.scheme] if url.port is None else url.port
        if not 0 < port < 2**16:
            raise RefusedUrl("must have a port from 1 to 65535")
        if self._listed.isdisjoint({(url.raw_host, port), (url.raw_host, None)}):
            raise RefusedUrl(
                f"names {url.netloc.decode()}, which is not listed in the service's "
                f"LABELFUSE_WEBHOOK_HOSTS{'' if self._listed else '; it lists no host at all'}"
            )
        return url
