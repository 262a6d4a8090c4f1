"""Carries a sound track into a result."""

from fnmatch import fnmatchcase

import av
from av.container import OutputContainer

# By container: the codecs that players take in it, and the encoder for any other.
_CODECS = {
    "mp4": ("aac mp3 ac3 eac3 alac flac opus", "aac"),
    "mov": ("aac mp3 ac3 eac3 alac pcm_*", "aac"),
    "matroska": ("aac mp3 ac3 eac3 alac flac opus vorbis dts truehd pcm_*", "aac"),
    "webm": ("opus vorbis", "libopus"),
}
_SAMPLES_A_SECOND, _BITS_A_CHANNEL = 48_000, 96_000


class SoundTrack:
    """Its packets are copied, unless the container does not take them."""

    def __init__(self, source: av.AudioStream, container: OutputContainer) -> None:
        taken, encoder = _CODECS[container.format.name]
        self._source, self._container = source, container
        self._is_copied = any(fnmatchcase(source.codec.canonical_name, name) for name in taken.split())
        if self._is_copied:
            self._stream = container.add_stream_from_template(source)
        else:
            channels = min(source.channels, 2)
            stream = container.add_stream(
                encoder,
                _SAMPLES_A_SECOND,
                layout="mono" if channels == 1 else "stereo",
                bit_rate=channels * _BITS_A_CHANNEL,
            )
            assert isinstance(stream, av.AudioStream)
            self._stream = stream
        self._stream.disposition = source.disposition
        if source.language:
            self._stream.metadata["language"] = source.language

    def add(self, packet: "av.Packet[av.AudioStream] | None") -> None:
        """None ends it."""
        if not self._is_copied:
            for samples in [*self._source.decode(packet), *([None] if packet is None else [])]:
                self._container.mux(self._stream.encode(samples))
        elif packet is not None:
            packet.stream = self._stream
            self._container.mux(packet)
