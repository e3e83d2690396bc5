"""Topics by day and outlet."""

import pyarrow as pa

from sentopic.core.query import query
from sentopic.core.shards import OUTLET_COUNTS
from sentopic.core.tables import OUTLET_TRENDS


def outlet_counts(articles: pa.Table, sentences: pa.Table) -> pa.Table:
    """An article lies in one shard, so these counts can be summed over shards."""
    return query(
        OUTLET_COUNTS,
        """
        WITH by_article AS (
            SELECT doc_id, topic_id, count(*) AS n, n / sum(n) OVER (PARTITION BY doc_id) AS share
            FROM sentences WHERE NOT is_boilerplate GROUP BY doc_id, topic_id
        )
        SELECT day, outlet, topic_id, sum(n)::BIGINT AS n_sentences, count(*) AS n_documents,
            sum(n * is_original)::BIGINT AS n_original_sentences, sum(is_original)::BIGINT AS n_original_documents,
            sum(share * is_original) AS weight
        FROM by_article JOIN (SELECT *, (duplicate_of IS NULL)::INTEGER AS is_original FROM articles) USING (doc_id)
        WHERE day IS NOT NULL GROUP BY day, outlet, topic_id
        """,
        sentences=sentences,
        articles=articles.select(["doc_id", "outlet", "duplicate_of"]).append_column(
            "day", articles["published_at"].cast(pa.date32())
        ),
    )


def outlet_trends(counts: pa.Table, topic_ids: list[int]) -> pa.Table:
    """From all `outlet_counts` of some days. Without the zeros, a sum of denominators would miss the quiet days."""
    names = [name for name in OUTLET_COUNTS.schema.names if name.startswith("n_")]
    return query(
        OUTLET_TRENDS,
        f"""
        WITH totals AS (
            SELECT day, outlet, sum(n_sentences)::BIGINT AS outlet_sentences,
                sum(n_original_sentences)::BIGINT AS outlet_original_sentences
            FROM counts WHERE outlet IS NOT NULL GROUP BY day, outlet
        )
        SELECT day, outlet, topic_id, outlet_sentences, outlet_original_sentences,
            {", ".join(f"coalesce(sum({name}), 0)::BIGINT AS {name}" for name in names)},
            coalesce(sum(n_sentences), 0) / outlet_sentences AS share
        FROM totals CROSS JOIN topics LEFT JOIN counts USING (day, outlet, topic_id)
        GROUP BY day, outlet, topic_id, outlet_sentences, outlet_original_sentences
        """,
        counts=counts,
        topics=pa.table({"topic_id": topic_ids}),
    )
