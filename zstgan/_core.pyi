from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

# A DLPack capsule of a dense CPU tensor. Shapes and types are in the headers of csrc/ops/cpu.
_Capsule: TypeAlias = object
# A layer's weight and bias.
_Layer: TypeAlias = tuple[_Capsule, _Capsule]
# [height, width, 3], and (width, height).
_Pixels: TypeAlias = NDArray[np.uint8]
_Size: TypeAlias = tuple[int, int]
_Floats: TypeAlias = NDArray[np.float32]
_Boxes: TypeAlias = Sequence[Sequence[float]]
# Each subject's box and confidence.
_Subjects: TypeAlias = list[tuple[tuple[int, int, int, int], float]]
_WeightReader: TypeAlias = Callable[..., dict[str, _Floats]]

MOST_BATCH_PIXELS: int
MOST_PIXELS: int
MOST_SEGMENTER_BATCH: int
MOST_TOKENS: int
NORM_STATISTICS: int

def instruction_sets() -> list[str]: ...
def instruction_set() -> str: ...
def select_instruction_set(name: str) -> None: ...
def instance_norm_forward(
    *,
    x: _Capsule,
    scale: _Capsule,
    shift: _Capsule,
    skip: _Capsule | None,
    slope: float,
    epsilon: float,
    normalised: bool = True,
    y: _Capsule,
    statistics: _Capsule,
    threads: int,
) -> None: ...
def instance_norm_backward(
    *,
    grad_y: _Capsule,
    x: _Capsule,
    scale: _Capsule,
    shift: _Capsule,
    statistics: _Capsule,
    slope: float,
    normalised: bool = True,
    grad_x: _Capsule,
    grad_scale: _Capsule,
    grad_shift: _Capsule,
    threads: int,
) -> None: ...
def winograd_forward(
    *, x: _Capsule, weight: _Capsule, bias: _Capsule | None, y: _Capsule, threads: int
) -> None: ...
def winograd_backward(
    *,
    grad_y: _Capsule,
    x: _Capsule,
    weight: _Capsule,
    grad_x: _Capsule | None,
    grad_weight: _Capsule | None,
    threads: int,
) -> None: ...
def transformer_forward(
    *, block: TransformerBlock, x: _Capsule, y: _Capsule, tape: _Capsule | None, threads: int
) -> None: ...
def transformer_backward(
    *, block: TransformerBlock, grad_y: _Capsule, tape: _Capsule, grad_x: _Capsule, threads: int
) -> None: ...
def mix_samples(*, real: _Capsule, fake: _Capsule, mix: _Capsule, mixed: _Capsule, threads: int) -> None: ...
def norm_penalty_forward(
    *, x: _Capsule, epsilon: float, penalty: _Capsule, norms: _Capsule, threads: int
) -> None: ...
def norm_penalty_backward(
    *, grad_penalty: _Capsule, x: _Capsule, norms: _Capsule, grad_x: _Capsule, threads: int
) -> None: ...
def check_image_size(photo: _Size) -> None: ...
def network_size(photo: _Size, short_side: int, stride: int) -> _Size: ...
def resize(photo: _Pixels, size: _Size, *, threads: int) -> _Pixels: ...
def centre_crop(photo: _Pixels, side: int, *, threads: int) -> _Pixels: ...
def restore(photo: _Pixels, small: _Pixels, result: _Pixels, *, threads: int) -> _Pixels: ...
def find_subjects(
    photo: _Pixels,
    segment: Callable[[_Pixels], _Floats],
    *,
    size: int,
    parts: int,
    margin: float,
    boxes: Sequence[Sequence[float]] = (),
    mask: _Pixels | None = None,
    whole: bool = False,
    points: Sequence[Sequence[float]] = (),
    threads: int,
) -> list[Subject]: ...
def composite(
    photo: _Pixels,
    subjects: Sequence[Subject],
    results: _Pixels,
    *,
    keep: float,
    opacity: float = 1,
    kept_parts: Sequence[int] = (),
    accent_parts: Sequence[int] = (),
    threads: int,
) -> _Pixels: ...
def subject_mask(photo: _Pixels, subjects: Sequence[Subject], *, threads: int) -> _Pixels: ...

# The headers of csrc/style say what these do. What a user got wrong raises ValueError.
def plain_name(name: str) -> str: ...
def unnumbered_name(name: str) -> str: ...
def check_sentence(*, has_words: bool, tokens: int) -> None: ...
def pool_tokens(states: _Floats) -> _Floats: ...
def check_style_file_size(size: int) -> None: ...
def read_style_record(record: object) -> tuple[_Floats, str, str, float | None]: ...
def style_record(vector: _Floats, space: str, label: str, keep: float | None) -> dict[str, Any]: ...

class Names:
    def __init__(self, names: Sequence[str]) -> None: ...
    def find(self, typed: str) -> str | None: ...

COLOUR_NAMES_JSON: str
PAUSE: str
BASIC_COLOURS: list[str]

def split_words(text: str) -> list[str]: ...
def stem(word: str) -> str: ...
def is_noun(word: str) -> bool: ...

# csrc/style/parts.h, reader.h and edit.h say how these are used.
class Vocabulary:
    def __init__(self, record: dict[str, Any] | None) -> None: ...
    def part_names(self, parts: int) -> list[str]: ...
    def part_weights(self, parts: int, names: Sequence[str]) -> _Floats: ...

class PartColours:
    def read(self, style: _Floats) -> list[list[float]]: ...

class Reading:
    @property
    def name(self) -> str | None: ...
    @property
    def text(self) -> str: ...
    @property
    def summary(self) -> str: ...
    @property
    def is_exact(self) -> bool: ...
    @property
    def keep(self) -> float | None: ...

class Reader:
    def __init__(
        self,
        classes: Sequence[str],
        vocabulary: Vocabulary,
        colours: dict[str, str],
        *,
        takes_sentences: bool,
        has_parts: bool,
    ) -> None: ...
    def read(self, sentence: str) -> Reading: ...
    def edit(
        self,
        style: _Floats,
        reading: Reading,
        table: PartColours,
        describe: Callable[[str], _Floats],
        *,
        unit_styles: bool,
    ) -> _Floats: ...

# csrc/segment/subject.h says what each field means.
class Subject:
    @property
    def box(self) -> tuple[int, int, int, int]: ...
    @property
    def crop(self) -> tuple[int, int, int]: ...
    @property
    def image(self) -> _Pixels: ...
    @property
    def mask(self) -> _Floats: ...
    @property
    def parts(self) -> _Floats: ...
    @property
    def confidence(self) -> float: ...

# The headers of csrc/runtime say what these do.
class Failure(ValueError): ...

def backends_to_try(backend: str, device: str) -> list[tuple[str, str]]: ...
def load_native(
    name: str, manifest: dict[str, Any], read_weights: _WeightReader, *, threads: int
) -> NativeGraph | None: ...
def native_precision() -> str: ...
def load_program(
    onnx: bytes, read_weights: _WeightReader, *, may_round: bool, threads: int
) -> NativeGraph | None: ...

class NativeGraph:
    def __call__(self, inputs: Mapping[str, NDArray[Any]]) -> NDArray[Any]: ...

class Resources:
    def __init__(self, threads: int, batch_size: int) -> None: ...

class Style:
    vector: _Floats
    keep: float | None
    parts: list[float]
    def towards(self, end: Style, share: float) -> Style: ...

class Redrawn:
    crops: _Pixels

class Scene:
    subjects: _Subjects
    def __len__(self) -> int: ...
    def only(self, crop: int) -> Scene: ...
    def inputs(self, crop: int) -> dict[str, NDArray[Any]]: ...
    def crop(self, index: int) -> tuple[int, int, int]: ...
    def composite(self, redrawn: Redrawn, size: _Size, threads: int) -> _Pixels: ...
    def mask(self, threads: int) -> _Pixels: ...

class Stream:
    def __init__(self, boxes: _Boxes, masks: Sequence[_Pixels], whole: bool, points: _Boxes) -> None: ...

class Translator:
    def __init__(
        self,
        *,
        manifest: dict[str, Any],
        class_styles: _Floats,
        read_vocabulary: Callable[[], Vocabulary],
        read_colours: Callable[[], dict[str, str]],
        read_weights: _WeightReader,
        open_text_encoder: Callable[[], object],
        backend: object,
        cores: int,
    ) -> None: ...
    def find(
        self,
        photo: _Pixels,
        boxes: _Boxes,
        masks: Sequence[_Pixels],
        whole: bool,
        points: _Boxes,
        size: int,
        resources: Resources,
    ) -> Scene: ...
    def find_example(self, image: _Pixels, whole: bool) -> Scene: ...
    def of_crop(self, image: _Pixels) -> Scene: ...
    def redraw(self, jobs: Sequence[tuple[Scene, Style]], resources: Resources) -> list[Redrawn]: ...
    def translate_next(
        self, stream: Stream, frame: _Pixels, style: Style, size: int, resources: Resources
    ) -> tuple[_Pixels, _Subjects]: ...
    def style(self, vector: _Floats, keep: float | None, strength: float) -> Style: ...
    def style_of(self, scene: Scene) -> Style: ...
    def read(self, sentence: str, name: str | None) -> Reading: ...
    def from_reading(self, reading: Reading, seed: int | None) -> Style: ...
    def part_colours(self) -> PartColours: ...
    def from_description(self, description: _Floats, seed: int | None) -> Style: ...
    def describe(self, sentence: str) -> _Floats: ...
    def with_parts(self, style: Style, names: Sequence[str]) -> Style: ...
    def varied(self, style: Style, seed: int) -> Style: ...

class TransformerBlock:
    def __init__(
        self,
        *,
        qkv: _Layer,
        project: _Layer,
        expand: _Layer,
        contract: _Layer,
        heads: int,
        epsilon: float,
        may_round: bool,
    ) -> None: ...
    def tape_floats(self, samples: int, tokens: int, /) -> int: ...

class WordEncoder:
    def __init__(self, weights: dict[str, _Floats]) -> None: ...
    def run(self, vectors: _Floats) -> _Floats: ...

class Network:
    def __init__(
        self, layers: list[dict[str, Any]], weights: dict[str, _Floats], *, channels: int, code_size: int
    ) -> None: ...
    def run(self, x: _Floats, code: _Floats, *, threads: int) -> _Floats: ...
