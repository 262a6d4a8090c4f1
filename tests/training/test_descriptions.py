import pytest
import torch

from zstgan.config import AlignRecipe, Architecture
from zstgan.nets.attribute import AttributeEncoder
from zstgan.training.init.closed_form import fit_description_scale
from zstgan.training.stages.align import DescriptionSampler
from zstgan.training.stages.stage import seeded

LABELS = torch.arange(4).repeat(500)
ROWS = torch.arange(len(LABELS))


def fitted(descriptions):
    encoder = AttributeEncoder(Architecture(), descriptions.shape[2])
    fit_description_scale(encoder, descriptions[0])
    return encoder


def described(descriptions, **settings):
    return DescriptionSampler(AlignRecipe(**settings), fitted(descriptions), descriptions, LABELS)(
        ROWS, seeded(0)
    )


@pytest.mark.parametrize("unit", [0.01, 100])
def test_attributes_are_blurred_alike_in_any_unit(unit):
    attributes = unit * torch.randn(4, 16, generator=seeded(1))[LABELS][None]
    standardise = fitted(attributes).standardise
    errors = standardise(described(attributes, attribute_noise=0.5)) - standardise(attributes[0])
    assert errors.std() == pytest.approx(1, abs=0.05)
    assert torch.equal(described(attributes, attribute_noise=0), attributes[0])


def test_a_share_of_captions_moves_towards_its_own_class_and_the_rest_stay():
    captions = 10.0 * LABELS[:, None] + torch.randn(1, len(LABELS), 16, generator=seeded(1))
    found = described(captions, mean_share=0.25)
    moved = (found != captions[0]).any(dim=1)
    assert moved.float().mean() == pytest.approx(0.25, abs=0.03)
    assert (found - 10 * LABELS[:, None])[moved].std() < 0.3


def test_an_attribute_that_hardly_varies_stays_faint():
    attributes = torch.randn(1, 500, 5, generator=seeded(1)) * torch.tensor([1, 1, 1, 0.02, 0])
    deviations = fitted(attributes).standardise(attributes[0]).std(dim=0)
    assert deviations.square().mean() == pytest.approx(1, abs=0.01)
    assert deviations[3] < 0.05
