"""`sentopic compare`."""

import logging
from collections.abc import Iterable
from os import PathLike

from duckdb import DuckDBPyConnection

from sentopic.core.analysis.comparison import Comparison, compared
from sentopic.core.analysis.period import Day
from sentopic.core.analysis.selection import Fields, Selection, Where, topic_list
from sentopic.core.errors import SentopicError
from sentopic.core.tables import SENTENCES
from sentopic.core.topics.registry import Topic
from sentopic.infra.database import create_view
from sentopic.infra.selection import articles_for, for_questions
from sentopic.infra.snapshot import Snapshot, from_last_run

_MOST_GROUPS, _MOST_CELLS = 20, 2000


def compare(
    store: str | PathLike[str],
    by: str,
    within: str | None = None,
    *,
    groups: Iterable[object] | None = None,
    topics: int | Iterable[int] | None = None,
    since: Day = None,
    until: Day = None,
    where: Where | None = None,
    copies: bool = True,
) -> Comparison:
    """What `sentopic compare` does. `groups` are the values of `by` to compare; by default the 20 largest."""
    selection = Selection.of(since, until, where)
    named = None if groups is None else Selection.of(None, None, {by: groups}).where[by]
    topics = topic_list(topics)
    return from_last_run(
        store, lambda last: _compare(for_questions(last), by, within, named, topics, selection, copies)
    )


def _compare(
    snapshot: Snapshot,
    by: str,
    within: str | None,
    named: list[str] | None,
    topics: list[int] | None,
    selection: Selection,
    copies: bool,
) -> Comparison:
    shown = snapshot.registry.chosen(topics)
    with articles_for(snapshot, selection) as database:
        fields = Fields(database)
        database.execute(f"""
            CREATE TEMPORARY TABLE members AS SELECT DISTINCT doc_id, published_at, shard, side, stratum
            FROM articles, unnest({fields.values(by)}) AS sides (side),
                unnest({fields.values(within) if within else "[NULL::TEXT]"}) AS strata (stratum)
            WHERE {selection.condition(fields)} AND side != '' {"AND stratum != ''" * bool(within)}
                {"" if copies else "AND duplicate_of IS NULL"}
        """)
        database.execute("DELETE FROM members WHERE side NOT IN ?", [_sides(database, by, named)])
        _require_strata(database, by, within)
        _warn_of_changed_topics(database, shown)
        names = {name for (name,) in database.sql("SELECT DISTINCT shard FROM members").fetchall()}
        files = [shard.files[SENTENCES.name] for shard in snapshot.manifest.shards if shard.name in names]
        create_view(database, "sentences", SENTENCES, snapshot.store, files)
        labels = {topic.topic_id: topic.label for topic in shown}
        comparison = compared(database, by, within, labels, len(snapshot.registry.topics))
    if not len(comparison.topics):
        raise SentopicError("There is nothing to compare: every topic is hidden, or the articles are all boilerplate.")
    return comparison


def _sides(database: DuckDBPyConnection, by: str, named: list[str] | None) -> list[str]:
    query = "SELECT side FROM members GROUP BY side ORDER BY count(DISTINCT doc_id) DESC, side"
    found = [side for (side,) in database.sql(query).fetchall()]
    largest = ", ".join(found[:_MOST_GROUPS]) or "none"
    if missing := [name for name in named or [] if name not in found]:
        raise SentopicError(f"None of these articles has the {by} {missing[0]!r}. They have: {largest}.")
    if len(set(found if named is None else named)) < 2:
        raise SentopicError(f"A comparison needs two groups or more. By {by}, these articles have: {largest}.")
    if named is None and len(found) > _MOST_GROUPS:
        note = f"These are the {_MOST_GROUPS} largest of {len(found):,} groups. --groups names others."
        logging.getLogger("sentopic").warning(note)
    return named or found[:_MOST_GROUPS]


def _warn_of_changed_topics(database: DuckDBPyConnection, topics: list[Topic]) -> None:
    [(first, last)] = database.sql("SELECT min(published_at)::DATE, max(published_at)::DATE FROM members").fetchall()
    days = {t.topic_id: day for t in topics if (day := t.comparable_since) and first and first < day <= last}
    if days:
        logging.getLogger("sentopic").warning(
            f"Topics {', '.join(map(str, days))} changed their meaning during this period. "
            f"Add --since {max(days.values())}, or run `sentopic relabel`."
        )


def _require_strata(database: DuckDBPyConnection, by: str, within: str | None) -> None:
    query = "SELECT sum(n), max(n) FROM (SELECT count(DISTINCT side) AS n FROM members GROUP BY stratum)"
    [(n_cells, most_sides)] = database.sql(query).fetchall()
    if most_sides < 2:
        raise SentopicError(f"No {within} has articles of more than one {by}, so there is nothing to compare.")
    if n_cells > _MOST_CELLS:
        raise SentopicError(
            f"That makes {n_cells:,} sets of articles, and at most {_MOST_CELLS:,} are compared. "
            "Narrow them with --groups, --where or --since."
        )
