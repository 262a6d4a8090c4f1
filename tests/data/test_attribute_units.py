import torch

from zstgan.config import Architecture
from zstgan.nets.attribute import AttributeEncoder
from zstgan.training.init.closed_form import fit_description_scale


def scale(table):
    encoder = AttributeEncoder(Architecture(), table.shape[1])
    fit_description_scale(encoder, table.repeat(3, 1))
    return encoder.standardise


def uniform(*shape):
    return torch.rand(shape, generator=torch.Generator().manual_seed(0))


def test_the_encoder_sees_the_same_whatever_the_unit_of_each_column():
    table = uniform(17, 6)
    table[:, :2] = table[:, :2].round()
    table[:16, 5] = 0.3  # Only the last class, which is unseen, differs in this.
    other = table * torch.tensor([1, 100, 1000, 1e-5, 1.8, 1000]) + torch.tensor([0, 0, 0, 0, 32, 0])
    seen = scale(table[:16])(table)
    assert torch.allclose(scale(other[:16])(other), seen, atol=1e-4)
    deviations = seen[:16, :5].std(dim=0)
    assert deviations.min() > 0.99 * deviations.max()


def test_among_many_percentages_a_rare_one_stays_faint_and_a_measure_does_not():
    table = 100 * uniform(40, 60)
    table[:, 0] /= 50
    table[:, 1] = 0.2 + table[:, 1] / 1000
    table[:, 2] = table[:, 2] > 50
    seen = scale(table)(table)
    rare, metres, yes_or_no = seen.std(dim=0)[:3]
    assert rare < 0.05 and metres > 1 and yes_or_no > 1
    table[:, 1] *= 1000
    table[:, 3:] /= 100
    table[:, 0] /= 100
    assert torch.allclose(scale(table)(table), seen, atol=1e-4)
