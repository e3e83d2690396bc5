"""A shard's files: reading them together, and making those that follow from its labelled sentences."""

from collections import Counter
from collections.abc import Callable
from functools import cache, partial

import pyarrow as pa
import pyarrow.compute as pc

from sentopic.core.analysis import examples
from sentopic.core.analysis.mentions import mentions
from sentopic.core.analysis.outlets import outlet_counts
from sentopic.core.analysis.pairs import pair_counts
from sentopic.core.digest import digest
from sentopic.core.shards import (
    ARTICLES,
    CANDIDATES,
    CENTRES,
    COUNTS,
    EMBEDDINGS,
    OUTLET_COUNTS,
    PAIR_COUNTS,
    SEGMENTS,
    EncodedShard,
    document_numbers,
)
from sentopic.core.tables import DOCUMENT_TOPICS, DOCUMENTS, MENTIONS, PASSAGES, SENTENCES, Table
from sentopic.core.topics import tabulate
from sentopic.infra.database import connect, create_view
from sentopic.infra.manifest import Manifest, Shard, StoredFile
from sentopic.infra.store import Store, to_parquet


def read_words(store: Store, shard: Shard, columns: list[str] | None = None) -> pa.Table:
    """A shard's segments with their `language` column."""
    segments = store.read(shard.files[SEGMENTS.name], columns)
    languages = store.read(shard.files[ARTICLES.name], ["language"])["language"]
    return segments.append_column("language", languages.take(document_numbers(segments)))


def read_encoded(store: Store, shard: Shard) -> pa.Table:
    """A shard's segments with their `embedding` and `language` columns."""
    segments, embeddings = read_words(store, shard), store.read(shard.files[EMBEDDINGS], ["embedding"])["embedding"]
    return segments.add_column(segments.num_columns - 1, "embedding", embeddings)


def encoded_shards(store: Store, shards: list[Shard]) -> list[EncodedShard]:
    """Those that models are trained on."""
    return [EncodedShard(s.n_sentences, partial(read_encoded, store, s)) for s in shards if s.is_trained_on]


def aligned(store: Store, shard: Shard, sentences: pa.Table) -> pa.Table:
    """The shard's `sentences` in the order of its articles and embeddings, which a partial relabelling loses."""
    doc_ids = store.peek(shard.files[ARTICLES.name], ["doc_id"])["doc_id"].combine_chunks()
    if sentences["doc_id"].filter(pc.equal(sentences["sentence_index"], 0)).combine_chunks() == doc_ids:
        return sentences
    return sentences.take(pc.sort_indices(pc.index_in(sentences["doc_id"], doc_ids)))


def stored_languages(store: Store, base: Manifest) -> Counter[str]:
    """The numbers of articles."""
    from sentopic.core.text.language import language_code  # a query should not wait for its libraries

    with connect(store) as database:
        create_view(database, "articles", ARTICLES, store, base.files_of(ARTICLES.name))
        counts = database.sql("SELECT language, count(*) FROM articles GROUP BY 1").fetchall()
    return sum((Counter({language_code(language): count}) for language, count in counts), Counter[str]())


def with_tables(store: Store, shard: Shard, sentences_file: StoredFile) -> Shard:
    """The shard with these sentences, and all that follows from them but its mentions."""
    sentences, articles = store.read(sentences_file), store.read(shard.files[ARTICLES.name])
    shard = shard.without(MENTIONS.name).with_files({SENTENCES.name: sentences_file}, len(sentences))
    documents = store.keep(DOCUMENTS.name, to_parquet(tabulate.documents(articles, sentences)))
    makers = {
        PASSAGES: lambda: tabulate.passages(sentences),
        DOCUMENT_TOPICS: lambda: tabulate.document_topics(sentences),
        COUNTS: lambda: tabulate.counts(articles, sentences),
    }
    shard = _with_made(store, shard.with_files({DOCUMENTS.name: documents}), makers)
    return with_findings(store, shard, articles, sentences)


def with_findings(store: Store, shard: Shard, articles: pa.Table, sentences: pa.Table) -> Shard:
    """With its share of the tables of outlets, bursts, pairs, examples and themes."""

    @cache
    def subject_matter() -> pa.Table:
        embeddings = store.read(shard.files[EMBEDDINGS], ["embedding"])["embedding"]
        embedded = aligned(store, shard, sentences).append_column("embedding", embeddings)
        return embedded.filter(pc.invert(embedded["is_boilerplate"]))

    centres = cache(lambda: examples.centres(subject_matter()))
    makers: dict[Table, Callable[[], pa.Table]] = {OUTLET_COUNTS: lambda: outlet_counts(articles, sentences)}
    if shard.is_trained_on:
        makers |= {
            PAIR_COUNTS: lambda: pair_counts(sentences),
            CENTRES: centres,
            CANDIDATES: lambda: examples.candidates(subject_matter(), centres()),
        }
    return _with_made(store, shard, makers)


def has_mentions(shard: Shard, tracked: dict[str, list[str]]) -> bool:
    """Whether it has those of `tracked`, and no others."""
    file = shard.files.get(MENTIONS.name)
    return file.name.startswith(_mentions_key(shard, tracked)) if file else not tracked


def with_mentions(store: Store, shard: Shard, tracked: dict[str, list[str]]) -> Shard:
    if not tracked:
        return shard.without(MENTIONS.name)
    sentences = partial(store.read, shard.files[SENTENCES.name])
    file = store.make(MENTIONS.name, _mentions_key(shard, tracked), lambda: mentions(sentences(), tracked))
    return shard.with_files({MENTIONS.name: file})


def _mentions_key(shard: Shard, tracked: dict[str, list[str]]) -> str:
    return digest(shard.files[SENTENCES.name].path, tracked)


def _with_made(store: Store, shard: Shard, makers: dict[Table, Callable[[], pa.Table]]) -> Shard:
    key = shard.files[SENTENCES.name].name.removesuffix(".parquet")
    return shard.with_files({table.name: store.make(table.name, key, make) for table, make in makers.items()})
