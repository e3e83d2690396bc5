import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sentopic import SentopicError
from sentopic.core.analysis.mentions import checked_words, mentions


def found(text, *words, is_boilerplate=False):
    row = {"doc_id": "a", "sentence_index": 0, "topic_id": 3, "text": text, "is_boilerplate": is_boilerplate}
    return mentions(pa.Table.from_pylist([row]), {"Name": checked_words(words)})["word"].to_pylist()


@pytest.mark.parametrize(
    ("text", "word", "is_match"),
    [
        ("Shell's profits rose.", "Shell", True),
        ("Shellfish are dear.", "Shell", False),
        ("A shell hit the town.", "Shell", False),
        ("A Shell tanker sank.", "shell", True),
        ("SHELL WINS", "Shell", True),
        ("all in lower case, shell wins", "Shell", True),
        ("Opec met.", "OPEC", True),
        ("They told us.", "US", False),
        ("Who said so?", "WHO", False),
        ("The WHO said so.", "WHO", True),
        ("रामायण पढ़ो", "राम", False),
        ("राम आया", "राम", True),
        ("آیت\u200cالله گفت", "آیت\u200cالله", True),
        ("Royal\nDutch fell.", "Royal Dutch", True),
        ("Royal\u00a0Dutch fell.", "Royal  Dutch", True),
        ("L’Oréal a gagné.", "L'Ore\u0301al", True),
        ("Les Nestlésiens.", "Nestlé", False),
        ("Акции ГАЗПРОМ упали.", "Газпром", True),
        ("Акции Газпрома упали.", "Газпром", False),
        ("今天华为发布了手机。", "华为", True),
        ("今天IBM发布了。", "IBM", True),
        ("삼성은 발표했다.", "삼성", True),
        ("AT&T (T.N) and C++ rose.", "(T.N)", True),
        ("The UXSX rose.", "U.S.", False),
    ],
)
def test_what_counts_as_a_mention(text, word, is_match):
    assert bool(found(text, word)) == is_match


def test_a_sentence_has_one_row_with_its_first_and_longest_word_unless_it_is_boilerplate():
    words = "Shell", "Royal", "Royal Dutch"
    assert found("Royal Dutch Shell rose.", *words) == ["Royal Dutch"]
    assert found("Royal Dutch Shell rose.", *words, is_boilerplate=True) == []


@given(st.lists(st.text("abé.*\\[", min_size=1, max_size=3), max_size=8), st.text("abé", min_size=1, max_size=2))
def test_a_word_is_found_where_splitting_finds_it(tokens, word):
    text = " ".join(tokens)
    assert bool(found(text, word)) == (word in "".join(c if c.isalpha() else " " for c in text).split())


@given(st.text(st.characters(min_codepoint=33, max_codepoint=0x24F, categories=["L", "N", "P", "S"]), max_size=6))
def test_any_word_is_taken_literally(tail):
    assert found(f"See x{tail} here.", f"x{tail}") == [f"x{tail}"]


@pytest.mark.parametrize("words", [[], [" "], ["*"], ["a\x00"], ["x" * 201]])
def test_words_that_would_not_do_are_refused(words):
    with pytest.raises(SentopicError, match="word"):
        checked_words(words)
