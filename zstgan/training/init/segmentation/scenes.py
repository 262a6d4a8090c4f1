"""Copy-paste scenes (Ghiasi et al., 2021): subjects of every size, alone or in groups, among other things."""

import math
import random
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from zstgan.training.augmentation import hue_turned, warped

UNKNOWN = -1
"""The id of foreground whose instances nobody has told apart."""

_COUNTS = (0, 0, 1, 1, 1, 2, 2, 3, 4, 6, 9, 13, 20, 28)
_REAL_SHARE = 0.25
_OWN_BACKGROUND_SHARE = 0.3
_DECOY_SHARE = 0.1
_SURROUNDED_SHARE = 0.5
_DOUBTED_SHARE = 0.35
_GROUP_SHARE = 0.25
_WRAPPED_SHARE = 0.5
_PALE_SHARE = 0.15
_FLAPPING_SHARE = 0.2
_DEFOCUSED_SHARE = 0.2
_SMALLEST = 14  # pixels


class Labels(NamedTuple):
    """The teachers' labels for N training images, on the CPU."""

    layers: Tensor
    """[N, 5, size, size] bytes: the colours, the mask of all subjects, and that of the main one."""
    parts: Tensor
    """[N, parts, size / 8, size / 8] bytes."""
    singleness: Tensor


class Scene(NamedTuple):
    image: Tensor
    mask: Tensor
    ids: Tensor
    """Of each pixel's instance, from 1."""
    parts: Tensor
    """All zero where they are not asked for: on a subject that is far from filling a crop."""


class Scenes:
    def __init__(self, labels: Labels, others: Tensor, rng: random.Random) -> None:
        """`others` are [N, side, side, 3] bytes of photos with no subject. There may be none."""
        self._labels, self._others, self._rng = labels, others, rng
        self.groups: list[Tensor] = []
        """Real photos of groups, as [5, side, side] bytes: the colours, the mask, and each id plus one."""
        self._size = labels.layers.shape[2]
        main = labels.layers[:, 4, ::2, ::2] > 127
        self._is_single = labels.singleness >= labels.singleness.quantile(_DOUBTED_SHARE)
        at_edge = (
            torch.cat([main[:, 0], main[:, -1], main[:, :, 0], main[:, :, -1]], dim=1).float().mean(dim=1)
        )
        is_whole = at_edge <= max(0.04, float(at_edge.quantile(0.3)))
        usable = (self._is_single & is_whole & main.flatten(1).any(dim=1)).nonzero()[:, 0]
        self._cutouts = usable.tolist() or list(range(len(main)))

    def batch(self, count: int, side: int, device: torch.device) -> Scene:
        scenes = [self._scene(side) for _ in range(count)]
        batch = Scene(*(torch.stack(layer).to(device) for layer in zip(*scenes, strict=True)))
        return batch._replace(image=batch.image.contiguous(memory_format=torch.channels_last) * 2 - 1)

    def _scene(self, side: int) -> Scene:
        rng = self._rng
        if self.groups and rng.random() < _GROUP_SHARE:
            scene = self._real_group(side)
            if rng.random() < _WRAPPED_SHARE:
                self._add_occluder(scene, rng.uniform(0.1, 0.3) * side)
        elif rng.random() < _REAL_SHARE:
            scene = self._real(side, rng.choice((rng.uniform(0.8, 1.2), rng.uniform(1, 1.8))))
        else:
            is_own = rng.random() < _OWN_BACKGROUND_SHARE
            scene = self._real(side, rng.uniform(1, 1.5)) if is_own else self._empty(side)
            self._add_group(scene, rng.choice(_COUNTS))
            for _ in range(rng.choice((0, 0, 0, 1, 2))):
                self._add_occluder(scene, rng.choice((rng.uniform(1, 7), rng.uniform(5, 35))))
        return scene._replace(image=self._exposed(scene.image))

    def _real(self, side: int, zoom: float) -> Scene:
        rng, row = self._rng, self._rng.randrange(len(self._is_single))
        scale = min(side / self._size / zoom, 1.15)
        across, down = (rng.uniform(-1, 1) * abs(1 - scale) for _ in range(2))
        view = _view(scale, scale, rng.gauss(0, 0.08), rng.choice((-1, 1)), across, down)
        layers = _warped(self._labels.layers[row] / 255, view, (side, side), "border")
        ids = torch.where(layers[3] > 0.5, UNKNOWN, 0)
        ids.masked_fill_((layers[4] > 0.5) & self._is_single[row], 1)
        parts = _warped(self._labels.parts[row] / 255, view, (side // 8, side // 8), "border")
        return Scene(layers[:3], layers[3:4], ids, parts)

    def _real_group(self, side: int) -> Scene:
        rng, layers = self._rng, self._rng.choice(self.groups)
        scale = min(1, side / layers.shape[1] * rng.uniform(0.35, 1.4))
        inside = (layers[3, ::8, ::8] > 127).nonzero().flip(1) * 16 / layers.shape[1] - 1
        centre = rng.choice(inside.tolist() or [[0, 0]])
        across, down = (min(max(at + rng.gauss(0, 0.3 * scale), scale - 1), 1 - scale) for at in centre)
        view = _view(scale, scale, 0, rng.choice((-1, 1)), across, down)
        grid = F.affine_grid(view[None], [1, 1, side, side], align_corners=False)
        ids = F.grid_sample(layers[None, 4:].float(), grid, "nearest", "border", False)[0, 0].long() - 1
        colours, mask = _warped(layers[:4] / 255, view, (side, side), "border").split(3)
        parts = torch.zeros(self._labels.parts.shape[1], side // 8, side // 8)
        return Scene(colours.lerp(_paled(colours, self._paleness()), mask), mask, ids, parts)

    def _paleness(self, share: float = _PALE_SHARE) -> float:
        """White and pastel subjects are common in photos, and hard to tell from white cloth and paper."""
        return self._rng.uniform(0.6, 1) * (self._rng.random() < share)

    def _empty(self, side: int) -> Scene:
        parts = torch.zeros(self._labels.parts.shape[1], side // 8, side // 8)
        ids = torch.zeros(side, side, dtype=torch.long)
        return Scene(self._other_thing(side), torch.zeros(1, side, side), ids, parts)

    def _other_thing(self, side: int) -> Tensor:
        """A background: a crop of one of the other photos, or the emptiest of a few training corners."""
        rng, layers = self._rng, self._labels.layers
        if len(self._others) and rng.random() < 0.8:
            photo = self._others[rng.randrange(len(self._others))].permute(2, 0, 1)
            extent = round(photo.shape[1] * min(1, rng.uniform(0.2, 1.3)))
            top, left = (rng.randint(0, photo.shape[1] - extent) for _ in range(2))
            window = photo[:, top : top + extent, left : left + extent]
        else:
            extent = round(self._size * rng.uniform(0.25, 0.45))
            ends = (slice(extent), slice(-extent, None))
            corners = [
                layers[rng.randrange(len(layers)), :, rng.choice(ends), rng.choice(ends)] for _ in range(12)
            ]
            window = min(corners, key=lambda corner: int(corner[3].sum()))[:3]
        image = F.interpolate(window[None] / 255, side, mode="bilinear")[0]
        if rng.random() < _DEFOCUSED_SHARE:  # Or else blur would be a clue to a subject.
            image = _blurred(image, rng.randint(2, 8))
        return _paled(image, self._paleness(2 * _PALE_SHARE))

    def _add_group(self, scene: Scene, count: int) -> None:
        rng, side = self._rng, len(scene.ids)
        largest = 1.25 * side / max(count, 1) ** 0.36
        length = rng.choice(
            (_SMALLEST * (largest / _SMALLEST) ** rng.random(), largest * rng.uniform(0.4, 1))
        )
        reach = min(rng.choice((0.2, 0.3, 0.3, 0.7)) * length * count**0.5, 0.4 * side)
        middle = [side * rng.uniform(0.25, 0.75) for _ in range(2)]
        places = [[rng.gauss(at, reach) for at in middle] for _ in range(count)]
        lengths = [max(_SMALLEST, length * rng.uniform(0.65, 1.2)) for _ in places]
        if count and rng.random() < 0.25:  # As a crop shows it: one subject in the middle, among its like.
            lengths = [self._size * rng.uniform(0.6, 0.9) for _ in range(min(count, 6))]
            angles = [rng.uniform(0, math.tau) for _ in lengths]
            places = [
                [side / 2 + 0.8 * lengths[0] * f(angle) for f in (math.cos, math.sin)] for angle in angles
            ]
            places[rng.choice((-1, rng.randrange(len(places))))] = [side / 2, side / 2]
        elif count == 1 and rng.random() < 0.5:  # One that fills the frame.
            lengths, places = (
                [side * rng.uniform(0.8, 1.15)],
                [[rng.gauss(side / 2, side / 20) for _ in range(2)]],
            )
        # A bunch is often of one sort.
        row, sameness = rng.choice(self._cutouts), rng.choice((0.0, 0.7, 1.0))
        tint = rng.gauss(0, 1) * (rng.random() < 0.15), self._paleness()
        for number, (place, extent) in enumerate(zip(places, lengths, strict=True), 2):
            row = row if rng.random() < sameness else rng.choice(self._cutouts)
            self._paste(scene, row, place, extent, tint, number)

    def _paste(
        self,
        scene: Scene,
        row: int,
        place: list[float],
        length: float,
        tint: tuple[float, float],
        number: int,
    ) -> None:
        rng, side, layers = self._rng, len(scene.ids), self._labels.layers[row]
        rows, columns = ((layers[4] > 127).any(dim=axis).nonzero()[:, 0] for axis in (1, 0))
        if not len(rows):
            return
        zoom = min(length / int(max(len(rows), len(columns))), 2.5)
        window = [
            (max(0, int(at - 0.65 * length) // 8), min(side // 8, int(at + 0.65 * length) // 8 + 1))
            for at in place
        ]
        (left, right), (top, bottom) = window
        if right <= left or bottom <= top:
            return
        turn = rng.choice((rng.gauss(0, 0.3), rng.gauss(0, 0.3), rng.gauss(0, 1.2)))
        squash, mirror = rng.choice((1, rng.uniform(0.65, 1))), rng.choice((-1, 1))
        view = _view(1, 1 / squash, turn, mirror, 0, 0)
        # From the window's coordinates to the scene's pixels about `place`, and from there to the source's.
        to_source = view[:, :2] * 2 / (zoom * self._size)
        centre = torch.stack([(axis[0] + axis[-1] + 1) / self._size - 1 for axis in (columns, rows)])
        offset = torch.tensor([4 * (left + right) - place[0], 4 * (top + bottom) - place[1]])
        view[:, :2] = to_source * torch.tensor([4 * (right - left), 4 * (bottom - top)])
        view[:, 2] = centre + to_source @ offset

        source = layers / 255
        if (factor := int(1.4 / zoom)) > 1:
            source = F.interpolate(source[None], self._size // factor, mode="area")[0]
        cells = (bottom - top, right - left)
        patch = _warped(source, view, (8 * cells[0], 8 * cells[1]), "zeros")
        if is_blurred := rng.random() < 0.12:
            patch = _blurred(patch, max(2, round(length * rng.uniform(0.01, 0.04))))
        colours, everyone, own = patch[:3], patch[3:4], patch[4:]
        alpha = own if is_blurred else (1.6 * own - 0.5).clamp(0, 1)
        area = (..., slice(8 * top, 8 * bottom), slice(8 * left, 8 * right))
        if rng.random() < _DECOY_SHARE:
            # Another thing in a subject's outline, so that a pasted edge is no clue.
            colours = self._other_thing(max(patch.shape[1:]))[:, : patch.shape[1], : patch.shape[2]]
            number = 0
        if rng.random() < _FLAPPING_SHARE:
            # A blurred wing lets the background through, and is still the subject's.
            colours, alpha = self._flapping(torch.cat([colours * alpha, alpha])).split(3)
            colours = colours + (1 - alpha) * scene.image[area]
            own = alpha = (3 * alpha - 0.3).clamp(0, 1)
        elif number and rng.random() < _SURROUNDED_SHARE / (1 + number / 6):
            # Some of its own background comes along, for a real edge.
            inside = _warped(torch.ones(1, 32, 32), view * 1.04, (8 * cells[0], 8 * cells[1]), "zeros")
            around = (4 * _blurred(own, max(2, round(length / 20)))).clamp(max=1)
            alpha = torch.maximum(own, around * inside * (1 - everyone))
        hue, paleness = tint
        if hue:
            colours = hue_turned(colours[None], torch.tensor([[hue]]))[0].clamp(0, 1)
        colours = _paled(colours, paleness)

        own = torch.minimum(own, alpha) * (number > 0)
        scene.image[area].lerp_(
            colours ** rng.choice((1, 1, rng.uniform(0.7, 2))) * rng.choice((1, 1, rng.uniform(0.3, 1.1))),
            alpha,
        )
        scene.mask[area].mul_(1 - alpha).add_(own)
        scene.ids[area].masked_fill_(alpha[0] > 0.5, 0).masked_fill_(own[0] > 0.5, number)
        knows_parts = length > 0.55 * self._size and abs(turn) < 0.6 and number > 0
        parts = _warped(self._labels.parts[row] / 255, view, cells, "border") * knows_parts
        scene.parts[:, top:bottom, left:right].lerp_(parts, F.avg_pool2d(alpha, 8))

    def _flapping(self, layers: Tensor) -> Tensor:
        """Motion blur of one half, which turns about the middle during the exposure."""
        reach, angle = self._rng.uniform(0.08, 0.35), self._rng.uniform(0, math.tau)
        views = torch.stack([_view(1, 1, reach * step / 5, 1, 0, 0) for step in range(-5, 6)])
        blurred = warped(layers.expand(len(views), -1, -1, -1), views, padding="zeros").mean(dim=0)
        y, x = (torch.linspace(-6, 6, extent) for extent in layers.shape[1:])
        return layers.lerp(blurred, (x * math.cos(angle) + y[:, None] * math.sin(angle)).clamp(0, 1))

    def _add_occluder(self, scene: Scene, half_width: float) -> None:
        """A strip of something else, such as a branch, a finger, a sleeve or some paper."""
        rng, side = self._rng, len(scene.ids)
        angle = rng.uniform(0, math.pi)
        x, y = (torch.arange(side) - side * rng.random() for _ in range(2))
        along = x * math.cos(angle) + y[:, None] * math.sin(angle)
        across = y[:, None] * math.cos(angle) - x * math.sin(angle) + along.square() * rng.gauss(0, 0.002)
        taper = 1 - (along / (side * rng.uniform(0.15, 1))).square()
        alpha = (half_width * taper - across.abs()).clamp(0, 1)[None]
        scene.image.lerp_(self._other_thing(side), alpha)
        scene.mask.mul_(1 - alpha)
        scene.ids.masked_fill_(alpha[0] > 0.5, 0)

    def _exposed(self, image: Tensor) -> Tensor:
        """Randomises blur, saturation and exposure. Blur matches the enlarged crop of a small subject."""
        rng = self._rng
        if rng.random() < 0.15:
            small = F.interpolate(image[None], scale_factor=rng.uniform(0.2, 0.6), mode="area")
            image = F.interpolate(small, image.shape[1:], mode="bilinear")[0]
        image = torch.lerp(image.mean(dim=0), image, rng.choice((1, rng.uniform(0.45, 1.25))))
        gains = torch.tensor([rng.gauss(1, 0.04) for _ in range(3)]) * rng.choice(
            (1, rng.uniform(0.8, 1.2), rng.uniform(0.4, 1.3))
        )
        return (image * gains[:, None, None] + rng.choice((0, rng.uniform(-0.05, 0.15)))).clamp(0, 1)


def _view(width: float, height: float, turn: float, mirror: int, across: float, down: float) -> Tensor:
    cos, sin = math.cos(turn), math.sin(turn)
    return torch.tensor(
        [[mirror * width * cos, -width * sin, across], [mirror * height * sin, height * cos, down]]
    )


def _warped(layers: Tensor, view: Tensor, size: tuple[int, int], padding: str) -> Tensor:
    return warped(layers[None], view[None], size, padding)[0]


def _paled(colours: Tensor, share: float) -> Tensor:
    return colours.lerp(colours.amax(dim=0) ** 0.6, share) if share else colours


def _blurred(layers: Tensor, radius: int) -> Tensor:
    small = F.avg_pool2d(layers[None], radius, ceil_mode=True)
    small = F.avg_pool2d(F.pad(small, (1, 1, 1, 1), "replicate"), 3, 1)
    return F.interpolate(small, scale_factor=float(radius), mode="bilinear")[
        0, :, : layers.shape[1], : layers.shape[2]
    ]
