"""Builds the last commit, installs it with no extras in a fresh environment, and uses it as the README does.

Run it with the development environment's Python. Given a wheel, it checks that one and compiles nothing.
"""

import os
import re
import shlex
import shutil
import subprocess
import sys
import sysconfig
import tarfile
import tempfile
import zipfile
from importlib.metadata import distribution, distributions
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
FLOWER = distribution("scikit-learn").locate_file("sklearn/datasets/images/flower.jpg")
MOST_MEGABYTES = 300

USE_EVERY_MODEL = """
import sys, zstgan._core
from zstgan import Translator
from zstgan.model.locate import builtin_names
assert zstgan._core.__file__.startswith(sys.prefix), zstgan._core.__file__
photo = sys.argv[1]
for name in builtin_names():
    translator = Translator.load(name)
    targets = {"name": translator.classes[0]}, {"text": "blue"}, {"like": photo, "whole": True}
    styles = [translator.style(**target) for target in targets]
    [results] = translator.translate_each(photo, styles, whole=True, strength=0.7)
    assert len({result.tobytes() for result in results}) == len(targets), name
"""

USE_TORCH = """
import sys, torch, zstgan._core, zstgan.export, zstgan.ops
assert zstgan._core.__file__.startswith(sys.argv[1]), zstgan._core.__file__
assert zstgan.ops.native_instruction_set()
zstgan.ops.instance_norm(torch.rand(1, 3, 4, 4), torch.ones(1, 3), torch.ones(1, 3))
"""


def run(*command: object, cwd: Path, status: int = 0, **variables: str) -> str:
    """What it said on both streams. The checkout is kept off the path, where it would hide a missing file."""
    words, environment = list(map(str, command)), os.environ | {"PYTHONPATH": ""} | variables
    ending = subprocess.run(words, cwd=cwd, env=environment, capture_output=True, text=True)
    if ending.returncode != status:
        sys.exit(f"{shlex.join(words)} ended with {ending.returncode}:\n{ending.stdout}{ending.stderr}")
    return ending.stdout + ending.stderr


def check_files(source: str, names: list[str]) -> None:
    tracked = run("git", "ls-tree", "-rz", "--name-only", "HEAD", "zstgan", "cli", "export", cwd=ROOT)
    links = {"zstgan/cli", "zstgan/export", ""}
    wanted = {f"zstgan/{name.removeprefix('zstgan/')}" for name in set(tracked.split("\0")) - links}
    if missing := sorted(wanted - set(names)):
        sys.exit(f"{source} lacks {missing}")
    if strays := [name for name in names if not re.match(r"zstgan(-[^/]+\.dist-info)?/", name)]:
        sys.exit(f"{source} must hold only zstgan, but holds {strays}")


def check_sdist(sdist: Path) -> None:
    """Building the wheel does not prove this, since only libzstgan reads some of these files."""
    tracked = run("git", "ls-tree", "-r", "--name-only", "HEAD", "CMakeLists.txt", "cmake", "csrc", cwd=ROOT)
    with tarfile.open(sdist) as archive:
        held = {name.partition("/")[2] for name in archive.getnames()}
    if missing := sorted(set(tracked.splitlines()) - held):
        sys.exit(f"The sdist lacks {missing}")


def build_wheel(scratch: Path) -> Path:
    """Through the sdist. A checkout or a git URL compiles the same, so only its files are checked."""
    clone, chosen = scratch / "clone", scratch / "chosen"
    run("git", "clone", ROOT, clone, cwd=scratch)
    run(sys.executable, "-m", "build", "--outdir", scratch, clone, cwd=scratch, CUDAARCHS="75")
    check_sdist(*scratch.glob("*.tar.gz"))
    run(sys.executable, "setup.py", "build_py", "--build-lib", chosen, cwd=clone)
    check_files(
        "A checkout's install", [str(p.relative_to(chosen)) for p in chosen.rglob("*") if p.is_file()]
    )
    [wheel] = scratch.glob("*.whl")
    return wheel


def check_wheel(wheel: Path) -> None:
    names = zipfile.ZipFile(wheel).namelist()
    check_files("The wheel", names)
    if shutil.which("nvcc") and not any(re.search(r"/_cuda\..*\.so$", name) for name in names):
        sys.exit("nvcc is here, but the wheel has no CUDA kernels")


def check_size(environment: Path, site: Path) -> None:
    packages = sorted(each.name for each in distributions(path=[str(site)]))
    files = [path for path in environment.rglob("*") if path.is_file() and not path.is_symlink()]
    megabytes = sum(path.stat().st_size for path in files) / 1e6
    print(f"A plain install has {len(packages)} packages in {megabytes:.0f} MB.", flush=True)
    if "torch" in packages or megabytes > MOST_MEGABYTES:
        sys.exit(f"It must have no torch and fit in {MOST_MEGABYTES} MB: {', '.join(packages)}")


def run_the_readme(command: Path, scratch: Path) -> None:
    """One flower stands in for every photo, so a model of another kind is told to take the whole frame."""
    lines = re.findall(r"^zstgan-cli ((?:translate|interpolate) .*)", (ROOT / "README.md").read_text(), re.M)
    of_photos = [shlex.split(line, comments=True) for line in lines if ".mp4" not in line]
    if not of_photos:
        sys.exit("The README has no translation commands")
    for words in of_photos:
        folder = Path(tempfile.mkdtemp(dir=scratch))
        for before, word in zip(["", *words], words, strict=False):
            if before != "--out" and word.endswith((".jpg", "/")):
                photo = folder / word if word.endswith(".jpg") else folder / word / "flower.jpg"
                photo.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(str(FLOWER), photo)
        whole = ["--whole"] if "birds" in words and not {"--box", "--mask"} & set(words) else []
        run(command, *words, *whole, cwd=folder)


def check_missing_extras(command: Path, scratch: Path) -> None:
    (scratch / "clip.mp4").touch()
    (scratch / "photo.heic").write_bytes(b"\0\0\0\x18ftypheic\0\0\0\0mif1heic")
    needs = {
        "train": ["train"],
        "ui": ["serve"],
        "video": ["translate", "clip.mp4", "--class", "rose"],
        "heic": ["translate", "photo.heic", "--class", "rose"],
    }
    for extra, words in needs.items():
        said = run(command, *words, cwd=scratch, status=1)
        if f'pip install ".[{extra}]"' not in said or "Traceback" in said:
            sys.exit(f"{words[0]} must name the line that installs [{extra}], but said:\n{said}")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        wheel = Path(sys.argv[1]).resolve() if sys.argv[1:] else build_wheel(scratch)
        check_wheel(wheel)

        plain = scratch / "plain"
        python, command = plain / "bin/python", plain / "bin/zstgan-cli"
        run(sys.executable, "-m", "venv", "--without-pip", plain, cwd=scratch)
        run(sys.executable, "-m", "pip", "--python", python, "install", wheel, cwd=scratch)
        [site] = plain.glob("lib/python*/site-packages")
        check_size(plain, site)
        run_the_readme(command, scratch)
        run(command, "info", cwd=scratch)
        run(python, "-c", USE_EVERY_MODEL, FLOWER, cwd=scratch)
        check_missing_extras(command, scratch)

        # This environment's packages stand in for [train]. -S leaves out its editable zstgan.
        with_torch = os.pathsep.join([sysconfig.get_path("purelib"), str(site)])
        run(sys.executable, "-S", "-c", USE_TORCH, site, cwd=scratch, PYTHONPATH=with_torch)
    print("The plain install translates with every built-in model, and names the extras that it lacks.")


if __name__ == "__main__":
    main()
