"""From encoded shards to a model with named topics. The flow and the Python class both come through here."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import torch
from numpy.typing import NDArray

from sentopic.core.baselines.fitted import FittedBaseline
from sentopic.core.errors import SentopicError
from sentopic.core.hardware import best_device
from sentopic.core.model.base import Model
from sentopic.core.model.catalogue import KINDS, require_fit
from sentopic.core.model.corpus import Sample
from sentopic.core.model.fit import Checkpoints, fit
from sentopic.core.model.guidance import Guided, partition_guided
from sentopic.core.model.partition import choose_topics, most_topics
from sentopic.core.model.presets import preset
from sentopic.core.model.trainer import Step
from sentopic.core.shards import EncodedShard, document_numbers
from sentopic.core.topics.describe import Describer
from sentopic.core.topics.guiding import guided_rows, named, released
from sentopic.core.topics.lexicon import Lexicon
from sentopic.core.topics.memory import joined
from sentopic.core.topics.recipe import Recipe
from sentopic.core.topics.registry import Event, Registry
from sentopic.core.topics.succession import inherit, lasting_ids, overlaps
from sentopic.core.topics.terms import Terms
from sentopic.core.topics.topic_model import TopicModel

_SAMPLE_SENTENCES = 100_000
_SAMPLE_SENTENCES_PER_TOPIC = 1000
_MOST_SHARDS_SAMPLED = 256


class Training(NamedTuple):
    topic_model: TopicModel
    events: list[Event]
    history: list[Step]
    sentences: pa.Table  # that it was trained on


def train(
    shards: Sequence[EncodedShard], recipe: Recipe, n_elsewhere: int = 0, checkpoints: Checkpoints | None = None
) -> Training:
    """A first model. If `shards` are themselves a sample, the corpus has `n_elsewhere` more sentences."""
    sentences = draw_sample(shards, [recipe.n_topics], recipe.seed)
    n_sentences = sum(shard.n_sentences for shard in shards) + n_elsewhere
    return train_on(sentences, recipe, n_sentences, checkpoints=checkpoints)


def refit(
    shards: Sequence[EncodedShard],
    recipe: Recipe,
    previous: TopicModel,
    remembered: pa.Table,
    n_elsewhere: int = 0,
    checkpoints: Checkpoints | None = None,
) -> Training:
    """A model fitted afresh. Its topics keep the ids and names of those in `previous` that they resemble."""
    sentences = joined(draw_sample(shards, [recipe.n_topics], recipe.seed), remembered)
    n_before = sum(not topic.holds_outliers for topic in previous.registry.current)
    was_fixed = previous.recipe.n_topics is not None
    asks_for_fewer = recipe.n_topics < n_before if recipe.n_topics else was_fixed
    n_sentences = sum(shard.n_sentences for shard in shards) + n_elsewhere
    if asks_for_fewer:
        lasting = previous.registry.merged_or_hidden
    elif KINDS[previous.recipe.name].learns_nightly:
        lasting = lasting_ids(previous, remembered)
    else:  # the quiet topics of a baseline may be hundreds of single stories
        lasting = previous.registry.curated
    return train_on(sentences, recipe, n_sentences, previous, lasting, checkpoints=checkpoints)


def train_on(
    sentences: pa.Table,
    recipe: Recipe,
    n_sentences: int,
    previous: TopicModel | None = None,
    lasting: Collection[int] = (),
    n_topics: int | None = None,
    checkpoints: Checkpoints | None = None,
) -> Training:
    """`sentences` stand for a corpus of `n_sentences`, and `n_topics` overrides the recipe's for this fit.

    The topics of `previous` whose ids are in `lasting` stay, whatever the fit finds.
    """
    lexicon = Lexicon.learn(sentences)
    sample = Sample(lexicon.training_corpus(sentences), best_device())
    model, history, start = fit_recipe(
        sample, recipe.model_copy(update={"n_topics": n_topics or recipe.n_topics}), n_sentences, checkpoints
    )
    inherited: dict[int, int] = {}
    if previous:
        old_rows = previous.rows(sentences)[0][~lexicon.is_boilerplate(sentences)]
        is_lasting = [old in lasting for old in previous.registry.row_ids]
        guided = guided_rows(recipe, start, model.rows_of(sample)) if start else {}
        model, inherited = inherit(model, sample, old_rows, is_lasting, guided, previous.registry.outlier_row)
    rows = model.rows_of(sample)
    fitted = TopicModel(recipe, lexicon, model, Registry())
    registry, events = described(fitted, sentences, sample, rows, inherited, previous, guided_rows(recipe, start, rows))
    return Training(replace(fitted, registry=registry), events, history, sentences)


def described(
    fitted: TopicModel,
    sentences: pa.Table,
    sample: Sample,
    rows: NDArray[np.int64],
    inherited: Mapping[int, int],
    previous: TopicModel | None,
    guided: Mapping[int, str] = {},
    keeps_status: bool = False,
) -> tuple[Registry, list[Event]]:
    """The registry for `fitted`, which gives `rows` to the `sample` of `sentences`.

    `inherited` is new -> old row, and `guided` new row -> the name of its guide.
    """
    lexicon, n_topics = fitted.lexicon, fitted.model.shape.n_topics
    registry = previous.registry if previous else Registry()
    by_row, heirs = registry.by_row, registry.heirs(inherited)
    registry = released(registry, fitted.recipe.guide_vectors, {name: heirs.get(row) for row, name in guided.items()})
    former = {row: registry.topics[topic_id] for row, topic_id in heirs.items()}
    row_of = {topic.topic_id: row for row, topic in former.items()}
    merged = {row: row_of[topic.merged_into] for row, topic in former.items() if topic.merged_into is not None}
    as_published = np.array([merged.get(row, row) for row in range(n_topics)])[rows]
    describer = Describer(sample, Terms(lexicon.subject_matter(sentences), lexicon), KINDS[fitted.recipe.name].wording)
    profiles = describer.profiles(
        describer.top_terms(as_published, n_topics), as_published, former, fitted.model.outlier_row
    )
    if keeps_status:
        for row, topic in former.items():
            profiles[row] = profiles[row].model_copy(update={"status": topic.status})

    overlap = np.zeros((len(by_row), n_topics), np.int64)
    if previous and not len(inherited) == n_topics == len(by_row):  # only events need it
        overlap = overlaps(previous.rows(sentences)[0][~lexicon.is_boilerplate(sentences)], rows, overlap.shape)
    registry, events = registry.succeed(profiles, inherited, overlap)
    registry, renamed = named(registry, guided)
    return registry, events + [Event(topic_id=n, event="renaming") for n in renamed if n in heirs.values()]


def redescribed(topic_model: TopicModel, sentences: pa.Table) -> Registry:
    """Its registry, with the words that `sentences` give the topics."""
    model = topic_model.model
    sample = Sample(topic_model.lexicon.training_corpus(sentences), model.centre.device)
    rows, inherited = model.rows_of(sample), {row: row for row in range(model.shape.n_topics)}
    return described(topic_model, sentences, sample, rows, inherited, topic_model)[0]


def fit_recipe(
    sample: Sample, recipe: Recipe, n_sentences: int, checkpoints: Checkpoints | None = None
) -> tuple[Model, list[Step], Guided | None]:
    """`n_sentences` counts the whole corpus that `sample` stands for."""
    kind = KINDS[recipe.name]
    require_fit(recipe.name, recipe.n_topics, bool(recipe.guide_vectors))
    if kind.clusters_by_density:
        return (
            FittedBaseline.fit(recipe.name, sample.corpus, recipe.n_topics or kind.most_topics, recipe.seed),
            [],
            None,
        )
    n_topics = recipe.n_topics or min(choose_topics(sample, n_sentences, recipe.seed), kind.most_topics)
    if n_topics > len(sample.x):
        raise SentopicError(
            f"There are more topics ({n_topics}) than sentences to learn them from ({len(sample.x)}). "
            "Ask for fewer topics, or add articles."
        )
    if kind.baseline:
        return FittedBaseline.fit(recipe.name, sample.corpus, n_topics, recipe.seed), [], None
    start = None
    if recipe.guide_vectors:
        guides = torch.tensor(list(recipe.guide_vectors.values())).to(sample.x)
        natural = choose_topics(sample, n_sentences, recipe.seed) if recipe.n_topics else n_topics
        generator = torch.Generator().manual_seed(recipe.seed)
        start = partition_guided(sample, guides, max(n_topics, natural, len(guides)), recipe.n_topics, generator)
        n_topics = int(start.rows.max()) + 1
    return *fit(sample, n_topics, preset(recipe.name, sample.x.shape[1]), recipe.seed, checkpoints, start), start


def draw_sample(shards: Sequence[EncodedShard], topic_counts: Sequence[int | None], seed: int) -> pa.Table:
    """Enough whole documents for any of `topic_counts`, drawn evenly from the shards; all of them if they are few."""
    n_sentences = sum(shard.n_sentences for shard in shards)
    if not n_sentences:
        raise SentopicError("There is no sentence to learn topics from: every text is empty.")
    n_topics = max(count or most_topics(n_sentences) for count in topic_counts)
    size = max(_SAMPLE_SENTENCES, _SAMPLE_SENTENCES_PER_TOPIC * n_topics)
    if n_sentences <= size:
        return pa.concat_tables(shard.read() for shard in shards)

    random = np.random.default_rng(seed)
    if len(shards) > _MOST_SHARDS_SAMPLED:
        shards = [shards[index] for index in random.permutation(len(shards))[:_MOST_SHARDS_SAMPLED]]
    share = size / sum(shard.n_sentences for shard in shards)
    drawn = []
    for shard in shards:
        sentences = shard.read()
        document = document_numbers(sentences)
        order = random.permutation(document[-1] + 1)
        lengths = np.bincount(document)[order]
        chosen = order[np.cumsum(lengths) - lengths < share * len(sentences)]
        drawn.append(sentences.filter(np.isin(document, chosen)))
    return pa.concat_tables(drawn)
