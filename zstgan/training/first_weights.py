"""Where a new run starts: from an earlier model, or from what can be fitted without a critic."""

from zstgan.config import Recipe
from zstgan.model.folder import ModelFolder
from zstgan.model.manifest import Descriptions
from zstgan.nets.visual import BackboneEncoder, PartsEncoder, StatisticsEncoder
from zstgan.nets.weights import fill
from zstgan.reporting import Reporter
from zstgan.training.budget import Budget
from zstgan.training.examples import Examples
from zstgan.training.finding import teach_finder
from zstgan.training.networks import Networks
from zstgan.training.stage import seeded
from zstgan.training.subject import teach_subject_finder
from zstgan.training.survey import Survey, take_survey
from zstgan.training.warm_start import (
    adjust_ridge,
    fit_description_scale,
    fit_noise,
    fit_part_axes,
    fit_ridge,
    fit_visual_head,
    thinned,
)


def give_first_weights(
    nets: Networks,
    examples: Examples,
    descriptions: Descriptions | None,
    parent: ModelFolder | None,
    recipe: Recipe,
    budget: Budget,
    seed: int,
    reporter: Reporter,
) -> Survey | None:
    """Returns the survey that it takes on the way, if E_v has a backbone."""
    visual, attribute = nets.visual_encoder, nets.attribute_encoder
    if parent is not None:
        for name in ("content_encoder", "generator"):
            fill(nets.get_submodule(name), parent, name)
            fill(nets.get_submodule(f"average_{name}"), parent, name)
        fill(visual, parent, "visual_encoder")

    rng = seeded(seed, "subject")
    if isinstance(visual, BackboneEncoder):
        # A parent's finder learns again too: one that knows flowers takes any bright patch for the subject.
        teach_subject_finder(visual, examples, recipe.subject_steps, rng, reporter, is_new=parent is None)
    elif isinstance(visual, PartsEncoder) and nets.finder is not None:
        if parent is not None:
            fill(nets.finder, parent, "finder")
        teach_finder(nets.finder, examples, recipe, budget, rng, reporter, is_new=parent is None)
        if parent is None:
            fit_part_axes(visual, nets.finder, examples)
    survey = take_survey(nets, examples, reporter)
    if parent is None and survey is not None and isinstance(visual, StatisticsEncoder):
        visual.standardise.fit(thinned(survey.statistics))
        if not nets.architecture.domain_codes:
            fit_visual_head(visual, survey.statistics, examples.labels)

    if attribute is None or examples.descriptions is None:
        return survey
    is_inherited = parent is not None and parent.manifest.descriptions == descriptions
    if parent is not None and is_inherited:
        fill(attribute, parent, "attribute_encoder")
    else:
        fit_description_scale(attribute, examples.descriptions[0])
    if isinstance(visual, StatisticsEncoder) and survey is not None:
        styles = visual.style_of(survey.statistics).detach()
        if is_inherited:
            adjust_ridge(attribute, examples.descriptions, styles)
        else:
            fit_noise(attribute, styles, examples.labels)
            fit_ridge(attribute, examples.descriptions, styles, examples.labels)
    return survey
