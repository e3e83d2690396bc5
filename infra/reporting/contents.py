"""The report's parts, each read from the store when it is first needed."""

from functools import cached_property
from pathlib import PurePosixPath
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from sentopic.core.encoding.storage import as_matrix
from sentopic.core.recency import Latest
from sentopic.core.report.articles import LONGEST_ARTICLE, drawn_articles, precedence
from sentopic.core.report.projection import Spot, drawn_spots, sentence_map
from sentopic.core.report.quotes import QUOTES_PER_DAY, chosen_quotes, main_sources, outlet_sizes, shard_quotes
from sentopic.core.report.room import ROOM, Row, clipped, fitting
from sentopic.core.report.sample import chosen_shards, spread
from sentopic.core.report.topics import shown_topics, typical_passages
from sentopic.core.report.trends import UNITS, Unit, trend, usual_unit
from sentopic.core.shards import EMBEDDINGS, SEGMENTS
from sentopic.core.tables import (
    DOCUMENTS,
    SENTENCES,
    TOPIC_BURSTS,
    TOPIC_EXAMPLES,
    TOPIC_HIERARCHY,
    TOPIC_PAIRS,
    TOPIC_TRENDS,
    TOPIC_WORDS,
    TOPICS,
)
from sentopic.infra.manifest import Shard
from sentopic.infra.snapshot import Snapshot
from sentopic.infra.threads import in_threads

_MOST_SHARDS_ON_THE_MAP = 12  # embeddings are a shard's largest file


class _Excerpts(NamedTuple):
    shard: Shard
    articles: list[Row]
    quotes: pa.Table
    outlets: pa.Table


class Contents:
    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot.current
        self._store, self._manifest = self._snapshot.store, self._snapshot.manifest

    def whole(self) -> Row:
        """All that the page shows."""
        return {
            "name": clipped(PurePosixPath(self._store.location).name),
            "facts": self._facts(),
            "topics": self.topics,
            "examples": self._examples,
            "trends": self.trends,
            "unit": usual_unit(self.trends),
            "sources": main_sources([own.outlets for own in self._excerpts], self._topic_ids),
            "quotes": chosen_quotes([own.quotes for own in self._excerpts], self.topics),
            "articles": self.articles,
            "map": self.map,
        }

    @cached_property
    def topics(self) -> list[Row]:
        with self._snapshot.connect(TOPICS, TOPIC_WORDS, TOPIC_HIERARCHY, TOPIC_PAIRS, TOPIC_BURSTS) as database:
            return shown_topics(database)

    @cached_property
    def trends(self) -> dict[Unit, Row]:
        with self._snapshot.connect(TOPIC_TRENDS) as database:
            return {unit: trend(database, unit, self._topic_ids) for unit in UNITS}

    @cached_property
    def articles(self) -> list[Row]:
        drawn = (article for own in self._excerpts for article in own.articles)
        return fitting("articles", sorted(drawn, key=lambda article: precedence(article["doc_id"], self._ranks)))

    @cached_property
    def map(self) -> Row:
        mapped = spread(
            [own for own in self._excerpts if own.articles and own.shard.is_trained_on], _MOST_SHARDS_ON_THE_MAP
        )
        homes = [(own.shard, {article["doc_id"] for article in own.articles}) for own in mapped]
        spots = drawn_spots(self.articles, set().union(*(doc_ids for _, doc_ids in homes)), set(self._topic_ids))
        calls = [{"shard": shard, "spots": [s for s in spots if s.doc_id in doc_ids]} for shard, doc_ids in homes]
        vectors = {spot: vector for own in in_threads(self._embeddings, calls) for spot, vector in own.items()}
        return sentence_map(spots, [vectors[spot] for spot in spots])

    @property
    def _topic_ids(self) -> list[int]:
        return [topic["id"] for topic in self.topics]

    @cached_property
    def _examples(self) -> list[Row]:
        with self._snapshot.connect(TOPIC_EXAMPLES) as database:
            return typical_passages(database, self._topic_ids)

    @cached_property
    def _ranks(self) -> dict[str, int]:
        """Of the articles with a typical passage, which the reader takes first."""
        return {doc_id: rank for rank, doc_id in enumerate(dict.fromkeys(one["doc_id"] for one in self._examples))}

    @cached_property
    def _excerpts(self) -> list[_Excerpts]:
        bursts = sorted((burst for topic in self.topics for burst in topic["bursts"]), key=lambda one: -one["score"])
        everything = self._manifest.shards
        places = chosen_shards([shard.latest.dated for shard in everything], [burst["day"] for burst in bursts])
        shards = [everything[place] for place in places]
        per_sentence = ROOM["articles"] / max(sum(shard.n_sentences for shard in shards if shard.is_trained_on), 1)
        shared = {"ranks": self._ranks, "topic_ids": self._topic_ids}
        calls = [shared | {"shard": shard, "room": per_sentence * shard.n_sentences} for shard in shards]
        return in_threads(self._excerpts_of, calls)

    def _excerpts_of(self, shard: Shard, room: float, ranks: dict[str, int], topic_ids: list[int]) -> _Excerpts:
        documents, sentences = (self._store.read(shard.files[table.name]) for table in (DOCUMENTS, SENTENCES))
        return _Excerpts(
            shard,
            drawn_articles(documents, sentences, ranks, room),
            shard_quotes(documents, sentences, topic_ids),
            outlet_sizes(documents, sentences),
        )

    def _embeddings(self, shard: Shard, spots: list[Spot]) -> dict[Spot, NDArray[Any]]:
        doc_ids = self._store.read(shard.files[SEGMENTS.name], ["doc_id"])["doc_id"]
        first_rows = pc.index_in(pa.array([spot.doc_id for spot in spots], doc_ids.type), doc_ids).to_pylist()
        rows = [first + spot.sentence for first, spot in zip(first_rows, spots, strict=True)]
        embeddings = as_matrix(self._store.read(shard.files[EMBEDDINGS], ["embedding"])["embedding"])
        return dict(zip(spots, embeddings[rows], strict=True))

    def _facts(self) -> Row:
        manifest, topics = self._manifest, [topic for topic in self._snapshot.registry.topics if topic.n_sentences]
        n_hidden = sum(topic.status == "hidden" for topic in topics)
        return {
            "run_id": manifest.run_id,
            "model_version": manifest.model.version,
            "n_documents": manifest.n_documents,
            "n_documents_read": sum(own.shard.n_documents for own in self._excerpts),
            "n_sentences": sum(topic.n_sentences for topic in topics),
            "n_hidden": n_hidden,
            "n_left_out": len(topics) - n_hidden - len(self.topics),
            "first_day": self._snapshot.registry.first_day,
            "last_day": Latest.among([shard.latest for shard in manifest.shards]).dated,
            "quotes_per_day": QUOTES_PER_DAY,
            "longest_article": LONGEST_ARTICLE,
        }
