"""A first topic for each sentence, and how many topics a corpus holds. Both come from clustering its articles."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from sentopic.core.model.clustering import Points, cluster, coarsenings, settle, sums_by
from sentopic.core.model.corpus import Sample, sum_rows
from sentopic.core.model.k_means import k_means
from sentopic.core.model.spectrum import spectrum

_LONGEST_PIECE = 64  # sentences; a long article may change its subject
_SHARE_OF_STRAYS = 0.04
_WEIGHT_OF_A_STRAY = 3
_CLEAR_LEAD = 0.35  # in cosine
_STYLE_DAMPING = 0.3
_DIMENSIONS = 128
_BLOCK = 4096  # sentences, to bound the memory of a step
_PRICE_OF_A_TOPIC = 0.6


def partition_documents(sample: Sample, n_topics: int, generator: torch.Generator) -> Tensor:
    """Each sentence's row. Articles cluster by subject, whereas lone sentences also cluster by style."""
    x = sample.x
    pieces = _pieces(sample.corpus.lengths, at_least=3 * n_topics).to(x.device)
    # The sentences least like their pieces count by themselves, so that filler can gather into a topic.
    strays = likeness_to_rest(x, pieces).argsort(stable=True)[: int(_SHARE_OF_STRAYS * len(x))]
    groups = pieces.index_put((strays,), len(x) + strays).unique(return_inverse=True)[1]
    vectors = sums_by(groups, x) @ _subject_basis(x, pieces)
    vectors[groups[strays]] *= _WEIGHT_OF_A_STRAY
    words = sum_rows(groups.cpu().numpy(), len(vectors), sample.corpus.words)
    rows = cluster(Points(vectors, words, sample.corpus.vocabularies), n_topics, generator)[groups]
    # A sentence that clearly belongs elsewhere moves now, before its article's topic stretches to cover it.
    centres = functional.normalize(sums_by(rows, x), dim=1)
    return torch.cat([
        (block @ centres.T + _CLEAR_LEAD * functional.one_hot(own, len(centres))).argmax(dim=1)
        for block, own in zip(x.split(_BLOCK), rows.split(_BLOCK), strict=True)
    ])  # fmt: skip


def regroup(sample: Sample, rows: Tensor, most: int) -> Tensor:
    """`rows`, with at `most` so many sentences moved to where their articles cluster.

    A model of few articles fits each so closely that training never lets go of one that it has placed wrongly.
    """
    x = sample.x
    pieces = _pieces(sample.corpus.lengths, at_least=1).to(x.device)
    vectors = sums_by(pieces, x) @ _subject_basis(x, pieces)
    main = sums_by(pieces, functional.one_hot(rows).to(x)).argmax(dim=1)
    topics, labels = main.unique(return_inverse=True)
    words = sum_rows(pieces.cpu().numpy(), len(vectors), sample.corpus.words)
    settled = settle(Points(vectors, words, sample.corpus.vocabularies), labels)
    if settled.max() < labels.max():  # a cluster has emptied, and the numbers no longer agree
        return rows
    cosines = functional.normalize(vectors, dim=1) @ functional.normalize(sums_by(settled, vectors), dim=1).T
    gains = (cosines.gather(1, settled[:, None]) - cosines.gather(1, labels[:, None]))[pieces, 0]
    movers = ((settled != labels)[pieces] & (rows == main[pieces])).nonzero()[:, 0]
    movers = movers[gains[movers].argsort(descending=True, stable=True)[:most]]
    return rows.index_put((movers,), topics[settled][pieces[movers]])


def partition_sentences(sample: Sample, n_topics: int, generator: torch.Generator) -> Tensor:
    """Each sentence's row, by plain k-means."""
    return k_means(sample.x, n_topics, generator)


def halve(sample: Sample, members: NDArray[np.int64], generator: torch.Generator) -> NDArray[np.bool_]:
    """Split these sentences of the sample in two, keeping those of one article together."""
    _, lengths = np.unique(sample.corpus.document_numbers()[members], return_counts=True)
    pieces = _pieces(lengths, at_least=6).to(sample.x.device)
    x = sample.x[members]
    return np.asarray(cluster(Points(sums_by(pieces, x - x.mean(dim=0))), 2, generator)[pieces].cpu() == 1)


def most_topics(n_sentences: int) -> int:
    """The limit of `choose_topics`."""
    return min(max(round(n_sentences**0.5 / 2), 1), 200)


def choose_topics(sample: Sample, n_sentences: int, seed: int) -> int:
    """The number of topics past which more tell too little about sentences that had no part in finding them.

    Every second sentence of each article is held out. A clustering of the others scores the mean cosine
    between the held-out halves and their clusters, less a price per topic that falls as the corpus grows.
    """
    pieces = _pieces(sample.corpus.lengths, at_least=2 * most_topics(n_sentences), shortest=4)
    n_topics = _best_count(sample.x, pieces.to(sample.x.device), n_sentences, seed)
    if n_topics == 1:  # the articles do not differ, but their sentences may
        n_topics = _best_count(sample.x, torch.arange(len(sample.x), device=sample.x.device), n_sentences, seed)
    return n_topics


def _best_count(x: Tensor, pieces: Tensor, n_sentences: int, seed: int) -> int:
    projected = x @ _subject_basis(x, pieces)
    is_odd = (torch.arange(len(x), device=x.device) % 2)[:, None]
    seen, held_out = (sums_by(pieces, projected * half) for half in (is_odd, 1 - is_odd))
    lone = (torch.bincount(pieces) == 1)[:, None]  # a headline has no other half, and stands in for its own
    seen, held_out = seen + lone * held_out, held_out + lone * seen
    total = held_out.norm(dim=1).sum().clamp_min(1e-12)

    scores = {}
    for labels in coarsenings(Points(seen), most_topics(n_sentences), 1, torch.Generator().manual_seed(seed)):
        centres = functional.normalize(sums_by(labels, seen), dim=1)
        cosine = float((centres * sums_by(labels, held_out)).sum() / total) if len(centres) > 1 else 0
        scores[len(centres)] = cosine - len(centres) * _PRICE_OF_A_TOPIC / n_sentences**0.5
    return max(scores, key=scores.__getitem__)


def _pieces(lengths: NDArray[np.int64], at_least: int, shortest: int = 1) -> Tensor:
    """Each sentence's piece, when documents are cut evenly, and finely enough to give `at_least` pieces."""
    size = _LONGEST_PIECE
    while size > shortest and np.ceil(lengths / size).sum() < at_least:
        size //= 2
    counts = -(-lengths // size)
    document = np.repeat(np.arange(len(lengths)), lengths)
    position = np.arange(len(document)) - (np.cumsum(lengths) - lengths)[document]
    first_piece = np.cumsum(counts) - counts
    return torch.from_numpy(first_piece[document] + position * counts[document] // lengths[document])


def _subject_basis(x: Tensor, pieces: Tensor) -> Tensor:
    """(dimensions, fewer): where pieces differ most, after damping the ways in which sentences of one piece differ."""
    sums = sums_by(pieces, x)
    within = x.T @ x - sums.T @ (sums / torch.bincount(pieces)[:, None])
    variances, axes = spectrum(within)
    floor = x.norm().square() / x.shape[1] + 1e-12
    damping = axes * (1 + variances / floor) ** -_STYLE_DAMPING
    damped = sums @ damping
    return torch.mm(damping, spectrum(damped.T @ damped)[1][:, :_DIMENSIONS])


def likeness_to_rest(x: Tensor, groups: Tensor) -> Tensor:
    """Each sentence's cosine with the sum of the others in its group; 0 if it is alone."""
    sums = sums_by(groups, x)
    return torch.cat([
        functional.cosine_similarity(rows, sums[group] - rows)
        for rows, group in zip(x.split(_BLOCK), groups.split(_BLOCK), strict=True)
    ])  # fmt: skip
