"""FFmpeg's filters, and those that turn a decoded frame into what a player shows."""

from collections.abc import Iterator
from contextlib import suppress

import av
import numpy as np
from av.filter import Graph
from av.sidedata.sidedata import Type

from zstgan.native import usable_cores

EXACTLY = "flags=bilinear+accurate_rnd+full_chroma_int+full_chroma_inp"
"""An option of `scale`. Without it, levels are biased by one or two."""


class Chain:
    """Filters in a row, each as FFmpeg's command line writes it. Frames may change size and format."""

    def __init__(self, *filters: str) -> None:
        self._filters, self._input = filters, ""
        self._graph: Graph | None = None

    def push(self, frame: av.VideoFrame | None) -> Iterator[av.VideoFrame]:
        """The frames that are ready. None ends the chain."""
        if frame is not None and (described := _describe(frame)) != self._input:
            yield from self.push(None)
            self._input, self._graph = described, Graph()
            self._graph.threads = usable_cores()
            steps = (f"buffer={described}", *self._filters, "buffersink")
            self._graph.link_nodes(*(self._graph.add(*step.split("=", 1)) for step in steps)).configure()
        if self._graph is not None:
            self._graph.vpush(frame)
            with suppress(BlockingIOError, EOFError):
                while True:
                    yield self._graph.vpull()

    def __call__(self, frame: av.VideoFrame) -> av.VideoFrame:
        """For filters that hold no frame back."""
        [result] = self.push(frame)
        return result


def _describe(frame: av.VideoFrame) -> str:
    return (
        f"video_size={frame.width}x{frame.height}:pix_fmt={frame.format.name}"
        f":colorspace={frame.colorspace}:range={frame.color_range}:time_base={frame.time_base or 1}"
    )


def fitting_filters(width: int, height: int) -> list[str]:
    """Scale a frame to fit, between black bars."""
    return [
        f"scale={width}:{height}:force_original_aspect_ratio=decrease:{EXACTLY}",
        f"pad={width + width % 2}:{height + height % 2}:-1:-1",  # It takes only even sides.
        f"crop={width}:{height}:0:0:exact=1",
    ]


def upright_filters(frame: av.VideoFrame) -> list[str]:
    """What its display matrix asks for, to the nearest quarter turn."""
    if Type.DISPLAYMATRIX not in frame.side_data:
        return []
    a, b, _, c, d, *_ = np.frombuffer(bytes(frame.side_data[Type.DISPLAYMATRIX]), np.int32).tolist()
    transposes = abs(b) > abs(a)
    across, down = (c, b) if transposes else (a, d)
    wanted = {"transpose": transposes, "hflip": across < 0, "vflip": down < 0}
    return [name for name, is_wanted in wanted.items() if is_wanted]
