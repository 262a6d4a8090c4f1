import csv
import errno
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from zstgan import Translator
from zstgan.cli.terminal import Terminal
from zstgan.runtime import pipeline
from zstgan.runtime.pipeline.naming import folder_names, output_names
from zstgan.runtime.settings import Settings
from zstgan.runtime.sources import folder_sources

BLUE = ("--class", "blue disc")
seeded = settings(derandomize=True, deadline=None)


@pytest.fixture
def add_photos(drawn, tmp_path):
    originals = iter(sorted(drawn.glob("*/00[0-5].png")))

    def add(*names, size=(64, 64)):
        for name in names:
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            Image.open(next(originals)).resize(size).save(tmp_path / name)

    return add


@pytest.fixture
def translate(cli, trained):
    return lambda *words: cli("translate", "--model", trained, *words)


def files(folder):
    paths = (path for path in Path(folder).rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): path.read_bytes() for path in paths}


def record(folder):
    with Path(folder, "translations.csv").open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def test_a_folder_is_mirrored_and_every_photo_has_its_own_output(translate, add_photos):
    add_photos("in/a.jpg", "in/a.png", "in/a.bmp", "in/deep/er/a.png")
    assert translate("--batch", "in", *BLUE, "--out", "new/own").returncode == 0
    assert set(files("new/own")) == {"a.jpg", "a.png", "a.bmp.png", "deep/er/a.png"}
    assert translate("--batch", "in", *BLUE, "--out", "webp", "--format", "WebP").returncode == 0
    assert len(set(files("webp").values())) == 4
    assert {Image.open(f"webp/{name}").format for name in files("webp")} == {"WEBP"}


def test_listed_photos_of_one_name_are_kept_apart(translate, add_photos):
    add_photos("x/a.png", "y/a.png", "y/b.png")
    assert translate("x/a.png", "y/a.png", "y/b.png", "x/../y/b.png", *BLUE).returncode == 0
    assert set(files("translated")) == {"x/a.png", "y/a.png", "b.png"}


@seeded
@given(
    st.lists(st.from_regex(r"[aA](\.(jpg|png|PNG|bmp)| \(2\)){1,3}", fullmatch=True), unique=True),
    st.sampled_from([None, ".png", ".jpg"]),
)
def test_no_two_photos_share_a_name_even_where_case_is_ignored(names, suffix):
    outputs = output_names([Path(name) for name in names], suffix)
    assert len({str(output).lower() for output in outputs}) == len(names)
    assert suffix is None or all(output.suffix == suffix for output in outputs)


@seeded
@given(st.lists(st.text() | st.sampled_from(["..", "../up", "/root", "a/b", "a_b", "A_B", "-rf", "é" * 300])))
def test_any_label_becomes_one_plain_folder_of_its_own(labels):
    names = folder_names(labels)
    assert len({name.casefold() for name in names}) == len(labels)
    for name in names:
        assert Path(name).parts == (name,)
        assert name[0] not in ".-" and "\0" not in name and len(os.fsencode(name)) < 255


def test_outputs_have_the_inputs_size_and_alpha_and_are_upright(translate, add_photos):
    sizes = {"odd.jpg": (409, 301), "tiny.png": (3, 3), "panorama.png": (1500, 50)}
    for name, size in sizes.items():
        add_photos(f"in/{name}", size=size)
    cut_out, exif = Image.open("in/odd.jpg"), Image.Exif()
    exif[0x0112] = 6
    cut_out.save("in/phone.jpg", exif=exif)
    cut_out.putalpha(cut_out.getchannel("R"))
    cut_out.save("in/cut.png")

    assert translate("--batch", "in", *BLUE).returncode == 0
    for name, size in {**sizes, "phone.jpg": (301, 409)}.items():
        assert Image.open(f"translated/{name}").size == size
        assert 0x0112 not in Image.open(f"translated/{name}").getexif()
    assert np.array_equal(Image.open("translated/cut.png").getchannel("A"), cut_out.getchannel("A"))
    assert translate("--batch", "in", "--out", "sheets").returncode == 0
    assert len(files("sheets")) == 5


def test_bad_files_are_named_and_stop_no_other(translate, add_photos):
    add_photos(*(f"in/{number}.png" for number in range(40)))
    add_photos("in/thread.png", size=(400, 4))
    Path("in/[bold]broken.jpg").write_text("not an image")
    Path("in/phone.heic").write_bytes(b"\0\0\0\x18ftypheic")
    Path("in/gone.png").symlink_to("nowhere")
    Path(os.fsdecode(b"in/caf\xe9.jpg")).touch()
    for _ in range(2):
        result = translate("--batch", "in", *BLUE)
        assert result.returncode == 1
        assert len(result.stderr.splitlines()) == 5
        assert all(
            word in result.stderr for word in ("[bold]broken.jpg", "phone.heic", "32 times", "gone.png")
        )
        assert len(files("translated")) == 40


@pytest.mark.parametrize(
    "words",
    [
        ["in/a.png", *BLUE, "--out", "in"],
        ["--batch", "in", *BLUE, "--out", "link"],
        ["--batch", "in", *BLUE, "--out", "in/sub"],
        ["in/a.png", "--like", "in/sub", "--out", "in/sub"],
    ],
)
def test_no_input_is_replaced_even_with_overwrite(words, translate, add_photos):
    add_photos("in/a.png", "in/sub/a.png")
    Path("link").symlink_to("in")
    before = files("in")
    result = translate(*words, "--overwrite")
    assert result.returncode == 1
    assert "would replace the input" in result.stderr
    assert files("in") == before


def test_results_are_not_taken_for_photos_unless_asked_for(translate, add_photos):
    add_photos("a.jpg")
    for out in ("first", "first", "second"):
        assert translate("--batch", ".", *BLUE, "--out", out).returncode == 0
    assert set(files(".")) == {"a.jpg", "first/a.jpg", "second/a.jpg"}
    assert translate("--batch", "first", *BLUE, "--out", "third").returncode == 0
    assert set(files("third")) == {"a.jpg"}


@pytest.mark.parametrize("change", ["target", "model", "strength", "size", "photo", "foreign file"])
def test_a_rerun_never_passes_old_results_off_as_new(change, translate, add_photos, paper_model):
    add_photos("in/a.png")
    translate("--batch", "in", *BLUE)
    add_photos(*{"photo": ["in/a.png"], "foreign file": ["translated/a.png"]}.get(change, []), "in/b.png")
    words = {
        "target": ["--class", "red star"],
        "model": [*BLUE, "--model", paper_model],
        "strength": [*BLUE, "--strength", 0.5],
        "size": [*BLUE, "--size", 32],
    }.get(change, BLUE)
    before = files("translated")

    refused = translate("--batch", "in", *words)
    assert refused.returncode == 1
    assert "--overwrite" in refused.stderr
    assert files("translated") == before
    assert translate("--batch", "in", *words, "--overwrite").returncode == 0
    translate("--batch", "in", *words, "--out", "fresh")
    assert files("translated") == files("fresh")


def test_an_interrupted_run_is_finished_as_if_it_never_stopped(translate, add_photos, monkeypatch):
    add_photos(*(f"in/{number}.jpg" for number in range(30)))
    words = ["--batch", "in", "--text", "a blue disc", "--samples", 2]
    translate(*words, "--out", "whole")

    def interrupt(*_, **__):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(Terminal, "progress", interrupt)
        assert translate(*words, "--batch-size", 1).returncode == 130
    early = {path: path.stat().st_ino for path in Path("translated").glob("*.jpg")}
    assert 0 < len(early) < 60
    assert translate(*words, "--batch-size", 4).returncode == 0
    assert files("translated") == files("whole")
    assert all(path.stat().st_ino == inode for path, inode in early.items())


def test_finished_work_is_known_from_another_working_directory(translate, add_photos, monkeypatch):
    add_photos("in/a.png")
    translate("--batch", "in", *BLUE)
    monkeypatch.chdir("in")
    assert "1 there already" in translate("--batch", ".", *BLUE, "--out", "../translated").stdout


def test_a_full_disk_stops_the_run_and_leaves_no_half_file(translate, add_photos, monkeypatch):
    add_photos("in/a.png", "in/b.png")

    def fill_the_disk(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", fill_the_disk)
    result = translate("--batch", "in", *BLUE)
    assert (result.returncode, result.stderr.count("No space")) == (1, 1)
    assert not files("translated")


def test_only_a_few_photos_are_held_at_once(trained, add_photos, tmp_path, monkeypatch):
    add_photos(*(f"in/{number}.png" for number in range(60)))
    translator, out, held = Translator.load(trained), tmp_path / "out", []

    def read(*arguments):
        held.append(len(held) + 1 - len(list(out.glob("*.png"))))
        return Translator.scene(translator, *arguments)

    monkeypatch.setattr(translator, "scene", read)
    specs = pipeline.one_target(translator, {"name": "blue disc"})
    sources = folder_sources(tmp_path / "in", out)
    pipeline.translate_files(translator, sources, specs, out, settings=Settings(batch_size=1))
    assert len(held) == 60
    assert max(held) <= 24


def test_a_folder_of_targets_gives_different_samples_of_each(cli, translate, trained, add_photos):
    add_photos("in/sub/a.png", "targets/two/1.png", "targets/two/2.png", "targets/one.png")
    cli("style", *BLUE, "--model", trained, "--out", "targets/saved.json")
    assert translate("--batch", "in", "--targets", "targets", "--samples", 3).returncode == 0

    rows = record("translated")
    assert [(row["output"], row["target"], row["seed"]) for row in rows] == [
        (f"{target}/sub/a-{seed + 1}.png", target, str(seed))
        for target in ("one", "saved", "two")
        for seed in range(3)
    ]
    assert {(row["source"], row["model"]) for row in rows} == {("in/sub/a.png", str(trained))}
    assert len({Image.open(f"translated/{row['output']}").tobytes() for row in rows}) == 9
    translate("in/sub/a.png", "--like", "targets/two/2.png", "--out", "alone")
    assert files("alone")["a.png"] == files("translated")["two/sub/a-2.png"]


def test_a_list_of_targets_adds_to_the_record_and_its_seeds_reproduce(translate, add_photos):
    add_photos("a.png")
    Path("first.txt").write_bytes(b"\xef\xbb\xbfBlue_Disc\r\n\r\na yellow shape\r\n")
    Path("second.csv").write_text("My targets\n\nName;Text\nmine;a red, pointed star\nwhite star;\n")
    assert "sentences" in translate("a.png", "--targets", "first.txt", "--samples", 2, "--seed", 5).stdout
    assert translate("a.png", "--targets", "second.csv").returncode == 0
    assert [(row["target"], row["seed"]) for row in record("translated")] == [
        *[(target, seed) for target in ("a yellow shape", "blue disc") for seed in "56"],
        *[("mine", ""), ("white star", "")],
    ]
    translate("a.png", "--text", "a yellow shape", "--seed", 6, "--out", "alone")
    assert files("alone")["a.png"] == files("translated")["a yellow shape/a-2.png"]


def test_each_row_of_attributes_is_a_target(cli, paper_model, drawn, add_photos):
    add_photos("a.png")
    assert (
        cli("translate", "a.png", "--targets", drawn / "attributes.csv", "--model", paper_model).returncode
        == 0
    )
    assert {row["target"] for row in record("translated")} == set(Translator.load(paper_model).classes)


def test_names_stay_text_in_folders_and_in_the_record(translate, add_photos):
    add_photos("=1+1.png")
    names = ('"=SUM(1,2) red"', "../../up red", '"@say ""red"", twice"')
    Path("targets.csv").write_text("name,text\n" + "".join(f"{name},a red star\n" for name in names))
    assert translate("=1+1.png", "--targets", "targets.csv", "--out", "deep/out").returncode == 0
    rows = record("deep/out")
    assert {row["target"] for row in rows} == {"'=SUM(1,2) red", "../../up red", '\'@say "red", twice'}
    for row in rows:
        assert not any(cell.startswith(("=", "@")) for cell in row.values())
        assert Path("deep/out", row["output"]).resolve().parents[1] == Path("deep/out").resolve()
        assert Path("deep/out", row["output"]).is_file() and Path(row["source"]).is_file()


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("targets.txt", "\n", "no targets"),
        ("targets.csv", "red,blue\n1,2\n", "needs a header"),
        ("targets.csv", "name,text\na,red\na,blue\n", "two targets called 'a'"),
        ("targets.csv", "name,text\na,red, pointed\n", "row 2"),
        ("targets.csv", "class\nred stra\n", "nearest are 'red star'"),
    ],
)
def test_bad_targets_are_explained_before_anything_is_written(name, content, cause, translate, drawn):
    Path(name).write_text(content)
    result = translate(shutil.copy(drawn / "red star/000.png", "a.png"), "--targets", name)
    assert result.returncode == 1
    assert cause in result.stderr
    assert not Path("translated").exists()
