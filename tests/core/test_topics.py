import itertools
import subprocess
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import pyarrow as pa
from hypothesis import given
from hypothesis import strategies as st

from sentopic.core.encoding.storage import as_column
from sentopic.core.shards import EncodedShard
from sentopic.core.topics import tabulate
from sentopic.core.topics import train as train_module
from sentopic.core.topics.lexicon import Lexicon
from sentopic.core.topics.recipe import Recipe
from sentopic.core.topics.registry import Description, Event, Profile, Registry
from sentopic.core.topics.succession import match
from sentopic.core.topics.train import train


def described(*words):
    return [Profile(label=word, description=Description(words=[word], weights=[1], coherence=0)) for word in words]


def succeeded(registry, profiles, overlap):
    return registry.succeed(profiles, match(np.array(overlap)), np.array(overlap))


def test_ids_follow_the_sentences_and_are_never_reused():
    first, _ = Registry().succeed(described("a", "b", "c"), {}, np.zeros((0, 3), int))
    second, events = succeeded(first, described("c", "a"), [[0, 90], [3, 7], [80, 0]])
    assert second.row_ids == [2, 0]
    assert events == [Event(topic_id=1, event="retirement", other_topic_id=0)]
    third, events = succeeded(second, described("c", "a", "a"), [[80, 0, 0], [0, 30, 60]])
    assert third.row_ids == [2, 3, 0]
    assert events == [Event(topic_id=3, event="birth", other_topic_id=0)]
    assert [topic.status for topic in third.topics] == ["active", "retired", "active", "active"]


def test_background_is_listed_after_every_subject_however_large():
    filler, small, large = described("a", "b", "c")
    registry, _ = Registry().succeed(
        [filler.model_copy(update={"status": "background"}), small, large], {}, np.zeros((0, 3))
    )
    assert registry.row_ids == [2, 0, 1]
    assert [topic.label for topic in registry.with_sizes({0: (1, 1), 1: (5, 5), 2: (9, 9)}).current] == ["c", "b", "a"]


def segments(documents):
    return pa.Table.from_pylist([
        {"sentence_index": index, "text": text, "language": "en"}
        | dict.fromkeys(["lemmas", "forms"], text.lower().split())
        for sentences in documents
        for index, text in enumerate(sentences)
    ])  # fmt: skip


def test_a_plug_is_boilerplate_and_a_much_copied_story_is_not():
    own = [[f"story {n} opens", f"story {n} ends", "Subscribe  now" if n % 2 else "subscribe\nnow"] for n in range(12)]
    wire = [["the wire opens", "the wire goes on", f"local note {n}"] for n in range(30)]
    lexicon = Lexicon.learn(segments(own + wire))
    assert lexicon.boilerplate == ["subscribe now"]
    assert "subscribe" not in lexicon.words


def test_boilerplate_goes_with_a_neighbour_in_its_own_article():
    sentences = segments([["plug", "one", "two", "plug"], ["plug", "plug"], ["plug", "three"]])
    sentences = sentences.append_column("embedding", as_column(np.arange(8)[:, None]))
    corpus, verdicts = Lexicon(words=["one"], boilerplate=["plug"]).corpus(sentences)
    assert corpus.lengths.tolist() == [2, 2, 1]
    assert corpus.embeddings[verdicts, 0].tolist() == [1, 1, 2, 2, 4, 5, 7, 7]


def test_the_words_of_a_share_bar_stay_out_of_the_vocabulary():
    bar = "send whatsapp tumblr linkedin digg reddit permalink"
    stories = [[f"{bar} news{n % 20} news{n % 21}", f"digg{n % 19} other{n % 22}"] for n in range(99)]
    words = Lexicon.learn(segments(stories)).words
    assert "news1" in words
    assert not set(bar.split()) & set(words)


def test_a_large_archive_is_read_once_and_a_subject_of_one_shard_gets_its_topic(monkeypatch):
    monkeypatch.setattr(train_module, "_SAMPLE_SENTENCES", 200)
    monkeypatch.setattr(train_module, "_SAMPLE_SENTENCES_PER_TOPIC", 1)
    reads = Counter()

    def read(number):
        reads[number] += 1
        subject = number // 4
        table = segments([[f"{'abc'[subject]} {number}-{n}-{m}" for m in range(5)] for n in range(30)])
        vectors = 4 * np.eye(20)[subject] + np.random.default_rng(number).normal(size=(150, 20)) / 2
        return table.append_column("embedding", as_column(vectors))

    shards = [EncodedShard(150, lambda number=number: read(number)) for number in range(9)]
    model = train(shards, Recipe(name="sentence-etm", n_topics=3, seed=0, language="en", encoder=None)).topic_model
    assert reads == Counter(range(9))
    assert sorted(topic.description.words[0] for topic in model.registry.topics) == ["a", "b", "c"]


@given(st.lists(st.lists(st.integers(0, 2), min_size=1, max_size=8), min_size=1, max_size=5))
def test_passages_and_shares_match_plain_loops(documents):
    sentences = pa.Table.from_pylist([
        {"doc_id": str(number), "sentence_index": index, "topic_id": topic}
        for number, topics in enumerate(documents)
        for index, topic in enumerate(topics)
    ])  # fmt: skip
    passages, shares = [], []
    for number, topics in enumerate(documents):
        for topic, run in itertools.groupby(range(len(topics)), key=topics.__getitem__):
            indices = list(run)
            passages.append((str(number), indices[0], indices[-1], topic))
        shares += [(str(number), topic, n, n / len(topics)) for topic, n in sorted(Counter(topics).items())]
    assert [tuple(row.values()) for row in tabulate.passages(sentences).to_pylist()] == passages
    assert [tuple(row.values()) for row in tabulate.document_topics(sentences).to_pylist()] == shares


def test_the_data_dictionary_is_current():
    docs = Path(__file__).parents[2] / "docs"
    written = subprocess.run([sys.executable, docs / "dictionary.py"], capture_output=True, check=True).stdout
    assert (docs / "tables.md").read_bytes() == written, "run: make dictionary"
