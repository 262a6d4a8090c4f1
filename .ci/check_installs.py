"""Installs the project in each way that users do, and runs each copy from another directory.

Run it with the development environment's Python, whose packages stand in for the dependencies. The git URL
installs the last commit, so commit first.
"""

import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]

# Only the wheel, which is built from the sdist, takes the time to compile the CUDA kernels.
WITHOUT_CUDA = {**os.environ, "ZSTGAN_CUDA_KERNELS": "OFF"}
ONE_ARCHITECTURE = {**os.environ, "CUDAARCHS": "75"}

USE_THE_CORE = """
import sys, torch, zstgan._core, zstgan.export, zstgan.ops
from PIL import Image
from sklearn.datasets import load_sample_image
assert zstgan._core.__file__.startswith(sys.argv[1]), zstgan._core.__file__
assert zstgan.ops.native_instruction_set()
zstgan.ops.instance_norm(torch.rand(1, 3, 4, 4), torch.ones(1, 3), torch.ones(1, 3))
translator = zstgan.Translator.load("flowers", device="cpu")
assert translator.find(Image.fromarray(load_sample_image("flower.jpg")))
"""


def tracked_package_files() -> set[Path]:
    """Where each tracked file of the package belongs in an install."""
    command = ["git", "ls-files", "-z", "zstgan", "cli", "export"]
    names = subprocess.check_output(command, cwd=ROOT, text=True).split("\0")
    return {Path("zstgan", name.removeprefix("zstgan/")) for name in names if (ROOT / name).is_file()}


def check_install(source: str, target: Path) -> None:
    print(f"Installing {source}", flush=True)
    install = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--no-cache-dir"]
    subprocess.run([*install, "--target", target, source], env=WITHOUT_CUDA, check=True)

    top_level = {path.name for path in target.iterdir() if path.suffix != ".dist-info"}
    if top_level != {"bin", "zstgan"}:
        sys.exit(f"{source} must install only zstgan and its command, but installed {sorted(top_level)}")
    if missing := sorted(str(path) for path in tracked_package_files() if not (target / path).is_file()):
        sys.exit(f"{source} did not install {missing}")

    # -S leaves out the editable install's import hook, which would supply whatever this copy lacks.
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join([str(target), sysconfig.get_path("purelib")])}
    for arguments in ([target / "bin" / "zstgan-cli", "--help"], ["-c", USE_THE_CORE, target]):
        command = [sys.executable, "-S", *arguments]
        subprocess.run(command, cwd=target.parent, env=environment, stdout=subprocess.DEVNULL, check=True)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        build = [sys.executable, "-m", "build", "--outdir", scratch, ROOT]
        subprocess.run(build, cwd=scratch, env=ONE_ARCHITECTURE, stdout=subprocess.DEVNULL, check=True)
        (sdist,), (wheel,) = scratch.glob("*.tar.gz"), scratch.glob("*.whl")
        if shutil.which("nvcc") and not any(
            "/_cuda." in name for name in zipfile.ZipFile(wheel).namelist() if name.endswith(".so")
        ):
            sys.exit("nvcc is here, but the wheel has no CUDA kernels")
        for index, source in enumerate([ROOT, sdist, wheel, f"git+{ROOT.as_uri()}"]):
            check_install(str(source), scratch / f"install-{index}")
    print("The checkout, the sdist, the wheel and the git URL all install and run.")


if __name__ == "__main__":
    main()
