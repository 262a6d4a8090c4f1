"""What a short run of the default preset learns from images with no boxes and no masks."""

import random

import numpy as np
import pytest
import torch
from PIL import Image

from tests.training.test_learning import middle_colour
from zstgan import Translator
from zstgan.config import amend
from zstgan.data.drawn import UNSEEN, draw
from zstgan.io.images import centre_crop
from zstgan.model.locate import open_model
from zstgan.nets.sketch import coverage, in_rings, ring_table, sketch_of
from zstgan.nets.weights import load_segmenter
from zstgan.training import train
from zstgan.training.inputs.cropping import crop_small_subjects
from zstgan.training.inputs.examples import Examples
from zstgan.training.optimiser import MuonAdam, muon_groups

GROUND = (30, 70, 30)


@pytest.fixture(scope="module")
def model(drawn, tiny, tmp_path_factory):
    changes = {
        "align": {"steps": 100},
        "translate": {"steps": 120},
        "subject_steps": 150,
        "teacher_pictures": 128,
    }
    return train(drawn, tmp_path_factory.mktemp("subjects"), recipe=amend(tiny["edge"], changes)).path


def scene(name):
    """Its subject is small and far from the middle."""
    shape = draw(*name.split(), 64, random.Random(0))
    photo = Image.new("RGB", (200, 150), shape.getpixel((0, 0)))
    photo.paste(shape, (120, 16))
    return photo


@pytest.mark.parametrize("kind", ["like", "text"])
def test_a_subject_anywhere_takes_an_unseen_colour_and_the_rest_stays(kind, model):
    translator, photo = Translator.load(model), scene("red star")
    style = translator.style(**{kind: {"like": scene("blue disc"), "text": "this disc is blue"}[kind]})
    [result] = translator.translate(photo, style)
    assert middle_colour(result.crop((120, 16, 184, 80))) == "blue"
    result.paste(photo.crop((120, 16, 184, 80)), (120, 16))
    assert np.array_equal(result, photo)


def test_the_mask_is_tight_and_bare_ground_has_no_subject(model):
    translator = Translator.load(model)
    pixels = np.stack([draw(*name.split(), 64, random.Random(0)) for name in UNSEEN])
    masks = np.stack([translator.core.of_crop(image).mask(threads=1) for image in pixels]) > 127
    shapes = pixels.max(axis=3) > 150
    assert (masks & shapes).sum() / (masks | shapes).sum() > 0.85
    assert not translator.find(Image.new("RGB", (200, 150), GROUND))


def test_training_cuts_an_image_to_a_small_subject(model):
    photos, rows = [scene("red star"), draw("red", "disc", 64, random.Random(0))], torch.arange(2)
    cached = np.stack([centre_crop(photo, 64) for photo in photos])
    cached.flags.writeable = False
    examples = Examples(cached, rows, None, torch.device("cpu"), lambda index, _: photos[index])
    folder = open_model(model)
    segmenter = load_segmenter(folder)
    masks = segmenter.segment(examples.images(rows)).mask
    assert crop_small_subjects(segmenter, folder.manifest.architecture, examples, rows, masks)
    assert middle_colour(examples.pixels[0]) == "red"
    assert cached[0, 32, 32, 0] < 100
    assert np.array_equal(examples.pixels[1], cached[1])


def test_the_sketch_hides_a_subjects_colour_and_keep_scales_its_shading():
    image = torch.rand(1, 3, 64, 64, generator=torch.Generator().manual_seed(0)) - 0.5
    mask = torch.zeros(1, 1, 64, 64)
    mask[..., 16:48, 16:48] = 1
    recoloured, cover = torch.lerp(image, image.roll(1, 1), mask), coverage(mask)
    whole, half = (sketch_of(image, cover, torch.tensor([[keep]]), False) for keep in (1.0, 0.5))
    torch.testing.assert_close(sketch_of(recoloured, cover, torch.ones(1, 1), False), whole)
    assert 0 < half[:, :2].abs().sum() < 0.6 * whole[:, :2].abs().sum()


def test_rings_follow_the_outline_and_give_way_to_the_photos_parts():
    cover, parts = torch.zeros(1, 1, 256, 256), torch.eye(3)[2].view(1, 3, 1, 1).expand(1, 3, 32, 32)
    cover[..., 96:160, 32:224] = 1
    table = ring_table(((0,), (1,)), 3)
    layout = in_rings(parts, cover, torch.zeros(1, 1), table)[0].argmax(dim=0)
    assert [layout[16, 16], layout[16, 21], layout[21, 16], layout[16, 27]] == [0, 0, 1, 1]
    assert torch.equal(in_rings(parts, cover, torch.full((1, 1), 0.5), table), parts)


def test_muon_steps_as_torchs_does_on_a_matrix():
    torch.manual_seed(0)
    layer = torch.nn.Conv2d(16, 32, 3, bias=False)
    matrix, start = (
        torch.nn.Parameter(layer.weight.detach().flatten(1).clone()),
        layer.weight.detach().clone(),
    )
    ours = MuonAdam(muon_groups(layer, 1e-3, (0.5, 0.99)))
    theirs = torch.optim.Muon([matrix], weight_decay=0, momentum=0.9, adjust_lr_fn="match_rms_adamw")
    for _ in range(3):
        layer.weight.grad = torch.randn_like(start)
        matrix.grad = layer.weight.grad.flatten(1).clone()
        ours.step()
        theirs.step()
    moved, expected = layer.weight - start, matrix.view_as(start) - start
    assert (moved - expected).norm() < 0.05 * expected.norm()  # torch's iterates in bf16.
