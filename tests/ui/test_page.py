"""The page, in a real browser."""

import base64
import os
import re
import shlex
import shutil
import socket
from pathlib import Path
from zipfile import ZipFile

import av
import numpy as np
import pytest
from huggingface_hub.constants import HF_HUB_CACHE
from PIL import Image
from playwright.sync_api import expect

from tests.ui.drive import CHROMIUM, WINDOW, choose, chromium, open_photos, serving, settle, visit
from zstgan.io.images import data_url
from zstgan.ui.models import BIRD, FLOWER

pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="Neither Chromium nor Chrome is on PATH")
expect.set_options(timeout=30_000)

AWKWARD_NAME = "-it's <b>$two.png"
BLUE, GREEN = "#2f6fe4", "#2e9b4f"
# In the photo of two flowers.
LEFT, RIGHT = np.s_[:, :320], np.s_[:, 320:]
LEFT_PETAL, RIGHT_PETAL, BACKGROUND = (110, 160), (530, 160), (320, 15)

SEND_FILES = """([target, type, files]) => {
  const carrier = new DataTransfer();
  for (const [name, text] of files)
    carrier.items.add(new File([Uint8Array.from(atob(text), (c) => c.charCodeAt(0))], name));
  const options = { bubbles: true, cancelable: true, clipboardData: carrier, dataTransfer: carrier };
  const event = new (type === "paste" ? ClipboardEvent : DragEvent)(type, options);
  document.querySelector(target).dispatchEvent(event);
}"""
ON_SCREEN = """([x, y]) => {
  const point = new DOMPoint(x, y).matrixTransform(document.getElementById("marks").getScreenCTM());
  return [point.x, point.y];
}"""
FOCUS_IS_IN_SIGHT = """() => {
  const { x, y, width, height } = document.activeElement.getBoundingClientRect();
  return document.activeElement.contains(document.elementFromPoint(x + width / 2, y + height / 2));
}"""
POINT_ON_SHAPE = """(shape) => {
  const { left, top, right, bottom } = shape.getBoundingClientRect();
  for (let y = top + 0.4 * (bottom - top); y < bottom; y += 4)
    for (let x = left + 8; x < right; x += 4) if (document.elementFromPoint(x, y) === shape) return [x, y];
}"""


@pytest.fixture(scope="module")
def context():
    with chromium() as browser:
        yield browser.new_context(viewport=WINDOW, reduced_motion="reduce")


@pytest.fixture
def tab(context, tmp_path, monkeypatch):
    """Opens tabs, none of which may have a script fail or ask anything of another host."""
    monkeypatch.chdir(tmp_path)
    faults, asked = [], []
    listeners = {
        "weberror": lambda fault: faults.append(fault.error),
        "request": lambda r: asked.append(r.url),
    }
    for event, listener in listeners.items():
        context.on(event, listener)
    yield lambda server: visit(context, server)
    for page in context.pages:
        page.close()
    for event, listener in listeners.items():
        context.remove_listener(event, listener)
    assert not faults
    assert asked and all(url.startswith(("http://127.0.0.1:", "data:", "blob:")) for url in asked)


@pytest.fixture
def page(tab, server):
    """On the Colour tab, since drawing the class tiles takes time."""
    page = tab(server)
    page.check("[name=kind][value=colour]")
    return page


@pytest.fixture
def two_flowers(tmp_path):
    flower = np.asarray(Image.open(FLOWER).crop((140, 10, 492, 362)).resize((320, 320)))
    Image.fromarray(np.hstack([flower, flower[:, ::-1]])).save(tmp_path / AWKWARD_NAME)
    return tmp_path / AWKWARD_NAME


@pytest.fixture
def blue_pair(page, two_flowers):
    """The page, with both flowers blue."""
    page.click(f'[value="{BLUE}"]')
    open_photos(page, two_flowers)
    return page


@pytest.fixture
def no_subject(tmp_path):
    Image.new("RGB", (320, 240), "grey").save(tmp_path / "wall.png")
    return tmp_path / "wall.png"


def pixels(file):
    return np.asarray(Image.open(file).convert("RGB"), int)


def at(image, point):
    return image[point[1], point[0]]


def on_show(page):
    return page.get_attribute("#after", "href")


def command(page):
    return page.inner_text("#command")


def drag(page, start, end=None):
    """Between points of the photo. With no end, it is a click."""
    for point, press in ((start, page.mouse.down), (end or start, page.mouse.up)):
        page.mouse.move(*page.evaluate(ON_SCREEN, point))
        press()
    settle(page)


def send_files(page, target, event, *paths):
    files = [(Path(path).name, base64.b64encode(Path(path).read_bytes()).decode()) for path in paths]
    page.evaluate(SEND_FILES, [target, event, files])


def choose_class(page, name):
    page.check("[name=kind][value=class]")
    page.fill("#search", name)
    choose(page, "class", name)


def describe(page, sentence):
    page.check("[name=kind][value=text]")
    page.fill("#sentence", sentence)
    page.press("#sentence", "Enter")


def download(page, button="#download-result", folder="downloads"):
    with page.expect_download() as started:
        page.click(button)
    started.value.save_as(path := Path(folder, started.value.suggested_filename))
    return path


def run_commands(page, cli):
    for index in range(page.locator("#needs button").count()):
        download(page, f"#needs button >> nth={index}", ".")
    for line in command(page).splitlines():
        program, *words = shlex.split(line)
        ending = cli(*words)
        assert (program, ending.returncode) == ("zstgan-cli", 0), ending.stderr
    return Path(words[-1])


def checked_result(page, cli):
    """Downloads the result, which must be the one on show and the very file that the shown commands write."""
    settle(page)
    downloaded, written = download(page), run_commands(page, cli)
    assert downloaded.name == written.name and downloaded.read_bytes() == written.read_bytes()
    is_on_show = on_show(page) == data_url(Image.open(downloaded))
    assert is_on_show
    return pixels(downloaded)


def hold(page, route):
    """Holds back the next request to a route. The list gets it, for the test to let it go."""
    held = []
    page.route(f"**/api/{route}", lambda request: held.append(request), times=1)
    return held


def until(page, condition):
    for _ in range(1500):
        if condition():
            return
        page.wait_for_timeout(20)
    raise TimeoutError


def test_two_subjects_get_two_looks_in_two_steps(blue_pair, cli, two_flowers):
    page, photo = blue_pair, pixels(two_flowers)
    assert page.inner_text("#caption") == f"{AWKWARD_NAME}, 640 × 320"  # noqa: RUF001
    choose(page, "tool", "subjects")
    page.mouse.move(*page.evaluate(ON_SCREEN, RIGHT_PETAL))
    expect(page.locator("#subjects :hover")).to_have_css("stroke-width", "3.5px")
    drag(page, RIGHT_PETAL)
    assert page.inner_text("#count") == "1/2" and "--at" in command(page)
    first = checked_result(page, cli)
    assert at(first, LEFT_PETAL).argmax() == 2 and (first == photo)[RIGHT].all()

    page.click("#next-step")
    expect(page.locator("#caption")).to_contain_text("2f6fe4")
    choose(page, "swatch", GREEN)
    second = checked_result(page, cli)
    assert len(command(page).splitlines()) == 2
    assert at(second, RIGHT_PETAL).argmax() == 1 and (second == first)[LEFT].all()

    page.click("#none")
    expect(page.locator("#problem")).to_contain_text("Click a subject under Subjects")
    page.locator("#subjects path").first.press("Space")
    expect(page.locator("#count")).to_have_text("1/2")


def test_a_part_is_outlined_and_chosen(blue_pair, cli, two_flowers):
    page, photo = blue_pair, pixels(two_flowers)
    whole = np.abs(pixels(download(page)) - photo).sum()
    choose(page, "tool", "parts")
    smallest = page.locator('#parts path:not([d=""])').last
    name, point = smallest.get_attribute("data-part"), smallest.evaluate(POINT_ON_SHAPE)
    page.mouse.move(*point)
    expect(page.locator("#part-names .pointed")).to_have_text(name)
    expect(smallest).to_have_css("stroke-width", "3.5px")
    page.mouse.click(*point)
    assert 0 < np.abs(checked_result(page, cli) - photo).sum() < whole / 2
    assert f"--part {name}" in command(page)
    page.click("#part-names [aria-pressed=true]")
    expect(page.locator("#command")).not_to_contain_text("--part")


def test_any_colour_with_keep_and_its_style_file(blue_pair, cli, two_flowers):
    page = blue_pair
    assert page.locator(".ends span").all_inner_texts() == ["A new species", "Only new colours"]
    page.fill("#colour", "#10c020")
    settle(page)
    assert page.input_value("#keep") == "1"
    page.fill("#keep", "0.3")
    shown = checked_result(page, cli)
    assert "#10c020" in command(page) and at(shown, LEFT_PETAL).argmax() == 1
    cli("translate", two_flowers, "--style", download(page, "#download-style"), "--out", "styled.png")
    assert (pixels("styled.png") == shown).all()


def test_a_drag_compares_and_a_click_shows_every_pixel(page, two_flowers):
    Image.open(two_flowers).resize((1800, 900)).save("large.png")
    open_photos(page, "large.png")
    drag(page, (900, 450), (360, 450))
    assert re.search(
        r"(19|20)[\d.]*%", page.locator("#after-view").evaluate("e => getComputedStyle(e).clipPath")
    )

    drag(page, (600, 450))
    is_whole = on_show(page) == data_url(Image.open(download(page)))
    assert is_whole and page.locator("#after").bounding_box()["width"] == pytest.approx(1800, abs=2)
    left = page.locator("#after").bounding_box()["x"]
    drag(page, (700, 450), (600, 450))
    assert page.locator("#after").bounding_box()["x"] == pytest.approx(left - 100, abs=2)
    drag(page, (700, 450))
    assert page.locator("#after").bounding_box()["width"] < WINDOW["width"]


def test_several_photos_come_back_as_one_zip(blue_pair, cli, two_flowers, no_subject):
    page = blue_pair
    Path("notes.jpg").write_text("no image")
    send_files(page, "#easel", "drop", two_flowers, shutil.copy(FLOWER, "."), no_subject, "notes.jpg")
    settle(page)
    assert "notes.jpg" in page.inner_text("#problem") and page.locator("#strip button").count() == 3
    choose(page, "tool", "subjects")
    drag(page, RIGHT_PETAL)
    with ZipFile(download(page)) as archive:
        assert len(archive.namelist()) == 2 and "no subject in wall.png" in page.inner_text("#saved")
        for index in range(2):
            page.locator("#strip button").nth(index).click()
            settle(page)
            assert ("--at" in command(page)) == (index == 0)
            written = run_commands(page, cli)
            assert archive.read(written.name) == written.read_bytes()


def write_clip(path, photo, frames):
    with av.open(path, "w") as container:
        stream = container.add_stream("libx264", 25, width=640, height=320, options={"preset": "ultrafast"})
        frame = av.VideoFrame.from_image(Image.open(photo)).reformat(format="yuv420p")
        for frame.pts in range(frames):
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def test_a_clip_shows_progress_can_be_cancelled_and_equals_the_commands(blue_pair, cli, two_flowers):
    page, saved = blue_pair, []
    page.on("download", lambda started: saved.append(started.suggested_filename))
    open_photos(page, write_clip("long.mp4", two_flowers, 1500))
    page.click("#download-result")
    expect(page.locator("#task")).to_have_text("Translating long.mp4")
    until(page, lambda: float(page.get_attribute("#progress", "value")) > 0)
    page.click("#cancel")

    open_photos(page, write_clip("short.mp4", two_flowers, 3))
    assert page.inner_text("#caption").endswith("first frame")
    choose(page, "tool", "subjects")
    drag(page, RIGHT_PETAL)
    clip = download(page)  # It would wait for the long one, if that went on.
    assert saved == [clip.name] and clip.read_bytes() == run_commands(page, cli).read_bytes()
    with av.open(clip) as container:
        last = [frame.to_ndarray(format="rgb24") for frame in container.decode(video=0)][2]
    assert (at(last, LEFT_PETAL).argmax(), at(last, RIGHT_PETAL).argmax()) == (2, 0)


def test_the_model_follows_the_photo(page, two_flowers):
    open_photos(page, BIRD)
    assert page.inner_text("#model :checked") == "Auto: birds" and "--model birds" in command(page)
    choose(page, "kind", "class")
    page.fill("#search", "red-winged")
    assert page.locator(".tile").all_inner_texts() == ["Red winged Blackbird"]
    open_photos(page, two_flowers)
    assert "--model flowers" in command(page)


def test_each_model_has_a_sample_and_one_that_the_user_sets_stays(page, cli, two_flowers):
    choose_class(page, "globe thistle")
    assert "CC BY 2.0" in page.inner_text("#credit")
    page.select_option("#model", "birds")
    expect(page.locator("#command")).to_contain_text("bird.jpg --model birds")
    assert page.is_hidden("#credit") and download(page).read_bytes() == run_commands(page, cli).read_bytes()

    page.select_option("#model", "flowers-small")
    open_photos(page, two_flowers)
    assert page.is_hidden("#keep") and page.is_hidden("#tool-choice") and "flowers-small" in command(page)
    checked_result(page, cli)
    page.select_option("#model", "")
    settle(page)
    assert "--model flowers --class 'globe thistle'" in command(page)


def test_a_stroke_changes_only_the_subject_under_it_and_reset_can_be_undone(page, cli, two_flowers):
    open_photos(page, two_flowers)
    photo, untouched, plain = pixels(two_flowers), pixels(download(page)), on_show(page)
    choose(page, "tool", "eraser")
    drag(page, BACKGROUND)
    assert (on_show(page) == plain) is True and "--mask" not in command(page)

    drag(page, LEFT_PETAL)
    erased, with_strokes = checked_result(page, cli), command(page)
    assert page.inner_text("#count") == "2" and (erased == untouched)[RIGHT].all()
    assert (at(erased, LEFT_PETAL) == at(photo, LEFT_PETAL)).all() and (erased != photo)[160, 200].any()

    for undo in (lambda: page.click("#undo"), lambda: page.keyboard.press("Control+z")):
        page.click("#reset")
        settle(page)
        assert "--mask" not in command(page)
        undo()
        settle(page)
        assert command(page) == with_strokes

    choose(page, "tool", "brush")
    drag(page, BACKGROUND)
    assert (at(pixels(download(page)), BACKGROUND) != at(photo, BACKGROUND)).any()


def test_a_stroke_leaves_the_other_box_as_it_was(blue_pair, cli):
    page = blue_pair
    choose(page, "tool", "box")
    drag(page, (5, 5), (315, 315))
    drag(page, (325, 5), (635, 315))
    boxed = pixels(download(page))
    choose(page, "tool", "eraser")
    drag(page, LEFT_PETAL)
    erased = checked_result(page, cli)
    assert (erased == boxed)[RIGHT].all() and (at(erased, LEFT_PETAL) != at(boxed, LEFT_PETAL)).any()


def test_the_eraser_takes_one_dab_from_a_whole_frame_of_another_kind(page, cli):
    page.select_option("#model", "flowers")
    page.click(f'[value="{BLUE}"]')
    Image.open(BIRD).crop((170, 80, 520, 380)).save("bird.png")
    open_photos(page, "bird.png")
    choose(page, "tool", "eraser")
    page.check("#whole")
    settle(page)
    whole, before = command(page), (pixels(download(page)) != pixels("bird.png")).any(axis=2)
    dab = np.argwhere(before)[before.sum() // 2][::-1].tolist()
    drag(page, dab)
    after = (checked_result(page, cli) != pixels("bird.png")).any(axis=2)
    assert not at(after, dab) and after[before].mean() > 0.7
    page.click("#undo")
    settle(page)
    assert command(page) == whole and "--whole" in whole


def test_a_box_takes_back_the_eraser_and_the_25th_is_refused(blue_pair, cli, two_flowers):
    page = blue_pair
    choose(page, "tool", "eraser")
    page.fill("#brush-size", "120")
    for x in range(40, 320, 80):
        drag(page, (x, 5), (x, 315))
    assert page.inner_text("#count") == "1"
    choose(page, "tool", "box")
    drag(page, (5, 5), (315, 315))
    boxed = checked_result(page, cli)
    assert "--box" in command(page) and "--mask" not in command(page)
    assert at(boxed, LEFT_PETAL).argmax() == 2 and (boxed == pixels(two_flowers))[RIGHT].all()

    page.route("**/api/subjects", lambda request: None)  # They need not be searched.
    for _ in range(24):
        for point, press in (((400, 100), page.mouse.down), ((500, 200), page.mouse.up)):
            page.mouse.move(*page.evaluate(ON_SCREEN, point))
            press()
    assert "takes 24 boxes" in page.inner_text("#problem") and page.locator("#boxes rect").count() == 24


def test_a_reload_and_back_restore_the_work(blue_pair, server):
    page = blue_pair
    choose(page, "tool", "eraser")
    drag(page, LEFT_PETAL)
    page.fill("#strength", "0.8")
    settle(page)
    before = command(page), on_show(page)
    for leave in (page.reload, lambda: (page.goto(f"{server.address}icon.svg"), page.go_back())):
        leave()
        settle(page)
        assert ((command(page), on_show(page)) == before) is True and page.is_checked("[value=eraser]")


def test_download_saves_the_newest_choices_once(page, two_flowers):
    saved = []
    page.on("download", lambda started: saved.append(started.suggested_filename))
    settle(page)
    held = hold(page, "upload/*")
    page.set_input_files("#photo-file", two_flowers)
    until(page, lambda: held)
    page.click("#download-result")
    with page.expect_download():
        held[0].continue_()
    settle(page)
    first = shlex.split(command(page))[-1]
    assert "two" in first

    choose(page, "tool", "eraser")
    held = hold(page, "preview")
    page.mouse.click(*page.evaluate(ON_SCREEN, LEFT_PETAL))
    with page.expect_download():
        page.dblclick("#download-result")
    until(page, lambda: held)
    held[0].continue_()
    settle(page)
    style = download(page, "#download-style")
    assert saved == [first, shlex.split(command(page))[-1], style.name] and "--mask" in command(page)


def test_the_latest_choice_wins(page, two_flowers):
    example = shutil.copy(FLOWER, "example.jpg")
    settle(page)
    held = hold(page, "upload/*")
    page.set_input_files("#example-file", example)
    until(page, lambda: held)
    choose_class(page, "globe thistle")
    held[0].continue_()

    held = hold(page, "upload/*")
    page.set_input_files("#photo-file", example)
    until(page, lambda: held)
    open_photos(page, two_flowers)
    held[0].continue_()
    download(page)
    assert "globe thistle" in command(page) and "two" in command(page) and "example" not in command(page)


def test_a_pasted_example_is_remembered_and_blended(page, cli, two_flowers):
    send_files(page, "body", "paste", two_flowers)
    settle(page)
    choose(page, "kind", "like")
    send_files(page, "body", "paste", shutil.copy(FLOWER, "example.jpg"))
    checked_result(page, cli)
    assert "--like example.jpg" in command(page) and AWKWARD_NAME in page.inner_text("#caption")

    choose_class(page, "globe thistle")
    page.press("#blend", "Enter")
    expect(page.locator("#blend")).to_be_focused()
    choose(page, "kind", "like")
    page.click("#use-example")
    page.fill("#share", "0.2")
    checked_result(page, cli)
    assert page.locator(".slot").all_inner_texts() == ["globe thistle", "like example.jpg"]


def test_a_refused_sentence_leaves_the_last_good_one(page, cli, two_flowers, server_errors):
    describe(page, sentence := """<img src=x> a "blue" sunflwer; it's $(blue)""")
    expect(page.locator("#reading")).to_contain_text("read as 'sunflower'")
    describe(page, "not red")
    expect(page.locator("#targets #refusal")).to_contain_text("cannot follow 'not red'")
    settle(page)  # A refusal can come before the first preview.
    assert page.is_hidden("#reading") and page.is_hidden("#problem") and on_show(page)
    open_photos(page, two_flowers)
    checked_result(page, cli)
    assert sentence in page.inner_text("#first") and sentence in shlex.split(command(page))
    assert not server_errors.read_text()


def test_problems_name_the_pages_controls_and_leave_no_old_tiles(page, tab, server, two_flowers, no_subject):
    other, drawn = tab(server), page.locator(".tile img:not(.blank)")
    choose(other, "kind", "colour")
    page.bring_to_front()
    choose_class(page, "globe thistle")
    expect(drawn.first).to_be_visible()
    Path("<i>cut.jpg").write_bytes(FLOWER.read_bytes()[:30_000])
    open_photos(page, "<i>cut.jpg")
    assert "<i>cut.jpg: The file is truncated: its end is missing" in page.inner_text("#problem")

    open_photos(page, no_subject)
    assert page.inner_text("#problem").endswith("the Brush or Whole frame, or choose another Model.")
    assert drawn.count() == 0 and page.is_disabled("#download-result")
    open_photos(page, two_flowers)
    assert page.is_visible("#handle") and page.is_hidden("#problem")
    assert "flower.jpg" in command(other)


def test_classes_are_searched_and_walked_with_the_keyboard(page):
    choose(page, "kind", "class")
    for typed, found in (("black eyed", "black-eyed susan"), ("Colts foot", "colt's foot")):
        page.fill("#search", typed)
        page.press("#search", "Enter")
        expect(page.locator("#first")).to_have_text(found)
    page.fill("#search", "zzz")
    assert page.inner_text("#no-match") == "No class has “zzz” in its name."

    page.fill("#search", "")
    page.keyboard.press("Tab")
    start = page.locator(".tile:has(:focus)").bounding_box()
    for key in ("ArrowLeft", "ArrowDown"):
        page.keyboard.press(key)
    end = page.locator(".tile:has(:focus)").bounding_box()
    assert end["x"] < start["x"] and end["y"] > start["y"]
    expect(page.locator("#first")).to_have_text(page.inner_text(".tile:has(:focus)"))
    page.keyboard.press("Tab")
    expect(page.locator("#strength")).to_be_focused()


def test_on_a_phone_nothing_overflows_or_hides_the_focused_control(page):
    choose(page, "tool", "parts")
    for width, height in ((320, 640), (390, 844), (844, 390)):
        page.set_viewport_size({"width": width, "height": height})
        assert page.evaluate("document.documentElement.scrollWidth") == width
        page.focus("#download-result")
        for _ in range(12):
            page.keyboard.press("Shift+Tab")
            assert page.evaluate(FOCUS_IS_IN_SIGHT)


def test_the_page_outlasts_its_server_and_a_hub_that_hangs(tab, tmp_path, two_flowers):
    with serving("flowers") as server:
        page = tab(server)
        open_photos(page, two_flowers)
        choose_class(page, "globe thistle")
        before = command(page)
    expect(page.locator("#problem")).to_contain_text("The server does not answer")

    (cache := tmp_path / "hub").mkdir()
    for model in Path(HF_HUB_CACHE).glob("models--*"):
        if "MiniLM" not in model.name:
            (cache / model.name).symlink_to(model)
    with socket.create_server(("127.0.0.1", 0)) as hub:
        address = f"http://127.0.0.1:{hub.getsockname()[1]}"
        silent_hub = {"HF_ENDPOINT": address, "HF_HUB_CACHE": str(cache), "HF_HUB_OFFLINE": "0"}
        with serving(
            "flowers", server.port, env=os.environ | silent_hub | {"HF_HUB_ETAG_TIMEOUT": "600"}
        ) as again:
            expect(page.locator("#problem")).to_be_hidden()
            expect(page.locator("#command")).to_have_text(before)
            describe(page, "orange petals with dark spots")
            hub.settimeout(60)
            with hub.accept()[0]:
                expect(page.locator("#reading")).to_contain_text("downloading")
                page.check("[name=kind][value=colour]")
                page.click(f'[value="{BLUE}"]')
                page.fill("#keep", "1")
                expect(page.locator("#command")).to_contain_text("--keep 1")
                choose_class(page, "sunflower")
                assert "--class sunflower" in command(page)
                again.process.terminate()
                again.process.wait(30)

    with serving("birds-small", server.port):
        expect(page.locator("#command")).to_contain_text("--model birds-small")
        page.check("[name=kind][value=class]")
        page.fill("#search", "")
        assert page.inner_text("#first") == page.inner_text(".tile:has(:checked)") and "two" in command(page)
