"""`zstgan-cli serve`."""

from typing import Annotated

from typer import Option

from zstgan.cli import options, photos
from zstgan.cli.failures import explain
from zstgan.cli.terminal import Terminal
from zstgan.extras import require_extra
from zstgan.runtime.settings import Settings


def serve(
    model: options.Model = None,
    port: Annotated[int, Option(min=0, max=65535, help="On 127.0.0.1. With 0, any free one.")] = 7860,
    backend: options.Backend = "auto",
    device: options.Device = "auto",
) -> None:
    """Try a model on a page in your browser. Only this machine can reach it."""
    require_extra("ui", "The page")
    from zstgan.ui import server
    from zstgan.ui.models import Models
    from zstgan.ui.studio import Studio
    from zstgan.ui.uploads import Uploads

    with server.listen(port) as listener:
        with Terminal() as terminal:
            translator = photos.load_translator(model, backend, device, terminal)
            translator.check(Settings())  # A segmenter that cannot load fails now.
        studio = Studio(Models(translator, backend, device), Uploads(), follows=model is None)
        ready = f"The page is at http://{server.HOST}:{listener.getsockname()[1]}/ until you press Ctrl+C."
        server.run(studio, listener, explain, lambda: terminal.say(ready))
