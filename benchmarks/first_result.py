"""Times `zstgan-cli translate` on a large folder, from its start until the first result is on the disk."""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from PIL import Image
from sklearn.datasets import load_sample_image


def first_result(photos, out):
    """Seconds on the clock, and on the cores."""
    command = [Path(sys.executable).with_name("zstgan-cli"), "translate", "--model=flowers", "--device=cpu"]
    began = time.perf_counter()
    process = subprocess.Popen(
        [*command, "--class=sunflower", "--batch", photos, "--out", out], stdout=subprocess.DEVNULL
    )
    while not any(out.glob("*.jpg")):
        if process.poll() is not None:
            sys.exit("The command ended with no result.")
        time.sleep(0.005)
    elapsed = time.perf_counter() - began
    process.kill()
    usage = os.wait4(process.pid, 0)[2]
    return elapsed, usage.ru_utime + usage.ru_stime


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--images", type=int, default=10_000)
    parser.add_argument("--runs", type=int, default=5)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        photos, photo = Path(scratch, "photos"), Path(scratch, "flower.jpg")
        photos.mkdir()
        Image.fromarray(load_sample_image("flower.jpg")).save(photo)
        content = photo.read_bytes()
        for number in range(options.images):
            (photos / f"{number:05}.jpg").write_bytes(content)
        runs = [first_result(photos, Path(scratch, f"out{run}")) for run in range(options.runs)]
    elapsed, on_cores = map(statistics.median, zip(*runs, strict=True))
    print(f"The first of {options.images:,} results: {elapsed:.2f} s, with {on_cores:.2f} s of CPU time")


if __name__ == "__main__":
    main()
