"""What earlier format versions stored must keep opening.

Versions 1 to 5 were written by the commits 5106801, f10337f, 74a6925, 9a65249 and 5c6a959, from
`newsroom.articles(30)` with three topics.
Each zip holds a store, a model fitted on `VECTORS`, and that model's posteriors for them. From version 2 on,
article 1 has an update field and article 0 a copy, and there is an undated article, which in version 2 is `WRAPPED`.
"""

import json
import random
import shutil
import textwrap
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest

import sentopic
from sentopic import Results, SentenceETM
from sentopic.core.topics.labels import is_made_of
from sentopic.infra.manifest import FORMAT_VERSION

from newsroom import articles, articles_abroad, json_lines
from queries import assert_consistent, rows

TEXTS = [article["text"] for article in articles(30)]
WRAPPED = {"text": f"<p>{textwrap.fill(articles(1, start=90)[0]['text'], 60)}</p>", "subject": "football"}
VECTORS = np.sin(np.arange(240 * 8).reshape(240, 8) ** 2)


@pytest.fixture(params=[1, 2, 3, 4, 5])
def old(request, tmp_path):
    shutil.unpack_archive(Path(__file__).with_name(f"version-{request.param}.zip"), tmp_path)
    assert json.loads((tmp_path / "store/manifests/00000001.json").read_text())["format_version"] == request.param
    return tmp_path


def test_a_saved_model_gives_the_probabilities_that_it_gave_before_and_after_saving_again(old):
    model = SentenceETM.load(old / "model")
    model.save(old / "again")
    for loaded in (model, SentenceETM.load(old / "again")):
        posteriors = loaded.posteriors(TEXTS, embeddings=VECTORS)
        np.testing.assert_allclose(posteriors, np.loadtxt(old / "posteriors.txt"), atol=1e-4)


def test_a_store_answers_as_it_is_and_as_upgraded_by_a_curation(old):
    store, files = old / "store", sorted((old / "store").rglob("*"))

    def answers():
        tables = {name: rows(store, f"FROM {name} ORDER BY ALL") for name in ("outlet_trends", "topic_examples")}
        hits = sentopic.search(store, like="0000", since="2024-03-02")
        return tables | {"hits": hits.to_pylist(), "days": sentopic.compare(store, "day").topics.to_pylist()}

    before, sentences = answers(), rows(store, "FROM sentences ORDER BY ALL")
    assert all(before.values())
    assert sorted(store.rglob("*")) == files
    sentopic.track(store, "Nurse", ["nurse"])
    assert sentopic.status(store).format_version == FORMAT_VERSION
    assert (answers(), rows(store, "FROM sentences ORDER BY ALL")) == (before, sentences)
    assert rows(store, "SELECT count(*) > 0 FROM mentions") == [(True,)]
    assert_consistent(store)


@pytest.mark.slow
@pytest.mark.parametrize("old", [4], indirect=True)
def test_the_upgrade_leaves_no_embedding_of_an_article_that_the_same_run_forgets(old, prefect_server, scheduler):
    sentopic.forget(store := old / "store", "0005", scheduler=scheduler)
    sizes = {pq.read_metadata(file).num_rows for file in (store / "files/embeddings").iterdir()}
    assert sizes == {240}  # of 31 articles


@pytest.mark.slow
def test_a_store_takes_another_night_a_sweep_and_a_refit(old, run, scheduler):
    store, query = old / "store", "SELECT doc_id, sentence_index, topic_id FROM sentences"

    def found(query):
        return set(rows(store, query))

    before, labels = found(query), dict(found("SELECT topic_id, label FROM topics"))
    assert len(before) >= 240
    (old / "more.jsonl").write_text(json_lines(articles(33)))
    assert run(old / "more.jsonl", store).n_sentences_encoded == 24
    assert before < (after := found(query))
    for topic_id, label, top_words in found("SELECT topic_id, label, top_words FROM topics"):
        assert label == labels[topic_id] or not is_made_of(labels[topic_id], top_words.split(", "))
    assert len(found("SELECT metadata ->> 'subject', topic_id FROM sentences JOIN documents USING (doc_id)")) == 3
    assert sentopic.sweep(store, [3], scheduler=scheduler)["steadiness"].to_pylist() == [1]
    assert run(old / "more.jsonl", store, refit=True).n_sentences_encoded == 0
    assert found(query) == after


@pytest.mark.parametrize("old", [2], indirect=True)
def test_stored_articles_are_recognised_corrected_and_copied_after_the_upgrade(old, run):
    store, records = old / "store", articles(3)
    query = "SELECT source_id, text, duplicate_of FROM documents"
    before = Results(store).sql(query).to_pylist()
    longer = [record | {"text": record["text"] + " It was denied."} for record in records]
    stale, reprint = longer[1] | {"updated": "2024-04-01"}, longer[2] | {"id": "reprint", "url": None}
    (old / "more.jsonl").write_text(json_lines([WRAPPED, longer[0], stale, reprint, articles_abroad("fr")[0]]))

    summary = run(old / "more.jsonl", store)
    assert (summary.n_documents_added, summary.n_copies, summary.n_corrections, summary.n_rejects) == (1, 1, 1, 1)
    changed = [row for row in Results(store).sql(query).to_pylist() if row not in before]
    assert sorted(row["source_id"] for row in changed) == ["0000", "reprint"]
    mirrored = Results(store).sql(f"SELECT n_corrections FROM '{store}/tables/runs/*.parquet' ORDER BY finished_at")
    assert mirrored[0].to_pylist() == [0, 1]


@pytest.mark.parametrize("old", [3], indirect=True)
def test_a_birth_on_the_first_night_after_the_upgrade_does_not_vouch_for_older_days(old, run):
    store, rng = old / "store", random.Random(0)
    words = ["telescope", "galaxy", "comet", "orbit", "planet", "nebula", "asteroid", "moon", "star", "rocket"]
    texts = [[f"Astronomers saw a {' near a '.join(rng.sample(words, 3))}." for _ in range(6)] for _ in range(24)]
    (old / "more.jsonl").write_text(json_lines({"text": text, "date": "2024-09-01"} for text in texts))
    assert list(run(old / "more.jsonl", store).new_topics) == [3]
    assert str(Results(store).sql("SELECT comparable_since FROM topics WHERE topic_id = 3")[0][0]) == "2024-08-02"
