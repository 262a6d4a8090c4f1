import json
from dataclasses import replace
from importlib.resources import files

import numpy as np
import pytest
import safetensors.torch
import torch
import torch.nn.functional as F
import torchvision
from scipy.ndimage import uniform_filter
from sklearn.linear_model import LogisticRegression
from torchvision.transforms.functional import normalize

from zstgan import ZstganError
from zstgan.config import PRESETS, Architecture, Pretrained
from zstgan.data.drawn import UNSEEN
from zstgan.data.layouts import read_catalogue
from zstgan.evaluation.features import JUDGED_SIZE, Inception, Vit
from zstgan.evaluation.figures import Estimate
from zstgan.evaluation.pairs import make_trial
from zstgan.evaluation.scorer import Judge, Scorer, realism
from zstgan.io.hub import pretrained_file
from zstgan.io.images import centre_crop, read_image, to_signal
from zstgan.reporting import SILENT


def test_the_judges_features_are_those_of_transformers_and_are_computed_once(tmp_path, monkeypatch):
    from transformers import ViTForImageClassification

    photos = (str(files("sklearn.datasets.images") / name) for name in ("flower.jpg", "china.jpg"))
    pixels = np.stack([centre_crop(read_image(photo), JUDGED_SIZE) for photo in photos])[[1, 0, 1]]
    pretrained_file(Vit.weights, "config.json")
    folder = pretrained_file(Vit.weights, "model.safetensors").parent
    network = ViTForImageClassification.from_pretrained(folder).eval()
    with torch.no_grad():
        tokens = network.vit(torch.tensor(to_signal(pixels)), interpolate_pos_encoding=True).last_hidden_state
    monkeypatch.setenv("ZSTGAN_CACHE", str(tmp_path))
    features = Vit(SILENT)(pixels, "photos")
    np.testing.assert_allclose(features, F.normalize(tokens[:, 0]), atol=5e-3)

    later = Vit(SILENT)
    assert np.array_equal(later(pixels, "photos"), features)
    assert np.array_equal(later(pixels[1:], "some of them"), features[1:])
    assert "_network" not in vars(later)


def test_inception_features_are_torchvisions():
    network = torchvision.models.inception_v3(aux_logits=False, transform_input=True, init_weights=False)
    stored = safetensors.torch.load_file(pretrained_file(Inception.weights, "model.safetensors"))
    network.load_state_dict({key: stored[key] for key in network.state_dict()})
    network.fc = torch.nn.Identity()
    pixels = np.random.default_rng(0).integers(256, size=(2, 64, 64, 3), dtype=np.uint8)[[1, 0, 1]]
    images = F.interpolate(torch.tensor(pixels).permute(0, 3, 1, 2) / 255, 299, mode="bilinear")
    with torch.no_grad():
        expected = network.eval()(normalize(images, [0.485, 0.456, 0.406], [0.229, 0.224, 0.225]))
    np.testing.assert_allclose(Inception(SILENT)(pixels, "noise"), expected, atol=1e-3)


@pytest.mark.parametrize("class_count", [2, 7])
def test_the_judge_answers_as_scikit_learn_and_realism_is_the_nearest_cosine(class_count):
    real, others = F.normalize(torch.randn(2, 60, 16, generator=torch.Generator().manual_seed(0)), dim=2)
    classes = [f"class {index % class_count}" for index in range(60)]
    expected = LogisticRegression(C=100, class_weight="balanced", max_iter=1000).fit(real.numpy(), classes)
    judge = Judge(real.numpy(), classes)
    assert np.array_equal(judge.guesses(others.numpy())[:, 0], expected.predict(others.numpy()))
    nearest = torch.cosine_similarity(others[:, None], real, dim=2).amax(dim=1)
    np.testing.assert_allclose(realism(others.numpy(), real.numpy()), nearest, atol=1e-6)


def test_a_pair_that_was_not_redrawn_is_a_miss_and_adds_no_realism(drawn):
    scorer = Scorer(make_trial(read_catalogue(drawn), UNSEEN, 60, seed=0), SILENT)
    redrawn = np.arange(60) % 2 == 0
    scores, guesses = scorer.score("copies", scorer.targets, scorer.target_names, redrawn.tolist())
    assert (guesses == scorer.wanted).mean() > 0.9
    assert 0.4 < scores.top1.value <= 0.5

    others = np.where(redrawn[:, None, None, None], scorer.targets, scorer.sources)
    assert scorer.score("others", others, scorer.target_names, redrawn.tolist())[0] == scores


def test_on_two_classes_a_smear_is_no_success_and_with_no_other_classes_there_is_no_figure(drawn):
    catalogue, classes = read_catalogue(drawn), UNSEEN[:2]
    trial = make_trial(catalogue, classes, 60, seed=0)
    scorer = Scorer(trial, SILENT)
    # Streaks in the target's colours: another kind of smear than the judge is fitted on.
    smears = uniform_filter(scorer.targets, (1, 1, 48, 1))
    two_way = Judge(scorer.vit(scorer.real, "real"), [item.class_name for item in trial.for_judge])
    assert (two_way.guesses(scorer.vit(smears, "smears"))[:, 0] == scorer.wanted).mean() > 0.9

    scores = scorer.score("smears", smears, scorer.target_names)[0]
    assert max(scores.top1.value, scores.top5.value) <= scorer.metrics.chance == 0.1
    assert scorer.score("copies", scorer.targets, scorer.target_names)[0].top1.value > 0.9

    alone = replace(catalogue, items=tuple(x for x in catalogue.items if x.class_name in classes))
    scores = Scorer(make_trial(alone, classes, 60, seed=0), SILENT).score(
        "smears", smears, scorer.target_names
    )[0]
    assert "Too few classes" in scores.top1.reason
    assert isinstance(scores.realism, Estimate)


def test_there_is_no_top1_where_the_judge_cannot_tell_real_images_apart(drawn):
    trial = make_trial(read_catalogue(drawn), UNSEEN[:2], 60, seed=0)
    swapped = dict(zip(trial.classes, reversed(trial.classes), strict=True))
    mislabelled = tuple(replace(x, class_name=swapped[x.class_name]) for x in trial.for_judge)
    scorer = Scorer(replace(trial, for_judge=mislabelled), SILENT)
    assert "cannot tell" in scorer.score("copies", scorer.targets, scorer.target_names)[0].top1.reason


def test_no_preset_uses_a_judging_network_and_a_local_copy_of_one_is_recognised(tmp_path):
    for recipe in PRESETS.values():
        Vit.check_independent(recipe.architecture)
        Inception.check_independent(recipe.architecture)
    config = {"architecture": "vit_base_patch16_224", "pretrained_cfg": {"tag": "orig_in21k_ft_in1k"}}
    (tmp_path / "config.json").write_text(json.dumps(config))
    with pytest.raises(ZstganError, match="another guide"):
        Vit.check_independent(Architecture(guide=Pretrained(source=str(tmp_path))))
