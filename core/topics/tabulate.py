"""The tables that follow from sentence topics: per shard first, then summed over the store."""

from collections.abc import Sequence

import duckdb
import pyarrow as pa
import pyarrow.compute as pc

from sentopic.core.query import query
from sentopic.core.shards import COUNTS
from sentopic.core.tables import DOCUMENT_TOPICS, DOCUMENTS, PASSAGES, SENTENCES, TOPIC_TRENDS


def inherit_sentences(copies: pa.Table, originals: pa.Table) -> pa.Table:
    """Sentence rows for articles that are `copies`, taken from the sentences of their `originals`."""
    return query(
        SENTENCES,
        """
        SELECT copies.doc_id, originals.* EXCLUDE (doc_id)
        FROM copies JOIN originals ON originals.doc_id = copies.copy_of
        """,
        copies=copies,
        originals=originals,
    )


def with_topics_merged(sentences: pa.Table, into: int, others: Sequence[int]) -> pa.Table:
    topic_ids = sentences["topic_id"]
    merged = pc.if_else(pc.is_in(topic_ids, pa.array(others, topic_ids.type)), into, topic_ids)
    return SENTENCES.conform(sentences.drop_columns("topic_id").append_column("topic_id", merged))


def documents(articles: pa.Table, sentences: pa.Table) -> pa.Table:
    counts = pc.value_counts(sentences["doc_id"])
    n_sentences = counts.field("counts").take(pc.index_in(articles["doc_id"], counts.field("values")))
    return DOCUMENTS.conform(articles.append_column("n_sentences", n_sentences))


def passages(sentences: pa.Table) -> pa.Table:
    return query(
        PASSAGES,
        """
        SELECT doc_id, topic_id, min(sentence_index) AS first_sentence, max(sentence_index) AS last_sentence
        FROM (
            SELECT *, sentence_index - row_number() OVER (PARTITION BY doc_id, topic_id ORDER BY sentence_index)
                AS sentences_off_topic_before
            FROM sentences
        )
        GROUP BY doc_id, topic_id, sentences_off_topic_before
        """,
        sentences=sentences,
    )


def document_topics(sentences: pa.Table) -> pa.Table:
    return query(
        DOCUMENT_TOPICS,
        """
        SELECT doc_id, topic_id, count(*) AS n_sentences,
            count(*) / sum(count(*)) OVER (PARTITION BY doc_id) AS share
        FROM sentences GROUP BY doc_id, topic_id
        """,
        sentences=sentences,
    )


def counts(articles: pa.Table, sentences: pa.Table) -> pa.Table:
    """An article lies in one shard, so these counts can be summed over shards."""
    days = pa.table({"doc_id": articles["doc_id"], "day": articles["published_at"].cast(pa.date32())})
    return query(
        COUNTS,
        """
        SELECT day, topic_id, count(*) AS n_sentences, count(DISTINCT doc_id) AS n_documents,
            count(*) FILTER (NOT is_boilerplate) AS trend_sentences,
            count(DISTINCT doc_id) FILTER (NOT is_boilerplate) AS trend_documents
        FROM sentences JOIN days USING (doc_id) GROUP BY day, topic_id
        """,
        sentences=sentences,
        days=days,
    )


def sum_counts(database: duckdb.DuckDBPyConnection) -> pa.Table:
    """The view `counts`, over any number of shards, as one row per day and topic."""
    sums = ", ".join(f"sum({name})::BIGINT AS {name}" for name in COUNTS.schema.names if name not in COUNTS.key)
    return COUNTS.conform(database.sql(f"SELECT day, topic_id, {sums} FROM counts GROUP BY ALL").to_arrow_table())


def topic_sizes(counts: pa.Table) -> dict[int, tuple[int, int]]:
    """Topic id -> (sentences, documents)."""
    sums = counts.group_by("topic_id").aggregate([("n_sentences", "sum"), ("n_documents", "sum")])
    return {row["topic_id"]: (row["n_sentences_sum"], row["n_documents_sum"]) for row in sums.to_pylist()}


def topic_trends(counts: pa.Table, topic_ids: list[int]) -> pa.Table:
    """From the result of `sum_counts`."""
    return query(
        TOPIC_TRENDS,
        """
        WITH days AS (
            SELECT day, sum(trend_sentences)::BIGINT AS day_sentences FROM counts
            WHERE day IS NOT NULL GROUP BY day HAVING day_sentences > 0
        )
        SELECT day, topic_id, day_sentences,
            coalesce(trend_sentences, 0) AS n_sentences,
            coalesce(trend_documents, 0) AS n_documents,
            coalesce(trend_sentences, 0) / day_sentences AS share
        FROM days CROSS JOIN topics LEFT JOIN counts USING (day, topic_id)
        """,
        counts=counts,
        topics=pa.table({"topic_id": topic_ids}),
    )
