"""The page's routes, and what keeps other machines and other sites out."""

import asyncio
import json
import os
import re
import signal
import socket
import time
import warnings
from collections.abc import AsyncIterator, Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path
from typing import Any

import uvicorn
from anyio import CapacityLimiter, to_thread
from pydantic import TypeAdapter, ValidationError, validate_call
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import FileResponse, JSONResponse, PlainTextResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from zstgan.errors import ZstganError, ZstganWarning, first_problem
from zstgan.ui.downloads import Cancelled, Download
from zstgan.ui.models import FLOWER
from zstgan.ui.studio import Studio
from zstgan.ui.uploads import MOST_UPLOAD_BYTES, Forgotten

Explain = Callable[[BaseException], str | None]
"""A failure in the command line's words. None for a fault of our own."""

HOST = "127.0.0.1"

_MOST_CHOICES_BYTES = 10**6
_QUESTIONS = "setup", "photo", "model", "target", "subjects", "preview", "tile"
_ARGUMENTS = TypeAdapter(dict[str, Any])
_CONTROLS = {
    "at": "Subjects",
    "part": "Parts",
    "box": "a Box",
    "mask": "the Brush",
    "whole=True": "Whole frame",
    "model": "Model",
    "name": "a Class",
    "like": "an Example",
    "keep=0": "Keep at 0",
    "zstgan-cli interpolate": "Blend",
}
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
    """Serves the page until a signal ends it."""
    warnings.simplefilter("ignore", ZstganWarning)  # The page shows them.
    config = uvicorn.Config(
        _app(studio, explain, on_ready),
        headers=_HEADERS,
        log_level="warning",
        ws="none",
        proxy_headers=False,
        timeout_graceful_shutdown=1,
    )
    server = uvicorn.Server(config)
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # A closed terminal must not leave photos behind.
        signal.signal(signal.SIGHUP, server.handle_exit)
    server.run([listener])


def _app(studio: Studio, explain: Explain, on_ready: Callable[[], None]) -> Starlette:
    # The networks take every core, so tabs take turns. What can take minutes has a queue of its own.
    quick, files = ThreadPoolExecutor(1), ThreadPoolExecutor(1)
    sentences = CapacityLimiter(1)  # Ctrl+C can abandon anyio's thread, which may hang on the hub.
    downloads, started = dict[str, Download](), time.time()
    questions = {name: validate_call(getattr(studio, name)) for name in _QUESTIONS}

    async def status(request: Request) -> Response:
        running = downloads.get(request.query_params.get("download", ""))
        return JSONResponse({"started": started, "progress": running and running.status})

    async def upload(request: Request) -> Response:
        token, name = request.path_params["token"], request.query_params.get("name", "")
        with studio.uploads.new(str(token), name) as path, path.open("wb") as file:
            async for chunk in request.stream():
                file.write(chunk)
        return Response()

    async def answer(request: Request) -> Response:
        if (question := questions.get(request.path_params["question"])) is None:
            return Response(status_code=404)
        work = partial(question, **_ARGUMENTS.validate_json(await request.body()))
        if "sentence" in request.query_params:
            return JSONResponse(await to_thread.run_sync(work, abandon_on_cancel=True, limiter=sentences))
        return JSONResponse(await asyncio.wrap_future(quick.submit(work)))

    async def download(request: Request) -> Response:
        arguments, key = _ARGUMENTS.validate_json(await request.body()), request.path_params["key"]
        with studio.uploads.scratch() as folder:
            downloads[key] = running = Download(studio, folder)
            work = asyncio.wrap_future(files.submit(validate_call(running.write), **arguments))
            try:
                while not (await asyncio.wait([work], timeout=0.1))[0]:
                    running.is_cancelled = await request.is_disconnected()
            finally:
                running.is_cancelled = True
                downloads.pop(key, None)
            path = work.result()
            about = {"name": path.name, "notes": in_page_words("\n".join(running.notes))}
            return Response(path.read_bytes(), headers={"X-About": json.dumps(about)})

    def in_page_words(message: str) -> str:
        return _with_controls(studio.uploads.as_named_by_user(message))

    def post(path: str, endpoint: Callable[[Request], Awaitable[Response]], most_bytes: int) -> Route:
        async def respond(request: Request) -> Response:
            # A browser names the posting page in every post.
            if request.headers.get("origin") not in (None, f"http://{request.headers['host']}"):
                return PlainTextResponse("Only zstgan's own page may ask this.", 403)
            try:
                return await endpoint(request)
            except (ClientDisconnect, Cancelled, asyncio.CancelledError):  # The last is the server's end.
                return Response(status_code=400)
            except Forgotten as error:
                return PlainTextResponse(str(error), 410)
            except ValidationError as error:
                return PlainTextResponse(f"Cannot use these choices: {first_problem(error)}.", 400)
            except Exception as error:
                if (message := str(error) if isinstance(error, ZstganError) else explain(error)) is None:
                    raise
                return PlainTextResponse(in_page_words(message), 400)

        return Route(f"/api/{path}", respond, methods=["POST"], max_body_size=most_bytes)

    @asynccontextmanager
    async def lifespan(_: Starlette) -> AsyncIterator[None]:
        on_ready()
        yield
        for queue in (quick, files):
            queue.shutdown(cancel_futures=True)
        studio.uploads.close()  # Here, since uvicorn ends by raising its signal again.

    return Starlette(
        routes=[
            post("status", status, _MOST_CHOICES_BYTES),
            post("upload/{token:uuid}", upload, MOST_UPLOAD_BYTES),
            post("download/{key}", download, _MOST_CHOICES_BYTES),
            post("{question}", answer, _MOST_CHOICES_BYTES),
            Route("/flower.jpg", lambda _: FileResponse(FLOWER)),
            Mount("/", StaticFiles(directory=_PAGE_FOLDER, html=True)),
        ],
        # Another site's name can be made to resolve to this machine.
        middleware=[Middleware(TrustedHostMiddleware, allowed_hosts=[HOST, "localhost"])],
        lifespan=lifespan,
    )


def _with_controls(message: str) -> str:
    """The library's messages name Python's arguments. On the page, each becomes its control."""
    message = re.sub(r'`model="([^"]+)"`', r"\1 in the Model menu", message)
    return re.sub(r"`([^`]+)`", lambda found: _CONTROLS.get(found[1], found[1]), message)
