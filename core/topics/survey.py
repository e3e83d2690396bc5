"""What stands out in a night, against the days before it."""

from dataclasses import dataclass, field
from datetime import date

from duckdb import DuckDBPyConnection

# A rise is judged by articles, since the sentences of one are not independent.
_RISING = """
WITH sums AS (
    SELECT topic_id, true AS is_tonight, count(*) AS n, count(DISTINCT doc_id) AS articles
    FROM tonight_sentences ANTI JOIN corrected USING (doc_id) WHERE NOT is_boilerplate GROUP BY topic_id
    UNION ALL SELECT topic_id, false, sum(trend_sentences), sum(trend_documents)
    FROM recent_counts WHERE day IS NULL OR day >= $since GROUP BY topic_id
), shares AS (
    SELECT *, n / sum(n) OVER side AS share, sum(articles) OVER side AS all_articles
    FROM sums WHERE n > 0 WINDOW side AS (PARTITION BY is_tonight)
), paired AS (
    SELECT topic_id, coalesce(max(share) FILTER (is_tonight), 0) AS tonight,
        coalesce(max(share) FILTER (NOT is_tonight), 0) AS usually,
        coalesce(max(articles) FILTER (is_tonight), 0) AS a, coalesce(max(articles) FILTER (NOT is_tonight), 0) AS b,
        (SELECT max(all_articles) FILTER (is_tonight) / sum(articles) FROM shares) AS p
    FROM shares GROUP BY topic_id
)
SELECT topic_id, tonight, usually,
    tonight >= 1.5 * usually AND a >= 5 AND a - (a + b) * p >= 3 * sqrt((a + b) * p * (1 - p))
FROM paired WHERE p < 1 ORDER BY tonight - usually DESC, topic_id
"""

# Of an outlet from which five articles were to be expected, none comes by chance less than once in a hundred nights.
_SILENT = """
WITH usual AS (
    SELECT outlet, count(*) / sum(count(*)) OVER () AS share FROM recent_documents
    WHERE published_at IS NULL OR published_at >= $since GROUP BY outlet
)
SELECT outlet FROM usual ANTI JOIN tonight_documents USING (outlet)
WHERE outlet IS NOT NULL AND share * (SELECT count(*) FROM tonight_documents ANTI JOIN corrected USING (doc_id)) >= 5
ORDER BY share DESC, outlet
"""


@dataclass(frozen=True)
class Survey:
    rising: dict[int, tuple[float, float]] = field(default_factory=dict)  # topic id -> its share tonight, and usually
    silent_outlets: list[str] = field(default_factory=list)  # the largest first
    mix_drift: float | None = None  # the share of tonight's sentences that would have to move to give the usual mix


def survey(database: DuckDBPyConnection, since: date) -> Survey:
    """The connection offers tonight_sentences, tonight_documents, recent_counts, recent_documents and corrected."""
    topics = database.execute(_RISING, {"since": since}).fetchall()
    return Survey(
        rising={topic_id: (tonight, usually) for topic_id, tonight, usually, is_rising in topics if is_rising},
        silent_outlets=[outlet for (outlet,) in database.execute(_SILENT, {"since": since}).fetchall()],
        mix_drift=sum(abs(tonight - usually) for _, tonight, usually, _ in topics) / 2 if topics else None,
    )
