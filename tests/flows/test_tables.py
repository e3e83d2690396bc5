"""What a first run publishes."""

import json
import os
from pathlib import Path

import duckdb
import mlflow
import pandas as pd
import pyarrow.parquet as pq
import pytest
from sklearn.metrics import adjusted_rand_score

from sentopic import Results
from sentopic.core.tables import PUBLISHED

from queries import shown_summary


@pytest.fixture(scope="module")
def results(first_night):
    return Results(first_night[0] / "store")


@pytest.fixture(scope="module")
def rows(results):
    return lambda query: [tuple(row.values()) for row in results.sql(query).to_pylist()]


def test_the_topics_are_the_subjects(rows):
    pairs = rows("""
        SELECT metadata ->> 'subject', topic_id FROM sentences JOIN documents USING (doc_id)
        WHERE source_id != 'mixed'
    """)
    assert adjusted_rand_score(*zip(*pairs, strict=True)) == 1
    shares = rows("SELECT share FROM document_topics JOIN documents USING (doc_id) WHERE source_id = 'mixed'")
    assert sorted(shares) == [(0.4,), (0.6,)]


def test_every_record_is_accounted_for(rows):
    counts = "n_records_read, n_documents_added, n_copies, n_undated, n_repeats, n_rejects"
    assert rows(f"SELECT {counts} FROM runs") == [(65, 62, 1, 1, 1, 2)]
    assert rows("SELECT record, reason FROM rejects") == [(64, "no text"), (65, "not valid JSON")]
    assert rows("SELECT n_sentences_encoded FROM runs") == rows("SELECT count(DISTINCT text) FROM sentences")


@pytest.mark.parametrize("table", PUBLISHED, ids=lambda table: table.name)
def test_the_mirror_holds_each_table_as_declared(first_night, results, table):
    folder = first_night[0] / "store/tables"
    assert (folder / "_SUCCESS").exists()
    assert all(pq.read_schema(file) == table.schema for file in (folder / table.name).iterdir())
    mirrored = duckdb.sql(f"FROM '{folder}/{table.name}/*.parquet' ORDER BY ALL").to_arrow_table()
    assert len(mirrored) or table.name in ("mentions", "topic_pairs", "topic_bursts")
    assert mirrored.to_pylist() == results.sql(f"FROM {table.name} ORDER BY ALL").to_pylist()
    assert not table.key or len(mirrored.group_by(list(table.key)).aggregate([])) == len(mirrored)


@pytest.mark.parametrize(
    ("published", "recomputed"),
    [
        (
            "SELECT doc_id, sentence_index, text FROM sentences",
            """SELECT doc_id, sentence_index, documents.text[char_start + 1 : char_end]
            FROM sentences JOIN documents USING (doc_id)""",
        ),
        ("SELECT doc_id, n_sentences FROM documents", "SELECT doc_id, count(*) FROM sentences GROUP BY 1"),
        (
            "SELECT topic_id, n_sentences, n_documents FROM topics",
            "SELECT topic_id, count(*), count(DISTINCT doc_id) FROM sentences GROUP BY 1",
        ),
        (
            "SELECT topic_id, top_words FROM topics",
            "SELECT topic_id, string_agg(word, ', ' ORDER BY rank) FROM topic_words WHERE rank <= 10 GROUP BY 1",
        ),
        (
            "FROM topic_trends",
            """WITH s AS (SELECT published_at::DATE AS day, * FROM sentences JOIN documents USING (doc_id)
                          WHERE NOT is_boilerplate AND published_at NOT NULL)
            SELECT day, t.topic_id, count(*) FILTER (s.topic_id = t.topic_id) AS n,
                count(DISTINCT doc_id) FILTER (s.topic_id = t.topic_id), count(*) AS total, n / total
            FROM s, topics t GROUP BY day, t.topic_id""",
        ),
        (
            "SELECT s.* EXCLUDE (doc_id) FROM sentences s JOIN documents USING (doc_id) WHERE source_id = 'copy'",
            "SELECT s.* EXCLUDE (doc_id) FROM sentences s JOIN documents USING (doc_id) WHERE source_id = '0000'",
        ),
        (
            "SELECT doc_id, first_sentence, topic_id, text FROM topic_examples",
            """SELECT doc_id, first_sentence, s.topic_id, string_agg(s.text, ' ' ORDER BY sentence_index)
            FROM topic_examples JOIN sentences s USING (doc_id)
            WHERE sentence_index BETWEEN first_sentence AND last_sentence AND NOT is_boilerplate GROUP BY ALL""",
        ),
        ("SELECT topic_id FROM topic_hierarchy", "SELECT topic_id FROM topics"),
    ],
    ids=["offsets", "documents", "topics", "words", "trends", "copies", "examples", "hierarchy"],
)
def test_the_tables_agree_with_the_sentences(rows, published, recomputed):
    assert sorted(rows(published)) == sorted(rows(recomputed)) != []


def test_a_silent_topic_has_a_row_of_zeros(rows):
    assert sorted(rows("SELECT share FROM topic_trends WHERE day = '2024-03-09'")) == [(0,), (0,), (1,)]


def test_boilerplate_keeps_its_rows_and_shapes_no_topic(rows):
    assert rows("SELECT text, count(*) FROM sentences WHERE is_boilerplate GROUP BY 1") == [
        ("Subscribe to our newsletter.", 21)
    ]
    assert rows("FROM topic_words WHERE word = 'newsletter'") == []


@pytest.fixture
def tracking(monkeypatch):
    uri = f"sqlite:///{os.environ['SENTOPIC_HOME']}/mlflow.db"
    monkeypatch.setenv("MLFLOW_TRACKING_URI", uri)
    return mlflow.MlflowClient(uri)


def test_mlflow_has_the_record(tracking, rows, tmp_path):
    [(run_id,)] = rows("SELECT mlflow_run_id FROM runs")
    run = tracking.get_run(run_id)
    assert run.info.status == "FINISHED"
    assert (run.data.params["topics"], run.data.params["temperature"]) == ("3", "3.0")
    assert [(pytest.approx(run.data.metrics["coherence"]),)] == rows("SELECT avg(coherence) FROM topics")
    assert min(run.data.metrics[name] for name in ("diversity", "seconds_encode", "seconds_publish")) > 0
    assert len(tracking.get_metric_history(run_id, "loss")) == 15
    table = json.loads(Path(tracking.download_artifacts(run_id, "topics.json", str(tmp_path))).read_text())
    assert [tuple(row[:2]) for row in table["data"]] == rows(
        "SELECT topic_id, label FROM topics ORDER BY n_sentences DESC"
    )


@pytest.mark.usefixtures("tracking")
def test_the_registered_model_and_the_stores_model_give_the_stores_topics(first_night, results, rows):
    texts = [text for (text,) in rows("SELECT text FROM documents ORDER BY doc_id")]
    expected = [topic for (topic,) in rows("SELECT topic_id FROM sentences ORDER BY doc_id, sentence_index")]
    model = mlflow.pyfunc.load_model(first_night[1].mlflow_model_uri)
    assert model.predict(texts)["topic_id"].tolist() == expected
    assert model.predict(pd.DataFrame({"text": texts, "other": 1}))["topic_id"].tolist() == expected
    assert results.model().transform(texts)["topic_id"].to_pylist() == expected


def test_prefect_has_the_summary(first_night):
    summary = shown_summary(first_night[1].run_id)
    assert "Added: 62" in summary
    assert "patient" in summary
