"""Topics that share articles."""

import pyarrow as pa
from duckdb import DuckDBPyConnection

from sentopic.core.analysis.chance import excess
from sentopic.core.query import query
from sentopic.core.shards import PAIR_COUNTS
from sentopic.core.tables import TOPIC_PAIRS

_FEWEST_ARTICLES, _LEAST_SCORE = 3, 2


def pair_counts(sentences: pa.Table) -> pa.Table:
    return query(
        PAIR_COUNTS,
        """
        WITH occurrences AS (SELECT DISTINCT doc_id, topic_id FROM sentences WHERE NOT is_boilerplate)
        SELECT one.topic_id, other.topic_id AS other_topic_id, count(*) AS n_documents
        FROM occurrences AS one JOIN occurrences AS other USING (doc_id) GROUP BY ALL
        """,
        sentences=sentences,
    )


def topic_pairs(database: DuckDBPyConnection, n_articles: int, topic_ids: list[int]) -> pa.Table:
    """From the view `pair_counts`, over shards that hold `n_articles`."""
    rows = database.sql(
        f"""
        WITH pairs AS (
            SELECT topic_id, other_topic_id, sum(n_documents)::BIGINT AS n_documents FROM pair_counts
            WHERE topic_id IN $topics AND other_topic_id IN $topics GROUP BY ALL
        ), sizes AS (SELECT topic_id AS id, n_documents::DOUBLE AS size FROM pairs WHERE topic_id = other_topic_id),
        judged AS (
            SELECT pairs.*, one.size * other.size / $articles AS expected
            FROM pairs JOIN sizes AS one ON one.id = topic_id JOIN sizes AS other ON other.id = other_topic_id
        )
        SELECT *, n_documents / expected AS lift, {excess("n_documents", "expected")} AS score FROM judged
        WHERE topic_id != other_topic_id AND n_documents >= {_FEWEST_ARTICLES} AND score >= {_LEAST_SCORE}
        ORDER BY topic_id, other_topic_id
        """,
        params={"topics": topic_ids, "articles": n_articles},
    )
    return TOPIC_PAIRS.conform(rows.to_arrow_table())
