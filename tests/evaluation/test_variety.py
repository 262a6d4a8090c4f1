from dataclasses import replace

import pytest

from zstgan import Translator
from zstgan.data.drawn import UNSEEN
from zstgan.data.layouts import read_catalogue
from zstgan.evaluation.pairs import make_trial
from zstgan.evaluation.parts import BY_DESCRIPTION, BY_SAMPLE
from zstgan.evaluation.redrawing import Redrawing, Row
from zstgan.evaluation.scorer import Scorer
from zstgan.evaluation.translation import score_variety
from zstgan.reporting import SILENT


def test_samples_vary_by_their_noise_alone(drawn, monkeypatch):
    catalogue, translator = read_catalogue(drawn), Translator.load("flowers-small")
    trial = make_trial(catalogue, UNSEEN, 60, seed=0)
    ten_targets = tuple({pair[1]: pair for pair in trial.pairs}.values())[:10]
    scorer, redrawing = Scorer(replace(trial, pairs=ten_targets), SILENT), Redrawing(translator, catalogue)
    variety = score_variety(scorer, redrawing, Row(BY_SAMPLE), SILENT)
    assert variety.samples.low > 0
    assert variety.share.value == pytest.approx(variety.samples.value / variety.examples.value, rel=1e-3)

    monkeypatch.setattr(redrawing, "sample", lambda target, _: redrawing.styles[BY_DESCRIPTION](target))
    noiseless = score_variety(scorer, redrawing, Row(BY_SAMPLE), SILENT)
    assert (noiseless.samples.high, noiseless.examples) == (0, variety.examples)


def test_a_sample_depends_on_the_seed_and_the_image(drawn, paper_model):
    catalogue, translator = read_catalogue(drawn), Translator.load(paper_model)
    first, second = catalogue.by_class[UNSEEN[0]][:2]
    cases = [(0, first), (0, first), (0, second), (1, first)]
    styles = [Redrawing(translator, catalogue, seed).styles[BY_SAMPLE](x).tobytes() for seed, x in cases]
    assert styles[0] == styles[1] and len(set(styles)) == 3
