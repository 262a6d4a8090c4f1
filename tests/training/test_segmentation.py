"""What the segmenter learns from photos of groups and of other things."""

import random

import numpy as np
import torch
import torch.nn.functional as F
from PIL import Image, ImageOps
from sklearn.datasets import load_sample_image

from zstgan.config import load_recipe
from zstgan.model.locate import open_model
from zstgan.nets.segmenter import PROTOTYPES, Kind
from zstgan.nets.transformer import Transformer
from zstgan.nets.weights import load_segmenter
from zstgan.training.init.segmentation import groups
from zstgan.training.init.segmentation.kind import Sightings, contrast_kind
from zstgan.training.init.segmentation.outlines import OutlineTeacher
from zstgan.training.init.segmentation.scenes import Labels, Scenes

CPU = torch.device("cpu")


def as_tensor(photo):
    return torch.tensor(np.asarray(photo)).permute(2, 0, 1) / 127.5 - 1


@torch.no_grad()
def test_the_blooms_of_a_group_are_labelled_apart(monkeypatch, pytestconfig):
    monkeypatch.setattr(groups, "_PROBE_SCENES", 16)
    recipe = load_recipe(config=pytestconfig.rootpath / "examples/flowers.toml")
    segmenter = load_segmenter(open_model("flowers"))
    bloom = Image.fromarray(load_sample_image("flower.jpg")).crop((130, 50, 490, 410)).resize((256, 256))
    ground = ImageOps.fit(Image.fromarray(load_sample_image("china.jpg")), (256, 256))
    mask, parts = segmenter.segment(as_tensor(bloom)[None])[:2]
    layers = torch.cat([(as_tensor(bloom)[None] + 1) / 2, mask, mask], dim=1)
    labels = Labels((255 * layers).byte(), (255 * parts).byte(), torch.ones(1))
    scenes = Scenes(labels, torch.tensor(np.asarray(ground))[None], random.Random(0))
    outliner = OutlineTeacher(recipe.outline_teacher, CPU, torch.float32)
    network = Transformer(recipe.architecture.guide, 252, depths=(1,))
    teacher = groups.GroupTeacher(segmenter, outliner, network, scenes, 256)

    centres, cutout = [(70, 170), (130, 170), (190, 90)], bloom.resize((88, 88))
    cutout.putalpha(Image.fromarray(labels.layers[0, 3].numpy()).resize(cutout.size))
    for x, y in centres:
        ground.paste(cutout, (x - 44, y - 44), cutout)
    foreground, ids = teacher.label(as_tensor(ground))
    assert sorted(int(ids[y, x]) for x, y in centres) == [1, 2, 3]
    assert foreground[:40].max() < 0.5
    assert teacher.label(as_tensor(bloom)) is None, "a close-up is no group"


def test_the_kind_learns_to_refuse_other_things_that_resemble_subjects():
    rng = torch.Generator().manual_seed(0)
    subjects, others = (1 + 0.1 * torch.randn(2, PROTOTYPES, 16, generator=rng)).unbind()
    subjects[:, 0] += 2
    others[:, 1] += 2
    kind = Kind(16)
    kind.prototypes.copy_(F.normalize(subjects))
    kind.threshold.fill_(0.75)
    assert (kind(others) > 0.5).all()

    half, none = torch.full([PROTOTYPES], 0.5), torch.zeros(PROTOTYPES)
    contrast_kind(kind, [Sightings(subjects, half, half), Sightings(others, none, half)], rng)
    assert (kind(others) < 0.5).all() and (kind(subjects) > 0.5).all()
