"""The ASGI application."""

import gc
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib import import_module
from importlib.metadata import version
from typing import Any

from fastapi import Depends, FastAPI
from fastapi_offline import FastAPIOffline

from labelfuse.api import dashboard, examples, health
from labelfuse.api.auth import AuthMiddleware
from labelfuse.api.backend import Backend
from labelfuse.api.direct_routes import DirectRoutes
from labelfuse.api.metrics import Metrics
from labelfuse.api.observer import Observer
from labelfuse.api.thread_shares import ThreadShares
from labelfuse.runtime.garbage_collection import collect_rarely, share_freed_memory
from labelfuse.runtime.logs import configure_logging, request_log
from labelfuse.runtime.web import problems
from labelfuse.runtime.web.query import refuse_unknown_parameters
from labelfuse.settings import Settings, read_settings

# Routes are tried in this order.
_FOLDERS_WITH_ROUTES = (
    *("engine.labels", "engine.annotations", "features.assignment", "features.gold"),
    *("engine.tasks", "features.label_studio", "engine.classifier", "engine.progress", "projects"),
    *("engine.jobs", "engine.model_versions", "features.exports", "engine.reports"),
    *("engine.annotators", "projects.keys", "projects.audit", "features.deletion"),
    *("features.webhooks", "features.class_merging", "features.releases", "features.spot_checks"),
    *("features.quality_report", "features.review", "features.ranking", "features.pools"),
    "features.uploads",
    "features.summary",
    "features.connections",
)


def create_app(settings: Settings) -> FastAPI:
    """Build the API over a database that is up to date."""
    backend = Backend(settings)

    @asynccontextmanager
    async def lifespan(_app: FastAPI) -> AsyncIterator[None]:
        backend.start()
        yield
        backend.stop()

    app = FastAPIOffline(
        title="labelfuse",
        version=version("labelfuse"),
        summary="Crowd annotations in, calibrated labels out.",
        lifespan=lifespan,
        redoc_url=None,
        static_url="/docs/static",
        swagger_ui_parameters={"validatorUrl": None},
        # FastAPI's own would look for a collector on every request, and send it the queries.
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    app.state.backend = backend
    app.state.metrics = metrics = Metrics(backend)
    problems.install(app)
    checks = [Depends(refuse_unknown_parameters), Depends(ThreadShares(), scope="function")]
    for folder in _FOLDERS_WITH_ROUTES:
        routes = import_module(f"labelfuse.{folder}.routes")
        app.include_router(routes.router, responses=problems.DOCUMENTED, dependencies=checks)
    app.include_router(health.router)
    dashboard.install(app, media_hosts=settings.media_hosts)
    _complete_document(app)
    # Ours goes around FastAPI's own middleware, which the direct routes then never pass.
    routed = DirectRoutes(app.build_middleware_stack(), backend)
    guarded = AuthMiddleware(routed, backend.keys, backend.rate_limits, backend.watchdog)
    log = request_log(settings.log_format) if settings.log_requests else None
    app.middleware_stack = Observer(guarded, metrics, log)
    return app


def app_from_environment() -> FastAPI:
    """What each uvicorn process runs."""
    collect_rarely()
    share_freed_memory()
    settings = read_settings()
    configure_logging(settings.log_format)
    app = create_app(settings)
    gc.freeze()  # spares every later collection a walk over the imported modules
    # A read gives up the interpreter a dozen times, and each time waits this long for it.
    sys.setswitchinterval(0.0005)
    return app


def _complete_document(app: FastAPI) -> None:
    """Add the examples, and the key, which is checked in middleware where FastAPI cannot see."""
    generate = app.openapi

    def openapi() -> dict[str, Any]:
        document = generate()
        document["components"]["schemas"] |= problems.schemas()
        document["components"]["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
        for path, operations in document["paths"].items():
            for operation in operations.values():
                operation["security"] = [{"key": []}] if path.startswith("/v1") else []
        examples.add_to(document)
        return document

    app.openapi = openapi  # type: ignore[method-assign]
