"""A shard's working files: what the stages hand to each other, beside the published tables."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from sentopic.core.tables import (
    BIGINT,
    BOOLEAN,
    DATE,
    DOCUMENTS,
    DOUBLE,
    INTEGER,
    OUTLET_TRENDS,
    SENTENCES,
    TEXT,
    TIMESTAMP,
    TOPIC_EXAMPLES,
    TOPIC_PAIRS,
    Column,
    Table,
)

# fmt: off
ARTICLES = Table("articles", "A shard's input, from which all its other files can be rebuilt.", ("doc_id",), (
    *(column for column in DOCUMENTS.columns if column.name != "n_sentences"),
    Column("record", BIGINT, "Position in the source file."),
    Column("record_hash", TEXT, "Of the record as read, so that no change in how it is read makes it new."),
    Column("text_hash", TEXT, "Equal for articles with the same text, split the same way."),
    Column("sentence_lengths", pa.list_(INTEGER), "Set when the source gave the sentences.", nullable=True),
    Column("updated_at", TIMESTAMP, "The record's update field, which orders versions.", nullable=True),
    Column("file_time", TIMESTAMP, "Its file's modification time, which orders them after that."),
    Column("sketch", pa.list_(pa.uint32()), "Finds similar texts."),
    Column("copy_of", TEXT, "The article with the same text, whose sentences it takes.", nullable=True),
))

STAGED = Table("staged", "Articles as they leave their files.", ("source_file", "position"), (
    *(replace(column, nullable=True) if column.name == "language" else column for column in ARTICLES.columns),
    Column("position", BIGINT, "Among the file's records; several may share a line."),
))

SIGHTINGS = Table("sightings", "Records that stood for an article, and are not its stored version.", ("record_hash",), (
    *(column for column in ARTICLES.columns if column.name in ("doc_id", "record_hash", "updated_at", "file_time")),
))

FORGOTTEN = Table("forgotten", "What tells a forgotten article if it comes again. None of it is text.", (), (
    *(replace(column, nullable=True) for column in ARTICLES.columns
      if column.name in ("doc_id", "record_hash", "published_at", "text_hash", "sketch")),
    *(Column(f"{name}_hash", TEXT, "MD5.", nullable=True)
      for name in ("source_id", "url", "outlet", "title", "opening")),
    Column("was_last_of_its_text", BOOLEAN, "Whether no exact copy stayed in the store.", nullable=True),
    Column("copies", pa.list_(TEXT), "The other articles of its story that stayed.", nullable=True),
))
FORGOTTEN_COPY = "forgotten_copy"  # no run can go on without that table, and no other file could restore it

SEGMENTS = Table("segments", "Sentences before they have topics, article by article.", SENTENCES.key, (
    *SENTENCES.columns[: SENTENCES.schema.get_field_index("topic_id")],
    Column("lemmas", pa.list_(TEXT), "One per token, in order; null where it is no content word."),
    Column("forms", pa.list_(TEXT), "The content words as written, in lower case, aligned with `lemmas`."),
))

COUNTS = Table("counts", "A shard's share of the summary tables.", ("day", "topic_id"), (
    Column("day", DATE, "Null for undated articles.", nullable=True),
    Column("topic_id", INTEGER, "The topic."),
    Column("n_sentences", BIGINT, "Boilerplate included."),
    Column("n_documents", BIGINT, "Boilerplate included."),
    Column("trend_sentences", BIGINT, "Boilerplate left out."),
    Column("trend_documents", BIGINT, "Boilerplate left out."),
))

OUTLET_COUNTS = Table("outlet_counts", "Its share of `outlet_trends` and `topic_bursts`.", OUTLET_TRENDS.key, (
    *(replace(column, nullable=column.name == "outlet") for column in OUTLET_TRENDS.columns
      if column.name in OUTLET_TRENDS.key or column.name.startswith("n_")),
    Column("weight", DOUBLE, "The topic's shares of the originals, summed. Over all topics it is their number."),
))

PAIR_COUNTS = Table("pair_counts", "Its share of `topic_pairs`, with each topic beside itself too.", TOPIC_PAIRS.key, (
    *TOPIC_PAIRS.columns[:3],
))

CENTRES = Table("centres", "Where its sentences of each topic lie.", ("topic_id",), (
    Column("topic_id", INTEGER, "The topic."),
    Column("n_sentences", BIGINT, "Boilerplate left out."),
    Column("vector", pa.list_(pa.float32()), "The sum of their embeddings at unit length."),
))

CANDIDATES = Table("candidates", "Its passages that may become `topic_examples`.", ("doc_id", "first_sentence"), (
    *(column for column in TOPIC_EXAMPLES.columns if column.name not in ("rank", "typicality")),
    Column("merit", DOUBLE, "From 0 to 1, for a sure topic and a readable length."),
    Column("vector", pa.list_(pa.int8()), "The direction of its embedding."),
))
# fmt: on

EMBEDDINGS = "embeddings"  # row for row with the segments; its schema depends on the encoder's width


class EncodedShard(NamedTuple):
    n_sentences: int
    read: Callable[[], pa.Table]  # segments with `embedding` and `language` columns


def document_numbers(sentences: pa.Table) -> NDArray[np.int64]:
    """For each sentence, the number of its document, from 0."""
    return np.cumsum(sentences["sentence_index"].to_numpy() == 0, dtype=np.int64) - 1
