"""A new run's initial weights: loaded from an earlier model, or fitted without a critic."""

from typing import Any

from zstgan.data.descriptions import Described
from zstgan.model.folder import ModelFolder
from zstgan.model.manifest import Descriptions
from zstgan.nets.visual import BackboneEncoder, PartsEncoder
from zstgan.nets.weights import fill
from zstgan.training.init.closed_form import (
    fit_description_scale,
    fit_noise,
    fit_ridge,
    fit_stretch,
    fit_variation,
    fit_visual_head,
)
from zstgan.training.init.preparation import Preparation
from zstgan.training.init.words import read_captions, teach_words
from zstgan.training.inputs.examples import Examples
from zstgan.training.inputs.feature_cache import FeatureCache
from zstgan.training.networks import STYLE_SPACE, AnyNetworks, Networks
from zstgan.training.statistics import less_class_means, thinned


def inherit_weights(nets: AnyNetworks, parent: ModelFolder) -> None:
    """Loads the parent's weights, except E_a's, which suit only its style space and descriptions."""
    for name in ("content_encoder", "generator"):
        fill(nets.get_submodule(name), parent, name, may_grow=True)
        fill(nets.get_submodule(f"ema_{name}"), parent, name, may_grow=True)
    for name, network in nets.present(STYLE_SPACE).items():
        fill(network, parent, name, may_grow=name != "visual_encoder")


def fit_visual_encoder(
    nets: Networks[PartsEncoder | BackboneEncoder, Any, Any], examples: Examples, cache: FeatureCache
) -> None:
    nets.visual_encoder.standardise.fit(thinned(cache.statistics))
    if not nets.architecture.domain_codes:
        fit_visual_head(nets.visual_encoder, cache.statistics, examples.labels)


def fit_word_encoder(
    nets: AnyNetworks,
    described: Described | None,
    cache: FeatureCache | None,
    given: Preparation,
    parent: ModelFolder | None,
) -> None:
    """Trains the word encoder, or loads a `parent`'s unchanged, since its E_a depends on it."""
    if nets.word_encoder is None:
        return
    if parent is not None:
        fill(nets.word_encoder, parent, "word_encoder")
    else:
        assert described is not None and described.words is not None and cache is not None
        styles = nets.visual_encoder.style_of(cache.statistics).detach()
        fit_stretch(nets.word_encoder, nets.architecture, styles)
        teach_words(nets.word_encoder, described.words, styles, given)
    read_captions(nets.word_encoder, described, given.examples)


def fit_attribute_encoder(
    nets: AnyNetworks,
    examples: Examples,
    cache: FeatureCache | None,
    descriptions: Descriptions | None,
    parent: ModelFolder | None,
) -> None:
    """Initialises E_a. With no feature cache E_v is untrained, so there are no styles to fit it to."""
    attribute = nets.attribute_encoder
    if attribute is None:
        return
    if parent is not None and parent.manifest.descriptions == descriptions:
        # It stays as it is. Fitted to a few classes, it would draw one of them for every description.
        fill(attribute, parent, "attribute_encoder")
        return
    assert examples.descriptions is not None
    if nets.word_encoder is None:
        fit_description_scale(attribute, examples.descriptions[0])
    if cache is None:
        return
    styles = nets.visual_encoder.style_of(cache.statistics).detach()
    if nets.word_encoder is None:
        fit_noise(attribute, less_class_means(thinned(styles), thinned(examples.labels)))
        fit_ridge(attribute, examples.descriptions, styles, examples.labels)
    else:
        fit_variation(attribute, styles, examples.labels)
