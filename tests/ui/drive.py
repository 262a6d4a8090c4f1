"""Drives the page in Chromium: for the tests, for the manual's screenshot, and for timing.

python tests/ui/drive.py screenshot [FILE]
python tests/ui/drive.py time [PHOTO...]
"""

import io
import re
import shutil
import statistics
import subprocess
import sys
import sysconfig
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from PIL import Image
from playwright.sync_api import sync_playwright

from zstgan.ui.models import FLOWER

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
SCREENSHOT = Path(__file__).resolve().parents[2] / "docs" / "page.jpg"
WINDOW = {"width": 1280, "height": 800}

# From a slider's event until the new image is loaded.
TIME_A_MOVE = """async ([id, value]) => {
  const slider = document.getElementById(id), start = performance.now();
  const loaded = new Promise((resolve) => (document.getElementById("after").onload = resolve));
  slider.value = value;
  slider.dispatchEvent(new Event("input"));
  await loaded;
  return performance.now() - start;
}"""
TILES_ARE_DRAWN = """() => {
  const grid = document.getElementById("tiles").getBoundingClientRect();
  return [...document.querySelectorAll(".tile .blank")]
    .map((image) => image.getBoundingClientRect())
    .every(({ top, bottom }) => top > grid.bottom || bottom < grid.top);
}"""


class Server(NamedTuple):
    process: subprocess.Popen
    port: int

    @property
    def address(self):
        return f"http://127.0.0.1:{self.port}/"


@contextmanager
def serving(model=None, port=0, **options):
    command = [Path(sysconfig.get_path("scripts"), "zstgan-cli"), "serve", "--port", str(port)]
    command += ["--model", model] if model else []
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **options) as process:
        try:
            for line in process.stdout:
                if found := re.search(r"http://127\.0\.0\.1:(\d+)/", line):
                    yield Server(process, int(found[1]))
                    return
            raise RuntimeError("The server ended without an address")
        finally:
            process.terminate()


@contextmanager
def chromium():
    flags = ["--disable-gpu", "--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=flags)


def settle(page):
    page.wait_for_selector("main[aria-busy=false]")


def visit(context, server):
    page = context.new_page()
    page.goto(server.address)
    page.wait_for_selector("main:not([inert])")
    return page


def choose(page, group, value):
    """A tool, a kind of target, a class or a swatch."""
    page.click(f'[name={group}][value="{value}"]')
    settle(page)


def open_photos(page, *files):
    page.set_input_files("#photo-file", files)
    settle(page)


def take_screenshot(browser, server, path=SCREENSHOT):
    page = visit(browser.new_context(viewport=WINDOW, device_scale_factor=1.5), server)
    choose(page, "class", "globe thistle")
    page.wait_for_function(TILES_ARE_DRAWN, timeout=120_000)
    page.mouse.move(0, 0)
    Image.open(io.BytesIO(page.screenshot())).convert("RGB").save(path, quality=80, subsampling=0)
    print(f"The screenshot is {path}")


def time_sliders(browser, server, *photos):
    page = visit(browser.new_context(viewport=WINDOW), server)
    choose(page, "kind", "like")  # No class is in sight, so none is drawn meanwhile.
    for photo in photos or [FLOWER]:
        open_photos(page, photo)
        print(page.inner_text("#caption"), "subjects", page.inner_text("#count"))
        for slider in ("keep", "strength"):
            times = [page.evaluate(TIME_A_MOVE, [slider, step / 11]) for step in range(1, 11)]
            print(f"  {slider}: median {statistics.median(times):.0f} ms, slowest {max(times):.0f} ms")


if __name__ == "__main__":
    jobs = {"screenshot": take_screenshot, "time": time_sliders}
    if len(sys.argv) < 2 or sys.argv[1] not in jobs:
        sys.exit(__doc__)
    with serving("flowers") as server, chromium() as browser:
        jobs[sys.argv[1]](browser, server, *sys.argv[2:])
