"""What the report says of each topic, from the summary tables."""

from duckdb import DuckDBPyConnection

from sentopic.core.report.palette import NEUTRAL, colours
from sentopic.core.report.room import LONGEST_QUOTE, Row, clipped, fitting
from sentopic.core.topics.registry import NO_SUBJECT

_WORDS, _EXAMPLES, _COMPANIONS, _BURSTS = 12, 5, 5, 3  # for each topic
_LONGEST_WORD = 40

_TOPICS = f"""
WITH words AS (
    SELECT topic_id, list(left(word, {_LONGEST_WORD}) ORDER BY rank) AS words,
        list(round(weight, 4) ORDER BY rank) AS weights
    FROM topic_words WHERE rank <= {_WORDS} GROUP BY topic_id
), companions AS (
    SELECT topic_id, max_by(
        {{id: other_topic_id, n: n_documents, lift: round(lift, 1)}}, (score, other_topic_id), {_COMPANIONS}
    ) AS companions FROM topic_pairs GROUP BY topic_id
), bursts AS (
    SELECT topic_id, max_by(
        {{day: day, share: round(share, 4), usual: round(usual_share, 4), score: round(score, 1)}}, (score, day),
        {_BURSTS}
    ) AS bursts FROM topic_bursts GROUP BY topic_id
), sized AS (SELECT *, n_sentences / greatest(sum(n_sentences) OVER (), 1) AS share FROM topics)
SELECT topic_id AS id, label, status, n_sentences, n_documents, round(share, 6) AS share, comparable_since AS since,
    theme_id, theme, position, nearest_topic_id AS nearest, '{NEUTRAL}' AS colour, coalesce(words, []) AS words,
    coalesce(weights, []) AS weights, coalesce(companions, []) AS companions, coalesce(bursts, []) AS bursts
FROM sized JOIN topic_hierarchy USING (topic_id)
    LEFT JOIN words USING (topic_id) LEFT JOIN companions USING (topic_id) LEFT JOIN bursts USING (topic_id)
WHERE status != 'hidden' AND n_sentences > 0
ORDER BY status IN ('background', 'outlier'), n_sentences DESC, topic_id
"""


def shown_topics(database: DuckDBPyConnection) -> list[Row]:
    """Those that have sentences and are not hidden, largest first, and background and outliers last."""
    rows = database.sql(_TOPICS).to_arrow_table().to_pylist()
    topics: list[Row] = fitting(
        "topics", (row | {name: clipped(row[name]) for name in ("label", "theme")} for row in rows)
    )
    subjects = [topic for topic in by_theme(topics) if topic["status"] not in NO_SUBJECT]
    for topic, colour in zip(subjects, colours([topic["theme_id"] for topic in subjects]), strict=True):
        topic["colour"] = colour
    return topics


def by_theme(topics: list[Row]) -> list[Row]:
    return sorted(topics, key=lambda topic: topic["position"])


def typical_passages(database: DuckDBPyConnection, topic_ids: list[int]) -> list[Row]:
    """Every topic's first before any topic's second."""
    query = f"""
        SELECT topic_id AS topic, doc_id, first_sentence AS sentence, text FROM topic_examples
        WHERE rank <= {_EXAMPLES} AND topic_id IN $topics ORDER BY rank, topic_id
    """
    rows = database.sql(query, params={"topics": topic_ids}).to_arrow_table().to_pylist()
    return fitting("examples", (row | {"text": clipped(row["text"], LONGEST_QUOTE)} for row in rows))
