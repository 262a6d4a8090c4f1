"""Tracking, first with a segmenter that marks what is red, and then with a real model."""

from itertools import pairwise

import numpy as np
import pytest
from PIL import Image
from sklearn.datasets import load_sample_image

from zstgan import Translator, ZstganError
from zstgan.model.locate import open_model
from zstgan.native import core

SIZE, PARTS = 64, 2
STYLE = np.ones(4, np.float32)
ROWS, COLUMNS = np.mgrid[:160, :240]


def scene(*discs, background=(40, 110, 60), turn=0):
    """Each disc is (x, y, radius), and its pattern moves and turns with it."""
    frame = np.float32(background) + 30 * (np.sin(COLUMNS / 23) * np.cos(ROWS / 17))[..., None]
    for x, y, radius in discs:
        places = (COLUMNS - x + 1j * (ROWS - y)) / radius * np.exp(1j * turn)
        across, down = places.real, places.imag
        inside = np.hypot(across, down) < 1
        frame[inside] = np.float32((220, 40, 40)) + 25 * (np.sin(7 * across) * np.sin(5 * down))[inside, None]
    return frame.astype(np.uint8)


class Camera:
    """A Translator on a backend of its own, which paints each subject one grey."""

    name, device = "drawn", "cpu"

    def __init__(self, boxes=(), mask=None, points=()):
        manifest = open_model("flowers").manifest.model_dump()
        shape = {"size": SIZE, "parts": PARTS, "margin": 1.3, "style_size": len(STYLE)}
        manifest["architecture"] |= shape | {"kept_parts": [], "accent_parts": []}
        manifest["split"] |= {"seen": ["grey"], "unseen": []}
        unused = dict.fromkeys(("read_vocabulary", "read_colours", "read_weights", "open_text_encoder"), dict)
        self.translator = core.Translator(
            manifest=manifest, class_styles=STYLE[None], backend=self, cores=1, **unused
        )
        self.stream = core.Stream(boxes, [] if mask is None else [mask], False, points)
        self.scans, self.crops, self.drawn = 0, 0, []

    def run(self, graph, inputs):
        images = inputs["pixels"]
        if graph == "redraw":
            self.drawn.append(inputs)
            return np.full_like(images, self.grey)
        count, height, width, _ = images.shape
        self.scans += (height, width) != (SIZE, SIZE)
        self.crops += (height, width) == (SIZE, SIZE)
        packed = np.full((count, 64 + PARTS + 1, height // 8, width // 8), self.confidence, np.float32)
        packed[:, :64] = (images[..., 0] > 130).reshape(packed[:, :64].shape)
        return packed

    def show(self, frame, *, confidence=0.9, grey=200, style=STYLE, keep=0, threads=1):
        self.confidence, self.grey = confidence, grey
        target, resources = self.translator.style(style, keep, 1), core.Resources(threads, 1)
        result, subjects = self.translator.translate_next(self.stream, frame, target, 0, resources)
        self.boxes = [box for box, _ in subjects]
        return result


def test_a_crop_moves_rigidly_with_its_subject_and_leaves_no_ghost():
    camera, offsets = Camera(), set()
    for x in (60, 62, 69, 80, 95, 105, 104):
        frame = scene((x, 80, 30))
        changed = (camera.show(frame, keep=x / 1e4) != frame).any(axis=2)  # Each frame is drawn anew.
        [(left, *others)] = camera.boxes
        offsets.add((left - x, *others, camera.drawn[-1]["pixels"][0, 20:44, 20:44].tobytes()))
        distances = np.hypot(COLUMNS - x, ROWS - 80)
        assert changed[distances < 28].all() and not changed[distances > 35].any()
    assert len(offsets) == 1 and camera.scans == 1 and len(camera.drawn) == 7


def test_only_a_subject_that_has_changed_is_drawn_again():
    camera, redrawing = Camera(), Camera()
    for step in range(12):  # Past a scan.
        frame = np.roll(scene((50, 80, 25), (150, 80, 30)), 2 * step, axis=1)
        assert np.abs(camera.show(frame) - redrawing.show(frame, keep=step / 1e4).astype(int)).max() <= 1
    assert (len(camera.drawn), len(redrawing.drawn)) == (2, 24)
    frame[72:88, 64:80] = (150, 200, 0)  # A bee lands.
    camera.show(frame)
    assert len(camera.drawn) == 3


def test_a_drawing_turns_and_grows_with_its_subject(monkeypatch):
    def swapped(graph, inputs, run=Camera.run):
        result = run(camera, graph, inputs)
        return inputs["pixels"][..., [1, 0, 2]].copy() if graph == "redraw" else result

    camera = Camera()
    monkeypatch.setattr(camera, "run", swapped)
    for step in range(30):
        radius = 30 + step / 2
        frame = scene((120, 80, radius), turn=step / 40)
        errors = np.abs(camera.show(frame).astype(int) - frame[..., [1, 0, 2]])
        assert errors[np.hypot(COLUMNS - 120, ROWS - 80) < radius - 3].mean() < 3
        assert camera.boxes[0][2] == pytest.approx(2 * radius, abs=5)
    assert len(camera.drawn) < 10


def test_a_scan_does_not_segment_a_subject_that_keeps_its_drawing():
    camera = Camera()
    for _ in range(12):
        camera.show(scene((120, 80, 30)))
    assert (camera.scans, camera.crops) == (2, 3)  # Each scan begins with a coarse one, of a crop's size.


def test_small_changes_add_up_until_a_subject_is_drawn_again():
    camera, frame = Camera(), scene((120, 80, 30))
    for step in range(8):
        camera.show(frame - np.uint8(step))
    assert len(camera.drawn) == 2


def test_threads_change_no_frame():
    one, three = Camera(), Camera()
    for step in range(4):
        frame = scene(*[(30 + 55 * n + step * n, 80, 18 + step * (n % 2)) for n in range(4)])
        assert np.array_equal(one.show(frame), three.show(frame, threads=3))


def test_a_wavering_look_is_steadied_while_its_subject_grows():
    camera, greys = Camera(), []
    for index in range(24):
        result = camera.show(
            scene((120, 80, 30 + index * 0.75)), grey=100 + 10 * (-1) ** index, keep=index / 1e4
        )
        greys.append(result[65:95, 105:135].mean())
    assert np.abs(np.diff(greys)).max() < 5
    new_crops = (np.diff([inputs["mask"].mean() for inputs in camera.drawn]) < -0.03).sum()
    assert 1 <= new_crops <= 4 and camera.boxes[0][2] == pytest.approx(94, abs=6)


def test_a_new_style_shows_at_once():
    camera, frame = Camera(), scene((120, 80, 20))
    camera.show(frame, grey=50)
    assert camera.show(frame, grey=200, style=-STYLE)[80, 120, 0] == pytest.approx(200, abs=5)


@pytest.mark.parametrize(("radius", "bar"), [(50, 0.5), (30, 0.7)], ids=["large", "small"])
def test_confidence_must_reach_the_bar_of_photos_and_may_then_sink(radius, bar):
    camera, counts = Camera(), []
    for step, confidence in enumerate([bar - 0.05, bar + 0.05, *[0.35] * 12, *[0.05] * 14]):
        camera.show(scene((120, 80, radius)), confidence=confidence, keep=step / 1e4)
        counts.append(len(camera.boxes))
    assert counts[:14] == [0] + [1] * 13 and counts[-1] == 0


def test_a_newcomer_fades_in_and_one_that_leaves_is_dropped():
    camera, greens = Camera(), []
    for index in range(16):
        discs = [(40 - 6 * index, 80, 25), *([(180, 80, 14)] if index else [])]
        greens.append(int(camera.show(scene(*discs))[80, 180, 1]))
    assert any(70 < green < 170 for green in greens[1:]) and greens[-1] > 190
    assert len(camera.boxes) == 1


def test_a_subject_that_comes_in_over_the_edge_is_painted_up_to_it():
    camera = Camera()
    for y in range(160, 140, -4):
        assert camera.show(scene((120, y, 40)))[-1, 120, 1] > 180


def test_a_point_of_the_first_frame_chooses_the_subject_that_is_tracked():
    camera = Camera(points=[(50, 80)])
    for step in range(14):
        frame = scene((50 + 4 * step, 80, 25), (190, 80, 30))
        changed = (camera.show(frame) != frame).any(axis=2)
        assert changed[80, 50 + 4 * step] and not changed[:, 150:].any()


def test_a_cut_and_a_new_size_start_afresh():
    camera, after = Camera(), scene((120, 80, 30), background=(60, 190, 220))
    camera.show(scene((120, 80, 30)), grey=50)
    assert np.array_equal(camera.show(after), Camera().show(after))
    assert np.array_equal(camera.show(after[:150], grey=90), Camera().show(after[:150], grey=90))


@pytest.mark.parametrize("where", [{"boxes": [(0, 0, 120, 160)]}, {"mask": np.uint8(COLUMNS < 120) * 255}])
def test_a_box_or_a_mask_stays_where_it_is(where):
    camera = Camera(**where)
    for x in range(70, 120, 10):
        frame = scene((x, 80, 30), (200, 80, 20))
        changed = (camera.show(frame, confidence=0) != frame).any(axis=2)
        assert changed[80, x] and not changed[:, 124:].any()


@pytest.fixture(scope="module")
def flowers():
    translator = Translator.load("flowers", device="cpu")
    return translator, translator.style(name="sunflower")


def test_a_panned_photo_does_not_flicker(flowers):
    translator, style = flowers
    photo, stream = load_sample_image("flower.jpg"), translator.stream(style)
    noise = np.random.default_rng(0).integers(-2, 3, (4, 400, 600, 3))
    frames = [np.uint8((photo[n:, 3 * n :][:400, :600] + noise[n]).clip(0, 255)) for n in range(4)]
    results = [stream.translate(frame).astype(int) for frame in frames]
    assert np.array_equal(results[0], translator.translate(Image.fromarray(frames[0]), style)[0])
    inside = (results[-1] != frames[-1]).any(axis=2)[:-1, :-3]
    assert inside.mean() > 0.1 and stream.subjects[0].confidence > 0.5
    for first, second in pairwise(results):
        assert np.abs(first[1:, 3:] - second[:-1, :-3])[inside].mean() < 4


def test_a_stream_names_mistakes(flowers):
    translator, style = flowers
    with pytest.raises(ZstganError, match="bytes of RGB"):
        translator.stream(style).translate(np.zeros((40, 40), np.uint8))
    with pytest.raises(ZstganError, match="outside the image"):
        translator.stream(style, box=(90, 90, 5, 5)).translate(np.zeros((40, 40, 3), np.uint8))
