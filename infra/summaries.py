"""The tables that each run writes anew, from its shards' shares of them."""

from collections import defaultdict
from datetime import date
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc
from duckdb import DuckDBPyConnection

from sentopic.core.analysis import examples
from sentopic.core.analysis.bursts import topic_bursts
from sentopic.core.analysis.hierarchy import topic_hierarchy
from sentopic.core.analysis.outlets import outlet_trends
from sentopic.core.analysis.pairs import topic_pairs
from sentopic.core.digest import digest
from sentopic.core.shards import CANDIDATES, CENTRES, COUNTS, OUTLET_COUNTS, PAIR_COUNTS
from sentopic.core.tables import (
    MENTIONS,
    OUTLET_TRENDS,
    TOPIC_BURSTS,
    TOPIC_EXAMPLES,
    TOPIC_HIERARCHY,
    TOPIC_PAIRS,
    TOPIC_TRENDS,
    TOPIC_WORDS,
    TOPICS,
    Table,
)
from sentopic.core.topics import tabulate
from sentopic.core.topics.registry import NO_SUBJECT
from sentopic.infra.database import connect, create_view
from sentopic.infra.manifest import Manifest, Shard, StoredFile
from sentopic.infra.store import Store, to_parquet
from sentopic.infra.threads import in_threads

_SHARDS_PER_TOPIC = 4  # from which its examples and its centre are taken


def summarised(store: Store, draft: Manifest) -> Manifest:
    """With these tables, and with the topics' sizes in its registry."""
    originals = [shard for shard in draft.shards if shard.is_trained_on]
    with connect(store) as database:
        for table in (COUNTS, OUTLET_COUNTS, PAIR_COUNTS):
            create_view(database, table.name, table, store, draft.files_of(table.name), with_filename=True)
        counts = tabulate.sum_counts(database)
        registry = draft.model.registry.with_sizes(tabulate.topic_sizes(counts), pc.min(counts["day"]).as_py())
        trending = [topic.topic_id for topic in registry.trending]
        shown = [topic.topic_id for topic in registry.chosen(None)]
        subjects = [topic for topic in registry.trending if topic.status not in NO_SUBJECT]
        richest = _richest(database, originals)
        centres = _rows_of(store, richest, CENTRES)
        whole = {
            TOPICS: registry.topics_table(),
            TOPIC_WORDS: registry.words_table(),
            TOPIC_TRENDS: tabulate.topic_trends(counts, trending),
            TOPIC_BURSTS: topic_bursts(database, subjects),
            TOPIC_PAIRS: topic_pairs(database, sum(s.n_documents for s in originals), [t.topic_id for t in subjects]),
            TOPIC_EXAMPLES: examples.topic_examples(_rows_of(store, richest, CANDIDATES), centres, shown),
            TOPIC_HIERARCHY: topic_hierarchy(registry.trending, examples.summed(centres)),
        }
        tables = draft.tables | {OUTLET_TRENDS.name: _by_month(store, database, draft, trending), MENTIONS.name: []}
    for table in (OUTLET_TRENDS, MENTIONS):  # an empty table still needs a file to give it its columns
        if not (tables[table.name] or any(table.name in shard.files for shard in draft.shards)):
            whole[table] = table.schema.empty_table()
    tables |= {table.name: [store.keep(table.name, to_parquet(rows))] for table, rows in whole.items()}
    return draft.with_registry(registry).model_copy(update={"tables": tables})


def _richest(database: DuckDBPyConnection, shards: list[Shard]) -> list[tuple[Shard, list[int]]]:
    """Shards, each with the topics of which it has the most, so that what is read does not grow with the store."""
    by_file = {shard.files[COUNTS.name].name: shard for shard in shards}
    query = """
        SELECT parse_filename(filename) AS file, topic_id FROM counts WHERE file IN $files GROUP BY file, topic_id
        QUALIFY row_number() OVER (PARTITION BY topic_id ORDER BY sum(trend_sentences) DESC, file) <= $most
        ORDER BY file
    """
    topics = defaultdict(list)
    for file, topic_id in database.execute(query, {"files": list(by_file), "most": _SHARDS_PER_TOPIC}).fetchall():
        topics[file].append(topic_id)
    return [(by_file[file], topic_ids) for file, topic_ids in topics.items()]


def _rows_of(store: Store, richest: list[tuple[Shard, list[int]]], table: Table) -> pa.Table:
    def read(shard: Shard, topic_ids: list[int]) -> pa.Table:
        return table.conform(store.read(shard.files[table.name]).filter(pc.field("topic_id").isin(topic_ids)))

    parts = in_threads(read, [{"shard": shard, "topic_ids": topic_ids} for shard, topic_ids in richest])
    return pa.concat_tables([table.schema.empty_table(), *parts])


def _by_month(store: Store, database: DuckDBPyConnection, draft: Manifest, topic_ids: list[int]) -> list[StoredFile]:
    """`outlet_trends`, which can be as large as `sentences`. Unless topics change, a run writes only its months."""
    counts = {file.name: file for file in draft.files_of(OUTLET_COUNTS.name)}
    present = {file.name: file for file in draft.files_of(OUTLET_TRENDS.name)}

    def compute(month: date, names: list[str]) -> pa.Table:
        is_due = pc.floor_temporal(pc.field("day"), unit="month") == month
        return outlet_trends(pa.concat_tables(store.read(counts[name]).filter(is_due) for name in names), topic_ids)

    months = database.sql("""
        SELECT date_trunc('month', day)::DATE, list_sort(list(DISTINCT parse_filename(filename)))
        FROM outlet_counts WHERE outlet IS NOT NULL GROUP BY 1 ORDER BY 1
    """).fetchall()
    keys = {digest(str(month), names, topic_ids): partial(compute, month, names) for month, names in months}
    return [present.get(f"{key}.parquet") or store.make(OUTLET_TRENDS.name, key, make) for key, make in keys.items()]
