"""The topics' colours. A theme has a range of hues, and topics next to each other differ in lightness."""

import math
from collections.abc import Sequence
from itertools import accumulate, pairwise

import numpy as np

NEUTRAL = "#9a9891"

_FIRST_HUE = 255  # blue
_BETWEEN_THEMES = 2.2  # as a multiple of the step between the hues within one
_LIGHTNESS = 0.63, 0.77, 0.5
_CHROMA = 0.15

# Björn Ottosson's Oklab, in which equal steps look about equal.
_TO_CONES = np.array([[1, 0.3963378, 0.2158038], [1, -0.1055613, -0.0638542], [1, -0.0894842, -1.2914855]])
_TO_RGB = np.array([
    [4.0767417, -3.3077116, 0.2309699], [-1.2684380, 2.6097574, -0.3413194], [-0.0041961, -0.7034186, 1.7076147]
])  # fmt: skip


def colours(themes: Sequence[int]) -> list[str]:
    """One for each topic, given its theme, in the order of the hierarchy."""
    steps = [1 if one == other else _BETWEEN_THEMES for one, other in pairwise(themes)]
    places, circle = accumulate(steps, initial=0.0), sum(steps) + _BETWEEN_THEMES
    return [
        _colour(_LIGHTNESS[number % len(_LIGHTNESS)], _FIRST_HUE + 360 * place / circle)
        for number, place in zip(range(len(themes)), places, strict=False)
    ]


def _colour(lightness: float, hue: float) -> str:
    """As vivid as `_CHROMA`, or as a screen can show."""
    for chroma in np.linspace(_CHROMA, 0, 16):
        lab = lightness, chroma * math.cos(math.radians(hue)), chroma * math.sin(math.radians(hue))
        linear = _TO_RGB @ (_TO_CONES @ lab) ** 3
        if linear.min() >= 0 and linear.max() <= 1:
            break
    rgb = np.where(linear > 0.0031308, 1.055 * linear ** (1 / 2.4) - 0.055, 12.92 * linear)
    return "#" + bytes(round(255 * part) for part in rgb).hex()
