"""The results of `search` and `compare`, cut down to what reads well in a terminal."""

from collections import Counter
from typing import Any

import pyarrow as pa

from sentopic.core.analysis.comparison import FEWEST_ARTICLES, Comparison
from sentopic.display import print_lines, print_table

Row = dict[str, Any]

_MOST_PER_GROUP = 5


def print_hits(hits: pa.Table) -> None:
    if not len(hits):
        return print_lines(["No sentence passes these filters."])
    if "doc_id" not in hits.column_names:
        return print_table(hits)
    hits = hits.append_column("day", hits["published_at"].cast(pa.date32()))
    is_article = "label" not in hits.column_names
    wanted = ["similarity", "day", "outlet", "title" if is_article else "label", "text", "doc_id"]
    print_table(hits.select([name for name in wanted if hits[name].null_count < len(hits)]))


def print_comparison(comparison: Comparison, every_row: bool) -> None:
    def place(row: Row) -> Row:
        return ({comparison.within: row["within"]} if comparison.within else {}) | {comparison.by: row["group"]}

    shares, seen = [], Counter[tuple[str, str]]()
    for row in comparison.topics.to_pylist():
        cell = row["within"], row["group"]
        if every_row or ((row["low"] or 0) > 0 and seen[cell] < _MOST_PER_GROUP):
            seen[cell] += 1
            figures = {"its share": f"{row['share']:.1%}", "the others'": f"{row['others_share']:.1%}"}
            shares.append(
                place(row)
                | {"topic id": row["topic_id"], "topic label": row["label"]}
                | figures
                | _difference(row, 100, 1)
            )
    which = "Shares" if every_row else "Topics that take clearly more"
    print_lines([f"{which} of a group's sentences, against the others', in percentage points:", ""])
    if shares:
        print_table(pa.Table.from_pylist(shares))
    else:
        print_lines([f"None. Each side needs {FEWEST_ARTICLES} articles to be judged."])

    rates = [
        place(row) | {"articles": row["n_documents"], "new topics": f"{row['rate']:.2f}"} | _difference(row, 1, 2)
        for row in comparison.new_topics.to_pylist()
    ]
    if rates:
        average = "the group's average" if comparison.within else "the average of all groups"
        print_lines(["", f"New topics per additional sentence of an article, against {average}:", ""])
        print_table(pa.Table.from_pylist(rates))


def _difference(row: Row, scale: float, digits: int) -> Row:
    difference, low, high = (f"{scale * (row[name] or 0):+.{digits}f}" for name in ("difference", "low", "high"))
    return {"difference": difference, "95% interval": "too few articles" if row["low"] is None else f"{low} to {high}"}
