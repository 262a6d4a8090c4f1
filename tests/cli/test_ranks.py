"""`translate --batch` under torchrun, on two CPU ranks."""

import os
import socket
import subprocess
import sys
from pathlib import Path

from PIL import Image
from sklearn.datasets import load_sample_image


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def test_two_ranks_write_the_files_that_one_does(cli):
    Path("in").mkdir()
    flower = Image.fromarray(load_sample_image("flower.jpg"))
    for index in range(5):
        flower.rotate(20 * index).resize((160, 120)).save(f"in/{index}.jpg")
    Path("in/1.jpg").write_bytes(b"not an image")  # It falls to rank 1.
    words = ["translate", "--batch", "in", "--model", "flowers-small", "--class", "rose", "--samples", "2"]
    words += ["--device", "cpu"]
    assert cli(*words, "--out", "one").returncode == 1

    with socket.create_server(("127.0.0.1", 0)) as spare:
        address = ["--master-addr=127.0.0.1", f"--master-port={spare.getsockname()[1]}"]
    launch = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2", *address, "--no-python"]
    ending = subprocess.run(
        [*launch, Path(sys.executable).with_name("zstgan-cli"), *words, "--out", "two"],
        env=os.environ | {"GLOO_SOCKET_IFNAME": "lo"},
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert ending.returncode == 1
    assert ending.stdout.count("8 written, 1 failed") == 1
    assert "in/1.jpg" in ending.stderr
    assert contents("two") == contents("one") and len(contents("two")) == 9
