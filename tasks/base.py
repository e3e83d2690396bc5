"""What all tasks share.

Any task may run twice, because Dask repeats the work of a worker that dies. Tasks import torch and spaCy
inside their bodies: only workers need them, and they would cost the flow's own process ten seconds.
"""

from collections.abc import Callable
from functools import partial, wraps
from typing import Any, ParamSpec, TypeVar

import pyarrow as pa
from prefect import Task
from prefect.cache_policies import NO_CACHE
from prefect.states import State

from sentopic.core.errors import SentopicError
from sentopic.core.shards import ARTICLES, EMBEDDINGS, SEGMENTS, EncodedShard, document_numbers
from sentopic.infra.locations import Outage
from sentopic.infra.manifest import Shard
from sentopic.infra.store import CommitConflict, Store

Arguments = ParamSpec("Arguments")
Receipt = TypeVar("Receipt")

_SECONDS_BEFORE_RETRIES = [1.0, 5.0]


def stage_task(function: Callable[Arguments, Receipt]) -> Task[Arguments, Receipt]:
    """A Prefect task with no cache of its own, since the store is the cache."""
    return Task(
        _with_plain_errors(function),
        cache_policy=NO_CACHE,
        persist_result=False,
        retries=len(_SECONDS_BEFORE_RETRIES),
        retry_delay_seconds=_SECONDS_BEFORE_RETRIES,
        retry_condition_fn=_may_pass_next_time,
    )


def _with_plain_errors(function: Callable[Arguments, Receipt]) -> Callable[Arguments, Receipt]:
    """An error travels with its causes, and one that cannot be pickled would take the message's place."""

    @wraps(function)
    def run(*arguments: Arguments.args, **options: Arguments.kwargs) -> Receipt:
        try:
            return function(*arguments, **options)
        except SentopicError as error:
            error.__cause__ = error.__context__ = None
            raise

    return run


def _may_pass_next_time(_task: Any, _run: Any, state: State[Any]) -> bool:
    return isinstance(state.data, Outage) or not isinstance(state.data, SentopicError | CommitConflict)


def read_encoded(store: Store, shard: Shard) -> pa.Table:
    """A shard's segments with their `embedding` and `language` columns."""
    segments = store.read(shard.files[SEGMENTS.name])
    embeddings = store.read(shard.files[EMBEDDINGS], ["embedding"])["embedding"]
    languages = store.read(shard.files[ARTICLES.name], ["language"])["language"].take(document_numbers(segments))
    return segments.append_column("embedding", embeddings).append_column("language", languages)


def encoded_shards(store: Store, shards: list[Shard]) -> list[EncodedShard]:
    """Those that models are trained on."""
    return [EncodedShard(s.n_sentences, partial(read_encoded, store, s)) for s in shards if s.is_trained_on]
