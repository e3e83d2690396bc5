"""Stores written without a flow or a model, so that a test can choose every sentence's topic, and any size."""

import json
import random
import re
from datetime import UTC, date, datetime, timedelta

import duckdb
import numpy as np

from sentopic.core.digest import digest
from sentopic.core.encoding.identity import EncoderId
from sentopic.core.encoding.storage import quantise
from sentopic.core.recency import Latest
from sentopic.core.shards import ARTICLES, EMBEDDINGS, SEGMENTS
from sentopic.core.tables import SENTENCES, TOPIC_TRENDS
from sentopic.core.topics.registry import Description, Registry, Topic
from sentopic.infra.manifest import Manifest, Shard, StoredModel
from sentopic.infra.settings import Settings
from sentopic.infra.shard_files import with_tables
from sentopic.infra.store import Store, to_parquet
from sentopic.infra.summaries import summarised

import newsroom

PLUG = "Subscribe to our newsletter."  # boilerplate
ATTACK = "</script><!--<script><img src=//127.0.0.1:9/x onerror=alert(1)> $x_{ $ & \u2028"
FOOTBALL, FINANCE, MEDICINE, ATTACKING, HIDDEN, BACKGROUND = range(6)
_DIMENSIONS = 24


def topic(topic_id, label, words=("one", "two"), **fields):
    description = Description(words=list(words), weights=[1 / rank for rank in range(1, len(words) + 1)], coherence=0)
    return Topic(topic_id=topic_id, label=label, description=description, **fields)


def article(name, sentences, day=None, **fields):
    """`sentences` are pairs of a text and a topic."""
    published_at = day and datetime.fromisoformat(f"{day}T09:00Z")
    return {"doc_id": digest(name), "source_id": name, "published_at": published_at, "sentences": sentences} | fields


def make_store(location, topics, shards):
    """`shards` are lists of articles."""
    store = Store(location)
    store.commit(_manifest(store, topics, shards))
    return store.location


def varied_store(location):
    """Three subjects over ten weeks, with a burst, and one each of what a report might stumble over."""
    rng, subjects = random.Random(0), list(newsroom.SUBJECTS)

    def story(number, day, own):
        sentences = [
            (newsroom.sentence(subjects[n], rng), n) for n in [own] * 4 + [rng.choice([FOOTBALL, FINANCE])] * 2
        ]
        return article(str(number), sentences, day, title=f"Story {number}", outlet=f"{subjects[own]}.example")

    days = [date(2024, 1, 1) + timedelta(number // 2) for number in range(140)]
    stories = [story(number, day, MEDICINE if number % 9 == 0 else number % 2) for number, day in enumerate(days)]
    stories += [story(number, "2024-02-20", MEDICINE) for number in range(200, 212)]
    mixed = [
        ("😀𝕏 Goal!", FOOTBALL),
        ("😀 Rates rose.", FINANCE),
        ("Hush.", HIDDEN),
        (PLUG, FINANCE),
        ("By Al.", BACKGROUND),
    ]
    odd = [
        article("mixed", mixed, "2024-01-10", title="Mixed", url="https://example.org/mixed"),
        article(
            "attack", [(ATTACK, ATTACKING)] * 2, "2024-01-11", title=ATTACK, outlet=ATTACK, url="javascript:alert(1)"
        ),
        article("arabic", [(text, FOOTBALL) for text in newsroom.ABROAD["ar"][0][1:]]),
        article("stray", [("A typo in the year.", FINANCE)], "9999-12-31"),
    ]
    topics = [
        topic(FOOTBALL, "Football", ["striker", "derby"]),
        topic(FINANCE, "Finance", ["bank", "yields"], comparable_since=date(2024, 1, 20)),
        topic(MEDICINE, "Medicine", ["nurse", "ward"], status="retired"),
        topic(ATTACKING, ATTACK, [ATTACK]),
        topic(HIDDEN, "Secret", status="hidden"),
        topic(BACKGROUND, "Bylines", status="background"),
        topic(6, "Merged", status="retired", merged_into=FOOTBALL),
    ]
    return make_store(location, topics, [stories[:70], stories[70:] + odd])


def huge_store(location, n_topics=1000, years=30, n_shards=3000):
    """Chinese text, an article of a million characters, and a stray date. The same 40 shards are named many times."""
    rng, first, n_days = random.Random(0), date(1995, 1, 1), 365 * years
    text = "".join(chr(rng.randrange(0x4E00, 0x9FA5)) for _ in range(100_000))

    def words(length):
        return text[(start := rng.randrange(len(text) - length)) : start + length]

    def story(name, day, n_passages=3):
        sentences = [(words(90), n) for n in rng.choices(range(n_topics), k=n_passages) for _ in range(3)]
        return article(name, sentences, day, title=words(30), outlet=words(8)[: 1 + rng.randrange(8)])

    shards = [[story(f"{s}-{n}", first + timedelta(n_days * s // 40 + n % 2)) for n in range(60)] for s in range(40)]
    shards[-1] += [article("long", [(words(50_000), 0)] * 20, "9999-12-31")]
    topics = [topic(n, f"{words(4)} & {words(4)}", [words(4) for _ in range(25)]) for n in range(n_topics)]
    store = Store(location)
    manifest = _manifest(store, topics, shards)
    trends = duckdb.sql(f"""
        SELECT if(d = {n_days}, DATE '9999-12-31', DATE '{first}' + d::INTEGER) AS day, topic_id,
            50 + (7 * d + 13 * topic_id) % 101 AS n_sentences, 9 AS n_documents, {100 * n_topics} AS day_sentences,
            n_sentences / day_sentences AS share
        FROM range({n_days + 1}) AS days(d), range({n_topics}) AS topics(topic_id)
    """).to_arrow_table()
    tables = manifest.tables | {
        TOPIC_TRENDS.name: [store.keep("topic_trends", to_parquet(TOPIC_TRENDS.conform(trends)))]
    }
    many = [manifest.shards[40 * number // n_shards] for number in range(n_shards)]
    store.commit(manifest.model_copy(update={"tables": tables, "shards": many}))
    return store.location


def contents_of(page):
    """What a report holds, given its bytes."""
    return json.loads(re.search(rb'<script id="data" type="application/json">(.*?)</script>', page)[1])


def _manifest(store, topics, shards):
    model = StoredModel(version=1, files={}, registry=Registry(topics=topics, row_ids=list(range(len(topics)))))
    rng = np.random.default_rng(0)
    centres = rng.normal(size=(len(topics), _DIMENSIONS))
    draft = Manifest(
        number=1,
        run_id="made-up",
        settings=Settings(),
        encoder=EncoderId(name="none", revision="0"),
        model=model,
        shards=[_shard(store, articles, centres, rng) for articles in shards],
        tables={},
    )
    return summarised(store, draft)


def _shard(store, articles, centres, rng):
    rows, sentences = [], []
    unused = dict.fromkeys(["language", "source_file", "metadata", "record_hash", "text_hash"], "")
    unused |= {"record": 1, "sketch": [], "file_time": datetime(2024, 1, 1, tzinfo=UTC)}
    for one in articles:
        rows.append(one | unused | {"text": " ".join(text for text, _ in one["sentences"])})
        start = 0
        for index, (text, topic_id) in enumerate(one["sentences"]):
            place = {
                "doc_id": one["doc_id"],
                "sentence_index": index,
                "char_start": start,
                "char_end": start + len(text),
            }
            verdict = {"topic_id": topic_id, "probability": 0.9, "is_boilerplate": text == PLUG, "model_version": 1}
            sentences.append(place | verdict | {"text": text, "lemmas": [], "forms": []})
            start += len(text) + 1
    vectors = centres[[one["topic_id"] for one in sentences]] + 0.3 * rng.normal(size=(len(sentences), _DIMENSIONS))
    labelled = SENTENCES.from_rows(sentences)
    tables = {
        ARTICLES.name: ARTICLES.from_rows(rows),
        SEGMENTS.name: SEGMENTS.from_rows(sentences),
        EMBEDDINGS: quantise(vectors.astype(np.float32)),
        # Not in the order of the embeddings, as after a partial relabelling.
        SENTENCES.name: labelled.sort_by([("doc_id", "ascending"), ("sentence_index", "ascending")]),
    }
    files = {name: store.keep(name, to_parquet(table)) for name, table in tables.items()}
    shard = Shard(files=files, n_documents=len(rows), latest=Latest.of(tables[ARTICLES.name]))
    return with_tables(store, shard, files[SENTENCES.name])
