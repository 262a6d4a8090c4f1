import shutil
import subprocess
import sys

import numpy as np
import onnx
import pytest

from zstgan import Translator, ZstganError
from zstgan.export import export
from zstgan.model.folder import ModelFolder


@pytest.fixture(scope="module")
def exported_paper(paper_model, tmp_path_factory):
    return export(paper_model, tmp_path_factory.mktemp("exported_paper")).path


@pytest.mark.parametrize("folder", ["exported", "exported_paper"])
@pytest.mark.parametrize("shape", [(1, 64, 64), (3, 40, 104)])
def test_onnx_is_within_one_grey_level_of_torch(folder, shape, request):
    folder = request.getfixturevalue(folder)
    pixels = np.random.default_rng(0).integers(256, size=(*shape, 3), dtype=np.uint8)
    styles = np.stack(list(ModelFolder.open(folder).class_styles.values())[:2])
    expected, actual = (
        Translator.load(folder, name).backend.redraw(pixels, styles) for name in ("torch", "onnx")
    )
    assert np.abs(actual.astype(int) - expected).max() <= 1


def test_the_exported_encoders_give_the_same_styles(trained, exported, drawn):
    for target in ({"like": drawn / "red star/003.png"}, {"text": "a red star", "seed": 3}):
        expected, actual = (Translator.load(folder).style(**target).vector for folder in (trained, exported))
        np.testing.assert_allclose(actual, expected, atol=2e-3)


def test_the_graphs_use_standard_operators_only(exported):
    for file in (exported / "onnx").iterdir():
        graph = onnx.load(file)
        onnx.checker.check_model(graph)
        assert {node.domain for node in graph.graph.node} == {""}


def test_a_moved_export_works_without_torch_or_the_hub(exported, drawn, tmp_path):
    program = """
import sys
from zstgan import Translator
translator = Translator.load(sys.argv[1])
for target in ({"like": sys.argv[2]}, {"text": "a red star"}, {"name": "red star"}):
    translator.translate(sys.argv[2], translator.style(**target))
assert not {"torch", "huggingface_hub"} & set(sys.modules)
"""
    moved = shutil.copytree(exported, tmp_path / "moved")
    subprocess.run([sys.executable, "-c", program, moved, drawn / "red star/000.png"], check=True)


def test_a_backend_that_cannot_run_is_an_error(trained):
    with pytest.raises(ZstganError, match="export --onnx"):
        Translator.load(trained, backend="onnx")


def test_an_export_replaces_no_other_model(trained, paper_model, exported_paper):
    for out, cause in ((exported_paper, "another model"), (paper_model, "training run")):
        with pytest.raises(ZstganError, match=cause):
            export(trained, out)
