"""The library's messages name Python's arguments. On the command line, each becomes its flag."""

import re

_SAME_NAME = (
    "against at attributes box data descriptions device held_out init keep like mask max_size minutes model "
    "others out overwrite part save_masks size steps text torchscript unseen whole"
)
FLAGS = {name: "--" + name.replace("_", "-") for name in _SAME_NAME.split()} | {
    "folder_sources": "--batch",
    "name": "--class",
    "read_targets": "--targets",
    "suffix": "--format",
    "tensorrt": "--trt",
}

_ARGUMENT = re.compile(rf'`({"|".join(FLAGS)})(?:=True|="?(?:(?<=suffix=")\.)?([^`"]+)"?)?`')


def with_flags(message: str) -> str:
    """`out` is --out, `whole=True` is --whole, and `model="birds"` is --model birds."""
    return _ARGUMENT.sub(lambda found: " ".join(filter(None, (FLAGS[found[1]], found[2]))), message)
