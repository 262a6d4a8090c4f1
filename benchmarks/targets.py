"""How much the better half by `score` raises the top-1 of what `--targets` makes.

    python benchmarks/targets.py MODEL DATA [PAIRS]

Each source is redrawn as an example of another unseen class, at `keep` 0, and judged as `evaluate` does.
"""

import sys
from contextlib import suppress
from functools import cache
from pathlib import Path

import numpy as np

from zstgan import Translator
from zstgan.data.catalogue import Frame
from zstgan.data.layouts import read_catalogue
from zstgan.errors import NoSubject
from zstgan.evaluation.features import JUDGED_SIZE
from zstgan.evaluation.figures import share_of
from zstgan.evaluation.pairs import make_trial, scored_classes
from zstgan.evaluation.scorer import Scorer
from zstgan.io.images import centre_crop
from zstgan.native import usable_cores
from zstgan.reporting import SILENT
from zstgan.runtime.pipeline.measures import measure
from zstgan.runtime.scene import Photo
from zstgan.runtime.settings import Settings


def main(model: str, data: str, pairs: int = 300) -> None:
    translator, catalogue = Translator.load(model), read_catalogue(Path(data))
    scorer = Scorer(
        make_trial(catalogue, scored_classes(translator.model.manifest, catalogue), pairs, 0), SILENT
    )
    results, scores = scorer.sources.copy(), np.full(len(scorer.sources), np.nan)
    settings, threads = Settings(keep=0), usable_cores()
    style_like = cache(lambda example: translator.style(like=example.frame().image))
    for index, (source, example) in enumerate(scorer.trial.pairs):
        frame = source.frame()
        with suppress(NoSubject):
            style = style_like(example)
            scene = translator.scene(Photo.read(frame.image), settings, threads)
            [(_, redrawn)] = translator.redraw([(scene, style)], settings, threads)
            result = scene.image(redrawn, threads)
            scores[index] = measure(translator, Photo.read(result), style, settings, threads).score
            results[index] = centre_crop(Frame(result, frame.box).cropped(), JUDGED_SIZE)
    hits = scorer.score("results", results, scorer.target_names)[1] == scorer.wanted
    median, targets = np.nanmedian(scores), np.array(scorer.target_names)
    halves = {"All": ~np.isnan(scores), "Better half": scores > median, "Worse half": scores <= median}
    for name, chosen in halves.items():
        top1 = share_of(hits[chosen], targets[chosen].tolist())
        print(f"{name}: top-1 {top1.value:.1%} ({top1.low:.1%} to {top1.high:.1%}) of {chosen.sum()}")


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], *map(int, sys.argv[3:]))
