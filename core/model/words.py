"""Which words mark a topic, and which topics are marked by the same ones."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor
from torch.nn import functional

_LEAST_LOG_RATIO = 0.001  # words that mark no topic, as in a model of one, still rank by frequency
_WORDS_COMPARED = 10
_MOST_WORDS_SHARED = 5


def by_language(normalise: Callable[[Tensor], Tensor], per_word: Tensor, vocabularies: Sequence[int]) -> Tensor:
    """A word competes only with those of its own language. Otherwise it would be evidence for that language."""
    if len(vocabularies) < 2:
        return normalise(per_word)
    return torch.cat([normalise(own) for own in per_word.split(list(vocabularies), dim=-1)], dim=-1)


def frequencies(counts: Tensor, vocabularies: Sequence[int] = ()) -> Tensor:
    return by_language(lambda own: functional.normalize(own, p=1, dim=-1), counts, vocabularies)


def distinctiveness(counts: Tensor, vocabularies: Sequence[int] = ()) -> Tensor:
    """(topics, words) counts -> p ln(p / q), for a word's frequency p in the topic and q overall."""
    ratios = frequencies(counts, vocabularies) / frequencies(counts.sum(dim=0), vocabularies)
    return torch.where(counts > 0, frequencies(counts) * ratios.log().clamp_min(_LEAST_LOG_RATIO), 0)


def top_words(counts: Tensor) -> tuple[Tensor, Tensor]:
    """The weights and columns of each topic's ten most distinctive words."""
    return distinctiveness(counts).topk(min(_WORDS_COMPARED, counts.shape[1]), dim=1)


def near_copies(counts: Tensor) -> Tensor:
    """(topics, topics): whether two different topics share most of their top words."""
    weights, words = top_words(counts)
    listed, columns = words.unique(return_inverse=True)
    lists = counts.new_zeros(len(counts), len(listed)).scatter_(1, columns, (weights > 0).to(counts))
    return (lists @ lists.T).fill_diagonal_(0) > _MOST_WORDS_SHARED


def merging_costs(counts: Tensor) -> Tensor:
    """(topics, topics): about a quarter of the log-likelihood that the words lose if two topics become one."""
    sizes, roots = counts.sum(dim=1).clamp_min(1), frequencies(counts).sqrt()
    return sizes[:, None] * sizes / (sizes[:, None] + sizes) * (1 - roots @ roots.T).clamp_min(0)
