"""The other models, on real stores."""

import mlflow
import pytest

import sentopic
from sentopic import Results, SentopicError
from sentopic.core.model.catalogue import KINDS
from sentopic.infra.store import Store

from newsroom import articles, articles_with_filler
from queries import assert_consistent, rows

LABELS = "SELECT doc_id, sentence_index, topic_id FROM sentences ORDER BY ALL"
BY_SUBJECT = """SELECT metadata ->> 'subject' AS subject, mode(topic_id) FROM sentences JOIN documents USING (doc_id)
    JOIN topics USING (topic_id) WHERE subject IS NOT NULL AND status != 'outlier' GROUP BY 1 ORDER BY 1"""


def test_a_baseline_replaces_nothing_unasked_and_then_only_assigns(store, night, monkeypatch):
    before, subjects = rows(store, LABELS), rows(store, BY_SUBJECT)
    with pytest.raises(SentopicError, match=r"add --refit.*sentopic evaluate --models sentence-etm,lda"):
        night(store, articles(3, start=200), model="lda")
    assert rows(store, LABELS) == before

    sentopic.rename(store, subjects[0][1], "Money")
    refitted = night(store, [], model="lda", refit=True)
    assert (refitted.n_sentences_encoded, refitted.model, rows(store, BY_SUBJECT)) == (0, "lda", subjects)
    assert rows(store, "SELECT topic_id FROM topics WHERE label = 'Money'") == [subjects[0][1:]]
    assert Store(store).published().memory is None

    later = night(store, articles(12, start=200))
    assert (later.model_version, later.n_documents_added, later.verdict) == (refitted.model_version, 12, None)
    assert "It is lda, which only assigns" in " ".join(later.lines())
    assert rows(store, BY_SUBJECT) == subjects
    assert_consistent(store)

    monkeypatch.setenv("MLFLOW_TRACKING_URI", later.mlflow_location)
    served = mlflow.pyfunc.load_model(later.mlflow_model_uri).predict(
        ["The bank raised interest rates and bond yields."]
    )
    assert served["label"].tolist() == ["Money"]


@pytest.mark.slow
@pytest.mark.usefixtures("tasks_run_here")
@pytest.mark.parametrize("name", [name for name, kind in KINDS.items() if kind.baseline and name != "lda"])
def test_each_fills_the_same_tables(store, night, name):
    subjects = rows(store, BY_SUBJECT)
    summary = night(store, articles(3, start=200), model=name, refit=True)
    assert (summary.n_sentences_encoded, Results(store).model().model) == (24, name)
    assert summary.mlflow_model_uri
    assert summary.report_url
    assert rows(store, BY_SUBJECT) == subjects
    assert_consistent(store)


@pytest.mark.slow
@pytest.mark.usefixtures("tasks_run_here")
def test_bertopics_outliers_are_one_lasting_topic_that_is_no_subject(night, scheduler, tmp_path):
    store, outliers = tmp_path / "store", "SELECT topic_id, label FROM topics WHERE status = 'outlier'"
    night(store, articles_with_filler(90), model="bertopic")
    [(topic_id, label)] = rows(store, outliers)
    assert (label, rows(store, "SELECT count(*) > 4, max(topic_id) FROM topics")) == ("Outliers", [(True, topic_id)])
    night(store, [{"id": "odd", "text": "Lava from the volcano reached the glacier on Tuesday."}])
    odd = "SELECT topic_id FROM sentences JOIN documents USING (doc_id) WHERE source_id = 'odd'"
    assert rows(store, odd) == [(topic_id,)]
    assert rows(store, f"FROM topic_pairs WHERE topic_id = {topic_id}") == []
    assert rows(store, f"SELECT theme FROM topic_hierarchy WHERE topic_id = {topic_id}") == [("Outlier",)]

    sentopic.hide(store, topic_id)
    for topics in (3, None):
        night(store, [], topics=topics, refit=True)
        assert rows(store, "SELECT count(*) FROM topics WHERE status NOT IN ('retired', 'hidden')") == [(3,)]
    sentopic.show(store, topic_id)
    assert rows(store, outliers) == [(topic_id, label)]

    night(store, [], model="sentence-etm", refit=True)
    assert rows(store, f"SELECT status, n_sentences FROM topics WHERE topic_id = {topic_id}") == [("retired", 0)]
    sentopic.rollback(store, scheduler=scheduler)
    assert rows(store, outliers) == [(topic_id, label)]
    assert_consistent(store)


@pytest.mark.slow
@pytest.mark.usefixtures("tasks_run_here")
def test_a_refit_names_the_curated_topics_that_a_baseline_cannot_keep(night, tmp_path, caplog):
    night(store := tmp_path / "store", articles(60), topics=3)
    for topic_id, name in enumerate("ABC"):
        sentopic.rename(store, topic_id, name)
    summary = night(store, [], model="senclu", topics=2, refit=True)
    [(topic_id, name)] = summary.retired_topics.items()
    assert f"Curated topics that the new model lacks: {topic_id} {name}." in caplog.text


@pytest.mark.slow
@pytest.mark.usefixtures("tasks_run_here")
def test_a_baselines_store_takes_every_operation_and_says_when_it_samples(night, scheduler, tmp_path, monkeypatch):
    monkeypatch.setitem(KINDS, "sentence-lda", KINDS["sentence-lda"]._replace(most_sentences=300))
    store = tmp_path / "store"
    first = night(store, articles(60), model="sentence-lda", topics=3)
    assert "fitted on a sample of about 300 sentences" in " ".join(first.lines())
    sentopic.merge(store, 0, 1)
    sentopic.forget(store, "0005", scheduler=scheduler)
    sentopic.relabel(store, scheduler=scheduler)
    subjects = rows(store, BY_SUBJECT)
    sentopic.reencode(store, "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2", scheduler=scheduler)
    assert rows(store, BY_SUBJECT) == subjects
    assert sorted(topic_id for _, topic_id in subjects) == [0, 0, 2]
    assert sentopic.sweep(store, [3], scheduler=scheduler)["steadiness"][0].as_py() > 0.9
    assert_consistent(store)
