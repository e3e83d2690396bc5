"""Which topics are only filler: bylines, captions, share bars, "he declined to comment"."""

import numpy as np
import torch
from numpy.typing import NDArray

from sentopic.core.model.corpus import Corpus, Sample, sum_rows
from sentopic.core.model.partition import likeness_to_rest

_FEWEST_ARTICLES = 5
_LEAST_TYPICAL_LIKENESS = 0.1  # below this, articles have no subject that filler could stand out from


def likeness_to_article(sample: Sample) -> NDArray[np.float32]:
    """Each sentence's cosine with the rest of its article."""
    document = torch.from_numpy(sample.corpus.document_numbers()).to(sample.x.device)
    return likeness_to_rest(sample.x, document).cpu().numpy()


def find_background(
    corpus: Corpus, likenesses: NDArray[np.float32], rows: NDArray[np.int64], n_topics: int
) -> NDArray[np.bool_]:
    """Filler is unlike the articles that it stands in, makes up little of them, and is short or formulaic.

    Each sign alone also fits some real subject: an aside, a paragraph of context, a table of figures.
    """
    document = corpus.document_numbers()
    n_others = corpus.lengths[document] - 1
    pairs, group, n_alike = np.unique(document * n_topics + rows, return_inverse=True, return_counts=True)
    signs = (
        likenesses,
        (n_alike[group] - 1) / np.maximum(n_others, 1),
        corpus.words.sum(axis=1),
    )
    judged = n_others > 0
    sizes = np.bincount(rows[judged], minlength=n_topics)
    if not judged.any():
        return sizes > 0
    likeness, share, n_words = (
        np.bincount(rows[judged], sign[judged], n_topics) / np.maximum(sizes, 1) for sign in signs
    )

    def typical(by_topic: NDArray[np.float64]) -> float:
        return float(np.median(by_topic[rows[judged]]))

    stands_out = (likeness < 0.55 * typical(likeness)) & (share < 0.5 * typical(share))
    with_commonest_word = sum_rows(rows[judged], n_topics, corpus.words[judged].sign()).max(axis=1).toarray()
    says_little = (n_words < 0.75 * typical(n_words)) | (with_commonest_word > 0.4 * sizes)
    recurs = np.bincount(pairs % n_topics, minlength=n_topics) >= _FEWEST_ARTICLES
    return np.asarray(stands_out & says_little & recurs & (sizes > 0) & (typical(likeness) >= _LEAST_TYPICAL_LIKENESS))
