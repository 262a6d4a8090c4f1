"""What the frozen backbone says of every training picture, computed once."""

from dataclasses import dataclass

import torch
import torch.nn.functional as F
from numpy.typing import DTypeLike
from torch import Tensor

from zstgan.data.cache import scratch_array
from zstgan.nets.visual import BackboneEncoder, PartsEncoder, StatisticsEncoder
from zstgan.reporting import Reporter
from zstgan.training.examples import Examples
from zstgan.training.finding import cut_small_subjects
from zstgan.training.networks import Networks


@dataclass(frozen=True)
class Survey:
    statistics: Tensor
    """The input of E_v's head."""
    subjects: Tensor
    """Masks from 0 to 255: a finder's at full size, or else at stride 4."""
    parts: Tensor | None = None
    """A finder's, from 0 to 255."""

    def tables(self) -> list[Tensor]:
        return [table for table in vars(self).values() if table is not None]


@torch.no_grad()
def take_survey(nets: Networks, examples: Examples, reporter: Reporter) -> Survey | None:
    """None if E_v has no backbone. On the way, a finder cuts pictures to subjects that are small."""
    if not isinstance(nets.visual_encoder, StatisticsEncoder):
        return None
    tables: list[Tensor] = []
    for indices, pictures in examples.in_chunks():
        statistics, *shares = _measure(nets, pictures)
        if nets.finder and cut_small_subjects(nets.finder, nets.architecture, examples, indices, shares[0]):
            statistics, *shares = _measure(nets, examples.pictures(indices))
        rows = [statistics, *((x * 255).round().byte() for x in shares)]
        tables = tables or [
            _table((len(examples), *x.shape[1:]), x[:0].cpu().numpy().dtype, x.device) for x in rows
        ]
        for table, x in zip(tables, rows, strict=True):
            table[indices] = x
        reporter.progress("Measuring pictures", (int(indices[-1]) + 1) / len(examples))
    return Survey(*tables)


def _measure(nets: Networks, pictures: Tensor) -> tuple[Tensor, ...]:
    encoder = nets.visual_encoder
    if isinstance(encoder, BackboneEncoder):
        maps = encoder.maps(pictures)
        subject = encoder.subject(maps)
        return encoder.statistics(maps, subject), subject
    assert isinstance(encoder, PartsEncoder) and nets.finder is not None
    raw = encoder.raw_maps(pictures)
    mask, parts, _ = nets.finder.find(pictures, raw[1:])
    return encoder.statistics_with_parts(encoder.standardised(raw), F.avg_pool2d(mask, 4), parts), mask, parts


def _table(shape: tuple[int, ...], dtype: DTypeLike, device: torch.device) -> Tensor:
    """On a CPU it stays in a file, so that memory does not grow with the data set."""
    return torch.from_numpy(scratch_array(shape, dtype)).to(device)
