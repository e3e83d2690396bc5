import duckdb
import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from sentopic.core.analysis.comparison import compared


def compare(articles, within=None):
    """Each article is (stratum, group, the topics of its sentences)."""
    database = duckdb.connect()
    strata, sides, texts = zip(*articles, strict=True)
    doc_ids = np.arange(len(texts))
    database.register("members", pa.table({"doc_id": doc_ids, "stratum": pa.array(strata, pa.string()), "side": sides}))
    owners = doc_ids.repeat(list(map(len, texts)))
    database.register(
        "sentences", pa.table({"doc_id": owners, "topic_id": np.concatenate(texts), "is_boilerplate": owners < 0})
    )
    return compared(database, "side", within, {0: "A $x^$", 1: "B", 2: "C"}, 3)


def share(texts, topic_id):
    return np.mean(np.concatenate(texts) == topic_id)


def rate(texts):
    return np.mean([(len(set(text)) - 1) / (len(text) - 1) for text in texts if len(text) > 1])


@settings(max_examples=15)
@given(
    st.lists(
        st.tuples(st.sampled_from("xy"), st.sampled_from("abc"), st.lists(st.integers(0, 2), min_size=1, max_size=5)),
        min_size=1,
        max_size=30,
    )
)
def test_the_figures_are_those_of_plain_counting(articles):
    def texts(strata, sides):
        return [text for stratum, side, text in articles if stratum in strata and side in sides]

    comparison = compare(articles, within="stratum")
    rivals = {(stratum, side) for stratum, side, _ in articles if texts(stratum, set("abc") - {side})}
    assert len(comparison.topics) == 3 * len(rivals)
    for row in comparison.topics.to_pylist():
        own, others = texts(row["within"], row["group"]), texts(row["within"], set("abc") - {row["group"]})
        assert row["difference"] == pytest.approx(share(own, row["topic_id"]) - share(others, row["topic_id"]))
        assert (row["low"] is None) == (min(len(own), len(others)) < 5)
    for row in comparison.new_topics.to_pylist():
        assert row["difference"] == pytest.approx(
            rate(texts(row["within"], row["group"])) - rate(texts("xy", row["group"]))
        )


@pytest.mark.parametrize("n_articles", [150, 2500], ids=["articles", "lots"])
def test_the_interval_is_that_of_scipys_bootstrap_over_articles(n_articles):
    rng = np.random.default_rng(0)
    sides = {
        side: [[rng.choice(3, p=p)] * rng.integers(1, 20) for _ in range(n_articles)]
        for side, p in [("a", [0.5, 0.3, 0.2]), ("b", [0.2, 0.3, 0.5])]
    }
    row = compare([(None, side, text) for side, texts in sides.items() for text in texts]).topics.to_pylist()[0]
    assert (row["group"], row["topic_id"]) == ("a", 0)

    hits, sizes = (
        np.array([f(text) for texts in sides.values() for text in texts]) for f in (lambda text: text.count(0), len)
    )
    expected = stats.bootstrap(
        np.arange(2 * n_articles).reshape(2, -1),
        lambda a, b: hits[a].sum() / sizes[a].sum() - hits[b].sum() / sizes[b].sum(),
        method="percentile",
        n_resamples=2000,
        rng=rng,
    ).confidence_interval
    assert (row["low"], row["high"]) == pytest.approx(expected, abs=0.08 * (expected.high - expected.low))


def test_the_plot_has_a_panel_for_each_stratum_and_takes_labels_as_text(tmp_path):
    rng = np.random.default_rng(0)
    articles = [(stratum, side, rng.integers(3, size=4)) for stratum in "xyz" for side in "ab" for _ in range(6)]
    figure = compare(articles, within="stratum").plot()
    figure.savefig(tmp_path / "plot.png")
    assert [axes.get_title("left") for axes in figure.axes if axes.get_visible()] == [
        *"xyz",
        "New topics per additional sentence",
    ]
    assert "A $x^$" in [label.get_text() for label in figure.axes[0].get_yticklabels()]
