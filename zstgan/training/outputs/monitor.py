"""Reports a run's progress, TensorBoard curves and sample sheets."""

import random
from collections import defaultdict
from collections.abc import Callable
from itertools import cycle, islice
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from zstgan.data.crops import read_crop
from zstgan.data.split import Partition
from zstgan.io.images import to_pixels, write_image
from zstgan.io.sheets import Tile, sheet
from zstgan.reporting import Reporter
from zstgan.training.inputs.examples import to_tensor
from zstgan.training.losses.terms import Terms
from zstgan.training.networks import AnyNetworks
from zstgan.training.outputs.curves import Curves

_TITLES = {"align": "Stage 1, align", "translate": "Stage 2, translate"}
_SHOWN_TERMS = ("visual_class", "attribute_class", "style", "self_reconstruction")
_LOG_EVERY = 25
_SHEET_SIDE = 5


class Monitor:
    def __init__(self, folder: Path, nets: AnyNetworks, partition: Partition, reporter: Reporter) -> None:
        self._folder, self._nets, self._reporter = folder, nets, reporter
        self._recent: defaultdict[str, list[Tensor]] = defaultdict(list)
        self._detail = ""
        # People pick checkpoints by these sheets, so unseen classes stay off them.
        count = 2 * _SHEET_SIDE
        pool = (
            partition.held_out
            if len(partition.held_out) >= count
            else partition.held_out + partition.training
        )
        items = list(islice(cycle(random.Random(0).sample(pool, min(count, len(pool)))), count))
        self._pixels = np.stack([read_crop(item, nets.architecture.size) for item in items])
        self._classes = [item.class_name for item in items]
        self._curves = Curves(folder / "logs")

    def close(self) -> None:
        self._curves.close()

    def record(
        self, stage: str, step: int, terms: Terms, fraction: float, seconds_left: float | None
    ) -> None:
        for name, term in terms.items():
            self._recent[name].append(term)
        if step % _LOG_EVERY == 0 or fraction >= 1:
            means = {name: float(torch.stack(values).mean()) for name, values in self._recent.items()}
            self._recent.clear()
            self._curves.add_scalars({f"{stage}/{name}": mean for name, mean in means.items()}, step)
            self._detail = " ".join(f"{name} {means[name]:.2f}" for name in _SHOWN_TERMS if name in means)
        detail = f"step {step:,} {self._detail}"
        self._reporter.progress(_TITLES[stage], fraction, seconds_left=seconds_left, detail=detail)
        if fraction >= 1:
            self._detail = ""  # The next stage has other terms.

    @torch.no_grad()
    def draw_sheet(self, step: int, class_style: Callable[[str], Tensor]) -> None:
        """Sources down the left, targets along the top: each by example, then by its class's stored style."""
        nets = self._nets
        sources, targets = to_tensor(self._pixels, nets.classifier.weight.device).chunk(2)
        wanted = self._classes[_SHEET_SIDE:]
        styles = torch.cat([nets.styles_of(targets), torch.stack([*map(class_style, wanted)])])
        tiles: list[Tile] = [None, *[Image.fromarray(pixels) for pixels in self._pixels[_SHEET_SIDE:]] * 2]
        labels = ["", *(f"{way}: {name}" for way in ("example", "class") for name in wanted)]
        for pixels, name, source in zip(self._pixels, self._classes, sources, strict=False):
            row = nets.ema_redrawer().in_styles(source[None], styles, nets.subject_of(source[None]))
            tiles += map(Image.fromarray, [pixels, *to_pixels(row.cpu().numpy())])
            labels += [f"source: {name}", *[""] * len(styles)]
        page = sheet(tiles, len(styles) + 1, labels)
        write_image(page, self._folder / "samples" / f"{step:07d}.jpg")
        self._curves.add_image("samples", np.asarray(page), step)
