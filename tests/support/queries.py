"""What a run leaves for its users: the store's tables as plain rows, and its summary in Prefect."""

from sentopic import Results
from sentopic.core.tables import PUBLISHED


def rows(store, query):
    return [tuple(row.values()) for row in Results(store).sql(query).to_pylist()]


def snapshot(store, but=()):
    return {table.name: rows(store, f"FROM {table.name} ORDER BY ALL") for table in PUBLISHED if table.name not in but}


def shown_summary(run_id):
    from prefect import get_client  # the tests of the store alone should not wait for it

    with get_client(sync_client=True) as client:
        artifacts = client.read_artifacts()
    [summary] = [one.data for one in artifacts if (str(one.flow_run_id), one.key) == (run_id, "sentopic-summary")]
    return summary


def assert_consistent(store):
    for published, recomputed in {
        "SELECT doc_id, n_sentences FROM documents": "SELECT doc_id, count(*) FROM sentences GROUP BY 1",
        "SELECT topic_id, n_sentences FROM topics WHERE n_sentences > 0": """SELECT topic_id, count(*)
            FROM sentences GROUP BY 1""",
        "SELECT text FROM sentences": """SELECT documents.text[char_start + 1 : char_end]
            FROM sentences JOIN documents USING (doc_id)""",
        "SELECT DISTINCT doc_id FROM passages": f"SELECT doc_id FROM '{store}/tables/documents/*.parquet'",
        "SELECT count(*) FROM documents": "SELECT sum(n_documents_added - n_documents_removed)::BIGINT FROM runs",
        "SELECT doc_id FROM documents WHERE duplicate_of IS NOT NULL": """SELECT copy.doc_id FROM documents AS copy
            JOIN documents AS first ON first.doc_id = copy.duplicate_of AND first.duplicate_of IS NULL""",
        "SELECT * EXCLUDE (share) FROM outlet_trends": """WITH s AS (
                SELECT published_at::DATE AS day, outlet, doc_id, topic_id AS own, duplicate_of IS NULL AS is_original
                FROM sentences JOIN documents USING (doc_id)
                WHERE NOT is_boilerplate AND day IS NOT NULL AND outlet IS NOT NULL)
            SELECT day, outlet, topic_id,
                count(*) FILTER (own = topic_id), count(DISTINCT doc_id) FILTER (own = topic_id), count(*),
                count(*) FILTER (own = topic_id AND is_original),
                count(DISTINCT doc_id) FILTER (own = topic_id AND is_original), count(*) FILTER (is_original)
            FROM s, topics WHERE status != 'retired' OR n_sentences > 0 GROUP BY ALL""",
        "SELECT doc_id, topic_id FROM topic_examples": """SELECT doc_id, s.topic_id FROM topic_examples
            JOIN sentences AS s USING (doc_id) WHERE sentence_index = first_sentence""",
        "SELECT name, doc_id, sentence_index, topic_id FROM mentions": """SELECT name, doc_id, sentence_index,
            s.topic_id FROM mentions JOIN sentences AS s USING (doc_id, sentence_index)""",
    }.items():
        assert sorted(rows(store, published)) == sorted(rows(store, recomputed))
