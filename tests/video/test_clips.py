"""Clips through the command line, as phones and editors save them."""

import sys
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
import pytest
from PIL import Image
from sklearn.datasets import load_sample_image

from zstgan.runtime.stream import Stream

FLOWER, TEMPLE = (Image.fromarray(load_sample_image(name)) for name in ("flower.jpg", "china.jpg"))
ROSE = ("--class", "rose")
SMALL = ("--model", "flowers-small", "--size", 32)
UNEVEN = (0, 33, 100, 120)
LOSSLESS = {"libx264": {"qp": "0", "preset": "ultrafast"}, "libvpx-vp9": {"lossless": "1", "cpu-used": "8"}}


def write(
    name,
    photos=(FLOWER, FLOWER),
    *,
    size=(96, 64),
    starts=None,
    codec="libx264",
    pixel_format="yuv420p",
    sound=None,
    turn=None,
    **tags,
):
    """`starts` are in milliseconds. Each frame lasts 40."""
    Path(name).parent.mkdir(exist_ok=True)
    with av.open(name, "w") as container:
        video = container.add_stream(codec, 25, LOSSLESS.get(codec, {}), time_base=Fraction(1, 1000))
        (video.width, video.height), video.pix_fmt = size, pixel_format
        for tag, value in tags.items():
            setattr(video.codec_context, tag, value)
        if turn:
            video.set_display_rotation(*turn)
        audio = sound and container.add_stream(sound, 48000, layout="mono")
        packets = []
        for index, photo in enumerate(photos):
            frame = av.VideoFrame.from_image(photo.resize(size))
            frame.colorspace = tags.get("colorspace", 2)
            frame = frame.reformat(format=pixel_format, dst_color_range=tags.get("color_range"))
            frame.pts, frame.time_base = starts[index] if starts else 40 * index, Fraction(1, 1000)
            packets += video.encode(frame)
        for packet in packets + video.encode():
            packet.duration = 40
            container.mux(packet)
        if audio:
            tone = av.AudioFrame.from_ndarray(
                np.sin(np.arange(7680, dtype="f4") / 9)[None] / 2, "flt", "mono"
            )
            tone.sample_rate, tone.pts = 48000, 0
            container.mux(audio.encode(tone) + audio.encode())


def frames(name):
    with av.open(name) as container:
        return list(container.decode(video=0))


def rgb(frame):
    flags = 0x2 | 0x40000 | 0x2000  # swscale's bilinear, accurate_rnd and full_chroma_int.
    return frame.to_ndarray(format="rgb24", interpolation=flags).astype(int)


def tone_of(name):
    with av.open(name) as container:
        parts = list(container.decode(audio=0))
    return parts[0].time, np.concatenate([part.to_ndarray()[0] for part in parts])


def names(folder):
    return {str(path.relative_to(folder)) for path in Path(folder).rglob("*") if path.is_file()}


@pytest.fixture
def corner(cli):
    """Options under which only the top left corner is redrawn."""

    def options(size):
        mask = Image.new("L", size)
        mask.paste(255, (0, 0, 16, 16))
        mask.save("mask.png")
        return (*ROSE, "--mask", "mask.png")

    return options


@pytest.mark.parametrize(
    ("source", "codec", "sound", "result"),
    [
        ("a.mp4", "libx264", "aac", "b.mp4"),
        ("a.mov", "libx264", "pcm_s16le", "b.mp4"),
        ("a.mp4", "libx264", "aac", "b.webm"),
        ("a.webm", "libvpx-vp9", "libopus", "b.mkv"),
        ("a.mkv", "ffv1", "flac", "b.mov"),
    ],
)
def test_timing_and_sound_are_kept(cli, source, codec, sound, result):
    write(source, [FLOWER] * 4, starts=UNEVEN, codec=codec, sound=sound)
    assert cli("translate", source, *SMALL, *ROSE, "--out", result).returncode == 0
    before, after = frames(source), frames(result)
    times = np.array([[frame.time for frame in clip] for clip in (before, after)])
    np.testing.assert_allclose(times[1] - times[1, 0], np.array(UNEVEN) / 1000, atol=1e-3)
    assert after[-1].duration * after[-1].time_base == Fraction(40, 1000)
    assert np.abs(rgb(after[0]) - rgb(before[0])).mean() > 3

    (start, tone), (new_start, new_tone) = tone_of(source), tone_of(result)
    lead = (np.abs(new_tone) > 0.25).argmax() / 48000
    assert new_start + lead - times[1, 0] == pytest.approx(start - times[0, 0], abs=0.003)
    assert (np.abs(new_tone) > 0.25).sum() == pytest.approx(7680 * 2 / 3, rel=0.05)
    if result.endswith(source[1:]):
        assert np.array_equal(new_tone, tone)


@pytest.mark.parametrize(
    "how",
    [
        {"colorspace": 1, "color_range": 1},
        {"colorspace": 5, "color_range": 2},
        {"pixel_format": "yuv420p10le", "colorspace": 1, "color_range": 2},
        {"pixel_format": "yuv422p10le", "codec": "prores_ks", "colorspace": 1},
        {"pixel_format": "yuv444p", "size": (97, 65)},
        {"pixel_format": "rgb24", "codec": "qtrle"},
    ],
    ids=str,
)
def test_size_and_colours_are_kept_outside_subjects(cli, corner, how):
    write("a.mov", [TEMPLE.reduce(16)], **how)
    assert cli("translate", "a.mov", *corner(how.get("size", (96, 64))), "--out", "b.mp4").returncode == 0
    [before], [after] = frames("a.mov"), frames("b.mp4")
    error = rgb(after) - rgb(before)
    assert np.abs(error[:14, :14]).mean() > 10
    assert np.abs(error[20:]).mean() < 4.5 and np.abs(error[20:].mean(axis=(0, 1))).max() < 1.2


def test_what_is_not_redrawn_reaches_the_encoder_untouched():
    from zstgan.io.video.frames import Converter, Layout

    converter, rng = Converter(Layout(32, 16)), np.random.default_rng(0)
    planes = [rng.integers(0, 256, shape, np.uint8) for shape in ((16, 32), (8, 16), (8, 16))]
    before = converter.pixels(planes)
    after = before.copy()
    after[:, :8] = 100, 150, 200
    merged = converter.merged(planes, before, after)
    for new, old in zip(merged, planes, strict=True):
        assert np.array_equal(new[:, new.shape[1] // 4 :], old[:, old.shape[1] // 4 :])
    assert np.abs(converter.pixels(merged)[:, :4] - np.array([100, 150, 200])).max() <= 2


@pytest.mark.parametrize(("degrees", "mirrored"), [(90, False), (180, False), (270, False), (90, True)])
def test_a_turned_clip_comes_out_upright(cli, corner, degrees, mirrored):
    write("a.mp4", [TEMPLE.reduce(16)], turn=(degrees, mirrored))
    upright = np.rot90(rgb(frames("a.mp4")[0]), degrees // 90)[:, :: -1 if mirrored else 1]
    assert cli("translate", "a.mp4", *corner(upright.shape[1::-1])).returncode == 0
    [result] = frames("translated/a.mp4")
    assert result.rotation == 0 and np.abs(rgb(result) - upright)[20:].mean() < 3


def test_frames_with_no_subject_pass_through(cli):
    write("a.mp4", [TEMPLE, FLOWER], size=(240, 160))
    ending = cli("translate", "a.mp4", *ROSE)
    assert ending.returncode == 0 and "unchanged: 1 of 2" in ending.stdout
    temple, flower = (
        np.abs(rgb(after) - rgb(before))[60:100, 100:140].mean()
        for before, after in zip(frames("a.mp4"), frames("translated/a.mp4"), strict=True)
    )
    assert temple < 6 < 20 < flower

    write("none.mp4", [TEMPLE])
    ending = cli("translate", "none.mp4", *ROSE)
    assert ending.returncode == 1 and "no subject in none.mp4" in ending.stderr
    assert names("translated") == {"a.mp4"}


def test_a_batch_takes_clips_names_bad_ones_and_resumes(cli):
    write("in/a.MOV")
    write("in/deep/b.webm", codec="libvpx-vp9")
    Path("in/cut.mp4").write_bytes(Path("in/a.MOV").read_bytes()[:200])
    Path("in/list.mkv").write_text("ffconcat version 1.0\nfile a.MOV\n")
    FLOWER.reduce(8).save("in/a.jpg")
    words = ("translate", "--batch", "in", *SMALL, "--format", "png", "--out", "in/out")

    ending = cli(*words, *ROSE)
    assert (ending.returncode, names("in/out")) == (1, {"a.png", "a.MOV", "deep/b.webm"})
    cut, playlist = ending.stderr.splitlines()
    assert "cut.mp4: it is damaged" in cut and "list.mkv: it is damaged" in playlist
    assert "3 there already" in cli(*words, *ROSE).stdout
    assert "--overwrite" in cli(*words, "--class", "sunflower").stderr


def test_an_interrupted_run_leaves_no_file(cli, monkeypatch):
    write("a.mp4", [FLOWER] * 3)
    translate, done = Stream.translate, []

    def interrupted(stream, frame):
        if len(done) == 2:
            raise KeyboardInterrupt
        done.append(frame)
        return translate(stream, frame)

    monkeypatch.setattr(Stream, "translate", interrupted)
    assert cli("translate", "a.mp4", *SMALL, *ROSE, "--out", "b.mp4").returncode == 130
    assert names(".") == {"a.mp4"}


def test_an_interpolation_spans_the_clip(cli):
    write("a.mp4", [FLOWER] * 3, size=(240, 160))
    assert cli("interpolate", "a.mp4", *ROSE, "--class", "sunflower").returncode == 0
    moving = [rgb(frame)[60:100, 100:140].mean(axis=(0, 1)) for frame in frames("interpolated/a.mp4")]
    for name, nearest in (("rose", 0), ("sunflower", 2)):
        assert cli("translate", "a.mp4", "--class", name, "--out", f"{name}.mp4").returncode == 0
        still = rgb(frames(f"{name}.mp4")[0])[60:100, 100:140].mean(axis=(0, 1))
        distances = np.abs(moving - still).max(axis=1)
        assert distances.argmin() == nearest and distances.min() < 4


def test_a_photo_becomes_a_clip(cli):
    FLOWER.resize((97, 65)).save("a.jpg")
    words = ("interpolate", "a.jpg", *SMALL, *ROSE, "--class", "sunflower", "--frames", 4, "--out", "b.mp4")
    assert cli(*words).returncode == 0
    clip = frames("b.mp4")
    assert (clip[0].width, clip[0].height, clip[0].format.name) == (96, 64, "yuv420p")
    assert clip[-1].time == pytest.approx(1.26) and np.abs(rgb(clip[0]) - rgb(clip[-1])).mean() > 3
    assert "there already" in cli(*words).stdout


@pytest.mark.parametrize(
    ("words", "status", "cause"),
    [
        (("a.mp4",), 1, "needs a target"),
        (("a.mp4", *ROSE, "--out", "b.png"), 2, "end in .mp4"),
        (("a.mp4", *ROSE, "--format", "png"), 2, "--format is mp4"),
        (("a.jpg", *ROSE, "--out", "b.mp4"), 2, "end in .jpg"),
        (("a.mp4", *ROSE, "--out", "a.mp4", "--overwrite"), 1, "replace the input"),
        (("missing.mp4", *ROSE), 1, "missing.mp4: No such file"),
    ],
)
def test_mistakes_are_named(cli, words, status, cause):
    write("a.mp4")
    ending = cli("translate", *words, *SMALL)
    assert ending.returncode == status and cause in ending.stderr


def test_without_the_extra_a_clip_is_refused_and_a_batch_goes_on(cli, monkeypatch):
    write("in/a.mp4")
    FLOWER.reduce(8).save("in/b.jpg")
    monkeypatch.setitem(sys.modules, "av", None)
    ending = cli("translate", "in/a.mp4", *SMALL, *ROSE)
    assert ending.returncode == 1 and 'pip install ".[video]"' in ending.stderr
    ending = cli("translate", "--batch", "in", *SMALL, *ROSE)
    assert (ending.returncode, names("translated")) == (0, {"b.jpg"})
    assert "Skipped 'a.mp4'" in ending.stdout
