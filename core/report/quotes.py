"""The sentences behind the points of a trend, and the outlets behind a topic."""

import pyarrow as pa
import pyarrow.compute as pc

from sentopic.core.query import query
from sentopic.core.report.room import LONGEST_NAME, LONGEST_QUOTE, Row, clipped, fitting
from sentopic.core.tables import BIGINT, DATE, DOUBLE, INTEGER, TEXT, Column, Table

QUOTES_PER_DAY = 5  # for each topic
_MOST_QUOTES_PER_SHARD, _MOST_QUOTES = 3000, 12_000
_OUTLETS = 5  # for each topic

# fmt: off
_TOPIC, _OUTLET = Column("topic", INTEGER, "The topic."), Column("outlet", TEXT, "As in `documents`.", nullable=True)
_PLACE = Column("place", BIGINT, "What has a lower one is kept first.")
_QUOTES = Table("quotes", "For a topic and a day, a sentence from each of a few articles.", ("place",), (
    _PLACE, _TOPIC, _OUTLET,
    Column("day", DATE, "The article's."),
    Column("doc_id", TEXT, "The article."),
    Column("title", TEXT, "Its headline.", nullable=True),
    Column("sentence", INTEGER, "The `sentence_index`."),
    Column("text", TEXT, "The sentence."),
))
_OUTLET_SIZES = Table("outlet_sizes", "Sentences by topic and outlet, boilerplate left out.", ("topic", "outlet"), (
    _TOPIC, _OUTLET, Column("n", BIGINT, "Copies included."),
))
_SOURCES = Table("sources", "A topic's largest outlets.", ("place", "topic"), (
    _PLACE, _TOPIC, _OUTLET,
    Column("share", DOUBLE, "Of the topic's sentences that have an outlet."),
    Column("focus", DOUBLE, "The topic's share of the outlet's sentences."),
))
# fmt: on


def shard_quotes(documents: pa.Table, sentences: pa.Table, topic_ids: list[int]) -> pa.Table:
    """Articles that dwell on the topic come first. Of each, the first sentence that is sure and reads well."""
    return query(
        _QUOTES,
        f"""
        WITH best AS (
            SELECT doc_id, topic_id, least(count(*), 4) AS weight, arg_max(
                sentence_index, (length(text) BETWEEN 60 AND 320, round(probability, 1), -sentence_index)
            ) AS sentence_index
            FROM sentences SEMI JOIN topics USING (topic_id) WHERE NOT is_boilerplate GROUP BY doc_id, topic_id
        ), ranked AS (
            SELECT *, row_number() OVER (PARTITION BY topic_id, day ORDER BY weight DESC, doc_id) AS rank
            FROM best JOIN documents USING (doc_id) WHERE day IS NOT NULL QUALIFY rank <= {QUOTES_PER_DAY}
        )
        SELECT row_number() OVER (ORDER BY rank, weight DESC, doc_id, topic_id) AS place, topic_id AS topic, day,
            doc_id, sentence_index AS sentence, left(text, {LONGEST_QUOTE + 1}) AS text,
            left(title, {LONGEST_NAME + 1}) AS title, left(outlet, {LONGEST_NAME + 1}) AS outlet
        FROM ranked JOIN sentences USING (doc_id, sentence_index, topic_id) QUALIFY place <= {_MOST_QUOTES_PER_SHARD}
        """,
        sentences=sentences,
        topics=pa.table({"topic_id": pa.array(topic_ids, INTEGER)}),
        documents=documents.select(["doc_id", "title", "outlet"]).append_column(
            "day", documents["published_at"].cast(DATE)
        ),
    )


def chosen_quotes(parts: list[pa.Table], topics: list[Row]) -> list[list[object]]:
    """Each is [topic, day, text, doc_id, sentence, title, outlet].

    Bursts are served first, and then every month has one before every week and every day has.
    """
    bursts = [{"topic": topic["id"], "day": burst["day"]} for topic in topics for burst in topic["bursts"]]
    quotes = query(
        _QUOTES,
        f"""
        WITH worded AS (
            FROM quotes QUALIFY row_number() OVER (PARTITION BY topic, day, text ORDER BY place, doc_id) = 1
        ), ranked AS (
            SELECT worded.*, bursts.day IS NOT NULL AS is_burst,
                row_number() OVER (PARTITION BY topic, day ORDER BY place, doc_id) AS in_day,
                row_number() OVER (PARTITION BY topic, date_trunc('week', day) ORDER BY place, doc_id) AS in_week,
                row_number() OVER (PARTITION BY topic, date_trunc('month', day) ORDER BY place, doc_id) AS in_month
            FROM worded LEFT JOIN bursts USING (topic, day) QUALIFY in_day <= {QUOTES_PER_DAY}
        )
        SELECT * EXCLUDE (place), row_number() OVER (
            ORDER BY NOT is_burst, in_month > 1, in_week > 1, in_day, place, doc_id, topic
        ) AS place FROM ranked ORDER BY place LIMIT {_MOST_QUOTES}
        """,
        quotes=pa.concat_tables([_QUOTES.schema.empty_table(), *parts]),
        bursts=pa.Table.from_pylist(bursts, pa.schema({"topic": INTEGER, "day": DATE})),
    )
    return fitting("quotes", (
        [row["topic"], row["day"], clipped(row["text"], LONGEST_QUOTE), row["doc_id"], row["sentence"],
         clipped(row["title"]), clipped(row["outlet"])]
        for row in quotes.to_pylist()
    ))  # fmt: skip


def outlet_sizes(documents: pa.Table, sentences: pa.Table) -> pa.Table:
    """Unlike `outlet_trends`, with the undated articles."""
    outlets = documents["outlet"].take(pc.index_in(sentences["doc_id"], documents["doc_id"]))
    counted = pa.table({"topic": sentences["topic_id"], "outlet": outlets}).filter(
        pc.invert(sentences["is_boilerplate"])
    )
    sizes = counted.drop_null().group_by(["topic", "outlet"]).aggregate([([], "count_all")])
    return _OUTLET_SIZES.conform(sizes.rename_columns({"count_all": "n"}))


def main_sources(parts: list[pa.Table], topic_ids: list[int]) -> list[list[object]]:
    """From `outlet_sizes`. Each is [topic, outlet, share, focus]."""
    sources = query(
        _SOURCES,
        f"""
        SELECT topic, outlet, row_number() OVER (PARTITION BY topic ORDER BY n DESC, outlet) AS place,
            round(n / sum(n) OVER (PARTITION BY topic), 4) AS share,
            round(n / sum(n) OVER (PARTITION BY outlet), 4) AS focus
        FROM (SELECT topic, outlet, sum(n) AS n FROM sizes GROUP BY ALL) QUALIFY place <= {_OUTLETS}
        """,
        sizes=pa.concat_tables([_OUTLET_SIZES.schema.empty_table(), *parts]),
    )
    rows = sources.filter(pc.is_in(sources["topic"], pa.array(topic_ids, INTEGER))).to_pylist()
    return fitting("sources", ([row["topic"], clipped(row["outlet"]), row["share"], row["focus"]] for row in rows))
