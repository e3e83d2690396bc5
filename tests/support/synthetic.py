"""Corpora of made-up vectors and word counts, whose topics are known."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import torch
from scipy import sparse, stats

from sentopic.core.encoding.storage import as_column
from sentopic.core.model.corpus import Corpus, Sample
from sentopic.core.model.fit import fit
from sentopic.core.model.presets import preset
from sentopic.core.shards import EncodedShard
from sentopic.core.topics import memory
from sentopic.core.topics.recipe import Recipe
from sentopic.core.topics.topic_model import TopicModel
from sentopic.core.topics.train import refit, train
from sentopic.core.topics.update import update

CPU = torch.device("cpu")


def drawn(topics, length, noise=1.0):
    """Documents of `length` sentences on these topics. Each topic has a centre in 48 dimensions, and ten words."""
    rng, n_topics = np.random.default_rng(0), topics.max() + 1
    embeddings = rng.normal(size=(n_topics, 48))[topics] + noise * rng.normal(size=(len(topics), 48))
    counts = rng.poisson(0.12 / n_topics + 0.2 * (np.arange(10 * n_topics) // 10 == topics[:, None]))
    lengths = np.full(len(topics) // length, length)
    return Corpus(embeddings.astype(np.float32), sparse.csr_array(counts.astype(np.float32)), lengths)


def planted(n_documents=300, length=12, stay=0.6, noise=1.0, n_topics=4, concentration=0.5):
    """A corpus drawn from the model itself, sorted by main topic as an archive might be, and its topics."""
    rng, topics = np.random.default_rng(0), []
    for theta in sorted(rng.dirichlet(np.full(n_topics, concentration), n_documents), key=np.argmax):
        for position in range(length):
            topics.append(topics[-1] if position and rng.random() < stay else rng.choice(n_topics, p=theta))
    return drawn(np.array(topics), length, noise), np.array(topics)


def fit_whole(corpus, n_topics=4, name="sentence-etm", seed=0, device=CPU):
    return fit(Sample(corpus, device), n_topics, preset(name, corpus.embeddings.shape[1]), seed)


def best_rows(model, corpus):
    return model.best_rows(corpus.batches(model.centre))[0]


def encoded(subjects, first=0, language="en", length=8):
    """An article on each of these subjects, as a shard's encoded sentences. Subject 2 has the words c…

    Subjects are unrelated, except that those from 16 on are akin to subject 15.
    """
    rng, topics = np.random.default_rng(first), np.repeat(subjects, length)
    centres = np.random.default_rng(0).normal(size=(32, 48))
    centres[16:] = 0.6 * centres[15] + 0.8 * centres[16:]
    angles = np.repeat(rng.normal(size=(len(subjects), 48)), length, axis=0)  # what an article has to itself
    vectors = centres[topics] + 0.4 * angles + rng.normal(size=(len(topics), 48))
    words = [
        [f"{chr(97 + topic)}{language}{letter}" for letter in rng.choice(list("klmnopqrst"), 3)] for topic in topics
    ]
    return pa.table({
        "doc_id": np.repeat(np.arange(first, first + len(subjects)), length).astype(str),
        "sentence_index": np.arange(len(topics)) % length,
        "text": [f"{' '.join(own)} {first}-{number}" for number, own in enumerate(words)],
        "lemmas": words,
        "forms": words,
        "language": [language] * len(topics),
        "subject": topics,
        "embedding": as_column(vectors.astype(np.float32)),
    })  # fmt: skip


class Nights:
    def __init__(self, subjects, n_topics=3, name="sentence-etm", guides=None):
        self.shards, self._n_articles = [], 0
        self.recipe = Recipe(
            name=name, n_topics=n_topics, seed=0, language="en", encoder=None, guide_vectors=guides or {}
        )
        self.shards.append(self._shard(subjects))
        training = train(self.shards, self.recipe)
        self.model = training.topic_model
        self.memory = memory.first_memory(self.model, training.sentences, self.shards)

    def night(self, subjects, **options):
        new = self._shard(subjects, **options)
        result = update(self.model, self.memory, self.shards, [new])
        self.shards.append(new)
        self.model, self.memory = TopicModel.from_files(result.topic_model.to_files()), result.memory
        return result

    def refit(self, **changes):
        training = refit(self.shards, self.recipe.model_copy(update=changes), self.model, self.memory.sentences)
        self.model = training.topic_model
        return training.events

    def curate(self, change, *arguments):
        self.model = replace(self.model, registry=change(self.model.registry, *arguments)[0])

    def ids(self, subjects):
        """The id that each subject's sentences get, in articles that the model has never seen."""
        assigned = self.model.assign(encoded(np.repeat(subjects, 10), first=10**6))["topic_id"].to_numpy()
        modes = stats.mode(assigned.reshape(len(subjects), -1), axis=1)
        assert modes.count.min() > 0.9 * 80
        return modes.mode.tolist()

    def _shard(self, subjects, **options):
        sentences = encoded(subjects, self._n_articles, **options)
        self._n_articles += len(subjects)
        return EncodedShard(len(sentences), lambda: sentences)
