"""A night's training: the current model goes on with the new articles and its memory of the past."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import torch

from sentopic.core.model.trainer import Step
from sentopic.core.shards import EncodedShard
from sentopic.core.topics.comparability import reshaped
from sentopic.core.topics.continuation import Continuation
from sentopic.core.topics.gate import judge
from sentopic.core.topics.memory import Memory, arriving, falls_to_hold_out, remembered
from sentopic.core.topics.registry import Event
from sentopic.core.topics.review import review
from sentopic.core.topics.topic_model import TopicModel
from sentopic.core.topics.train import Training, draw_sample
from sentopic.core.topics.verdict import NOT_FINITE, Verdict

_GROWTH_BETWEEN_REVIEWS = 2


@dataclass(frozen=True)
class Update:
    topic_model: TopicModel  # the current one, unless the verdict promotes
    memory: Memory
    verdict: Verdict
    history: list[Step]
    events: list[Event]
    model_drift: float  # the share of the remembered sentences that now have another topic
    reshaped: list[int]  # after a birth, the ids of the topics that it changes much


def update(current: TopicModel, memory: Memory, stored: Sequence[EncodedShard], new: Sequence[EncodedShard]) -> Update:
    """Of `stored`, only the sizes are needed, except on a night that reviews the topics."""
    n_topics, n_sentences = current.model.shape.n_topics, sum(shard.n_sentences for shard in (*stored, *new))
    night = int(memory.sentences["night"].to_numpy().max(initial=0)) + 1
    seed = (current.recipe.seed + night) % 2**63
    tonight = draw_sample(new, [n_topics], seed)
    # Corrections may have left the memory with nothing to train on.
    may_hold_out = not memory.sentences["is_held_out"].to_numpy().all()
    pool = pa.concat_tables([memory.sentences, arriving(tonight, night, falls_to_hold_out(tonight) & may_hold_out)])
    is_held_out = pool["is_held_out"].to_numpy()

    candidates, n_reviewed, first_nights = list[Training](), memory.n_sentences_reviewed, memory.first_nights
    # Once a number is not finite, an eigendecomposition fails.
    with suppress(torch.linalg.LinAlgError):  # type: ignore[attr-defined]
        continuation = Continuation(current, pool.filter(~is_held_out), seed)
        trained, first_nights = continuation.night(night, first_nights, is_whole=len(pool) >= n_sentences)
        candidates.append(trained)
        if n_sentences >= _GROWTH_BETWEEN_REVIEWS * n_reviewed:
            n_reviewed = n_sentences
            candidates += review(trained, pool, [*stored, *new])

    verdict, (chosen, events, history, _) = _best(current, candidates, pool.filter(is_held_out))
    if chosen is current:
        first_nights = memory.first_nights
    elif chosen is not candidates[0].topic_model:  # a review has fitted every topic to the past too
        first_nights = {}
    rows, n_past = chosen.rows(pool)[0], len(memory.sentences)
    before = np.array(current.registry.published_ids)[current.rows(memory.sentences)[0]]
    after = np.array(chosen.registry.published_ids)[rows[:n_past]]
    return Update(
        topic_model=chosen,
        memory=Memory(remembered(pool, rows, chosen.model.shape.n_topics), n_reviewed, first_nights),
        verdict=verdict,
        history=history,
        events=events,
        model_drift=float((before != after).sum() / max(n_past, 1)),
        reshaped=reshaped(before, after) if events else [],
    )


def _best(current: TopicModel, candidates: list[Training], held_out: pa.Table) -> tuple[Verdict, Training]:
    """The last candidate that passes the gate, or else the current model."""
    verdict = NOT_FINITE
    for candidate in reversed(candidates):
        if (verdict := judge(current, candidate.topic_model, held_out)).promotes:
            return verdict, candidate
    return verdict, Training(current, [], [], held_out[:0])
