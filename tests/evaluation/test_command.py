import json
import re
import shutil
from html import escape
from pathlib import Path

import numpy as np
import pytest

from zstgan import Translator, ZstganError
from zstgan.config import amend
from zstgan.data.drawn import UNSEEN
from zstgan.evaluation import evaluate, translation
from zstgan.evaluation.figures import Unmeasured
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
    assert list(metrics["translation"]["top1_share"]) == ["by description", "by sample"]
    assert metrics["translation"]["variety"]["by sample"]["examples"]["low"] > 0
    ceiling = metrics["translation"]["realism_ceiling"]
    assert rows["by example"]["realism"]["value"] < ceiling["value"]
    assert rows["source unchanged"]["realism"] == ceiling
    assert rows["target copied"]["top1"] == metrics["translation"]["judge_accuracy"]
    # The drawn images are squares with no boxes, so a whole-frame model draws nearly the same either way.
    uncropped = metrics["uncropped"]["rows"]["by example"]
    assert uncropped["layout_kept"]["value"] == pytest.approx(layouts["by example"], abs=0.05)
    assert "no boxes" in uncropped["changed_outside"]["reason"]
    assert metrics["classification"]["rows"]["ZstGAN"]["zsl"]["value"] > 0.8

    page = Path("scores/report.html").read_text()
    for figure in ("fid", "kid"):
        assert rows["by example"][figure]["reason"] in done.stdout
        assert rows["by example"][figure]["reason"] in page
    assert {link[:11] for link in re.findall(r'(?:src|href)="([^"]*)', page)} == {"data:image/"}
    for part in (
        "Interpolations",
        "Uncropped by example",
        "Worst classes by example",
        "From images",
        "From descriptions",
    ):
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

    translator = Translator.load(export(paper_model, tmp_path / "export", precision="fp32").path, "onnx")
    metrics = evaluate(translator, drawn, only="classification").metrics
    assert (metrics.backend, metrics.classes) == ("onnx", UNSEEN)
    assert (metrics.classification.unseen_pictures, metrics.classification.seen_pictures) == (36, 12)


@pytest.mark.parametrize("preset", ["small", "paper"])
def test_stargan_trains_on_every_class_and_its_scores_say_so(preset, drawn, tiny, paper_model, tmp_path):
    recipe = amend(tiny[preset], {"architecture": {"domain_codes": True}})
    model = train(drawn, tmp_path / "run", recipe=recipe)
    split = model.manifest.split
    assert (len(split.seen), split.unseen, split.compared) == (15, (), UNSEEN)
    assert np.array_equal(np.stack(list(model.class_styles.values())), np.eye(15))
    result = evaluate(Translator.load(model.path), drawn, pairs=6)
    assert not result.metrics.zero_shot
    assert list(result.metrics.translation.by_class) == ["by domain code"]
    assert "TRAINED ON" in result.page()
    rival = Translator.load(paper_model)
    for first, second in ((Translator.load(model.path), rival), (rival, Translator.load(model.path))):
        compared = evaluate(first, drawn, against=second, pairs=1, only="uncropped").metrics.against
        assert {each.row for each in compared.figures} == {"by example"}
    with pytest.raises(ZstganError, match="cannot be fine-tuned"):
        train(drawn, tmp_path / "child", recipe=tiny[preset], init=model.path)


def test_real_images_are_nearer_to_reality_than_a_new_models(paper_model, drawn, monkeypatch):
    monkeypatch.setattr(translation, "_LEAST_FOR_FID", 4)
    monkeypatch.setattr(translation, "_LEAST_FOR_KID", 4)
    rows = evaluate(
        Translator.load(paper_model), drawn, pairs=12, only="translation"
    ).metrics.translation.rows
    assert rows["target copied"].fid.value < rows["by example"].fid.value
    assert rows["target copied"].kid.value < rows["by example"].kid.value


def test_another_evaluation_is_replaced_only_when_asked(cli, paper_model, drawn):
    def run(*more):
        words = ("--model", paper_model, "--out", "scores", "--only", "others", "--others", drawn / UNSEEN[0])
        return cli("evaluate", "--data", drawn, *words, *more)

    def seed():
        return json.loads(Path("scores/metrics.json").read_text())["seed"]

    assert run().returncode == run().returncode == 0
    refused = run("--seed", 1)
    assert (refused.returncode, seed()) == (1, 0)
    assert "--overwrite" in refused.stderr
    assert (run("--seed", 1, "--overwrite").returncode, seed()) == (0, 1)

    Path("scores/report.html").write_text("my own page")
    assert run("--seed", 1).returncode == 1
    assert Path("scores/report.html").read_text() == "my own page"


@pytest.mark.parametrize(
    ("words", "status", "advice"),
    [
        (["--only", "cropped,fid"], 2, "no part 'fid'"),
        (["--by", "example,text"], 2, "no kind of target 'text'"),
        (["--unseen", "blue disc,red disc"], 1, "shaped the model's weights cannot be scored: 'red disc'"),
        (["--unseen", "blue disc"], 1, "two unseen classes"),
        (["--unseen", "blue disk"], 1, "The nearest are 'blue disc'"),
        (["--unseen", "blue disc,red star", "--held-out"], 1, "takes no --unseen"),
        (["--only", "others"], 2, "a folder of other photos"),
        (["--others", "nowhere"], 1, "no folder nowhere"),
        (["--keep", "0"], 1, "whole frames"),
        (["--keep", "2"], 2, "--keep"),
    ],
)
def test_a_mistake_is_named_before_any_work(cli, paper_model, drawn, words, status, advice):
    done = cli("evaluate", "--data", drawn, "--model", paper_model, *words)
    assert done.returncode == status
    assert advice in done.stderr
    assert not Path("evaluations").exists()


@pytest.mark.parametrize(
    ("role", "source"),
    [("guide", "timm/vit_base_patch16_224.orig_in21k_ft_in1k"), ("backbone", "timm/inception_v3.tv_in1k")],
)
def test_a_model_is_not_scored_by_a_network_that_trained_it(paper_model, drawn, tmp_path, role, source):
    file = shutil.copytree(paper_model, tmp_path / "model") / "manifest.json"
    manifest = json.loads(file.read_text())
    manifest["architecture"][role] = {"source": source}
    file.write_text(json.dumps(manifest))
    with pytest.raises(ZstganError, match=f"{role}, {source}, is the"):
        evaluate(Translator.load(file.parent), drawn)
