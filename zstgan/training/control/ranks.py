"""The processes of a run that `torchrun` started. A run without it is one rank.

Rank 0 keeps the time, and alone reads and writes the run's folder. Decisions to stop or save go over gloo,
so they never wait for a GPU.
"""

import atexit
import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, TypeVar

import torch
import torch.distributed as distributed
from torch import Tensor

from zstgan.errors import ZstganError
from zstgan.nets.devices import choose_device
from zstgan.runtime.pipeline.ranks import on_rank_0

Result = TypeVar("Result")
Question = Callable[[], bool]

_PATIENCE = timedelta(days=1)
"""Filling the caches of a large data set takes long. A rank that dies is noticed at once, by its socket."""


@dataclass(frozen=True)
class Ranks:
    device: torch.device
    rank: int = 0
    count: int = 1
    decisions: Any = None
    """The gloo group."""

    @property
    def leads(self) -> bool:
        return self.rank == 0

    def lead(self, work: Callable[[], Result]) -> Result:
        return work() if self.count == 1 else on_rank_0(work, self.decisions)

    def in_turn(self, work: Callable[[Question], Result], question: Question = bool) -> Result:
        """Rank 0 does `work` first, to fill the caches. The rest follow, with its answers to `question`."""
        answers: list[bool] = []
        results: list[Result] = []

        def ask() -> bool:
            answers.append(question())
            return answers[-1]

        def go_first() -> list[bool]:
            results.append(work(ask))
            return answers

        given = iter(self.lead(go_first))
        return results[0] if self.leads else work(lambda: next(given, True))

    def agree(self, fraction: float, stop: bool, save: bool) -> tuple[float, bool, bool]:
        """Rank 0's fraction, and whether any rank wants to stop, and to save."""
        if self.count == 1:
            return fraction, stop, save
        votes = torch.tensor([fraction if self.leads else 0.0, stop, save], dtype=torch.float64)
        distributed.all_reduce(votes, distributed.ReduceOp.MAX, group=self.decisions)
        return float(votes[0]), bool(votes[1]), bool(votes[2])

    @torch.no_grad()
    def share(self, tensors: Iterable[Tensor]) -> None:
        """Broadcasts rank 0's values into `tensors`."""
        if self.count > 1:
            distributed.barrier(self.decisions)
            for tensor in tensors:
                dense = tensor.contiguous()
                distributed.broadcast(dense, src=0)
                tensor.copy_(dense)


def join_ranks(device_name: str) -> Ranks:
    """Joins the other ranks, if there are any. A process group that the caller made is used as it is."""
    device = choose_device(device_name)
    if not distributed.is_initialized() and int(os.environ.get("WORLD_SIZE", 1)) == 1:
        return Ranks(device)
    if device.type == "cuda":
        if device.index is not None and int(os.environ.get("LOCAL_WORLD_SIZE", 1)) > 1:
            raise ZstganError(f"Ranks cannot share {device}. Choose their GPUs with CUDA_VISIBLE_DEVICES.")
        if device.index is None:
            device = choose_device(f"cuda:{os.environ.get('LOCAL_RANK', torch.cuda.current_device())}")
        torch.cuda.set_device(device)
    if not distributed.is_initialized():
        distributed.init_process_group("nccl" if device.type == "cuda" else "gloo", timeout=_PATIENCE)
        atexit.register(_leave)  # Kept till then: a second group would find the first one's addresses.
    decisions = distributed.new_group(backend="gloo", timeout=_PATIENCE)
    return Ranks(device, distributed.get_rank(), distributed.get_world_size(), decisions)


def _leave() -> None:
    if distributed.is_initialized():
        distributed.destroy_process_group()
