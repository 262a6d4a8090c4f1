"""What `manifest.json` says about a model folder."""

from typing import Literal

from pydantic import Field, PositiveInt, model_validator

from zstgan.config import Architecture, Record
from zstgan.model.layers import Plan

FORMAT_VERSION = 3
CUSTOM_GRAPH_ROLE = "onnx-fp32/redraw"
"""A custom generator's traced graph. A run's folder stores it under the role that it has in an export."""

DescriptionKind = Literal["captions", "attributes", "embeddings"]
Format = Literal["onnx", "torchscript", "tensorrt"]
Precision = Literal["fp32", "fp16"]


class Descriptions(Record):
    """The kind and size of E_a's input."""

    kind: DescriptionKind
    size: int
    names: tuple[str, ...] = ()
    """The attributes' names, in the order of the vector."""
    word_size: int | None = None
    """If given, the sentence encoder reads one word at a time, and the word encoder puts them together."""


class Split(Record):
    seen: tuple[str, ...]
    unseen: tuple[str, ...]
    held_out: tuple[str, ...]
    """Images of seen classes that training never saw."""
    compared: tuple[str, ...] = ()
    """With domain codes, the seen classes that a zero-shot run would have left unseen."""


class Provenance(Record):
    data: str
    version: str
    seed: int
    inherited_classes: tuple[str, ...] = ()
    """The classes that trained the model which this one was fine-tuned from."""
    steps: int
    """The stage 2 steps that went into the weights. A parent's are not counted."""
    minutes: float
    device: str


class StoredFile(Record):
    path: str
    """Relative to the model folder."""
    sha256: str


class Engine(Record):
    """What a set of TensorRT engines needs of the machine that runs it, and the inputs that it takes."""

    runtime: str
    """TensorRT or TensorRT-RTX."""
    version: str
    gpu: str
    max_batch: PositiveInt
    max_size: PositiveInt
    """The longest side of an input, at the scale at which the networks run."""

    @property
    def machine(self) -> str:
        return f"{self.runtime} {self.version} on {self.gpu}"


class Export(Record):
    """The graphs in one format and precision."""

    format: Format
    precision: Precision
    engine: Engine | None = None
    status: Literal["checked", "built, not run"] = "built, not run"
    """Loaders check graphs that were not run against the `expected` file."""

    @property
    def summary(self) -> str:
        machine = "" if self.engine is None else f" for {self.engine.machine}"
        return f"{self.format} {self.precision}{machine}: {self.status}"


class Manifest(Record):
    format_version: int = FORMAT_VERSION
    architecture: Architecture
    plan: Plan
    descriptions: Descriptions | None
    split: Split
    provenance: Provenance
    style_space: str
    """Names the weights of E_v and the segmenter. A style means nothing to a model with another."""
    files: dict[str, StoredFile] = Field(default_factory=dict)
    """By role: `weights`, `styles`, `vocabulary`, `expected`, `weightless/*`, `text/*`, `<export>/*`."""
    exports: dict[str, Export] = Field(default_factory=dict)

    @model_validator(mode="before")
    @classmethod
    def _without_preprocessing(cls, fields: object) -> object:
        """Older manifests have this field, which is the same in all of them."""
        if not isinstance(fields, dict):
            return fields
        return {name: value for name, value in fields.items() if name != "preprocessing"}

    @property
    def classes(self) -> tuple[str, ...]:
        """Every class, in the order of the stored styles: unseen ones first."""
        return self.split.unseen + self.split.seen

    @property
    def trained_classes(self) -> tuple[str, ...]:
        """Every class that shaped the weights."""
        return tuple(sorted({*self.split.seen, *self.provenance.inherited_classes}))
