"""Bursts, pairs, examples and themes, on made-up articles in which they are planted."""

from datetime import UTC, date, datetime, timedelta

import duckdb
import numpy as np
import pyarrow as pa
import pytest
from scipy import stats

from sentopic.core.analysis import examples
from sentopic.core.analysis.bursts import topic_bursts
from sentopic.core.analysis.hierarchy import topic_hierarchy
from sentopic.core.analysis.outlets import outlet_counts
from sentopic.core.analysis.pairs import pair_counts, topic_pairs
from sentopic.core.topics.registry import Description, Topic

from synthetic import encoded


def topic(topic_id, **fields):
    description = Description(words=[], weights=[], coherence=0)
    return Topic(topic_id=topic_id, description=description, **{"label": f"T{topic_id} & more"} | fields)


def sentences_of(articles):
    """Each article is the list of its sentences' topics."""
    return pa.Table.from_pylist([
        {"doc_id": str(number), "topic_id": int(own), "is_boilerplate": False}
        for number, topics in enumerate(articles)
        for own in topics
    ])  # fmt: skip


def database(**tables):
    connection = duckdb.connect()
    for name, table in tables.items():
        connection.register(name, table)
    return connection


def bursts(extra=(), length=5, duplicate_of=None, since=None):
    """Of 60 days with 100 articles on 10 topics by chance, and `extra` ones on topic 0 on these days."""
    days = [*np.repeat(range(60), 100), *extra]
    articles = [[own] * 5 for own in np.random.default_rng(0).integers(10, size=6000)] + [[0] * length] * len(extra)
    about = pa.table({
        "doc_id": list(map(str, range(len(days)))),
        "published_at": [datetime(2024, 1, 1, tzinfo=UTC) + timedelta(int(day)) for day in days],
        "outlet": pa.nulls(len(days), pa.string()),
        "duplicate_of": pa.array([None] * 6000 + [duplicate_of] * len(extra), pa.string()),
    })  # fmt: skip
    counts = outlet_counts(about, sentences_of(articles))
    return topic_bursts(database(outlet_counts=counts), [topic(n, comparable_since=since) for n in range(10)])


def test_a_burst_is_found_on_its_day_and_scored_as_by_the_likelihood_ratio():
    [burst] = [row for row in bursts([30] * 30).to_pylist() if row not in bursts().to_pylist() and not row["topic_id"]]
    assert burst["day"] == date(2024, 1, 31)
    n, n_usual = burst["n_documents"], round(burst["usual_share"] * 5900)
    assert burst["share"] == pytest.approx(n / 130)
    expected = (n + n_usual) * np.array([130, 5900]) / 6030
    deviance = stats.power_divergence([n, n_usual], expected, lambda_="log-likelihood").statistic
    assert burst["score"] == pytest.approx(deviance**0.5, abs=0.001)


def test_chance_copies_and_long_articles_make_no_burst():
    assert len(bursts()) <= 1  # of 600 cells
    for options in [{"extra": [30] * 30, "duplicate_of": "0"}, {"extra": [30] * 3, "length": 200}]:
        assert 0 not in bursts(**options)["topic_id"].to_pylist()


def test_a_step_that_a_change_of_model_made_is_no_burst():
    step = np.repeat(range(55, 60), 40)
    assert bursts(step)["topic_id"].to_pylist().count(0) == 5
    assert 0 not in bursts(step, since=date(2024, 2, 25))["topic_id"].to_pylist()


def test_only_the_planted_pair_shares_articles_beyond_chance_however_they_are_sharded():
    occurs = np.random.default_rng(0).random((2000, 5)) < 0.2
    occurs[:200, :2] = True
    articles = [np.flatnonzero(row).repeat(2) for row in occurs]
    counts = pa.concat_tables(pair_counts(sentences_of(part)) for part in (articles[:700], articles[700:]))
    pairs = topic_pairs(database(pair_counts=counts), 2000, list(range(5))).to_pylist()
    assert [(row["topic_id"], row["other_topic_id"]) for row in pairs] == [(0, 1), (1, 0)]
    n_both, expected = occurs[:, :2].all(axis=1).sum(), occurs[:, :2].sum(axis=0).prod() / 2000
    assert [pairs[0][name] for name in ("n_documents", "expected", "lift")] == pytest.approx(
        [n_both, expected, n_both / expected]
    )
    assert not len(topic_pairs(database(pair_counts=counts), 2000, [0, 2]))


def labelled(subjects, topic_ids, first=0):
    sentences = encoded(subjects, first)
    return sentences.append_column("topic_id", [np.repeat(topic_ids, 8)]).append_column(
        "probability", [np.ones(len(sentences))]
    )


def test_examples_are_typical_and_neither_an_article_nor_a_wording_comes_twice():
    shard = labelled([0] * 30 + [5] * 6 + [1] * 2, [0] * 36 + [1] * 2)  # topic 0 has strays of subject 5
    twin = shard.set_column(0, "doc_id", [[f"twin-{doc_id}" for doc_id in shard["doc_id"].to_pylist()]])
    centres = [examples.centres(own) for own in (shard, twin)]
    put_forward = pa.concat_tables(map(examples.candidates, (shard, twin), centres))
    found = examples.topic_examples(put_forward, pa.concat_tables(centres), [0]).to_pylist()
    assert [(row["topic_id"], row["rank"]) for row in found] == [(0, rank) for rank in range(1, 11)]
    assert {row["text"][0] for row in found} == {"a"}
    assert len({row["text"] for row in found}) == len({row["doc_id"] for row in found}) == 10


def test_kindred_topics_share_a_theme_and_every_topic_has_one():
    subjects = [0, 16, 1, 17, 2, 18, 3, 4, 5, 6]
    centres = examples.summed(examples.centres(labelled(subjects * 10, list(range(10)) * 10)))
    topics = [topic(n, n_sentences=n) for n in range(9)] + [topic(9, status="hidden"), topic(10)]
    rows = {row["topic_id"]: row for row in topic_hierarchy(topics, centres).to_pylist()}
    assert [n for n, row in sorted(rows.items()) if row["theme_id"] == 1] == [1, 3, 5]
    assert [rows[n]["theme"] for n in (1, 9, 10)] == ["T5, T3 & T1", "Hidden", "T10 & more"]
    assert np.ptp([rows[n]["position"] for n in (1, 3, 5)]) == 2
    assert rows[1]["nearest_topic_id"] in (3, 5)
