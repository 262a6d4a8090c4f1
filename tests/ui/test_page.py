"""The page, in a real browser."""

import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from tests.ui.drive import CHROMIUM, WINDOW, chromium, serving, settle, visit
from zstgan.ui.studio import data_url, sample_photo

pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="Neither Chromium nor Chrome is on PATH")

AWKWARD_NAME = "-it's <b>$two.png"
LEFT, RIGHT = np.s_[:, :320], np.s_[:, 320:]


@pytest.fixture(scope="module")
def context():
    with chromium() as browser:
        yield browser.new_context(viewport=WINDOW)


@pytest.fixture
def tab(context):
    """Opens tabs, none of which may have a script fail or ask anything of another host."""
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
def two_flowers(tmp_path):
    flower = np.asarray(Image.open(sample_photo()).crop((135, 10, 495, 370)).resize((320, 320)))
    Image.fromarray(np.hstack([flower, flower[:, ::-1]])).save(tmp_path / AWKWARD_NAME)
    return tmp_path / AWKWARD_NAME


def pixels(file):
    return np.asarray(Image.open(file).convert("RGB"), int)


def on_show(page):
    return page.get_attribute("#after", "src")


def upload(page, input_id, path):
    page.set_input_files(input_id, path)
    settle(page)


def drag(page, start, end):
    """Between shares of the photo's width and height."""
    frame = page.locator("#frame").bounding_box()
    for (x, y), press in ((start, page.mouse.down), (end, page.mouse.up)):
        page.mouse.move(frame["x"] + x * frame["width"], frame["y"] + y * frame["height"], steps=2)
        press()
    settle(page)


def download(page, button, folder):
    with page.expect_download() as started:
        button.click()
    started.value.save_as(path := Path(folder, started.value.suggested_filename))
    return path


def checked_result(page, cli):
    """Downloads the result, which must be the one on show and the very file that the shown command writes."""
    settle(page)
    downloaded = download(page, page.locator("#download-result"), "downloads")
    for link in page.locator("#needs button").all():
        download(page, link, ".")
    program, *words = shlex.split(page.inner_text("#command"))
    ending = cli(*words)
    assert (program, ending.returncode) == ("zstgan-cli", 0), ending.stderr
    assert Path(downloaded.name).read_bytes() == downloaded.read_bytes()
    is_on_show = on_show(page) == data_url(Image.open(downloaded), "JPEG")
    assert is_on_show
    return pixels(downloaded)


def test_from_upload_to_download_with_a_box_the_brush_and_a_blend(tab, server, cli, two_flowers):
    page, photo = tab(server), pixels(two_flowers)
    upload(page, "#photo-file", two_flowers)
    assert page.inner_text("#caption") == f"{AWKWARD_NAME}, 640 × 320"  # noqa: RUF001
    assert page.inner_text("#count") == "(2)"
    drag(page, (0.5, 0.5), (0.2, 0.5))
    assert "20%" in page.locator("#after").evaluate("after => getComputedStyle(after).clipPath")

    page.fill("#search", "globe th")
    page.locator(".tile:visible").click()
    page.wait_for_selector(".tile:visible div[style*='data:image']")
    page.get_by_label("Subjects").check()
    drag(page, (0.02, 0.02), (0.48, 0.98))
    page.fill("#strength", "0.8")
    page.fill("#keep", "0.07")
    boxed = checked_result(page, cli)
    assert page.inner_text("#count") == "(1)"
    assert np.abs(boxed - photo)[LEFT].mean() > 3 and (boxed == photo)[RIGHT].all()

    page.get_by_label("Eraser").check()
    drag(page, (0.25, 0.3), (0.25, 0.7))
    page.get_by_label("Brush", exact=True).check()
    drag(page, (0.7, 0.5), (0.8, 0.5))
    page.click("#blend")
    shutil.copy(sample_photo(), "example.jpg")
    upload(page, "#example-file", "example.jpg")
    page.fill("#share", "0.2")
    brushed = checked_result(page, cli)
    assert {"--mask", "--style"} <= set(page.inner_text("#command").split())
    assert (brushed == photo)[160, 160].all() and (boxed != photo)[160, 160].any()
    assert (brushed != photo)[160, 480].any() and (brushed == photo)[100, 480].all()

    page.click("#reset")
    settle(page)
    assert page.inner_text("#count") == "(2)"


def test_mistakes_are_told_as_the_command_tells_them_and_leave_another_tab_alone(tab, server, cli):
    other, page = tab(server), tab(server)
    assert "CC BY 2.0" in other.inner_text("#credit")
    untouched = on_show(other)

    Path("<i>notes.jpg").write_text("no image")
    Image.open(sample_photo().with_name("china.jpg")).save("china.png")
    for name in ("<i>notes.jpg", "china.png"):
        upload(page, "#photo-file", name)
        told = cli("translate", name, "--model", "flowers", "--class", "corn poppy").stderr
        assert f"Error: {page.inner_text('#problem')}\n" == told
    assert page.is_disabled("#download-result") and page.is_visible("#overlay")

    page.check("#whole")
    page.get_by_label("Sentence", exact=True).first.check()
    page.fill("#sentence", (sentence := """<img src=x> "blue" petals; it's $(blue)"""))
    page.press("#sentence", "Enter")
    checked_result(page, cli)
    assert sentence in page.inner_text("#first") and sentence in shlex.split(page.inner_text("#command"))
    assert page.is_hidden("#problem")

    other.bring_to_front()
    for strength in ("0.1", "1"):
        other.fill("#strength", strength)
        settle(other)
        assert (on_show(other) == untouched) == (strength == "1")

    # As after a restart, the server no longer knows the photo.
    other.route("**/api/preview", lambda route: route.continue_(post_data=forgotten(route.request)), times=1)
    with other.expect_request("**/api/upload*"):
        other.fill("#strength", "0.5")
    settle(other)
    assert other.is_hidden("#problem") and "--strength 0.5" in other.inner_text("#command")


def forgotten(request):
    return request.post_data_json | {"photo": "forgotten"}


def test_a_model_with_no_segmenter_on_a_phone(tab, cli, two_flowers):
    with serving("flowers-small") as server:
        page = tab(server)
        page.set_viewport_size({"width": 360, "height": 740})
        assert page.is_hidden("#keep") and page.is_hidden("#count")
        upload(page, "#photo-file", two_flowers)
        page.locator(".tile").nth(1).click()
        checked_result(page, cli)
        assert page.evaluate("document.documentElement.scrollWidth") == 360
