"""Draws the README's picture: python docs/make_picture.py"""

from importlib.resources import files
from pathlib import Path

from PIL import Image

from zstgan import Translator
from zstgan.pictures import centre_square, read_picture
from zstgan.sheets import sheet

UNSEEN_CLASSES = [
    "purple coneflower",
    "tiger lily",
    "globe thistle",
    "moon orchid",
    "colt's foot",
    "pink primrose",
]
SENTENCES = [
    "a blue flower",
    "Red petals.",
    "white petals with a yellow center",
    "long thin purple petals",
    "yellow petals with red stripes",
]

translator = Translator.load("flowers")
photo = Image.fromarray(
    centre_square(read_picture(str(files("sklearn.datasets.images") / "flower.jpg")), 160)
)
styles = [translator.style(name=name) for name in UNSEEN_CLASSES] + [
    translator.style(text=text) for text in SENTENCES
]
results = [translator.translate(photo, style)[0] for style in styles]
labels = [*UNSEEN_CLASSES, *(f'"{text}"' for text in SENTENCES)]
sheet([photo, *results], 6, ["the photo", *labels]).save(Path(__file__).with_name("flowers.jpg"), quality=92)
