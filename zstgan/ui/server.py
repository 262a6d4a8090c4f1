"""The page's routes, and what keeps other machines and other sites out."""

import asyncio
import os
import signal
import socket
from collections.abc import AsyncIterator, Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path

import uvicorn
from pydantic import ValidationError
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.middleware.base import BaseHTTPMiddleware, RequestResponseEndpoint
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import FileResponse, JSONResponse, PlainTextResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from zstgan.errors import ZstganError, first_problem
from zstgan.ui.choices import Choices
from zstgan.ui.studio import Answer, Studio, sample_photo
from zstgan.ui.uploads import MOST_UPLOAD_BYTES, Forgotten

Explain = Callable[[BaseException], str | None]
"""A failure in the command line's words. None for a fault of our own."""

HOST = "127.0.0.1"

_MOST_CHOICES_BYTES = 10**6
_PAGE_FOLDER = Path(__file__).with_name("page")
_HEADERS = [
    ("Content-Security-Policy", "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'"),
    ("Cross-Origin-Resource-Policy", "same-origin"),
    ("X-Content-Type-Options", "nosniff"),
    ("Cache-Control", "no-cache"),
]


def listen(port: int) -> socket.socket:
    try:
        return socket.create_server((HOST, port))
    except OSError as error:
        raise ZstganError(
            f"Cannot listen on port {port}: {os.strerror(error.errno or 0)}. "
            "Choose another --port, or 0 for any free one."
        ) from error


def run(studio: Studio, listener: socket.socket, explain: Explain, on_ready: Callable[[], None]) -> None:
    """Until a signal ends it."""
    config = uvicorn.Config(
        _app(studio, explain, on_ready), headers=_HEADERS, log_level="warning", ws="none", proxy_headers=False
    )
    server = uvicorn.Server(config)
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # A closed terminal must not leave photos behind.
        signal.signal(signal.SIGHUP, server.handle_exit)
    server.run([listener])


def _app(studio: Studio, explain: Explain, on_ready: Callable[[], None]) -> Starlette:
    worker = ThreadPoolExecutor(1)  # The networks take every core, so tabs take turns.

    async def answer(task: Callable[[], Answer | bytes]) -> Response:
        made = await asyncio.wrap_future(worker.submit(task))
        return Response(made) if isinstance(made, bytes) else JSONResponse(made)

    def explained(endpoint: Callable[[Request], Awaitable[Response]]) -> Callable[..., Awaitable[Response]]:
        async def respond(request: Request) -> Response:
            try:
                return await endpoint(request)
            except ClientDisconnect:
                return Response(status_code=400)
            except Exception as error:
                if (message := explain(error)) is None:
                    raise
                status = 410 if isinstance(error, Forgotten) else 400
                return PlainTextResponse(studio.uploads.as_named_by_user(message), status)

        return respond

    async def upload(request: Request) -> Response:
        with studio.uploads.new(request.query_params.get("name", "")) as new:
            with new.path.open("wb") as file:
                async for chunk in request.stream():
                    file.write(chunk)
            return await answer(partial(studio.admit, new))

    def of_choices(task: Callable[[Choices], Answer | bytes]) -> Route:
        async def endpoint(request: Request) -> Response:
            try:
                choices = Choices.model_validate_json(await request.body())
            except ValidationError as error:
                raise ZstganError(f"Cannot use these choices: {first_problem(error)}.") from error
            return await answer(partial(task, choices))

        return Route(
            f"/api/{task.__name__}", explained(endpoint), methods=["POST"], max_body_size=_MOST_CHOICES_BYTES
        )

    @asynccontextmanager
    async def lifespan(_: Starlette) -> AsyncIterator[None]:
        on_ready()
        yield
        worker.shutdown(cancel_futures=True)
        studio.uploads.close()  # Here, since uvicorn ends by raising its signal again.

    return Starlette(
        routes=[
            Route("/api/model", explained(lambda _: answer(studio.model))),
            Route("/api/upload", explained(upload), methods=["POST"], max_body_size=MOST_UPLOAD_BYTES),
            *map(of_choices, (studio.subjects, studio.preview, studio.tile)),
            *map(of_choices, (studio.result_file, studio.style_file, studio.mask_file)),
            Route("/flower.jpg", lambda _: FileResponse(sample_photo())),
            Mount("/", StaticFiles(directory=_PAGE_FOLDER, html=True)),
        ],
        middleware=[
            # Another site's name can be made to resolve to this machine.
            Middleware(TrustedHostMiddleware, allowed_hosts=[HOST, "localhost"]),
            Middleware(BaseHTTPMiddleware, dispatch=_refuse_other_sites),
        ],
        lifespan=lifespan,
    )


async def _refuse_other_sites(request: Request, proceed: RequestResponseEndpoint) -> Response:
    """A browser names the posting page in every post."""
    if request.headers.get("origin") not in (None, f"http://{request.headers['host']}"):
        return PlainTextResponse("Only zstgan's own page may ask this.", 403)
    return await proceed(request)
