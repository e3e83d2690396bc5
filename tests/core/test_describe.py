"""Phrases, spellings, labels and background."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from sentopic.core.encoding.storage import as_column
from sentopic.core.model.corpus import Corpus, Sample
from sentopic.core.text.segment import segment
from sentopic.core.topics.background import find_background
from sentopic.core.topics.describe import Describer
from sentopic.core.topics.labels import labels
from sentopic.core.topics.lexicon import Lexicon
from sentopic.core.topics.terms import Terms

from synthetic import CPU

OTHER_WORDS = [
    "river",
    "mountain",
    "garden",
    "window",
    "bottle",
    "pencil",
    "ladder",
    "carpet",
    "engine",
    "basket",
    "candle",
    "forest",
]


def read(sentences):
    """One article per sentence."""
    table = segment(
        {"doc_id": str(number), "text": text, "sentence_lengths": [len(text)], "language": "en"}
        for number, text in enumerate(sentences)
    )
    lexicon = Lexicon.learn(table).model_copy(update={"boilerplate": []})
    return table, lexicon, Terms(table, lexicon)


def spellings(*templates):
    *_, terms = read([template.format(word) for template in templates for word in OTHER_WORDS])
    found = [terms.spelling(np.flatnonzero(terms.term == term)) for term in set(terms.term)]
    return {spelling.cased for spelling in found if spelling} - set(OTHER_WORDS)


def test_phrases_run_over_small_words_hyphens_and_line_breaks():
    found = spellings(
        "A {} and then the Bank of England.", "Is it interest\nrates, or is it a {}?", "A {} is so very long-term."
    )
    assert found == {"Bank of England", "interest rates", "long-term"}


def test_phrases_stop_at_commas_and_numbers():
    assert spellings("Is it wheat, corn or is it a {}?", "Is it profit 12 dollars, or is it a {}?") == {
        "wheat",
        "corn",
        "profit",
        "dollars",
    }


def test_a_capital_that_only_opens_a_sentence_is_dropped():
    assert spellings(
        *["Cocoa is not at all a {}."] * 2, "Is it cocoa, or is it a {}?", "Is it OPEC, or is it a {}?"
    ) == {"cocoa", "OPEC"}


def test_the_tail_of_a_compound_is_no_top_word():
    assert spellings("Is it a 25-year-old, or is it a {}?") == set()


def test_each_topic_shows_a_word_as_its_own_sentences_write_it():
    table, lexicon, terms = read(
        [f"Is it {form}, or is it a {word}?" for form in ("fed", "feeds") for word in OTHER_WORDS]
    )
    assert "fed" not in lexicon.words
    table = table.append_column("embedding", as_column(np.random.default_rng(0).normal(size=(24, 4))))
    describer, rows = Describer(Sample(lexicon.training_corpus(table), CPU), terms), np.arange(24) // 12
    profiles = describer.profiles(describer.top_terms(rows, 2), rows)
    assert [profile.description.words[0] for profile in profiles] == ["fed", "feeds"]


@given(st.lists(st.lists(st.sampled_from(["bank", "rate", "İzmir", "the", ",", "oil"]), max_size=8), max_size=12))
def test_every_word_is_in_exactly_one_term(sentences):
    table, lexicon, terms = read(["oil", *(" ".join(words) + "." for words in sentences * 4)])
    words = [word for term in terms.term for word in terms.words[term]]
    assert words == lexicon.tokens(table)["word"].to_pylist()


def test_a_label_avoids_repeats_shorthand_and_what_other_topics_share():
    topics = [
        {"China": 5, "Chinese": 4, "trade": 3},
        {"mln": 9, "company": 4, "net profit": 3.5, "revenue": 3},
        {"company": 6, "iPhone": 9},
    ]
    assert labels(topics) == ["China & trade", "Net profit & revenue", "iPhone & company"]


@given(st.lists(st.dictionaries(st.sampled_from(["oil", "Oil", "gas", "oil price"]), st.floats(0.1, 1)), max_size=9))
def test_labels_are_distinct_whatever_the_words(topics):
    assert len({label.lower() for label in labels(topics)}) == len(topics)


@pytest.mark.parametrize(
    ("is_scattered", "likeness", "n_words", "own_words", "expected"),
    [
        pytest.param(True, 0.05, 2, True, True, id="a credit"),
        pytest.param(False, 0.25, 3, False, True, id="vague talk"),
        pytest.param(True, 0.05, 8, True, False, id="an aside on a real subject"),
        pytest.param(False, 0.2, 2, True, False, id="tables of figures"),
    ],
)
def test_what_counts_as_background(is_scattered, likeness, n_words, own_words, expected):
    rng, rows = np.random.default_rng(0), np.arange(90).repeat(10) % 3
    rows[slice(0, None, 10) if is_scattered else slice(90)] = 3
    counts = np.zeros((900, 160), np.float32)
    for sentence, row in zip(counts, rows, strict=True):
        first = 40 * row if row < 3 or own_words else 0
        sentence[first + rng.choice(40, n_words if row == 3 else 8, replace=False)] = 1
    corpus = Corpus(np.zeros((900, 2)), sparse.csr_array(counts), np.full(90, 10))
    assert find_background(corpus, np.where(rows == 3, likeness, 0.4), rows, 4).tolist() == [False] * 3 + [expected]
