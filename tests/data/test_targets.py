from types import SimpleNamespace

import pytest

from zstgan import ZstganError
from zstgan.model.manifest import Descriptions
from zstgan.runtime.targets import read_targets

WORDS = SimpleNamespace(classes=("rose",), descriptions=Descriptions(kind="captions", size=4))
NUMBERS = SimpleNamespace(classes=(), descriptions=Descriptions(kind="attributes", size=2, names=("a", "b")))
LINES = '{"name": "rose", "prompt": "green, spotted", "id": 1}\n\n{"Class": "pale", "text": "white"}\n'


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", 'name,prompt\nrose,"green, spotted"\npale,white'),
        ("a.jsonl", LINES),
        ("a.txt", "\ufeff" + LINES.replace("\n", "\r\n")),
    ],
)
def test_a_target_is_named_by_its_name_and_drawn_from_its_sentence(make, name, content):
    targets = read_targets(make(files={name: content}) / name, WORDS)
    assert targets == {"rose": {"text": "green, spotted"}, "pale": {"text": "white"}}


def test_json_lines_may_hold_attributes_or_a_class(make):
    root = make(files={"a.jsonl": '{"name": "x", "B": 2.5, "a": true}\n{"name": "rose"}'})
    targets = read_targets(root / "a.jsonl", NUMBERS)
    assert targets == {"x": {"attributes": {"B": 2.5, "a": 1}}, "rose": {"name": "rose"}}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"name": "rose"}\n{"name": "pale",}', "line 2 is not one JSON object"),
        ('// exported today\n{"name": "rose"}', "line 1 is not one JSON object"),
        ('[{"name": "rose"}]', "line 1: each line must be one object"),
        ('{"colour": "red"}', "line 1 needs an object such as"),
        ('{"text": ["red", "blue"]}', "one string"),
        ('{"a": "tall", "b": 1}', "must be a number"),
    ],
)
def test_other_json_is_never_taken_for_sentences(make, content, message):
    with pytest.raises(ZstganError, match=message):
        read_targets(make(files={"a.json": content}) / "a.json", NUMBERS)


def test_examples_may_be_any_image_that_is_read_and_the_rest_are_named(make):
    root = make("a.avif", "b/1.gif", "c.jpe")
    assert list(read_targets(root, WORDS)) == ["a", "b", "c"]
    with pytest.raises(ZstganError, match=r"target d has no images that can be read.*'1.nef'"):
        read_targets(make(files={"d/1.nef": "x"}), WORDS)
