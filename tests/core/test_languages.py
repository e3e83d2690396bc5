"""Identifying languages, choosing an encoder for them, and topics that follow subject across them."""

from collections import Counter

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

from sentopic import SentenceETM, SentopicError
from sentopic.core.encoding.coverage import Coverage, default_encoder
from sentopic.core.encoding.identity import ENGLISH_ENCODER, MULTILINGUAL_ENCODER, identify_encoder
from sentopic.core.text.language import Languages, language_code
from sentopic.core.topics.alignment import language_shift

from newsroom import ABROAD, articles, articles_abroad

ENGLISH = [article["text"] for article in articles(6)]


def texts_in(language):
    return [article["text"] for article in articles_abroad(language)]


def test_each_article_has_its_own_language():
    texts = [*ENGLISH, *(texts_in(language)[0] for language in ABROAD)]
    assert Languages().identify(texts) == ["en"] * 6 + list(ABROAD)
    assert Languages("pt-BR").identify(texts[:2]) == ["pt", "pt"]


def test_a_short_text_takes_its_files_language_unless_its_script_says_otherwise():
    short = ["Paris 2024", "4-0", "Hotel Roma"]
    assert Languages().identify([*short, *texts_in("fr"), "央行上调利率。"])[:3] == ["fr"] * 3
    assert Languages().identify([*ENGLISH, "央行上调利率。"])[-1] == "zh"
    assert Languages().identify([*texts_in("ja"), *short])[-3:] == [None] * 3


def test_headlines_in_a_language_that_is_common_in_the_file_keep_it():
    german, russian, french = ([line for _, *lines in ABROAD[code] for line in lines] for code in ("de", "ru", "fr"))
    assert Languages().identify(german + russian + french) == ["de"] * 6 + ["ru"] * 6 + ["fr"] * 6


def test_language_codes():
    assert [language_code(name) for name in ("EN", "eng", "zh_TW", "auto")] == ["en", "en", "zh", "auto"]
    with pytest.raises(SentopicError, match="'klingon'"):
        language_code("klingon")


def test_the_encoder_and_its_coverage_follow_the_first_runs_languages(tmp_path):
    almost_all, mixed = Counter(en=99, fr=1), Counter(en=80, fr=20)
    assert [default_encoder(counts) for counts in (almost_all, mixed)] == [ENGLISH_ENCODER, MULTILINGUAL_ENCODER]
    english = identify_encoder(ENGLISH_ENCODER)
    assert [Coverage.of(english, counts).languages for counts in (almost_all, mixed)] == [["en"], ["en", "fr"]]
    multilingual = Coverage.of(identify_encoder(MULTILINGUAL_ENCODER), mixed).languages
    assert {"en", *ABROAD} <= set(multilingual)
    assert "sw" not in multilingual
    assert Coverage.of(identify_encoder(str(tmp_path)), mixed).languages is None


@pytest.mark.parametrize("language", ABROAD)
def test_top_words_are_real_words(language):
    model = SentenceETM(2).fit(texts_in(language))
    lists = [row.split(", ") for row in model.topics()["top_words"].to_pylist()]
    for word, *_ in ABROAD[language]:
        assert sum(any(word in term.split() for term in terms) for terms in lists) == 1


def test_topics_follow_subject_and_not_language_also_after_saving(tmp_path):
    mixed = articles(24, subjects=("football", "finance"))
    mixed += [article for language in ABROAD for article in articles_abroad(language)]
    texts, model = [article["text"] for article in mixed], SentenceETM(2)
    found = model.fit_transform(texts)
    subjects = [mixed[number]["subject"] for number in found["document"].to_pylist()]
    assert adjusted_rand_score(subjects, found["topic_id"].to_pylist()) == 1
    model.save(tmp_path)
    assert SentenceETM.load(tmp_path).transform(texts) == found


@pytest.mark.parametrize(("subjects_abroad", "is_found"), [(range(8), True), (range(8, 16), False)])
def test_a_languages_shift_is_found_from_shared_subjects_alone(subjects_abroad, is_found):
    random = np.random.default_rng(0)
    subjects, shift = np.eye(40)[:16] + np.eye(40)[17], 0.4 * np.eye(40)[16]
    means = np.concatenate([subjects[[*range(8)] * 40], subjects[[*subjects_abroad] * 25] + shift])
    noisy = (means + random.normal(0, 0.05, means.shape)).astype(np.float32)
    np.testing.assert_allclose(language_shift(noisy[320:], noisy[:320]), shift * is_found, atol=0.06)
