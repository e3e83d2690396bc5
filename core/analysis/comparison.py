"""How groups of articles differ in their topics, with intervals from resampling the articles."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import groupby
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pyarrow as pa
from duckdb import DuckDBPyConnection
from numpy.typing import NDArray

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FEWEST_ARTICLES = 5  # resampling fewer would give an interval that is far too narrow
_REPLICATES = 1000
_MOST_LOTS = 1000  # a larger cell is dealt into so many lots of articles, which are resampled in their place

_INTERVAL = [("difference", pa.float64()), ("low", pa.float64()), ("high", pa.float64())]
_TOPICS = pa.schema([
    ("within", pa.string()), ("group", pa.string()), ("topic_id", pa.int32()), ("label", pa.string()),
    ("n_documents", pa.int64()), ("n_sentences", pa.int64()),
    ("share", pa.float64()), ("others_share", pa.float64()), *_INTERVAL,
])  # fmt: skip
_NEW_TOPICS = pa.schema([
    ("within", pa.string()), ("group", pa.string()), ("n_documents", pa.int64()),
    ("rate", pa.float64()), ("average", pa.float64()), *_INTERVAL,
])  # fmt: skip

_LOTS = f"""
CREATE TEMPORARY TABLE dealt AS
WITH by_topic AS (
    SELECT doc_id, topic_id, count(*) AS n FROM sentences SEMI JOIN members USING (doc_id)
    WHERE NOT is_boilerplate GROUP BY ALL
), by_article AS (
    SELECT doc_id, list({{topic_id: topic_id, n: n}}) AS topics, (count(*) - 1) / nullif(sum(n) - 1, 0) AS rate
    FROM by_topic GROUP BY doc_id
)
SELECT *, (row_number() OVER (PARTITION BY stratum, side ORDER BY doc_id) - 1) % {_MOST_LOTS} AS lot
FROM members JOIN by_article USING (doc_id)
"""


@dataclass(frozen=True)
class Comparison:
    by: str
    within: str | None
    topics: pa.Table  # each group's share of each topic, less that of the other groups together
    new_topics: pa.Table  # per additional sentence, less the group's average; without `within`, less that of all

    def plot(self) -> "Figure":
        from sentopic.core.analysis.comparison_plot import plot  # matplotlib takes half a second

        return plot(self)


class _Cell(NamedTuple):
    """A group's articles within one stratum. Each array has first the figure, and then its replicates."""

    stratum: str | None
    side: str
    n_documents: int
    sentences: NDArray[np.float64]  # (1 + replicates, topics)
    rates: NDArray[np.float64]  # summed
    n_rates: NDArray[np.float64]  # the articles with two sentences or more


def compared(
    database: DuckDBPyConnection, by: str, within: str | None, labels: Mapping[int, str], n_topics: int
) -> Comparison:
    """From the views `sentences` and `members` (doc_id, stratum, side), for the topics that have `labels`."""
    topics, cells = list[dict[str, object]](), list[_Cell]()
    for _, own in groupby(_cells(database, n_topics), key=lambda cell: cell.stratum):
        stratum = list(own)
        topics += _differences(stratum, labels)
        cells += [cell._replace(sentences=np.empty(0)) for cell in stratum]
    tables = pa.Table.from_pylist(topics, _TOPICS), pa.Table.from_pylist(list(_new_topics(cells)), _NEW_TOPICS)
    return Comparison(by, within, *tables)


def _cells(database: DuckDBPyConnection, n_topics: int) -> Iterator[_Cell]:
    database.execute(_LOTS)
    random = np.random.default_rng(0)
    for stratum, side in database.sql("SELECT DISTINCT stratum, side FROM dealt ORDER BY ALL").fetchall():
        cell, key = "dealt WHERE stratum IS NOT DISTINCT FROM ? AND side = ?", [stratum, side]
        lots = database.execute(
            f"SELECT count(*) AS n, coalesce(sum(rate), 0) AS rates, count(rate) AS n_rates FROM {cell} "
            "GROUP BY lot ORDER BY lot",
            key,
        ).fetchnumpy()
        found = database.execute(
            "SELECT lot, topic_id, sum(n)::BIGINT AS n "
            f"FROM (SELECT lot, unnest(topics, recursive := true) FROM {cell}) GROUP BY ALL",
            key,
        ).fetchnumpy()
        n_lots = len(lots["n"])
        sentences = np.zeros((n_lots, n_topics))
        sentences[found["lot"], found["topic_id"]] = found["n"]
        draws = np.vstack([np.ones(n_lots), random.multinomial(n_lots, np.full(n_lots, 1 / n_lots), _REPLICATES)])
        sums = (draws @ np.asarray(part) for part in (sentences, lots["rates"], lots["n_rates"]))
        yield _Cell(stratum, side, int(np.sum(lots["n"])), *sums)


def _differences(cells: list[_Cell], labels: Mapping[int, str]) -> Iterator[dict[str, object]]:
    """Within one stratum."""
    total, n_documents = sum(cell.sentences for cell in cells), sum(cell.n_documents for cell in cells)
    for cell in cells if len(cells) > 1 else []:
        own, others = (part / part.sum(axis=1, keepdims=True) for part in (cell.sentences, total - cell.sentences))
        is_judged = min(cell.n_documents, n_documents - cell.n_documents) >= FEWEST_ARTICLES
        intervals = _intervals(own - others, is_judged)
        for topic_id in sorted(labels, key=lambda topic_id: others[0, topic_id] - own[0, topic_id]):
            yield {
                **_named(cell),
                "topic_id": topic_id,
                "label": labels[topic_id],
                "n_documents": cell.n_documents,
                "n_sentences": int(cell.sentences[0, topic_id]),
                "share": own[0, topic_id],
                "others_share": others[0, topic_id],
                **intervals[topic_id],
            }


def _new_topics(cells: list[_Cell]) -> Iterator[dict[str, object]]:
    for cell in (cell for cell in cells if cell.n_rates[0]):
        peers = [other for other in cells if cell.stratum is None or other.side == cell.side]
        with np.errstate(invalid="ignore"):  # a replicate may draw only articles of one sentence
            rate = cell.rates / cell.n_rates
            average = np.sum([peer.rates for peer in peers], axis=0) / np.sum([p.n_rates for p in peers], axis=0)
        differences = (rate - average)[np.isfinite(rate), None]
        [interval] = _intervals(differences, is_judged=cell.n_rates[0] >= FEWEST_ARTICLES)
        yield {**_named(cell), "n_documents": int(cell.n_rates[0]), "rate": rate[0], "average": average[0], **interval}


def _named(cell: _Cell) -> dict[str, object]:
    return {"within": cell.stratum, "group": cell.side}


def _intervals(differences: NDArray[np.float64], is_judged: bool) -> list[dict[str, float | None]]:
    """For each column, its first value and the middle 95% of the others."""
    bounds = np.quantile(differences[1:], [0.025, 0.975], axis=0).T.tolist()
    return [
        {"difference": difference, "low": low if is_judged else None, "high": high if is_judged else None}
        for difference, (low, high) in zip(differences[0].tolist(), bounds, strict=True)
    ]
