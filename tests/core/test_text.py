import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sentopic.core.errors import SentopicError
from sentopic.core.text.boundaries import MAX_SENTENCE_CHARACTERS
from sentopic.core.text.given import joined
from sentopic.core.text.segment import segment


def rows(text, language="en"):
    whole, lengths = joined(text)
    return segment([{"doc_id": "a", "text": whole, "sentence_lengths": lengths, "language": language}]).to_pylist()


LONG = "The council met on Monday to discuss the budget for the coming year, and " * 2 + "then adjourned."


@pytest.mark.parametrize(
    "marked",
    [
        "Prices rose 2.5% in the U.S. last year. |Dr. Lee and Lt. Col. Ray disagreed.",
        'He left. |"We are sorry," she said. |(It rained.) |"Why?" he asked.',
        "A headline\n\n|The body follows",
        "A headline\r\n\r\n|The body follows",
        "The minister told\nParliament that it was\nover. |It was not.",
        "Results in\nBrief\n    |Profits rose in\nMarch.",
        f"A heading with no stop\n|{LONG}\n|Another heading\n|{LONG}",
        "It was on social media.|The union objected.",
        "央行上调利率。|股市下跌！",
        "Il a dit : « C'est fini ! » |Puis il est parti. |« Enfin », dit-elle.",
    ],
)
def test_sentences_end_at_the_marks(marked):
    assert [row["text"] for row in rows(marked.replace("|", ""))] == [part.strip() for part in marked.split("|")]


@pytest.mark.parametrize("width", [30, 50, 72, 100])
def test_hard_wrapping_changes_no_sentence(width):
    text = f"{LONG} Mayor Jones of New York spoke to Reuters and the Daily Post. Nobody from City Hall replied."
    assert [row["text"].split() for row in rows(textwrap.fill(text, width))] == [r["text"].split() for r in rows(text)]


fragments = st.sampled_from(["Word", "word", " ", "\n", "\n\n", ".", "? ", '"', "“", "。", "\u00a0", "😀", "ab " * 150])


@given(
    st.lists(fragments | st.text(max_size=4), max_size=40).map("".join) | st.sampled_from(["x" * 2000, "!" * 50_000])
)
def test_offsets_are_exact_and_no_text_is_lost(text):
    found = rows(text)
    assert "".join("".join(row["text"].split()) for row in found) == "".join(text.split())
    for index, row in enumerate(found):
        assert row["sentence_index"] == index
        assert row["text"] == text[row["char_start"] : row["char_end"]] == row["text"].strip()
        assert 0 < len(row["text"]) <= MAX_SENTENCE_CHARACTERS


@given(st.lists(st.text(max_size=20) | st.just("Two. Sentences.\n\n"), max_size=6))
def test_given_sentences_get_one_row_each_whatever_they_hold(sentences):
    assert [row["text"] for row in rows(sentences)] == sentences


def test_lemmas_keep_their_order_and_their_gaps():
    [row] = rows("Banks in Wales raised interest rates 3 times, she said.")
    assert row["lemmas"] == ["bank", None, "wales", "raise", "interest", "rate", None, "time", *[None] * 4]


def test_other_languages_keep_their_accents():
    [row] = rows("L'économie inquiète les élections à Genève.", "fr")
    assert {"économie", "élection", "genève"} <= set(row["lemmas"])


def test_an_unknown_language_is_named():
    with pytest.raises(SentopicError, match="'klingon'"):
        rows("Hello.", "klingon")
