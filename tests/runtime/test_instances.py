"""Instances and their compositing, on drawn discs. `segment` tells them apart by their blue."""

import numpy as np
import pytest
from PIL import Image, ImageFilter

from tests.runtime.test_subject_geometry import BLUE, GREEN, SIZE, cover_of, find, is_red, painted, redraw
from tests.runtime.test_subject_geometry import segment as segment_without_boxes
from zstgan import _core

ROWS, COLUMNS = np.mgrid[:400, :600]
TOUCHING = [(200, 200, 90), (340, 190, 70), (420, 260, 50)]


def discs(*places):
    photo = np.full((400, 600, 3), GREEN, np.uint8)
    for index, (x, y, radius) in enumerate(places):
        photo[np.hypot(COLUMNS - x, ROWS - y) < radius] = (200, 40, 10 + 30 * index)
    return photo


def segment(images):
    packed = segment_without_boxes(images)
    boxes = np.zeros((len(images), 5, *packed.shape[2:]), np.float32)
    for image, planes in zip(images, boxes, strict=True):
        y, x = np.mgrid[4 : len(image) : 8, 4 : image.shape[1] : 8]
        for level in (10, 40, 70):
            own = (np.abs(image.astype(int) - (200, 40, level)) < 3).all(axis=2)
            if own.sum() > 100:
                rows, columns = np.nonzero(own)
                votes = [x - columns.min(), y - rows.min(), columns.max() - x, rows.max() - y, 1 + 0 * x]
                planes[:, own[y, x]] = np.stack(votes)[:, own[y, x]]
    return np.concatenate([packed, boxes], axis=1)


def grown(subject, radius):
    """A generator's result whose alpha is a disc of that share of the crop."""
    alpha = np.maximum(
        cover_of(subject), (np.hypot(*np.mgrid[:SIZE, :SIZE] - SIZE / 2) < radius * SIZE)[..., None]
    )
    colours = subject.image + alpha * (np.float32(BLUE) - subject.image)
    return np.uint8(np.concatenate([colours, 255 * alpha], axis=2) + 0.5)


def test_touching_instances_get_their_own_crops_and_masks_that_do_not_overlap():
    photo = discs(*TOUCHING)
    assert len(find(photo)) == 1
    subjects = find(photo, segment)
    assert len(subjects) == 3
    masks = [_core.subject_mask(photo, [subject], threads=1) > 127 for subject in subjects]
    for mask, level in zip(masks, (10, 40, 70), strict=True):
        own = is_red(photo) & (photo[..., 2] == level)
        assert (mask & own).sum() / (mask | own).sum() > 0.9
    assert (np.sum(masks, axis=0) > 1).sum() < 0.02 * is_red(photo).sum()
    assert not is_red(redraw(photo, subjects)).any(), "there is a seam"


@pytest.mark.parametrize(
    ("places", "scans"),
    [([(300, 200, 170)], 1), ([(300, 200, 70)], 2), ([(220, 200, 170), (500, 200, 50)], 2)],
)
def test_only_a_lone_large_subject_makes_do_with_the_coarse_scan(places, scans):
    shapes = []
    subjects = find(discs(*places), lambda images: shapes.append(images.shape[1:3]) or segment(images))
    assert len(subjects) == len(places) and len(shapes) - shapes.count((SIZE, SIZE)) == scans


def test_instances_that_the_scan_fuses_are_divided_in_their_crop():
    def short_sighted(images):
        packed = segment(images)
        packed[:, -5:] *= images.shape[1:3] == (SIZE, SIZE)
        return packed

    assert len(find(discs(*TOUCHING), short_sighted)) == 3


@pytest.mark.parametrize(("colour", "count"), [((200, 40, 70), 2), ((200, 190, 70), 1)])
def test_a_subject_with_poor_boxes_stays_only_if_it_has_a_sure_ones_colour(colour, count):
    photo = discs((150, 200, 90))
    photo[150:250, 400:500] = colour

    def unsure(images):
        packed = segment(images)
        packed[:, -1] *= np.where(images[:, 4::8, 4::8, 2] > 60, 0.1, 1)
        return packed

    assert len(find(photo, unsure)) == count


def test_points_keep_only_the_instances_under_them():
    photo = discs(*TOUCHING)
    [subject] = find(photo, segment, points=[(340, 160)])
    np.testing.assert_allclose(subject.box, (270, 120, 140, 140), atol=12)
    assert len(find(photo, segment, points=[(340, 160), (200, 200), (210, 200)])) == 2
    with pytest.raises(ValueError, match="no subject at 20,30"):
        find(photo, segment, points=[(20, 30)])


def test_a_boundary_through_fine_texture_is_not_ragged():
    photo = discs(*TOUCHING[:2])
    photo[170:220, 250:300, 1] = np.random.default_rng(1).integers(0, 250, (25, 25)).repeat(2, 0).repeat(2, 1)
    mask = _core.subject_mask(photo, find(photo, segment)[1:], threads=1)[172:218, 240:310] > 127
    assert np.diff(mask, axis=0).sum() < 14, "pixels that the boundary moves sideways"


def test_a_darker_member_of_a_group_stays_darker():
    photo = discs((150, 200, 90), (420, 200, 90))
    photo[:, :300][is_red(photo[:, :300])] = (250, 40, 10)
    photo[:, 300:][is_red(photo[:, 300:])] = (162, 40, 10)
    result = redraw(photo, find(photo))
    assert tuple(result[200, 150]) == BLUE and result[200, 420, 2] < 0.92 * BLUE[2]


def test_two_tones_of_a_new_colour_meet_with_no_seam_where_the_photo_has_no_edge():
    photo = discs(*TOUCHING[:2])
    subjects = find(photo, segment)
    results = np.stack([grown(subject, 0)[..., :3] for subject in subjects])
    results[1, ..., 1] += np.uint8(60 * cover_of(subjects[1])[..., 0])
    plain = np.where(is_red(photo)[..., None], np.uint8([200, 40, 25]), photo)
    greens = _core.composite(plain, subjects, results, keep=1, threads=1)[194, 150:400, 1].astype(int)
    assert greens[-1] - greens[0] > 40 and np.abs(greens[6:] - greens[:-6]).max() < 20


def test_a_new_species_shades_the_smaller_one_beside_it_and_a_new_colour_does_not():
    photo = discs(*TOUCHING[:2])
    subjects = find(photo, segment)
    drawn, recoloured = (redraw(photo, subjects, keep=keep)[194, :, 2] / BLUE[2] for keep in (0, 1))
    in_front, behind, away = 255, 278, 380
    assert drawn[behind] < 0.9 * min(drawn[in_front], drawn[away])
    np.testing.assert_allclose(recoloured[behind], recoloured[away], atol=0.02)


def test_a_mask_keeps_the_instances_within_it():
    photo = discs(*TOUCHING)
    mask = np.uint8(255 * (is_red(photo) & (photo[..., 2] < 70)))
    subjects = find(photo, segment, mask=mask)
    assert len(subjects) == 2
    np.testing.assert_array_equal((redraw(photo, subjects) != photo).any(axis=2), mask > 0)


def test_an_outline_grows_over_the_background_but_not_over_a_neighbour():
    photo = discs(*TOUCHING[:2])
    first, _ = find(photo, segment)
    result = _core.composite(photo, [first], grown(first, 0.47)[None], keep=0, threads=1)
    assert np.abs(result[200, 104].astype(int) - BLUE).max() < 10
    neighbour = np.hypot(COLUMNS - 340, ROWS - 190) < 64
    np.testing.assert_allclose(result[neighbour], redraw(photo, [first], keep=0)[neighbour], atol=3)
    assert (result == photo)[neighbour].mean() > 0.99


def test_growth_has_no_pinholes_and_sheds_no_crumbs():
    photo = discs((300, 200, 90))
    [subject] = find(photo, segment)
    clean = grown(subject, 0.47)
    flawed, middle = clean.copy(), SIZE // 2
    hole, crumb = np.s_[middle : middle + 2, 8:10], np.s_[5:7, 5:7]
    flawed[hole][..., :3], flawed[hole][..., 3] = subject.image[hole], 0
    flawed[crumb] = (*BLUE, 255)
    results = (_core.composite(photo, [subject], x[None], keep=0, threads=1) for x in (clean, flawed))
    np.testing.assert_allclose(*results, atol=12)


def test_an_opacity_of_zero_gives_the_photo():
    photo = discs(*TOUCHING)
    subjects = find(photo, segment)
    results = np.stack([grown(subject, 0.47) for subject in subjects])
    np.testing.assert_array_equal(
        _core.composite(photo, subjects, results, keep=0, opacity=0, threads=1), photo
    )


def test_recolouring_keeps_the_photos_broad_shading():
    photo = discs((300, 200, 150))
    inside = is_red(photo)
    photo[inside] = photo[inside] * (0.825 + 0.0014 * (COLUMNS - 150))[inside, None]
    result = redraw(photo, find(photo), keep=1).mean(axis=2)
    assert result[200, 420] - result[200, 180] > 15
    flat = redraw(photo, find(photo), keep=0).mean(axis=2)
    assert abs(flat[200, 420] - flat[200, 180]) < 3


def test_recolouring_keeps_a_paler_side_paler():
    photo = discs((300, 200, 150))
    inside = is_red(photo)
    photo[inside, 1:] = (10 + 0.2 * (COLUMNS - 150))[inside, None]
    result = redraw(photo, find(photo), keep=1)
    deep, pale = (result[200, x].min() / result[200, x].max() for x in (180, 420))
    assert pale > deep + 0.2


def test_a_subject_in_shade_stays_there():
    photo = np.full((200, 200, 3), 60, np.uint8)
    assert redraw(photo, find(photo, whole=True), (240, 240, 240)).max() < 120


@pytest.mark.parametrize(("blur", "is_drawn"), [(0, True), (12, False)])
def test_a_subject_that_is_out_of_focus_gets_no_sharp_pattern(blur, is_drawn):
    photo = np.asarray(Image.fromarray(discs((300, 200, 120))).filter(ImageFilter.GaussianBlur(blur)))
    [subject] = find(photo)
    result = painted(subject)
    result[np.arange(SIZE) % 4 < 2, 50:80] //= 2
    output = _core.composite(photo, [subject], result[None], keep=0, threads=1)
    assert (output[185:215, 285:315, 2].std() > 15) == is_drawn


def test_a_kept_part_keeps_its_detail_at_any_keep():
    photo = discs((300, 200, 120))
    photo[196:204, 296:304] = (165, 0, 0)  # An eye.
    [subject] = find(photo)

    def depth(**options):
        output = _core.composite(photo, [subject], painted(subject)[None], keep=0, threads=1, **options)
        return output[200, 270].mean() - output[200, 300].mean()

    assert depth(kept_parts=[0, 1]) > 10 + depth()


def test_an_eye_stays_as_it_is_but_a_stripe_and_a_vivid_cap_do_not():
    photo = discs((300, 200, 150))
    photo[np.hypot(COLUMNS - 300, ROWS - 200) < 7] = eye = (170, 0, 0)
    photo[250:262, 230:370] = eye
    photo[110:150, 270:330] = (230, 220, 30)
    [subject] = find(photo)
    face = {"kept_parts": [0, 1], "accent_parts": [0, 1]}
    output = _core.composite(photo, [subject], painted(subject)[None], keep=1, threads=1, **face)
    np.testing.assert_allclose(output[200, 300], eye, atol=3)
    assert (output[[256, 130], 300].argmax(axis=1) == 2).all()


def test_a_pale_iris_stays_with_its_pupil():
    photo, distance = discs((300, 200, 150)), np.hypot(COLUMNS - 300, ROWS - 200)
    photo[distance < 17] = iris = (240, 220, 30)
    photo[distance < 8] = (170, 0, 0)
    [subject] = find(photo)
    output = _core.composite(photo, [subject], painted(subject)[None], keep=1, threads=1, kept_parts=[0, 1])
    np.testing.assert_allclose(output[200, 311], iris, atol=3)
    assert not is_red(output[200, 330])


@pytest.mark.parametrize("keep", [0, 1])
def test_a_thick_bill_stays_to_its_base_but_a_cap_of_its_colour_does_not(keep):
    photo = discs((250, 200, 120))
    photo[(COLUMNS > 345) & (np.abs(ROWS - 200) < 0.4 * (470 - COLUMNS))] = bill = (230, 220, 30)
    photo[95:125, 220:280] = bill
    [subject] = find(photo)
    output = _core.composite(photo, [subject], painted(subject)[None], keep=keep, threads=1, kept_parts=[0])
    np.testing.assert_allclose(output[200, [360, 400, 440]], [bill] * 3, atol=3)
    assert (output[[200, 110], [325, 250]].argmax(axis=1) == 2).all()


def test_an_accent_stays_unless_the_generator_gives_it_a_colour():
    photo = discs((300, 200, 120))
    photo[np.hypot(COLUMNS - 300, ROWS - 200) < 30] = heart = (230, 220, 30)
    [subject] = find(photo)
    result, options = painted(subject), {"keep": 1, "accent_parts": [0, 1], "threads": 1}
    output = _core.composite(photo, [subject], result[None], **options)
    assert tuple(output[200, 300]) == heart and not is_red(output[200, 220])
    result[44:84, 44:84] = (30, 200, 30)
    assert not is_red(_core.composite(photo, [subject], result[None], **options)[200, 300])
