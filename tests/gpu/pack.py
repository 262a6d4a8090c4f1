"""Packs images, frozen networks and small wheels, for verify.py and train.py on a machine with no network."""

import argparse
import io
import platform
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
import tomllib
from pathlib import Path

import safetensors.torch
from PIL import Image

from zstgan.config import DEIT, DINOV2, MINILM, MOBILENET
from zstgan.data.crops import read_crop
from zstgan.data.layouts import read_catalogue
from zstgan.io.hub import pretrained_file
from zstgan.text import GRAPH_FILE, TOKENIZER_FILE

ROOT = Path(__file__).resolve().parents[2]
CLASSES, IMAGES_PER_CLASS = 24, 40
# These, or what they depend on, are too large to carry.
EXPECTED_THERE = re.compile(
    r"torch|timm|onnx|numpy|scipy|scikit-learn|tensorboard|tokenizers|transformers|huggingface|pillow",
    re.I,
)


def pack_images(data, folder, whole):
    """The whole set keeps its captions and its split. A few images give an unseen class its stored style."""
    catalogue = read_catalogue(data)
    unseen = catalogue.unseen or ()
    for name, items in list(catalogue.by_class.items())[: None if whole else CLASSES]:
        (place := folder / name).mkdir(parents=True)
        for index, item in enumerate(items if whole and name not in unseen else items[:IMAGES_PER_CLASS]):
            Image.fromarray(read_crop(item, 256)).save(place / f"{index}.jpg", quality=92)
            if whole:
                (place / f"{index}.txt").write_text("\n".join(item.captions))
    if whole and unseen:
        (folder / "unseen.txt").write_text("\n".join(unseen))


def pack_files(model, cache, *names):
    """In the layout of the hub's cache, so that no recipe has to change."""
    snapshot = cache / f"models--{model.source.replace('/', '--')}" / "snapshots" / model.revision
    for name in names:
        (snapshot / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(pretrained_file(model, name), snapshot / name)
    return snapshot


def pack_network(model, cache):
    snapshot = pack_files(model, cache, "config.json")
    weights = safetensors.torch.load_file(pretrained_file(model, "model.safetensors"))
    halved = {name: x.half() if x.is_floating_point() else x for name, x in weights.items()}
    safetensors.torch.save_file(halved, snapshot / "model.safetensors")


def pack_wheels(folder, python, machine):
    needed = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    target = [
        f"--python-version={python}",
        *(f"--platform=manylinux{tag}_{machine}" for tag in ("2014", "_2_28")),
    ]
    small = [name for name in needed if not EXPECTED_THERE.match(name)]
    download = [sys.executable, "-m", "pip", "download", "--quiet", "--only-binary=:all:"]
    subprocess.run([*download, *target, "--dest", folder, *small], check=True)


def write_pieces(folder, out, piece_bytes):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        archive.add(folder, ".")
    content = packed.getvalue()
    starts = range(0, len(content), piece_bytes)
    out.mkdir(parents=True)
    for number, start in enumerate(starts, 1):
        (out / f"{number:03}-of-{len(starts):03}.piece").write_bytes(content[start : start + piece_bytes])
    print(f"{out} holds {len(content) / 2**20:.0f} MiB. Pieces: {len(starts)}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="a data set to take images from; by default they are drawn")
    parser.add_argument("--out", type=Path, default=ROOT / "build/gpu-pack")
    parser.add_argument("--python", default=platform.python_version(), help="the GPU machine's, such as 3.12")
    parser.add_argument("--machine", default=platform.machine(), help="the GPU machine's, such as aarch64")
    extent = parser.add_mutually_exclusive_group()
    extent.add_argument("--no-training", action="store_true", help="for `verify.py --only translating`")
    extent.add_argument("--whole", action="store_true", help="all of --data, for train.py")
    parser.add_argument(
        "--piece-mib", type=float, default=60, help="the size of the files that it is cut into"
    )
    options = parser.parse_args()
    if options.out.exists():
        parser.error(f"{options.out} exists. Delete it, or choose another --out.")
    if options.whole and not options.data:
        parser.error("--whole needs --data.")
    with tempfile.TemporaryDirectory() as scratch:
        for model in (MOBILENET,) if options.no_training else (MOBILENET, DEIT, DINOV2):
            pack_network(model, Path(scratch, "hub"))
        if options.whole:
            pack_files(MINILM, Path(scratch, "hub"), GRAPH_FILE, TOKENIZER_FILE)
        if options.data:
            pack_images(options.data, Path(scratch, "images"), options.whole)
        pack_wheels(Path(scratch, "wheels"), options.python, options.machine)
        write_pieces(scratch, options.out, int(options.piece_mib * 2**20))


if __name__ == "__main__":
    main()
