"""A pass over a whole clip before it is translated. A header may lack what it finds, or be wrong."""

from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any

import av
import numpy as np
from av.codec.context import Flags2, ThreadType
from av.container import InputContainer

from zstgan.errors import ZstganError
from zstgan.io.video.container import naming_damage, open_container, video_of

_LONGEST_PRIMING = 2112
"""The samples that Apple's AAC encoder puts before the sound, for a player to skip."""
_LOUDEST_PRIMING = 0.25
"""As a share of the sound that follows it. Priming is silence, but for the encoder's pre-echo."""
_HEAD_SECONDS = 0.03
_LOOSE_SECONDS, _EXACT_SECONDS = 1, 0.05


def decoder_of(video: av.VideoStream) -> av.VideoCodecContext:
    """FFmpeg's own VP8 and VP9 decoders drop alpha."""
    own, tags = video.codec_context, {key.lower(): value for key, value in video.metadata.items()}
    name = {"vp8": "libvpx", "vp9": "libvpx-vp9"}.get(own.name)
    if name is None or tags.get("alpha_mode") != "1":
        return own
    decoder = av.CodecContext.create(name, "r")
    assert isinstance(decoder, av.VideoCodecContext)
    decoder.color_primaries, decoder.color_trc = own.color_primaries, own.color_trc
    decoder.colorspace, decoder.color_range = own.colorspace, own.color_range
    return decoder


class Survey:
    def __init__(self, path: Path, progress: Callable[[float], None]) -> None:
        self.sizes: set[tuple[int, int]] = set()
        self.has_alpha = self.is_interlaced = False
        self.last_start = 0
        self._first: av.VideoFrame | None = None
        self._is_damaged, self._end, self._slack = False, 0.0, 0.0
        self._heads = defaultdict[int, list["av.Packet[Any]"]](list)
        self.trimmed_sound: set[int] = set()
        """The tracks that still hold sound which an edit has cut off."""
        with open_container(path) as container, naming_damage(path):
            self._read(container, video_of(container, path), progress)
            self.damage = self._damage(container)
            """What is missing, in words. Empty if the clip is whole."""
            self.trimmed_sound |= {index for index, head in self._heads.items() if _hides_sound(head)}
        if self._first is None:
            raise ZstganError(f"Cannot read {path}: it has no frames.")
        self.first: av.VideoFrame = self._first

    def _read(
        self, container: InputContainer, video: av.VideoStream, progress: Callable[[float], None]
    ) -> None:
        decoder, size = decoder_of(video), container.size
        decoder.thread_type = ThreadType.AUTO
        is_marked_at_joins = container.format.name == "mpegts"  # There only the decoder can tell damage.
        try:
            for packet in container.demux():
                self._note_packet(packet)
                if packet.is_corrupt and not is_marked_at_joins:
                    self._is_damaged = True
                elif packet.stream is video:  # The empty packets at the end have no index.
                    self._decode(decoder, packet)
                if packet.pos and size:
                    progress(packet.pos / size)
        except av.FFmpegError:
            self._is_damaged = True
            self._decode(decoder, None)

    def _note_packet(self, packet: "av.Packet[Any]") -> None:
        if packet.pts is None or not packet.time_base:
            return
        seconds = float((packet.duration or 0) * packet.time_base)
        self._end = max(self._end, float(packet.pts * packet.time_base) + seconds)
        if isinstance(packet.stream, av.VideoStream):
            self._slack = max(self._slack, _EXACT_SECONDS if seconds else _LOOSE_SECONDS)
        if isinstance(packet.stream, av.AudioStream) and (decoder := packet.stream.codec_context):
            start, index = packet.pts * packet.time_base, packet.stream_index
            if start * decoder.sample_rate < -_LONGEST_PRIMING or (packet.is_discard and start > 0):
                self.trimmed_sound.add(index)
            elif start < _HEAD_SECONDS:
                self._heads[index].append(packet)

    def _decode(self, decoder: av.VideoCodecContext, packet: "av.Packet[Any] | None") -> None:
        try:
            frames = decoder.decode(packet)
        except av.FFmpegError:
            self._is_damaged |= bool(self.sizes)  # A recording may start between two key frames.
            return
        for frame in frames:
            self._first, self.last_start = self._first or frame, max(self.last_start, frame.pts or 0)
            self.sizes.add((frame.width, frame.height))
            self._is_damaged |= frame.is_corrupt
            self.is_interlaced |= frame.interlaced_frame
            self.has_alpha = self.has_alpha or _is_transparent(frame)

    def _damage(self, container: InputContainer) -> str:
        promised = (container.duration or 0) / av.time_base
        # Only Matroska's length is exact, and only it drops half a packet without a mark.
        slack = self._slack if "matroska" in container.format.name else _LOOSE_SECONDS
        if self._end < promised - (_EXACT_SECONDS if self._is_damaged else slack):
            return f"it breaks off after {self._end:.1f} of {promised:.1f} seconds"
        return "some of it is damaged or cut off" if self._is_damaged else ""


def _hides_sound(head: "list[av.Packet[Any]]") -> bool:
    """Whether a track's first packets hold more than an encoder's priming before time 0."""
    first, decoder = head[0], head[0].stream and head[0].stream.codec_context
    assert isinstance(decoder, av.AudioCodecContext)
    if (hidden := round(-(first.pts or 0) * (first.time_base or 0) * decoder.sample_rate)) <= 0:
        return False
    decoder.flags2 |= Flags2.skip_manual  # Or the decoder would drop those samples.
    to_floats = av.AudioResampler("fltp")
    try:
        frames = [out for packet in head for raw in decoder.decode(packet) for out in to_floats.resample(raw)]
        before, after = np.split(np.hstack([frame.to_ndarray() for frame in frames]), [hidden], axis=1)
    except ValueError:  # What does not decode is not copied.
        return True
    return not after.size or bool(before.std() > _LOUDEST_PRIMING * after.std())


def _is_transparent(frame: av.VideoFrame) -> bool:
    may_be = frame.format.has_palette or any(component.is_alpha for component in frame.format.components)
    return may_be and bool(frame.to_ndarray(format="rgba")[..., 3].min() < 255)
