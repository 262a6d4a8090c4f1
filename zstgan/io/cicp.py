"""Colour that is given by the code points of ITU-T H.273, as in nclx and cICP, or by a PNG's cHRM."""

from collections.abc import Mapping
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from PIL import Image

PQ, HLG = 16, 18

_D65 = (0.3127, 0.329)
# The x and y of white, red, green and blue.
_SRGB = (*_D65, 0.64, 0.33, 0.3, 0.6, 0.15, 0.06)
_PRIMARIES = {
    5: (*_D65, 0.64, 0.33, 0.29, 0.6, 0.15, 0.06),
    6: (*_D65, 0.63, 0.34, 0.31, 0.595, 0.155, 0.07),
    9: (*_D65, 0.708, 0.292, 0.17, 0.797, 0.131, 0.046),
    11: (0.314, 0.351, 0.68, 0.32, 0.265, 0.69, 0.15, 0.06),
    12: (*_D65, 0.68, 0.32, 0.265, 0.69, 0.15, 0.06),
}
_GAMMAS = {4: 2.2, 5: 2.8, 8: 1.0, 17: 2.6}
_WHITE_NITS, _HLG_NITS, _PQ_NITS = 203, 1000, 10_000  # ITU-R BT.2408 and BT.2100.
_KNEE, _PEAK_PERCENTILE = 0.5, 99.9
_SAMPLE_SIDE, _BAND_PIXELS = 256, 1 << 20

Floats = NDArray[np.floating[Any]]
Levels = NDArray[np.uint8] | NDArray[np.uint16]


class ColourSpace(NamedTuple):
    chromaticities: tuple[float, ...]
    transfer: int | None = None
    """Browsers show the transfer functions of SDR video as sRGB's."""

    @classmethod
    def of(cls, info: Mapping[Any, Any]) -> Self | None:
        """Reads it from an image's `info`. None if it is sRGB, or if an ICC profile takes precedence."""
        tags = info.get("nclx_profile") or {}
        transfer = tags.get("transfer_characteristics")
        if info.get("icc_profile") and transfer not in (PQ, HLG):
            return None
        points = _SRGB if tags or "srgb" in info else info.get("chromaticity", _SRGB)
        points = _PRIMARIES.get(tags.get("color_primaries", 1), points)
        if len(points) != len(_SRGB) or min(points) <= 0 or np.allclose(points, _SRGB, atol=0.005):
            return cls(_SRGB, transfer) if transfer in (PQ, HLG, *_GAMMAS) else None
        return cls(points, transfer)

    def to_srgb(self, pixels: Levels) -> Image.Image:
        """HDR keeps its shadows and mid-tones. Its highlights are rolled off to fit below white."""
        result, step = np.empty(pixels.shape, np.uint8), max(1, max(pixels.shape) // _SAMPLE_SIDE)
        rows = max(1, _BAND_PIXELS // pixels.shape[1])
        peak = float(np.percentile(self._light(pixels[::step, ::step]).max(axis=-1), _PEAK_PERCENTILE))
        for band in (slice(top, top + rows) for top in range(0, len(pixels), rows)):
            light = self._light(pixels[band])
            if self.transfer in (PQ, HLG) and peak > 1:
                light *= _roll_off(light.max(axis=-1, keepdims=True), peak)
            light = light.clip(max=1)
            levels = np.where(light <= 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)
            result[band] = np.rint(255 * levels)
        return Image.fromarray(result)

    def _light(self, pixels: Levels) -> Floats:
        """Linear, with sRGB's primaries and with white at 1."""
        signals = np.linspace(0, 1, 1 << 8 * pixels.itemsize)
        light = _linear(signals, self.transfer).astype(np.float32)[pixels]
        to_xyz = _to_xyz(self.chromaticities).astype(np.float32)
        if self.transfer == HLG:  # The display's own gamma of 1.2, on luminance.
            light *= (light @ to_xyz[1])[..., None].clip(min=0) ** 0.2
            light *= _HLG_NITS / _WHITE_NITS
        return np.asarray(light @ np.linalg.solve(_to_xyz(_SRGB), to_xyz).T, np.float32).clip(min=0)


def _linear(signal: Floats, transfer: int | None) -> Floats:
    if transfer == PQ:
        root = signal ** (32 / 2523)
        share = ((root - 107 / 128).clip(min=0) / (2413 / 128 - 2392 / 128 * root)) ** (8192 / 1305)
        return np.asarray(share * _PQ_NITS / _WHITE_NITS)
    if transfer == HLG:
        upper = (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
        return np.where(signal <= 0.5, signal**2 / 3, upper)
    if transfer in _GAMMAS:
        return np.asarray(signal ** _GAMMAS[transfer])
    return np.where(signal <= 0.04045, signal / 12.92, ((signal + 0.055) / 1.055) ** 2.4)


def _to_xyz(chromaticities: tuple[float, ...]) -> Floats:
    """Scaled so that the space's own white is (1, 1, 1)."""
    x, y = np.reshape(chromaticities, (4, 2)).T
    xyz = np.stack([x, y, 1 - x - y])
    primaries = xyz[:, 1:] / xyz[:, :1]
    return np.asarray(primaries * np.linalg.solve(primaries, np.ones(3)))


def _roll_off(brightest: Floats, peak: float) -> Floats:
    """The gain of Reinhard's curve above the knee, which brings `peak` to 1."""
    excess, top = (brightest - _KNEE).clip(min=0) / (1 - _KNEE), (peak - _KNEE) / (1 - _KNEE)
    rolled = _KNEE + (1 - _KNEE) * excess * (1 + excess / top**2) / (1 + excess)
    return np.asarray(rolled / brightest.clip(min=_KNEE))
