import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageOps

from zstgan import _core

RED, BLUE, GREEN = np.array([[200, 40, 30], [50, 70, 210], [30, 110, 50]])
SMALL = (48, 32)

seeded = settings(derandomize=True, deadline=None, max_examples=40)
sizes = st.tuples(st.integers(3, 90), st.integers(3, 90))


def noise(size, low=64, high=192):
    return np.random.default_rng(0).integers(low, high, (size[1], size[0], 3), dtype=np.uint8)


def from_centre():
    y, x = np.ogrid[:384, :576]
    return np.hypot(x - 288, y - 192)


def disc(colour, radius):
    return np.where((from_centre() < radius)[..., None], colour, GREEN).astype(np.uint8)


def restored(photo, ideal, threads=1):
    """As if the networks had drawn `ideal`, at their scale."""
    small, result = (_core.resize(pixels, SMALL, threads=threads) for pixels in (photo, ideal))
    return _core.restore(photo, small, result, threads=threads).astype(int)


def enlarged(ideal):
    return _core.resize(_core.resize(ideal, SMALL, threads=1), (576, 384), threads=1).astype(int)


@seeded
@given(sizes, sizes)
def test_resizing_is_pillows_bicubic(size, wanted):
    photo, side = noise(size), wanted[0]
    image, bicubic = Image.fromarray(photo), Image.Resampling.BICUBIC
    assert (
        np.abs(_core.resize(photo, wanted, threads=1).astype(int) - image.resize(wanted, bicubic)).max() <= 1
    )
    square = ImageOps.fit(image, (side, side), bicubic)
    assert np.abs(_core.centre_crop(photo, side, threads=1).astype(int) - square).max() <= 1


@seeded
@given(sizes, sizes)
def test_an_unchanged_result_gives_the_photo_back(size, network):
    photo = noise(size)
    small = _core.resize(photo, network, threads=1)
    assert np.array_equal(_core.restore(photo, small, small, threads=1), photo)


def test_the_background_keeps_its_own_pixels_despite_a_leaking_mask():
    photo = disc(RED, 100) + noise((576, 384), 0, 30)
    small, result = (_core.resize(pixels, SMALL, threads=1) for pixels in (photo, disc(BLUE, 100) + 15))
    output = _core.restore(photo, small, result + 2, threads=1)
    background = from_centre() > 160
    assert np.array_equal(output[background], photo[background])


def test_an_edge_that_stays_is_sharp_and_has_no_fringe_of_the_old_colour():
    ideal = disc(BLUE, 100)
    assert np.abs(enlarged(ideal) - ideal).max() > 80
    assert np.abs(restored(disc(RED, 100), ideal) - ideal).max() < 25


def test_an_edge_that_is_painted_over_leaves_no_ghost():
    output = restored(disc(RED, 80), disc(BLUE, 150))
    assert np.abs(output[from_centre() < 110] - BLUE).max() <= 8


def test_a_new_edge_is_steeper_than_an_enlargement_and_has_no_more_halo():
    ideal = disc(BLUE, 100)
    output, plain = restored(disc(GREEN, 100), ideal), enlarged(ideal)
    steepest, plain_steepest = ((row[4:] - row[:-4]).max() for row in (output[192, :, 2], plain[192, :, 2]))
    assert steepest > 1.1 * plain_steepest
    assert output[..., 2].max() <= plain[..., 2].max() + 3


def test_the_networks_pixel_grid_is_not_enlarged():
    photo = disc(RED, 1000)
    small, grid = _core.resize(photo, SMALL, threads=1), np.indices(SMALL[::-1]).sum(axis=0) % 2 * 20 - 10
    output = _core.restore(photo, small, (BLUE + grid[..., None]).astype(np.uint8), threads=1)
    assert np.abs(output[from_centre() < 120] - BLUE).max() <= 2


def test_fine_texture_shades_the_new_colour():
    grain = noise((576, 384), 0, 30)[..., :1]
    output, inside = restored(disc(RED, 150) + grain, disc(BLUE, 150)), from_centre() < 100
    assert np.corrcoef(output[inside, 2], grain[inside, 0])[0, 1] > 0.9
    assert np.abs(output[inside].mean(axis=0) - BLUE).max() < 2


def test_threads_do_not_change_the_result():
    photo, ideal = noise((576, 384)), disc(BLUE, 100)
    assert np.array_equal(restored(photo, ideal, threads=3), restored(photo, ideal))


def test_the_networks_run_at_the_photos_shape():
    assert _core.network_size((4032, 3024), 128, 8) == (168, 128)
    assert _core.network_size((3, 3), 128, 8) == (128, 128)
    with pytest.raises(ValueError, match="smaller size"):
        _core.network_size((3000, 100), 2048, 8)
