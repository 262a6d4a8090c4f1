import time

import numpy as np
import pytest
import torch

from zstgan import Translator
from zstgan.config import PRESETS, amend
from zstgan.data.descriptions import Words, describe_by_words
from zstgan.data.layouts import read_catalogue
from zstgan.native import core
from zstgan.nets.attribute import AttributeEncoder
from zstgan.nets.words import WordEncoder
from zstgan.reporting import SILENT
from zstgan.text import SentenceEncoder, words_of
from zstgan.training import train
from zstgan.training.control.budget import Budget
from zstgan.training.init.closed_form import fit_stretch, fit_variation
from zstgan.training.init.preparation import Preparation
from zstgan.training.init.words import teach_words
from zstgan.training.inputs.examples import Examples
from zstgan.training.stages.stage import seeded

RECIPE = amend(PRESETS["edge"], {"architecture": {"style_size": 24, "parts": 3, "part_size": 4}})


def stretched_encoder(word_size):
    torch.manual_seed(0)
    encoder = WordEncoder(word_size, 24).requires_grad_(False)
    fit_stretch(encoder, RECIPE.architecture, torch.randn(50, 24) + 2)
    return encoder


@pytest.mark.parametrize("length", [1, 2, 7, 40])
def test_the_engine_reads_words_as_torch_does(length):
    encoder, vectors = stretched_encoder(19), torch.randn(length, 19)
    twin = core.WordEncoder({f"word_encoder.{key}": x.numpy() for key, x in encoder.state_dict().items()})
    padded = torch.tensor([[*range(length), -1, -1], [0] * (length + 2)])
    np.testing.assert_allclose(twin.run(vectors.numpy()), encoder(vectors, padded)[0], atol=1e-4)


def test_a_vague_description_is_stretched_and_a_sure_one_is_not():
    encoder, words = stretched_encoder(8), (torch.randn(3, 8), torch.tensor([[0, 1, 2]]))
    offsets = encoder.expected_offsets(*words)
    assert ((encoder(*words) - encoder.mean) / offsets).min() > 1.3
    encoder.reach.fill_(offsets.norm())
    torch.testing.assert_close(encoder(*words) - encoder.mean, offsets)


def test_a_colour_goes_with_the_part_that_it_stands_before():
    colours, head, belly, conjunction = 4, 4, 5, 6
    heads, bellies = torch.cartesian_prod(*[torch.arange(colours)] * 2).repeat(4, 1).T
    captions = np.array(
        [
            [[a, head, conjunction, b, belly] for a, b in zip(heads, bellies, strict=True)],
            [[b, belly, conjunction, a, head] for a, b in zip(heads, bellies, strict=True)],
        ],
        np.int32,
    )
    styles = torch.cat([torch.eye(12)[heads], torch.eye(12)[bellies]], dim=1)
    styles += 0.05 * torch.randn(styles.shape, generator=seeded(0))
    vectors, encoder = torch.randn(7, 16, generator=seeded(1)) + 3, stretched_encoder(16).requires_grad_()
    fit_stretch(encoder, RECIPE.architecture, styles)
    examples = Examples(None, heads * colours + bellies, None, torch.device("cpu"), None)
    given = Preparation(
        examples, RECIPE, Budget(RECIPE, None, None, time.monotonic()), seeded(2), SILENT, False
    )
    teach_words(encoder, Words(vectors.numpy(), 7, captions, {}), styles, given)
    for said in torch.from_numpy(captions):
        found = encoder(vectors, said).view(-1, 2, 12).argmax(dim=2)
        assert found.T.tolist() == [heads.tolist(), bellies.tolist()]


def test_noise_varies_the_pattern_more_than_the_colour():
    labels = torch.arange(60).repeat(3)
    styles, encoder = (
        torch.randn(60, 24, generator=seeded(0))[labels],
        AttributeEncoder(RECIPE.architecture, 24),
    )
    fit_variation(encoder, styles, labels)
    typical = styles[:1].expand(500, -1)
    torch.testing.assert_close(encoder(typical, torch.zeros(500, 32)), typical)
    spread = encoder(typical, torch.randn(500, 32, generator=seeded(1))).std(dim=0)
    assert spread[:3].max() < 0.6 < spread[3:].min()


def test_every_caption_is_learnt_from_and_no_word_of_another_class(drawn):
    catalogue = read_catalogue(drawn, None)
    training = next(iter(catalogue.by_class.values()))
    words = describe_by_words(catalogue, training, RECIPE.architecture, per_image=10).words
    own = {word for item in training for caption in item.captions for word in words_of(caption)}
    assert words.captions.max() + 1 == words.trained == len(own) < len(words.vectors)
    encoder, kept = SentenceEncoder.load(RECIPE.architecture.sentence_encoder), words.captions[:, 0]
    for caption in training[0].captions:
        rows = (encoder(words_of(caption)) @ words.vectors.T).argmax(axis=1).tolist()
        assert rows in [row[row >= 0].tolist() for row in kept]


def test_a_run_on_captions_takes_text_and_passes_it_on(drawn, tiny, tmp_path):
    def read(model):
        return [Translator.load(model.path).styles.caption(f"a {x} disc").vector for x in ("red", "blue")]

    parent = train(drawn, tmp_path / "parent", recipe=tiny["edge"])
    assert parent.manifest.descriptions.word_size == 384
    red, blue = read(parent)
    assert np.abs(red - blue).max() > 0.01
    child = train(drawn, tmp_path / "child", recipe=tiny["edge"], init=parent.path, steps=2)
    extended = train(drawn, tmp_path / "parent", recipe=tiny["edge"], steps=12)
    for model in (child, extended):
        np.testing.assert_array_equal(read(model), [red, blue])
