"""The processes that `torchrun` started, which share a run's photos. A run without it is one rank."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, TypeVar

from zstgan.driver import driver_version
from zstgan.errors import ZstganError
from zstgan.extras import require_extra

Value = TypeVar("Value")

_PATIENCE = timedelta(days=7)
"""A rank waits for the slowest. One that dies is noticed at once, by its socket."""


@dataclass(frozen=True)
class Ranks:
    rank: int = 0
    count: int = 1

    def device(self, name: str) -> str:
        """This rank's own GPU, for `auto` or `cuda`."""
        if self.count > 1 and (name == "cuda" or (name == "auto" and driver_version())):
            return f"cuda:{os.environ['LOCAL_RANK']}"
        return name

    def gather(self, value: Value) -> list[Value]:
        """Every rank's, in order. It waits for them all."""
        if self.count == 1:
            return [value]
        from torch import distributed

        values: list[Any] = [None] * self.count
        distributed.all_gather_object(values, value)
        return values

    def lead(self, work: Callable[[], Value]) -> Value:
        return work() if self.count == 1 else on_rank_0(work)


def on_rank_0(work: Callable[[], Value], group: Any = None) -> Value:
    """Runs `work` on rank 0, and broadcasts its result or its error to every rank."""
    from torch import distributed

    outcome: list[Any] = [None]
    try:
        outcome[0] = work() if distributed.get_rank() == 0 else None
    except (ZstganError, OSError) as error:
        outcome[0] = error
    distributed.broadcast_object_list(outcome, src=0, group=group)
    result: Value = outcome[0]
    if isinstance(result, Exception):
        raise result
    return result


@contextmanager
def joined_ranks() -> Iterator[Ranks]:
    """Over gloo, since only lists of files travel."""
    if "TORCHELASTIC_RUN_ID" not in os.environ:
        yield Ranks()
        return
    require_extra("train", "Sharing a run between ranks", only="torch")
    from torch import distributed

    distributed.init_process_group("gloo", timeout=_PATIENCE)
    try:
        yield Ranks(distributed.get_rank(), distributed.get_world_size())
    finally:
        distributed.destroy_process_group()
