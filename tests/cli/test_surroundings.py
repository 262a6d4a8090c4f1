"""Other commands, other tools' files, and machines that are short of something."""

import csv
import errno
import os
import subprocess
import sys
import threading
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageCms

from zstgan import Style, Translator, ZstganError
from zstgan.reporting import Reporter
from zstgan.runtime import pipeline

SMALL = ("--model", "flowers-small")
ROSE = ("--class", "rose", *SMALL)


@pytest.fixture
def photos(cli):
    Path("in").mkdir()
    for name in "abc":
        Image.new("RGB", (40, 30), "red").save(f"in/{name}.png")
    return {path: Path(path.name) for path in sorted(Path("in").iterdir())}


@pytest.fixture(scope="module")
def translator():
    return Translator.load("flowers-small", device="cpu")


def test_style_replaces_another_style_only_when_told_to(cli):
    assert [cli("style", *ROSE, "--out", "s.json").returncode for _ in range(2)] == [0, 0]
    other = ["style", "--class", "clematis", *SMALL, "--out", "s.json"]
    assert "--overwrite" in cli(*other).stderr
    assert Style.load("s.json").label == "rose"
    assert cli(*other, "--overwrite").returncode == 0
    assert Style.load("s.json").label == "clematis"


@pytest.mark.parametrize("folder", ["rose", "clematis"])
def test_a_second_run_into_one_folder_waits_and_sees_the_firsts_results(folder, translator, photos):
    has_begun, endings = threading.Event(), []

    def run(name, folder, reporter):
        specs = pipeline.one_target(translator, {"name": name}, folder=folder)
        return pipeline.translate_files(translator, photos, specs, Path("out"), reporter=reporter)

    class Second(Reporter):
        def say(self, message):
            has_begun.set()

        def run(self):
            try:
                endings.append(run("clematis", folder, self))
            except ZstganError as error:
                endings.append(error)
            has_begun.set()

    class First(Reporter):
        def progress(self, *_, **__):
            if not has_begun.is_set():
                second.start()
                has_begun.wait()

    second = threading.Thread(target=Second().run)
    run("rose", "rose", First())
    second.join()
    with Path("out/translations.csv").open() as table:
        targets = [row["target"] for row in csv.DictReader(table)]
    if folder == "rose":
        assert "`overwrite=True`" in str(endings[0]) and targets == ["rose"] * 3
    else:
        assert targets == ["clematis"] * 3 + ["rose"] * 3


@contextmanager
def as_ordinary_user():
    own = os.geteuid()
    os.seteuid(own or 65534)  # Nothing is read-only to root.
    try:
        yield
    finally:
        os.seteuid(own)


@pytest.mark.parametrize("out", ["locked", "locked/new"])
def test_a_read_only_folder_is_one_error(out, translator, photos):
    Path().chmod(0o755)
    Path("locked").mkdir(0o555)
    specs = pipeline.one_target(translator, {"name": "rose"})
    with as_ordinary_user(), pytest.raises(ZstganError, match="locked: it is read-only"):
        pipeline.translate_files(translator, photos, specs, Path(out))


@pytest.mark.parametrize(
    ("words", "path"),
    [(["translate", "in/a.png"], "translated/a.png"), (["style", "--out", "s.json"], "s.json")],
)
def test_a_full_disk_names_the_file(words, path, cli, photos, monkeypatch):
    def fill_the_disk(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", fill_the_disk)
    [line] = cli(*words, *ROSE).stderr.splitlines()
    assert path in line and "space" in line


@pytest.mark.parametrize("content", ['{"name": "an app", "format_version": 7}', "[1]", "no JSON"])
def test_another_tools_manifest_is_no_model(content, cli):
    Path("runs/x").mkdir(parents=True)
    Path("runs/x/manifest.json").write_text(content)
    ending = cli("style", "--class", "rose", "--out", "s.json")
    assert ending.returncode == 0 and "builtin/flowers," in ending.stdout


def run_alone(*words, before="", **variables):
    program = f"from zstgan.cli.main import main\n{before}\nmain()"
    return subprocess.run(
        [sys.executable, "-c", program, *words], capture_output=True, env=os.environ | variables
    )


def test_too_little_memory_is_said_in_a_line(photos):
    limit = """
import resource
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + 150_000_000,) * 2)
"""
    ending = run_alone("translate", "in/a.png", *ROSE, "--size", "2048", "--device", "cpu", before=limit)
    [line] = ending.stderr.splitlines()
    assert ending.returncode == 1 and b"too little memory" in line


def test_an_ascii_locale_takes_other_letters(photos):
    Path("targets.csv").write_text("name,text\nblå,blue petals\n", encoding="utf-8")
    Path("in/a.png").rename("é.png")
    words = ["translate", "é.png", "--targets", "targets.csv", *SMALL]
    ending = run_alone(*words, LC_ALL="C", PYTHONUTF8="0", PYTHONCOERCECLOCALE="0")
    assert (ending.returncode, ending.stderr) == (0, b"")
    assert Path("translated/blå/é.png").is_file()
    assert '"blå/é.png","é.png","blå"' in Path("translated/translations.csv").read_text("utf-8")


def test_every_image_is_done_or_named(cli, photos):
    Image.open("in/a.png").save("in/moving.gif")
    Image.open("in/a.png").save("in/web.avif")
    Path("in/camera.CR2").touch()
    ending = cli("translate", "--batch", "in", *ROSE)
    assert ending.returncode == 0 and "camera.CR2" in ending.stdout
    assert {"moving.png", "web.avif"} < {path.name for path in Path("translated").iterdir()}
    assert "camera.CR2" in cli("translate", "in/a.png", "--targets", "in", "--whole", "--out", "many").stdout
    assert "camera.CR2" in cli("style", "--like", "in", "--whole", "--out", "s.json").stdout


def test_a_result_keeps_the_resolution_the_profile_and_the_colours_that_were_not_redrawn(cli):
    # sRGB's profile with a purer green, which lies beyond sRGB.
    profile = bytearray(ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes())
    entry = profile.index(b"gXYZ")
    start = int.from_bytes(profile[entry + 4 : entry + 8]) + 8
    profile[start : start + 12] = b"".join(int(x * 65536).to_bytes(4) for x in (0.21, 0.71, 0.04))
    photo, mask = Image.new("RGB", (90, 60), (0, 255, 0)), Image.new("L", (90, 60))
    mask.paste(255, (0, 0, 40, 60))
    photo.save("a.png", icc_profile=bytes(profile), dpi=(300, 300))
    mask.save("mask.png")
    assert cli("translate", "a.png", "--class", "rose", "--mask", "mask.png").returncode == 0
    result = Image.open("translated/a.png")
    assert result.info["icc_profile"] == profile and round(result.info["dpi"][0]) == 300
    assert (np.asarray(result)[:, 45:] == (0, 255, 0)).all() and result.getpixel((20, 30)) != (0, 255, 0)
