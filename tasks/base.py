"""What all tasks share.

Any task may run twice, because Dask repeats the work of a worker that dies. Tasks import torch and spaCy
inside their bodies: only workers need them, and they would cost the flow's own process ten seconds.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, ParamSpec, TypeVar

import pyarrow as pa
from prefect import Task
from prefect.cache_policies import NO_CACHE
from prefect.states import State

from sentopic.core.errors import SentopicError
from sentopic.core.shards import ARTICLES, EMBEDDINGS, SEGMENTS, EncodedShard, document_numbers
from sentopic.infra.manifest import Shard
from sentopic.infra.store import CommitConflict, Store

Arguments = ParamSpec("Arguments")
Receipt = TypeVar("Receipt")


def stage_task(function: Callable[Arguments, Receipt]) -> Task[Arguments, Receipt]:
    """A Prefect task with no cache of its own, since the store is the cache."""
    return Task(
        function,
        cache_policy=NO_CACHE,
        persist_result=False,
        retries=2,
        retry_delay_seconds=[1, 5],
        retry_condition_fn=_may_pass_next_time,
    )


def _may_pass_next_time(_task: Any, _run: Any, state: State[Any]) -> bool:
    return not isinstance(state.data, SentopicError | CommitConflict)


def read_encoded(store: Store, shard: Shard) -> pa.Table:
    """A shard's segments with their `embedding` and `language` columns."""
    segments = store.read(shard.files[SEGMENTS.name])
    embeddings = store.read(shard.files[EMBEDDINGS], ["embedding"])["embedding"]
    languages = store.read(shard.files[ARTICLES.name], ["language"])["language"].take(document_numbers(segments))
    return segments.append_column("embedding", embeddings).append_column("language", languages)


def encoded_shards(store: Store, shards: list[Shard]) -> list[EncodedShard]:
    """Those that models are trained on."""
    return [EncodedShard(s.n_sentences, partial(read_encoded, store, s)) for s in shards if s.is_trained_on]
