"""Days on which a topic is far above its usual share."""

from collections.abc import Sequence

import pyarrow as pa
from duckdb import DuckDBPyConnection

from sentopic.core.analysis.chance import excess
from sentopic.core.query import query
from sentopic.core.tables import TOPIC_BURSTS
from sentopic.core.topics.registry import Topic

_DAYS_AROUND = 45  # that have articles, so that the days after a gap are not judged by each other alone
_LEAST_RATIO, _FEWEST_ARTICLES, _LEAST_SCORE = 2, 3, 3

# Chance is judged by articles, since the sentences of one are not independent. The two-sample deviance allows for
# the uncertainty of the usual share too, which is large in a young store.
_BURSTS = f"""
WITH days AS (
    SELECT day, sum(n) AS all_n, sum(weight) AS all_weight FROM counts GROUP BY day HAVING all_n > 0
), cells AS (
    SELECT days.*, topic_id, coalesce(day >= since, true) AS side, n_documents,
        coalesce(n, 0) AS n, coalesce(weight, 0) AS weight
    FROM days CROSS JOIN topics LEFT JOIN counts USING (day, topic_id)
), surrounded AS (
    SELECT *, n / all_n AS share, sum(n) OVER around / sum(all_n) OVER around AS usual_share,
        sum(weight) OVER around AS usual_weight, sum(all_weight) OVER around AS all_usual_weight
    FROM cells WINDOW around AS (
        PARTITION BY topic_id, side ORDER BY day
        ROWS BETWEEN {_DAYS_AROUND} PRECEDING AND {_DAYS_AROUND} FOLLOWING EXCLUDE CURRENT ROW
    )
), pooled AS (SELECT *, (weight + usual_weight) / (all_weight + all_usual_weight) AS rate FROM surrounded)
SELECT *, round(sqrt(
    ({excess("weight", "rate * all_weight")}) ** 2
    + 2 * greatest(rate * all_usual_weight - usual_weight
        + CASE WHEN usual_weight > 0 THEN usual_weight * ln(usual_weight / (rate * all_usual_weight)) ELSE 0 END, 0)
), 3) AS score
FROM pooled
WHERE n_documents >= {_FEWEST_ARTICLES} AND share >= {_LEAST_RATIO} * usual_share AND weight > rate * all_weight
    AND score >= {_LEAST_SCORE}
"""


def topic_bursts(database: DuckDBPyConnection, topics: Sequence[Topic]) -> pa.Table:
    """From the view `outlet_counts`."""
    counts = database.sql("""
        SELECT day, topic_id, sum(n_original_sentences)::BIGINT AS n, sum(n_original_documents)::BIGINT AS n_documents,
            round(sum(weight), 6) AS weight
        FROM outlet_counts GROUP BY ALL
    """).to_arrow_table()
    since = pa.array([topic.comparable_since for topic in topics], pa.date32())
    ids = pa.array([topic.topic_id for topic in topics], pa.int32())
    return query(TOPIC_BURSTS, _BURSTS, counts=counts, topics=pa.table({"topic_id": ids, "since": since}))
