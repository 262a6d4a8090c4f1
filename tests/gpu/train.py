"""Builds zstgan offline, and goes on training a built-in model's generator from a pack of its data.

The same command with more minutes resumes the run.
"""

import argparse
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from verify import ROOT, set_up


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", choices=("flowers", "birds"))
    parser.add_argument("--pack", type=Path, required=True, help="made by `pack.py --whole`")
    parser.add_argument("--minutes", default="7", help="of the whole run so far, without the builds")
    parser.add_argument("--out", type=Path, default=ROOT / "build/gpu-training")
    parser.add_argument("--rehearse", action="store_true", help="take ten steps on the CPU")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        report, cli = set_up(options, Path(scratch))
        # The segmenter stays as it is: its teacher and the other photos are too large to pack.
        recipe = (ROOT / f"examples/{options.model}.toml").read_text()
        config = Path(scratch, "config.toml")
        config.write_text("subject_steps = 0\n" + re.sub(r"(?m)^(subject_steps|group_photos) .*", "", recipe))
        command = [*cli, "train", "--data", Path(scratch, "pack/images"), "--init", options.model]
        command += ["--config", config, "--out", options.out / options.model]
        command += ["--steps=10"] if options.rehearse else ["--minutes", options.minutes, "--device=cuda"]
        return subprocess.run(command, env=report.environment).returncode


if __name__ == "__main__":
    sys.exit(main())
