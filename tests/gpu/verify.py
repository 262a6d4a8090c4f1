"""Builds zstgan offline, tests and times it on this machine's GPU, and writes a report.

Each part takes at most eight minutes, the first with the build.
"""

import argparse
import io
import json
import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
import time
from importlib.util import find_spec
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SECONDS = 470
PARTS = ("translating", "training")
PYTEST = ["-m", "pytest", "-q", "-rfEs", "-o", "pythonpath="]
PYTHON = [sys.executable, "-P"]  # The copy that was just built runs, and not the checkout.
BENCHMARKS = [*PYTHON, "-m", "tests.gpu.benchmarks"]
TRANSLATION_TESTS = "tests/gpu/test_translation.py"
EVERY_KERNEL = """
import torch
from zstgan.ops import cuda, selfcheck
for dtype in cuda.DTYPES:
    selfcheck.check_kernels(torch.device("cuda", 0), dtype)
"""


class Report:
    """Written after every step, so that a run that is cut short leaves what it found."""

    def __init__(self, folder, environment):
        self.folder, self.environment = folder, environment
        self.deadline = time.monotonic() + SECONDS
        self.text, self.all_passed = "# zstgan on a GPU\n", True
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "log.txt").write_text("")

    def step(self, name, command, seconds, *, shown=3, **variables):
        """Runs `command` for at most `seconds`. The report gets its last `shown` lines, and the log all."""
        began = time.monotonic()
        limit = 0 if "ZSTGAN_REHEARSAL" in self.environment else min(seconds, max(1.0, self.deadline - began))
        # timeout(1) ends the command's children too, and takes 0 for no limit.
        result = subprocess.run(
            ["timeout", "--kill-after=2", f"{limit:.0f}", *command],
            cwd=ROOT,
            env=self.environment | variables,
            capture_output=True,
            text=True,
            errors="replace",
        )
        verdict = {0: "passed", 124: "ran out of time"}.get(result.returncode, "failed")
        heading = f"{name}: {verdict} ({time.monotonic() - began:.0f} s)"
        lines = result.stdout.splitlines()[-shown:]
        lines += result.stderr.splitlines()[-10:] if result.returncode else []
        body = "".join(f"{line}\n" if line.startswith("|") else f"    {line}\n" for line in lines)
        print(f"{heading}\n{body}", flush=True)
        self.text += f"\n## {heading}\n\n{body}"
        (self.folder / "report.md").write_text(self.text)
        with (self.folder / "log.txt").open("a") as log:
            log.write(f"==== {heading}\n{result.stdout}{result.stderr}")
        self.all_passed &= result.returncode == 0
        return result.returncode == 0


def unpack(folder, place):
    pieces = sorted(folder.glob("*-of-*.piece"))
    if not pieces or len(pieces) != int(pieces[0].stem.rpartition("-")[2]):
        sys.exit(
            f"{folder} holds {len(pieces)} pieces, which are no whole pack. Make one with tests/gpu/pack.py."
        )
    with tarfile.open(fileobj=io.BytesIO(b"".join(piece.read_bytes() for piece in pieces))) as archive:
        archive.extractall(place, filter="data")


def set_up(options, scratch):
    """Unpacks and builds in `scratch`. Returns the report so far, and the command line that was built."""
    site, pack = scratch / "site", scratch / "pack"
    environment = os.environ | {
        "PYTHONPATH": os.pathsep.join(filter(None, [str(site), str(ROOT), os.environ.get("PYTHONPATH")])),
        "PATH": os.pathsep.join([str(site / "bin"), str(Path(sys.executable).parent), os.environ["PATH"]]),
        "PYTHONUNBUFFERED": "1",
        "ZSTGAN_CACHE": str(scratch / "cache"),
    }
    if options.pack:
        unpack(options.pack, pack)
        environment |= {"HF_HUB_CACHE": str(pack / "hub"), "HF_HUB_OFFLINE": "1"}
    if options.rehearse:
        environment |= {"ZSTGAN_REHEARSAL": "1", "ZSTGAN_CUDA_KERNELS": "OFF", "CUDA_VISIBLE_DEVICES": ""}
    report, cli = Report(options.out.resolve(), environment), [*PYTHON, site / "bin/zstgan-cli"]

    install = [*PYTHON, "-m", "pip", "install", "--no-index", "--no-deps", "--no-build-isolation"]
    install += ["--target", site, ROOT, *pack.glob("wheels/*.whl")]
    if not report.step("Build", install, 150, shown=1, CUDAARCHS=os.environ.get("CUDAARCHS", "native")):
        sys.exit(f"The build failed. Its log is in {report.folder}.")
    return report, cli


def verify(options, scratch):
    report, cli = set_up(options, scratch)
    report.step("Machine", [*cli, "info"], 40, shown=30)
    # With no GPU the tests would skip, and so pass.
    if not options.rehearse and not report.step(
        "First use of every kernel", [*PYTHON, "-c", EVERY_KERNEL], 40
    ):
        return False
    for part in options.only or PARTS:
        if part == "translating":
            verify_translating(report, cli, scratch / "export")
        else:
            verify_training(report, cli, scratch / "model", scratch / "pack/images", options.rehearse)
        report.deadline = time.monotonic() + SECONDS
    return report.all_passed


def verify_translating(report, cli, export):
    report.step("Tests of translating", [*PYTHON, *PYTEST, TRANSLATION_TESTS], 90, shown=20)
    # Without its descriptions, the model needs no sentence encoder, which is too large to pack.
    model = shutil.copytree(ROOT / "zstgan/model/builtin/flowers", export.with_name("flowers"))
    manifest = json.loads((model / "manifest.json").read_text())
    (model / "manifest.json").write_text(json.dumps(manifest | {"descriptions": None}))
    engines = ["--trt"] if find_spec("tensorrt") or find_spec("tensorrt_rtx") else []
    exported = report.step(
        "Export", [*cli, "export", "--model", model, "--out", export, *engines], 240, shown=24
    )
    report.step(
        "Speed of translating", [*BENCHMARKS, "translating", export if exported else "flowers"], 300, shown=20
    )


def verify_training(report, cli, model, images, rehearse):
    report.step(
        "Tests of training", [*PYTHON, *PYTEST, "tests/gpu", "--ignore", TRANSLATION_TESTS], 150, shown=20
    )
    data = ["--data", images] if images.exists() else []
    steps = f"--steps={10 if rehearse else 300}"
    report.step("Training", [*cli, "train", *data, "--descriptions=none", steps, "--out", model], 100)
    for sheet in sorted(model.glob("samples/*.jpg"))[-1:]:
        shutil.copyfile(sheet, report.folder / "samples.jpg")

    for tool in () if rehearse else ("memcheck", "racecheck"):
        sanitizer = ["compute-sanitizer", f"--tool={tool}", "--error-exitcode=1", "--report-api-errors=no"]
        # Without torch's cache each tensor is an allocation of its own, so an overrun leaves it.
        report.step(tool, [*sanitizer, *PYTHON, "-c", EVERY_KERNEL], 45, PYTORCH_NO_CUDA_MEMORY_CACHING="1")
    report.step("Speed of training", [*BENCHMARKS, "training"], 150, shown=20)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=PARTS, action="append")
    parser.add_argument(
        "--pack", type=Path, help="made by pack.py; without one, frozen networks are downloaded"
    )
    parser.add_argument("--out", type=Path, default=ROOT / "build/gpu-report")
    parser.add_argument("--rehearse", action="store_true", help="run small on the CPU, with no time limits")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        passed = verify(options, Path(scratch))
    print(f"The report is in {options.out}.")
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
