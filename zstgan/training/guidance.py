"""Two more views of whether a translation is like its target.

A generator that answers to one network learns that network's blind spots, and E_v's style spends most of its
length on what varies within a class.
"""

import torch
from torch import Tensor, nn

from zstgan.nets.subject import Standardise
from zstgan.nets.transformer import Transformer
from zstgan.nets.visual import BackboneEncoder
from zstgan.training.examples import Examples
from zstgan.training.likeness import cosine_loss, parts_loss, total_over
from zstgan.training.survey import Survey
from zstgan.training.warm_start import thinned, within_class_damping

_GUIDE_SIDE = 128
_MEASURED_PICTURES = 128
_WHOLE_AGAINST_PARTS = 0.5


class Guidance:
    """Nothing here learns. It is measured again when a run resumes."""

    @torch.no_grad()
    def __init__(self, encoder: BackboneEncoder, examples: Examples, survey: Survey, *, bf16: bool) -> None:
        architecture, self._standardise_statistics = encoder.architecture, encoder.standardise
        guide = Transformer(architecture.guide, min(architecture.size, _GUIDE_SIDE))
        self._guide = guide.to(examples.device, torch.bfloat16 if bf16 else torch.float32)
        sample = torch.linspace(0, len(examples) - 1, min(len(examples), _MEASURED_PICTURES)).long()
        self._standardise_maps = nn.ModuleList()
        for level in zip(*(guide(examples.pictures(indices)) for indices in sample.split(16)), strict=True):
            standardise = Standardise(level[0].shape[1]).to(examples.device)
            standardise.fit(torch.cat(level))
            self._standardise_maps.append(standardise)
        samples = encoder.standardise(thinned(survey.statistics))
        self._to_traits = within_class_damping(samples, thinned(examples.labels), 1.0)

    def guide_loss(
        self, translated: Tensor, subject: Tensor, targets: Tensor, target_subject: Tensor
    ) -> Tensor:
        """Likeness to a transformer, which weighs shape more than the backbone does: of parts, and in all."""
        ours, theirs = self._maps(translated), self._maps(targets)
        whole = cosine_loss(total_over(subject, ours), total_over(target_subject, theirs))
        return parts_loss(ours, subject, theirs, target_subject) + _WHOLE_AGAINST_PARTS * whole

    def traits_loss(self, statistics: Tensor, target_statistics: Tensor) -> Tensor:
        """Likeness in the backbone's statistics, with the directions that vary within a class damped."""
        both = self._standardise_statistics(torch.cat([statistics, target_statistics])) @ self._to_traits
        return cosine_loss(*both.chunk(2))

    def _maps(self, pictures: Tensor) -> list[Tensor]:
        maps = self._guide(pictures)
        return [standardise(x) for standardise, x in zip(self._standardise_maps, maps, strict=True)]
