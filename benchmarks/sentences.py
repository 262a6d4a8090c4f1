"""How many typed requests the built-in models read right, and how much nonsense they refuse.

    python benchmarks/sentences.py benchmarks/requests/held_out.tsv [--show]

A request is right if its style has the listed class, default `keep` and parts' colours, and its message names
what is not followed. An empty cell checks nothing, but an empty class means none. The lists are
model-written and model-labelled: tuning.tsv before the rules were set, and held_out.tsv afterwards.
"""

import colorsys
import csv
import sys
import warnings
from collections import Counter
from functools import cache
from pathlib import Path

import numpy as np

from zstgan import Translator, ZstganError
from zstgan.model.vocabulary import native_vocabulary

load = cache(Translator.load)

_HUES = {"red": (335, 375), "orange": (15, 42), "yellow": (40, 70), "green": (70, 175), "blue": (175, 255)}
_HUES |= {"purple": (255, 320), "pink": (305, 380), "brown": (10, 50)}


def looks(colour: np.ndarray, name: str) -> bool:
    """By hue, saturation and value, so that the check does not lean on the rules' own list of colours."""
    hue, saturation, value = colorsys.rgb_to_hsv(*np.clip(colour, 0, 255) / 255)
    if name in ("white", "black", "grey"):
        least, most = {"white": (0.8, 1), "black": (0, 0.25), "grey": (0.2, 0.85)}[name]
        return least <= value <= most and saturation * value < 0.27
    first, last = _HUES[name]
    fits = {"pink": value > 0.65 and saturation < 0.9, "brown": value < 0.85}.get(name, True)
    return fits and saturation > 0.15 and (360 * hue - first) % 360 <= last - first


def mistake(request: dict[str, str]) -> str:
    """Empty if there is none."""
    translator, sentence = load(request["model"]), request["sentence"]
    reader, parts = translator.styles.reader, translator.model.manifest.architecture.parts
    try:
        reading = reader.read(sentence)
    except ZstganError as error:
        return "" if request["class"] == "refused" else str(error)
    if bool(request["class"]) != bool(reading.name) or request["class"] not in (reading.name or ""):
        return f"another class. {reading.summary}"
    if request["keep 1"] and (reading.keep == 1) != (request["keep 1"] == "yes"):
        return f"another keep. {reading.summary}"
    if request["not followed"] not in reading.summary.partition("Not followed")[2]:
        return f"silent. {reading.summary}"
    with warnings.catch_warnings(action="ignore"):
        table = np.array(reader.part_colours.read(translator.style(text=sentence).vector))
    for part, names in (cell.split("=") for cell in request["colours"].split()):
        colour = np.median(table, axis=0)
        if part != "all":
            weights = native_vocabulary(translator.model).part_weights(parts, part.split("+"))
            colour = table[weights > 0.8].mean(axis=0)
        if not any(looks(colour, name) for name in names.split("/")):
            return f"{part} is {colour.round()}. {reading.summary}"
    return ""


def read_requests(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t", restval=""))


def main(path: Path, show: bool) -> None:
    right, total = Counter[str](), Counter[str]()
    for request in read_requests(path):
        kind, problem = "refused" if request["class"] == "refused" else "drawn", mistake(request)
        total[kind] += 1
        right[kind] += not problem
        if problem and show:
            print(f"{request['sentence']}: {problem}")
    for kind in total:
        print(f"Rightly {kind}: {right[kind]} of {total[kind]}")


if __name__ == "__main__":
    main(Path(sys.argv[1]), "--show" in sys.argv)
