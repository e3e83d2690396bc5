"""Which topics are only filler: bylines, captions, share bars, "he declined to comment"."""

import numpy as np
import torch
from numpy.typing import NDArray

from sentopic.core.model.corpus import Corpus, Sample, counts_by
from sentopic.core.model.partition import likeness_to_rest
from sentopic.core.model.words import top_words

_FEWEST_ARTICLES = 5
_LEAST_TYPICAL_LIKENESS = 0.1  # below this, articles have no subject that filler could stand out from


def likeness_to_article(sample: Sample) -> NDArray[np.float32]:
    """Each sentence's cosine with the rest of its article."""
    document = torch.from_numpy(sample.corpus.document_numbers()).to(sample.x.device)
    return likeness_to_rest(sample.x, document).cpu().numpy()


def find_background(
    corpus: Corpus, likenesses: NDArray[np.float32], rows: NDArray[np.int64], n_topics: int
) -> NDArray[np.bool_]:
    """Filler is either inserted into articles on anything, or is talk about nothing in particular.

    Each takes several signs, because any one also fits a real subject: an aside, a table of figures, a small topic.
    """
    document = corpus.document_numbers()
    pairs, pair_of, n_alike = np.unique(document * n_topics + rows, return_inverse=True, return_counts=True)
    n_others = corpus.lengths[document] - 1
    judged = n_others > 0
    sizes = np.bincount(rows[judged], minlength=n_topics)
    if not judged.any() or np.median(likenesses[judged]) < _LEAST_TYPICAL_LIKENESS:
        return np.zeros(n_topics, dtype=bool)

    def against_typical(by_topic: NDArray[np.floating]) -> NDArray[np.floating]:
        return by_topic / max(float(np.median(by_topic[rows[judged]])), 1e-9)

    likeness, share, n_words = (
        against_typical(np.bincount(rows[judged], by_sentence[judged], n_topics) / np.maximum(sizes, 1))
        for by_sentence in (likenesses, (n_alike[pair_of] - 1) / np.maximum(n_others, 1), corpus.words.sum(axis=1))
    )
    counts = counts_by(rows[judged], n_topics, corpus.words[judged].sign())
    top = top_words(counts)[1]
    ownership = against_typical((counts.gather(1, top).sum(1) / counts.sum(0)[top].sum(1).clamp_min(1)).numpy())
    is_formulaic = counts.amax(dim=1).numpy() > 0.4 * sizes

    is_inserted = (likeness < 0.55) & (share < 0.5) & ((n_words < 0.75) | is_formulaic)
    is_vague = (likeness < 0.8) & (n_words < 0.65) & (ownership < 0.5)
    recurs = np.bincount(pairs % n_topics, minlength=n_topics) >= _FEWEST_ARTICLES
    return np.asarray((is_inserted | is_vague) & recurs & (sizes > 0))
