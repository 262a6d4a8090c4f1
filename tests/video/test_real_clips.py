"""What clips hold beside plain frames: edits, alpha, HDR, fields, crops, damage and other tracks."""

import signal
import struct
import subprocess
import sys
import time
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
import pytest
from PIL import Image
from sklearn.datasets import load_sample_image

SMOOTH = np.asarray(Image.fromarray(load_sample_image("china.jpg")).reduce(80).resize((96, 64)))
SMALL = ("--class", "rose", "--model", "flowers-small", "--size", 32)
TICK = Fraction(1, 25)
EXACT = {
    "libx264": {"qp": "0", "preset": "ultrafast"},
    "libvpx-vp9": {"lossless": "1", "cpu-used": "8"},
    "libvpx": {"auto-alt-ref": "0"},
}


def add_video(container, size=(96, 64), codec="libx264", pixel_format="yuv420p", options=None, **tags):
    video = container.add_stream(codec, 25, dict(options or EXACT.get(codec, {})), time_base=TICK)
    (video.width, video.height), video.pix_fmt = size, pixel_format
    for tag, value in tags.items():
        setattr(video.codec_context, tag, value)
    return video


def encoded(video, images, first=0):
    packets = []
    for index, image in enumerate(images):
        frame = image
        if isinstance(image, np.ndarray):
            frame = av.VideoFrame.from_ndarray(image, "rgba" if image.shape[2] == 4 else "rgb24")
        frame.pts, frame.time_base = first + index, TICK
        packets += video.encode(frame)
    packets += video.encode()
    for packet in packets:
        packet.duration = 1
    return packets


def write(name, images=(SMOOTH,) * 3, kind=None, flags=None, **how):
    Path(name).parent.mkdir(exist_ok=True)
    with av.open(name, "w", kind, container_options=flags or {}) as container:
        container.mux(encoded(add_video(container, **how), images))


def sound_packets(track, samples, first=0):
    frame = av.AudioFrame.from_ndarray(np.float32(samples), "fltp", track.layout.name)
    frame.sample_rate, frame.pts, frame.time_base = 48000, first, Fraction(1, 48000)
    return track.encode(frame) + track.encode()


def frames(name, decoder=None):
    with av.open(name) as container:
        codec = av.CodecContext.create(decoder, "r") if decoder else container.streams.video[0]
        return [frame for packet in container.demux(video=0) for frame in codec.decode(packet)]


def pixels(frame, form="rgb24"):
    return frame.to_ndarray(format=form).astype(int)


def corner(size=(96, 64), side=16):
    """Options under which only the top left corner is redrawn."""
    mask = Image.new("L", size)
    mask.paste(255, (0, 0, side, side))
    mask.save("mask.png")
    return "--class", "rose", "--mask", "mask.png"


@pytest.mark.parametrize("kind", ["mkv", "mp4", "mov", "webm"])
def test_sound_that_was_cut_off_is_not_in_the_result(cli, kind):
    with av.open("a.mp4", "w") as container:  # What comes before 0 is hidden by an edit list.
        video, sound = add_video(container), container.add_stream("aac", 48000, layout="mono")
        samples = np.concatenate([np.sin(np.arange(43200) / 9) / 2, np.zeros(4800 + 9600)])
        container.mux(encoded(video, [SMOOTH] * 5) + sound_packets(sound, samples[None], -48000))
    assert cli("translate", "a.mp4", *SMALL, "--format", kind).returncode == 0
    with av.open(f"translated/a.{kind}", options={"ignore_editlist": "1"}) as container:
        heard = np.concatenate([part.to_ndarray()[0] for part in container.decode(audio=0)])
    # AAC primes with a frame of 1,024 samples, and each of the two encodings fills up its last.
    assert 9600 <= len(heard) <= 9600 + 3 * 1024 and np.abs(heard).max() < 0.01


@pytest.mark.parametrize(("codec", "cut"), [("aac", 1000), ("aac", 300), ("libopus", 1500), ("ac3", 800)])
def test_a_cut_as_short_as_an_encoders_priming_does_not_come_back(cli, codec, cut):
    with av.open("a.mp4", "w") as container:
        video, sound = add_video(container), container.add_stream(codec, 48000, layout="mono")
        samples = np.concatenate([np.sin(np.arange(cut - 200) / 9) / 2, np.zeros(200 + 9600)])
        container.mux(encoded(video, [SMOOTH] * 5) + sound_packets(sound, samples[None], -cut))
    assert cli("translate", "a.mp4", *SMALL).returncode == 0

    def loudest(name, **options):
        with av.open(name, options=options) as container:
            return max(np.abs(part.to_ndarray()).max() for part in container.decode(audio=0))

    # The source's encoder has left an echo of the tone in what plays.
    assert loudest("translated/a.mp4", ignore_editlist="1") < loudest("a.mp4") + 0.01 < 0.1


def test_a_title_that_is_not_utf_8_is_no_obstacle(cli):
    with av.open("a.mkv", "w") as container:
        container.metadata["title"] = "Cafe Rose"
        container.mux(encoded(add_video(container), [SMOOTH] * 2))
    Path("a.mkv").write_bytes(Path("a.mkv").read_bytes().replace(b"Cafe", "Café".encode("latin-1")))
    assert cli("translate", "a.mkv", *SMALL, "--format", "mkv").returncode == 0
    assert b" Rose" in Path("translated/a.mkv").read_bytes()


def test_an_encoders_priming_alone_does_not_stop_sound_from_being_copied(cli):
    with av.open("a.mp4", "w") as container:
        video, sound = add_video(container), container.add_stream("aac", 48000, layout="mono")
        packets = sound_packets(sound, np.sin(np.arange(9600) / 9)[None] / 2)
        original = [bytes(packet) for packet in packets]
        container.mux(encoded(video, [SMOOTH] * 5) + packets)
    assert cli("translate", "a.mp4", *SMALL).returncode == 0
    with av.open("translated/a.mp4") as container:
        assert [bytes(packet) for packet in container.demux(audio=0) if packet.size] == original


def test_dolby_vision_metadata_is_named_as_not_kept(cli):
    options = {"preset": "ultrafast", "x265-params": "log-level=none:bframes=0"}
    rpu = b"\0\0\0\1\x7c\x01\x19\x01\x01\x01\x01\x01\x01\x80"  # NAL unit type 62, which ends each frame.
    with av.open("a.mov", "w") as container:
        video = add_video(container, codec="libx265", pixel_format="yuv420p10le", options=options)
        for plain in encoded(video, [SMOOTH] * 2):
            packet = av.Packet(bytes(plain) + rpu)
            for field in ("stream", "time_base", "pts", "dts", "duration", "is_keyframe"):
                setattr(packet, field, getattr(plain, field))
            container.mux(packet)
    ending = cli("translate", "a.mov", *SMALL)
    assert ending.returncode == 0
    assert "Dolby Vision metadata" in ending.stdout.partition("Not kept of a.mov")[2]


@pytest.mark.parametrize(
    ("source", "codec", "pixel_format", "kind"),
    [
        ("a.webm", "libvpx-vp9", "yuva420p", "webm"),
        ("a.webm", "libvpx", "yuva420p", "mkv"),
        ("a.webm", "libvpx-vp9", "yuva420p", "mp4"),
        ("a.mov", "prores_ks", "yuva444p10le", "mov"),
        ("a.mov", "qtrle", "argb", "webm"),
    ],
)
def test_what_alpha_hides_is_not_in_the_result(cli, source, codec, pixel_format, kind):
    image = np.dstack([SMOOTH, np.full((64, 96), 255, np.uint8)])
    image[:, 48:] = 255, 0, 0, 0
    write(source, [image] * 2, codec=codec, pixel_format=pixel_format)
    ending = cli("translate", source, *corner(), "--format", kind)
    assert ending.returncode == 0 and ("alpha (laid on white)" in ending.stdout) == (kind == "mp4")
    decoder = "libvpx-vp9" if kind in ("webm", "mkv") else None
    result = pixels(frames(f"translated/a.{kind}", decoder)[1], "rgba")
    assert np.abs(result[:, 56:] - ((255,) * 4 if kind == "mp4" else (128, 128, 128, 0))).max() < 8
    assert np.abs(result[24:, :40] - image[24:, :40]).mean() < 5


def test_an_opaque_alpha_channel_changes_nothing(cli):
    write("a.mov", codec="qtrle", pixel_format="argb")
    assert "Not kept" not in cli("translate", "a.mov", *SMALL).stdout
    assert frames("translated/a.mov")[0].format.name == "yuv420p"


@pytest.mark.parametrize(("transfer", "kind", "white"), [(18, "mov", 721), (16, "webm", 573)])
def test_hdr_stays_hdr(cli, transfer, kind, white):
    """`white` is the level of HDR's reference white. The ramp goes far above it."""
    planes = np.full((96, 96), 512, np.uint16)
    planes[:64] = np.linspace(200, 940, 96)
    images = [av.VideoFrame(96, 64, "yuv420p10le") for _ in range(2)]
    for image in images:
        for plane, values in zip(image.planes, (planes[:64], *np.split(planes[64:], 2, 1)), strict=True):
            np.frombuffer(plane, np.uint16).reshape(plane.height, -1)[:, : plane.width] = values
    write("a.mov", images, pixel_format="yuv420p10le", color_trc=transfer, color_primaries=9, colorspace=9)
    ending = cli("translate", "a.mov", *corner(side=32), "--format", kind)
    assert ending.returncode == 0 and "Not kept" not in ending.stdout
    result = frames(f"translated/a.{kind}")[1]
    assert (result.format.name, result.color_trc, result.color_primaries) == ("yuv420p10le", transfer, 9)
    luma, _, red = (np.frombuffer(each, np.uint16).reshape(each.height, -1) for each in result.planes)
    assert np.abs(luma[40:, :96] - planes[40:64].astype(int)).mean() < 2
    assert luma[:28, :28].max() < white and 5 < np.abs(red[:14, :14] - 512.0).mean() < 150


@pytest.mark.parametrize(("source", "kind"), [("a.mp4", "webm"), ("a.mp4", "mkv"), ("a.mkv", "mov")])
@pytest.mark.parametrize("shape", [Fraction(4, 3), Fraction(8, 9)], ids=float)
def test_the_display_aspect_is_kept(cli, source, kind, shape):
    write(source, sample_aspect_ratio=shape)
    assert cli("translate", source, *SMALL, "--format", kind).returncode == 0
    with av.open(f"translated/a.{kind}") as container:
        video = container.streams.video[0]
        assert video.width * (video.sample_aspect_ratio or 1) / video.height == shape * Fraction(3, 2)
        assert video.width >= 96 and video.height >= 64


def test_borders_that_the_container_hides_stay_hidden(cli):
    image = np.full((64, 96, 3), (255, 0, 0), np.uint8)
    image[4:52, 8:72] = SMOOTH[4:52, 8:72]
    write("a.mov", [image], sample_aspect_ratio=Fraction(1))
    content = bytearray(Path("a.mov").read_bytes())
    aperture = struct.pack(">I4s8i", 40, b"clap", 64, 1, 48, 1, -8, 1, -4, 1)
    index = content.rindex(b"moov")
    for name in (b"moov", b"trak", b"mdia", b"minf", b"stbl", b"stsd", b"avc1"):
        index = content.index(name, index)
        struct.pack_into(">I", content, index - 4, int.from_bytes(content[index - 4 : index]) + 40)
    index = content.index(b"pasp", index) - 4
    Path("a.mov").write_bytes(content[:index] + aperture + content[index:])

    assert cli("translate", "a.mov", *corner((64, 48))).returncode == 0
    result = pixels(frames("translated/a.mov")[0])
    assert result.shape == (48, 64, 3) and np.abs(result - image[4:52, 8:72])[20:].mean() < 4


def test_fields_are_not_left_combed(cli):
    images = np.zeros((4, 64, 96, 3), np.uint8)
    for index, image in enumerate(images):
        for field in (0, 1):
            left = 8 * (2 * index + field)
            image[field::2, left : left + 24] = 255
    write("a.mp4", images, options={"crf": "4", "x264-params": "tff=1"})
    ending = cli("translate", "a.mp4", *corner())
    assert "deinterlaced" in ending.stdout
    before, after = (
        [np.abs(np.diff(pixels(frame)[24:], axis=0)).mean() for frame in frames(name)]
        for name in ("a.mp4", "translated/a.mp4")
    )
    assert min(before) > 30 and max(after) < 3
    assert [frame.time for frame in frames("translated/a.mp4")] == pytest.approx([0, 0.04, 0.08, 0.12])


def test_a_clip_that_changes_size_is_neither_squashed_nor_shrunk(cli):
    with av.open("a.webm", "w") as container:
        video = add_video(container, (48, 32), "libvpx")
        container.mux(encoded(video, [np.full((32, 48, 3), 200, np.uint8)] * 2))
        with av.open("b.webm", "w") as other:
            later = encoded(add_video(other, (64, 96), "libvpx"), [np.full((96, 64, 3), 200, np.uint8)], 2)
        later[0].stream = video
        container.mux(later)
    ending = cli("translate", "a.webm", *corner((64, 96)))
    assert ending.returncode == 0 and "fitted into 64 x 96" in ending.stdout
    landscape, _, portrait = (pixels(frame)[:, 40, 1] > 100 for frame in frames("translated/a.webm"))
    assert landscape.sum() == pytest.approx(64 * 32 / 48, abs=1.5) and portrait.sum() == 96


@pytest.mark.parametrize("source", ["a.mkv", "a.mp4", "a.avi", "a.ts"])
@pytest.mark.parametrize("share", [0.5, 0.92])
def test_a_clip_that_breaks_off_is_translated_and_fails_on_every_run(cli, source, share):
    noise = np.random.default_rng(0).integers(256, size=(19, 64, 96, 3), dtype=np.uint8)
    write(source, noise, flags={"movflags": "+faststart"} if source == "a.mp4" else None, options={"bf": "0"})
    content = Path(source).read_bytes()
    Path(source).write_bytes(content[: int(len(content) * share)])
    for _ in range(2):
        ending = cli("translate", source, *SMALL, "--out", "b.mp4")
        assert ending.returncode == 1 and f"Only part of {source}" in ending.stderr
    assert "there already" in ending.stdout
    assert len(frames("b.mp4")) == pytest.approx(19 * share, abs=1)


def write_film(name):
    Path("a.srt").write_text("1\n00:00:00,020 --> 00:00:00,100\nGrüße\n", "utf-8")
    with av.open(name, "w") as container, av.open("a.srt") as text:
        video, sound = add_video(container), container.add_stream("flac", 48000, layout="5.1")
        sound.metadata.update(title="Commentary", language="deu")
        subtitles = container.add_stream_from_template(text.streams[0])
        container.add_attachment("a.ttf", "font/ttf", b"font")
        container.metadata.update(title="Garden", location="+48.85+002.29/")
        chapter = {"id": 1, "start": 0, "end": 3, "time_base": TICK, "metadata": {"title": "one"}}
        container.set_chapters([chapter])
        line = next(text.demux())
        line.stream = subtitles
        container.mux([*encoded(video, [SMOOTH] * 3), line, *sound_packets(sound, np.zeros((6, 5760)))])


@pytest.mark.parametrize("kind", ["mkv", "mp4", "mov", "webm"])
def test_subtitles_chapters_and_titles_are_kept_or_named(cli, kind):
    write_film("a.mkv")
    ending = cli("translate", "a.mkv", *SMALL, "--format", kind)
    assert ending.returncode == 0 and ("attachment track 4" in ending.stdout) == (kind != "mkv")
    # And back, from that container's own kind of subtitles.
    assert cli("translate", f"translated/a.{kind}", *SMALL, "--out", "b.mkv").returncode == 0
    for name in (f"translated/a.{kind}", "b.mkv"):
        with av.open(name) as container:
            assert container.metadata["title"] == "Garden" and b"48.85" not in Path(name).read_bytes()
            assert [chapter["metadata"]["title"] for chapter in container.chapters()] == ["one"]
            sound = container.streams.audio[0]
            assert "Commentary" in sound.metadata.values() and sound.channels == 6
            assert len(container.streams.attachments) == (kind == "mkv")
            [line] = [each for each in container.demux(subtitles=0) if "Grüße".encode() in bytes(each)]
            assert float(line.duration * line.time_base) == pytest.approx(0.08, abs=0.002)


def test_every_container_is_translated_and_other_media_is_named(cli):
    codecs = {"a.AVI": "mpeg4", "b.MTS": "libx264", "c.mpg": "mpeg1video", "d.3gp": "mpeg4", "e.nut": "ffv1"}
    for name, codec in codecs.items():
        write(f"in/{name}", codec=codec)
    write("in/f.LRV", kind="mp4")
    for name in ("song.mp3", "icon.xpm", "notes.txt", "notes.nfo", "README"):
        Path("in", name).write_text("Nothing to see.\n" * 99)
    Image.fromarray(SMOOTH).save("thumb.jpg")
    Path("in/Thumbs.db").write_bytes(bytes(512) + Path("thumb.jpg").read_bytes() * 9)
    ending = cli("translate", "--batch", "in", *SMALL)
    assert ending.returncode == 0 and "Skipped 'icon.xpm', 'song.mp3' in" in ending.stdout
    assert sorted(path.name for path in Path("translated").iterdir()) == [f"{name}.mp4" for name in "abcdef"]
    for name in "abcdef":
        assert [frame.time for frame in frames(f"translated/{name}.mp4")] == pytest.approx([0, 0.04, 0.08])
    assert cli("translate", "in/e.nut", *SMALL, "--out", "e.mkv").returncode == 0


def test_joined_recordings_play_one_after_the_other(cli):
    write("part.ts", [SMOOTH] * 16)
    Path("a.ts").write_bytes(Path("part.ts").read_bytes() * 2)
    assert cli("translate", "a.ts", *SMALL).returncode == 0
    assert [frame.time for frame in frames("translated/a.mp4")] == pytest.approx(np.arange(32) / 25)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
def test_a_signal_leaves_no_file(number, tmp_path):
    write(str(tmp_path / "a.mp4"), [SMOOTH] * 3000)
    program = (
        f"import signal; signal.signal({number}, signal.SIG_DFL); from zstgan.cli.main import main; main()"
    )
    words = [
        sys.executable,
        "-c",
        program,
        "translate",
        tmp_path / "a.mp4",
        *SMALL,
        "--out",
        tmp_path / "out",
    ]
    with subprocess.Popen(list(map(str, words)), stdout=subprocess.DEVNULL) as process:
        while process.poll() is None and not list(tmp_path.glob("out/.*.partial")):
            time.sleep(0.01)
        process.send_signal(number)
    assert process.returncode == 130 and not list(tmp_path.glob("out/*"))
