import json
import shutil

import pytest
import safetensors.numpy

from zstgan import Translator, ZstganError
from zstgan.export import export
from zstgan.model.folder import ModelFolder, anonymous, publish, store_file
from zstgan.model.manifest import FORMAT_VERSION
from zstgan.runtime.backends.expected import read_cases, write_cases
from zstgan.runtime.backends.sample import sample_inputs


@pytest.fixture
def folder(tiny_export, tmp_path):
    return shutil.copytree(tiny_export("paper", "fp32"), tmp_path / "export")


def contents(folder):
    return {
        str(file.relative_to(folder)): file.read_bytes() for file in folder.rglob("[!.]*") if file.is_file()
    }


def replace_file(folder, role, content):
    model = ModelFolder.open(folder)
    publish(
        folder, model.manifest, {**model.manifest.files, role: store_file(folder, f"{role}.bin", content)}
    )


def expect_other_outputs(folder):
    cases = read_cases(ModelFolder.open(folder).file("expected").read_bytes())
    cases["redraw"][0].output[0, 0, 0, 0] ^= 8
    replace_file(folder, "expected", write_cases(cases))


def test_a_later_export_adds_to_the_folder_and_prints_its_checks(cli, folder, paper_model):
    before = contents(folder)
    printed = cli("export", "--model", paper_model, "--out", folder, "--precision", "fp16").stdout
    assert printed.count(" levels, ") == 5
    exports = ModelFolder.open(folder).manifest.exports
    assert {name: export.status for name, export in exports.items()} == dict.fromkeys(
        ["onnx-fp32", "torchscript-fp32", "onnx-fp16"], "checked"
    )
    del before["manifest.json"]
    assert before.items() < contents(folder).items()
    assert Translator.load(folder, "onnx", "cpu").backend.precision == "fp32"


def test_new_weights_leave_no_old_graphs(folder, paper_model, tmp_path, monkeypatch):
    run = shutil.copytree(paper_model, tmp_path / "run")
    weights = safetensors.numpy.load_file(ModelFolder.open(run).file("weights"))
    changed = {key: 2 * values if key.startswith("generator.") else values for key, values in weights.items()}
    replace_file(run, "weights", safetensors.numpy.save(changed))
    old_generator = next(folder.glob("onnx/generator*"))

    monkeypatch.setattr("zstgan.export.exporter.FP16_DECIBELS", 200)  # And fp16 that falls short is left out.
    manifest = export(run, folder).manifest
    assert list(manifest.exports) == ["onnx-fp32"]
    assert set(contents(folder)) == {"manifest.json", *(file.path for file in manifest.files.values())}
    assert not old_generator.exists()
    assert not list(folder.glob("torchscript/*"))


def test_a_mismatch_fails_the_export_and_leaves_the_folder_as_it_was(folder, paper_model):
    expect_other_outputs(folder)
    before = contents(folder)
    with pytest.raises(ZstganError, match="redraw in fp32 differs from PyTorch"):
        export(paper_model, folder)
    assert contents(folder) == before


def test_an_export_that_stops_between_files_leaves_the_folder_whole(folder, paper_model, monkeypatch):
    def stop(*_):
        raise KeyboardInterrupt

    next(folder.glob("torchscript/generator*")).unlink()
    before = contents(folder)
    monkeypatch.setattr("zstgan.export.destination.publish", stop)
    with pytest.raises(KeyboardInterrupt):
        export(paper_model, folder, torchscript=True, precision="fp32")
    assert before.items() < contents(folder).items()


def test_exporting_again_repairs_damage(folder, paper_model):
    next(folder.glob("torchscript/generator*")).write_bytes(b"")
    export(paper_model, folder, torchscript=True, precision="fp32")
    assert [Translator.load(folder, name).backend.name for name in ("onnx", "torchscript")] == [
        "onnx",
        "torchscript",
    ]


def test_what_was_not_run_is_checked_as_it_loads(folder):
    file = folder / "manifest.json"
    manifest = json.loads(file.read_text())
    manifest["exports"]["onnx-fp32"]["status"] = "built, not run"
    file.write_text(json.dumps(manifest))
    Translator.load(folder, "onnx")
    expect_other_outputs(folder)
    with pytest.raises(ZstganError, match="does not give the expected output"):
        Translator.load(folder, "onnx")


def test_an_export_names_no_image_but_its_owner_can_tell_those_held_out(folder, paper_model):
    names = ModelFolder.open(paper_model).manifest.split.held_out
    assert names and not any(name in (folder / "manifest.json").read_text() for name in names)
    assert set(ModelFolder.open(folder).manifest.split.held_out) == set(map(anonymous, names))


def test_an_export_in_format_1_opens_and_takes_more_graphs(folder, paper_model):
    file, names = folder / "manifest.json", ModelFolder.open(paper_model).manifest.split.held_out
    manifest = json.loads(file.read_text()) | {"format_version": 1}
    manifest["split"]["held_out"] = names
    del manifest["plan"]["sketched"]
    for name in ("parts", "part_size", "margin", "keep"):
        del manifest["architecture"][name]
    manifest["files"] = {role: file for role, file in manifest["files"].items() if "redraw" not in role}
    file.write_text(json.dumps(manifest))
    cases = read_cases(ModelFolder.open(folder).file("expected").read_bytes())
    replace_file(folder, "expected", write_cases({name: cases[name] for name in cases if name != "redraw"}))
    actual, expected = (
        each.backend.run("redraw", sample_inputs(each.model, 2))
        for each in map(Translator.load, [folder] * 2, ["onnx", "native"])
    )
    assert abs(actual.astype(int) - expected).max() <= 1
    assert export(folder, folder, torchscript=True).manifest.format_version == FORMAT_VERSION
    assert names[0] not in file.read_text()


def test_an_export_replaces_no_other_model(paper_model, folder):
    for out, cause in ((folder, "another model"), (paper_model, "training run")):
        with pytest.raises(ZstganError, match=cause):
            export("flowers-small", out)
