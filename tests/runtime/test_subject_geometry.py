"""Finding, cutting and compositing, on drawn scenes. In them a subject is whatever is red."""

import numpy as np
import pytest
import torch
from PIL import Image, ImageDraw, ImageFilter

from zstgan import _core
from zstgan.nets.sketch import coverage

SIZE, PARTS = 128, 3
RED, GREEN, BLUE = (200, 40, 40), (40, 120, 40), (40, 60, 220)
ALIEN = (200, 40, 140)  # red enough to be marked, but of another kind


def segment(images):
    count, height, width, _ = images.shape
    masks = np.clip((images[..., 0] - 80.0) / 80, 0, 1)
    blue = (masks * images[..., 2]).sum(axis=(1, 2)) / (masks.sum(axis=(1, 2)) + 1e-6)
    packed = np.full((count, 64 + PARTS + 1, height // 8, width // 8), 1 / PARTS, np.float32)
    packed[:, :64] = masks.reshape(packed[:, :64].shape)
    packed[:, -1] = np.where(blue < 90, 0.9, 0.1)[:, None, None]
    return packed


def doubting(confidence):
    def segment_in_doubt(images):
        packed = segment(images)
        packed[:, 64 + PARTS] = confidence
        return packed

    return segment_in_doubt


def find(photo, segment=segment, threads=1, **where):
    return _core.find_subjects(photo, segment, size=SIZE, parts=PARTS, margin=1.25, threads=threads, **where)


def scene(*boxes, size=(600, 400), colour=RED):
    photo = Image.new("RGB", size, GREEN)
    for x, y, width, height in boxes:
        ImageDraw.Draw(photo).ellipse((x, y, x + width - 1, y + height - 1), colour)
    return np.array(photo)


def cover_of(subject):
    return coverage(torch.from_numpy(subject.mask)[None, None])[0, 0, ..., None].numpy()


def painted(subject, colour=BLUE):
    """Flat paint through the coverage, as a generator gives it."""
    return np.uint8(subject.image + cover_of(subject) * (np.float32(colour) - subject.image) + 0.5)


def redraw(photo, subjects, colour=BLUE, keep=0.5, threads=1):
    results = np.stack([painted(subject, colour) for subject in subjects])
    return _core.composite(photo, subjects, results, keep=keep, threads=threads)


def is_red(photo):
    return photo[..., 0] > 120


def test_each_subject_gets_its_own_crop_largest_first():
    boxes = [(300, 100, 160, 120), (60, 200, 80, 80), (520, 30, 16, 14)]
    subjects = find(scene(*boxes, (30, 30, 3, 3)))
    np.testing.assert_allclose([subject.box for subject in subjects], boxes, atol=3)
    for subject, (x, y, width, height) in zip(subjects[:2], boxes, strict=False):
        left, top, side = subject.crop
        np.testing.assert_allclose((left + side / 2, top + side / 2), (x + width / 2, y + height / 2), atol=3)
        assert side == pytest.approx(1.25 * width, rel=0.07)
        assert subject.parts.shape == (PARTS, SIZE // 8, SIZE // 8)
        assert subject.confidence == pytest.approx(0.9)


def test_a_crop_is_cut_as_pillow_cuts_it():
    photo = scene((200, 100, 220, 200))
    photo[..., 1] = np.random.default_rng(0).integers(60, 200, photo.shape[:2])
    [subject] = find(photo)
    x, y, side = subject.crop
    expected = Image.fromarray(photo).resize((SIZE, SIZE), box=(x, y, x + side, y + side))
    assert np.abs(subject.image.astype(int) - expected).max() <= 1


@pytest.mark.parametrize(
    ("box", "crop"),
    [
        ((0, 0, 160, 160), (0, 0, 200)),
        ((100, 10, 380, 380), (90, 0, 400)),
        ((80, 100, 440, 200), (25, -75, 550)),
    ],
    ids=["moved inside", "short side", "overhanging"],
)
def test_a_crop_overhangs_only_if_its_box_needs_it(box, crop):
    [subject] = find(scene(box), boxes=[box])
    assert subject.crop == crop


def test_an_overhang_repeats_the_edge_and_has_no_mask():
    photo = scene((20, -100, 560, 400))
    [subject] = find(photo)
    above = int(-subject.crop[1] * SIZE / subject.crop[2])
    assert above > 10
    assert is_red(subject.image[:above, SIZE // 2]).all()
    assert not subject.mask[:above].any()


def test_a_neighbour_in_the_crop_is_left_to_its_own():
    subjects = find(scene((100, 100, 100, 200), (230, 20, 330, 330)))
    assert len(subjects) == 2
    assert is_red(subjects[1].image[:, -4:]).any()
    assert not subjects[1].mask[:, -16:].any()


def test_a_tail_behind_a_twig_stays_in():
    photo = scene((150, 150, 260, 90))
    photo[:, 350:360] = GREEN
    subjects = find(photo)
    assert len(subjects) == 1
    assert not is_red(redraw(photo, subjects)).any()


@pytest.mark.parametrize(
    "scanned", [(250, 150, 100, 100), (120, 20, 360, 360)], ids=["too small", "too large"]
)
def test_a_crop_that_does_not_fit_is_cut_again(scanned):
    def misled(images):
        _, height, width, _ = images.shape
        return segment(
            images if height == width else _core.resize(scene(scanned), (width, height), threads=1)[None]
        )

    [subject] = find(scene((225, 125, 150, 150)), misled)
    np.testing.assert_allclose(subject.box, (225, 125, 150, 150), atol=3)
    assert 170 < subject.crop[2] < 230


def test_what_the_scan_misses_is_looked_for_in_the_whole_frame():
    [subject] = find(scene((225, 125, 150, 150)), lambda images: segment(images) * (images.shape[2] == SIZE))
    assert 170 < subject.crop[2] < 230


def test_a_sprawling_bed_is_covered_by_overlapping_crops():
    photo = scene(*[(30 + 70 * n, 100 + 45 * (n % 2), 90, 90) for n in range(12)], size=(1000, 600))
    subjects = find(photo)
    assert len(subjects) > 1
    result = redraw(photo, subjects)
    assert np.abs(result[is_red(photo)].astype(int) - BLUE).max(axis=1).mean() < 2
    assert not is_red(result).any()


def test_a_crowd_is_redrawn_in_full_and_a_far_larger_one_is_refused():
    photo = scene(*[(20 + 70 * (n % 8), 20 + 70 * (n // 8), 24, 24) for n in range(40)])
    for where in ({}, {"mask": np.uint8(255 * is_red(photo))}):
        subjects = find(photo, **where)
        assert len(subjects) == 40
        assert not is_red(redraw(photo, subjects)).any()
    specks = np.zeros((400, 600), np.uint8)
    specks[::10, ::10] = 255
    with pytest.raises(ValueError, match="more than 1000 subjects"):
        find(photo, mask=specks)


def test_another_kind_is_no_subject_unless_the_user_says_so():
    photo = scene((200, 100, 150, 150), colour=ALIEN)
    assert find(photo) == find(scene()) == []
    for where in ({"boxes": [(150, 50, 300, 300)]}, {"mask": np.uint8(255 * is_red(photo))}, {"whole": True}):
        [subject] = find(photo, **where)
        np.testing.assert_allclose(subject.box, (200, 100, 150, 150), atol=8)


@pytest.mark.parametrize(("side", "confidence", "count"), [(300, 0.6, 1), (80, 0.6, 0), (80, 0.8, 1)])
def test_a_small_subject_on_its_own_needs_more_confidence(side, confidence, count):
    assert len(find(scene((150, 50, side, side)), doubting(confidence))) == count


def test_a_box_limits_what_changes():
    photo = scene((400, 200, 1000, 800), size=(1800, 1200))
    assert find(photo, boxes=[(0, 0, 200, 200)]) == []
    result = redraw(photo, find(photo, boxes=[(-50, 100, 950, 1000.4)]))
    assert not is_red(result[:, :895]).any()
    np.testing.assert_array_equal(result[:, 903:], photo[:, 903:])


def test_a_mask_is_followed_to_the_pixel():
    photo, mask = scene((100, 100, 200, 200)), np.zeros((400, 600), np.uint8)
    assert find(photo, mask=mask) == []
    mask[50:350, 200:500] = mask[5:8, 5:8] = 255
    subjects = find(photo, mask=mask)
    np.testing.assert_array_equal((redraw(photo, subjects) != photo).any(axis=2), mask > 0)
    np.testing.assert_array_equal(_core.subject_mask(photo, subjects, threads=1), mask)


@pytest.mark.parametrize(
    ("side", "confidence", "is_subject"), [(80, 0.02, False), (80, 0.3, True), (300, 0.02, True)]
)
def test_whole_takes_a_small_and_doubtful_mark_for_nothing(side, confidence, is_subject):
    [subject] = find(scene((150, 50, side, side)), doubting(confidence), whole=True)
    assert (subject.box != (0, 0, 600, 400)) == is_subject


def test_the_whole_frame_is_redrawn_if_the_segmenter_sees_nothing():
    photo = np.full((400, 600, 3), (40, 220, 40), np.uint8)
    [subject] = find(photo, whole=True)
    assert (subject.box, subject.crop) == ((0, 0, 600, 400), (0, -100, 600))
    assert np.abs(redraw(photo, [subject]).astype(int) - BLUE).max() <= 1


@pytest.mark.parametrize(
    ("where", "cause"),
    [
        ({"boxes": [(10, 10, 0, 5)]}, "a width and a height"),
        ({"boxes": [(10, 10, np.nan, 5)]}, "a width and a height"),
        ({"boxes": [(10**12, 10, 5, 5)]}, "outside the image, which has 600 x 400"),
        ({"boxes": [(10, 10, 5)]}, "four numbers"),
        ({"mask": np.zeros((600, 400), np.uint8)}, "the image's size, 600 x 400"),
        ({"mask": np.zeros((400, 600, 3), np.uint8)}, "shape"),
        ({"boxes": [(10, 10, 5, 5)], "whole": True}, "in one way"),
        ({"segment": lambda images: segment(images)[:, 1:]}, "segmenter's output"),
    ],
)
def test_mistakes_in_finding_are_named(where, cause):
    with pytest.raises(ValueError, match=cause):
        find(scene(), **where)


def test_mistakes_in_pasting_are_named():
    photo = scene((100, 100, 200, 200))
    subjects = find(photo)
    with pytest.raises(ValueError, match="another size"):
        redraw(photo[:100], subjects)
    with pytest.raises(ValueError, match="from 0 to 1"):
        redraw(photo, subjects, keep=2)
    with pytest.raises(ValueError, match="one result"):
        _core.composite(photo, subjects * 2, subjects[0].image[None], keep=0, threads=1)


@pytest.mark.parametrize("size", [(1, 1), (2, 60), (3, 3), (960, 30)])
def test_odd_shapes_are_redrawn(size):
    photo = np.full((*size, 3), RED, np.uint8)
    for where in ({}, {"whole": True}, {"mask": np.full(size, 255, np.uint8)}):
        assert not is_red(redraw(photo, find(photo, **where))).any()


def test_what_the_generator_draws_is_kept_inside_the_outline():
    photo = scene((20, 30, 90, 70), size=(SIZE, SIZE))
    [subject] = find(photo, whole=True)
    noise = np.random.default_rng(0).integers(0, 256, photo.shape)
    result = np.uint8(photo + cover_of(subject) * (noise - photo) + 0.5)
    output = _core.composite(photo, [subject], result[None], keep=0, threads=1)
    np.testing.assert_array_equal(output[45:85, 40:90], result[45:85, 40:90])


@pytest.mark.parametrize("length", [40, 130, 700])
def test_only_the_coverage_changes_and_no_old_colour_stays(length):
    photo = scene((100, 100, length, length * 3 // 4), size=(1000, 900))
    photo[..., 1] += np.random.default_rng(0).integers(0, 20, photo.shape[:2], np.uint8)
    subjects = find(photo)
    result, mask = redraw(photo, subjects), _core.subject_mask(photo, subjects, threads=1)
    assert not is_red(result).any()
    np.testing.assert_array_equal(result[mask == 0], photo[mask == 0])

    assert np.abs(result.astype(int) - photo)[~is_red(photo)].max() <= 12, "the background changed"

    again = redraw(photo, find(photo, mask=mask))
    np.testing.assert_array_equal(again[mask == 0], photo[mask == 0])
    assert np.abs(again.astype(int) - result)[mask > 0].mean() < 2


def test_a_large_subject_has_the_photos_edge_and_shading():
    photo = scene((100, 100, 700, 600), size=(1000, 900))
    inside = is_red(photo)
    stripes = inside & (np.arange(1000) % 2 == 0)
    photo[stripes] -= 20
    result = redraw(photo, find(photo), keep=0).astype(int)
    assert np.abs(result - photo)[~inside].max() <= 12, "there is a halo"
    assert np.abs(result - BLUE)[inside].max() <= 30, "the edge is blurred"
    assert result[inside & ~stripes].mean() - result[stripes].mean() > 12


def test_a_soft_outline_keeps_no_rim_of_the_old_colour():
    photo = np.asarray(
        Image.fromarray(scene((100, 100, 700, 600), size=(1000, 900))).filter(ImageFilter.GaussianBlur(1.5))
    )
    assert redraw(photo, find(photo))[..., 0].max() <= BLUE[0] + 20


def test_black_turned_white_does_not_become_noise():
    noise = np.random.default_rng(0).integers(4, 12, (600, 600, 1), np.uint8)
    photo = noise.repeat(3, axis=2)
    result = redraw(photo, find(photo, whole=True), (230, 230, 230))
    assert 0.5 < result.std() / photo.std() < 2


def test_nothing_depends_on_the_thread_count():
    photo = scene((100, 100, 300, 250), (420, 40, 60, 60))
    photo[..., 1] = np.random.default_rng(0).integers(0, 256, photo.shape[:2])
    np.testing.assert_array_equal(
        redraw(photo, find(photo, threads=3), threads=3), redraw(photo, find(photo))
    )


def test_a_doubtful_subject_stays_only_among_sure_ones():
    photo = scene(*[(100 * x + 20, 100 * y + 20, 84, 84) for x in range(3) for y in range(3)])
    for x, y in (120, 120), (320, 120):
        disc = is_red(scene((x, y, 84, 84)))
        photo[disc] = ALIEN
    lefts = sorted(subject.box[0] for subject in find(photo))
    assert lefts == pytest.approx([20] * 3 + [120] * 3 + [220] * 3, abs=3)
