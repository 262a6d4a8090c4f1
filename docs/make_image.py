"""Draws the README's image and, given their data sets, the model cards' sheets.

python docs/make_image.py [flowers102 cub200]
"""

import sys
from importlib.resources import files
from pathlib import Path

from PIL import Image

from zstgan import Translator
from zstgan.data.layouts import read_catalogue
from zstgan.evaluation.pairs import make_trial, scored_classes
from zstgan.evaluation.redrawing import Redrawing
from zstgan.io.images import read_image
from zstgan.io.sheets import sheet

DOCS = Path(__file__).parent
UNSEEN_CLASSES = ["globe thistle", "tiger lily", "purple coneflower"]
SENTENCES = {
    "flowers": ["a blue sunflower", "yellow petals with red stripes", "thin spiky purple petals"],
    "birds": ["black head and red belly", "red head and black belly", "a cardinal with yellow wings"],
}


def draw_one_photo():
    translator, sentences = Translator.load("flowers"), SENTENCES["flowers"][:2]
    photo = read_image(str(files("sklearn.datasets.images") / "flower.jpg"))
    styles = [translator.style(name=name) for name in UNSEEN_CLASSES]
    styles += [translator.style(text=text) for text in sentences]
    labels = ["the photo", *UNSEEN_CLASSES, *(f'"{text}"' for text in sentences)]
    [results] = translator.translate_each(photo, styles)
    tiles = [image.resize((480, 320), Image.Resampling.LANCZOS) for image in (photo, *results)]
    sheet(tiles, 3, labels).save(DOCS / "flowers.jpg", quality=90)


def draw_card(model, data):
    """The first pairs that `evaluate` scores. Only results are shown: the data sets have no licence."""
    translator, catalogue, sentences = Translator.load(model), read_catalogue(Path(data)), SENTENCES[model]
    pairs = make_trial(catalogue, scored_classes(translator.model.manifest, catalogue), 5, seed=0).pairs
    redrawing = Redrawing(translator, catalogue)
    styles = [redrawing.styles["by example"](target) for _, target in pairs]
    styles += [translator.style(text=text).vector for text in sentences]
    tiles = [
        Image.fromarray(redrawing.in_style(source, style)) for source, _ in pairs[:4] for style in styles
    ]
    labels = [target.class_name.replace("_", " ") for _, target in pairs] + [f'"{x}"' for x in sentences]
    sheet(tiles, len(styles), labels * 4).save(DOCS / f"{model}-card.jpg", quality=85)


draw_one_photo()
for model, data in zip(SENTENCES, sys.argv[1:], strict=False):
    draw_card(model, data)
