"""A fitted model trained on, with every topic in its place."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pyarrow as pa
import torch
from numpy.typing import NDArray

from sentopic.core.model.corpus import Sample
from sentopic.core.model.novelty import new_subjects
from sentopic.core.model.partition import choose_topics, partition_documents
from sentopic.core.model.resume import Way, resume
from sentopic.core.model.sentence_model import SentenceModel
from sentopic.core.model.trainer import Step
from sentopic.core.topics.guiding import guided_births
from sentopic.core.topics.succession import match, overlaps
from sentopic.core.topics.topic_model import TopicModel
from sentopic.core.topics.train import Training, described

_MOST_REGROUPED, _MOST_MOVED = 0.015, 0.03  # of the past's sentences, in a night without a birth
_WEIGHTS_OF_A_NIGHT = (1, 0.3, 0.05)
_LEAST_SIZE_TO_COUNT = 1 / 3  # of the mean size of a fresh fit's topics


class Continuation:
    """`current`, with the words of `sentences` added, and ready to be trained on them."""

    def __init__(self, current: TopicModel, sentences: pa.Table, seed: int) -> None:
        self._current, self._sentences, self._seed = current, sentences, seed
        counts = current.sentence_etm.word_counts.sum(dim=0).cpu().numpy()
        self._lexicon, columns = current.lexicon.grown(sentences, counts)
        self._model = current.sentence_etm.with_words(columns, self._lexicon.vocabularies)
        centre = current.model.centre
        self._sample = Sample(self._lexicon.training_corpus(sentences), centre.device, centre)

    def night(self, night: int, first_nights: Mapping[int, int], is_whole: bool) -> tuple[Training, dict[int, int]]:
        """With a topic for each new subject, and `first_nights`, as in `Memory`, with theirs added.

        `is_whole` says that the sentences are all that the store has.
        """
        nights, corpus = self._lexicon.subject_matter(self._sentences)["night"].to_numpy(), self._sample.corpus
        by_article = nights[np.cumsum(corpus.lengths) - 1]
        by_row = [first_nights.get(topic_id, 0) for topic_id in self._current.registry.row_ids]
        subjects = new_subjects(self._sample.document_means, by_article, self._model.gaussians.means, by_row)
        by_row += [int(by_article[members].min()) for members in subjects]
        newcomers, is_past = [members[corpus.document_numbers()] for members in subjects], nights < night
        # A young topic has few sentences. A cluster of the past that lacks a topic would take it over.
        barred = nights[:, None] < by_row
        before = self._model.rows_of(self._sample)
        for row, topic in enumerate(self._current.registry.by_row):
            if topic.guide:  # and this one would drift from its guide
                barred[:, row] |= is_past & (before != row)
        ways = [Way(weights=np.float32(weight) * ~is_past, barred=barred) for weight in _WEIGHTS_OF_A_NIGHT]
        if is_whole:
            may_regroup = self._model.preset.starts_from_documents
            ways.insert(0, Way(most_regrouped=int(_MOST_REGROUPED * is_past.sum()) * may_regroup, barred=barred))

        for way in ways:  # ever more cautious
            model, history = resume(self._model, self._sample, self._seed, newcomers, way)
            rows = model.rows_of(self._sample)
            if newcomers or (rows != before)[is_past].sum() <= _MOST_MOVED * is_past.sum():
                break
        training = self._described(model, history, rows, are_news=True)
        by_id = zip(training.topic_model.registry.row_ids, by_row, strict=True)
        return training, {topic_id: first for topic_id, first in by_id if first}

    def grown(self, n_sentences: int) -> Training | None:
        """With as many topics as a fresh fit would choose for `n_sentences`, unless it has them already."""
        rows, wanted = self._model.rows_of(self._sample), choose_topics(self._sample, n_sentences, self._seed)
        # A topic left over from a few early articles must not hold the place of a subject.
        room = wanted - int((np.bincount(rows) >= _LEAST_SIZE_TO_COUNT * len(rows) / wanted).sum())
        if room <= 0:
            return None
        fresh = partition_documents(self._sample, wanted, torch.Generator().manual_seed(self._seed)).cpu().numpy()
        overlap = overlaps(rows, fresh, (self._model.shape.n_topics, fresh.max() + 1))
        unmatched = sorted(set(np.unique(fresh).tolist()) - set(match(overlap)), key=lambda row: -overlap[:, row].sum())
        by_row = self._current.registry.by_row  # a guided topic is as broad as its user wants it
        unmatched = [row for row in unmatched if not by_row[overlap[:, row].argmax()].guide]
        if not unmatched:
            return None
        newcomers = [fresh == row for row in unmatched[:room]]
        model, history = resume(self._model, self._sample, self._seed, newcomers)
        return self._described(model, history, model.rows_of(self._sample))

    def _described(
        self, model: SentenceModel, history: list[Step], rows: NDArray[np.int64], are_news: bool = False
    ) -> Training:
        inherited = {row: row for row in range(self._model.shape.n_topics)}
        trained = replace(self._current, lexicon=self._lexicon, model=model)
        guided = guided_births(trained, range(len(inherited), model.shape.n_topics))
        registry, events = described(
            trained, self._sentences, self._sample, rows, inherited, self._current, guided, keeps_status=True
        )
        registry = registry.with_news(event.topic_id for event in events if are_news)
        return Training(replace(trained, registry=registry), events, history, self._sentences)
