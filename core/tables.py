"""The published tables, declared once. Parquet schemas, SQL definitions and the dictionary come from here."""

from dataclasses import dataclass
from functools import cached_property

import pyarrow as pa

TEXT, INTEGER, BIGINT, DOUBLE = pa.string(), pa.int32(), pa.int64(), pa.float64()
BOOLEAN, DATE, TIMESTAMP = pa.bool_(), pa.date32(), pa.timestamp("us", tz="UTC")

SQL_TYPES = {
    TEXT: "TEXT",
    INTEGER: "INTEGER",
    BIGINT: "BIGINT",
    DOUBLE: "DOUBLE PRECISION",
    BOOLEAN: "BOOLEAN",
    DATE: "DATE",
    TIMESTAMP: "TIMESTAMPTZ",
}


@dataclass(frozen=True)
class Column:
    name: str
    type: pa.DataType
    meaning: str
    nullable: bool = False
    is_prose: bool = False  # whether it quotes the articles, which a licence may forbid passing on


@dataclass(frozen=True)
class Table:
    name: str
    meaning: str
    key: tuple[str, ...]
    columns: tuple[Column, ...]
    indexes: tuple[tuple[str, ...], ...] = ()  # that a database should have beside the key

    @cached_property
    def schema(self) -> pa.Schema:
        return pa.schema(pa.field(column.name, column.type, column.nullable) for column in self.columns)

    def conform(self, rows: pa.Table) -> pa.Table:
        """Exactly the declared columns of `rows`, in the declared order and types."""
        return rows.select(self.schema.names).cast(self.schema)

    def from_rows(self, rows: list[dict[str, object]]) -> pa.Table:
        return self.conform(pa.Table.from_pylist(rows, schema=self.schema))


_DOC_ID = Column("doc_id", TEXT, "The article, as in `documents`.")
_TOPIC_ID = Column("topic_id", INTEGER, "The topic, as in `topics`.")
_DAY = Column("day", DATE, "The UTC day of `published_at`.")
_RUN_ID = Column("run_id", TEXT, "The run, as in `runs`.")
_SOURCE_FILE = Column(
    "source_file", TEXT, "Absolute path or `s3://` address of the file; in a zip, `…/news.zip/day.csv`."
)

# fmt: off
DOCUMENTS = Table("documents", "One row per article, copies included.", ("doc_id",), (
    Column("doc_id", TEXT, "Unique, and fixed when the article is first seen. A correction keeps it."),
    Column("source_id", TEXT, "The source's own id, as text. It need not be unique.", nullable=True),
    Column("published_at", TIMESTAMP, "Publication time. A date with no zone is taken as UTC.",
           nullable=True),
    Column("title", TEXT, "The headline.", nullable=True),
    Column("url", TEXT, "The article's address.", nullable=True),
    Column("outlet", TEXT, "The source's outlet field, else the URL's domain.", nullable=True),
    Column("text", TEXT, "The cleaned text, or else the headline. Sentences given as a list are joined by line feeds.",
           is_prose=True),
    Column("language", TEXT, "An ISO 639-1 code such as `en`: as identified, or as set by `--language`."),
    Column("n_sentences", INTEGER, "The article's rows in `sentences`."),
    Column("duplicate_of", TEXT, "For a copy or near-copy, the `doc_id` of the first article of its story.",
           nullable=True),
    _SOURCE_FILE,
    Column("metadata", TEXT, "Every other field of the record, as a JSON object."),
), indexes=(("published_at",), ("outlet",)))

SENTENCES = Table("sentences", "One row per sentence, copies included.", ("doc_id", "sentence_index"), (
    _DOC_ID,
    Column("sentence_index", INTEGER, "Position in the article, from 0."),
    Column("char_start", INTEGER, "Offset into `documents.text` in Unicode code points, from 0."),
    Column("char_end", INTEGER, "Offset just past the sentence's last character."),
    Column("text", TEXT, "The sentence: `documents.text` between the two offsets.", is_prose=True),
    Column("topic_id", INTEGER, "The most probable topic. Every sentence has one."),
    Column("probability", DOUBLE, "The model's probability for that topic; if it was merged, for its likeliest part."),
    Column("is_boilerplate", BOOLEAN,
           "Whether the sentence recurs across many otherwise different articles, as a newsletter plug "
           "does. It takes the topic and probability of the sentence next to it, and is left out of "
           "training and of `topic_trends`."),
    Column("model_version", INTEGER, "The model that assigned the topic, as in `runs`."),
), indexes=(("topic_id",),))

PASSAGES = Table(
    "passages", "One row per run of consecutive sentences on one topic, copies included.",
    ("doc_id", "first_sentence"), (
    _DOC_ID,
    Column("first_sentence", INTEGER, "`sentence_index` of the first sentence."),
    Column("last_sentence", INTEGER, "`sentence_index` of the last sentence, inclusive."),
    _TOPIC_ID,
), indexes=(("topic_id",),))

DOCUMENT_TOPICS = Table(
    "document_topics", "One row per topic that occurs in an article, copies included.",
    ("doc_id", "topic_id"), (
    _DOC_ID,
    _TOPIC_ID,
    Column("n_sentences", INTEGER,
           "The article's sentences on the topic, boilerplate included. Sums over articles and topics."),
    Column("share", DOUBLE, "`n_sentences` as a share of the article. Sums to 1 per article."),
), indexes=(("topic_id",),))

TOPICS = Table("topics", "One row per topic, retired ones included.", ("topic_id",), (
    Column("topic_id", INTEGER, "Lasts from run to run, and is never reused."),
    Column("label", TEXT,
           "The name that a user gave, or else one made of top words, such as Oil & OPEC. "
           "Only retired topics may repeat one."),
    Column("top_words", TEXT, "The first ten words of `topic_words`, separated by commas."),
    Column("n_sentences", BIGINT,
           "Sentences on the topic, copies and boilerplate included. Sums over topics."),
    Column("n_documents", BIGINT,
           "Articles with a sentence on the topic, copies included. Does not sum over topics."),
    Column("coherence", DOUBLE,
           "Mean NPMI of the top ten words over the articles of the training sample, from -1 to 1."),
    Column("status", TEXT,
           "`active`; `background` for filler such as bylines; `outlier` for the sentences that `bertopic` "
           "finds no topic for; `hidden` by a user; "
           "`retired` once the model no longer has it, or it is merged."),
    Column("comparable_since", DATE,
           "The first day from which the topic has meant the same, so that its trend holds. "
           "Null if no article has a date.", nullable=True),
    Column("merged_into", INTEGER, "The topic that has this one's sentences since a user merged them.", nullable=True),
))

TOPIC_WORDS = Table("topic_words", "One row per top word, at most 25 per topic.", ("topic_id", "rank"), (
    _TOPIC_ID,
    Column("rank", INTEGER, "1 for the most telling word."),
    Column("word", TEXT, "A word or phrase in lower case, as the topic's sentences most often write it."),
    Column("weight", DOUBLE,
           "p · ln(p / q), for the word's frequency p in the topic and q in the training sample. "
           "The page on the model says how they are counted. `bertopic` and `top2vec` have weights of their own."),
))

TOPIC_TRENDS = Table(
    "topic_trends",
    "One row per topic and UTC day that has articles, zeros included. A retired topic has rows while it has sentences. "
    "Copies count; boilerplate and undated articles do not.",
    ("day", "topic_id"), (
    _DAY,
    _TOPIC_ID,
    Column("n_sentences", BIGINT, "The day's sentences on the topic. Sums over days and topics."),
    Column("n_documents", BIGINT,
           "The day's articles with a sentence on the topic. Sums over days, not over topics."),
    Column("day_sentences", BIGINT,
           "The day's sentences on any topic. Sums over the days of one topic, not over topics."),
    Column("share", DOUBLE, "`n_sentences / day_sentences`. For a longer period, divide the two sums."),
))

OUTLET_TRENDS = Table(
    "outlet_trends",
    "One row per topic, outlet and UTC day on which the outlet has articles, zeros included. An original is an article "
    "that is no copy or near-copy. Boilerplate, and articles without a date or an outlet, do not count.",
    ("day", "outlet", "topic_id"), (
    _DAY,
    Column("outlet", TEXT, "As in `documents`."),
    _TOPIC_ID,
    Column("n_sentences", BIGINT, "The outlet's sentences on the topic, copies included. Sums over all three."),
    Column("n_documents", BIGINT,
           "Its articles with a sentence on the topic, copies included. Sums over days and outlets, not over topics."),
    Column("outlet_sentences", BIGINT,
           "Its sentences of that day on any topic, copies included. Sums over the days and outlets of one topic."),
    Column("share", DOUBLE, "`n_sentences / outlet_sentences`. For a longer period, divide the two sums."),
    Column("n_original_sentences", BIGINT, "`n_sentences`, of originals only."),
    Column("n_original_documents", BIGINT, "`n_documents`, of originals only."),
    Column("outlet_original_sentences", BIGINT, "`outlet_sentences`, of originals only. It may be 0."),
), indexes=(("topic_id", "day"),))

TOPIC_BURSTS = Table(
    "topic_bursts",
    "One row per UTC day on which a topic has at least twice its usual share, in three articles or more, and beyond "
    "chance. Copies, boilerplate, and background, outlier and hidden topics do not count.",
    ("day", "topic_id"), (
    _DAY,
    _TOPIC_ID,
    Column("n_documents", BIGINT, "The day's articles with a sentence on the topic."),
    Column("share", DOUBLE, "The topic's share of the day's sentences."),
    Column("usual_share", DOUBLE,
           "Its share on the 45 days with articles before and the 45 after, up to `topics.comparable_since`."),
    Column("score", DOUBLE, "How far beyond chance the day is, in standard deviations. At least 3."),
))

TOPIC_PAIRS = Table(
    "topic_pairs",
    "Two rows, one each way, for topics that share more articles than chance would have them. "
    "Copies, boilerplate, and background, outlier and hidden topics do not count.",
    ("topic_id", "other_topic_id"), (
    _TOPIC_ID,
    Column("other_topic_id", INTEGER, "The other topic."),
    Column("n_documents", BIGINT, "Articles with a sentence on each. At least 3."),
    Column("expected", DOUBLE, "Their number if the two topics occurred independently."),
    Column("lift", DOUBLE, "`n_documents / expected`."),
    Column("score", DOUBLE, "How far beyond chance that is, in standard deviations. At least 2."),
))

TOPIC_EXAMPLES = Table(
    "topic_examples",
    "Up to ten typical passages per topic that is not hidden. They differ in their articles and in their wording.",
    ("topic_id", "rank"), (
    _TOPIC_ID,
    Column("rank", INTEGER, "1 for the most typical."),
    _DOC_ID,
    Column("first_sentence", INTEGER, "`sentence_index` of the first sentence."),
    Column("last_sentence", INTEGER, "`sentence_index` of the last, inclusive. There are at most three."),
    Column("text", TEXT, "The sentences, joined by spaces.", is_prose=True),
    Column("typicality", DOUBLE, "The cosine between the passage's embedding and the topic's mean."),
))

TOPIC_HIERARCHY = Table(
    "topic_hierarchy",
    "The broad theme of each topic that has rows in `topic_trends` or could have. Themes are found afresh by each run.",
    ("topic_id",), (
    _TOPIC_ID,
    Column("theme_id", INTEGER, "The lowest `topic_id` in the theme."),
    Column("theme", TEXT, "Named after its largest topics. Background, outlier and hidden topics each have their own."),
    Column("position", INTEGER, "From 1, in an order that keeps themes together and puts like next to like."),
    Column("nearest_topic_id", INTEGER, "The subject that is nearest in meaning.", nullable=True),
))

MENTIONS = Table(
    "mentions", "One row per tracked name and sentence that mentions it, copies included and boilerplate left out.",
    ("name", "doc_id", "sentence_index"), (
    Column("name", TEXT, "As given to `sentopic track`."),
    _DOC_ID,
    Column("sentence_index", INTEGER, "The sentence, as in `sentences`."),
    Column("topic_id", INTEGER, "The sentence's topic."),
    Column("word", TEXT, "The first of the name's words in the sentence, as given to `sentopic track`."),
), indexes=(("doc_id", "sentence_index"),))

TOPIC_EVENTS = Table(
    "topic_events", "One row per change to a topic.", ("run_id", "topic_id", "event"), (
    _RUN_ID,
    _TOPIC_ID,
    Column("event", TEXT,
           "`birth`, `retirement`, `renaming`, `merge`, `hiding`, `showing`, "
           "or `return` for a retired topic that a rollback restores."),
    Column("other_topic_id", INTEGER,
           "For a birth, the topic that would have had the most of its sentences. "
           "For a retirement or a merge, the one that took the most over.", nullable=True),
))

REJECTS = Table("rejects", "One row per record or file left out, from the run that first met it.", (), (
    _RUN_ID,
    _SOURCE_FILE,
    Column("record", BIGINT,
           "The record's first line in CSV and JSON Lines, or else its place, from 1. Null for a whole file.",
           nullable=True),
    Column("reason", TEXT, "Why it was left out."),
    Column("excerpt", TEXT, "The first 200 characters of the record.", nullable=True, is_prose=True),
))

SOURCE_FILES = Table(
    "source_files",
    "One row per reading of a source file or a member of a zip archive. A file is read again once it changes.",
    ("run_id", "source_file"), (
    _RUN_ID,
    _SOURCE_FILE,
    Column("version", TEXT, "A hash of the file's size and its ETag or modification time."),
    Column("modified_at", TIMESTAMP, "The file's modification time."),
    Column("settings", TEXT, "The settings that it was read with, as JSON. They are used again if it changes."),
    Column("status", TEXT, "`read`, or `rejected` with the reason in `rejects`. A zip archive is, if any member is."),
    Column("n_records", BIGINT, "Records in the file, good or bad; 0 for a rejected file."),
    Column("text_column", TEXT, "The column that most records took their text from, such as `fields.body`.",
           nullable=True),
    Column("id_column", TEXT, "The column taken as `source_id`.", nullable=True),
    Column("date_column", TEXT, "The column taken as `published_at`.", nullable=True),
))

RUNS = Table("runs", "One row per published run. A run that finds no new file publishes none.", ("run_id",), (
    Column("run_id", TEXT, "The id of the Prefect flow run. The later slices of a backfill have their own."),
    Column("finished_at", TIMESTAMP, "When the run published."),
    Column("n_records_read", BIGINT,
           "Records and rejected files in the run: `n_documents_added + n_repeats + n_rejects`."),
    Column("n_documents_added", BIGINT, "New rows in `documents`, copies included. Sums over runs."),
    Column("n_copies", BIGINT, "Those of the added articles that are copies or near-copies. Sums over runs."),
    Column("n_undated", BIGINT, "Those of the added articles that have no usable date. Sums over runs."),
    Column("n_repeats", BIGINT,
           "Records that added no row: they were known already, or are another version of an article."),
    Column("n_rejects", BIGINT, "New rows in `rejects`. Sums over runs."),
    Column("n_sentences_encoded", BIGINT,
           "Sentences that this run put through the encoder. Exact copies, repeats within a shard and shards "
           "finished by an interrupted run are not encoded, and not counted."),
    Column("model_version", INTEGER, "The store's model after the run. Each new model has the next number, from 1."),
    Column("mlflow_run_id", TEXT, "The run in MLflow; null if MLflow could not be reached.", nullable=True),
    Column("n_corrections", BIGINT, "Those of the repeats that replaced a stored article. Sums over runs."),
    Column("action", TEXT,
           "`run`, `refit`, `relabel`, `rename`, `merge`, `hide`, `show`, `track`, `backfill`, `reencode`, "
           "`rollback`, `forget` or `repair`. Null for the runs of versions up to 0.3.", nullable=True),
    Column("n_documents_removed", BIGINT,
           "Rows that left `documents`; negative if a rollback brought rows back. Sums over runs."),
))

PUBLISHED = (
    DOCUMENTS, SENTENCES, PASSAGES, DOCUMENT_TOPICS, TOPICS, TOPIC_WORDS, TOPIC_TRENDS, OUTLET_TRENDS, TOPIC_BURSTS,
    TOPIC_PAIRS, TOPIC_EXAMPLES, TOPIC_HIERARCHY, MENTIONS, TOPIC_EVENTS, REJECTS, SOURCE_FILES, RUNS,
)
SUMMARIES = (  # each run writes them anew
    TOPICS, TOPIC_WORDS, TOPIC_TRENDS, OUTLET_TRENDS, TOPIC_BURSTS, TOPIC_PAIRS, TOPIC_EXAMPLES, TOPIC_HIERARCHY,
)
# fmt: on
