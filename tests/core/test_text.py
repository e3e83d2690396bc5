import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sentopic.core.text.boundaries import MAX_SENTENCE_CHARACTERS
from sentopic.core.text.clean import clean_text
from sentopic.core.text.given import joined
from sentopic.core.text.segment import segment


def rows(text, language="en"):
    whole, lengths = (text, None) if isinstance(text, str) else joined(text)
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
        'It was on social media.|The union objected in 2017.|Why?|I know.|He said so.|"We won."|US shares rose.',
        "1. Buy Apple Inc. |The shares fell in the U.S. |He liked it.",
        "Amazon.Com, Yahoo!Mail, ASP.NET, the U.S.Army, St.Louis, a Ph.D and www.Example.Biz stay whole.",
        'J. K. Rowling met Gov. Brown at No. 10 at 5 p.m. on Jan. 5. |"Stop!" Mr. Smith said. |It cost Rs. 2.5 lakh.',
        "A heading\n|The council met on Monday to discuss the budget for the\nComing Year, and then adjourned.",
        "央行上调利率。|股市下跌！",
        "Il a dit : « C'est fini ! » |Puis il est parti. |« Enfin », dit-elle.",
    ],
)
def test_sentences_end_at_the_marks(marked):
    assert [row["text"] for row in rows(clean_text(marked.replace("|", ""))[0])] == [
        " ".join(part.split()) for part in marked.split("|")
    ]


@pytest.mark.parametrize("width", [30, 50, 72, 100])
def test_hard_wrapping_changes_no_sentence(width):
    text = f"{LONG} Mayor Jones of New York spoke to Reuters and the Daily Post. Nobody from City Hall replied."
    assert rows(clean_text(textwrap.fill(text, width))[0]) == rows(text)


fragments = st.sampled_from(["Word", "word", " ", "\n", "\n\n", ".", "? ", '"', "“", "。", "\u00a0", "😀", "ab " * 150])


@given(
    st.lists(fragments | st.text(max_size=4), max_size=40).map("".join) | st.sampled_from(["x" * 2000, "!" * 50_000])
)
@pytest.mark.parametrize("language", ["en", "zh", "ja"])
def test_offsets_are_exact_and_no_text_is_lost(language, text):
    found = rows(text, language)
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


@pytest.mark.parametrize(
    ("language", "marked", "lemmas"),
    [
        ("de", "Am 3. Oktober sprach Dr. Müller z. B. über Banken. |Die Zinsen stiegen.", {"bank", "zins", "müller"}),
        ("es", "El Sr. García viajó a EE. UU. ayer. |¿Subieron los precios?", {"viajar", "precio"}),
        ("ru", "В 2020 г. банк им. А. С. Попова поднял ставки, т. е. цены. |Рынок упал.", {"ставка", "рынок"}),
        ("ar", "رفع البنك أسعار الفائدة. |هل تراجعت الأسهم؟ |نعم.", {"بنك", "سهم"}),
        ("zh", "央行上调利率。|股市下跌！|他说：“我们赢了。”|然后离开。", {"央行", "利率", "股市"}),
        ("ja", "首相は「金利を上げる。」と述べた。|株価は下落した。", {"首相", "金利", "株価"}),
        ("hi", "बैंक ने दरें बढ़ाईं। |बाजार गिरा।", {"बैंक", "बाजार"}),
        ("sw", "Benki imepandisha riba. |Soko limeanguka.", {"benki", "soko"}),
    ],
)
def test_each_language_has_its_own_sentences_and_words(language, marked, lemmas):
    found = rows(marked.replace("|", ""), language)
    assert [row["text"] for row in found] == [part.strip() for part in marked.split("|")]
    assert lemmas <= {lemma for row in found for lemma in row["lemmas"]}
