"""One sample, one vocabulary and one set of held-out articles, on which any recipe can be scored."""

from collections.abc import Mapping
from statistics import fmean

import numpy as np
import pyarrow as pa

from sentopic.core.evaluation.agreement import agreement
from sentopic.core.evaluation.completion import completion_perplexity, halves
from sentopic.core.evaluation.meter import metered
from sentopic.core.evaluation.scores import Map, Scores, Trial, TriedTopic
from sentopic.core.hardware import best_device
from sentopic.core.model.catalogue import KINDS
from sentopic.core.model.corpus import Sample
from sentopic.core.shards import document_numbers
from sentopic.core.topics import metrics
from sentopic.core.topics.describe import Describer
from sentopic.core.topics.lexicon import Lexicon
from sentopic.core.topics.recipe import Recipe
from sentopic.core.topics.terms import Terms
from sentopic.core.topics.train import fit_recipe

_ONE_HELD_OUT_IN = 10
_WINDOW_TERMS = 20
_SENTENCES_TO_WARM_UP = 40
_MAPPED_SENTENCES, _MAP_DIMENSIONS, _MAP_NEIGHBOURS = 2500, 50, 30


class Bench:
    """`sampled` stands for a corpus of `n_sentences`. `labels` are the user's own, by doc_id."""

    def __init__(self, sampled: pa.Table, n_sentences: int, seed: int, labels: Mapping[str, str] = {}) -> None:
        random, article = np.random.default_rng(seed), document_numbers(sampled)
        order = random.permutation(article[-1] + 1)
        is_held_out = np.isin(article, order[: len(order) // _ONE_HELD_OUT_IN])
        seen = sampled.filter(~is_held_out)
        lexicon = Lexicon.learn(seen)
        sentences = lexicon.subject_matter(seen)

        self._n_sentences = n_sentences
        self._sample = Sample(lexicon.training_corpus(seen), best_device())
        self._terms = Terms(sentences, lexicon)
        self._halves = halves(lexicon.training_corpus(sampled.filter(is_held_out)))
        self._articles = article[~is_held_out][~lexicon.is_boilerplate(seen)]
        self._labels = np.array([labels.get(doc_id) for doc_id in sentences["doc_id"].to_pylist()], object)
        self._mapped = random.permutation(len(sentences))[:_MAPPED_SENTENCES]

    def trial(self, recipe: Recipe, twice: bool = False) -> Trial:
        """Fitted `twice`, with the next seed, it has a steadiness too."""
        sample, kind = self._sample, KINDS[recipe.name]
        self._warm_up(recipe)
        with metered() as cost:
            model, *_ = fit_recipe(sample, recipe, self._n_sentences)
        rows, n_rows, steadiness = model.rows_of(sample), model.shape.n_topics, None
        subjects = [row for row in range(n_rows) if row != model.outlier_row]
        if twice:
            again = {"seed": recipe.seed + 1, "n_topics": recipe.n_topics or len(subjects)}
            rival, *_ = fit_recipe(sample, recipe.model_copy(update=again), self._n_sentences)
            steadiness = metrics.steadiness(rows, rival.rows_of(sample))

        describer = Describer(sample, self._terms, kind.wording)
        lists = describer.top_terms(rows, n_rows)
        scored = [lists[row] for row in subjects]
        text_lengths = np.bincount(sample.corpus.document_numbers()[self._terms.sentence])
        is_labelled = self._labels.astype(bool)
        scores = Scores(
            model=recipe.name,
            n_topics=len(subjects),
            is_auto=recipe.n_topics is None,
            npmi=fmean(map(describer.coherence, scored)),
            c_v=fmean(
                metrics.window_coherence([top.term for top in tops[:_WINDOW_TERMS]], self._terms.term, text_lengths)
                for tops in scored
            ),
            diversity=metrics.diversity([[top.spelling.lower for top in tops] for tops in scored]),
            perplexity=completion_perplexity(model, self._halves),
            n_held_out=len(self._halves.first.lengths),
            outliers=float(np.mean(rows == model.outlier_row)),
            n_fitted=kind.n_fitted(len(rows)),
            seconds=round(cost.seconds, 2),
            memory_mb=round(cost.n_bytes / 1e6),
            steadiness=steadiness,
            **agreement(*(own[is_labelled] for own in (self._labels, self._articles, rows))),
        )
        profiles = describer.profiles(lists, rows, outlier_row=model.outlier_row)
        topics = [
            TriedTopic(profile.label, profile.description.top_words, size / len(rows), profile.holds_outliers)
            for profile, size in zip(profiles, np.bincount(rows, minlength=n_rows).tolist(), strict=True)
        ]
        return Trial(scores, topics, rows[self._mapped].tolist())

    def _warm_up(self, recipe: Recipe) -> None:
        """Or a trial's cost would hang on what its worker has already imported and compiled."""
        corpus = self._sample.corpus
        worded = np.flatnonzero(corpus.document_words().sum(axis=1))
        few = corpus.take(worded[: np.cumsum(corpus.lengths[worded]).searchsorted(_SENTENCES_TO_WARM_UP) + 1])
        fit_recipe(Sample(few, self._sample.x.device), recipe.model_copy(update={"n_topics": 1}), len(few))

    def map(self) -> Map:
        """By t-SNE of the embeddings, in which no model has a say."""
        from sklearn.decomposition import PCA  # a sweep draws no map
        from sklearn.manifold import TSNE

        x = self._sample.x[self._mapped].cpu().numpy()
        if len(x) > _MAP_NEIGHBOURS:
            x = PCA(min(_MAP_DIMENSIONS, *x.shape), random_state=0).fit_transform(x)
            x = TSNE(perplexity=_MAP_NEIGHBOURS, max_iter=500, random_state=0).fit_transform(x)
        return Map(x[:, :2].tolist(), self._labels[self._mapped].tolist())
