"""How much the better half by `score` raises the top-1 of what `--targets` makes.

    python benchmarks/targets.py MODEL DATA [PAIRS]

Each source is redrawn as an example of another unseen class, at `keep` 0, and judged as `evaluate` does.
"""

import sys
from pathlib import Path

import numpy as np

from zstgan import Translator
from zstgan.data.catalogue import Frame
from zstgan.data.layouts import read_catalogue
from zstgan.errors import NoSubject
from zstgan.evaluation.features import JUDGED_SIZE
from zstgan.evaluation.pairs import make_trial, scored_classes
from zstgan.evaluation.scorer import Scorer
from zstgan.io.images import centre_crop
from zstgan.native import usable_cores
from zstgan.reporting import SILENT
from zstgan.runtime.pipeline.measures import measure
from zstgan.runtime.scene import Photo
from zstgan.runtime.settings import Settings


def main(model: str, data: str, pairs: int = 400) -> None:
    translator, catalogue = Translator.load(model), read_catalogue(Path(data))
    scorer = Scorer(
        make_trial(catalogue, scored_classes(translator.model.manifest, catalogue), pairs, 0), SILENT
    )
    results, scores = scorer.sources.copy(), np.full(len(scorer.sources), np.nan)
    for index, (source, example) in enumerate(scorer.trial.pairs):
        frame = source.frame()
        try:
            style = translator.style(like=example.frame().image)
        except NoSubject:
            continue
        if translator.find(frame.image):
            [result] = translator.translate(frame.image, style, keep=0)
            scores[index] = measure(translator, Photo.read(result), style, Settings(), usable_cores()).score
            results[index] = centre_crop(Frame(result, frame.box).cropped(), JUDGED_SIZE)
    hits = scorer.score("results", results, scorer.target_names)[1] == scorer.wanted
    for name, chosen in {"All": ~np.isnan(scores), "Better half": scores > np.nanmedian(scores)}.items():
        print(f"{name}: top-1 {hits[chosen].mean():.1%} of {chosen.sum()}")


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], *map(int, sys.argv[3:]))
