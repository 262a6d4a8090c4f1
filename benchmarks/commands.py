"""Times whole commands, from start to exit, and takes their peak memory: python benchmarks/commands.py"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from importlib.util import find_spec
from pathlib import Path

from PIL import Image

CLI = [Path(sys.executable).with_name("zstgan-cli")]
TRANSLATE = [*CLI, "translate", "--model=flowers", "--device=cpu"]
# Not imported: a child's peak memory starts from its parent's.
FLOWER = Path(find_spec("sklearn").origin).parent / "datasets/images/flower.jpg"


def measure(command, out, *, until_first=False):
    """Seconds on the clock, seconds on the cores, and megabytes."""
    began = time.perf_counter()
    words = [out if word == "OUT" else word for word in command]
    process = subprocess.Popen(words, stdout=subprocess.DEVNULL)
    if until_first:
        while not any(out.glob("*.jpg")):
            if process.poll() is not None:
                sys.exit("The command ended with no result.")
            time.sleep(0.005)
        process.kill()
    _, status, usage = os.wait4(process.pid, 0)
    if status and not until_first:
        sys.exit(f"It failed: {words}")
    return time.perf_counter() - began, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def copies(photo, count, folder):
    folder.mkdir()
    content = photo.read_bytes()
    for number in range(count):
        (folder / f"{number:05}.jpg").write_bytes(content)
    return folder


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=3, help="of the short commands")
    parser.add_argument("--photos", type=int, default=100, help="in the folder that is translated whole")
    parser.add_argument("--example", type=Path, help="the built csrc/examples/translate")
    parser.add_argument("--no-export", action="store_true")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        large = folder / "large.jpg"
        Image.open(FLOWER).resize((4240, 2830)).save(large, quality=92)

        def row(title, *command, runs=options.runs, **how):
            outs = [Path(tempfile.mkdtemp(dir=folder), "out") for _ in range(runs)]
            figures = zip(*(measure(command, out, **how) for out in outs), strict=True)
            print(
                "| {} | {:.2f} | {:.2f} | {:.0f} |".format(title, *map(statistics.median, figures)),
                flush=True,
            )
            return outs[0]

        print("| Command | Seconds | CPU seconds | Peak MB |\n|---|---|---|---|")
        row("`info`", *CLI, "info", "--model=flowers")
        rose, into = "--class=rose", ("--out", "OUT")
        row("`translate --like`, a 640 px JPEG", *TRANSLATE, FLOWER, "--like", FLOWER, *into)
        row("`translate --class`, a 12-megapixel JPEG", *TRANSLATE, large, rose, *into)
        row("`translate --text`, the same", *TRANSLATE, large, "--text=yellow petals", *into)
        some = copies(FLOWER, options.photos, folder / "some")
        row(
            f"`translate --batch`, {options.photos} of 640 px",
            *TRANSLATE,
            "--batch",
            some,
            rose,
            *into,
            runs=1,
        )
        many = copies(FLOWER, 10_000, folder / "many")
        row("Its first result of 10,000", *TRANSLATE, "--batch", many, rose, *into, until_first=True)
        if options.no_export:
            return
        export = row("`export`", *CLI, "export", "--model=flowers", *into, runs=1)
        if options.example:
            row("The C++ example, the 640 px JPEG", options.example, export, FLOWER, "OUT", "--class", "rose")


if __name__ == "__main__":
    main()
