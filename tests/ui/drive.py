"""Drives the page in Chromium: for the tests, for the manual's screenshot, and for timing.

python tests/ui/drive.py screenshot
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

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
SCREENSHOT = Path(__file__).resolve().parents[2] / "docs" / "page.jpg"
WINDOW = {"width": 1360, "height": 900}

# From a slider's event until the new image is decoded.
TIME_A_MOVE = """async ([id, value]) => {
  const slider = document.getElementById(id), start = performance.now();
  const loaded = new Promise((resolve) => (document.getElementById("after").onload = resolve));
  slider.value = value;
  slider.dispatchEvent(new Event("input"));
  await loaded;
  await document.getElementById("after").decode();
  return performance.now() - start;
}"""


class Server(NamedTuple):
    process: subprocess.Popen
    port: int

    @property
    def address(self):
        return f"http://127.0.0.1:{self.port}/"


@contextmanager
def serving(model, **options):
    command = [Path(sysconfig.get_path("scripts"), "zstgan-cli"), "serve", "--model", model, "--port", "0"]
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
    settle(page)
    return page


def wait_for_tiles(page):
    """Those in sight are drawn one after another, until the requests stop."""
    count = None
    while count != (count := page.locator(".tile div[style]").count()):
        page.wait_for_timeout(1500)


def take_screenshot(context, server):
    page = visit(context, server)
    page.get_by_role("button", name="globe thistle").click()
    settle(page)
    wait_for_tiles(page)
    page.mouse.move(0, 0)
    Image.open(io.BytesIO(page.screenshot())).convert("RGB").save(SCREENSHOT, quality=80, subsampling=0)
    print(f"The screenshot is {SCREENSHOT}")


def time_sliders(context, server, photos):
    for photo in photos or [None]:
        page = visit(context, server)
        if photo:
            page.set_input_files("#photo-file", photo)
        page.click("#blend")
        settle(page)
        wait_for_tiles(page)
        print(page.inner_text("#caption"), "subjects", page.inner_text("#count"))
        for slider in ("share", "keep", "strength"):
            times = [page.evaluate(TIME_A_MOVE, [slider, step / 11]) for step in range(1, 11)]
            print(f"  {slider}: median {statistics.median(times):.0f} ms, slowest {max(times):.0f} ms")
        page.close()


if __name__ == "__main__":
    if sys.argv[1:2] not in (["screenshot"], ["time"]):
        sys.exit(__doc__)
    with serving("flowers") as server, chromium() as browser:
        if sys.argv[1] == "screenshot":
            take_screenshot(browser.new_context(viewport=WINDOW, device_scale_factor=1.5), server)
        else:
            time_sliders(browser.new_context(viewport=WINDOW), server, sys.argv[2:])
