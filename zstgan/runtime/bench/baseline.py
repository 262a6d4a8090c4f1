"""What the backends are measured against: the strongest pipeline that plain PyTorch gives.

The same network in standard operators, under `torch.compile`, on a GPU in fp16 and with CUDA graphs. A
DataLoader's processes decode, and threads composite and encode. The segmenter is the torch backend's,
and takes one photo at a time.
"""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any, cast

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import DataLoader

from zstgan.errors import NoSubject
from zstgan.io.images import Original, Pixels
from zstgan.model.folder import ModelFolder
from zstgan.model.style import Style
from zstgan.native import core, usable_cores
from zstgan.nets.devices import choose_device, upload
from zstgan.nets.precision import in_half
from zstgan.nets.weights import load_redrawer
from zstgan.ops import reference_ops
from zstgan.runtime.backends.backend import Backend, Graph, Inputs
from zstgan.runtime.backends.native import with_cpu_encoders
from zstgan.runtime.backends.steady import steady_parts
from zstgan.runtime.backends.torch import open_segmenter
from zstgan.runtime.scene import Photo, Scene
from zstgan.runtime.settings import Settings
from zstgan.runtime.translator import Translator


def open_baseline(model: ModelFolder, device: str, batch_size: int) -> Backend:
    chosen, network = choose_device(device), load_redrawer(model)
    network.to(chosen, memory_format=torch.channels_last)  # type: ignore[call-overload]
    on_gpu = chosen.type == "cuda"
    compiled = torch.compile(in_half(network) if on_gpu else network, mode="reduce-overhead", dynamic=False)

    @torch.no_grad()
    @reference_ops()
    def redraw(inputs: Inputs) -> Pixels:
        results = []
        count = len(inputs["pixels"])
        # Every further shape would be compiled again.
        for rows, part in steady_parts(inputs, batch_size, least_rows=1 if count == 1 else batch_size):
            output = compiled(**{name: upload(torch.from_numpy(x), chosen) for name, x in part.items()})
            results.append(output[:rows].contiguous().to("cpu", non_blocking=True))
        if on_gpu:
            torch.cuda.synchronize(chosen)
        return np.concatenate([result.numpy() for result in results])

    def graph(name: str) -> Graph:
        return redraw if name == "redraw" else open_segmenter(model, chosen)

    return with_cpu_encoders(model, "torch.compile", str(chosen), "fp16" if on_gpu else "fp32", graph)


def translate_plainly(
    translator: Translator, photos: Sequence[Path], style: Style, out: Path, settings: Settings
) -> None:
    loader = DataLoader[Any](
        cast(Any, photos), batch_size=None, collate_fn=_decode, num_workers=usable_cores()
    )
    decoded, writes = zip(photos, loader, strict=True), []
    with ThreadPoolExecutor(usable_cores()) as pool:
        while batch := list(islice(decoded, settings.batch_size)):
            jobs = []
            for path, pixels in batch:
                with suppress(NoSubject):
                    photo = Photo(path.name, Original(pixels.numpy()))
                    jobs.append((translator.scene(photo, settings, threads=1), style))
            for scene, redrawn in translator.redraw(jobs, settings, threads=1):
                writes.append(pool.submit(_write, scene, redrawn, out))
    for write in writes:
        write.result()


def _decode(path: Any) -> Tensor:
    """A tensor comes through shared memory."""
    return torch.tensor(Original.read(path).pixels)


def _write(scene: Scene, redrawn: "core.Redrawn", out: Path) -> None:
    scene.image(redrawn, threads=1).save(out / scene.photo.name, quality=95)
