"""Serves the dashboard's files. They hold no data: the page calls the API with the user's key."""

import inspect
import json
import os
from collections.abc import Sequence
from pathlib import Path

from fastapi import FastAPI, Response
from fastapi.responses import RedirectResponse
from fastapi.staticfiles import StaticFiles
from starlette.types import Scope

from labelfuse_models.kinds.registry import KINDS

# Should users' text ever get into the page as markup, it could still run nothing.
_POLICY = (
    "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'"
)
_HEADERS = {
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-cache",
}


def _policy(media_hosts: Sequence[str]) -> str:
    """Only images and audio may come from those hosts. One without a port allows all of them."""
    sources = " ".join(
        f"{scheme}://{host if ':' in host else f'{host}:*'}"
        for host in media_hosts
        for scheme in ("http", "https")
    )
    return f"{_POLICY}; img-src 'self' {sources}; media-src {sources}" if sources else _POLICY


def _settings(media_hosts: Sequence[str]) -> str:
    needs = {
        name: "classes" if kind.least_classes else "scale" if kind.has_scale else None
        for name, kind in KINDS.items()
    }
    values = {"mediaHosts": list(media_hosts), "neededByKind": needs}
    return "".join(f"export const {name} = {json.dumps(one)};\n" for name, one in values.items())


class _Files(StaticFiles):
    """The `dashboard` folder, with the scripts and styles of each kind's own folder."""

    def __init__(self, media_hosts: Sequence[str]) -> None:
        super().__init__(packages=[("labelfuse", "dashboard")], html=True)
        self._headers = _HEADERS | {"Content-Security-Policy": _policy(media_hosts)}
        folders = {name: Path(inspect.getfile(kind)).parent for name, kind in KINDS.items()}
        self._scripts = {
            Path("kinds", name, script.name): script
            for name, folder in folders.items()
            for script in folder.glob("*.js")
        }
        styles = (one.read_text("utf-8") for it in folders.values() for one in it.glob("view.css"))
        self._made = {
            Path("settings.js"): (_settings(media_hosts), "text/javascript"),
            Path("kinds/views.css"): ("".join(styles), "text/css"),
        }

    def lookup_path(self, path: str) -> tuple[str, os.stat_result | None]:
        if script := self._scripts.get(Path(path)):
            return str(script), script.stat()
        return super().lookup_path(path)

    async def get_response(self, path: str, scope: Scope) -> Response:
        if made := self._made.get(Path(path)):
            response = Response(made[0], media_type=made[1])
        else:
            response = await super().get_response(path, scope)
        response.headers.update(self._headers)
        return response


def install(app: FastAPI, *, media_hosts: Sequence[str] = ()) -> None:
    app.mount("/dashboard", _Files(media_hosts))

    @app.get("/", include_in_schema=False)
    async def home() -> RedirectResponse:
        return RedirectResponse("dashboard/")
