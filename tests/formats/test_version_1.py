"""What format version 1 stored must keep opening.

`version-1.zip` was written by commit 5106801 from `newsroom.articles(30)` with three topics. It holds a store, a
model fitted on `VECTORS`, and that model's posteriors for them.
"""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import sentopic
from sentopic import Results, SentenceETM

from newsroom import articles, json_lines

TEXTS = [article["text"] for article in articles(30)]
VECTORS = np.sin(np.arange(240 * 8).reshape(240, 8) ** 2)


@pytest.fixture
def old(tmp_path):
    shutil.unpack_archive(Path(__file__).with_name("version-1.zip"), tmp_path)
    assert json.loads((tmp_path / "store/manifests/00000001.json").read_text())["format_version"] == 1
    return tmp_path


def test_a_saved_model_gives_the_probabilities_that_it_gave_before_and_after_saving_again(old):
    model = SentenceETM.load(old / "model")
    model.save(old / "again")
    for loaded in (model, SentenceETM.load(old / "again")):
        posteriors = loaded.posteriors(TEXTS, embeddings=VECTORS)
        np.testing.assert_allclose(posteriors, np.loadtxt(old / "posteriors.txt"), atol=1e-4)


def test_a_store_takes_another_night_a_sweep_and_a_refit(old, run, scheduler):
    store, query = old / "store", "SELECT doc_id, sentence_index, topic_id FROM sentences"

    def rows(query):
        return {tuple(row.values()) for row in Results(store).sql(query).to_pylist()}

    before, labels = rows(query), rows("SELECT topic_id, label FROM topics")
    assert len(before) == 240
    (old / "more.jsonl").write_text(json_lines(articles(33)))
    assert run(old / "more.jsonl", store).n_sentences_encoded == 24
    assert before < (after := rows(query))
    assert rows("SELECT topic_id, label FROM topics") == labels
    assert len(rows("SELECT metadata, topic_id FROM sentences JOIN documents USING (doc_id)")) == 3
    assert sentopic.sweep(store, [3], scheduler=scheduler)["steadiness"].to_pylist() == [1]
    assert run(old / "more.jsonl", store, refit=True).n_sentences_encoded == 0
    assert rows(query) == after
