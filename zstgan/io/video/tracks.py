"""Carries a clip's sound, subtitles, attachments, chapters and titles into its result."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from fnmatch import fnmatchcase
from typing import Any

import av
from av.container import OutputContainer
from av.stream import Stream
from av.subtitles.stream import SubtitleStream

from zstgan.io.video.reading import Clip

# By container: the codecs that players take in it, and the encoder for any other.
_SOUND = {
    "mp4": ("aac mp3 ac3 eac3 alac flac opus", "aac"),
    "mov": ("aac mp3 ac3 eac3 alac pcm_[suf]*[0-9e]", "aac"),
    "matroska": ("aac mp2 mp3 ac3 eac3 alac flac opus vorbis dts truehd pcm_[suf]*[0-9e]", "aac"),
    "webm": ("opus vorbis", "libopus"),
}
_SUBTITLES = {
    "mp4": ("mov_text", "mov_text"),
    "mov": ("mov_text", "mov_text"),
    "matroska": ("ass subrip webvtt dvb_subtitle dvd_subtitle hdmv_pgs_subtitle", "ass"),
    "webm": ("webvtt", "webvtt"),
}
_CHANNEL_LAYOUTS = {1: "mono", 2: "stereo", 6: "5.1", 8: "7.1"}
_SAMPLES_A_SECOND, _BITS_A_CHANNEL = 48_000, 96_000
# Place, date and device stay out.
_CLIP_TAGS, _TRACK_TAGS = ("title", "artist", "copyright"), ("title", "language", "filename", "mimetype")


class Tracks:
    """Packets are copied, unless the container does not take them or they hold what an edit has cut off."""

    def __init__(self, clip: Clip, container: OutputContainer) -> None:
        self._container, self._kind = container, container.format.name
        self._writers: dict[int, Callable[[av.Packet[Any] | None], None]] = {}
        self.losses: list[str] = []
        container.metadata.update(_chosen(clip.container.metadata, _CLIP_TAGS))
        chapters = clip.container.chapters()
        for chapter in chapters:
            shift = round(clip.origin / (chapter["time_base"] or 1))
            chapter["start"], chapter["end"] = (
                max(chapter["start"] - shift, 0),
                max(chapter["end"] - shift, 0),
            )
        container.set_chapters(chapters)
        for source in clip.container.streams:
            is_video = source.index == clip.video.index
            if track := container.streams.video[0] if is_video else self._track_for(source, clip):
                track.disposition = source.disposition
                track.metadata.update(_chosen(source.metadata, _TRACK_TAGS))
            elif not (chapters and source.type == "data" and source.name == "bin_data"):  # MP4's chapters.
                self.losses.append(f"{source.type} track {source.index + 1}")

    def add(self, packet: "av.Packet[Any]") -> None:
        if (write := self._writers.get(packet.stream_index)) and not packet.is_corrupt:
            write(packet)

    def finish(self) -> None:
        for write in self._writers.values():
            write(None)

    def _track_for(self, source: Stream, clip: Clip) -> Stream | None:
        if source.type == "attachment" and self._kind == "matroska":
            return self._container.add_stream_from_template(source)
        if not source.codec_context or not isinstance(source, av.AudioStream | SubtitleStream):
            return None
        taken, encoder = (_SOUND if source.type == "audio" else _SUBTITLES)[self._kind]
        is_taken = any(fnmatchcase(source.codec_context.codec.canonical_name, name) for name in taken.split())
        if isinstance(source, av.AudioStream) and not source.codec_context.channels:
            return None
        if is_taken and source.index not in clip.survey.trimmed_sound:
            return self._copied(source)
        if isinstance(source, av.AudioStream):
            return self._encoded_sound(source, encoder)
        return self._encoded_subtitles(source, encoder) if source.codec_context.codec.text_sub else None

    def _copied(self, source: Stream) -> Stream:
        track = self._container.add_stream_from_template(source)

        def write(packet: "av.Packet[Any] | None") -> None:
            if packet is not None and not (packet.is_discard and source.type == "subtitle"):
                packet.stream = track
                self._container.mux(packet)

        self._writers[source.index] = write
        return track

    def _encoded_sound(self, source: av.AudioStream, encoder: str) -> Stream:
        """The decoder leaves out what an edit has cut off."""
        if (channels := source.codec_context.channels) not in _CHANNEL_LAYOUTS:
            self.losses.append(f"the {channels} channels of track {source.index + 1} (now stereo)")
            channels = 2
        track = self._container.add_stream(
            encoder, _SAMPLES_A_SECOND, layout=_CHANNEL_LAYOUTS[channels], bit_rate=channels * _BITS_A_CHANNEL
        )
        assert isinstance(track, av.AudioStream)

        def write(packet: "av.Packet[Any] | None") -> None:
            with suppress(av.InvalidDataError):
                for samples in [*source.decode(packet), *([None] if packet is None else [])]:
                    self._container.mux(track.encode(samples))

        self._writers[source.index] = write
        return track

    def _encoded_subtitles(self, source: SubtitleStream, encoder: str) -> Stream:
        if source.codec_context.codec.canonical_name == "ass":
            self.losses.append(f"the styling of subtitle track {source.index + 1}")
        track = self._container.add_stream(encoder, time_base=source.time_base)
        assert isinstance(track, SubtitleStream)
        source.codec_context.open()
        track.codec_context.subtitle_header = source.codec_context.subtitle_header

        def write(packet: "av.Packet[Any] | None") -> None:
            if packet is None or packet.is_discard or not (lines := source.codec_context.decode2(packet)):
                return
            encoded = track.codec_context.encode_subtitle(lines)
            encoded.stream, encoded.time_base, encoded.duration = track, packet.time_base, packet.duration
            encoded.pts = encoded.dts = packet.pts
            self._container.mux(encoded)

        self._writers[source.index] = write
        return track


def _chosen(metadata: Mapping[str, str], names: tuple[str, ...]) -> dict[str, str]:
    tags = {key.lower(): value for key, value in metadata.items()}
    if "name" in tags:  # A track's title, in MP4.
        tags.setdefault("title", tags["name"])
    return {name: tags[name] for name in names if name in tags}
