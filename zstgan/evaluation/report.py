"""Writes an evaluation: its figures, and one self-contained HTML page."""

from dataclasses import dataclass
from pathlib import Path

import jinja2
from PIL import Image

from zstgan.errors import ZstganError
from zstgan.evaluation.exhibits import Sheet, StyleMap
from zstgan.evaluation.metrics import Metrics
from zstgan.evaluation.tables import tables_of
from zstgan.io.files import replacing
from zstgan.io.images import data_url

METRICS_FILE = "metrics.json"
REPORT_FILE = "report.html"


@dataclass(frozen=True)
class Evaluation:
    metrics: Metrics
    sheets: list[Sheet]
    style_map: StyleMap | None

    def save(self, folder: Path) -> None:
        for name, text in (
            (METRICS_FILE, self.metrics.model_dump_json(indent=1)),
            (REPORT_FILE, self.page()),
        ):
            with replacing(folder / name) as scratch:
                scratch.write_text(text + "\n", encoding="utf-8", errors="replace")

    def page(self) -> str:
        templates = jinja2.Environment(
            loader=jinja2.PackageLoader(__package__, "."), autoescape=True, undefined=jinja2.StrictUndefined
        )
        templates.filters["inline"] = lambda pixels: data_url(Image.fromarray(pixels))
        return templates.get_template("report.html.jinja").render(
            tables=tables_of(self.metrics), **vars(self)
        )


def check_nothing_is_lost(folder: Path, stamp: str) -> None:
    """Refuses to overwrite the files of an evaluation with another stamp."""
    for path in (folder / METRICS_FILE, folder / REPORT_FILE):
        if path.exists() and stamp.encode() not in path.read_bytes():
            raise ZstganError(
                f"{path} exists, and comes from another model, data set or setting.\n"
                "Choose another `out`, or add `overwrite=True`."
            )
