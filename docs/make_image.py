"""Draws the README's image, or a model card's sheet.

python docs/make_image.py readme BOUQUET BIRD
python docs/make_image.py flowers|birds DATA
"""

import sys
from pathlib import Path

from PIL import Image, ImageOps

from zstgan import Translator
from zstgan.data.layouts import read_catalogue
from zstgan.evaluation.pairs import make_trial, scored_classes
from zstgan.evaluation.redrawing import Redrawing
from zstgan.io.images import read_image
from zstgan.io.sheets import sheet

DOCS = Path(__file__).parent
TARGETS = {"flowers": ["blue", "sunflower"], "birds": ["red head and black belly", "Baltimore Oriole"]}
SENTENCES = {
    "flowers": ["a blue sunflower", "yellow petals with red stripes", "spiky purple petals"],
    "birds": ["black head and red belly", "red head and black belly", "a cardinal with yellow wings"],
}


def draw_readme(*paths):
    tiles, labels = [], []
    for (model, texts), path in zip(TARGETS.items(), paths, strict=True):
        translator, photo = Translator.load(model), read_image(path)
        [results] = translator.translate_each(photo, [translator.style(text=text) for text in texts])
        tiles += [ImageOps.fit(image, (600, 480), Image.Resampling.LANCZOS) for image in (photo, *results)]
        labels += ["the photo", *(f'--text "{text}"' for text in texts)]
    sheet(tiles, 3, labels).save(DOCS / "examples.jpg", quality=88)


def draw_card(model, data):
    """The first pairs that `evaluate` scores. Only results are shown: the data sets have no licence."""
    translator, catalogue, sentences = Translator.load(model), read_catalogue(Path(data)), SENTENCES[model]
    pairs = make_trial(catalogue, scored_classes(translator.model.manifest, catalogue), 5, seed=0).pairs
    redrawing = Redrawing(translator, catalogue)
    styles = [(redrawing.styles["by example"](target), None) for _, target in pairs]
    styles += [(style.vector, style.keep) for style in (translator.style(text=text) for text in sentences)]
    tiles = [
        Image.fromarray(redrawing.in_style(source, *style)) for source, _ in pairs[:4] for style in styles
    ]
    labels = [target.class_name.replace("_", " ") for _, target in pairs] + [f'"{x}"' for x in sentences]
    sheet(tiles, len(styles), labels * 4).save(DOCS / f"{model}-card.jpg", quality=85)


if sys.argv[1] == "readme":
    draw_readme(*sys.argv[2:])
else:
    draw_card(*sys.argv[1:])
