"""`sentopic search`: an exact search of the stored sentences, shard by shard."""

from collections.abc import Iterable
from os import PathLike
from typing import get_args

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from sentopic.core.analysis import nearness
from sentopic.core.analysis.nearness import Unit
from sentopic.core.analysis.period import Day
from sentopic.core.analysis.selection import Selection, Where, topic_list
from sentopic.core.errors import SentopicError
from sentopic.infra.manifest import Shard
from sentopic.infra.search.hits import described, topic_hits
from sentopic.infra.search.scope import Scope, find_article
from sentopic.infra.search.spaces import SPACES, Method
from sentopic.infra.selection import for_questions
from sentopic.infra.snapshot import Snapshot, from_last_run
from sentopic.infra.threads import in_threads

_MOST_RESULTS, _LONGEST_QUERY = 10_000, 100_000
_SPARE = 2000  # per shard, for the repeats among the nearest


def search(
    store: str | PathLike[str],
    text: str | None = None,
    *,
    like: str | int | None = None,
    unit: Unit | None = None,
    limit: int = 10,
    since: Day = None,
    until: Day = None,
    topics: int | Iterable[int] | None = None,
    where: Where | None = None,
    method: Method = "embedding",
) -> pa.Table:
    """What `sentopic search` does: the sentences nearest to `text`, or the articles nearest to the article `like`."""
    like = None if like is None else str(like)
    unit = unit or ("article" if like else "sentence")
    if bool(text and text.strip()) == bool(like):
        raise SentopicError("Give either a text to search for, or an article with --like.")
    if len(text or "") > _LONGEST_QUERY:
        raise SentopicError(f"A text to search for has at most {_LONGEST_QUERY:,} characters.")
    if unit not in get_args(Unit):
        raise SentopicError(f"The unit is one of {', '.join(get_args(Unit))}, and not {unit!r}.")
    if method not in SPACES:
        raise SentopicError(f"The method is {' or '.join(SPACES)}, and not {method!r}.")
    if not 0 < limit <= _MOST_RESULTS:
        raise SentopicError(f"The limit is a number from 1 to {_MOST_RESULTS:,}.")
    selection = Selection.of(since, until, where)
    topics = topic_list(topics)
    return from_last_run(
        store, lambda last: _search(for_questions(last), method, text, like, unit, limit, selection, topics)
    )


def _search(
    snapshot: Snapshot,
    method: Method,
    text: str | None,
    like: str | None,
    unit: Unit,
    limit: int,
    selection: Selection,
    topics: list[int] | None,
) -> pa.Table:
    space = SPACES[method](snapshot)
    article = find_article(snapshot, space, like) if like else None
    scope = Scope(snapshot, space, selection, topics)
    query = article.vector if article else space.of_text(text or "")
    query = query / max(float(np.linalg.norm(query)), 1e-12)
    calls = [{"shard": shard} for shard in scope.shards if query.any()]  # to LSA, unknown words are near nothing

    def nearest(shard: Shard) -> pa.Table:
        found = nearness.nearest(*scope.read(shard), query, unit, limit + _SPARE)
        return found.append_column("shard", pa.repeat(shard.name, len(found)))

    def by_topic(shard: Shard) -> tuple[NDArray[np.int64], NDArray[np.float32]]:
        sentences, codes, is_wanted = scope.read(shard)
        topic_of, n_topics = sentences["topic_id"].to_numpy()[is_wanted], len(snapshot.registry.topics)
        return np.bincount(topic_of, minlength=n_topics), nearness.sums(
            codes, np.flatnonzero(is_wanted), topic_of, n_topics
        )

    if unit == "topic":
        return topic_hits(snapshot.registry, in_threads(by_topic, calls), query)[:limit]
    return described(snapshot, scope, in_threads(nearest, calls), unit, limit, but=article.story if article else None)
