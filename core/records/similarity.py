"""How alike two texts are: exactly for a pair, and by a sketch that finds the pairs worth comparing."""

import re
from zlib import crc32

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import Indel

from sentopic.core.text.clean import UNSPACED

SKETCH_SIZE = 64
_BAND = 4  # so texts that share 70% of their word triples share a band 99 times in 100, and at 20% twice

# SQL for a sketch's bands, as one number each.
BANDS = f"[hash(start, sketch[start : start + {_BAND - 1}]) FOR start IN range(1, {SKETCH_SIZE}, {_BAND})]"

_SPACE_FOR_PUNCTUATION = bytes(byte if byte > 127 or chr(byte).isalnum() else 32 for byte in range(256))
_WIDE_PUNCTUATION = re.compile("[\xa0«»\u2000-\u206f\u3000-\u3003\u3008-\u3011\uff01\uff0c\uff1a\uff1b\uff1f]")
_UNSPACED_CHARACTER = re.compile(f"([{UNSPACED}])")
_FIGURE = re.compile(r"\d+(?:[.,]\d+)*")
_TRIPLES_AT_ONCE = 4096
# Stores hold sketches, so these must never change.
_MULTIPLIERS = np.array([crc32(bytes([number]) * 4) | 1 for number in range(SKETCH_SIZE)], np.uint32)[:, None]
_MIXER = np.uint64(0x9E3779B97F4A7C15)


def words(text: str) -> list[int]:
    """A hash for each word, whatever its case. In Chinese and Japanese each character counts as one."""
    if not text.isascii():
        text = " ".join(_UNSPACED_CHARACTER.split(_WIDE_PUNCTUATION.sub(" ", text)))
    return list(map(crc32, text.lower().encode().translate(_SPACE_FOR_PUNCTUATION).split()))


def sketch(text: str) -> NDArray[np.uint32]:
    """MinHash: two texts agree in about the share of places that they have of their word triples in common."""
    hashes = np.array([0, *words(text), 0, 0], np.uint64)
    triples = (((hashes[:-2] * _MIXER + hashes[1:-1]) * _MIXER + hashes[2:]) * _MIXER >> np.uint64(32)).astype(
        np.uint32
    )
    blocks = (triples[start : start + _TRIPLES_AT_ONCE] for start in range(0, len(triples), _TRIPLES_AT_ONCE))
    least: NDArray[np.uint32] = np.minimum.reduce([(_MULTIPLIERS * block).min(axis=1) for block in blocks])
    return least


def likeness(one: list[int], other: list[int]) -> float:
    """The share of the words of both that they have in common, in the same order."""
    return Indel.normalized_similarity(one, other)


def differ_in_figures(one: str, other: str) -> bool:
    """Whether each has two numbers that the other lacks, as two issues of a daily report do."""
    own, others = (set(_FIGURE.findall(text)) for text in (one, other))
    return min(len(own - others), len(others - own)) >= 2


def containment(one: list[int], other: list[int]) -> float:
    """The share of the shorter text's word triples that the longer has too."""
    shorter, longer = sorted(({*zip(text, text[1:], text[2:], strict=False)} for text in (one, other)), key=len)
    return len(shorter & longer) / max(len(shorter), 1)
