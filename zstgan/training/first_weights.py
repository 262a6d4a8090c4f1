"""Where a new run starts: from an earlier model, or from what can be fitted without a critic."""

from zstgan.config import Recipe
from zstgan.model.folder import ModelFolder
from zstgan.model.manifest import Descriptions
from zstgan.nets.visual import BackboneEncoder
from zstgan.nets.weights import fill
from zstgan.reporting import Reporter
from zstgan.training.examples import Examples
from zstgan.training.networks import Networks
from zstgan.training.stage import seeded
from zstgan.training.subject import teach_subject_finder
from zstgan.training.survey import Survey, take_survey
from zstgan.training.warm_start import fit_ridge, fit_visual_head, thinned


def give_first_weights(
    nets: Networks,
    examples: Examples,
    descriptions: Descriptions | None,
    parent: ModelFolder | None,
    recipe: Recipe,
    seed: int,
    reporter: Reporter,
) -> Survey | None:
    """Returns the survey that it takes on the way, if E_v has a backbone."""
    visual, attribute, survey = nets.visual_encoder, nets.attribute_encoder, None
    if parent is not None:
        for name in ("content_encoder", "generator"):
            fill(nets.get_submodule(name), parent, name)
            fill(nets.get_submodule(f"average_{name}"), parent, name)
        fill(visual, parent, "visual_encoder")

    if isinstance(visual, BackboneEncoder):
        if parent is None:
            teach_subject_finder(visual, examples, recipe.subject_steps, seeded(seed, "subject"), reporter)
        survey = take_survey(visual, examples, reporter)
        if parent is None:
            fit_visual_head(visual, survey.statistics, examples.labels)

    if attribute is None or examples.descriptions is None:
        return survey
    if parent is not None and parent.manifest.descriptions == descriptions:
        fill(attribute, parent, "attribute_encoder")
        return survey
    attribute.standardise.fit(thinned(examples.descriptions[0]))
    if isinstance(visual, BackboneEncoder) and survey is not None:
        fit_ridge(attribute, examples.descriptions, visual.style_of(survey.statistics).detach())
    return survey
