import json
import re
import shutil
from html import escape
from pathlib import Path

import numpy as np
import pytest
import safetensors.torch
import torch
import torch.nn.functional as F
import torchvision
from torchvision.transforms.functional import normalize

from zstgan import Translator, ZstganError
from zstgan.config import amend
from zstgan.data.drawn import UNSEEN
from zstgan.evaluation import evaluate, translation
from zstgan.evaluation.features import Inception
from zstgan.evaluation.figures import Unmeasured
from zstgan.hub import pretrained_file
from zstgan.reporting import SILENT
from zstgan.training import train


def test_the_baselines_score_the_extremes_and_the_report_stands_alone(cli, trained, drawn):
    done = cli("evaluate", "--data", drawn, "--model", trained, "--pairs", 36, "--out", "scores")
    assert done.returncode == 0
    metrics = json.loads(Path("scores/metrics.json").read_text())
    rows = metrics["translation"]["rows"]
    assert rows["source unchanged"]["top1"]["value"] < 0.1 < 0.9 < rows["target copied"]["top1"]["value"]
    layouts = {row: scores["layout_kept"]["value"] for row, scores in rows.items()}
    # Not their top-1: the judge tells drawn classes apart by outline, which a translation keeps.
    for row in ("by example", "by description"):
        assert layouts["target copied"] < layouts[row] < layouts["source unchanged"] == 1
    assert metrics["classification"]["rows"]["ZstGAN"]["zsl"]["value"] > 0.8

    page = Path("scores/report.html").read_text()
    for figure in ("top5", "fid", "kid"):
        assert rows["by example"][figure]["reason"] in done.stdout
        assert rows["by example"][figure]["reason"] in page
    assert {link[:11] for link in re.findall(r'(?:src|href)="([^"]*)', page)} == {"data:image/"}
    for part in ("Interpolations", "Worst classes by example", "From pictures", "From descriptions"):
        assert part in page


def test_a_class_name_stays_text_in_the_report(drawn, tiny, tmp_path):
    data, name = shutil.copytree(drawn, tmp_path / "data"), "<img src=x> & {{ 1 }} é"
    (data / UNSEEN[0]).rename(data / name)
    model = train(data, tmp_path / "run", recipe=tiny["paper"], unseen=[name, UNSEEN[1]], descriptions="none")
    result = evaluate(Translator.load(model.path), data, pairs=1)
    assert escape(name) in result.page()
    assert name not in result.page()
    assert "without descriptions" in result.metrics.classification.reason
    assert isinstance(result.metrics.translation.judge_accuracy, Unmeasured)


def test_an_export_is_classified_from_attributes(paper_model, drawn, tmp_path):
    from zstgan.export import export

    translator = Translator.load(export(paper_model, tmp_path / "export").path, "onnx")
    metrics = evaluate(translator, drawn, only="classification").metrics
    assert (metrics.backend, metrics.classes) == ("onnx", UNSEEN)
    assert (metrics.classification.unseen_pictures, metrics.classification.seen_pictures) == (36, 12)


@pytest.mark.parametrize("preset", ["small", "paper"])
def test_stargan_trains_on_every_class_and_its_scores_say_so(preset, drawn, tiny, tmp_path):
    recipe = amend(tiny[preset], {"architecture": {"domain_codes": True}})
    model = train(drawn, tmp_path / "run", recipe=recipe)
    split = model.manifest.split
    assert (len(split.seen), split.unseen, split.compared) == (15, (), UNSEEN)
    assert np.array_equal(np.stack(list(model.class_styles.values())), np.eye(15))
    result = evaluate(Translator.load(model.path), drawn, pairs=6)
    assert not result.metrics.zero_shot
    assert list(result.metrics.translation.by_class) == ["by domain code"]
    assert "TRAINED ON" in result.page()
    with pytest.raises(ZstganError, match="cannot use --init"):
        train(drawn, tmp_path / "child", recipe=tiny[preset], init=model.path)


def test_real_pictures_are_nearer_to_reality_than_a_new_models(paper_model, drawn, monkeypatch):
    monkeypatch.setattr(translation, "_LEAST_FOR_FID", 4)
    monkeypatch.setattr(translation, "_LEAST_FOR_KID", 4)
    rows = evaluate(
        Translator.load(paper_model), drawn, pairs=12, only="translation"
    ).metrics.translation.rows
    assert rows["target copied"].fid.value < rows["by example"].fid.value
    assert rows["target copied"].kid.value < rows["by example"].kid.value


def test_inception_features_are_torchvisions():
    network = torchvision.models.inception_v3(aux_logits=False, transform_input=True, init_weights=False)
    stored = safetensors.torch.load_file(pretrained_file(Inception.weights, "model.safetensors"))
    network.load_state_dict({key: stored[key] for key in network.state_dict()})
    network.fc = torch.nn.Identity()
    pixels = np.random.default_rng(0).integers(256, size=(2, 64, 64, 3), dtype=np.uint8)[[1, 0, 1]]
    pictures = F.interpolate(torch.tensor(pixels).permute(0, 3, 1, 2) / 255, 299, mode="bilinear")
    with torch.no_grad():
        expected = network.eval()(normalize(pictures, [0.485, 0.456, 0.406], [0.229, 0.224, 0.225]))
    np.testing.assert_allclose(Inception(SILENT)(pixels, "noise"), expected, atol=1e-3)
