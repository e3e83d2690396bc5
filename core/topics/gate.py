"""Whether a night's model may replace the current one."""

import numpy as np
import pyarrow as pa
import torch
from numpy.typing import NDArray

from sentopic.core.topics.topic_model import TopicModel
from sentopic.core.topics.verdict import NOT_FINITE, Verdict


def judge(current: TopicModel, candidate: TopicModel, held_out: pa.Table) -> Verdict:
    """Articles are paired, and not sentences, because those of one article are far from independent."""
    n_articles = int((held_out["sentence_index"].to_numpy() == 0).sum())
    if not all(tensor.isfinite().all() for tensor in candidate.model.tensors().values()):
        return NOT_FINITE
    if not n_articles:
        return Verdict(0, 0, 0)
    boilerplate = current.lexicon.boilerplate + candidate.lexicon.boilerplate  # both must judge the same sentences
    gains = _log_likelihoods(candidate, held_out, boilerplate) - _log_likelihoods(current, held_out, boilerplate)
    error = gains.std(ddof=1) / n_articles**0.5 if n_articles > 1 else np.inf
    return Verdict(n_articles, float(gains.mean()), float(error))


def _log_likelihoods(topic_model: TopicModel, sentences: pa.Table, boilerplate: list[str]) -> NDArray[np.float64]:
    """For each article, the mean over its sentences."""
    model, lexicon = topic_model.sentence_etm, topic_model.lexicon.model_copy(update={"boilerplate": boilerplate})
    corpus, _ = lexicon.corpus(sentences)
    sums = [batch.sum_by_document(model.gaussians.log_likelihood(batch.x)) for batch in corpus.batches(model.centre)]
    return np.asarray(torch.cat(sums).double().cpu().numpy() / corpus.lengths)
