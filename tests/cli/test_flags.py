"""The library speaks of Python's arguments, and the command line of its flags."""

import ast
import re
from pathlib import Path

import pytest
import typer

import zstgan
from zstgan.cli.flags import FLAGS, with_flags
from zstgan.cli.main import app


@pytest.mark.parametrize(
    ("python", "typed"),
    [
        ("Choose another `out`, or add `overwrite=True`.", "Choose another --out, or add --overwrite."),
        ('Use `model="birds-small"` or `suffix=".png"`.', "Use --model birds-small or --format png."),
        ("Add `tensorrt=True` and `max_size=24`.", "Add --trt and --max-size 24."),
        ("Run `make core`, and check `repo_type`.", "Run `make core`, and check `repo_type`."),
    ],
)
def test_arguments_become_flags(python, typed):
    assert with_flags(python) == typed


def test_every_flag_exists():
    commands = typer.main.get_command(app).commands.values()
    assert set(FLAGS.values()) <= {
        flag for each in commands for option in each.params for flag in option.opts
    }


def raised_texts(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Raise):
            yield from (str(part.value) for part in ast.walk(node) if isinstance(part, ast.Constant))


def test_the_library_raises_no_flag_and_no_argument_that_lacks_one():
    package = Path(zstgan.__file__).parent
    folders = ("io", "model", "data", "runtime", "training", "evaluation", "export")
    texts = [
        text for folder in folders for path in (package / folder).rglob("*.py") for text in raised_texts(path)
    ]
    assert not [text for text in texts if re.search("(^| )--[a-z]", text) and "pip " not in text]
    named = {name for text in texts for name in re.findall(r"`(\w+)[`=]", text)}
    assert "out" in named and named <= set(FLAGS)
